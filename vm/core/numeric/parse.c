/* Integers and floats from text. */
#include <float.h>

#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

enum {
    NOT_A_DIGIT = 36,
    /* This many digits fit 64 bits, and so does their power of ten. */
    WORD_DIGITS = 19,
    /* The digits of ordinary numbers are gathered on the stack. */
    STACK_TEXT_SIZE = 96,
};

static int digit_value(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    int letter = character | 0x20;
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : NOT_A_DIGIT;
}

static bool has_digit(const char *cursor, const char *end, int base)
{
    return cursor < end && digit_value(*cursor) < base;
}

static const char *skip_digits(const char *cursor, const char *end, int base)
{
    while (has_digit(cursor, end, base)) {
        cursor++;
        if (cursor < end && *cursor == '_' && has_digit(cursor + 1, end, base))
            cursor++;
    }
    return cursor;
}

const char *parse_skip_digits(const char *cursor, const char *end)
{
    return skip_digits(cursor, end, 10);
}

const char *parse_skip_spaces(const char *cursor, const char *end)
{
    while (cursor < end && (*cursor == ' ' || (*cursor >= '\t' && *cursor <= '\r')))
        cursor++;
    return cursor;
}

const char *parse_skip_sign(const char *cursor, const char *end, bool *negative)
{
    *negative = cursor < end && *cursor == '-';
    return cursor < end && (*cursor == '-' || *cursor == '+') ? cursor + 1 : cursor;
}

/* The base that a prefix such as "0x" names, or 0. */
static int prefixed_base(const char *cursor, const char *end)
{
    if (end - cursor < 2 || *cursor != '0')
        return 0;
    switch (cursor[1] | 0x20) {
    case 'x':
        return 16;
    case 'd':
        return 10;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 0;
    }
}

static value read_large_integer(const char *start, const char *end, int base, bool negative)
{
    unsigned char *digits = scratch_bytes(end - start);
    size_t count = 0;
    for (const char *cursor = start; cursor < end; cursor++) {
        if (*cursor != '_')
            digits[count++] = digit_value(*cursor);
    }
    return integer_from_digits(digits, count, base, negative);
}

static value read_integer(const char *start, const char *end, int base, bool negative)
{
    long number = 0;
    for (const char *cursor = start; cursor < end; cursor++) {
        if (*cursor == '_')
            continue;
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit_value(*cursor), &number))
            return read_large_integer(start, end, base, negative);
    }
    return integer_from_long(negative ? -number : number);
}

/* A base of 0 or less lets a prefix decide, and falls back to the negated base, or to ten. */
value integer_parse(const char *text, long length, int base, bool strict)
{
    const char *end = text + length;
    bool negative;
    const char *start = parse_skip_sign(parse_skip_spaces(text, end), end, &negative);
    int prefixed = prefixed_base(start, end);
    if (base <= 0 && end - start > 1 && *start == '0')
        base = prefixed ? prefixed : 8;
    else if (base <= 0)
        base = base < -1 && base != INT_MIN ? -base : 10;
    if (base < 2 || base > 36)
        error_raise(error_argument, "invalid radix %d", base);
    if (prefixed == base)
        start += 2;
    const char *stop = skip_digits(start, end, base);
    if (strict && (stop == start || parse_skip_spaces(stop, end) != end))
        return VALUE_NIL;
    return read_integer(start, stop, base, negative);
}

const char *parse_skip_float(const char *start, const char *end, int base)
{
    const char *cursor = skip_digits(start, end, base);
    if (cursor < end && *cursor == '.' && (cursor > start || has_digit(cursor + 1, end, base)))
        cursor = skip_digits(cursor + 1, end, base);
    if (cursor == start || cursor == end || (*cursor | 0x20) != (base == 16 ? 'p' : 'e'))
        return cursor;
    bool negative;
    const char *exponent = parse_skip_sign(cursor + 1, end, &negative);
    return has_digit(exponent, end, 10) ? skip_digits(exponent, end, 10) : cursor;
}

/* Correctly rounded. Where the operands are not exact doubles, it takes at least 63 bits of the quotient and folds the
 * remainder into the last, so that the conversion to a double is the only rounding. */
double parse_exact_quotient(uint64_t dividend, uint64_t divisor)
{
    if (dividend >> DBL_MANT_DIG == 0)
        return (double)dividend / (double)divisor;
    int shift = 63 + __builtin_clzll(dividend) - __builtin_clzll(divisor);
    unsigned __int128 scaled = (unsigned __int128)dividend << shift;
    uint64_t quotient = (uint64_t)(scaled / divisor);
    quotient |= (unsigned __int128)quotient * divisor != scaled;
    return (double)quotient / (double)((unsigned __int128)1 << shift);
}

static bool read_short_decimal(const char *cursor, const char *end, double *number)
{
    uint64_t digits = 0;
    uint64_t power = 1;
    uint64_t step = 1;
    if (end - cursor > WORD_DIGITS + 1)
        return false;
    for (const char *start = cursor; cursor < end; cursor++) {
        if (*cursor == '.') {
            step = 10;
        } else if (*cursor >= '0' && *cursor <= '9' && (step > 1 || cursor - start < WORD_DIGITS)) {
            digits = digits * 10 + (*cursor - '0');
            power *= step;
        } else {
            return false;
        }
    }
    *number = parse_exact_quotient(digits, power);
    return true;
}

static double read_float(const char *start, const char *end)
{
    double number;
    if (read_short_decimal(start, end, &number))
        return number;
    char small[STACK_TEXT_SIZE];
    char *text = end - start < STACK_TEXT_SIZE ? small : scratch_bytes(end - start + 1);
    char *cursor = text;
    for (; start < end; start++) {
        if (*start != '_')
            *cursor++ = *start;
    }
    *cursor = '\0';
    number = strtod(text, NULL);
    if (isinf(number))
        warn_verbose("Float %s out of range", text);
    return number;
}

value float_parse(const char *text, long length, bool strict)
{
    const char *end = text + length;
    bool negative;
    const char *start = parse_skip_sign(parse_skip_spaces(text, end), end, &negative);
    bool hexadecimal = strict && prefixed_base(start, end) == 16;
    const char *digits = hexadecimal ? start + 2 : start;
    const char *stop = parse_skip_float(digits, end, hexadecimal ? 16 : 10);
    if (strict && (stop == digits || parse_skip_spaces(stop, end) != end))
        return VALUE_NIL;
    double number = read_float(start, stop);
    return float_new(negative && stop > digits ? -number : number);
}
