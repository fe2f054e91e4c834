/*
 * The memory that the processes share. Every figure is one aligned word with one writer, and there is no lock, so a
 * reader never waits for a worker, even one that is stopped or was killed halfway through an update.
 */
#ifndef SERVER_FIGURES_SHARED_H
#define SERVER_FIGURES_SHARED_H

#include "server/figures/histogram.h"
#include "server/figures/procfs.h"
#include "server/figures/timings.h"
#include "settings/settings.h"
#include "vm/base/statistics.h"

#include <stdalign.h>

enum {
    SHARED_CACHE_LINE = 64
};

/* How busy the worker with one index is, so that the others can leave new connections to it. */
struct shared_load {
    alignas(SHARED_CACHE_LINE) atomic_bool accepting;
    atomic_size_t requests;
    atomic_size_t connections;
};

/* One for the whole server. Children inherit it. */
struct shared_board {
    _Atomic uint64_t spool_bytes;
    atomic_size_t load_count;
    struct shared_load loads[SETTINGS_MAX_WORKERS];
};

/* One for each worker process, in a file of its own, so that nothing is ever reused. */
struct shared_figures {
    uint64_t requests;
    uint64_t failed_requests;
    uint64_t shed_requests;
    uint64_t abandoned_requests;
    uint64_t busy_threads;
    uint64_t queued;
    uint64_t streams;
    uint64_t connections;
    _Atomic uint64_t spool_bytes;
    struct histogram times[TIMING_KINDS];
    /* The figures that the worker was forked with. */
    atomic_bool has_inherited;
    struct gc_statistics inherited_gc;
    struct vm_counters inherited_counters;
    /* The supervisor's latest reading. */
    struct procfs_memory memory;
    uint64_t memory_read_ns;
    struct vm_statistics vm;
};

/* These return NULL or -1, with errno set, if they fail. */
struct shared_board *shared_board_new(void);
int shared_figures_create(void);
struct shared_figures *shared_figures_map(int file);
void shared_figures_unmap(struct shared_figures *figures);

#endif
