/* Complex's arithmetic. The parts are any real Numerics, so each step is a method call. */
#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

static value real_of(value number)
{
    return complex_of(number)->real;
}

static value imaginary_of(value number)
{
    return complex_of(number)->imaginary;
}

static value add(value left, value right)
{
    return CALL(left, "+", right);
}

static value subtract(value left, value right)
{
    return CALL(left, "-", right);
}

static value multiply(value left, value right)
{
    return CALL(left, "*", right);
}

value complex_from_polar(value magnitude, value angle)
{
    if (is_exact_zero(magnitude) || is_exact_zero(angle))
        return complex_new(magnitude, fixnum(0));
    double radians = convert_to_double(angle);
    if (radians == M_PI)
        return complex_new(CALL(magnitude, "-@"), fixnum(0));
    if (radians == M_PI / 2)
        return complex_new(fixnum(0), magnitude);
    return complex_new(multiply(magnitude, float_new(cos(radians))), multiply(magnitude, float_new(sin(radians))));
}

static value operate_on_parts(value self, value operator_name, value other)
{
    if (!is_complex(other) && !numeric_is_real(other))
        return coercion_operate(self, operator_name, other);
    value real = call_method(real_of(self), operator_name, ARGUMENTS(is_complex(other) ? real_of(other) : other));
    if (!is_complex(other))
        return complex_new(real, imaginary_of(self));
    return complex_new(real, call_method(imaginary_of(self), operator_name, ARGUMENTS(imaginary_of(other))));
}

static value complex_plus(value self, int argc, const value *argv)
{
    return operate_on_parts(self, SYM("+"), argv[0]);
}

static value complex_minus(value self, int argc, const value *argv)
{
    return operate_on_parts(self, SYM("-"), argv[0]);
}

static value tame_infinity(value factor, value other_factor)
{
    if (is_float(factor) && isinf(float_value(factor)) && numeric_is_zero(other_factor))
        return float_new(copysign(1, float_value(factor)));
    return factor;
}

/* A part that is zero contributes nothing, even against an infinite one. */
static value multiply_parts(value left, value right)
{
    return multiply(tame_infinity(left, right), tame_infinity(right, left));
}

static value multiply_complex(value left, value right)
{
    value real = multiply_parts(real_of(left), real_of(right));
    real = subtract(real, multiply_parts(imaginary_of(left), imaginary_of(right)));
    value imaginary = multiply_parts(real_of(left), imaginary_of(right));
    return complex_new(real, add(imaginary, multiply_parts(imaginary_of(left), real_of(right))));
}

static value complex_times(value self, int argc, const value *argv)
{
    if (is_complex(argv[0]))
        return multiply_complex(self, argv[0]);
    if (!numeric_is_real(argv[0]))
        return coercion_operate(self, SYM("*"), argv[0]);
    value real = multiply(real_of(self), argv[0]);
    return complex_new(real, multiply(imaginary_of(self), argv[0]));
}

static value divide_parts(value real, value imaginary, value method, value divisor)
{
    value parts[] = {real, imaginary};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        value part = call_method(parts[index], method, ARGUMENTS(divisor));
        bool whole = is_rational(part) && rational_of(part)->denominator == fixnum(1);
        parts[index] = whole ? rational_of(part)->numerator : part;
    }
    return complex_new(parts[0], parts[1]);
}

/* Smith's method: scaling by the ratio of the divisor's parts avoids overflow in their squares. */
static value divide(value self, value method, value other)
{
    value real = real_of(self);
    value imaginary = imaginary_of(self);
    if (!is_complex(other))
        return numeric_is_real(other) ? divide_parts(real, imaginary, method, other)
                                      : coercion_operate(self, method, other);
    bool real_is_larger = is_truthy(CALL(CALL(real_of(other), "abs"), ">", CALL(imaginary_of(other), "abs")));
    value larger = real_is_larger ? real_of(other) : imaginary_of(other);
    value ratio = call_method(real_is_larger ? imaginary_of(other) : real_of(other), method, ARGUMENTS(larger));
    value divisor = multiply(larger, add(fixnum(1), multiply(ratio, ratio)));
    value scaled_real = multiply(real, ratio);
    value scaled_imaginary = multiply(imaginary, ratio);
    if (real_is_larger)
        return divide_parts(add(real, scaled_imaginary), subtract(imaginary, scaled_real), method, divisor);
    return divide_parts(add(scaled_real, imaginary), subtract(scaled_imaginary, real), method, divisor);
}

static value complex_over(value self, int argc, const value *argv)
{
    return divide(self, SYM("quo"), argv[0]);
}

static value complex_fdiv(value self, int argc, const value *argv)
{
    return divide(self, SYM("fdiv"), argv[0]);
}

