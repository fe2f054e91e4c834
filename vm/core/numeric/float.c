/* Float's arithmetic and conversions. */
#include <float.h>

#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

double float_modulo(double left, double right)
{
    if (right == 0)
        numeric_raise_zero_division();
    double rest = fmod(left, right);
    return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

value float_divide_with_modulo(double left, double right)
{
    double modulo = float_modulo(left, right);
    double rest = fmod(left, right);
    double quotient = isinf(left) && !isinf(right) ? left / right : round((left - rest) / right) - (modulo != rest);
    return ARRAY(integer_from_double(quotient), float_new(modulo));
}

value float_power(double base, double exponent)
{
    if (!(base < 0 && isfinite(exponent) && exponent != round(exponent)))
        return float_new(pow(base, exponent));
    double magnitude = pow(-base, exponent);
    double half_turns = fmod(exponent, 2);
    double sine = sin(half_turns * M_PI);
    double cosine = fabs(fmod(half_turns, 1)) == 0.5 ? 0 : cos(half_turns * M_PI);
    return complex_new(float_new(magnitude * cosine), float_new(magnitude * sine));
}

static bool read_operand(value operand, double *number)
{
    if (is_float(operand))
        *number = float_value(operand);
    else if (is_integer(operand))
        *number = integer_to_double(operand);
    else
        return false;
    return true;
}

static value float_plus(value self, int argc, const value *argv)
{
    double other;
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("+"), argv[0]);
    return float_new(float_value(self) + other);
}

static value float_minus(value self, int argc, const value *argv)
{
    double other;
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("-"), argv[0]);
    return float_new(float_value(self) - other);
}

static value float_times(value self, int argc, const value *argv)
{
    double other;
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("*"), argv[0]);
    return float_new(float_value(self) * other);
}

static value float_over(value self, int argc, const value *argv)
{
    double other;
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("/"), argv[0]);
    return float_new(float_value(self) / other);
}

static value float_quo(value self, int argc, const value *argv)
{
    return CALL(self, "/", argv[0]);
}

static value float_percent(value self, int argc, const value *argv)
{
    double other;
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("%"), argv[0]);
    return float_new(float_modulo(float_value(self), other));
}

static value float_divmod(value self, int argc, const value *argv)
{
    double other;
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("divmod"), argv[0]);
    return float_divide_with_modulo(float_value(self), other);
}

static value float_raised_to(value self, int argc, const value *argv)
{
    double other;
    if (argv[0] == fixnum(2))
        return float_new(float_value(self) * float_value(self));
    if (!read_operand(argv[0], &other))
        return coercion_operate(self, SYM("**"), argv[0]);
    return float_power(float_value(self), other);
}

static value float_negated(value self, int argc, const value *argv)
{
    return float_new(-float_value(self));
}

static value float_abs(value self, int argc, const value *argv)
{
    return float_new(fabs(float_value(self)));
}

static value float_coerce(value self, int argc, const value *argv)
{
    return ARRAY(conversion_to_float(argv[0]), self);
}

static value float_to_s(value self, int argc, const value *argv)
{
    return float_to_string(float_value(self));
}

static value float_to_i(value self, int argc, const value *argv)
{
    return integer_from_double(float_value(self));
}

static value float_is_nan(value self, int argc, const value *argv)
{
    return boolean(isnan(float_value(self)));
}

static value float_is_finite(value self, int argc, const value *argv)
{
    return boolean(isfinite(float_value(self)));
}

static value float_is_infinite(value self, int argc, const value *argv)
{
    return isinf(float_value(self)) ? fixnum(float_value(self) < 0 ? -1 : 1) : VALUE_NIL;
}

static value float_next(value self, int argc, const value *argv)
{
    return float_new(nextafter(float_value(self), INFINITY));
}

static value float_previous(value self, int argc, const value *argv)
{
    return float_new(nextafter(float_value(self), -INFINITY));
}

static value float_numerator(value self, int argc, const value *argv)
{
    return isfinite(float_value(self)) ? call_super(ARGUMENTS()) : self;
}

static value float_denominator(value self, int argc, const value *argv)
{
    return isfinite(float_value(self)) ? call_super(ARGUMENTS()) : fixnum(1);
}

static value float_angle(value self, int argc, const value *argv)
{
    if (isnan(float_value(self)))
        return self;
    return signbit(float_value(self)) ? float_new(M_PI) : fixnum(0);
}

static const struct builtin methods[] = {
    {"+", float_plus, 1, 1, BUILTIN_LEAF},
    {"-", float_minus, 1, 1, BUILTIN_LEAF},
    {"*", float_times, 1, 1, BUILTIN_LEAF},
    {"/", float_over, 1, 1, BUILTIN_LEAF},
    {"quo", float_quo, 1, 1, 0},
    {"fdiv", float_quo, 1, 1, BUILTIN_LEAF},
    {"%", float_percent, 1, 1, BUILTIN_LEAF},
    {"modulo", float_percent, 1, 1, 0},
    {"divmod", float_divmod, 1, 1, BUILTIN_LEAF},
    {"**", float_raised_to, 1, 1, BUILTIN_LEAF},
    {"-@", float_negated, 0, 0, BUILTIN_LEAF},
    {"abs", float_abs, 0, 0, BUILTIN_LEAF},
    {"magnitude", float_abs, 0, 0, BUILTIN_LEAF},
    {"coerce", float_coerce, 1, 1, 0},
    {"to_s", float_to_s, 0, 0, BUILTIN_LEAF},
    {"inspect", float_to_s, 0, 0, BUILTIN_LEAF},
    {"to_f", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"to_i", float_to_i, 0, 0, BUILTIN_LEAF},
    {"to_int", float_to_i, 0, 0, BUILTIN_LEAF},
    {"nan?", float_is_nan, 0, 0, BUILTIN_LEAF},
    {"finite?", float_is_finite, 0, 0, BUILTIN_LEAF},
    {"infinite?", float_is_infinite, 0, 0, BUILTIN_LEAF},
    {"next_float", float_next, 0, 0, BUILTIN_LEAF},
    {"prev_float", float_previous, 0, 0, BUILTIN_LEAF},
    {"numerator", float_numerator, 0, 0, 0},
    {"denominator", float_denominator, 0, 0, 0},
    {"arg", float_angle, 0, 0, BUILTIN_LEAF},
    {"angle", float_angle, 0, 0, BUILTIN_LEAF},
    {"phase", float_angle, 0, 0, BUILTIN_LEAF},
    {0},
};

void float_initialize(void)
{
    class_set_allocator(class_float, NULL);
    numeric_hide_method(singleton_class_of(class_float), "new");
    define_methods(class_float, methods);
    constant_define(class_float, "INFINITY", float_new(INFINITY));
    constant_define(class_float, "NAN", float_new(NAN));
    constant_define(class_float, "EPSILON", float_new(DBL_EPSILON));
    constant_define(class_float, "MAX", float_new(DBL_MAX));
    constant_define(class_float, "MIN", float_new(DBL_MIN));
    constant_define(class_float, "DIG", fixnum(DBL_DIG));
    constant_define(class_float, "MANT_DIG", fixnum(DBL_MANT_DIG));
    constant_define(class_float, "RADIX", fixnum(FLT_RADIX));
    constant_define(class_float, "MAX_EXP", fixnum(DBL_MAX_EXP));
    constant_define(class_float, "MIN_EXP", fixnum(DBL_MIN_EXP));
    constant_define(class_float, "MAX_10_EXP", fixnum(DBL_MAX_10_EXP));
    constant_define(class_float, "MIN_10_EXP", fixnum(DBL_MIN_10_EXP));
}
