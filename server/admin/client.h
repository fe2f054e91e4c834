/* The commands that call a running server's admin port. An error from the server becomes the problem. */
#ifndef SERVER_ADMIN_CLIENT_H
#define SERVER_ADMIN_CLIENT_H

#include "server/base/slice.h"
#include "settings/settings.h"

#include <jansson.h>

struct client_request {
    const char *method;
    const char *target;
    bool wants_gzip;
    /* Takes the body of a successful answer, part by part. It sets the problem if it returns false. */
    bool (*consume)(struct slice part, void *data, struct problem *problem);
    void *data;
};

/* Fails unless the whole answer arrives. */
bool client_stream(const struct settings *settings, const struct client_request *request, struct problem *problem);

/* Returns NULL if it fails. */
json_t *client_fetch(const struct settings *settings, const char *method, const char *target, struct problem *problem);

/* Prints the answer on standard output. */
bool client_call(const struct settings *settings, const char *method, const char *target, struct problem *problem);

/* client_dump.c. `path` is NULL for standard output, and `worker` NULL for the first. */
bool client_dump(const struct settings *settings, const char *path, const char *worker, bool with_values,
                 struct problem *problem);

/* client_top.c. On a terminal it runs until it is interrupted; elsewhere it prints one table. */
bool client_top(const struct settings *settings, struct problem *problem);

#endif
