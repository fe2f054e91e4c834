/* Finite BigDecimals from and to text. */
#include <math.h>
#include <stdio.h>

#include "vm/core/numeric/numeric.h"
#include "vm/ext/bigdecimal/decimal.h"

struct reader {
    const char *cursor;
    const char *end;
};

/* Digits, with single underscores between them. */
struct run {
    const char *start;
    const char *end;
    long count;
};

static bool at_digit(const struct reader *reader, long ahead)
{
    return reader->end - reader->cursor > ahead && reader->cursor[ahead] >= '0' && reader->cursor[ahead] <= '9';
}

static bool take(struct reader *reader, char wanted)
{
    bool found = reader->cursor < reader->end && *reader->cursor == wanted;
    reader->cursor += found;
    return found;
}

static void skip_spaces(struct reader *reader)
{
    while (reader->cursor < reader->end &&
           (*reader->cursor == ' ' || (*reader->cursor >= '\t' && *reader->cursor <= '\r')))
        reader->cursor++;
}

static int take_sign(struct reader *reader)
{
    if (take(reader, '-'))
        return -1;
    take(reader, '+');
    return 1;
}

static struct run take_run(struct reader *reader)
{
    struct run run = {reader->cursor, NULL, 0};
    for (; at_digit(reader, 0); run.count++) {
        reader->cursor++;
        if (at_digit(reader, 1))
            take(reader, '_');
    }
    run.end = reader->cursor;
    return run;
}

/* The digits from `start` to `end`, whatever is between them. */
static value digits_value(const char *start, const char *end, long count, int direction)
{
    char *digits = count > DECIMAL_FIXNUM_DIGITS ? scratch_bytes(count + 1) : NULL;
    long number = 0;
    for (long length = 1; start < end; start++) {
        if (*start < '0' || *start > '9')
            continue;
        if (digits)
            digits[length++] = *start;
        else
            number = number * 10 + (*start - '0');
    }
    if (!digits)
        return fixnum(number * direction);
    digits[0] = direction < 0 ? '-' : '+';
    return integer_parse(digits, count + 1, 10, false);
}

static value take_exponent(struct reader *reader)
{
    struct reader ahead = *reader;
    if (!take(&ahead, 'e') && !take(&ahead, 'E') && !take(&ahead, 'd') && !take(&ahead, 'D'))
        return fixnum(0);
    int direction = take_sign(&ahead);
    struct run run = take_run(&ahead);
    if (run.count > 0)
        *reader = ahead;
    return digits_value(run.start, run.end, run.count, direction);
}

/* nil if there is no digit, or if it is strict and more follows. */
static value parse(const char *bytes, long length, bool strict)
{
    struct reader reader = {bytes, bytes + length};
    skip_spaces(&reader);
    int direction = take_sign(&reader);
    struct run whole = take_run(&reader);
    struct run fraction = take(&reader, '.') ? take_run(&reader) : (struct run){whole.end, whole.end, 0};
    if (whole.count + fraction.count == 0)
        return VALUE_NIL;
    value exponent = take_exponent(&reader);
    if (reader.cursor == whole.end)
        take(&reader, '_');
    skip_spaces(&reader);
    if (strict && reader.cursor < reader.end)
        return VALUE_NIL;
    value coefficient = digits_value(whole.start, fraction.end, whole.count + fraction.count, direction);
    value shift = integer_subtract(exponent, fixnum(fraction.count));
    if (!is_fixnum(shift))
        return CALL(decimal_class, "from_far_text", coefficient, shift, fixnum(direction));
    return decimal_new(coefficient, shift, direction);
}

static value parse_string(value text, bool strict)
{
    return parse(string_bytes(text), string_length(text), strict);
}

static value class_parse(value self, int argc, const value *argv)
{
    return parse_string(convert_to_string(argv[0]), is_truthy(argv[1]));
}

/* The fewest digits that identify it, but as in the gem a seventeenth is cut off. */
static value from_shortest(double number)
{
    value exact = parse_string(float_to_string(number), true);
    const struct decimal *decimal = decimal_of(exact);
    if (digits_count(decimal->coefficient) <= DECIMAL_FLOAT_DIGITS)
        return exact;
    return decimal_new(digits_drop(decimal->coefficient, fixnum(1), ROUND_DOWN), integer_add(decimal->shift, fixnum(1)),
                       1);
}

