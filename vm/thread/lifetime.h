/* Starting and ending threads, and what a host or a heap walk needs of them. Builtins use thread.h. */
#ifndef PRONG_VM_THREAD_LIFETIME_H
#define PRONG_VM_THREAD_LIFETIME_H

#include "vm/base/statistics.h"
#include "vm/data/value.h"

value thread_start_for_host(const char *name, void (*function)(void *data), void *data);
void thread_interrupt_for_host(value thread, value exception);
void threads_boot(void);
void threads_kill_others(void);
void threads_trace_roots(struct gc_visitor *visitor);
/* A thread calls the hook each time it has given up the GVL in order to wait, holding none of the VM's locks. */
void thread_set_before_blocking(void (*hook)(void));

void timings_move(struct vm_statistics *place);
const struct thread_statistics *timings_of_current_thread(void);
void timings_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data);
void thread_note_gc_pause(uint64_t nanoseconds);

void thread_initialize(void);
value backtrace_capture_thread(value thread); /* nil for a dead one. */

#endif
