/* Integer's arithmetic and conversions. */
#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

static value integer_plus(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return integer_add(self, argv[0]);
    if (is_float(argv[0]))
        return float_new(integer_to_double(self) + float_value(argv[0]));
    return coercion_operate(self, SYM("+"), argv[0]);
}

static value integer_minus(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return integer_subtract(self, argv[0]);
    if (is_float(argv[0]))
        return float_new(integer_to_double(self) - float_value(argv[0]));
    return coercion_operate(self, SYM("-"), argv[0]);
}

static value integer_times(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return integer_multiply(self, argv[0]);
    if (is_float(argv[0]))
        return float_new(integer_to_double(self) * float_value(argv[0]));
    return coercion_operate(self, SYM("*"), argv[0]);
}

static value integer_over(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return integer_divide(self, argv[0]);
    if (is_float(argv[0]))
        return float_new(integer_to_double(self) / float_value(argv[0]));
    return coercion_operate(self, SYM("/"), argv[0]);
}

static double nonzero_divisor(value number)
{
    if (float_value(number) == 0)
        numeric_raise_zero_division();
    return float_value(number);
}

static value integer_div(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return integer_divide(self, argv[0]);
    if (is_float(argv[0]))
        return integer_from_double(floor(integer_to_double(self) / nonzero_divisor(argv[0])));
    return coercion_operate(self, SYM("div"), argv[0]);
}

static value integer_ceildiv(value self, int argc, const value *argv)
{
    return CALL(CALL(self, "div", CALL(fixnum(0), "-", argv[0])), "-@");
}

static value integer_fdiv(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return float_new(integer_ratio_to_double(self, argv[0]));
    if (is_float(argv[0]))
        return float_new(integer_to_double(self) / float_value(argv[0]));
    return float_new(convert_to_double(coercion_operate(self, SYM("fdiv"), argv[0])));
}

static value integer_percent(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return integer_modulo(self, argv[0]);
    if (is_float(argv[0]))
        return float_new(float_modulo(integer_to_double(self), float_value(argv[0])));
    return coercion_operate(self, SYM("%"), argv[0]);
}

static value integer_divmod(value self, int argc, const value *argv)
{
    if (is_float(argv[0]))
        return float_divide_with_modulo(integer_to_double(self), float_value(argv[0]));
    if (!is_integer(argv[0]))
        return coercion_operate(self, SYM("divmod"), argv[0]);
    value quotient, modulo;
    integer_divide_with_modulo(self, argv[0], &quotient, &modulo);
    return ARRAY(quotient, modulo);
}

static value integer_remainder_method(value self, int argc, const value *argv)
{
    return is_integer(argv[0]) ? integer_remainder(self, argv[0]) : call_super(ARGUMENTS(argv[0]));
}

static value integer_raised_to(value self, int argc, const value *argv)
{
    value exponent = argv[0];
    if (is_float(exponent))
        return float_power(integer_to_double(self), float_value(exponent));
    if (!is_integer(exponent))
        return coercion_operate(self, SYM("**"), exponent);
    if (integer_sign(exponent) >= 0)
        return integer_power(self, exponent);
    if (self == fixnum(1) || self == fixnum(-1))
        return integer_power(self, integer_negate(exponent));
    return rational_new(fixnum(1), integer_power(self, integer_negate(exponent)));
}

static value integer_pow(value self, int argc, const value *argv)
{
    if (argc == 1)
        return integer_raised_to(self, argc, argv);
    if (!is_integer(argv[0]))
        error_raise(error_type, "Integer#pow() 2nd argument not allowed unless a 1st argument is integer");
    if (integer_sign(argv[0]) < 0)
        error_raise(error_range, "Integer#pow() 1st argument cannot be negative when 2nd argument specified");
    if (!is_integer(argv[1]))
        error_raise(error_type, "Integer#pow() 2nd argument not allowed unless all arguments are integers");
    return integer_power_modulo(self, argv[0], argv[1]);
}

static value integer_negated(value self, int argc, const value *argv)
{
    return integer_negate(self);
}

static value integer_abs(value self, int argc, const value *argv)
{
    return integer_absolute(self);
}

static value integer_succ(value self, int argc, const value *argv)
{
    return integer_add(self, fixnum(1));
}

static value integer_pred(value self, int argc, const value *argv)
{
    return integer_subtract(self, fixnum(1));
}

static value integer_gcd_method(value self, int argc, const value *argv)
{
    if (!is_integer(argv[0]))
        error_raise(error_type, "not an integer");
    return integer_gcd(self, argv[0]);
}

static value integer_lcm(value self, int argc, const value *argv)
{
    value divisor = integer_gcd_method(self, argc, argv);
    return divisor == fixnum(0) ? divisor : integer_absolute(integer_multiply(integer_divide(self, divisor), argv[0]));
}

static value integer_gcdlcm(value self, int argc, const value *argv)
{
    return ARRAY(integer_gcd_method(self, argc, argv), integer_lcm(self, argc, argv));
}

/* Appends exactly 2^level digits. `powers` holds base^(2^i): halving the number keeps huge ones subquadratic. */
static void append_digits(value digits, value number, value powers, long level)
{
    if (level == 0) {
        array_push(digits, number);
        return;
    }
    value high, low;
    integer_divide_with_modulo(number, array_at(powers, level - 1), &high, &low);
    append_digits(digits, low, powers, level - 1);
    append_digits(digits, high, powers, level - 1);
}

