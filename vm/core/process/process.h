/* What processes and signals offer the rest of the VM. */
#ifndef PRONG_VM_CORE_PROCESS_PROCESS_H
#define PRONG_VM_CORE_PROCESS_PROCESS_H

#include "vm/data/value.h"

void process_initialize(void);

struct named_number {
    const char *name;
    long number;
};

/* `rows` ends with {0}. */
void process_define_constants(value module, const struct named_number *rows);
/* Raises for errno if the result of a system call is negative. */
long process_check(long result);
/* The hook runs in the child of every fork that Ruby makes. */
void process_set_after_fork(void (*hook)(void));

/* Moves the arguments to the heap, so that a title can take their place in `ps`. It needs no VM. */
void process_make_room_for_title(int argc, char **argv);
/* Sets the title, cut to the room that there is. */
void process_set_title(value title);
/* The same from C text. It needs no VM. */
void process_set_title_text(const char *title);

/* The number for a name, with or without "SIG"; -1 if there is none. */
int signal_number(const char *name);
/* Without "SIG"; NULL if it has none. */
const char *signal_name(int number);
/* Calls the handler of `trap("EXIT")`, if there is one, and forgets it. May raise. */
void signal_run_exit_trap(void);
/* Installs Ruby's default handlers, which raise SignalException. A host that owns the signals does not call it. */
void signal_install_defaults(void);
/* Gives a signal that the host has been handling its usual effect on a Ruby program. */
void signal_restore(int number);

#endif
