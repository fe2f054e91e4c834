/* Timing and recording pauses. Every piece of collector work runs between pause_begin and pause_end.
 *
 * A pause is timed on two clocks. Wall time is what the program waited, so the histogram and the longest pause use
 * it. The thread's processor time is what the work cost, so the pacer uses that: otherwise a pause in which the
 * kernel ran another process would shrink the young generation for no reason. */
#include <time.h>

#include "gc/heap.h"

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t gc_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/* The processor time of all the process's threads, against which the pacer weighs the cost of major collections. */
uint64_t gc_processor_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

/* No other collection can start until pause_end. */
struct pause pause_begin(enum gc_pause_kind kind, enum gc_reason reason)
{
    gc_heap.inhibited++;
    return (struct pause){{gc_now(), 0, read_clock(CLOCK_THREAD_CPUTIME_ID), kind, reason},
                          gc_heap.statistics->sweeping_ns};
}

/* Publishes the pause in the statistics, tells the embedder, and returns the pause's processor time. */
uint64_t pause_end(struct pause pause)
{
    struct gc_statistics *statistics = gc_heap.statistics;
    struct gc_pause record = pause.record;
    record.cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - record.cpu_ns;
    record.wall_ns = gc_now() - record.started_ns;
    gc_heap.last_pause_ended_at = record.started_ns + record.wall_ns;
    statistics->recent_pauses[statistics->pause_count++ % GC_RECENT_PAUSES] = record;

    size_t bucket = 0;
    while (bucket < GC_PAUSE_BUCKETS - 1 && record.wall_ns > gc_pause_bucket_limit_ns(bucket))
        bucket++;
    statistics->pause_histogram[bucket]++;
    /* Sweeping times itself, and the rest of the pause counts as marking. */
    statistics->marking_ns += record.wall_ns - (statistics->sweeping_ns - pause.sweeping_before);
    statistics->pause_cpu_ns += record.cpu_ns;
    if (record.wall_ns > statistics->longest_pause_ns)
        statistics->longest_pause_ns = record.wall_ns;
    statistics->phase = gc_heap.phase;
    statistics->old_external_bytes = gc_heap.old_external_bytes;
    statistics->remembered_cells = gc_heap.remembered.count;
    statistics->unprotected_cells = gc_heap.unprotected.count;

    gc_heap.inhibited--;
    if (gc_heap.embedder.paused)
        gc_heap.embedder.paused(record.wall_ns);
    return record.cpu_ns;
}

/* These names, and those of the reasons below, are in the order of their enums in statistics.h. */
const char *gc_pause_kind_name(uint64_t kind)
{
    static const char *const names[] = {"minor", "major_start", "mark", "sweep", "cards", "trim", "full", "compact"};
    return kind < sizeof names / sizeof *names ? names[kind] : "unknown";
}

const char *gc_reason_name(uint64_t reason)
{
    static const char *const names[] = {"none", "allocation", "request", "stress", "idle"};
    return reason < sizeof names / sizeof *names ? names[reason] : "unknown";
}
