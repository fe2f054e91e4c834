/* The layout of threads and fibers, for the heap's walkers. A field needs the GVL unless it is atomic. */
#ifndef PRONG_VM_THREAD_STATE_H
#define PRONG_VM_THREAD_STATE_H

#include "vm/interp/execution.h"
#include "vm/thread/context.h"
#include "vm/thread/gvl.h"

/* Threads asleep until something happens. The nodes are on their stacks, so a fork invalidates them. */
struct wait_queue {
    struct list_node sleepers;
    unsigned fork_generation;
};

enum fiber_status {
    FIBER_UNINITIALIZED,
    FIBER_CREATED,
    FIBER_CURRENT, /* Of its thread. Its stacks are roots while that thread has the GVL, and otherwise edges. */
    FIBER_SUSPENDED,
    FIBER_DEAD,
};

struct fiber_stacks {
    char *mapping;
    size_t native_size; /* 0 for a thread's first fiber, which runs on the thread's own stack. */
    size_t vm_size;
};

struct fiber {
    struct native native;
    enum fiber_status status;
    struct thread *thread;
    struct fiber_stacks stacks;
    /* Valid while it is not running. */
    struct execution execution;
    struct frame *frame;
    struct frame *frames_end;
    struct context context;
    const char *native_top;
    uint64_t left_after_collections;

    value proc;
    value locals;  /* Thread#[]: a Hash or false. */
    value storage; /* Fiber[]: likewise. */
    struct fiber *resumer;
    struct fiber *resumed;
    bool is_yielding;
    bool is_blocking;
    /* What the next switch to it delivers. */
    value message;
    bool message_is_thrown;
    bool message_has_keywords;
};

enum thread_status {
    THREAD_UNINITIALIZED,
    THREAD_RUNNABLE,
    THREAD_SLEEPING,
    THREAD_STUCK, /* Asleep until another thread acts. */
    THREAD_DEAD,
};

struct thread {
    struct native native;
    enum thread_status status;
    struct list_node living;
    struct fiber *fiber;
    struct fiber *root_fiber;
    int native_id;
    struct gvl_client gvl; /* Its timings are a row of vm_statistics, or own_timings. */
    struct thread_statistics own_timings;

    value name;
    value result;
    value failure;
    value last_status;
    void (*host_function)(void *data);
    void *host_data;
    struct wait_queue joiners;
    struct list_node held_mutexes;
    bool abort_on_exception;
    bool report_on_exception;
    bool is_being_killed;

    value interrupts; /* An Array of exceptions and INTERRUPT_KILL. */
    value masks;      /* An Array of Thread.handle_interrupt's Hashes. */
    bool interrupts_deferred;
    bool woken;
    unsigned trap_count; /* How often it has run signal handlers. */
    int awaited_descriptor;
    bool descriptor_closed;
    atomic_uint alerted; /* It should stop blocking and look around. Also the futex that it sleeps on. */
    atomic_uint blocking_call;
    void (*unblock)(void *data); /* An extension's way to end that call, or NULL for a signal. */
    void *unblock_data;
    int nudging_timer;
};

/* NULL while a thread that is not a Ruby thread has the GVL. */
extern struct thread *running_thread;
extern struct list_node living_threads;
extern const struct native_type fiber_type;

#define EACH_THREAD(thread) \
    for (struct thread *thread = LIST_OWNER(living_threads.next, struct thread, living); \
         &thread->living != &living_threads; thread = LIST_OWNER(thread->living.next, struct thread, living))

void fiber_trace_stacks(const struct fiber *fiber, struct gc_visitor *visitor);

#endif
