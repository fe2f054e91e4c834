/* What Kernel, Module, Proc, Binding and Exception offer the rest of the VM. */
#ifndef PRONG_VM_CORE_KERNEL_KERNEL_H
#define PRONG_VM_CORE_KERNEL_KERNEL_H

#include "vm/data/value.h"
#include "vm/interp/frame.h"

/* A Method, or with an undefined receiver an UnboundMethod. */
struct method_object {
    struct native native;
    struct method *method;
    value receiver;
    value klass; /* Where the search for it started. */
    value name;
};

extern const struct native_type method_object_type;

void kernel_initialize(void);

value exception_backtrace(value exception);
/* Thread::Backtrace::Location objects for a captured backtrace, like backtrace_lines. */
value backtrace_locations(value captured, long start, long count);

/* --backtrace-limit, or -1. */
long report_backtrace_limit(void);
void report_set_backtrace_limit(long limit);

/* The first value of `$0`. */
void program_set_name(value name);
/* The functions that Kernel has only under -n and -p. */
void line_loop_define_functions(void);
/* Runs the at_exit blocks with `$!` set to `exception` (or nil), and returns the exception that ends the process. */
value at_exit_run(value exception);

value binding_new_at(struct environment *environment, value path, int line);
/* The slot that holds a Binding's environment. */
struct environment **binding_environment(value binding);

#endif
