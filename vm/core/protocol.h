/* The protocols that every builtin shares: conversion, equality, comparison, printing, and what one core class
 * offers the others. Any of these may call Ruby code. */
#ifndef PRONG_VM_CORE_PROTOCOL_H
#define PRONG_VM_CORE_PROTOCOL_H

#include "vm/interp/frame.h"

/* vm/object/convert.c */

/* By to_str, to_ary, to_hash and to_int, with Ruby's TypeError. */
value convert_to_string(value object);
value convert_to_array(value object);
value convert_to_hash(value object);
value convert_to_integer(value object);
/* The same, but nil when the object does not convert. */
value try_convert_to_string(value object);
value try_convert_to_array(value object);
value try_convert_to_hash(value object);
value try_convert_to_integer(value object);
/* The general forms: to a kind of `klass`, by `method`. */
value convert_to_class(value object, value klass, value method);
value try_convert_to_class(value object, value klass, value method);
/* A Symbol, or a String made one: the name of a method or variable. */
value convert_to_symbol(value object);

/* Identity, then == or eql?. */
bool values_equal(value left, value right);
bool values_eql(value left, value right);
/* -1, 0 or 1 by <=>; raises ArgumentError where that gives nil. */
int values_compare(value left, value right);
/* The same for the result of a block or of a <=> already called. */
int comparison_result(value result, value left, value right);
_Noreturn void error_raise_comparison(value left, value right);
/* For a <=> that does not know the other's class: the opposite of `right <=> left`, or nil. */
value values_compare_inversely(value left, value right);
/* `pattern === subject` */
bool values_case_equal(value pattern, value subject);
/* Always Strings. */
value value_to_s(value object);
value value_inspect(value object);
/* Kernel#to_s: "#<Foo:0x...>". */
value value_default_to_s(value object);

/* vm/core/kernel */

value object_dup(value object);
/* `clone`'s `freeze:`, after that many positional arguments: true, false or nil. */
value copy_freeze_option(int argc, const value *argv, int positional);
/* Kernel#raise's arguments as an exception. */
value exception_from_arguments(int argc, const value *argv, bool keywords);
/* What is printed for an uncaught exception, as a String. It does not raise. */
value exception_report(value exception);
/* The Errno class's exception; `detail` is a String or nil. */
value errno_exception(int number, value detail);
/* `format` is as for message_format, or NULL. */
_Noreturn void error_raise_errno(int number, const char *format, ...);
/* Thread::Backtrace::Location objects for a captured backtrace, like backtrace_lines. */
value backtrace_locations(value captured, long start, long count);
/* The slice of it that `caller`'s arguments ask for, as lines or locations, or nil. */
value backtrace_select(value captured, long skipped, int argc, const value *argv, bool locations);
/* $VERBOSE, $DEBUG, Warning[:deprecated], and Warning.warn with a category symbol or nil. */
extern value warning_verbose;
extern value warning_debug;
extern bool warning_deprecated_enabled;
void warning_emit(value message, value category);
value binding_new(struct environment *environment);
/* The slot that holds a Binding's environment. */
struct environment **binding_environment(value binding);
void at_exit_register(value proc);
/* Runs the at_exit blocks with `$!` set to `exception` (or nil), and returns the exception that ends the process. */
value at_exit_run(value exception);

/* vm/core/load */

/* Kernel#require itself, not as overridden. Returns whether it loaded anything. */
bool feature_require(value name);
/* Whether the feature has been required, or is being required by this thread. */
bool feature_is_provided(value name);

/* vm/core/enumerable */

/* An Enumerator over the running native method, for when it has no block. `size` may be NULL; it is called with the
 * same self and arguments. */
value enumerator_for_current_method(value self, int argc, const value *argv, native_function size);

/* vm/core/range */

static inline bool is_range(value v)
{
    return has_type(v, TYPE_RANGE);
}

static inline struct range *range_of(value v)
{
    return (struct range *)v;
}

value range_new(value begin, value end, bool exclusive);
/* Resolves a Range against a sequence of `length`, clipped to it. False if it starts outside. */
bool range_resolve(value range, long length, long *start, long *count);
/* For assignment: not clipped, and raises RangeError if it starts before the beginning. */
void range_resolve_unclipped(value range, long length, long *start, long *count);

/* vm/core/regexp */

enum regexp_options {
    REGEXP_IGNORE_CASE = 1,
    REGEXP_EXTENDED = 2,
    REGEXP_MULTILINE = 4,
    REGEXP_FIXED_ENCODING = 16,
    REGEXP_NO_ENCODING = 32,
};

bool is_regexp(value object);
/* A frozen Regexp, as for a literal. With REGEXP_FIXED_ENCODING the source has the wanted encoding. */
value regexp_new_literal(value source, int options);
/* Searches from a byte offset, forwards or backwards, sets `$~`, and returns the MatchData or nil. */
value regexp_search(value regexp, value string, long offset, bool backwards);
/* The group's text or nil; `match` may be nil. -1 is the text before, -2 after, -3 the last group that matched. */
value match_group(value match, int group);
/* The group's byte range; false if it did not take part. */
bool match_group_range(value match, int group, long *start, long *end);
/* The number of the group that a name or a possibly negative Integer refers to; IndexError for an unknown name. */
int match_group_number(value match, value reference);

/* vm/core/io */

/* Writes to $stderr. */
void io_write_error(value string);
/* Flushes every IO that has buffered output: before a fork or an exec, and at exit. It does not raise. */
void io_flush_all(void);
/* Kernel#puts, #print and #printf on anything with `write`. */
void io_puts(value output, int argc, const value *argv);
value io_print(value output, int argc, const value *argv);
value io_printf(value output, int argc, const value *argv);
/* By to_path or to_str; no NUL inside. */
value convert_to_path(value object);
/* Runs the handlers of the signals that have arrived, on the main thread. */
void signal_run_pending(void);
/* Installs Ruby's default handlers, which raise SignalException. A host that owns the signals does not call it. */
void signal_install_defaults(void);

#endif
