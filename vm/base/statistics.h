/* The figures that a VM keeps, laid out for shared memory. The VM writes them in place, and another process reads
 * them without any lock, whatever state the writer is in. */
#ifndef PRONG_VM_BASE_STATISTICS_H
#define PRONG_VM_BASE_STATISTICS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "gc/statistics.h"

enum thread_state {
    THREAD_UNUSED,
    THREAD_RUNNING,
    THREAD_WAITING, /* For the GVL. */
    THREAD_BLOCKED,
    THREAD_STATES
};

enum {
    THREAD_NAME_SIZE = 64,
    /* Threads past this many are timed but not shown. Unused rows are never touched, so they cost no memory. */
    STATISTICS_THREAD_ROWS = 2048,
};

struct thread_statistics {
    atomic_uint sequence; /* Odd while the row is being changed. */
    uint32_t state;
    uint64_t id;
    int32_t native_id; /* For /proc/PID/task/ID/schedstat, which has the CPU time. */
    int32_t priority;
    uint64_t since_ns;                /* When the state began, on CLOCK_MONOTONIC. */
    uint64_t spent_ns[THREAD_STATES]; /* In each state, before that. */
    uint64_t gc_ns;                   /* Part of the time spent running. */
    uint64_t preemptions;
    char name[THREAD_NAME_SIZE]; /* NUL-terminated; any bytes. */
};

/* Why compiled code goes back to the interpreter: docs/jit.md explains each. */
#define JIT_EXIT_REASONS(X, argument) \
    X(argument, unseen_code) \
    X(argument, receiver) \
    X(argument, argument_type) \
    X(argument, overflow) \
    X(argument, range) \
    X(argument, frozen) \
    X(argument, loop_entry) \
    X(argument, frames) \
    X(argument, size) \
    X(argument, poll) \
    X(argument, invalidated) \
    X(argument, forced)
#define JIT_EXIT_COUNTER(X, reason) X(jit_exits_##reason)

/* The keys of RubyVM.stat: the plain counts that only grow, and then all. */
#define VM_TOTALS(X) \
    X(constant_cache_invalidations) \
    X(constant_cache_misses) \
    X(global_cvar_state) \
    X(cvar_cache_misses) \
    X(method_cache_invalidations) \
    X(method_cache_misses) \
    X(next_shape_id) \
    X(map_in_place_updates) \
    X(map_copied_nodes) \
    X(jit_compilations) \
    X(jit_failed_compilations) \
    X(jit_invalidations) \
    JIT_EXIT_REASONS(JIT_EXIT_COUNTER, X)
#define VM_COUNTERS(X) \
    VM_TOTALS(X) \
    X(map_nodes) \
    X(map_bytes) \
    X(jit_code_bytes) \
    X(jit_compile_ns) \
    X(jit_longest_compile_ns)

struct vm_counters {
#define DECLARE_COUNTER(name) uint64_t name;
    VM_COUNTERS(DECLARE_COUNTER)
#undef DECLARE_COUNTER
};

enum {
    TIMELINE_EVENTS = 1 << 16 /* A third of a second at the highest rate of requests. */
};

struct timeline_event {
    uint64_t at_ns;
    uint32_t thread_id;
    uint32_t state; /* The one that it entered. */
};

/* The threads' changes of state, in order. They are recorded only while a reader asks, by setting record_until_ns. */
struct timeline {
    _Atomic uint64_t record_until_ns;
    _Atomic uint64_t event_count; /* Event number n, from 0, is at n % TIMELINE_EVENTS. */
    struct timeline_event events[TIMELINE_EVENTS];
};

struct vm_statistics {
    struct gc_statistics gc;
    struct vm_counters counters;
    uint32_t thread_rows_used;
    struct thread_statistics threads[STATISTICS_THREAD_ROWS];
    struct timeline timeline;
};

/* This process's own. */
extern struct vm_statistics *vm_statistics;
/* Where they are until they are moved. */
extern struct vm_statistics vm_private_statistics;

/* Copies a row, with the current state's time so far added in. False for an unused row. It needs no VM. */
bool thread_statistics_read(const struct thread_statistics *row, struct thread_statistics *copy);

void timeline_enter(struct thread_statistics *row, enum thread_state state, uint64_t now);

#endif
