/* The access log: a line for each request on the application's port. Each worker opens the file for itself. */
#ifndef SERVER_HTTP_ACCESS_LOG_H
#define SERVER_HTTP_ACCESS_LOG_H

#include "server/figures/timings.h"
#include "server/http/connection.h"
#include "settings/settings.h"

struct access_result {
    int status; /* 0 if the server sent none: the socket was hijacked. */
    uint64_t body_bytes;
};

/* In the supervisor: once before it forks, and then whenever every process is to open the file anew. */
bool access_log_prepare(struct problem *problem);
void access_log_reopen(void);

/* In a mold, for its workers. A relative path is taken from `directory`. */
bool access_log_start(const struct settings *settings, const char *directory, struct problem *problem);

/* From whichever thread owns the connection. `timings` is NULL for a request that the application never saw. */
void access_log_request(const struct http_connection *connection, struct access_result result,
                        const struct timings *timings);

/* Before a process exits: waits briefly for its lines to be written, and reports those that were not. */
void access_log_flush(void);

#endif
