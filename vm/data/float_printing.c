/* The shortest decimal that reads back as the same double, by Raffaello Giulietti's Schubfach algorithm: scale the
 * interval of reals that round to the double by a power of ten that leaves between one and ten integers in it, then
 * take a multiple of ten if there is one, and otherwise the nearest. */
#include "vm/data/number.h"
#include "vm/data/string.h"

enum {
    SMALLEST_POWER = -292,
    LARGEST_POWER = 324,
    /* Ruby uses an exponent outside 0.0001 ... 10^15, unless the digits run past the point. */
    LOWEST_PLAIN_POINT = -3,
    HIGHEST_PLAIN_POINT = 15,
};

struct decimal {
    uint64_t digits;
    int exponent;
};

static int floor_log2_of_power_of_ten(int exponent)
{
    return (exponent * 1741647) >> 19;
}

/* The top 128 bits of 10^exponent, rounded up. Programs use few of them, so each is computed on first use. */
static unsigned __int128 power_of_ten(int exponent)
{
    static unsigned __int128 powers[LARGEST_POWER - SMALLEST_POWER + 1];
    unsigned __int128 *power = &powers[exponent - SMALLEST_POWER];
    if (UNLIKELY(*power == 0)) {
        int shift = 127 - floor_log2_of_power_of_ten(exponent);
        value exact = integer_power(fixnum(10), fixnum(abs(exponent)));
        value floor_of_negated = exponent >= 0 ? integer_shift(integer_negate(exact), shift)
                                               : integer_divide(integer_shift(fixnum(-1), shift), exact);
        for (int word = 3; word >= 0; word--)
            *power = *power << 32 | integer_word(floor_of_negated, word);
    }
    return *power;
}

/* The whole part of power * factor / 2^128, made odd if there is a fraction. */
static uint64_t scale(unsigned __int128 power, uint64_t factor)
{
    unsigned __int128 low = (unsigned __int128)(uint64_t)power * factor;
    unsigned __int128 high = (power >> 64) * factor + (low >> 64);
    return (uint64_t)(high >> 64) | ((uint64_t)high > 1);
}

/* For a positive, finite number. The scaled quantities are in quarters. */
static struct decimal shortest_decimal(double number)
{
    if (number < 0x1p53 && number == (double)(long)number)
        return (struct decimal){(uint64_t)number, 0};
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    uint64_t fraction = bits & ((1UL << 52) - 1);
    int biased_exponent = (int)(bits >> 52);
    uint64_t mantissa = biased_exponent ? fraction | 1UL << 52 : fraction;
    int binary_exponent = (biased_exponent ? biased_exponent : 1) - 1075;
    bool lower_is_closer = fraction == 0 && biased_exponent > 1;

    int exponent = (binary_exponent * 1262611 - (lower_is_closer ? 524031 : 0)) >> 22;
    int shift = binary_exponent + floor_log2_of_power_of_ten(-exponent) + 1;
    unsigned __int128 power = power_of_ten(-exponent);
    uint64_t lower = scale(power, (4 * mantissa - 2 + lower_is_closer) << shift) + (mantissa & 1);
    uint64_t middle = scale(power, (4 * mantissa) << shift);
    uint64_t upper = scale(power, (4 * mantissa + 2) << shift) - (mantissa & 1);

    uint64_t units = middle / 4;
    uint64_t tens = units / 10;
    bool next_ten_fits = 40 * tens + 40 <= upper;
    if (tens > 0 && (lower <= 40 * tens) != next_ten_fits)
        return (struct decimal){tens + next_ten_fits, exponent + 1};
    bool next_unit_fits = 4 * units + 4 <= upper;
    if ((lower <= 4 * units) != next_unit_fits)
        return (struct decimal){units + next_unit_fits, exponent};
    uint64_t halfway = 4 * units + 2;
    return (struct decimal){units + (middle > halfway || (middle == halfway && (units & 1))), exponent};
}

static char *write_zeros(char *cursor, int count)
{
    return (char *)memset(cursor, '0', count) + count;
}

/* Writes the digits with a decimal point after `point` of them, and a digit on both sides of it. */
static char *write_plain(char *cursor, const char *digits, int count, int point)
{
    if (point <= 0)
        return mempcpy(write_zeros(mempcpy(cursor, "0.", 2), -point), digits, count);
    if (point >= count)
        return mempcpy(write_zeros(mempcpy(cursor, digits, count), point - count), ".0", 2);
    cursor = mempcpy(cursor, digits, point);
    *cursor++ = '.';
    return mempcpy(cursor, digits + point, count - point);
}

static char *write_exponent(char *cursor, int exponent)
{
    *cursor++ = 'e';
    *cursor++ = exponent < 0 ? '-' : '+';
    exponent = abs(exponent);
    if (exponent >= 100)
        *cursor++ = (char)('0' + exponent / 100);
    *cursor++ = (char)('0' + exponent / 10 % 10);
    *cursor++ = (char)('0' + exponent % 10);
    return cursor;
}

static char *write_magnitude(char *cursor, double magnitude)
{
    if (isinf(magnitude))
        return stpcpy(cursor, "Infinity");
    if (magnitude == 0)
        return stpcpy(cursor, "0.0");
    struct decimal decimal = shortest_decimal(magnitude);
    for (; decimal.digits % 10000 == 0; decimal.exponent += 4)
        decimal.digits /= 10000;
    for (; decimal.digits % 10 == 0; decimal.exponent++)
        decimal.digits /= 10;
    char buffer[20];
    char *digits = buffer + sizeof buffer;
    for (uint64_t rest = decimal.digits; rest > 0; rest /= 10)
        *--digits = (char)('0' + rest % 10);
    int count = (int)(buffer + sizeof buffer - digits);
    int point = count + decimal.exponent;
    if (point >= LOWEST_PLAIN_POINT && (point <= HIGHEST_PLAIN_POINT || point < count))
        return write_plain(cursor, digits, count, point);
    return write_exponent(write_plain(cursor, digits, count, 1), point - 1);
}

value float_to_string(double number)
{
    if (isnan(number))
        return string_new("NaN", 3, ENCODING_US_ASCII);
    char text[40] = "-";
    char *end = write_magnitude(signbit(number) ? text + 1 : text, fabs(number));
    return ascii_string(text, end);
}
