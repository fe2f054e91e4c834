/* Implicit conversion, equality, comparison and printing, with a short cut for the core types where they have not been
 * redefined. */
#include "vm/interp/convert.h"

#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/data/number.h"
#include "vm/interp/assumption.h"
#include "vm/interp/call.h"
#include "vm/interp/error.h"

static _Noreturn void raise_wrong_result(value object, value klass, value method, value result)
{
    error_raise(error_type, "can't convert %T to %V (%T#%V gives %T)", object, module_display_name(klass), object,
                method, result);
}

static bool is_implicit(value method)
{
    return method == SYM("to_str") || method == SYM("to_ary") || method == SYM("to_hash") || method == SYM("to_int") ||
           method == SYM("to_sym") || method == SYM("to_io") || method == SYM("to_proc") || method == SYM("to_path");
}

value convert_to_class(value object, value klass, value method)
{
    if (is_kind_of(object, klass))
        return object;
    value result = call_if_responds(object, method, ARGUMENTS());
    if (is_undefined(result))
        error_raise(error_type, "%s %K into %V", is_implicit(method) ? "no implicit conversion of" : "can't convert",
                    object, module_display_name(klass));
    if (!is_kind_of(result, klass))
        raise_wrong_result(object, klass, method, result);
    return result;
}

value try_convert_to_class(value object, value klass, value method)
{
    if (is_kind_of(object, klass))
        return object;
    value result = call_if_responds(object, method, ARGUMENTS());
    if (is_undefined(result) || is_nil(result))
        return VALUE_NIL;
    if (!is_kind_of(result, klass))
        raise_wrong_result(object, klass, method, result);
    return result;
}

value convert_to_string(value object)
{
    return is_string(object) ? object : convert_to_class(object, class_string, SYM("to_str"));
}

value convert_to_array(value object)
{
    return is_array(object) ? object : convert_to_class(object, class_array, SYM("to_ary"));
}

value convert_to_hash(value object)
{
    return is_hash(object) ? object : convert_to_class(object, class_hash, SYM("to_hash"));
}

value convert_to_integer(value object)
{
    if (is_nil(object))
        error_raise(error_type, "no implicit conversion from nil to integer");
    return is_integer(object) ? object : convert_to_class(object, class_integer, SYM("to_int"));
}

value try_convert_to_string(value object)
{
    return is_string(object) ? object : try_convert_to_class(object, class_string, SYM("to_str"));
}

value try_convert_to_array(value object)
{
    return is_array(object) ? object : try_convert_to_class(object, class_array, SYM("to_ary"));
}

value try_convert_to_hash(value object)
{
    return is_hash(object) ? object : try_convert_to_class(object, class_hash, SYM("to_hash"));
}

value try_convert_to_integer(value object)
{
    return is_integer(object) ? object : try_convert_to_class(object, class_integer, SYM("to_int"));
}

value convert_to_symbol(value object)
{
    if (is_symbol(object))
        return object;
    value string = try_convert_to_string(object);
    if (is_nil(string))
        error_raise(error_type, "%I is not a symbol nor a string", object);
    if (string_code_range(string) == CODE_RANGE_BROKEN)
        error_raise(error_encoding, "invalid symbol in encoding %s :%I", encoding_name(string_encoding(string)),
                    string);
    return symbol_from_string(string);
}

static bool compares_by_identity(value v)
{
    return !is_heap(v) && !is_flonum(v);
}

bool values_equal(value left, value right)
{
    if (left == right)
        return true;
    if (assumption_holds(ASSUME_EQUAL)) {
        if (compares_by_identity(left) && compares_by_identity(right))
            return false;
        if (shape_of(left) == SHAPE_STRING && is_string(right))
            return string_equal(left, right);
    }
    return is_truthy(CALL(left, "==", right));
}

bool values_eql(value left, value right)
{
    if (left == right)
        return true;
    if (!is_heap(left))
        return is_flonum(left) && is_float(right) && float_value(left) == float_value(right);
    if (shape_of(left) == SHAPE_STRING)
        return is_string(right) && string_equal(left, right);
    return is_truthy(CALL(left, "eql?", right));
}

bool values_case_equal(value pattern, value subject)
{
    if (compares_by_identity(pattern) && compares_by_identity(subject) && assumption_holds(ASSUME_CASE_EQUAL))
        return pattern == subject;
    return is_truthy(CALL(pattern, "===", subject));
}

long array_index_of(value array, value wanted)
{
    for (long i = 0; i < array_length(array); i++) {
        if (array_items_equal(array_items(array)[i], wanted))
            return i;
    }
    return -1;
}

bool array_includes(value array, value item)
{
    return array_index_of(array, item) >= 0;
}

_Noreturn void error_raise_comparison(value left, value right)
{
    error_raise(error_argument,
                !is_heap(right) || is_float(right) ? "comparison of %T with %I failed"
                                                   : "comparison of %T with %T failed",
                left, right);
}

int comparison_result(value result, value left, value right)
{
    if (is_fixnum(result))
        return (fixnum_value(result) > 0) - (fixnum_value(result) < 0);
    if (is_nil(result))
        error_raise_comparison(left, right);
    if (is_bignum(result))
        return integer_compare(result, fixnum(0));
    if (is_truthy(CALL(result, ">", fixnum(0))))
        return 1;
    return is_truthy(CALL(result, "<", fixnum(0))) ? -1 : 0;
}

int values_compare(value left, value right)
{
    if (assumption_holds(ASSUME_COMPARE)) {
        if (is_fixnum(left) && is_fixnum(right))
            return ((long)left > (long)right) - ((long)left < (long)right);
        if (is_flonum(left) && is_flonum(right))
            return (flonum_value(left) > flonum_value(right)) - (flonum_value(left) < flonum_value(right));
        if (shape_of(left) == SHAPE_STRING && is_string(right)) {
            int order = string_compare(left, right);
            return (order > 0) - (order < 0);
        }
    }
    return comparison_result(CALL(left, "<=>", right), left, right);
}

static value compare_inversely(value left, value right, void *data, bool recursive)
{
    value result = recursive ? VALUE_NIL : call_if_responds(right, SYM("<=>"), ARGUMENTS(left));
    return is_nil(result) || is_undefined(result) ? VALUE_NIL : fixnum(-comparison_result(result, left, right));
}

value values_compare_inversely(value left, value right)
{
    return recursion_guard(SYM("<=>"), left, right, compare_inversely, NULL);
}

value value_default_to_s(value object)
{
    return message_format("#<%T:0x%016lx>", object, (unsigned long)object);
}

value value_to_s(value object)
{
    if (is_string(object))
        return object;
    value string = CALL(object, "to_s");
    return is_string(string) ? string : value_default_to_s(object);
}

value value_inspect(value object)
{
    return string_escape_foreign(value_to_s(CALL(object, "inspect")));
}
