/* Making and raising exceptions. */
#include "vm/capi/internal.h"

CAPI _Noreturn void rb_raise(value klass, const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(message, ENCODING_BINARY, format);
    error_raise_exception(object_new(klass, 1, &message));
}

CAPI _Noreturn void rb_error_arity(int given, int minimum, int maximum)
{
    error_raise_arity(given, minimum, maximum);
}
