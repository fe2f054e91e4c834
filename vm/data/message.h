/* Messages that mention Ruby values. Formatting a value may run Ruby code. */
#ifndef PRONG_VM_DATA_MESSAGE_H
#define PRONG_VM_DATA_MESSAGE_H

#include <stdarg.h>

#include "vm/data/value.h"

/* A new UTF-8 String. The format has printf's conversions, and for a value:
 *   %V  its to_s      %I  its inspect      %T  its class's name      %K  "nil", "true", "false" or its class's name */
value message_format(const char *format, ...);
value message_format_list(const char *format, va_list arguments);

/* The to_s of each item of an Array, with the separator between them. */
value message_list(value items, const char *separator);

/* In a variadic function: declares `message`, and formats the arguments into it. */
#define FORMAT_MESSAGE(message, format) \
    va_list arguments; \
    va_start(arguments, format); \
    value message = message_format_list(format, arguments); \
    va_end(arguments)

#endif
