/* printf for messages that mention Ruby values. */
#include "vm/data/message.h"

#include <stdio.h>

#include "vm/data/array.h"
#include "vm/data/internal.h"
#include "vm/data/string.h"

enum {
    LONGEST_CONVERSION = 8,
    LONGEST_NUMBER = 12,
    USUAL_LENGTH = 64,
};

static value describe(char conversion, value object)
{
    if (conversion == 'V')
        return is_symbol(object) ? symbol_name(object) : value_to_s(object);
    if (conversion == 'I')
        return value_inspect(object);
    if (conversion == 'K' && (is_nil(object) || object == VALUE_TRUE || object == VALUE_FALSE))
        return symbol_name(is_nil(object) ? SYM("nil") : object == VALUE_TRUE ? SYM("true") : SYM("false"));
    return module_display_name(class_of(object));
}

static void append_printed(value message, const char *conversion, ...)
{
    va_list arguments;
    va_start(arguments, conversion);
    int length = vsnprintf(NULL, 0, conversion, arguments);
    va_end(arguments);
    char *text = scratch_bytes((size_t)length + 1);
    va_start(arguments, conversion);
    vsnprintf(text, (size_t)length + 1, conversion, arguments);
    va_end(arguments);
    string_append_bytes(message, text, length);
}

/* Copies one conversion with its `*` replaced by numbers, and returns what follows it. */
static const char *read_conversion(const char *format, char *conversion, va_list *arguments)
{
    size_t length = strspn(format, "-+ #0123456789.*lzh") + 1;
    if (length > LONGEST_CONVERSION)
        vm_panic("unsupported conversion in a message: %s", format);
    *conversion++ = '%';
    for (size_t i = 0; i < length; i++) {
        if (format[i] == '*')
            conversion += sprintf(conversion, "%d", va_arg(*arguments, int));
        else
            *conversion++ = format[i];
    }
    *conversion = '\0';
    return format + length;
}

static void append_conversion(value message, const char *conversion, char kind, va_list *arguments)
{
    if (kind == '%') {
        string_append_text(message, "%");
    } else if (strchr("VITK", kind)) {
        value text = describe(kind, va_arg(*arguments, value));
        string_append_bytes(message, string_bytes(text), string_length(text));
    } else if (kind == 's' || kind == 'p') {
        append_printed(message, conversion, va_arg(*arguments, const char *));
    } else if (strchr("efgEG", kind)) {
        append_printed(message, conversion, va_arg(*arguments, double));
    } else {
        long number = strpbrk(conversion, "lz") ? va_arg(*arguments, long) : va_arg(*arguments, int);
        if (strpbrk(conversion, "lz"))
            append_printed(message, conversion, number);
        else
            append_printed(message, conversion, (int)number);
    }
}

value message_format_list(const char *format, va_list given)
{
    va_list arguments;
    va_copy(arguments, given);
    value message = string_with_capacity(USUAL_LENGTH, ENCODING_UTF_8);
    while (*format) {
        size_t plain = strcspn(format, "%");
        string_append_bytes(message, format, (long)plain);
        format += plain;
        if (*format) {
            char conversion[LONGEST_CONVERSION * LONGEST_NUMBER];
            format = read_conversion(format + 1, conversion, &arguments);
            append_conversion(message, conversion, format[-1], &arguments);
        }
    }
    va_end(arguments);
    return message;
}

value message_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    value message = message_format_list(format, arguments);
    va_end(arguments);
    return message;
}

value message_list(value items, const char *separator)
{
    value list = string_from_text("");
    for (long i = 0; i < array_length(items); i++)
        string_append(list, message_format("%s%V", i > 0 ? separator : "", array_at(items, i)));
    return list;
}
