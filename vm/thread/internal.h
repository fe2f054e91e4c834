/* What the files of threads and fibers share. */
#ifndef PRONG_VM_THREAD_INTERNAL_H
#define PRONG_VM_THREAD_INTERNAL_H

#include "vm/thread/context.h"
#include "vm/thread/gvl.h"
#include "vm/thread/lifetime.h"
#include "vm/thread/state.h"
#include "vm/thread/thread.h"
#include "vm/thread/upcalls.h"

extern struct thread *main_thread;
extern const struct native_type thread_type;

/* timings.c */
void timings_begin(struct thread *thread);
void timings_end(struct thread *thread);
/* Publishes the thread's name, priority and native id. */
void timings_describe(struct thread *thread);
void timings_make_private(void);

/* blocking.c */
/* Runs `function`, which gives up the GVL and takes it back, with this thread's state saved for the collector. */
void thread_leave_vm(void (*function)(struct thread *thread, void *data), void *data);
void thread_enter_vm(struct thread *thread);
void blocking_initialize(void);
/* The opposite, for a thread that is about to give up the GVL. The collector will scan its stack from that address. */
void thread_exit_vm(void *stack_pointer);
struct thread *thread_of_native_thread(void);
/* Never 0, and different in a forked child. */
unsigned thread_fork_generation(void);
/* These end whatever the thread is blocked in. Only the second is safe in a signal handler. */
void thread_alert(struct thread *thread);
void thread_alert_from_handler(struct thread *thread);
/* outside.c: their part for a call without the GVL. */
void outside_call_interrupt(struct thread *thread, bool is_in_handler);
void thread_wake(struct thread *thread);
/* Sleeps until woken or the deadline, handling interrupts. */
void thread_sleep_as(uint64_t deadline, enum thread_status status);
void threads_check_deadlock(void);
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
/* In a forked child: every queue counts as empty from now on. */
void wait_queues_reset_after_fork(void);

/* interrupt.c */
#define INTERRUPT_KILL fixnum(0)
void thread_interrupt(struct thread *thread, value interrupt);
/* Raises the first interrupt that the masks allow, if any. It runs no Ruby code otherwise. */
void thread_deliver_interrupts(bool blocking);
/* What Thread#raise and Fiber#raise make of their arguments. Its cause is the caller's `$!`. */
value interrupt_exception(int argc, const value *argv);
bool thread_has_pending_signal(void);
/* The part of a poll that runs no Ruby code and no other thread. */
void thread_help_collector(void);
/* Sets the poll word for what waits for the thread that has just taken the GVL. */
void interrupts_arm(struct thread *thread);
void interrupt_methods_define(void);

/* thread.c */

/* Thread.abort_on_exception and its kin. */
struct thread_switches {
    bool abort_on_exception;
    bool report_on_exception;
    bool ignore_deadlock;
};

struct thread_switches *thread_switches(void);
value thread_allocate(value klass);
void thread_start(struct thread *thread, value proc, struct arguments arguments);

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

/* fiber.c */
struct fiber *fiber_new_root(struct thread *thread);
/* Calls the fiber's Proc with the arguments in its message. */
value fiber_run_proc(void *fiber);
void fiber_set_arguments(struct fiber *fiber, value proc, struct arguments arguments);
void fiber_methods_define(void);

/* mutex.c, queue.c */
void mutexes_release_all(struct thread *thread);
void mutex_methods_define(void);
void queue_methods_define(void);

#endif