/* Finite, and to at most DECIMAL_FLOAT_DIGITS; 0 leaves the number of digits open. */
static value from_float(double number, long digits)
{
    if (digits == 0)
        return from_shortest(number);
    /* Ruby's rounds ties otherwise than the C library's. */
    value text = string_sprintf(string_from_text("%.*e"), 2, (value[]){fixnum(digits - 1), float_new(number)});
    return parse(string_bytes(text), string_length(text), true);
}

static value kernel_big_decimal(value self, int argc, const value *argv)
{
    long digits = argc == 2 && is_fixnum(argv[1]) ? fixnum_value(argv[1]) : argc == 1 ? 0 : -1;
    value result = VALUE_NIL;
    if (digits >= 0 && is_string(argv[0]))
        result = parse_string(argv[0], true);
    else if (digits >= 0 && is_integer(argv[0]))
        result = decimal_new(argv[0], fixnum(0), 1);
    else if (digits >= 0 && digits <= DECIMAL_FLOAT_DIGITS && is_float(argv[0]) && isfinite(float_value(argv[0])))
        result = from_float(float_value(argv[0]), digits);
    return is_nil(result) ? call_method(decimal_class, SYM("convert"), forwarded_arguments(argc, argv)) : result;
}

static void append_zeros(value text, long count)
{
    string_reserve(text, count);
    memset(string_bytes(text) + string_length(text), '0', count);
    string_set_length(text, string_length(text) + count);
}

static void append_plain(value text, value digits, long shift)
{
    long whole = shift < -string_length(digits) ? 0 : string_length(digits) + (shift < 0 ? shift : 0);
    string_append_bytes(text, whole > 0 ? string_bytes(digits) : "0", whole > 0 ? whole : 1);
    if (shift > 0)
        append_zeros(text, shift);
    string_append_text(text, shift >= 0 ? ".0" : ".");
    if (shift < -string_length(digits))
        append_zeros(text, -shift - string_length(digits));
    string_append_bytes(text, string_bytes(digits) + whole, string_length(digits) - whole);
}

/* Of a finite number. */
static value to_text(const struct decimal *decimal, bool is_plain)
{
    const long room_for_the_rest = 8;
    value digits = integer_to_string(digits_magnitude(decimal->coefficient), 10);
    value text = string_with_capacity(string_length(digits) + room_for_the_rest, ENCODING_US_ASCII);
    if (decimal_direction(decimal) < 0)
        string_append_text(text, "-");
    if (is_plain || decimal_is_zero(decimal)) {
        digits_check_count(digits_magnitude(decimal->shift));
        append_plain(text, digits, fixnum_value(decimal->shift));
        return text;
    }
    string_append_text(text, "0.");
    string_append(text, digits);
    string_append_text(text, "e");
    string_append(text, integer_to_string(integer_add(decimal->shift, fixnum(string_length(digits))), 10));
    return text;
}

static value method_to_s(value self, int argc, const value *argv)
{
    bool is_plain =
        argc > 0 && is_string(argv[0]) && string_length(argv[0]) == 1 && (*string_bytes(argv[0]) | ' ') == 'f';
    if (is_finite_decimal(self) && (argc == 0 || is_plain))
        return to_text(decimal_of(self), is_plain);
    return CALL(self, "laid_out", argc > 0 ? argv[0] : VALUE_NIL);
}

static value method_inspect(value self, int argc, const value *argv)
{
    value text = method_to_s(self, argc, argv);
    string_set_encoding(text, ENCODING_BINARY);
    return text;
}

static const struct builtin methods[] = {
    {"to_s", method_to_s, 0, 1, 0},
    {"inspect", method_inspect, 0, 0, 0},
    {"text", method_to_s, 0, 1, BUILTIN_PRIVATE}, /* Active Support replaces to_s. */
    {0},
};

static const struct builtin singleton_methods[] = {{"__parse", class_parse, 2, 2, 0}, {0}};
static const struct builtin functions[] = {{"BigDecimal", kernel_big_decimal, 1, 3, 0}, {0}};

void decimal_define_text(void)
{
    define_methods(decimal_class, methods);
    define_singleton_methods(decimal_class, singleton_methods);
    define_module_functions(module_kernel, functions);
}
