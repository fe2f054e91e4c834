/* Where the time of one request went. Running, waiting for the GVL and blocked add up to the service time. */
#ifndef SERVER_ADMIN_TIMINGS_H
#define SERVER_ADMIN_TIMINGS_H

#include "vm/base/statistics.h"

enum timing {
    TIMING_QUEUE, /* From when the request was whole until a thread took it. */
    TIMING_SERVICE,
    TIMING_RUNNING,
    TIMING_GVL_WAIT,
    TIMING_BLOCKED,
    TIMING_GC, /* Part of the running time. */
    TIMING_KINDS
};

struct timings {
    uint64_t ns[TIMING_KINDS];
};

/* The request's thread calls these two while it has given up the GVL, when its row is complete and at rest. So they
 * read no clock. Between them `timings` holds the readings at the start. */
static inline void timings_open(struct timings *timings, const struct thread_statistics *row, uint64_t arrived,
                                uint64_t now)
{
    timings->ns[TIMING_QUEUE] = now > arrived ? now - arrived : 0;
    timings->ns[TIMING_SERVICE] = now;
    timings->ns[TIMING_RUNNING] = row->spent_ns[THREAD_RUNNING];
    timings->ns[TIMING_GVL_WAIT] = row->spent_ns[THREAD_WAITING];
    timings->ns[TIMING_GC] = row->gc_ns;
}

static inline void timings_close(struct timings *timings, const struct thread_statistics *row, uint64_t now)
{
    uint64_t *ns = timings->ns;
    ns[TIMING_SERVICE] = now - ns[TIMING_SERVICE];
    ns[TIMING_RUNNING] = row->spent_ns[THREAD_RUNNING] - ns[TIMING_RUNNING];
    ns[TIMING_GVL_WAIT] = row->spent_ns[THREAD_WAITING] - ns[TIMING_GVL_WAIT];
    ns[TIMING_GC] = row->gc_ns - ns[TIMING_GC];
    uint64_t awake = ns[TIMING_RUNNING] + ns[TIMING_GVL_WAIT];
    ns[TIMING_BLOCKED] = ns[TIMING_SERVICE] > awake ? ns[TIMING_SERVICE] - awake : 0;
}

#endif
