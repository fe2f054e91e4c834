/* Explicit conversions to numbers: Kernel#Integer and #Float, and what #Rational and #Complex share with them. */
#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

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
    error_raise(error_argument, "invalid value for %s(): %I", function, string);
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
