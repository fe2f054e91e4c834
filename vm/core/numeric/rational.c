/* Rational's arithmetic. */
#include "vm/core/numeric/internal.h"

struct fraction {
    value numerator;
    value denominator;
};

double rational_to_double(value rational)
{
    return integer_ratio_to_double(rational_of(rational)->numerator, rational_of(rational)->denominator);
}

static bool is_exact(value number)
{
    return is_integer(number) || is_rational(number);
}

static struct fraction fraction_of(value exact)
{
    if (is_integer(exact))
        return (struct fraction){exact, fixnum(1)};
    return (struct fraction){rational_of(exact)->numerator, rational_of(exact)->denominator};
}

static value operate_inexactly(value self, value operator_name, value other)
{
    if (is_float(other))
        return call_method(float_new(rational_to_double(self)), operator_name, ARGUMENTS(other));
    return coercion_operate(self, operator_name, other);
}

/* Dividing out the denominators' common factor first keeps both gcds small (Knuth, volume 2, 4.5.1). */
static value add(struct fraction left, struct fraction right)
{
    value common = integer_gcd(left.denominator, right.denominator);
    value left_part = integer_divide(left.denominator, common);
    value sum = integer_add(integer_multiply(left.numerator, integer_divide(right.denominator, common)),
                            integer_multiply(right.numerator, left_part));
    value excess = integer_gcd(sum, common);
    return rational_new_reduced(integer_divide(sum, excess),
                                integer_multiply(left_part, integer_divide(right.denominator, excess)));
}

static value multiply(struct fraction left, struct fraction right)
{
    value first = integer_gcd(left.numerator, right.denominator);
    value second = integer_gcd(left.denominator, right.numerator);
    return rational_new_reduced(
        integer_multiply(integer_divide(left.numerator, first), integer_divide(right.numerator, second)),
        integer_multiply(integer_divide(left.denominator, second), integer_divide(right.denominator, first)));
}

static struct fraction invert(struct fraction fraction)
{
    if (fraction.numerator == fixnum(0))
        numeric_raise_zero_division();
    if (integer_sign(fraction.numerator) > 0)
        return (struct fraction){fraction.denominator, fraction.numerator};
    return (struct fraction){integer_negate(fraction.denominator), integer_negate(fraction.numerator)};
}

static value rational_plus(value self, int argc, const value *argv)
{
    if (!is_exact(argv[0]))
        return operate_inexactly(self, SYM("+"), argv[0]);
    return add(fraction_of(self), fraction_of(argv[0]));
}

static value rational_minus(value self, int argc, const value *argv)
{
    if (!is_exact(argv[0]))
        return operate_inexactly(self, SYM("-"), argv[0]);
    struct fraction other = fraction_of(argv[0]);
    return add(fraction_of(self), (struct fraction){integer_negate(other.numerator), other.denominator});
}

static value rational_times(value self, int argc, const value *argv)
{
    if (!is_exact(argv[0]))
        return operate_inexactly(self, SYM("*"), argv[0]);
    return multiply(fraction_of(self), fraction_of(argv[0]));
}

static value rational_over(value self, int argc, const value *argv)
{
    if (!is_exact(argv[0]))
        return operate_inexactly(self, SYM("/"), argv[0]);
    return multiply(fraction_of(self), invert(fraction_of(argv[0])));
}

static value rational_fdiv(value self, int argc, const value *argv)
{
    value divisor = is_exact_zero(argv[0]) ? float_new(0) : argv[0];
    return CALL(rational_over(self, 1, &divisor), "to_f");
}

static value rational_raised_to(value self, int argc, const value *argv)
{
    if (!is_exact(argv[0]))
        return operate_inexactly(self, SYM("**"), argv[0]);
    struct fraction base = fraction_of(self);
    struct fraction exponent = fraction_of(argv[0]);
    if (integer_sign(exponent.numerator) < 0)
        base = invert(base);
    if (exponent.denominator == fixnum(1)) {
        value times = integer_absolute(exponent.numerator);
        return rational_new_reduced(integer_power(base.numerator, times), integer_power(base.denominator, times));
    }
    if (base.numerator == fixnum(0) || (base.numerator == fixnum(1) && base.denominator == fixnum(1)))
        return self;
    return float_power(rational_to_double(self), rational_to_double(argv[0]));
}

static value rational_compare(value self, int argc, const value *argv)
{
    if (is_float(argv[0]))
        return operate_inexactly(self, SYM("<=>"), argv[0]);
    if (!is_exact(argv[0]))
        return coercion_compare(self, argv[0]);
    struct fraction left = fraction_of(self);
    struct fraction right = fraction_of(argv[0]);
    return fixnum(integer_compare(integer_multiply(left.numerator, right.denominator),
                                  integer_multiply(right.numerator, left.denominator)));
}

