/* Prints the nanoseconds that timing one request takes: what its thread's row and the histograms cost. */
#include "server/figures/timings.h"
#include "server/base/monotonic.h"
#include "server/figures/histogram.h"
#include "vm/thread/gvl.h"

#include <stdio.h>

enum {
    REQUESTS = 1000000
};

uint64_t clock_now(void);

uint64_t clock_now(void)
{
    return monotonic_now();
}

int main(void)
{
    static struct histogram times[TIMING_KINDS];
    struct thread_statistics row = {.state = THREAD_BLOCKED};
    uint64_t started = monotonic_now();
    for (int request = 0; request < REQUESTS; request++) {
        struct timings timings;
        timings_open(&timings, &row, started, monotonic_now());
        timeline_enter(&row, THREAD_RUNNING, monotonic_now());
        timeline_enter(&row, THREAD_BLOCKED, monotonic_now());
        timings_close(&timings, &row, monotonic_now());
        for (enum timing kind = 0; kind < TIMING_KINDS; kind++) {
            histogram_record(&times[kind], timings.ns[kind]);
        }
    }
    printf("%.1f\n", (double)(monotonic_now() - started) / REQUESTS);
    return 0;
}
