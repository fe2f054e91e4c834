/* The `coerce` protocol, by which numbers of different classes meet. */
#include "vm/core/numeric/internal.h"

static _Noreturn void raise_not_coercible(value left, value right)
{
    bool literal = !is_heap(right) || is_float(right);
    error_raise(error_type, literal ? "%I can't be coerced into %T" : "%T can't be coerced into %T", right, left);
}

value coercion_pair(value left, value right, bool required)
{
    value pair = call_if_responds(right, SYM("coerce"), ARGUMENTS(left));
    if (is_undefined(pair) && required)
        raise_not_coercible(left, right);
    if (is_undefined(pair) || (is_nil(pair) && !required))
        return VALUE_NIL;
    if (!is_array(pair) || array_length(pair) != 2)
        error_raise(error_type, "coerce must return [x, y]");
    return pair;
}

static value operate(value pair, value operator_name)
{
    return is_nil(pair) ? VALUE_NIL : call_method(array_at(pair, 0), operator_name, ARGUMENTS(array_at(pair, 1)));
}

value coercion_operate(value left, value operator_name, value right)
{
    return operate(coercion_pair(left, right, true), operator_name);
}

value coercion_operate_on_bits(value left, value operator_name, value right)
{
    value pair = coercion_pair(left, right, true);
    value result = call_if_responds(array_at(pair, 0), operator_name, ARGUMENTS(array_at(pair, 1)));
    if (is_undefined(result) || is_nil(result))
        raise_not_coercible(left, right);
    return result;
}

value coercion_compare(value left, value right)
{
    return operate(coercion_pair(left, right, false), SYM("<=>"));
}

value coercion_relate(value left, value operator_name, value right)
{
    value result = operate(coercion_pair(left, right, false), operator_name);
    if (is_nil(result))
        error_raise_comparison(left, right);
    return result;
}
