/* Processes, signals and the environment. The environment is read and changed only under the GVL. */
#ifndef PRONG_VM_CORE_PROCESS_PROCESS_H
#define PRONG_VM_CORE_PROCESS_PROCESS_H

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "vm/runtime.h"

struct named_number {
    const char *name;
    long number;
};

/* `rows` ends with {0}. */
void process_define_constants(value module, const struct named_number *rows);
/* Raises for errno if the result of a system call is negative. */
long process_check(long result);
/* waitpid(2), which also sets `$?`. Returns -1 with errno set, or 0 if WNOHANG found nothing. */
int process_wait(int pid, int flags);

/* Moves the arguments to the heap, so that a title can take their place in `ps`. It needs no VM. */
void process_make_room_for_title(int argc, char **argv);
/* Sets the title, cut to the room that there is. */
void process_set_title(value title);

/* The number for a name, with or without "SIG"; -1 if there is none. */
int signal_number(const char *name);
/* Without "SIG"; NULL if it has none. */
const char *signal_name(int number);
/* Calls the handler of `trap("EXIT")`, if there is one, and forgets it. May raise. */
void signal_run_exit_trap(void);
/* For a child of fork, to which its parent's signals were not sent. */
void signal_forget_pending(void);

void process_initialize(void);
void process_define_clock(void);
void process_define_environment(void);
void process_define_identity(void);
void process_define_resources(void);
void process_define_signal(void);
void process_define_spawn(void);
void process_define_title(void);

#endif
