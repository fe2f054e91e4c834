/*
 * A worker's request threads, and the ticker.
 *
 * At most one thread leads the loop. A thread takes a queued request if fewer than `threads` are running, else leads
 * if nobody does, else sleeps. A leader that takes a request wakes nobody, so a quick request costs no thread switch.
 * If the request blocks, or the ticker sees it run for a whole tick, a sleeper is woken to take over; if there is none
 * the ticker leads. Until then the others stand back, so a worker with quick requests settles on one thread.
 * The pool's lock is never held while waiting for the GVL, the loop or a client.
 */
#ifndef SERVER_WORKER_POOL_H
#define SERVER_WORKER_POOL_H

#include "server/figures/shared.h"
#include "server/http/port.h"

struct pool_context {
    struct http_port *port;
    struct shared_figures *figures;
    struct shared_load *load;
    uint64_t quota; /* The requests after which on_quota is called, or 0. */
    /* These run on any thread, with the pool's lock. */
    void (*on_quota)(void);
    void (*on_expiry)(void);       /* A request has passed timeout.request. */
    void (*on_detach)(int change); /* +1 at pool_detach, and -1 when that request ends. */
};

/* These two need the GVL. */
void pool_start(const struct pool_context *context);
void pool_stop(void);

/* After pool_stop: whether the loop has been left for good. */
bool pool_has_left_loop(void);

/* After pool_stop, with the GVL: waits for the running requests to end. Returns false if some remain at the deadline.
 */
bool pool_await_requests(uint64_t deadline);

/* When a request last ended, or 0. */
uint64_t pool_last_request_time(void);

/* On the loop. */
void pool_enqueue(struct http_connection *connection);

/* On any thread. Calls back, with the pool's lock, if the thread with this row is serving a request. */
void pool_visit_request(const struct thread_statistics *row,
                        void (*visit)(const struct http_request *request, uint64_t started, void *data), void *data);

/* For the thread that runs a request, with the GVL. */

struct pool_thread;

/* Ends timeout.request. False if that has passed, and the client has had a 503 instead. */
bool pool_claim_response(struct pool_thread *thread);

bool pool_has_expired(const struct pool_thread *thread);

/* Marks a response that only waits for the application to close it, which a drain treats like a hijacked socket. */
void pool_detach(struct pool_thread *thread);

/* Stops counting the request against `threads`, if max_streams allows. */
void pool_begin_stream(struct pool_thread *thread);

#endif
