/* Paths as arguments, and the errors that name one. */
#include "vm/core/io/internal.h"

void path_check_encoding(value path)
{
    if (encoding_is_ascii_compatible(string_encoding(path)))
        return;
    error_raise(constant_get(class_encoding, SYM("CompatibilityError"), CONSTANT_OWN),
                "incompatible character encoding: %s", encoding_name(string_encoding(path)));
}

bool path_has_null(value string)
{
    return memchr(string_bytes(string), 0, string_length(string));
}

value convert_to_path(value object)
{
    if (!is_string(object)) {
        value converted = call_if_responds(object, SYM("to_path"), ARGUMENTS());
        object = convert_to_string(is_undefined(converted) ? object : converted);
    }
    path_check_encoding(object);
    if (path_has_null(object))
        error_raise(error_argument, "path name contains null byte");
    return object;
}

void file_raise(const char *operation, value path)
{
    int number = errno;
    value exception = errno_exception(number, VALUE_NIL);
    value message = message_format("%s @ %s - ", strerror(number), operation);
    string_append_bytes(message, string_bytes(path), string_length(path));
    if (string_code_range(path) != CODE_RANGE_ASCII)
        string_set_encoding(message, string_encoding(path));
    field_set(exception, SYM("message"), message);
    error_raise_exception(exception);
}
