/* round, floor, ceil and truncate, for every kind of real number. */
#include <float.h>
#include <strings.h>

#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

enum rounding {
    ROUND_HALF_UP,
    ROUND_HALF_EVEN,
    ROUND_HALF_DOWN,
    ROUND_FLOOR,
    ROUND_CEILING,
    ROUND_TRUNCATE,
};

enum {
    /* Past this many decimals, scaling a double by a power of ten loses the digit to be rounded. */
    LARGEST_SCALED_DECIMALS = 14,
    /* This many significant digits tell any two doubles apart. */
    DISTINGUISHING_DIGITS = DBL_DIG + 2,
};

/* The denominator is positive. */
static value divide_rounding(value numerator, value denominator, enum rounding mode)
{
    value quotient, rest;
    integer_divide_with_modulo(numerator, denominator, &quotient, &rest);
    if (rest == fixnum(0) || mode == ROUND_FLOOR)
        return quotient;
    bool negative = integer_sign(numerator) < 0;
    bool upwards = mode == ROUND_CEILING || negative;
    if (mode < ROUND_FLOOR) {
        int past_half = integer_compare(integer_add(rest, rest), denominator);
        bool tie_goes_up = mode == ROUND_HALF_EVEN ? integer_bit(quotient, 0) : (mode == ROUND_HALF_UP) != negative;
        upwards = past_half > 0 || (past_half == 0 && tie_goes_up);
    }
    return upwards ? integer_add(quotient, fixnum(1)) : quotient;
}

/* To a multiple of 10^zeros. */
static value round_to_tens(value numerator, value denominator, long zeros, enum rounding mode)
{
    enum rounding away_from_zero = integer_sign(numerator) < 0 ? ROUND_FLOOR : ROUND_CEILING;
    if (numerator == fixnum(0) || (zeros > integer_magnitude_bits(numerator) && mode != away_from_zero))
        return fixnum(0);
    value unit = integer_power(fixnum(10), fixnum(zeros));
    return integer_multiply(divide_rounding(numerator, integer_multiply(denominator, unit), mode), unit);
}

static value round_rational(value number, int decimals, enum rounding mode)
{
    struct rational *rational = rational_of(number);
    if (decimals <= 0)
        return round_to_tens(rational->numerator, rational->denominator, -(long)decimals, mode);
    value scale = integer_power(fixnum(10), fixnum(decimals));
    value scaled = integer_multiply(rational->numerator, scale);
    return rational_new(divide_rounding(scaled, rational->denominator, mode), scale);
}

/* Rounds number * scale to a whole number. That product is itself rounded, so candidates are divided back and
 * compared with the original: 0.285 is taken to mean the decimal that was written, not the double just below it. */
static double round_scaled(double number, double scale, enum rounding mode)
{
    if (mode == ROUND_CEILING || (mode == ROUND_TRUNCATE && number < 0))
        return ceil(number * scale);
    if (mode < ROUND_FLOOR && number < 0)
        return -round_scaled(-number, scale, mode);
    double below = floor(number * scale);
    if (mode >= ROUND_FLOOR)
        return (below + 1) / scale <= number ? below + 1 : below;
    double halfway = (below + 0.5) / scale;
    if (mode == ROUND_HALF_UP)
        return halfway <= number ? below + 1 : round(number * scale);
    double fraction = (number - floor(number)) * scale;
    if (mode == ROUND_HALF_EVEN && fraction - floor(fraction) > 0.5)
        return floor(number) * scale + ceil(fraction);
    if (halfway == number)
        return mode == ROUND_HALF_EVEN ? below + fmod(below, 2) : below;
    return halfway < number ? below + 1 : below;
}

static double round_to_whole(double number, enum rounding mode)
{
    switch (mode) {
    case ROUND_HALF_UP:
        return round(number);
    case ROUND_HALF_EVEN:
        return nearbyint(number);
    case ROUND_HALF_DOWN:
        return fabs(number - trunc(number)) == 0.5 ? trunc(number) : round(number);
    case ROUND_FLOOR:
        return floor(number);
    case ROUND_CEILING:
        return ceil(number);
    default:
        return trunc(number);
    }
}

