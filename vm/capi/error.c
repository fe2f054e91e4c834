/* Making and raising exceptions, and ending the process for a bug. */
#include <errno.h>
#include <stdio.h>

#include "vm/capi/internal.h"

static value exception_new(value klass, value message)
{
    return object_new(klass, 1, &message);
}

CAPI value rb_exc_new(value klass, const char *bytes, long length)
{
    return exception_new(klass, string_new(bytes, length, ENCODING_BINARY));
}

CAPI value rb_exc_new_cstr(value klass, const char *text)
{
    return rb_exc_new(klass, text, (long)strlen(text));
}

CAPI value rb_exc_new_str(value klass, value message)
{
    return exception_new(klass, convert_to_string(message));
}

CAPI value rb_make_exception(int argc, const value *argv)
{
    arguments_check_count(argc, 0, 3);
    return argc == 0 ? VALUE_NIL : exception_from_arguments(argc, argv, false);
}

CAPI _Noreturn void rb_exc_raise(value exception)
{
    if (is_nil(exception))
        exception = is_nil(error_current()) ? exception_new(error_runtime, string_from_text("")) : error_current();
    else if (is_string(exception))
        error_raise(error_type, "exception class/object expected");
    error_raise_exception(exception_from_arguments(1, &exception, false));
}

CAPI _Noreturn void rb_exc_fatal(value exception)
{
    rb_exc_raise(exception);
}

CAPI _Noreturn void rb_raise(value klass, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_BINARY, format);
    rb_exc_raise(exception_new(klass, message));
}

CAPI _Noreturn void rb_fatal(const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_BINARY, format);
    error_raise_exception(error_new(error_fatal, message));
}

/* Particular classes */

CAPI _Noreturn void rb_error_arity(int given, int minimum, int maximum)
{
    error_raise_arity(given, minimum, maximum);
}

CAPI _Noreturn void rb_error_frozen(const char *what)
{
    error_raise(error_frozen, "can't modify frozen %s", what);
}

CAPI _Noreturn void rb_error_frozen_object(value object)
{
    error_raise_frozen(object);
}

static _Noreturn void raise_with_field(value klass, value message, value name, value content)
{
    value exception = error_new(klass, message);
    field_set(exception, name, content);
    error_raise_exception(exception);
}

CAPI _Noreturn void rb_frozen_error_raise(value receiver, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_BINARY, format);
    raise_with_field(error_frozen, message, SYM("receiver"), receiver);
}

CAPI _Noreturn void rb_name_error(ID name, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_BINARY, format);
    raise_with_field(error_name, message, SYM("name"), symbol_of_id(name));
}

CAPI _Noreturn void rb_name_error_str(value name, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_BINARY, format);
    raise_with_field(error_name, message, SYM("name"), name);
}

CAPI _Noreturn void rb_loaderror(const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    error_raise_exception(error_new(error_load, message));
}

CAPI _Noreturn void rb_loaderror_with_path(value path, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_UTF_8, format);
    raise_with_field(error_load, message, SYM("path"), path);
}

CAPI _Noreturn void rb_invalid_str(const char *text, const char *type)
{
    error_raise(error_argument, "invalid string for %s: %I", type, string_from_text(text));
}

CAPI _Noreturn void rb_interrupt(void)
{
    error_raise_exception(exception_new(error_interrupt, string_from_text("")));
}

/* The errors of system calls. A detail may be NULL, or nil. */

static value optional_text(const char *text)
{
    return text ? string_new(text, (long)strlen(text), ENCODING_BINARY) : VALUE_NIL;
}

CAPI value rb_syserr_new_str(int number, value detail)
{
    return errno_exception(number, detail ? detail : VALUE_NIL);
}

CAPI value rb_syserr_new(int number, const char *detail)
{
    return rb_syserr_new_str(number, optional_text(detail));
}

CAPI _Noreturn void rb_syserr_fail_str(int number, value detail)
{
    error_raise_exception(rb_syserr_new_str(number, detail));
}

CAPI _Noreturn void rb_syserr_fail(int number, const char *detail)
{
    rb_syserr_fail_str(number, optional_text(detail));
}

CAPI _Noreturn void rb_sys_fail_str(value detail)
{
    rb_syserr_fail_str(errno, detail);
}

CAPI _Noreturn void rb_sys_fail(const char *detail)
{
    rb_syserr_fail(errno, detail);
}

CAPI _Noreturn void rb_mod_syserr_fail_str(value module, int number, value detail)
{
    value exception = rb_syserr_new_str(number, detail);
    module_include(singleton_class_of(exception), module);
    error_raise_exception(exception);
}

CAPI _Noreturn void rb_mod_syserr_fail(value module, int number, const char *detail)
{
    rb_mod_syserr_fail_str(module, number, optional_text(detail));
}

CAPI _Noreturn void rb_mod_sys_fail_str(value module, value detail)
{
    rb_mod_syserr_fail_str(module, errno, detail);
}

CAPI _Noreturn void rb_mod_sys_fail(value module, const char *detail)
{
    rb_mod_syserr_fail(module, errno, detail);
}

/* A system call that would block raises a subclass that says what to wait for. */
CAPI _Noreturn void rb_readwrite_syserr_fail(int waits_to_write, int number, const char *detail)
{
    if (number != EAGAIN && number != EINPROGRESS)
        rb_mod_syserr_fail(capi_find_constant(waits_to_write ? "IO::WaitWritable" : "IO::WaitReadable"), number,
                           detail);
    value name = message_format("IO::%sWait%s", number == EAGAIN ? "EAGAIN" : "EINPROGRESS",
                                waits_to_write ? "Writable" : "Readable");
    error_raise_exception(exception_new(capi_find_constant(string_to_text(name)), optional_text(detail)));
}

CAPI _Noreturn void rb_readwrite_sys_fail(int waits_to_write, const char *detail)
{
    rb_readwrite_syserr_fail(waits_to_write, errno, detail);
}

/* Bugs. These may be called without the GVL, or from a mark function, so they make no objects. */

enum {
    LONGEST_BUG_MESSAGE = 1024,
};

CAPI _Noreturn void rb_bug(const char *format, ...)
{
    char message[LONGEST_BUG_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    vm_panic("an extension reports a bug: %s", message);
}

CAPI _Noreturn void rb_bug_errno(const char *message, int number)
{
    rb_bug("%s: %s", message, strerror(number));
}

CAPI _Noreturn void rb_assert_failure(const char *file, int line, const char *function, const char *expression)
{
    rb_bug("%s:%d:%s: assertion failed: %s", file, line, function ? function : "", expression);
}

CAPI _Noreturn void rb_assert_failure_detail(const char *file, int line, const char *function, const char *expression,
                                             const char *format, ...)
{
    char detail[LONGEST_BUG_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format ? format : "", arguments);
    va_end(arguments);
    rb_bug("%s:%d:%s: assertion failed: %s: %s", file, line, function ? function : "", expression, detail);
}
