/* Making Rationals out of floats, text and other objects: to_r, rationalize and Kernel#Rational. */
#include <float.h>

#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

static value scale_by_power_of_two(value integer, int exponent)
{
    if (exponent >= 0)
        return rational_new_reduced(integer_shift(integer, exponent), fixnum(1));
    return rational_new(integer, integer_shift(fixnum(1), -exponent));
}

static value split_double(double number, int *exponent)
{
    float_check_finite(number);
    double fraction = frexp(number, exponent);
    *exponent -= DBL_MANT_DIG;
    return integer_from_double(ldexp(fraction, DBL_MANT_DIG));
}

value rational_from_double(double number)
{
    int exponent;
    value mantissa = split_double(number, &exponent);
    return scale_by_power_of_two(mantissa, exponent);
}

/* The fraction with the smallest denominator from `low` up to but excluding `high`, by the continued fraction that
 * the two have in common. */
static value simplest_between(value low, value high)
{
    value numerators[] = {fixnum(0), fixnum(1)};
    value denominators[] = {fixnum(1), fixnum(0)};
    for (;;) {
        value ceiling = CALL(low, "ceil");
        bool last = values_compare(ceiling, high) < 0;
        value term = last ? ceiling : integer_subtract(ceiling, fixnum(1));
        value numerator = integer_add(integer_multiply(term, numerators[1]), numerators[0]);
        value denominator = integer_add(integer_multiply(term, denominators[1]), denominators[0]);
        if (last)
            return rational_new(numerator, denominator);
        value one = rational_new_reduced(fixnum(1), fixnum(1));
        value next_low = CALL(one, "/", CALL(high, "-", term));
        high = CALL(one, "/", CALL(low, "-", term));
        low = next_low;
        numerators[0] = numerators[1];
        numerators[1] = numerator;
        denominators[0] = denominators[1];
        denominators[1] = denominator;
    }
}

static value simplest_near(value number, value tolerance)
{
    value magnitude = CALL(number, "abs");
    value low = CALL(magnitude, "-", tolerance);
    value high = CALL(magnitude, "+", tolerance);
    if (values_equal(low, high))
        return conversion_to_rational(number);
    value simplest = simplest_between(conversion_to_rational(low), conversion_to_rational(high));
    return numeric_is_negative(number) ? CALL(simplest, "-@") : simplest;
}

static value inexact_rationalize(value self, int argc, const value *argv)
{
    if (argc > 0)
        return simplest_near(self, CALL(argv[0], "abs"));
    if (is_rational(self))
        return self;
    int exponent;
    value mantissa = split_double(float_value(self), &exponent);
    value exact = scale_by_power_of_two(mantissa, exponent);
    if (mantissa == fixnum(0) || exponent >= 0)
        return exact;
    return simplest_near(exact, scale_by_power_of_two(fixnum(1), exponent - 1));
}

static value integer_to_r(value self, int argc, const value *argv)
{
    return rational_new_reduced(is_nil(self) ? fixnum(0) : self, fixnum(1));
}

static value float_to_r(value self, int argc, const value *argv)
{
    return rational_from_double(float_value(self));
}

static value read_digits(const char *start, const char *end)
{
    return integer_parse(start, end - start, 10, false);
}

/* Reads an unsigned number such as "1_0.5e3" exactly and moves the cursor past it, or gives nil. */
static value scan_decimal(const char **cursor, const char *end)
{
    const char *stop = parse_skip_digits(*cursor, end);
    value digits = read_digits(*cursor, stop);
    value exponent = fixnum(0);
    bool whole = true;
    if (stop < end && *stop == '.' && (stop > *cursor || parse_skip_digits(stop + 1, end) > stop + 1)) {
        const char *fraction = stop + 1;
        stop = parse_skip_digits(fraction, end);
        long count = 0;
        for (const char *digit = fraction; digit < stop; digit++)
            count += *digit != '_';
        digits = integer_multiply(digits, integer_power(fixnum(10), fixnum(count)));
        digits = integer_add(digits, read_digits(fraction, stop));
        exponent = fixnum(-count);
        whole = false;
    }
    if (stop == *cursor)
        return VALUE_NIL;
    if (stop < end && (*stop | 0x20) == 'e') {
        bool negative;
        const char *start = parse_skip_sign(stop + 1, end, &negative);
        const char *after = parse_skip_digits(start, end);
        if (after > start) {
            exponent = integer_add(exponent, read_digits(stop + 1, after));
            stop = after;
            whole = false;
        }
    }
    *cursor = stop;
    if (whole)
        return digits;
    value scale = digits == fixnum(0) ? fixnum(1) : integer_power(fixnum(10), integer_absolute(exponent));
    return integer_sign(exponent) < 0 ? rational_new(digits, scale)
                                      : rational_new_reduced(integer_multiply(digits, scale), fixnum(1));
}

