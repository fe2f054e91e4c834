/* Equality and order of Integers and Floats. A mixed comparison is exact: neither side is rounded. */
#include "vm/core/numeric/internal.h"

static bool is_builtin_real(value v)
{
    return is_integer(v) || is_float(v);
}

static int order_of(value left, value right)
{
    if (is_integer(left))
        return is_integer(right) ? integer_compare(left, right) : integer_compare_double(left, float_value(right));
    double number = float_value(left);
    if (is_integer(right))
        return isnan(number) ? UNORDERED : -integer_compare_double(right, number);
    double other = float_value(right);
    return isunordered(number, other) ? UNORDERED : (number > other) - (number < other);
}

static value real_equal(value self, int argc, const value *argv)
{
    if (is_builtin_real(argv[0]))
        return boolean(order_of(self, argv[0]) == 0);
    return boolean(is_truthy(CALL(argv[0], "==", self)));
}

static value real_eql(value self, int argc, const value *argv)
{
    return boolean((is_integer(self) ? is_integer(argv[0]) : is_float(argv[0])) && order_of(self, argv[0]) == 0);
}

static value compare_infinity(double infinity, value other_infinite)
{
    int sign = infinity > 0 ? 1 : -1;
    if (!is_truthy(other_infinite))
        return fixnum(sign);
    bool other_is_negative = comparison_result(other_infinite, float_new(infinity), other_infinite) < 0;
    return fixnum(other_is_negative == (sign < 0) ? 0 : sign);
}

static value real_compare(value self, int argc, const value *argv)
{
    if (is_builtin_real(argv[0])) {
        int order = order_of(self, argv[0]);
        return order == UNORDERED ? VALUE_NIL : fixnum(order);
    }
    if (is_float(self) && isinf(float_value(self))) {
        value infinite = call_if_responds(argv[0], SYM("infinite?"), ARGUMENTS());
        if (!is_undefined(infinite))
            return compare_infinity(float_value(self), infinite);
    }
    return coercion_compare(self, argv[0]);
}

static value relate(value left, value operator_name, value right, int lowest, int highest)
{
    if (!is_builtin_real(right))
        return coercion_relate(left, operator_name, right);
    int order = order_of(left, right);
    return boolean(order >= lowest && order <= highest);
}

static value real_less(value self, int argc, const value *argv)
{
    return relate(self, SYM("<"), argv[0], -1, -1);
}

static value real_less_or_equal(value self, int argc, const value *argv)
{
    return relate(self, SYM("<="), argv[0], -1, 0);
}

static value real_greater(value self, int argc, const value *argv)
{
    return relate(self, SYM(">"), argv[0], 1, 1);
}

static value real_greater_or_equal(value self, int argc, const value *argv)
{
    return relate(self, SYM(">="), argv[0], 0, 1);
}

static value real_is_zero(value self, int argc, const value *argv)
{
    return boolean(order_of(self, fixnum(0)) == 0);
}

static value real_is_positive(value self, int argc, const value *argv)
{
    return boolean(order_of(self, fixnum(0)) == 1);
}

static value real_is_negative(value self, int argc, const value *argv)
{
    return boolean(order_of(self, fixnum(0)) == -1);
}

static value real_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(hash_code_of(self));
}

static const struct builtin methods[] = {
    {"==", real_equal, 1, 1, BUILTIN_LEAF},
    {"===", real_equal, 1, 1, BUILTIN_LEAF},
    {"eql?", real_eql, 1, 1, BUILTIN_LEAF},
    {"<=>", real_compare, 1, 1, BUILTIN_LEAF},
    {"<", real_less, 1, 1, BUILTIN_LEAF},
    {"<=", real_less_or_equal, 1, 1, BUILTIN_LEAF},
    {">", real_greater, 1, 1, BUILTIN_LEAF},
    {">=", real_greater_or_equal, 1, 1, BUILTIN_LEAF},
    {"zero?", real_is_zero, 0, 0, BUILTIN_LEAF},
    {"positive?", real_is_positive, 0, 0, BUILTIN_LEAF},
    {"negative?", real_is_negative, 0, 0, BUILTIN_LEAF},
    {"hash", real_hash, 0, 0, BUILTIN_LEAF},
    {0},
};

void comparison_initialize(void)
{
    define_methods(class_integer, methods);
    define_methods(class_float, methods);
}
