/* What the endpoints share. An endpoint owns its call's connection, and must answer on it, now or later. */
#ifndef SERVER_ADMIN_ENDPOINT_H
#define SERVER_ADMIN_ENDPOINT_H

#include "server/http/connection.h"
#include "server/http/response.h"

#include <jansson.h>

enum {
    ENDPOINT_ALL_WORKERS = -1
};

struct endpoint_call {
    struct http_connection *connection;
    int worker;
    bool with_values;
};

/* answer.c. These take over the reference to `answer`, and give the connection back. */
void answer_json(struct http_connection *connection, int status, json_t *answer);
void answer_error(struct http_connection *connection, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void answer_wrong_method(struct http_connection *connection, const char *allowed);
void answer_begin(struct http_response *response, struct http_connection *connection, int status);

/* A JSON string of any bytes: those that are not UTF-8 become U+FFFD. */
json_t *answer_text(struct slice text);

/* figures.c */
void figures_health(const struct endpoint_call *call);
void figures_ready(const struct endpoint_call *call);
void figures_stats(const struct endpoint_call *call);
void figures_gc_stat(const struct endpoint_call *call);
void figures_gc_heap(const struct endpoint_call *call);
void figures_gc_constants(const struct endpoint_call *call);
void figures_vm_stat(const struct endpoint_call *call);
void figures_threads(const struct endpoint_call *call);

/* dump.c */
void dump_start(const struct endpoint_call *call);

#endif
