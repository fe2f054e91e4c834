/* The numeric conversions of Kernel#sprintf. */
#include <ctype.h>
#include <fenv.h>
#include <float.h>
#include <stdio.h>

#include "vm/core/numeric/numeric.h"
#include "vm/core/numeric/sprintf.h"

/* A number as it is laid out: sign, prefix, filler, digits. */
struct layout {
    bool negative;
    const char *prefix;
    char filler;
    long filler_count;
    bool may_fill_width;
    const char *digits;
    long length;
};

static void append_layout(value output, const struct directive *directive, struct layout layout)
{
    const char *sign = layout.negative ? "-" : directive->plus ? "+" : directive->space ? " " : "";
    long filled = layout.filler_count > 0 ? layout.filler_count : 0;
    long padding = directive->width - (long)(strlen(sign) + strlen(layout.prefix)) - filled - layout.length;
    if (padding < 0)
        padding = 0;
    if (layout.may_fill_width && directive->zero_padded && !directive->left_aligned) {
        filled += padding;
        padding = 0;
    }
    string_reserve(output, (long)(strlen(sign) + strlen(layout.prefix)) + filled + layout.length + padding);
    char *cursor = string_bytes(output) + string_length(output);
    if (!directive->left_aligned)
        cursor = (char *)memset(cursor, ' ', padding) + padding;
    cursor = mempcpy(mempcpy(cursor, sign, strlen(sign)), layout.prefix, strlen(layout.prefix));
    cursor = mempcpy((char *)memset(cursor, layout.filler, filled) + filled, layout.digits, layout.length);
    if (directive->left_aligned)
        cursor = (char *)memset(cursor, ' ', padding) + padding;
    string_set_length(output, cursor - string_bytes(output));
}

static int bits_per_digit(char conversion)
{
    switch (tolower(conversion)) {
    case 'x':
        return 4;
    case 'o':
        return 3;
    case 'b':
        return 1;
    default:
        return 0;
    }
}

/* The digits of a negative number's two's complement, from the last of its endless leading ones. */
static value complement_digits(value number, int bits)
{
    long significant = integer_magnitude_bits(integer_subtract(fixnum(-1), number));
    long count = (significant + bits - 1) / bits + 1;
    return integer_to_string(integer_add(number, integer_shift(fixnum(1), count * bits)), 1 << bits);
}

void sprintf_append_integer(value output, const struct directive *directive, value number)
{
    int bits = bits_per_digit(directive->conversion);
    bool negative = integer_sign(number) < 0;
    bool complemented = negative && bits > 0 && !directive->plus && !directive->space;
    value digits = complemented ? complement_digits(number, bits)
                                : integer_to_string(integer_absolute(number), bits ? 1 << bits : 10);
    long length = number == fixnum(0) && directive->precision == 0 ? 0 : string_length(digits);
    for (long index = 0; directive->conversion == 'X' && index < length; index++)
        string_bytes(digits)[index] = (char)toupper(string_bytes(digits)[index]);

    char prefix[sizeof "0x.."] = "";
    long filler_count = directive->precision - length - (complemented ? 2 : 0);
    if (directive->alternate && bits == 3 && !complemented && filler_count <= 0 && (number != fixnum(0) || !length))
        filler_count = 1;
    if (directive->alternate && bits > 0 && bits != 3 && number != fixnum(0)) {
        prefix[0] = '0';
        prefix[1] = directive->conversion;
    }
    if (complemented)
        memcpy(prefix + strlen(prefix), "..", 2);
    append_layout(output, directive,
                  (struct layout){.negative = negative && !complemented,
                                  .prefix = prefix,
                                  .filler = complemented ? string_bytes(digits)[0] : '0',
                                  .filler_count = filler_count,
                                  .may_fill_width = directive->precision == SPRINTF_UNSET,
                                  .digits = string_bytes(digits),
                                  .length = length});
}

static void append_real(value output, const struct directive *directive, bool negative, const char *text, long length)
{
    struct layout layout = {negative, "", '0', 0, isdigit(text[0]), text, length};
    if (length > 2 && tolower(text[1]) == 'x') {
        layout.prefix = text[1] == 'x' ? "0x" : "0X";
        layout.digits += 2;
        layout.length -= 2;
    }
    append_layout(output, directive, layout);
}