static value round_float(double number, int decimals, enum rounding mode)
{
    if (decimals == 0)
        return integer_from_double(round_to_whole(number, mode));
    if (decimals < 0) {
        value whole = integer_from_double(mode < ROUND_FLOOR ? number : round_to_whole(number, mode));
        return round_to_tens(whole, fixnum(1), -(long)decimals, mode);
    }
    if (!isfinite(number) || number == 0)
        return float_new(number);
    int exponent;
    frexp(number, &exponent);
    int least_whole_digits = exponent > 0 ? exponent / 4 : exponent / 3 - 1;
    if (decimals >= DISTINGUISHING_DIGITS - least_whole_digits)
        return float_new(number);
    if (decimals > LARGEST_SCALED_DECIMALS)
        return float_new(rational_to_double(round_rational(rational_from_double(number), decimals, mode)));
    double scale = 1;
    while (decimals-- > 0)
        scale *= 10;
    return float_new(round_scaled(number, scale, mode) / scale);
}

static value round_number(value self, int argc, const value *argv, enum rounding mode)
{
    if (argc > 0 && is_rational(self) && !is_integer(argv[0]))
        error_raise(error_type, "not an integer");
    int decimals = argc > 0 ? convert_to_int(argv[0]) : 0;
    if (is_float(self))
        return round_float(float_value(self), decimals, mode);
    if (is_rational(self))
        return round_rational(self, decimals, mode);
    return decimals >= 0 ? self : round_to_tens(self, fixnum(1), -(long)decimals, mode);
}

static enum rounding tie_rule(value keywords)
{
    static const char *const names[] = {[ROUND_HALF_UP] = "up", [ROUND_HALF_EVEN] = "even", [ROUND_HALF_DOWN] = "down"};
    value half;
    keywords_extract(keywords, 1, (value[]){SYM("half")}, &half);
    if (is_undefined(half) || is_nil(half))
        return ROUND_HALF_UP;
    value name = is_symbol(half) ? symbol_name(half) : try_convert_to_string(half);
    for (size_t mode = 0; !is_nil(name) && mode < COUNT_OF(names); mode++) {
        if (strcasecmp(string_to_text(name), names[mode]) == 0)
            return mode;
    }
    error_raise(error_argument, "invalid rounding mode: %V", half);
}

static value real_round(value self, int argc, const value *argv)
{
    enum rounding mode = keywords_given() ? tie_rule(keywords_take(&argc, argv)) : ROUND_HALF_UP;
    arguments_check_count(argc, 0, 1);
    return round_number(self, argc, argv, mode);
}

static value real_floor(value self, int argc, const value *argv)
{
    return round_number(self, argc, argv, ROUND_FLOOR);
}

static value real_ceil(value self, int argc, const value *argv)
{
    return round_number(self, argc, argv, ROUND_CEILING);
}

static value real_truncate(value self, int argc, const value *argv)
{
    return round_number(self, argc, argv, ROUND_TRUNCATE);
}

static value numeric_round(value self, int argc, const value *argv)
{
    return real_round(conversion_to_float(self), argc, argv);
}

static value numeric_floor(value self, int argc, const value *argv)
{
    return real_floor(conversion_to_float(self), argc, argv);
}

static value numeric_ceil(value self, int argc, const value *argv)
{
    return real_ceil(conversion_to_float(self), argc, argv);
}

static value numeric_truncate(value self, int argc, const value *argv)
{
    return real_truncate(conversion_to_float(self), argc, argv);
}

static const struct builtin real_methods[] = {
    {"round", real_round, 0, 2, BUILTIN_LEAF},
    {"floor", real_floor, 0, 1, BUILTIN_LEAF},
    {"ceil", real_ceil, 0, 1, BUILTIN_LEAF},
    {"truncate", real_truncate, 0, 1, BUILTIN_LEAF},
    {0},
};

static const struct builtin numeric_methods[] = {
    {"round", numeric_round, 0, 2, BUILTIN_LEAF},
    {"floor", numeric_floor, 0, 1, BUILTIN_LEAF},
    {"ceil", numeric_ceil, 0, 1, BUILTIN_LEAF},
    {"truncate", numeric_truncate, 0, 1, BUILTIN_LEAF},
    {0},
};

void rounding_initialize(void)
{
    define_methods(class_numeric, numeric_methods);
    define_methods(class_integer, real_methods);
    define_methods(class_float, real_methods);
    define_methods(class_rational, real_methods);
}
