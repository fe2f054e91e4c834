/* Starting and ending threads, and what a host or a heap walk needs of them. Builtins use thread.h. */
#ifndef PRONG_VM_THREAD_LIFETIME_H
#define PRONG_VM_THREAD_LIFETIME_H

#include "vm/base/statistics.h"
#include "vm/data/value.h"

/* Makes the calling thread the main one. */
void threads_boot(void);
/* Defines the methods of Thread, Fiber, Mutex and Queue. */
void thread_initialize(void);
void threads_kill_others(void);
void threads_trace_roots(struct gc_visitor *visitor);

/* Starts a Ruby thread that runs `function` with the GVL. Such a thread never counts as deadlocked. */
value thread_start_for_host(const char *name, void (*function)(void *data), void *data);
/* Thread#raise, or with 0 Thread#kill, of another living thread. It runs no Ruby code, and keeps the GVL. */
void thread_interrupt_for_host(value thread, value exception);
value backtrace_capture_thread(value thread); /* nil for a dead one. */
/* Sleeps until Thread#wakeup. If every thread waits for another like this, that is a deadlock. */
void thread_sleep_for_others(void);
/* A thread calls the hook each time it has given up the GVL in order to wait, holding none of the VM's locks. */
void thread_set_before_blocking(void (*hook)(void));
/* For signal handlers, from any thread: whichever thread polls next calls `job`, which may not raise. There is room for
 * one job. */
void thread_post_job(void (*job)(void));

/* Keeps the figures at `place`, which is zeroed, from now on. */
void timings_move(struct vm_statistics *place);
/* This thread's row of the figures. It stays where it is until they move. */
const struct thread_statistics *timings_of_current_thread(void);
void timings_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data);
void thread_note_gc_pause(uint64_t nanoseconds);

#endif
