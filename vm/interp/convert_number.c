/* Implicit conversions of an argument to a C number. */
#include "vm/data/core_classes.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"

long convert_to_long_slowly(value number)
{
    if (is_nil(number))
        error_raise(error_type, "no implicit conversion from nil to integer");
    if (is_float(number)) {
        double real = float_value(number);
        if (real >= -0x1p63 && real < 0x1p63)
            return (long)real;
        if (!isfinite(real))
            error_raise(error_range, "float %s out of range of integer",
                        isnan(real) ? "NaN"
                        : real < 0  ? "-Inf"
                                    : "Inf");
        error_raise(error_range, "float %.10g out of range of integer", real);
    }
    value integer = convert_to_integer(number);
    long low = (long)integer_low_bits(integer);
    if (is_bignum(integer) && (integer_magnitude_bits(integer) > 64 || (low < 0) != (integer_sign(integer) < 0)))
        error_raise(error_range, "bignum too big to convert into 'long'");
    return low;
}

int convert_to_int(value number)
{
    long wide = convert_to_long(number);
    if (wide < INT_MIN || wide > INT_MAX)
        error_raise(error_range, "integer %ld too %s to convert to 'int'", wide, wide < 0 ? "small" : "big");
    return (int)wide;
}

value convert_explicitly(value object, value klass, value method)
{
    value result = call_if_responds(object, method, ARGUMENTS());
    if (is_undefined(result))
        error_raise(error_type, "can't convert %K into %V", object, klass);
    if (!is_kind_of(result, klass))
        error_raise(error_type, "can't convert %T to %V (%T#%V gives %T)", object, klass, object, method, result);
    return result;
}

double convert_to_double(value number)
{
    if (is_float(number))
        return float_value(number);
    if (is_integer(number))
        return integer_to_double(number);
    if (is_nil_or_boolean(number))
        error_raise(error_type, "no implicit conversion to float from %K", number);
    if (is_string(number))
        error_raise(error_type, "no implicit conversion to float from string");
    return float_value(convert_explicitly(number, class_float, SYM("to_f")));
}
