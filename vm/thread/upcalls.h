/* The calls that the threads make to the layers above them, which define them. All need the GVL. */
#ifndef PRONG_VM_THREAD_UPCALLS_H
#define PRONG_VM_THREAD_UPCALLS_H

#include "vm/data/value.h"

/* What is printed for an uncaught exception, as a String. It does not raise. */
value exception_report(value exception);
/* Writes to $stderr. */
void io_write_error(value string);
/* The slice of a captured backtrace that `caller`'s arguments ask for, as lines or locations, or nil. */
value backtrace_select(value captured, long skipped, int argc, const value *argv, bool locations);
/* Runs the handlers of the signals that have arrived, on the main thread. */
void signal_run_pending(void);
/* What the collector leaves to be freed a slice at a time: dropped maps, and the dead rows of weak tables. */
bool leftovers_exist(void);
void leftovers_free_slice(void);
/* Ends the program as Ruby does, and returns its exit status. `thrown` is the uncaught exception, or 0. */
int program_finish(value thrown);
/* In a forked child. */
void jit_note_fork(void);

#endif
