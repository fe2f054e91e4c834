/* Ending the process on a broken invariant. */
#include <stdarg.h>
#include <stdio.h>

#include "vm/base/base.h"

_Noreturn void vm_panic(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("prong: internal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}
