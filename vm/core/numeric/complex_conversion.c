/* Complex numbers to and from text and real numbers, and Kernel#Complex. */
#include "vm/core/numeric/internal.h"
#include "vm/core/numeric/numeric.h"

static value append_parts(value text, value number, value (*show)(value))
{
    value imaginary = complex_of(number)->imaginary;
    bool negative = is_float(imaginary) ? signbit(float_value(imaginary)) && !isnan(float_value(imaginary))
                                        : numeric_is_negative(imaginary);
    string_append(text, show(complex_of(number)->real));
    string_append_text(text, negative ? "-" : "+");
    string_append(text, show(CALL(imaginary, "abs")));
    char last = string_bytes(text)[string_length(text) - 1];
    string_append_text(text, last >= '0' && last <= '9' ? "i" : "*i");
    return text;
}

static value complex_to_s(value self, int argc, const value *argv)
{
    return append_parts(string_new("", 0, ENCODING_US_ASCII), self, value_to_s);
}

static value complex_inspect(value self, int argc, const value *argv)
{
    value text = append_parts(string_new("(", 1, ENCODING_US_ASCII), self, value_inspect);
    string_append_text(text, ")");
    return text;
}

static value only_real_part(value self, const char *target)
{
    if (is_float(complex_of(self)->imaginary) || !numeric_is_zero(complex_of(self)->imaginary))
        error_raise(error_range, "can't convert %V into %s", self, target);
    return complex_of(self)->real;
}

static value complex_to_i(value self, int argc, const value *argv)
{
    return CALL(only_real_part(self, "Integer"), "to_i");
}

static value complex_to_f(value self, int argc, const value *argv)
{
    return CALL(only_real_part(self, "Float"), "to_f");
}

static value complex_to_r(value self, int argc, const value *argv)
{
    bool on_real_axis = numeric_is_zero(complex_of(self)->imaginary);
    return CALL(on_real_axis ? complex_of(self)->real : only_real_part(self, "Rational"), "to_r");
}

static value complex_rationalize(value self, int argc, const value *argv)
{
    return call_method(only_real_part(self, "Rational"), SYM("rationalize"), forwarded_arguments(argc, argv));
}

static value require_real(value number)
{
    if (is_complex(number) && numeric_is_zero(complex_of(number)->imaginary))
        return complex_of(number)->real;
    if (!numeric_is_real(number))
        error_raise(error_type, "not a real");
    return number;
}

static value complex_class_rectangular(value self, int argc, const value *argv)
{
    value real = require_real(argv[0]);
    return complex_new(real, argc > 1 ? require_real(argv[1]) : fixnum(0));
}

static value complex_class_polar(value self, int argc, const value *argv)
{
    value magnitude = require_real(argv[0]);
    return complex_from_polar(magnitude, argc > 1 ? require_real(argv[1]) : fixnum(0));
}

/* A signed Integer, Float or fraction, or nil. */
static value scan_real(const char **cursor, const char *end)
{
    bool negative;
    const char *start = parse_skip_sign(*cursor, end, &negative);
    const char *whole_end = parse_skip_digits(start, end);
    const char *stop = parse_skip_float(start, end, 10);
    if (stop == start)
        return VALUE_NIL;
    value number = stop == whole_end ? integer_parse(*cursor, stop - *cursor, 10, false)
                                     : float_parse(*cursor, stop - *cursor, false);
    if (stop < end && *stop == '/' && parse_skip_digits(stop + 1, end) > stop + 1) {
        stop = parse_skip_digits(stop + 1, end);
        number = CALL(string_new(*cursor, stop - *cursor, ENCODING_US_ASCII), "to_r");
    }
    *cursor = stop;
    return number;
}

/* A signed number followed by the imaginary unit, or the unit alone; otherwise nil. */
static value scan_imaginary(const char **cursor, const char *end)
{
    const char *stop = *cursor;
    value number = scan_real(&stop, end);
    if (is_nil(number)) {
        bool negative;
        stop = parse_skip_sign(stop, end, &negative);
        number = fixnum(negative ? -1 : 1);
    }
    if (stop == end || ((*stop | 0x20) != 'i' && (*stop | 0x20) != 'j'))
        return VALUE_NIL;
    *cursor = stop + 1;
    return number;
}

