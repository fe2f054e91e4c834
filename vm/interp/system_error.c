/* Exceptions for the errors of system calls. */
#include "vm/data/class.h"
#include "vm/data/core_classes.h"
#include "vm/data/message.h"
#include "vm/interp/convert.h"
#include "vm/interp/error.h"

static value classes[ERRNO_LIMIT];

value errno_class(long number)
{
    return number >= 0 && number < ERRNO_LIMIT && classes[number] ? classes[number] : error_system_call;
}

value errno_describe(value number, value detail, value function)
{
    value message = string_from_text(is_nil(number) ? "unknown error" : strerror(convert_to_int(number)));
    if (is_nil(detail))
        return message;
    if (!is_nil(function))
        string_append(message, message_format(" @ %V", function));
    string_append_text(message, " - ");
    string_append(message, convert_to_string(detail));
    return message;
}

value errno_exception(int number, value detail)
{
    value exception = error_new(errno_class(number), errno_describe(fixnum(number), detail, VALUE_NIL));
    field_set(exception, SYM("errno"), fixnum(number));
    return exception;
}

void error_raise_errno(int number, const char *format, ...)
{
    value detail = VALUE_NIL;
    if (format) {
        va_list arguments;
        va_start(arguments, format);
        detail = message_format_list(format, arguments);
        va_end(arguments);
    }
    error_raise_exception(errno_exception(number, detail));
}

void errno_define_class(int number, const char *name)
{
    if (classes[number]) {
        constant_define(module_errno, name, classes[number]);
        return;
    }
    classes[number] = class_define(module_errno, name, error_system_call);
    constant_define(classes[number], "Errno", fixnum(number));
}
