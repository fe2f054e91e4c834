/* The BigDecimal class: making numbers, and their fields. */
#include "vm/ext/bigdecimal/decimal.h"

#include "vm/core/load/load.h"
#include "vm/data/shape.h"

value decimal_class;
uint32_t decimal_shape;

/* Until some fiber sets a limit or a way of rounding, no operation need look them up. */
static bool has_custom_limit;
static bool has_custom_rounding;

static value positive_zero;
static value negative_zero;

long decimal_limit(void)
{
    return has_custom_limit ? convert_to_long(CALL(decimal_class, "limit")) : 0;
}

enum decimal_rounding decimal_rounding(void)
{
    return has_custom_rounding ? convert_to_int(CALL(decimal_class, "__rounding")) : ROUND_HALF_UP;
}

static value build(long sign, value coefficient, value shift)
{
    struct decimal *decimal = object_cell_new(TYPE_OPAQUE_OBJECT, decimal_shape, sizeof *decimal);
    decimal->object.header.flags |= FLAG_FROZEN;
    decimal->sign = fixnum(sign);
    decimal->coefficient = coefficient;
    decimal->shift = shift;
    return (value)decimal;
}

value decimal_new(value coefficient, value shift, int direction)
{
    if (coefficient == fixnum(0))
        return direction < 0 ? negative_zero : positive_zero;
    long zeros = 0;
    coefficient = digits_without_zeros(coefficient, &zeros);
    shift = zeros > 0 ? integer_add(shift, fixnum(zeros)) : shift;
    value result =
        build(integer_compare(coefficient, fixnum(0)) < 0 ? -DECIMAL_FINITE : DECIMAL_FINITE, coefficient, shift);
    /* The range of exponents is twice that of fixnums. */
    return LIKELY(is_fixnum(shift)) ? result : CALL(result, "within_range");
}

value decimal_exponent(const struct decimal *decimal)
{
    return integer_add(decimal->shift, fixnum(digits_count(decimal->coefficient)));
}

static value class_special(value self, int argc, const value *argv)
{
    return build(convert_to_int(argv[0]), fixnum(0), fixnum(0));
}

static value class_finite(value self, int argc, const value *argv)
{
    return decimal_new(convert_to_integer(argv[0]), convert_to_integer(argv[1]), convert_to_int(argv[2]) < 0 ? -1 : 1);
}

static value class_power(value self, int argc, const value *argv)
{
    return digits_power(digits_magnitude(convert_to_integer(argv[0])));
}

static value class_note_mode(value self, int argc, const value *argv)
{
    has_custom_limit |= argv[0] == SYM("limit");
    has_custom_rounding |= argv[0] == SYM("rounding");
    return VALUE_NIL;
}

static value method_digit_count(value self, int argc, const value *argv)
{
    return fixnum(digits_count(decimal_of(self)->coefficient));
}

static value method_exponent(value self, int argc, const value *argv)
{
    return decimal_exponent(decimal_of(self));
}

static value method_hash(value self, int argc, const value *argv)
{
    const struct decimal *decimal = decimal_of(self);
    uint64_t code = keyed_hash_combine(hash_code_of(decimal->coefficient), hash_code_of(decimal->shift));
    return hash_code_to_integer(code + decimal->sign);
}

static const struct builtin methods[] = {
    {"n_significant_digits", method_digit_count, 0, 0, 0},
    {"exponent", method_exponent, 0, 0, 0},
    {"hash", method_hash, 0, 0, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"__special", class_special, 1, 1, 0},
    {"__finite", class_finite, 3, 3, 0},
    {"__power", class_power, 1, 1, 0},
    {"__note_mode", class_note_mode, 1, 1, 0},
    {0},
};

static void define_field(value name, enum visibility visibility)
{
    struct method *reader = method_new(METHOD_FIELD_READER);
    reader->body.field = name;
    method_add(decimal_class, name, reader, visibility);
}

void bigdecimal_initialize(void)
{
    decimal_class = class_define(class_object, "BigDecimal", class_numeric);
    decimal_shape = shape_with_fields(decimal_class, 3, (value[]){SYM("sign"), SYM("coefficient"), SYM("shift")});
    /* So every instance has been made by `build`. */
    class_set_allocator(decimal_class, NULL);
    define_field(SYM("sign"), VISIBILITY_PUBLIC);
    define_field(SYM("coefficient"), VISIBILITY_PROTECTED);
    define_field(SYM("shift"), VISIBILITY_PROTECTED);
    define_methods(decimal_class, methods);
    define_singleton_methods(decimal_class, singleton_methods);
    gc_add_root(&positive_zero);
    gc_add_root(&negative_zero);
    positive_zero = build(DECIMAL_ZERO, fixnum(0), fixnum(0));
    negative_zero = build(-DECIMAL_ZERO, fixnum(0), fixnum(0));
    digits_initialize();
    decimal_define_arithmetic();
    decimal_define_text();
    feature_require(string_from_text("bigdecimal/number"));
}
