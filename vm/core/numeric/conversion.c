/* Any object as a C number, and Kernel#Integer and #Float. */
#include "vm/core/numeric/internal.h"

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

static bool is_nil_or_boolean(value object)
{
    return !is_truthy(object) || object == VALUE_TRUE;
}

/* By to_f and the like, whose errors are worded differently from those of implicit conversions. */
static value convert_explicitly(value object, value klass, value method)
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

void conversion_check_encoding(value string)
{
    int encoding = string_encoding(string);
    if (!encoding_is_ascii_compatible(encoding))
        error_raise(constant_get(class_encoding, SYM("CompatibilityError"), CONSTANT_OWN),
                    "ASCII incompatible encoding: %s", encoding_name(encoding));
}

void conversion_raise_invalid(value string, const char *function)
{
    bool is_for_float = strcmp(function, "Float") == 0;
    if (is_for_float && memchr(string_bytes(string), '\0', string_length(string)))
        error_raise(error_argument, "string for Float contains null byte");
    error_raise(error_argument, "invalid value for %s(): %V", function, string_inspect(string));
}

struct attempt {
    conversion_function convert;
    int argc;
    const value *argv;
};

static value run_quietly(void *data)
{
    struct attempt *attempt = data;
    return attempt->convert(attempt->argc, attempt->argv, false);
}

static value attempt(conversion_function convert, int argc, const value *argv)
{
    value exception;
    value result = error_rescue(run_quietly, &(struct attempt){convert, argc, argv}, error_standard, &exception);
    return is_nil(exception) ? result : VALUE_NIL;
}

value conversion_run(conversion_function convert, int argc, const value *argv, int maximum)
{
    value raising = VALUE_UNDEFINED;
    if (keywords_given())
        keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("exception")}, &raising);
    arguments_check_count(argc, 1, maximum);
    if (is_undefined(raising) || raising == VALUE_TRUE)
        return convert(argc, argv, true);
    if (raising != VALUE_FALSE)
        error_raise(error_argument, "expected true or false as exception: %I", raising);
    return attempt(convert, argc, argv);
}

static value integer_from_text(value string, int base, bool raising)
{
    conversion_check_encoding(string);
    value integer = integer_parse(string_bytes(string), string_length(string), base, true);
    if (is_nil(integer) && raising)
        conversion_raise_invalid(string, "Integer");
    return integer;
}

static value call_to_int(int argc, const value *argv, bool raising)
{
    return call_if_responds(argv[0], SYM("to_int"), ARGUMENTS());
}

value conversion_try_to_int(value object)
{
    value integer = attempt(call_to_int, 1, &object);
    return is_integer(integer) ? integer : VALUE_NIL;
}

static value to_integer(int argc, const value *argv, bool raising)
{
    value object = argv[0];
    value base = argc > 1 && !is_nil(argv[1]) ? convert_to_integer(argv[1]) : VALUE_NIL;
    if (!is_nil(base)) {
        value string = try_convert_to_string(object);
        if (is_nil(string))
            error_raise(error_argument, "base specified for non string value");
        return integer_from_text(string, convert_to_int(base), raising);
    }
    if (is_integer(object))
        return object;
    if (is_float(object))
        return integer_from_double(float_value(object));
    if (is_string(object))
        return integer_from_text(object, 0, raising);
    if (is_nil(object))
        error_raise(error_type, "can't convert nil into Integer");
    value integer = conversion_try_to_int(object);
    if (!is_nil(integer))
        return integer;
    value string = try_convert_to_string(object);
    if (!is_nil(string))
        return integer_from_text(string, 0, raising);
    return convert_explicitly(object, class_integer, SYM("to_i"));
}

static value to_float(int argc, const value *argv, bool raising)
{
    value object = argv[0];
    if (is_float(object))
        return object;
    if (is_integer(object))
        return float_new(integer_to_double(object));
    if (is_nil_or_boolean(object))
        error_raise(error_type, "can't convert %K into Float", object);
    value string = is_numeric(object) ? VALUE_NIL : try_convert_to_string(object);
    if (is_nil(string))
        return convert_explicitly(object, class_float, SYM("to_f"));
    conversion_check_encoding(string);
    value number = float_parse(string_bytes(string), string_length(string), true);
    if (is_nil(number) && raising)
        conversion_raise_invalid(string, "Float");
    return number;
}

value conversion_to_integer(value object)
{
    return to_integer(1, &object, true);
}

value conversion_to_float(value object)
{
    return to_float(1, &object, true);
}

value conversion_to_rational(value object)
{
    return is_rational(object) ? object : convert_explicitly(object, class_rational, SYM("to_r"));
}

static value kernel_integer(value self, int argc, const value *argv)
{
    return conversion_run(to_integer, argc, argv, 2);
}

static value kernel_float(value self, int argc, const value *argv)
{
    return conversion_run(to_float, argc, argv, 1);
}

static const struct builtin functions[] = {
    {"Integer", kernel_integer, 1, 3, 0},
    {"Float", kernel_float, 1, 2, 0},
    {0},
};

void conversion_initialize(void)
{
    define_module_functions(module_kernel, functions);
}