/* `scaled` is the magnitude times 10^decimals. */
static void append_fixed_point(value output, const struct directive *directive, bool negative, value scaled,
                               int decimals)
{
    value digits = integer_to_string(scaled, 10);
    long length = string_length(digits);
    long whole = length > decimals ? length - decimals : 0;
    value text = string_with_capacity(whole + decimals + 2, ENCODING_US_ASCII);
    char *cursor =
        whole > 0 ? mempcpy(string_bytes(text), string_bytes(digits), whole) : mempcpy(string_bytes(text), "0", 1);
    if (decimals > 0 || directive->alternate)
        *cursor++ = '.';
    long zeros = decimals - (length - whole);
    cursor = mempcpy((char *)memset(cursor, '0', zeros) + zeros, string_bytes(digits) + whole, length - whole);
    append_real(output, directive, negative, string_bytes(text), cursor - string_bytes(text));
}

static void append_exact(value output, const struct directive *directive, value number, int decimals)
{
    value numerator = is_integer(number) ? number : rational_of(number)->numerator;
    value denominator = is_integer(number) ? fixnum(1) : rational_of(number)->denominator;
    value scaled = integer_multiply(integer_absolute(numerator), integer_power(fixnum(10), fixnum(decimals)));
    scaled = integer_divide(integer_add(scaled, integer_shift(denominator, -1)), denominator);
    append_fixed_point(output, directive, integer_sign(numerator) < 0, scaled, decimals);
}

/* Prices and timings are the common case of %f. Their scaled value is small enough that one multiplication decides the
 * last digit, unless it falls very near a tie. */
static bool try_append_short(value output, const struct directive *directive, double number, int decimals)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    if (decimals >= (int)COUNT_OF(powers))
        return false;
    double scaled = fabs(number) * powers[decimals];
    if (!(scaled < 0x1p36) || fabs(scaled - (double)(long)scaled - 0.5) < 0x1p-10)
        return false;
    append_fixed_point(output, directive, signbit(number), fixnum(lround(scaled)), decimals);
    return true;
}

/* The power of ten of the first digit, as CRuby estimates it. It may be one too high. */
static int estimate_exponent(double number)
{
    const int largest_exact_power = 22;
    int binary;
    double fraction = 2 * frexp(number, &binary);
    /* A tangent to the logarithm at 1.5. */
    int exponent =
        (int)floor((fraction - 1.5) * 0.289529654602168 + 0.1760912590558 + (binary - 1) * 0.301029995663981);
    return exponent - (exponent >= 0 && exponent <= largest_exact_power && number < pow(10, exponent));
}

/* Divides by 10**exponent in the steps that CRuby takes, and counts their rounding errors. */
static double scale_to_units(double number, int exponent, int *roundings)
{
    static const double large_powers[] = {1e16, 1e32, 1e64, 1e128, 1e256};
    double power = pow(10, abs(exponent) % 16);
    if (exponent < 0)
        number *= power;
    for (size_t bit = 0; bit < COUNT_OF(large_powers); bit++) {
        if (!(abs(exponent) / 16 >> bit & 1))
            continue;
        ++*roundings;
        if (exponent < 0)
            number *= large_powers[bit];
        else if (bit == COUNT_OF(large_powers) - 1)
            number /= large_powers[bit];
        else
            power *= large_powers[bit];
    }
    return exponent < 0 ? number : number / power;
}

static long significant_digits(const struct directive *directive, int exponent)
{
    long precision = directive->precision < 0 ? 6 : directive->precision;
    switch (directive->conversion | ' ') {
    case 'f':
        return exponent + 1 + precision;
    case 'e':
        return 1 + precision;
    case 'g':
        return precision > 0 ? precision : 1;
    default:
        return 0;
    }
}

/* CRuby finds up to 14 digits in floating point, and takes what is within its error of a tie for one. Returns the last
 * digit before such a tie, and how many there are; or -1. */
static int digit_before_tie(const struct directive *directive, double number, long *count)
{
    const int most_digits = 14;
    int exponent = number == 0 ? 0 : estimate_exponent(number);
    *count = significant_digits(directive, exponent);
    if (number == 0 || *count < 1 || *count > most_digits)
        return -1;
    int roundings = 2;
    double rest = scale_to_units(number, exponent, &roundings);
    if (rest < 1) {
        rest *= 10;
        roundings++;
        *count = significant_digits(directive, exponent - 1);
    }
    double error = (roundings * rest + 7) * DBL_EPSILON * pow(10, (double)(*count - 1));
    int digit = -1;
    for (long i = 0; i < *count; i++) {
        rest *= i > 0 ? 10 : 1;
        digit = (int)rest;
        rest -= digit;
    }
    return rest > 0.5 + error || rest < 0.5 - error ? -1 : digit;
}

