/* Numeric: what any number can do in terms of a few methods of its own. */
#include "vm/core/numeric/numeric.h"

#include "vm/core/numeric/internal.h"

value numeric_return_self(value self, int argc, const value *argv)
{
    return self;
}

value numeric_return_true(value self, int argc, const value *argv)
{
    return VALUE_TRUE;
}

value numeric_return_false(value self, int argc, const value *argv)
{
    return VALUE_FALSE;
}

static value return_nil(value self, int argc, const value *argv)
{
    return VALUE_NIL;
}

static value return_zero(value self, int argc, const value *argv)
{
    return fixnum(0);
}

static bool relates_to_zero(value number, value operator_name)
{
    value result = call_if_responds(number, operator_name, ARGUMENTS(fixnum(0)));
    if (is_undefined(result))
        error_raise_comparison(number, fixnum(0));
    return is_truthy(result);
}

bool numeric_is_negative(value number)
{
    return is_integer(number) ? integer_sign(number) < 0 : relates_to_zero(number, SYM("<"));
}

bool numeric_is_zero(value number)
{
    return is_integer(number) ? number == fixnum(0) : values_equal(number, fixnum(0));
}

bool numeric_is_real(value number)
{
    return is_integer(number) || is_float(number) || (is_numeric(number) && is_truthy(CALL(number, "real?")));
}

void numeric_hide_method(value module, const char *name)
{
    method_add(module, symbol_intern(name), method_new(METHOD_UNDEFINED), VISIBILITY_PUBLIC);
}

static value numeric_coerce(value self, int argc, const value *argv)
{
    if (class_of(self) == class_of(argv[0]))
        return ARRAY(argv[0], self);
    value converted = conversion_to_float(self);
    return ARRAY(conversion_to_float(argv[0]), converted);
}

static value numeric_singleton_method_added(value self, int argc, const value *argv)
{
    method_remove(singleton_class_of(self), convert_to_symbol(argv[0]));
    error_raise(error_type, "can't define singleton method \"%V\" for %T", argv[0], self);
}

static value numeric_clone(value self, int argc, const value *argv)
{
    if (copy_freeze_option(argc, argv, 0) == VALUE_FALSE)
        error_raise(error_argument, "can't unfreeze %T", self);
    return self;
}

static value numeric_negate(value self, int argc, const value *argv)
{
    return coercion_operate(fixnum(0), SYM("-"), self);
}

static value numeric_compare(value self, int argc, const value *argv)
{
    return values_equal(self, argv[0]) ? fixnum(0) : VALUE_NIL;
}

static value numeric_eql(value self, int argc, const value *argv)
{
    return boolean(class_of(self) == class_of(argv[0]) && values_equal(self, argv[0]));
}

static value numeric_fdiv(value self, int argc, const value *argv)
{
    return CALL(conversion_to_float(self), "/", argv[0]);
}

static value numeric_quo(value self, int argc, const value *argv)
{
    if (is_float(argv[0]))
        return CALL(self, "fdiv", argv[0]);
    return CALL(conversion_to_rational(self), "/", argv[0]);
}

static value numeric_div(value self, int argc, const value *argv)
{
    if (values_equal(fixnum(0), argv[0]))
        numeric_raise_zero_division();
    return CALL(CALL(self, "/", argv[0]), "floor");
}

static value numeric_modulo(value self, int argc, const value *argv)
{
    return CALL(self, "-", CALL(argv[0], "*", CALL(self, "div", argv[0])));
}

static value numeric_divmod(value self, int argc, const value *argv)
{
    value quotient = numeric_div(self, argc, argv);
    return ARRAY(quotient, numeric_modulo(self, argc, argv));
}

static value numeric_remainder(value self, int argc, const value *argv)
{
    value divisor = argv[0];
    if (!is_numeric(divisor)) {
        value pair = coercion_pair(self, divisor, true);
        self = array_at(pair, 0);
        divisor = array_at(pair, 1);
    }
    value modulo = CALL(self, "%", divisor);
    if (values_equal(modulo, fixnum(0)))
        return modulo;
    if ((numeric_is_negative(self) && relates_to_zero(divisor, SYM(">"))) ||
        (relates_to_zero(self, SYM(">")) && numeric_is_negative(divisor)))
        return is_float(divisor) && isinf(float_value(divisor)) ? self : CALL(modulo, "-", divisor);
    return modulo;
}

static value numeric_abs(value self, int argc, const value *argv)
{
    return numeric_is_negative(self) ? CALL(self, "-@") : self;
}

static value numeric_abs2(value self, int argc, const value *argv)
{
    return CALL(self, "*", self);
}

