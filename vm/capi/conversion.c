/* Numbers to and from C's types and text. */
#include "vm/capi/internal.h"
#include "vm/core/numeric/numeric.h"

/* From C. The functions that are named for bignums give a fixnum too where one fits, as no other kind exists here. */

CAPI value rb_int2inum(long number)
{
    return integer_from_long(number);
}

CAPI value rb_int2big(long number)
{
    return integer_from_long(number);
}

CAPI value rb_ll2inum(long long number)
{
    return integer_from_long(number);
}

CAPI value rb_uint2inum(unsigned long number)
{
    return integer_from_unsigned(number);
}

CAPI value rb_uint2big(unsigned long number)
{
    return integer_from_unsigned(number);
}

CAPI value rb_ull2inum(unsigned long long number)
{
    return integer_from_unsigned(number);
}

CAPI value rb_dbl2big(double number)
{
    return integer_from_double(number);
}

CAPI value rb_float_new(double number)
{
    return float_new(number);
}

CAPI value rb_float_new_in_heap(double number)
{
    return float_new(number);
}

/* To C */

/* An unsigned type takes a negative number too, if its signed twin does. */
static uint64_t integer_to_word(value integer, bool is_signed, const char *type)
{
    uint64_t low = integer_low_bits(integer);
    if (is_fixnum(integer))
        return low;
    bool is_negative = integer_sign(integer) < 0;
    bool changes_sign = ((long)low < 0) != is_negative;
    if (integer_magnitude_bits(integer) > 64 || (is_signed && changes_sign))
        error_raise(error_range, "bignum too big to convert into '%s'", type);
    if (is_negative && changes_sign)
        error_raise(error_range, "bignum out of range of %s", type);
    return low;
}

/* Truncates a Float that is below `limit` and no less than the least long, and converts anything else by to_int. */
static value to_integer_below(value number, double limit, const char *type)
{
    if (is_nil(number))
        error_raise(error_type, "no implicit conversion of nil into Integer");
    if (!is_float(number))
        return is_integer(number) ? number : convert_to_integer(number);
    double real = float_value(number);
    if (isnan(real))
        error_raise(error_range, "float NaN out of range of %s", type);
    if (isinf(real))
        error_raise(error_range, "float %sInf out of range of %s", real < 0 ? "-" : "", type);
    if (real < -0x1p63 || real >= limit)
        error_raise(error_range, "float %.10g out of range of %s", real, type);
    return integer_from_double(real);
}

CAPI long rb_num2long(value number)
{
    return convert_to_long(number);
}

CAPI unsigned long rb_num2ulong(value number)
{
    return integer_to_word(to_integer_below(number, 0x1p64, "integer"), false, "unsigned long");
}

CAPI long long rb_num2ll(value number)
{
    if (is_fixnum(number))
        return fixnum_value(number);
    if (is_nil(number))
        error_raise(error_type, "no implicit conversion from nil");
    if (is_string(number) || is_nil_or_boolean(number))
        error_raise(error_type, "no implicit conversion from %s", is_string(number) ? "string" : "boolean");
    return (long long)integer_to_word(to_integer_below(number, 0x1p63, "long long"), true, "long long");
}

CAPI unsigned long long rb_num2ull(value number)
{
    return integer_to_word(to_integer_below(number, 0x1p64, "unsigned long long"), false, "unsigned long long");
}

CAPI long rb_big2long(value integer)
{
    return (long)integer_to_word(integer, true, "long");
}

CAPI unsigned long rb_big2ulong(value integer)
{
    return integer_to_word(integer, false, "unsigned long");
}

CAPI long long rb_big2ll(value integer)
{
    return (long long)integer_to_word(integer, true, "long long");
}

CAPI unsigned long long rb_big2ull(value integer)
{
    return integer_to_word(integer, false, "unsigned long long");
}

static _Noreturn void raise_too_wide(value integer, const char *type)
{
    error_raise(error_range, "integer %V too %s to convert to '%s'", integer,
                integer_sign(integer) < 0 ? "small" : "big", type);
}

CAPI _Noreturn void rb_out_of_int(long number)
{
    raise_too_wide(integer_from_long(number), "int");
}

static inline long to_signed(value number, long minimum, long maximum, const char *type)
{
    long wide = convert_to_long(number);
    if (UNLIKELY(wide < minimum || wide > maximum))
        raise_too_wide(integer_from_long(wide), type);
    return wide;
}

