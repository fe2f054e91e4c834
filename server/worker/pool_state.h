/* What pool.c and ticker.c share. pool.h explains how the threads and the ticker work together. */
#ifndef SERVER_WORKER_POOL_STATE_H
#define SERVER_WORKER_POOL_STATE_H

#include "server/worker/rack.h"
#include "server/worker/request_queue.h"

#include <pthread.h>

enum claim {
    CLAIM_OPEN,
    CLAIM_ANSWERED,
    CLAIM_EXPIRED,
};

struct pool_thread {
    struct http_connection *connection; /* NULL between requests. */
    struct rack_outcome outcome;
    uint64_t started;
    const struct thread_statistics *row;
    struct timings timings;
    _Atomic enum claim claim;
    bool is_stream;
    bool is_detached;
    bool is_asleep;
    bool is_listed;
    bool is_collecting; /* It has no request, and is to give the collector some idle time. */
    pthread_cond_t wake;
    LIST_ENTRY(pool_thread) sleeper_link;
    LIST_ENTRY(pool_thread) link;
};

/* The counts of running, queued and streaming requests are kept in the shared figures, under the lock. */
struct pool {
    struct pool_context context;
    const struct settings *settings;
    struct shared_figures *figures;
    pthread_mutex_t lock;
    struct request_queue queue;
    LIST_HEAD(, pool_thread) threads;
    LIST_HEAD(, pool_thread) sleepers; /* The latest first: its stack is warm, and the others may retire. */
    /* The thread whose request may yet prove quick. While there is one, others would only queue for the GVL. */
    struct pool_thread *sprinter;
    uint64_t thread_count;
    uint64_t starts;
    uint64_t last_request_time;
    bool is_led;
    bool is_stopping;
    bool ticker_rests;
    atomic_bool is_quiet;           /* From QUIET_NS after a request until the collector has nothing left to do. */
    atomic_bool collector_has_work; /* As of the latest request or slice. */
    pthread_cond_t ticker_wake;
};

/* These four need the pool's lock. */

bool pool_can_start_request(void);
/* Wakes a sleeper if there is something for it to do. */
bool pool_recruit(void);
/* Runs a turn of the loop, during which the lock is free. */
void pool_lead(void (*turn)(struct http_port *port));
/* Returns false if the time ran out. */
bool pool_wait_for(pthread_cond_t *condition, uint64_t duration);

/* Before any thread runs the loop, and then once the request threads have started. */
void ticker_prepare(struct pool *watched);
void ticker_start(void);

#endif