struct rounding {
    int mode;
    bool keeps_zeros; /* Those at the end, which %g would drop. */
};

/* A near tie goes to the even digit, so 2.675 prints as 2.68, where the C library sees 2.67499... Whole numbers are
 * never rounded down to it. CRuby forgets to drop zeros on two of its ways there, so %.2g prints 1.05 as 1.0. */
static struct rounding choose_rounding(const struct directive *directive, double number)
{
    const double whole_number_limit = 1e15;
    long count;
    int digit = digit_before_tie(directive, number, &count);
    if (digit < 0 || digit % 2 == 1)
        return (struct rounding){digit < 0 ? FE_TONEAREST : FE_UPWARD, false};
    char nearest[sizeof "1.2345678901234e-308"];
    snprintf(nearest, sizeof nearest, "%.*e", (int)count - 1, number);
    bool is_above_tie = strchr(nearest, 'e')[-1] != '0' + digit;
    bool is_whole = number < whole_number_limit && number == floor(number);
    return (struct rounding){is_whole ? FE_TONEAREST : FE_TOWARDZERO, digit == 0 && is_above_tie != is_whole};
}

static int print_real(char *text, size_t capacity, char conversion, bool alternate, int precision, double number)
{
    char format[] = "%#.*f";
    format[4] = conversion;
    if (!alternate)
        memmove(format + 1, format + 2, 4);
    return snprintf(text, capacity, format, precision, number);
}

/* %#g, which glibc gets wrong where rounding adds a digit. */
static int print_with_zeros(char *text, size_t capacity, const struct directive *directive, double number)
{
    const int lowest_plain_exponent = -4;
    int digits = (int)significant_digits(directive, 0);
    char letter = directive->conversion == 'G' ? 'E' : 'e';
    int length = print_real(text, capacity, letter, directive->alternate, digits - 1, number);
    int exponent = length < 0 ? digits : (int)strtol(strchr(text, letter) + 1, NULL, 10);
    if (exponent < lowest_plain_exponent || exponent >= digits)
        return length;
    return print_real(text, capacity, 'f', directive->alternate, digits - 1 - exponent, number);
}

/* Unlike the C library's, the first digit is 1 in a subnormal number too, and after rounding up. */
static int print_hexadecimal(char *text, size_t capacity, const struct directive *directive, double number)
{
    int exponent;
    double fraction = 2 * frexp(number, &exponent);
    int length =
        print_real(text, capacity, directive->conversion, directive->alternate, directive->precision, fraction);
    if (length < 0 || number == 0)
        return length;
    char *first = text + strlen("0x");
    exponent -= *first == '1';
    *first = '1';
    length -= (int)strlen("+0");
    return length + snprintf(text + length, capacity - length, "%+d", exponent);
}

static int print_rounded(char *text, size_t capacity, const struct directive *directive, double number)
{
    if (tolower(directive->conversion) == 'a')
        return print_hexadecimal(text, capacity, directive, number);
    struct rounding rounding = choose_rounding(directive, number);
    if (rounding.mode != FE_TONEAREST)
        fesetround(rounding.mode);
    int length =
        tolower(directive->conversion) == 'g' && (directive->alternate || rounding.keeps_zeros)
            ? print_with_zeros(text, capacity, directive, number)
            : print_real(text, capacity, directive->conversion, directive->alternate, directive->precision, number);
    if (rounding.mode != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    return length;
}

static void append_through_library(value output, const struct directive *directive, double number)
{
    const size_t longest_without_decimals = 320;
    size_t capacity = longest_without_decimals + (directive->precision > 0 ? directive->precision : 0);
    char small[400];
    char *text = capacity <= sizeof small ? small : scratch_bytes(capacity);
    int length = print_rounded(text, capacity, directive, fabs(number));
    if (length < 0)
        error_raise(error_argument, "precision too big");
    append_real(output, directive, signbit(number), text, length);
}

void sprintf_append_float(value output, const struct directive *directive, value number)
{
    int decimals = directive->precision == SPRINTF_UNSET ? 6 : directive->precision;
    if (directive->conversion == 'f' && (is_integer(number) || is_rational(number))) {
        append_exact(output, directive, number, decimals);
        return;
    }
    double real = float_value(conversion_to_float(number));
    if (!isfinite(real))
        append_real(output, directive, real < 0, isnan(real) ? "NaN" : "Inf", 3);
    else if (directive->conversion != 'f' || !try_append_short(output, directive, real, decimals))
        append_through_library(output, directive, real);
}
