/* The requests that wait for a thread, first come first served. The pool's lock guards it. */
#ifndef SERVER_WORKER_REQUEST_QUEUE_H
#define SERVER_WORKER_REQUEST_QUEUE_H

#include "server/figures/shared.h"
#include "server/http/port.h"

struct request_queue {
    const struct settings *settings;
    struct shared_figures *figures; /* Its `queued` is the length. */
    uint64_t opened;
    struct http_connection *first;
    struct http_connection *last;
};

/* Returns false if max_queue requests wait already. The caller then calls request_queue_refuse, which needs no lock. */
bool request_queue_add(struct request_queue *queue, struct http_connection *connection);
void request_queue_refuse(struct http_connection *connection);

/* Drops the first request if its client has left while it waited. Returns whether it did. */
bool request_queue_drop_abandoned(struct request_queue *queue, uint64_t now);

struct http_connection *request_queue_take(struct request_queue *queue);

#endif
