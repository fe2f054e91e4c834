/* printf with PRIsVALUE, which is "li" and a vertical tab: a value's to_s, or with the flag `+` its inspect. */
#include <math.h>
#include <stdio.h>

#include "vm/capi/internal.h"

struct conversion {
    char flags[sizeof "-+ #0'"];
    int width;
    int precision; /* Negative for none. */
    char size[sizeof "ll"];
    char kind;
};

static const char *read_span(const char *format, const char *allowed, char *output, size_t capacity)
{
    size_t length = strspn(format, allowed);
    memcpy(output, format, length < capacity ? length : capacity - 1);
    return format + length;
}

static const char *read_number(const char *format, va_list *arguments, int *number)
{
    char *end = (char *)format + 1;
    *number = *format == '*' ? va_arg(*arguments, int) : (int)smaller_of(strtol(format, &end, 10), INT_MAX);
    return end;
}

static const char *read_conversion(const char *format, va_list *arguments, struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1};
    format = read_span(format, "-+ #0'", conversion->flags, sizeof conversion->flags);
    format = read_number(format, arguments, &conversion->width);
    if (*format == '.')
        format = read_number(format + 1, arguments, &conversion->precision);
    format = read_span(format, "hlLqjzt", conversion->size, sizeof conversion->size);
    conversion->kind = *format;
    return format + (*format != '\0');
}

static void append_printed(value result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;
    string_reserve(result, length);
    va_start(arguments, format);
    vsnprintf(string_end(result), (size_t)length + 1, format, arguments);
    va_end(arguments);
    string_set_length(result, string_length(result) + length);
}

static void append_value(value result, const struct conversion *conversion, value object)
{
    bool inspects = strchr(conversion->flags, '+');
    value text = inspects ? value_inspect(object) : value_to_s(object);
    int encoding = encoding_compatible(result, text);
    if (string_encoding(result) == ENCODING_BINARY && encoding_is_ascii_compatible(string_encoding(text)))
        encoding =
            string_is_ascii(result) && string_encoding(text) != ENCODING_US_ASCII ? string_encoding(text) : encoding;
    long length =
        conversion->precision < 0 ? string_length(text) : smaller_of(conversion->precision, string_length(text));
    int padding = (int)(labs(conversion->width) > length ? labs(conversion->width) - length : 0);
    bool pads_after = conversion->width < 0 || strchr(conversion->flags, '-');
    append_printed(result, "%*s", pads_after ? 0 : padding, "");
    string_append_bytes(result, string_bytes(text), length);
    append_printed(result, "%*s", pads_after ? padding : 0, "");
    if (encoding >= 0)
        string_set_encoding(result, encoding);
}

/* CRuby writes "Inf" and "NaN" whatever the conversion's case. */
static void append_double(value result, const char *format, int width, int precision, double number)
{
    long start = string_length(result);
    append_printed(result, format, width, precision, number);
    if (!isfinite(number))
        memcpy(strpbrk(string_bytes(result) + start, "iInN"), isnan(number) ? "NaN" : "Inf", 3);
}

static void append_conversion(value result, const struct conversion *conversion, va_list *arguments)
{
    char format[sizeof "%*.*" + sizeof *conversion];
    snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags, conversion->size, conversion->kind);
    int width = conversion->width;
    int precision = conversion->precision;
    if (strchr("sp", conversion->kind))
        append_printed(result, format, width, precision, va_arg(*arguments, void *));
    else if (strchr("aAeEfFgG", conversion->kind) && conversion->size[0] == 'L')
        append_printed(result, format, width, precision, va_arg(*arguments, long double));
    else if (strchr("aAeEfFgG", conversion->kind))
        append_double(result, format, width, precision, va_arg(*arguments, double));
    else if (!strchr("cdiouxX", conversion->kind))
        string_append_bytes(result, &conversion->kind, 1);
    else if (conversion->size[0] && conversion->size[0] != 'h')
        append_printed(result, format, width, precision, va_arg(*arguments, long));
    else
        append_printed(result, format, width, precision, va_arg(*arguments, int));
}

value capi_format(int encoding, const char *format, va_list given)
{
    va_list arguments;
    va_copy(arguments, given);
    value result = string_with_capacity((long)strlen(format), encoding);
    while (*format) {
        size_t plain = strcspn(format, "%");
        string_append_bytes(result, format, (long)plain);
        format += plain;
        if (!*format)
            break;
        struct conversion conversion;
        format = read_conversion(format + 1, &arguments, &conversion);
        if (conversion.kind == 'i' && conversion.size[0] == 'l' && *format == '\v') {
            format++;
            append_value(result, &conversion, va_arg(arguments, value));
        } else if (conversion.kind) {
            append_conversion(result, &conversion, &arguments);
        }
    }
    va_end(arguments);
    string_set_code_range(result, CODE_RANGE_UNKNOWN);
    return result;
}

CAPI value rb_vsprintf(const char *format, va_list arguments)
{
    return capi_format(ENCODING_BINARY, format, arguments);
}

CAPI value rb_sprintf(const char *format, ...)
{
    CAPI_FORMAT_MESSAGE(result, ENCODING_BINARY, format);
    return result;
}

CAPI value rb_str_vcatf(value string, const char *format, va_list arguments)
{
    string = convert_to_string(string);
    value text = capi_format(string_encoding(string), format, arguments);
    int encoding = encoding_compatible(string, text);
    string_append_bytes(string, string_bytes(text), string_length(text));
    if (encoding >= 0)
        string_set_encoding(string, encoding);
    return string;
}

CAPI value rb_str_catf(value string, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string = rb_str_vcatf(string, format, arguments);
    va_end(arguments);
    return string;
}

CAPI int ruby_vsnprintf(char *output, size_t size, const char *format, va_list arguments)
{
    return vsnprintf(output, size, format, arguments);
}

CAPI int ruby_snprintf(char *output, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(output, size, format, arguments);
    va_end(arguments);
    return length;
}
