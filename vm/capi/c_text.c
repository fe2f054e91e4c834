/* Helpers for C strings, and the facts of ruby/version.h. The process stays in the C locale, so the C library's own
 * functions ignore the locale as CRuby's do. */
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "vm/base/language.h"
#include "vm/capi/internal.h"

CAPI const int ruby_api_version[] = {4, 0, 0};
CAPI const char ruby_version[] = LANGUAGE_VERSION;
CAPI const char ruby_release_date[] = LANGUAGE_RELEASE_DATE;
CAPI const char ruby_platform[] = LANGUAGE_PLATFORM;
CAPI const int ruby_patchlevel = 0;
CAPI const char ruby_description[] = LANGUAGE_DESCRIPTION;
CAPI const char ruby_copyright[] = LANGUAGE_COPYRIGHT;
CAPI const char ruby_engine[] = LANGUAGE_ENGINE;

/* Numbers */

#define DIGIT(c) \
    ((c) >= '0' && (c) <= '9' ? (c) - '0' : ((c) | 32) >= 'a' && ((c) | 32) <= 'z' ? ((c) | 32) - 'a' + 10 : -1)
#define DIGITS_4(c) DIGIT(c), DIGIT((c) + 1), DIGIT((c) + 2), DIGIT((c) + 3)
#define DIGITS_16(c) DIGITS_4(c), DIGITS_4((c) + 4), DIGITS_4((c) + 8), DIGITS_4((c) + 12)
#define DIGITS_64(c) DIGITS_16(c), DIGITS_16((c) + 16), DIGITS_16((c) + 32), DIGITS_16((c) + 48)

CAPI const signed char ruby_digit36_to_number_table[] = {DIGITS_64(0), DIGITS_64(64), DIGITS_64(128), DIGITS_64(192)};
CAPI const char ruby_hexdigits[] = "0123456789abcdef0123456789ABCDEF";

/* A negative length is no limit. */
CAPI unsigned long ruby_scan_digits(const char *text, ssize_t length, int base, size_t *used, int *overflowed)
{
    unsigned long number = 0;
    size_t count = 0;
    *overflowed = false;
    for (; count < (size_t)length; count++) {
        unsigned digit = (uint8_t)ruby_digit36_to_number_table[(uint8_t)text[count]];
        if (digit >= (unsigned)base)
            break;
        *overflowed |= __builtin_mul_overflow(number, base, &number);
        *overflowed |= __builtin_add_overflow(number, digit, &number);
    }
    *used = count;
    return number;
}

CAPI unsigned long ruby_scan_hex(const char *text, size_t length, size_t *used)
{
    int overflowed;
    return ruby_scan_digits(text, (ssize_t)length, 16, used, &overflowed);
}

CAPI unsigned long ruby_scan_oct(const char *text, size_t length, size_t *used)
{
    int overflowed;
    return ruby_scan_digits(text, (ssize_t)length, 8, used, &overflowed);
}

CAPI unsigned long ruby_strtoul(const char *text, char **end, int base)
{
    return strtoul(text, end, base);
}

/* Unlike the C library's, it knows neither "inf" nor "nan". */
CAPI double ruby_strtod(const char *text, char **end)
{
    const char *first = text + strspn(text, " \t\n\v\f\r");
    first += *first == '+' || *first == '-';
    if (!is_ascii_letter(*first))
        return strtod(text, end);
    if (end)
        *end = (char *)text;
    return 0;
}

/* Text */

CAPI int rb_st_locale_insensitive_strcasecmp(const char *left, const char *right)
{
    int order = strcasecmp(left, right);
    return (order > 0) - (order < 0);
}

CAPI int rb_st_locale_insensitive_strncasecmp(const char *left, const char *right, size_t length)
{
    int order = strncasecmp(left, right, length);
    return (order > 0) - (order < 0);
}

CAPI int rb_memcicmp(const uint8_t *left, const uint8_t *right, long length)
{
    for (long i = 0; i < length; i++) {
        int order = (left[i] | is_ascii_upper(left[i]) << 5) - (right[i] | is_ascii_upper(right[i]) << 5);
        if (order)
            return order;
    }
    return 0;
}

CAPI size_t strlcpy(char *target, const char *source, size_t size)
{
    size_t length = strlen(source);
    if (size > 0)
        *(char *)mempcpy(target, source, length < size ? length : size - 1) = '\0';
    return length;
}

CAPI size_t strlcat(char *target, const char *source, size_t size)
{
    size_t length = strnlen(target, size);
    return length + strlcpy(target + length, source, size - length);
}

CAPI void ruby_each_words(const char *text, void (*take)(const char *word, int length, void *data), void *data)
{
    static const char separators[] = ", \t\n\v\f\r";
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        take(text, (int)length, data);
        text += length;
    }
}

/* The process */

CAPI char *ruby_getcwd(void)
{
    char *path = getcwd(NULL, 0);
    if (!path)
        error_raise_errno(errno, "getcwd");
    return path;
}

CAPI void ruby_setenv(const char *name, const char *content)
{
    BUILTIN(capi_find_constant("ENV"), "[]=", string_from_text(name), content ? string_from_text(content) : VALUE_NIL);
}

CAPI void ruby_unsetenv(const char *name)
{
    ruby_setenv(name, NULL);
}