static inline unsigned long to_unsigned(value number, long minimum, long maximum, const char *type)
{
    value integer = LIKELY(is_fixnum(number)) ? number : to_integer_below(number, 0x1p64, "integer");
    if (LIKELY(is_fixnum(integer) && fixnum_value(integer) >= minimum && fixnum_value(integer) <= maximum))
        return (unsigned long)fixnum_value(integer);
    rb_big2ulong(integer); /* Its error comes first. */
    raise_too_wide(integer, type);
}

CAPI long rb_num2int(value number)
{
    return to_signed(number, INT_MIN, INT_MAX, "int");
}

CAPI long rb_fix2int(value number)
{
    return to_signed(number, INT_MIN, INT_MAX, "int");
}

CAPI unsigned long rb_num2uint(value number)
{
    return to_unsigned(number, INT_MIN, UINT_MAX, "unsigned int");
}

CAPI unsigned long rb_fix2uint(value number)
{
    return rb_num2uint(number);
}

CAPI short rb_num2short(value number)
{
    return (short)to_signed(number, SHRT_MIN, SHRT_MAX, "short");
}

CAPI short rb_fix2short(value number)
{
    return rb_num2short(number);
}

CAPI unsigned short rb_num2ushort(value number)
{
    return (unsigned short)to_unsigned(number, SHRT_MIN, USHRT_MAX, "unsigned short");
}

CAPI unsigned short rb_fix2ushort(value number)
{
    return rb_num2ushort(number);
}

CAPI value rb_num2fix(value number)
{
    long wide = convert_to_long(number);
    if (!fits_fixnum(wide))
        error_raise(error_range, "integer %ld out of range of fixnum", wide);
    return fixnum(wide);
}

CAPI double rb_float_value(value number)
{
    return float_value(number);
}

CAPI double rb_num2dbl(value number)
{
    return convert_to_double(number);
}

CAPI double rb_big2dbl(value integer)
{
    return integer_to_double(integer);
}

/* Text */

CAPI value rb_str_to_inum(value string, int base, int is_strict)
{
    string = string_argument(string);
    if (is_strict && memchr(string_bytes(string), '\0', (size_t)string_length(string)))
        error_raise(error_argument, "string contains null byte");
    conversion_check_encoding(string);
    value integer = integer_parse(string_bytes(string), string_length(string), base, is_strict);
    if (is_nil(integer))
        conversion_raise_invalid(string, "Integer");
    return integer;
}

CAPI value rb_cstr_to_inum(const char *text, int base, int is_strict)
{
    value integer = integer_parse(text, (long)strlen(text), base, is_strict);
    if (is_nil(integer))
        conversion_raise_invalid(string_from_text(text), "Integer");
    return integer;
}

CAPI value rb_str2inum(value string, int base)
{
    return rb_str_to_inum(string, base, base == 0);
}

CAPI value rb_cstr2inum(const char *text, int base)
{
    return rb_cstr_to_inum(text, base, base == 0);
}

CAPI double rb_str_to_dbl(value string, int is_strict)
{
    string = string_argument(string);
    conversion_check_encoding(string);
    value number = float_parse(string_bytes(string), string_length(string), is_strict);
    if (is_nil(number))
        conversion_raise_invalid(string, "Float");
    return float_value(number);
}

CAPI double rb_cstr_to_dbl(const char *text, int is_strict)
{
    value number = text ? float_parse(text, (long)strlen(text), is_strict) : float_new(0);
    if (is_nil(number))
        conversion_raise_invalid(string_from_text(text), "Float");
    return float_value(number);
}

CAPI value rb_big2str(value integer, int base)
{
    if (base < 2 || base > 36)
        error_raise(error_argument, "invalid radix %d", base);
    return integer_to_string(integer, base);
}

CAPI value rb_fix2str(value integer, int base)
{
    return rb_big2str(integer, base);
}

/* From other objects */

CAPI value rb_Integer(value object)
{
    return conversion_to_integer(object);
}

CAPI value rb_Float(value object)
{
    return conversion_to_float(object);
}

CAPI value rb_to_int(value object)
{
    return convert_to_integer(object);
}

CAPI value rb_check_to_integer(value object, const char *method)
{
    value integer = is_integer(object) ? object : call_if_responds(object, symbol_intern(method), ARGUMENTS());
    return is_integer(integer) ? integer : VALUE_NIL;
}

CAPI value rb_check_to_int(value object)
{
    return rb_check_to_integer(object, "to_int");
}

CAPI value rb_to_float(value object)
{
    if (!is_numeric(object))
        error_raise(error_type, "can't convert %K into Float", object);
    return conversion_to_float(object);
}

CAPI value rb_check_to_float(value object)
{
    return is_numeric(object) ? try_convert_to_class(object, class_float, SYM("to_f")) : VALUE_NIL;
}