static value rational_equal(value self, int argc, const value *argv)
{
    if (is_float(argv[0]))
        return boolean(rational_to_double(self) == float_value(argv[0]));
    if (!is_exact(argv[0]))
        return boolean(is_truthy(CALL(argv[0], "==", self)));
    struct fraction left = fraction_of(self);
    struct fraction right = fraction_of(argv[0]);
    return boolean(integer_compare(left.numerator, right.numerator) == 0 &&
                   integer_compare(left.denominator, right.denominator) == 0);
}

static value rational_coerce(value self, int argc, const value *argv)
{
    value other = argv[0];
    if (is_float(other))
        return ARRAY(other, float_new(rational_to_double(self)));
    if (is_exact(other))
        return ARRAY(conversion_to_rational(other), self);
    if (!is_complex(other))
        error_raise(error_type, "%T can't be coerced into %T", other, self);
    if (is_exact_zero(complex_of(other)->imaginary))
        return ARRAY(conversion_to_rational(complex_of(other)->real), self);
    return ARRAY(other, complex_new(self, fixnum(0)));
}

static value rational_numerator(value self, int argc, const value *argv)
{
    return rational_of(self)->numerator;
}

static value rational_denominator(value self, int argc, const value *argv)
{
    return rational_of(self)->denominator;
}

static value rational_negated(value self, int argc, const value *argv)
{
    return rational_new_reduced(integer_negate(rational_of(self)->numerator), rational_of(self)->denominator);
}

static value rational_abs(value self, int argc, const value *argv)
{
    return integer_sign(rational_of(self)->numerator) < 0 ? rational_negated(self, argc, argv) : self;
}

static value rational_to_f(value self, int argc, const value *argv)
{
    return float_new(rational_to_double(self));
}

static value rational_to_i(value self, int argc, const value *argv)
{
    struct fraction fraction = fraction_of(self);
    value whole = integer_divide(integer_absolute(fraction.numerator), fraction.denominator);
    return integer_sign(fraction.numerator) < 0 ? integer_negate(whole) : whole;
}

static value rational_to_s(value self, int argc, const value *argv)
{
    value text = message_format("%V/%V", rational_of(self)->numerator, rational_of(self)->denominator);
    string_set_encoding(text, ENCODING_US_ASCII);
    return text;
}

static value rational_inspect(value self, int argc, const value *argv)
{
    value text = message_format("(%I/%I)", rational_of(self)->numerator, rational_of(self)->denominator);
    string_set_encoding(text, ENCODING_US_ASCII);
    return text;
}

static value rational_hash(value self, int argc, const value *argv)
{
    struct fraction fraction = fraction_of(self);
    return hash_code_to_integer(
        keyed_hash_combine(hash_code_of(fraction.numerator), hash_code_of(fraction.denominator)));
}

static value rational_marshal_dump(value self, int argc, const value *argv)
{
    return ARRAY(rational_of(self)->numerator, rational_of(self)->denominator);
}

static value rational_marshal_load(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    value pair = convert_to_array(argv[0]);
    if (array_length(pair) != 2)
        error_raise(error_argument, "marshaled rational must have an array whose length is 2 but %ld",
                    array_length(pair));
    if (!is_integer(array_at(pair, 0)) || !is_integer(array_at(pair, 1)))
        error_raise(error_type, "not an integer");
    struct fraction reduced = fraction_of(rational_new(array_at(pair, 0), array_at(pair, 1)));
    return rational_fill(self, reduced.numerator, reduced.denominator);
}

static const struct builtin methods[] = {
    {"+", rational_plus, 1, 1, 0},
    {"-", rational_minus, 1, 1, 0},
    {"*", rational_times, 1, 1, 0},
    {"/", rational_over, 1, 1, 0},
    {"quo", rational_over, 1, 1, 0},
    {"fdiv", rational_fdiv, 1, 1, 0},
    {"**", rational_raised_to, 1, 1, 0},
    {"<=>", rational_compare, 1, 1, 0},
    {"==", rational_equal, 1, 1, 0},
    {"coerce", rational_coerce, 1, 1, 0},
    {"numerator", rational_numerator, 0, 0, BUILTIN_LEAF},
    {"denominator", rational_denominator, 0, 0, BUILTIN_LEAF},
    {"-@", rational_negated, 0, 0, BUILTIN_LEAF},
    {"abs", rational_abs, 0, 0, BUILTIN_LEAF},
    {"magnitude", rational_abs, 0, 0, BUILTIN_LEAF},
    {"to_f", rational_to_f, 0, 0, BUILTIN_LEAF},
    {"to_i", rational_to_i, 0, 0, BUILTIN_LEAF},
    {"to_r", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"to_s", rational_to_s, 0, 0, 0},
    {"inspect", rational_inspect, 0, 0, 0},
    {"hash", rational_hash, 0, 0, BUILTIN_LEAF},
    {"marshal_dump", rational_marshal_dump, 0, 0, BUILTIN_PRIVATE},
    {"marshal_load", rational_marshal_load, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void rational_initialize(void)
{
    class_set_allocator(class_rational, rational_allocate);
    numeric_hide_method(singleton_class_of(class_rational), "new");
    numeric_hide_method(singleton_class_of(class_rational), "allocate");
    define_methods(class_rational, methods);
}