static value integer_digits(value self, int argc, const value *argv)
{
    value base = argc > 0 ? convert_to_integer(argv[0]) : fixnum(10);
    if (integer_sign(base) < 0)
        error_raise(error_argument, "negative radix");
    if (integer_compare(base, fixnum(2)) < 0)
        error_raise(error_argument, "invalid radix %V", base);
    if (integer_sign(self) < 0)
        error_raise(math_domain_error(), "out of domain");
    value digits = array_new(0);
    if (is_fixnum(self & base)) {
        long rest = fixnum_value(self);
        do {
            array_push(digits, fixnum(rest % fixnum_value(base)));
        } while (rest /= fixnum_value(base));
        return digits;
    }
    value powers = array_new(0);
    for (value power = base; integer_compare(power, self) <= 0; power = integer_multiply(power, power))
        array_push(powers, power);
    append_digits(digits, self, powers, array_length(powers));
    while (array_length(digits) > 1 && array_at(digits, array_length(digits) - 1) == fixnum(0))
        array_pop(digits);
    return digits;
}

static value integer_coerce(value self, int argc, const value *argv)
{
    if (is_integer(argv[0]))
        return ARRAY(argv[0], self);
    return ARRAY(conversion_to_float(argv[0]), float_new(integer_to_double(self)));
}

static value integer_to_s(value self, int argc, const value *argv)
{
    return integer_to_string(self, argc > 0 ? convert_to_int(argv[0]) : 10);
}

static value integer_to_f(value self, int argc, const value *argv)
{
    return float_new(integer_to_double(self));
}

static value integer_denominator(value self, int argc, const value *argv)
{
    return fixnum(1);
}

static value integer_chr(value self, int argc, const value *argv)
{
    if (is_bignum(self))
        error_raise(error_range, "bignum out of char range");
    long code = fixnum_value(self);
    if (code < 0 || code > UINT32_MAX)
        error_raise(error_range, "%ld out of char range", code);
    if (argc == 0 && code <= UCHAR_MAX)
        return string_new(&(char){(char)code}, 1, code < 0x80 ? ENCODING_US_ASCII : ENCODING_BINARY);
    int encoding = argc > 0 ? encoding_from_value(argv[0]) : encoding_default_internal();
    if (encoding < 0 || (encoding == ENCODING_US_ASCII && code >= 0x80) ||
        (encoding == ENCODING_UTF_8 && code > INT32_MAX))
        error_raise(error_range, "%ld out of char range", code);
    value string = string_new("", 0, encoding);
    string_append_codepoint(string, (uint32_t)code);
    return string;
}

static value integer_sqrt(value self, int argc, const value *argv)
{
    value number = convert_to_integer(argv[0]);
    if (integer_sign(number) < 0)
        math_raise_domain_error("\"isqrt\"");
    return integer_square_root(number);
}

static value integer_try_convert(value self, int argc, const value *argv)
{
    return try_convert_to_integer(argv[0]);
}

static const struct builtin methods[] = {
    {"+", integer_plus, 1, 1, BUILTIN_LEAF},
    {"-", integer_minus, 1, 1, BUILTIN_LEAF},
    {"*", integer_times, 1, 1, BUILTIN_LEAF},
    {"/", integer_over, 1, 1, BUILTIN_LEAF},
    {"%", integer_percent, 1, 1, BUILTIN_LEAF},
    {"modulo", integer_percent, 1, 1, 0},
    {"div", integer_div, 1, 1, BUILTIN_LEAF},
    {"ceildiv", integer_ceildiv, 1, 1, 0},
    {"fdiv", integer_fdiv, 1, 1, BUILTIN_LEAF},
    {"divmod", integer_divmod, 1, 1, BUILTIN_LEAF},
    {"remainder", integer_remainder_method, 1, 1, 0},
    {"**", integer_raised_to, 1, 1, BUILTIN_LEAF},
    {"pow", integer_pow, 1, 2, BUILTIN_LEAF},
    {"-@", integer_negated, 0, 0, BUILTIN_LEAF},
    {"abs", integer_abs, 0, 0, BUILTIN_LEAF},
    {"magnitude", integer_abs, 0, 0, BUILTIN_LEAF},
    {"succ", integer_succ, 0, 0, BUILTIN_LEAF},
    {"next", integer_succ, 0, 0, BUILTIN_LEAF},
    {"pred", integer_pred, 0, 0, BUILTIN_LEAF},
    {"gcd", integer_gcd_method, 1, 1, BUILTIN_LEAF},
    {"lcm", integer_lcm, 1, 1, BUILTIN_LEAF},
    {"gcdlcm", integer_gcdlcm, 1, 1, BUILTIN_LEAF},
    {"digits", integer_digits, 0, 1, 0},
    {"coerce", integer_coerce, 1, 1, 0},
    {"to_s", integer_to_s, 0, 1, BUILTIN_LEAF},
    {"inspect", integer_to_s, 0, 1, 0},
    {"to_f", integer_to_f, 0, 0, BUILTIN_LEAF},
    {"to_i", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"to_int", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"ord", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"numerator", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"denominator", integer_denominator, 0, 0, BUILTIN_LEAF},
    {"integer?", numeric_return_true, 0, 0, BUILTIN_LEAF},
    {"chr", integer_chr, 0, 1, BUILTIN_LEAF},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"sqrt", integer_sqrt, 1, 1, BUILTIN_LEAF},
    {"try_convert", integer_try_convert, 1, 1, 0},
    {0},
};

void integer_initialize(void)
{
    class_set_allocator(class_integer, NULL);
    numeric_hide_method(singleton_class_of(class_integer), "new");
    define_methods(class_integer, methods);
    define_singleton_methods(class_integer, singleton_methods);
}
