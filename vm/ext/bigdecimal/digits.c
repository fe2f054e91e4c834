/* The decimal digits of Integers. */
#include "vm/ext/bigdecimal/decimal.h"

enum {
    /* Enough for a quotient of the widest numbers that databases commonly hold. */
    POWERS_KEPT = 80,
    /* Past this, a number such as 1e9999999999 would take all memory to write out. */
    MOST_DIGITS = 100000000,
};

static value powers;

void digits_check_count(value count)
{
    if (!is_fixnum(count) || fixnum_value(count) > MOST_DIGITS)
        error_raise(error_float_domain, "BigDecimal would need more than %d digits", MOST_DIGITS);
}

value digits_power(value count)
{
    digits_check_count(count);
    return fixnum_value(count) < POWERS_KEPT ? array_at(powers, fixnum_value(count)) : CALL(fixnum(10), "**", count);
}

static bool is_negative(value integer)
{
    return is_fixnum(integer) ? fixnum_value(integer) < 0 : integer_compare(integer, fixnum(0)) < 0;
}

value digits_magnitude(value integer)
{
    return is_negative(integer) ? integer_subtract(fixnum(0), integer) : integer;
}

static long bit_length(value magnitude)
{
    if (is_fixnum(magnitude))
        return magnitude == fixnum(0) ? 0 : 64 - __builtin_clzl(fixnum_value(magnitude));
    return fixnum_value(CALL(magnitude, "bit_length"));
}

long digits_count(value integer)
{
    const double digits_per_bit = 0.30102999566398120;
    value magnitude = digits_magnitude(integer);
    long estimate = (long)((double)bit_length(magnitude) * digits_per_bit);
    return integer_compare(magnitude, digits_power(fixnum(estimate))) >= 0 ? estimate + 1 : estimate;
}

/* Doubling the step keeps a long run of zeros quick. */
static value without_zeros(value integer, long step, long *zeros)
{
    value unit = digits_power(fixnum(step));
    if (integer_modulo(integer, unit) != fixnum(0))
        return integer;
    *zeros += step;
    integer = without_zeros(integer_divide(integer, unit), step * 2, zeros);
    if (integer_modulo(integer, unit) != fixnum(0))
        return integer;
    *zeros += step;
    return integer_divide(integer, unit);
}

value digits_without_zeros(value integer, long *zeros)
{
    if (!is_fixnum(integer))
        return integer_low_bits(integer) & 1 ? integer : without_zeros(integer, 1, zeros);
    long number = fixnum_value(integer);
    for (; number % 10 == 0; number /= 10)
        ++*zeros;
    return fixnum(number);
}

static bool goes_away_from_zero(enum decimal_rounding rounding, bool negative, bool is_odd, int against_half)
{
    switch (rounding) {
    case ROUND_UP:
        return true;
    case ROUND_DOWN:
        return false;
    case ROUND_CEILING:
        return !negative;
    case ROUND_FLOOR:
        return negative;
    case ROUND_HALF_UP:
        return against_half >= 0;
    case ROUND_HALF_DOWN:
        return against_half > 0;
    default:
        return against_half > 0 || (against_half == 0 && is_odd);
    }
}

value digits_drop(value integer, value count, enum decimal_rounding rounding)
{
    value magnitude = digits_magnitude(integer);
    /* With more places than digits, the answer is the same however many more there are. */
    if (!is_fixnum(count) || fixnum_value(count) >= POWERS_KEPT) {
        value enough = fixnum(bit_length(magnitude) + 1);
        count = integer_compare(count, enough) < 0 ? count : enough;
    }
    value unit = digits_power(count);
    value kept = integer_divide(magnitude, unit);
    if (rounding != ROUND_DOWN) {
        value lost = integer_modulo(magnitude, unit);
        int against_half = integer_compare(integer_add(lost, lost), unit);
        if (lost != fixnum(0) &&
            goes_away_from_zero(rounding, is_negative(integer), integer_low_bits(kept) & 1, against_half))
            kept = integer_add(kept, fixnum(1));
    }
    return is_negative(integer) ? integer_subtract(fixnum(0), kept) : kept;
}

void digits_initialize(void)
{
    gc_add_root(&powers);
    powers = ARRAY(fixnum(1));
    while (array_length(powers) < POWERS_KEPT)
        array_push(powers, integer_multiply(array_at(powers, array_length(powers) - 1), fixnum(10)));
}
