/* Raising, and running C code under protection. A raise leaves C frames by longjmp, so scratch memory is a GC cell or
 * is released through error_ensure, and nothing raises from inside a library's callback. error_raise itself
 * is in vm/data/upcalls.h. */
#ifndef PRONG_VM_INTERP_ERROR_H
#define PRONG_VM_INTERP_ERROR_H

#include <stdarg.h>

#include "vm/data/value.h"

/* An exception keeps its state in hidden fields: `message`, `backtrace` (as set from Ruby), `captured` (what
 * backtrace_capture gave at its first raise), `cause`, and for some classes `name`, `receiver`, `key` and so on. */

void errors_initialize(void);
/* Allocates one with that message, without calling `initialize`. */
value error_new(value klass, value message);
/* Kernel#raise's arguments as an exception. */
value exception_from_arguments(int argc, const value *argv, bool keywords);
/* Sets the backtrace and the cause unless the exception has them. */
_Noreturn void error_raise_exception(value exception);
_Noreturn void error_raise_arity(int given, int minimum, int maximum);
_Noreturn void error_raise_local_jump(const char *message, value reason, value result);
_Noreturn void error_raise_stack_overflow(void);
/* `$!`, or nil. */
value error_current(void);

typedef value (*protected_function)(void *data);

/* Catches everything that unwinds out of `body`. `*thrown` gets 0 if nothing did; else an exception, or an opaque
 * token for a `break`, `throw` or Thread#kill, which must be passed to error_rethrow. */
value error_protect(protected_function body, void *data, value *thrown);
_Noreturn void error_rethrow(value thrown);
bool error_is_exception(value thrown);
/* Catches only exceptions that are a kind of `klass`. `*exception` gets nil if there was none. */
value error_rescue(protected_function body, void *data, value klass, value *exception);
value error_ensure(protected_function body, protected_function cleanup, void *data);
/* Runs `body` with `$!` set to `exception`. */
value error_with_current(value exception, protected_function body, void *data);

/* Kernel#catch and #throw. */
value error_catch(value tag, protected_function body, void *data);
_Noreturn void error_throw(value tag, value result);
bool error_is_caught(value tag);

/* Calls `body` with `recursive` true if this fiber is already inside a call with the same name and objects, as
 * inspect, hash and == need on cyclic data. `other` is undefined unless a pair is being compared. */
typedef value (*recursive_function)(value object, value other, void *data, bool recursive);
value recursion_guard(value name, value object, value other, recursive_function body, void *data);

/* Backtraces are captured as program counters, in an opaque value, and formatted on demand. */
value backtrace_capture(void);
long backtrace_length(value captured);

struct backtrace_location {
    value path;
    value real_path; /* Or nil. */
    int line;
    value label;      /* "block in Foo#bar" */
    value base_label; /* "bar" */
};

/* Entry 0 is the innermost, which may be a native method's. */
struct backtrace_location backtrace_location_at(value captured, long index);
/* "file:1:in 'Foo#bar'" */
value backtrace_line_at(value captured, long index);
/* An Array of at most `count` such lines from `start` on; all of them for a negative count. */
value backtrace_lines(value captured, long start, long count);

/* The errors of system calls */

/* Above every error number of Linux on the common processors. */
#define ERRNO_LIMIT 160
/* A second name for a number becomes an alias of the first class. */
void errno_define_class(int number, const char *name);
/* SystemCallError itself for a number that has no class. */
value errno_class(long number);
/* The message of a SystemCallError. Each part may be nil. */
value errno_describe(value number, value detail, value function);
/* The Errno class's exception; `detail` is a String or nil. */
value errno_exception(int number, value detail);
/* `format` is as for message_format, or NULL. */
_Noreturn void error_raise_errno(int number, const char *format, ...);

#endif
