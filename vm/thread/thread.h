/* What builtins need of threads and the GVL. Times are nanoseconds on the monotonic clock. */
#ifndef PRONG_VM_THREAD_THREAD_H
#define PRONG_VM_THREAD_THREAD_H

#include <poll.h>
#include <stdatomic.h>

#include "vm/data/value.h"

/* The deadline that is `interval` seconds away, where that is a Numeric; NO_DEADLINE for nil. */
uint64_t deadline_from_interval(value interval);

value thread_current(void);
value thread_main(void);
value fiber_current(void);
/* A slot of the current thread, for `$?`. */
value thread_last_status(void);
void thread_set_last_status(value status);
value backtrace_capture_fiber(value fiber);

/* Delivers whatever waits for the next blocking operation. May raise. */
void thread_check_interrupts(void);
/* While interrupts are deferred, Thread#raise and #kill wait. Returns the earlier setting. It does not raise. */
bool thread_defer_interrupts(bool deferred);
/* Drops the interrupts that wait for this thread. */
void thread_discard_interrupts(void);
/* Raises ThreadError in a signal handler, which would wait for ever for a lock that the code beneath it holds. */
void thread_refuse_trap(void);
/* Has the next poll do a step of the collector's work. */
void thread_request_gc_poll(void);

/* Runs `function` without the GVL, so it may not touch values. It may use the bytes of a string that the caller
 * points to. An interrupt makes its system call fail with EINTR; the caller then calls thread_check_interrupts and
 * tries again. It does not raise, and keeps errno. */
void thread_without_gvl(void (*function)(void *data), void *data);
/* The same, but an interrupt calls `unblocker`, on another thread and perhaps more than once, and sends no signal. */
void thread_without_gvl_unblocked_by(void (*function)(void *data), void *data, void (*unblocker)(void *data),
                                     void *unblocker_data);
/* From inside any such call: runs `function` with the GVL. If that raises, the outer call is abandoned. */
void thread_retake_gvl(void (*function)(void *data), void *data);
/* Of the calling native thread. These two need no GVL. */
bool thread_is_ruby_thread(void);
bool thread_holds_gvl(void);
/* Whether thread_check_interrupts has something to deliver; or, if `even_masked`, whether anything waits at all. */
bool thread_is_interrupted(bool even_masked);
/* Whether that thread has been told to stop blocking since it last checked. It needs no GVL. */
bool thread_was_alerted(value thread);
/* As thread_without_gvl_uninterrupted, for a thread that comes back with something new to do: the scheduler forgets
 * what it used before. */
void thread_await_job(void (*function)(void *data), void *data);
/* Runs `function` with the GVL on a thread that is not a Ruby thread. It may not raise or run Ruby code. */
void thread_with_gvl(void (*function)(void *data), void *data);
/* Lets the threads that wait for the GVL run first. It does not raise. */
void thread_yield_gvl(void);
/* Calls the host's hook, for code that is about to wait in a call that it made without the GVL. */
void thread_announce_blocking(void);

/* poll(2) without the GVL. Handles interrupts, so it may raise. Returns the number ready; 0 at the deadline. */
int thread_poll_descriptors(struct pollfd *descriptors, size_t count, uint64_t deadline);
/* Waits for one descriptor, and returns its events or 0. Raises IOError if another thread closes it. */
int thread_wait_descriptor(int descriptor, int events, uint64_t deadline);
/* Call before closing a descriptor: ends the waits for it. */
void thread_descriptor_closing(int descriptor);

/* Sleeps until the deadline or Thread#wakeup. May raise. */
void thread_sleep(uint64_t deadline);

/* For signal handlers, from any thread: has the main thread call signal_run_pending at its next poll. */
void thread_post_signal(void);
/* The VM interrupts system calls with this signal, so Ruby code cannot trap it. */
#define THREAD_INTERRUPT_SIGNAL SIGVTALRM

/* fork(2). In the child the calling thread is the main one, the others are gone, and their locks are free. */
int thread_fork(void);

#endif