static value scan_complex(const char **cursor, const char *end)
{
    value imaginary = scan_imaginary(cursor, end);
    if (!is_nil(imaginary))
        return complex_new(fixnum(0), imaginary);
    value real = scan_real(cursor, end);
    if (is_nil(real))
        return VALUE_NIL;
    if (*cursor < end && **cursor == '@') {
        const char *stop = *cursor + 1;
        value angle = scan_real(&stop, end);
        if (!is_nil(angle)) {
            *cursor = stop;
            return complex_from_polar(real, angle);
        }
    }
    if (*cursor < end && (**cursor == '+' || **cursor == '-'))
        imaginary = scan_imaginary(cursor, end);
    return complex_new(real, is_nil(imaginary) ? fixnum(0) : imaginary);
}

static value parse_complex(value string, bool strict)
{
    conversion_check_encoding(string);
    if (strict && memchr(string_bytes(string), '\0', string_length(string)))
        error_raise(error_argument, "string contains null byte");
    const char *end = string_bytes(string) + string_length(string);
    const char *cursor = parse_skip_spaces(string_bytes(string), end);
    value number = scan_complex(&cursor, end);
    if (strict && (is_nil(number) || parse_skip_spaces(cursor, end) != end))
        conversion_raise_invalid(string, "convert");
    return is_nil(number) ? complex_new(fixnum(0), fixnum(0)) : number;
}

static value string_to_c(value self, int argc, const value *argv)
{
    return parse_complex(self, false);
}

static value nil_to_c(value self, int argc, const value *argv)
{
    return complex_new(fixnum(0), fixnum(0));
}

static value simplify_operand(value operand)
{
    if (is_nil(operand))
        error_raise(error_type, "can't convert nil into Complex");
    if (is_string(operand))
        operand = parse_complex(operand, true);
    return is_complex(operand) && is_exact_zero(complex_of(operand)->imaginary) ? complex_of(operand)->real : operand;
}

static value to_complex(int argc, const value *argv, bool raising)
{
    value real = simplify_operand(argv[0]);
    if (argc == 1 && is_numeric(real))
        return numeric_is_real(real) ? complex_new(real, fixnum(0)) : real;
    if (argc == 1) {
        value converted = try_convert_to_class(real, class_complex, SYM("to_c"));
        if (is_nil(converted))
            error_raise(error_type, "can't convert %K into Complex", real);
        return converted;
    }
    value imaginary = simplify_operand(argv[1]);
    if (is_complex(real) && is_exact_zero(imaginary))
        return real;
    if (!is_numeric(real) || !is_numeric(imaginary))
        error_raise(error_type, "not a real");
    if (numeric_is_real(real) && numeric_is_real(imaginary))
        return complex_new(real, imaginary);
    return CALL(real, "+", CALL(imaginary, "*", complex_new(fixnum(0), fixnum(1))));
}

static value kernel_complex(value self, int argc, const value *argv)
{
    return conversion_run(to_complex, argc, argv, 2);
}

static const struct builtin methods[] = {
    {"to_s", complex_to_s, 0, 0, 0},
    {"inspect", complex_inspect, 0, 0, 0},
    {"to_i", complex_to_i, 0, 0, 0},
    {"to_f", complex_to_f, 0, 0, 0},
    {"to_r", complex_to_r, 0, 0, 0},
    {"rationalize", complex_rationalize, 0, 1, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"rect", complex_class_rectangular, 1, 2, 0},
    {"rectangular", complex_class_rectangular, 1, 2, 0},
    {"polar", complex_class_polar, 1, 2, 0},
    {0},
};

static const struct builtin string_methods[] = {{"to_c", string_to_c, 0, 0, 0}, {0}};
static const struct builtin nil_methods[] = {{"to_c", nil_to_c, 0, 0, BUILTIN_LEAF}, {0}};
static const struct builtin functions[] = {{"Complex", kernel_complex, 1, 3, 0}, {0}};

void complex_conversion_initialize(void)
{
    define_methods(class_complex, methods);
    define_singleton_methods(class_complex, singleton_methods);
    define_methods(class_string, string_methods);
    define_methods(class_nil, nil_methods);
    define_module_functions(module_kernel, functions);
}