static value complex_abs(value self, int argc, const value *argv)
{
    if (!is_float(real_of(self)) && !is_float(imaginary_of(self))) {
        if (numeric_is_zero(real_of(self)))
            return CALL(imaginary_of(self), "abs");
        if (numeric_is_zero(imaginary_of(self)))
            return CALL(real_of(self), "abs");
    }
    return float_new(hypot(convert_to_double(real_of(self)), convert_to_double(imaginary_of(self))));
}

static value complex_abs2(value self, int argc, const value *argv)
{
    return add(multiply(real_of(self), real_of(self)), multiply(imaginary_of(self), imaginary_of(self)));
}

static value complex_angle(value self, int argc, const value *argv)
{
    return float_new(atan2(convert_to_double(imaginary_of(self)), convert_to_double(real_of(self))));
}

static value power_by_squaring(value base, value exponent)
{
    if (integer_sign(exponent) < 0) {
        value one = rational_new_reduced(fixnum(1), fixnum(1));
        return power_by_squaring(divide(complex_new(one, fixnum(0)), SYM("quo"), base), integer_negate(exponent));
    }
    value power = base;
    for (long bit = integer_magnitude_bits(exponent) - 2; bit >= 0; bit--) {
        power = multiply_complex(power, power);
        if (integer_bit(exponent, bit))
            power = multiply_complex(power, base);
    }
    return power;
}

static value complex_raised_to(value self, int argc, const value *argv)
{
    value exponent = argv[0];
    if (is_complex(exponent) && is_exact_zero(imaginary_of(exponent)))
        exponent = real_of(exponent);
    if (is_rational(exponent) && rational_of(exponent)->denominator == fixnum(1))
        exponent = rational_of(exponent)->numerator;
    if (exponent == fixnum(0))
        return complex_new(fixnum(1), fixnum(0));
    if (!is_complex(exponent) && !numeric_is_real(exponent))
        return coercion_operate(self, SYM("**"), exponent);
    if (exponent != fixnum(1) && numeric_is_zero(real_of(self)) && numeric_is_zero(imaginary_of(self)))
        return complex_new(fixnum(0), fixnum(0));
    if (is_fixnum(exponent))
        return power_by_squaring(self, exponent);
    double magnitude = convert_to_double(complex_abs(self, 0, NULL));
    double angle = float_value(complex_angle(self, 0, NULL));
    if (!is_complex(exponent)) {
        double times = convert_to_double(exponent);
        return complex_from_polar(float_new(pow(magnitude, times)), float_new(angle * times));
    }
    double real = convert_to_double(real_of(exponent));
    double imaginary = convert_to_double(imaginary_of(exponent));
    return complex_from_polar(float_new(exp(real * log(magnitude) - imaginary * angle)),
                              float_new(angle * real + imaginary * log(magnitude)));
}

static value complex_equal(value self, int argc, const value *argv)
{
    value other = argv[0];
    if (is_complex(other))
        return boolean(is_truthy(CALL(real_of(self), "==", real_of(other))) &&
                       is_truthy(CALL(imaginary_of(self), "==", imaginary_of(other))));
    if (numeric_is_real(other))
        return boolean(is_truthy(CALL(real_of(self), "==", other)) && numeric_is_zero(imaginary_of(self)));
    return boolean(is_truthy(CALL(other, "==", self)));
}

static value complex_eql(value self, int argc, const value *argv)
{
    value other = argv[0];
    return boolean(is_complex(other) && class_of(real_of(self)) == class_of(real_of(other)) &&
                   class_of(imaginary_of(self)) == class_of(imaginary_of(other)) && values_equal(self, other));
}

static value complex_compare(value self, int argc, const value *argv)
{
    value other = argv[0];
    if (!is_numeric(other))
        return coercion_compare(self, other);
    if (!numeric_is_zero(imaginary_of(self)))
        return VALUE_NIL;
    if (is_complex(other))
        return numeric_is_zero(imaginary_of(other)) ? CALL(real_of(self), "<=>", real_of(other)) : VALUE_NIL;
    return numeric_is_real(other) ? CALL(real_of(self), "<=>", other) : VALUE_NIL;
}

static value complex_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(keyed_hash_combine(hash_code_of(real_of(self)), ~hash_code_of(imaginary_of(self))));
}

static value complex_coerce(value self, int argc, const value *argv)
{
    if (is_complex(argv[0]))
        return ARRAY(argv[0], self);
    if (!numeric_is_real(argv[0]))
        error_raise(error_type, "%T can't be coerced into %T", argv[0], self);
    return ARRAY(complex_new(argv[0], fixnum(0)), self);
}

static value complex_real(value self, int argc, const value *argv)
{
    return real_of(self);
}

static value complex_imaginary(value self, int argc, const value *argv)
{
    return imaginary_of(self);
}