static value numeric_zero(value self, int argc, const value *argv)
{
    return boolean(numeric_is_zero(self));
}

static value numeric_nonzero(value self, int argc, const value *argv)
{
    return is_truthy(CALL(self, "zero?")) ? VALUE_NIL : self;
}

static value numeric_positive(value self, int argc, const value *argv)
{
    return boolean(relates_to_zero(self, SYM(">")));
}

static value numeric_negative(value self, int argc, const value *argv)
{
    return boolean(numeric_is_negative(self));
}

static value numeric_to_int(value self, int argc, const value *argv)
{
    return CALL(self, "to_i");
}

static value numeric_numerator(value self, int argc, const value *argv)
{
    return CALL(CALL(self, "to_r"), "numerator");
}

static value numeric_denominator(value self, int argc, const value *argv)
{
    return CALL(CALL(self, "to_r"), "denominator");
}

static value numeric_to_c(value self, int argc, const value *argv)
{
    return complex_new(self, fixnum(0));
}

static value numeric_i(value self, int argc, const value *argv)
{
    return complex_new(fixnum(0), self);
}

static value numeric_angle(value self, int argc, const value *argv)
{
    return numeric_is_negative(self) ? float_new(M_PI) : fixnum(0);
}

static value numeric_rectangular(value self, int argc, const value *argv)
{
    return ARRAY(self, fixnum(0));
}

static value numeric_polar(value self, int argc, const value *argv)
{
    value magnitude = CALL(self, "abs");
    return ARRAY(magnitude, CALL(self, "arg"));
}

static const struct builtin methods[] = {
    {"coerce", numeric_coerce, 1, 1, 0},
    {"singleton_method_added", numeric_singleton_method_added, 1, 1, 0},
    {"clone", numeric_clone, 0, 1, 0},
    {"dup", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"+@", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"-@", numeric_negate, 0, 0, 0},
    {"<=>", numeric_compare, 1, 1, 0},
    {"eql?", numeric_eql, 1, 1, 0},
    {"fdiv", numeric_fdiv, 1, 1, 0},
    {"quo", numeric_quo, 1, 1, 0},
    {"div", numeric_div, 1, 1, 0},
    {"%", numeric_modulo, 1, 1, 0},
    {"modulo", numeric_modulo, 1, 1, 0},
    {"divmod", numeric_divmod, 1, 1, 0},
    {"remainder", numeric_remainder, 1, 1, 0},
    {"abs", numeric_abs, 0, 0, 0},
    {"magnitude", numeric_abs, 0, 0, 0},
    {"abs2", numeric_abs2, 0, 0, 0},
    {"zero?", numeric_zero, 0, 0, 0},
    {"nonzero?", numeric_nonzero, 0, 0, 0},
    {"positive?", numeric_positive, 0, 0, 0},
    {"negative?", numeric_negative, 0, 0, 0},
    {"integer?", numeric_return_false, 0, 0, BUILTIN_LEAF},
    {"real?", numeric_return_true, 0, 0, BUILTIN_LEAF},
    {"finite?", numeric_return_true, 0, 0, BUILTIN_LEAF},
    {"infinite?", return_nil, 0, 0, BUILTIN_LEAF},
    {"to_int", numeric_to_int, 0, 0, 0},
    {"numerator", numeric_numerator, 0, 0, 0},
    {"denominator", numeric_denominator, 0, 0, 0},
    {"to_c", numeric_to_c, 0, 0, BUILTIN_LEAF},
    {"i", numeric_i, 0, 0, BUILTIN_LEAF},
    {"real", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"conj", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"conjugate", numeric_return_self, 0, 0, BUILTIN_LEAF},
    {"imag", return_zero, 0, 0, BUILTIN_LEAF},
    {"imaginary", return_zero, 0, 0, BUILTIN_LEAF},
    {"arg", numeric_angle, 0, 0, 0},
    {"angle", numeric_angle, 0, 0, 0},
    {"phase", numeric_angle, 0, 0, 0},
    {"rect", numeric_rectangular, 0, 0, BUILTIN_LEAF},
    {"rectangular", numeric_rectangular, 0, 0, BUILTIN_LEAF},
    {"polar", numeric_polar, 0, 0, 0},
    {0},
};

void numeric_initialize(void)
{
    module_include(class_numeric, module_comparable);
    define_methods(class_numeric, methods);
    comparable_initialize();
    comparison_initialize();
    integer_initialize();
    integer_bits_initialize();
    float_initialize();
    rounding_initialize();
    conversion_initialize();
    rational_initialize();
    rational_conversion_initialize();
    complex_initialize();
    complex_conversion_initialize();
    math_initialize();
    random_initialize();
    sprintf_initialize();
}