/* When strict, nil for bad text. */
static value parse_rational(value string, bool strict)
{
    conversion_check_encoding(string);
    const char *end = string_bytes(string) + string_length(string);
    bool negative;
    const char *cursor = parse_skip_sign(parse_skip_spaces(string_bytes(string), end), end, &negative);
    value number = scan_decimal(&cursor, end);
    if (is_nil(number))
        return strict ? VALUE_NIL : rational_new_reduced(fixnum(0), fixnum(1));
    value divisor = fixnum(1);
    if (cursor < end && *cursor == '/' && parse_skip_digits(cursor + 1, end) > cursor + 1) {
        cursor++;
        divisor = scan_decimal(&cursor, end);
    }
    if (strict && parse_skip_spaces(cursor, end) != end)
        return VALUE_NIL;
    number = CALL(conversion_to_rational(number), "/", divisor);
    return negative ? CALL(number, "-@") : number;
}

static value string_to_r(value self, int argc, const value *argv)
{
    return parse_rational(self, false);
}

/* An Integer or a Rational where the operand has a plain reading as one; otherwise the operand. */
static value simplify_operand(value operand)
{
    if (is_nil(operand))
        error_raise(error_type, "can't convert nil into Rational");
    if (is_complex(operand) && is_exact_zero(complex_of(operand)->imaginary))
        operand = complex_of(operand)->real;
    if (is_float(operand))
        return rational_from_double(float_value(operand));
    if (is_numeric(operand))
        return operand;
    value integer = is_string(operand) ? VALUE_NIL : conversion_try_to_int(operand);
    if (!is_nil(integer))
        return integer;
    value string = try_convert_to_string(operand);
    if (is_nil(string))
        return operand;
    value rational = parse_rational(string, true);
    if (is_nil(rational))
        conversion_raise_invalid(string, "convert");
    return rational;
}

static value try_to_r(void *operand)
{
    return try_convert_to_class(*(value *)operand, class_rational, SYM("to_r"));
}

static value to_rational(int argc, const value *argv, bool raising)
{
    value numerator = simplify_operand(argv[0]);
    if (argc == 1)
        return conversion_to_rational(numerator);
    value denominator = simplify_operand(argv[1]);
    if (is_integer(numerator) && is_integer(denominator))
        return rational_new(numerator, denominator);
    if (!is_numeric(numerator))
        numerator = conversion_to_rational(numerator);
    if (!is_numeric(denominator))
        denominator = conversion_to_rational(denominator);
    value exception;
    value exact = error_rescue(try_to_r, &numerator, error_standard, &exception);
    return CALL(is_nil(exception) && !is_nil(exact) ? exact : numerator, "/", denominator);
}

static value kernel_rational(value self, int argc, const value *argv)
{
    return conversion_run(to_rational, argc, argv, 2);
}

static const struct builtin whole_methods[] = {
    {"to_r", integer_to_r, 0, 0, BUILTIN_LEAF},
    {"rationalize", integer_to_r, 0, 1, BUILTIN_LEAF},
    {0},
};

static const struct builtin rationalize_method[] = {{"rationalize", inexact_rationalize, 0, 1, 0}, {0}};
static const struct builtin float_methods[] = {{"to_r", float_to_r, 0, 0, BUILTIN_LEAF}, {0}};
static const struct builtin string_methods[] = {{"to_r", string_to_r, 0, 0, 0}, {0}};
static const struct builtin functions[] = {{"Rational", kernel_rational, 1, 3, 0}, {0}};

void rational_conversion_initialize(void)
{
    define_methods(class_integer, whole_methods);
    define_methods(class_nil, whole_methods);
    define_methods(class_rational, rationalize_method);
    define_methods(class_float, rationalize_method);
    define_methods(class_float, float_methods);
    define_methods(class_string, string_methods);
    define_module_functions(module_kernel, functions);
}