static value complex_negated(value self, int argc, const value *argv)
{
    return complex_new(CALL(real_of(self), "-@"), CALL(imaginary_of(self), "-@"));
}

static value complex_conjugate(value self, int argc, const value *argv)
{
    return complex_new(real_of(self), CALL(imaginary_of(self), "-@"));
}

static value complex_rectangular(value self, int argc, const value *argv)
{
    return ARRAY(real_of(self), imaginary_of(self));
}

static value complex_finite(value self, int argc, const value *argv)
{
    return boolean(is_truthy(CALL(real_of(self), "finite?")) && is_truthy(CALL(imaginary_of(self), "finite?")));
}

static value complex_infinite(value self, int argc, const value *argv)
{
    bool infinite = is_truthy(CALL(real_of(self), "infinite?")) || is_truthy(CALL(imaginary_of(self), "infinite?"));
    return infinite ? fixnum(1) : VALUE_NIL;
}

static value complex_denominator(value self, int argc, const value *argv)
{
    return CALL(CALL(real_of(self), "denominator"), "lcm", CALL(imaginary_of(self), "denominator"));
}

static value numerator_over(value part, value denominator)
{
    return multiply(CALL(part, "numerator"), CALL(denominator, "/", CALL(part, "denominator")));
}

static value complex_numerator(value self, int argc, const value *argv)
{
    value denominator = complex_denominator(self, argc, argv);
    return complex_new(numerator_over(real_of(self), denominator), numerator_over(imaginary_of(self), denominator));
}

static value complex_marshal_load(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    value pair = convert_to_array(argv[0]);
    if (array_length(pair) != 2)
        error_raise(error_argument, "marshaled complex must have an array whose length is 2 but %ld",
                    array_length(pair));
    return complex_fill(self, array_at(pair, 0), array_at(pair, 1));
}

static const struct builtin methods[] = {
    {"+", complex_plus, 1, 1, 0},
    {"-", complex_minus, 1, 1, 0},
    {"*", complex_times, 1, 1, 0},
    {"/", complex_over, 1, 1, 0},
    {"quo", complex_over, 1, 1, 0},
    {"fdiv", complex_fdiv, 1, 1, 0},
    {"**", complex_raised_to, 1, 1, 0},
    {"pow", complex_raised_to, 1, 1, 0},
    {"==", complex_equal, 1, 1, 0},
    {"eql?", complex_eql, 1, 1, 0},
    {"<=>", complex_compare, 1, 1, 0},
    {"hash", complex_hash, 0, 0, 0},
    {"coerce", complex_coerce, 1, 1, 0},
    {"real", complex_real, 0, 0, BUILTIN_LEAF},
    {"imag", complex_imaginary, 0, 0, BUILTIN_LEAF},
    {"imaginary", complex_imaginary, 0, 0, BUILTIN_LEAF},
    {"-@", complex_negated, 0, 0, 0},
    {"conj", complex_conjugate, 0, 0, 0},
    {"conjugate", complex_conjugate, 0, 0, 0},
    {"abs", complex_abs, 0, 0, 0},
    {"magnitude", complex_abs, 0, 0, 0},
    {"abs2", complex_abs2, 0, 0, 0},
    {"arg", complex_angle, 0, 0, 0},
    {"angle", complex_angle, 0, 0, 0},
    {"phase", complex_angle, 0, 0, 0},
    {"rect", complex_rectangular, 0, 0, BUILTIN_LEAF},
    {"rectangular", complex_rectangular, 0, 0, BUILTIN_LEAF},
    {"real?", numeric_return_false, 0, 0, BUILTIN_LEAF},
    {"finite?", complex_finite, 0, 0, 0},
    {"infinite?", complex_infinite, 0, 0, 0},
    {"numerator", complex_numerator, 0, 0, 0},
    {"denominator", complex_denominator, 0, 0, 0},
    {"to_c", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"marshal_dump", complex_rectangular, 0, 0, BUILTIN_PRIVATE},
    {"marshal_load", complex_marshal_load, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void complex_initialize(void)
{
    static const char *const only_for_reals[] = {
        "%", "div",       "divmod", "floor",     "ceil", "modulo",   "remainder", "round", "step", "truncate",
        "i", "positive?", "<",      "negative?", "<=",   "between?", ">",         ">=",    "clamp"};
    class_set_allocator(class_complex, complex_allocate);
    numeric_hide_method(singleton_class_of(class_complex), "new");
    numeric_hide_method(singleton_class_of(class_complex), "allocate");
    for (size_t index = 0; index < COUNT_OF(only_for_reals); index++)
        numeric_hide_method(class_complex, only_for_reals[index]);
    define_methods(class_complex, methods);
    constant_define(class_complex, "I", complex_new(fixnum(0), fixnum(1)));
}
