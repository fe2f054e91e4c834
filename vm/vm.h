/* Embedding the VM: the one header that a host includes. A process has at most one VM.
 *
 * Everything that takes or returns a value needs the GVL, and may raise unless it says otherwise, so a host calls it
 * under error_protect. vm/core/runtime.h has the value API, and vm/thread/thread.h the ways to give up the GVL. */
#ifndef PRONG_VM_VM_H
#define PRONG_VM_VM_H

#include "vm/thread/lifetime.h"
#include <stdio.h>

#include "vm/base/statistics.h"
#include "vm/core/runtime.h"

/* A zero means the default. */
struct vm_settings {
    uint64_t gc_pause_target_ns;
    uint64_t gvl_quantum_ns;
    uint64_t gvl_tick_ns;
    bool gvl_is_fifo;
    bool disable_gems;
    bool disable_jit;
    bool writes_perf_map;
};

/* First of all, in `main`: makes room for `$0=`, has a crash print its backtraces, and readies malloc for sharing. */
void vm_prepare_process(int argc, char **argv);
/* What `ps` shows as the command line. The short name, by which `pgrep` finds the process, stays. It needs no VM. */
void vm_set_title(const char *title);
/* The first value of `$0`. */
void vm_set_program_name(const char *name);

/* Makes the calling thread the main Ruby thread, holding the GVL. It installs no handler for the usual signals. The
 * debugging switches (PRONG_GC_STRESS, PRONG_VM_CVAR_CACHE ...) come from the environment. */
void vm_boot(const struct vm_settings *settings);

/* Ends the program as Ruby does: runs at_exit blocks, prints the uncaught exception (`thrown`, or 0), kills the other
 * threads, runs finalizers and flushes output. Returns the exit status. It does not raise. */
int vm_finish(value thrown);

/* Runs source text at the top level. */
value vm_evaluate(const char *source, const char *path);

/* Ends the boot before forking: collects, compacts and seals the heap. Finalizers defined so far will not run at the
 * exit of a child. */
void vm_seal(void);
/* After a fork whose child takes over the heap: none of its finalizers will run at this process's exit. */
void vm_bequeath_finalizers(void);

/* If the host sets it, it runs in the child of every fork that Ruby makes: with signals blocked, and before the code of
 * any library that overrides Process._fork. It may not raise or run Ruby code. These two are for it. */
void vm_set_after_fork(void (*hook)(void));
/* Drops what streams have read ahead from the chosen descriptors. It walks the heap. */
void vm_drop_input(bool (*is_chosen)(int descriptor));
/* Gives a signal that the host has been handling its usual effect on a Ruby program. */
void vm_restore_signal(int number);

/* gc_use_idle_time and gc_has_idle_work, with the freeing of dropped maps added. They do not raise. */
bool vm_use_idle_time(bool resting);
bool vm_has_idle_work(void);

/* Keeps the figures at `place`, which is zeroed, from now on. After any fork the child's are private again. */
void vm_move_statistics(struct vm_statistics *place);

/* Starts a Ruby thread that runs `function` with the GVL. Such a thread never counts as deadlocked. */
value vm_start_thread(const char *name, void (*function)(void *data), void *data);

/* Thread#raise, or with 0 Thread#kill, of another living thread. It runs no Ruby code, and keeps the GVL. */
void vm_interrupt_thread(value thread, value exception);
/* While interrupts are deferred, Thread#raise and #kill wait. Returns the earlier setting. It does not raise. */
bool vm_defer_interrupts(bool deferred);
/* Drops what is waiting for this thread, so that it cannot reach the next job. */
void vm_discard_interrupts(void);
/* As thread_without_gvl_uninterrupted, for a thread that comes back with something new to do: the scheduler forgets
 * what it used before. */
void vm_await_job(void (*function)(void *data), void *data);
/* This thread's row of the figures. It stays where it is until they move. */
const struct thread_statistics *vm_own_timings(void);
/* Calls back with each living thread and its row. The GVL may be vm_with_gvl's. */
void vm_each_thread(void (*visit)(value thread, const struct thread_statistics *row, void *data), void *data);
/* Lets the threads that wait for the GVL run first. It does not raise. */
void vm_yield_gvl(void);
/* If the host sets it, a thread calls it each time it has given up the GVL in order to wait: for I/O, a sleep, a lock
 * or a queue, but not because it was preempted. It runs without the GVL and with none of the VM's locks. */
void vm_set_before_blocking(void (*hook)(void));
/* Whether any thread waits for the GVL. It needs no GVL. */
bool vm_gvl_is_contended(void);

/* Runs `function` with the GVL on a thread that is not a Ruby thread, stopping the others at their next poll.
 * It may not raise or run Ruby code. */
void vm_with_gvl(void (*function)(void *data), void *data);

/* Writes ObjectSpace.dump_all's lines, with the contents of strings and run-time symbols only if `with_values`. It
 * runs no Ruby code, takes no lock and does not raise, so the child of a raw fork made under the GVL can call it.
 * Returns false once a write fails. */
bool vm_dump_heap(FILE *output, bool with_values);
/* These two run under the same terms, and each writes one JSON object that holds no string's contents.
 * The reachable objects and their bytes, by type and by class, largest first. */
bool vm_write_object_counts(FILE *output);
/* The shortest paths from a root to the instances of the class with this name, grouped, commonest first. Where no
 * class has the name the object is {"error": "..."}. */
bool vm_write_retainers(FILE *output, const char *class_name);
/* Starts or stops recording allocation sites for dumps. Stopping keeps what was recorded, and the next start drops it.
 * It needs the GVL, which may be vm_with_gvl's, and does not raise. */
void vm_trace_allocations(bool enabled);

#endif
