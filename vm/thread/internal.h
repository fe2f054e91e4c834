/* Threads, fibers and the GVL, as their own files see them. A field needs the GVL unless it is atomic. */
#ifndef PRONG_VM_THREAD_INTERNAL_H
#define PRONG_VM_THREAD_INTERNAL_H

#include "vm/interp/internal.h"
#include "vm/thread/context.h"
#include "vm/thread/gvl.h"
#include "vm/vm.h"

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
    int nudging_timer;
};

/* NULL while a thread that is not a Ruby thread has the GVL. */
extern struct thread *running_thread;
extern struct thread *main_thread;
extern struct list_node living_threads;
extern unsigned fork_generation;
extern const struct native_type thread_type;
extern const struct native_type fiber_type;

#define EACH_THREAD(thread) \
    for (struct thread *thread = LIST_OWNER(living_threads.next, struct thread, living); \
         &thread->living != &living_threads; thread = LIST_OWNER(thread->living.next, struct thread, living))

/* timings.c */
void timings_begin(struct thread *thread);
void timings_end(struct thread *thread);
/* Publishes the thread's name, priority and native id. */
void timings_describe(struct thread *thread);
void timings_make_private(void);
void thread_note_gc_pause(uint64_t nanoseconds);

/* blocking.c */
/* Runs `function`, which gives up the GVL and takes it back, with this thread's state saved for the collector. */
void thread_leave_vm(void (*function)(struct thread *thread, void *data), void *data);
void thread_enter_vm(struct thread *thread);
void blocking_initialize(void);
/* Ends whatever the thread is blocked in. Safe in a signal handler. */
void thread_alert(struct thread *thread);
void thread_wake(struct thread *thread);
/* Blocks until alerted or the deadline. It does not raise. */
void thread_block(uint64_t deadline, enum thread_status status);
/* Sleeps until woken or the deadline, handling interrupts. */
void thread_sleep_as(uint64_t deadline, enum thread_status status);
void threads_check_deadlock(void);
extern bool deadlock_is_ignored;
/* One round of sleeping, after which the caller looks at its condition again. False once the deadline has passed.
 * Handles interrupts, so it may raise. */
bool wait_queue_sleep(struct wait_queue *queue, uint64_t deadline);
/* The same without handling interrupts. Returns whether this thread has been given a turn. */
bool wait_queue_block(struct wait_queue *queue, uint64_t deadline);
/* Handles interrupts. If one raises, a turn that this thread has been given goes to the next sleeper. */
void wait_queue_check_interrupts(struct wait_queue *queue, bool has_turn);
void wait_queue_wake_one(struct wait_queue *queue);
void wait_queue_wake_all(struct wait_queue *queue);
size_t wait_queue_length(struct wait_queue *queue);

/* interrupt.c */
#define INTERRUPT_KILL fixnum(0)
void thread_interrupt(struct thread *thread, value interrupt);
/* Raises the first interrupt that the masks allow, if any. It runs no Ruby code otherwise. */
void thread_deliver_interrupts(bool blocking);
/* What Thread#raise and Fiber#raise make of their arguments. Its cause is the caller's `$!`. */
value interrupt_exception(int argc, const value *argv);
void thread_request_gc_poll(void);
bool thread_has_pending_signal(void);
/* Raises ThreadError in a signal handler, which would wait for ever for a lock that the code beneath it holds. */
void thread_refuse_trap(void);
/* The part of a poll that runs no Ruby code and no other thread. */
void thread_help_collector(void);
/* Sets the poll word for what waits for the thread that has just taken the GVL. */
void interrupts_arm(struct thread *thread);
_Noreturn void thread_exit_now(void);
void interrupt_methods_define(void);

/* thread.c */
extern bool threads_abort_on_exception;
extern bool threads_report_on_exception;
void threads_boot(void);
value thread_allocate(value klass);
void thread_start(struct thread *thread, value proc, struct arguments arguments);
void threads_kill_others(void);
void threads_trace_roots(struct gc_visitor *visitor);

/* fiber_stack.c */
struct fiber_stacks fiber_stacks_acquire(bool for_thread);
void fiber_stacks_release(struct fiber_stacks *stacks);
/* Unmaps a few of the stacks that dead fibers left. Returns whether more remain. */
bool fiber_stacks_trim(void);
/* Lays out the VM stack. The native stack is [native_bottom, native_top), or with NULLs the fiber's own. */
void fiber_prepare(struct fiber *fiber, const char *native_bottom, const char *native_top);
void fiber_save(struct fiber *fiber);
/* Saves the running fiber for good, before a switch of fiber or thread. */
void fiber_leave(struct fiber *fiber);
void fiber_restore(const struct fiber *fiber);
void fiber_trace_stacks(const struct fiber *fiber, struct gc_visitor *visitor);

/* fiber.c */
struct fiber *fiber_new_root(struct thread *thread);
/* Calls the fiber's Proc with the arguments in its message. */
value fiber_run_proc(void *fiber);
void fiber_set_arguments(struct fiber *fiber, value proc, struct arguments arguments);
void fiber_methods_define(void);

/* mutex.c, queue.c */
void mutexes_release_all(struct thread *thread);
bool mutex_try_lock(value mutex);
bool mutex_is_locked(value mutex);
void mutex_methods_define(void);
void queue_methods_define(void);

#endif
