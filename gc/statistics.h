/* The collector's statistics. They are plain 64-bit words that the collector updates in place, so that they can be
 * kept in shared memory and another process can read them without a lock. */
#ifndef PRONG_GC_STATISTICS_H
#define PRONG_GC_STATISTICS_H

#include <stdint.h>

enum gc_reason {
    GC_REASON_NONE,
    GC_REASON_ALLOCATION,
    GC_REASON_REQUEST,
    GC_REASON_STRESS,
    GC_REASON_IDLE,
};

enum gc_pause_kind {
    GC_PAUSE_MINOR,
    GC_PAUSE_MAJOR_START, /* A minor collection that also begins a major one. */
    GC_PAUSE_MARK,
    GC_PAUSE_SWEEP,
    GC_PAUSE_CARDS,
    GC_PAUSE_TRIM,
    GC_PAUSE_FULL,
    GC_PAUSE_COMPACT,
};

struct gc_pause {
    uint64_t started_ns; /* On CLOCK_MONOTONIC. */
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint32_t kind;
    uint32_t reason;
};

enum {
    GC_RECENT_PAUSES = 64,
    GC_PAUSE_BUCKETS = 16,
};

/* The longest pause that a bucket of the histogram counts: 15.6 microseconds, then doubling. The last has no limit. */
static inline uint64_t gc_pause_bucket_limit_ns(uint64_t bucket)
{
    return (uint64_t)15625 << bucket;
}

const char *gc_pause_kind_name(uint64_t kind);
const char *gc_reason_name(uint64_t reason);

enum gc_phase {
    GC_PHASE_IDLE,
    GC_PHASE_MARKING,
    GC_PHASE_SWEEPING
};

struct gc_size_class_statistics {
    uint64_t slot_size; /* 0 in the last row, which counts large cells. */
    uint64_t pages;
    uint64_t slots;
    uint64_t allocated_cells;
    uint64_t freed_cells;
};

enum {
    GC_STATISTICS_ROWS = 65
};

struct gc_statistics {
    uint64_t minor_count;
    uint64_t major_count;
    uint64_t compact_count;
    uint64_t marking_ns;
    uint64_t sweeping_ns;
    uint64_t pause_count;
    uint64_t longest_pause_ns;
    uint64_t pause_cpu_ns;
    uint64_t pause_histogram[GC_PAUSE_BUCKETS];
    struct gc_pause recent_pauses[GC_RECENT_PAUSES]; /* Pause number n, from 0, is at n % GC_RECENT_PAUSES. */
    uint64_t sealed_bytes;
    uint64_t empty_pages;
    uint64_t sealed_pages;
    uint64_t total_allocated_pages;
    uint64_t total_freed_pages;
    uint64_t moved_cells;
    uint64_t marked_cells;
    uint64_t old_cells;
    uint64_t old_bytes;
    uint64_t old_bytes_limit;
    uint64_t young_bytes_limit;
    uint64_t external_bytes;
    uint64_t old_external_bytes;
    uint64_t remembered_cells;
    uint64_t unprotected_cells;
    uint64_t dirty_sealed_cells;
    uint64_t latest_reason; /* enum gc_reason */
    uint64_t latest_was_major;
    uint64_t phase; /* enum gc_phase */
    struct gc_size_class_statistics size_classes[GC_STATISTICS_ROWS];
};

/* Calls back with each figure under its public name, derived totals included. It needs no heap. */
void gc_each_statistic(const struct gc_statistics *statistics,
                       void (*callback)(const char *name, uint64_t number, void *data), void *data);

#endif
