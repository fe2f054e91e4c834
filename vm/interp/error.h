/* Raising, and running C code under protection. A raise leaves C frames by longjmp, so scratch memory is a GC cell or
 * is released through error_ensure, and nothing raises from inside a library's callback. */
#ifndef PRONG_VM_INTERP_ERROR_H
#define PRONG_VM_INTERP_ERROR_H

#include <stdarg.h>

#include "vm/object/value.h"

/* A new UTF-8 String. The format has printf's conversions, and for a value:
 *   %V  its to_s      %I  its inspect      %T  its class's name      %K  "nil", "true", "false" or its class's name */
value message_format(const char *format, ...);
value message_format_list(const char *format, va_list arguments);

/* An exception keeps its state in hidden fields: `message`, `backtrace` (as set from Ruby), `captured` (what
 * backtrace_capture gave at its first raise), `cause`, and for some classes `name`, `receiver`, `key` and so on. */

/* Allocates one with that message, without calling `initialize`. */
value error_new(value klass, value message);
_Noreturn void error_raise(value klass, const char *format, ...);
/* Sets the backtrace and the cause unless the exception has them. */
_Noreturn void error_raise_exception(value exception);
/* `klass` is NameError or a subclass. */
_Noreturn void error_raise_name(value klass, value receiver, value name, const char *format, ...);
_Noreturn void error_raise_arity(int given, int minimum, int maximum);
/* `$!`, or nil. */
value error_current(void);

/* Through Warning.warn, after the caller's "file:line: warning: ". */
void warn_always(const char *format, ...);  /* Unless $VERBOSE is nil. */
void warn_verbose(const char *format, ...); /* When $VERBOSE is true. */
void warn_deprecated(const char *format, ...);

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

/* Raises SystemStackError when the C stack is nearly full. C code that recurses on data calls it at each level;
 * calls into Ruby do so themselves. */
void stack_check(void);

/* Calls `body` with `recursive` true if this fiber is already inside a call with the same name and objects, as
 * inspect, hash and == need on cyclic data. `other` is undefined unless a pair is being compared. */
typedef value (*recursive_function)(value object, value other, void *data, bool recursive);
value recursion_guard(value name, value object, value other, recursive_function body, void *data);

/* Backtraces are captured as program counters, in an opaque value, and formatted on demand. */
value backtrace_capture(void);
value backtrace_capture_thread(value thread); /* nil for a dead one. */
value backtrace_capture_fiber(value fiber);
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

#endif
