/* Arithmetic on Integers, Rationals and Complex numbers, coercion and comparison. */
#include "vm/capi/internal.h"
#include "vm/core/numeric/numeric.h"

/* Coercion and comparison */

CAPI value rb_num_coerce_bin(value left, value right, ID name)
{
    return coercion_operate(left, symbol_of_id(name), right);
}

CAPI value rb_num_coerce_bit(value left, value right, ID name)
{
    return coercion_operate_on_bits(left, symbol_of_id(name), right);
}

CAPI value rb_num_coerce_relop(value left, value right, ID name)
{
    return coercion_relate(left, symbol_of_id(name), right);
}

CAPI value rb_num_coerce_cmp(value left, value right, ID name)
{
    value pair = coercion_pair(left, right, false);
    return is_nil(pair) ? pair : call_method(array_at(pair, 0), symbol_of_id(name), ARGUMENTS(array_at(pair, 1)));
}

CAPI _Noreturn void rb_num_zerodiv(void)
{
    numeric_raise_zero_division();
}

CAPI int rb_cmpint(value result, value left, value right)
{
    return comparison_result(result, left, right);
}

CAPI _Noreturn void rb_cmperr(value left, value right)
{
    error_raise_comparison(left, right);
}

CAPI value rb_dbl_cmp(double left, double right)
{
    return isunordered(left, right) ? VALUE_NIL : fixnum((left > right) - (left < right));
}

/* Integers. The right operand may be any number. */

CAPI value rb_int_positive_pow(long base, unsigned long exponent)
{
    return integer_power(integer_from_long(base), integer_from_unsigned(exponent));
}

CAPI int rb_big_sign(value integer)
{
    return integer_sign(integer) >= 0;
}

CAPI int rb_bigzero_p(value integer)
{
    return integer == fixnum(0);
}

CAPI value rb_big_norm(value integer)
{
    return integer;
}

CAPI value rb_big_clone(value integer)
{
    return integer;
}

CAPI value rb_big_cmp(value left, value right)
{
    return is_integer(right) ? fixnum(integer_compare(left, right)) : BUILTIN(left, "<=>", right);
}

CAPI value rb_big_eql(value left, value right)
{
    return boolean(is_integer(right) && integer_compare(left, right) == 0);
}

CAPI value rb_big_eq(value left, value right)
{
    return BUILTIN(left, "==", right);
}

CAPI value rb_big_plus(value left, value right)
{
    return BUILTIN(left, "+", right);
}

CAPI value rb_big_minus(value left, value right)
{
    return BUILTIN(left, "-", right);
}

CAPI value rb_big_mul(value left, value right)
{
    return BUILTIN(left, "*", right);
}

CAPI value rb_big_div(value left, value right)
{
    return BUILTIN(left, "/", right);
}

CAPI value rb_big_idiv(value left, value right)
{
    return BUILTIN(left, "div", right);
}

CAPI value rb_big_modulo(value left, value right)
{
    return BUILTIN(left, "%", right);
}

CAPI value rb_big_divmod(value left, value right)
{
    return BUILTIN(left, "divmod", right);
}

CAPI value rb_big_pow(value left, value right)
{
    return BUILTIN(left, "**", right);
}

CAPI value rb_big_and(value left, value right)
{
    return BUILTIN(left, "&", right);
}

CAPI value rb_big_or(value left, value right)
{
    return BUILTIN(left, "|", right);
}

CAPI value rb_big_xor(value left, value right)
{
    return BUILTIN(left, "^", right);
}

CAPI value rb_big_lshift(value left, value right)
{
    return BUILTIN(left, "<<", right);
}

CAPI value rb_big_rshift(value left, value right)
{
    return BUILTIN(left, ">>", right);
}

/* Rationals */

CAPI value rb_Rational(value numerator, value denominator)
{
    return BUILTIN(main_object, "Rational", numerator, denominator);
}

CAPI value rb_rational_new(value numerator, value denominator)
{
    return rational_new(convert_to_integer(numerator), convert_to_integer(denominator));
}

CAPI value rb_rational_raw(value numerator, value denominator)
{
    numerator = convert_to_integer(numerator);
    denominator = convert_to_integer(denominator);
    if (integer_sign(denominator) < 0)
        return rational_new_reduced(integer_negate(numerator), integer_negate(denominator));
    return rational_new_reduced(numerator, denominator);
}

CAPI value rb_rational_num(value rational)
{
    return rational_of(rational)->numerator;
}

CAPI value rb_rational_den(value rational)
{
    return rational_of(rational)->denominator;
}

CAPI value rb_flt_rationalize(value number)
{
    return BUILTIN(number, "rationalize");
}

CAPI value rb_flt_rationalize_with_prec(value number, value precision)
{
    return BUILTIN(number, "rationalize", precision);
}

/* Complex numbers */

CAPI value rb_Complex(value real, value imaginary)
{
    return BUILTIN(main_object, "Complex", real, imaginary);
}

CAPI value rb_complex_new(value real, value imaginary)
{
    return complex_new(real, imaginary);
}

CAPI value rb_complex_raw(value real, value imaginary)
{
    return complex_new(real, imaginary);
}

CAPI value rb_dbl_complex_new(double real, double imaginary)
{
    return complex_new(float_new(real), float_new(imaginary));
}

CAPI value rb_complex_new_polar(value magnitude, value angle)
{
    return complex_from_polar(magnitude, angle);
}

CAPI value rb_complex_polar(value magnitude, value angle)
{
    return complex_from_polar(magnitude, angle);
}

CAPI value rb_complex_real(value number)
{
    return complex_of(number)->real;
}

CAPI value rb_complex_imag(value number)
{
    return complex_of(number)->imaginary;
}

CAPI value rb_complex_plus(value left, value right)
{
    return BUILTIN(left, "+", right);
}

CAPI value rb_complex_minus(value left, value right)
{
    return BUILTIN(left, "-", right);
}

CAPI value rb_complex_mul(value left, value right)
{
    return BUILTIN(left, "*", right);
}

CAPI value rb_complex_div(value left, value right)
{
    return BUILTIN(left, "/", right);
}

CAPI value rb_complex_pow(value left, value right)
{
    return BUILTIN(left, "**", right);
}

CAPI value rb_complex_uminus(value number)
{
    return BUILTIN(number, "-@");
}

CAPI value rb_complex_conjugate(value number)
{
    return BUILTIN(number, "conjugate");
}

CAPI value rb_complex_abs(value number)
{
    return BUILTIN(number, "abs");
}

CAPI value rb_complex_arg(value number)
{
    return BUILTIN(number, "arg");
}
