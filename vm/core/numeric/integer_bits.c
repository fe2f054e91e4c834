/* Integer as a string of bits in two's complement. */
#include "vm/core/numeric/internal.h"

static value combine(value (*operation)(value, value), value left, value operator_name, value right)
{
    if (is_integer(right))
        return operation(left, right);
    return coercion_operate_on_bits(left, operator_name, right);
}

static value bits_and(value self, int argc, const value *argv)
{
    return combine(integer_and, self, SYM("&"), argv[0]);
}

static value bits_or(value self, int argc, const value *argv)
{
    return combine(integer_or, self, SYM("|"), argv[0]);
}

static value bits_xor(value self, int argc, const value *argv)
{
    return combine(integer_xor, self, SYM("^"), argv[0]);
}

static value bits_complement(value self, int argc, const value *argv)
{
    return integer_subtract(fixnum(-1), self);
}

static value shift(value integer, value left_by)
{
    if (LIKELY(is_fixnum(left_by)))
        return integer_shift(integer, fixnum_value(left_by));
    if (integer_sign(left_by) < 0 || integer == fixnum(0))
        return fixnum(integer_sign(integer) < 0 ? -1 : 0);
    error_raise(error_range, "shift width too big");
}

static value bits_shift_left(value self, int argc, const value *argv)
{
    return shift(self, is_fixnum(argv[0]) ? argv[0] : convert_to_integer(argv[0]));
}

static value bits_shift_right(value self, int argc, const value *argv)
{
    return shift(self, integer_negate(is_fixnum(argv[0]) ? argv[0] : convert_to_integer(argv[0])));
}

/* A negative length takes all the bits from `start` up. */
static value bit_field(value integer, value start, value length)
{
    value shifted = shift(integer, integer_negate(start));
    bool covers_all = integer_compare(length, fixnum(integer_magnitude_bits(shifted))) >= 0;
    if (integer_sign(length) < 0 || (covers_all && integer_sign(shifted) >= 0))
        return shifted;
    return integer_and(shifted, integer_subtract(shift(fixnum(1), length), fixnum(1)));
}

static value bit_range(value integer, const struct range *range)
{
    if (is_nil(range->end))
        return bit_field(integer, convert_to_integer(range->begin), fixnum(-1));
    value last = convert_to_integer(range->end);
    value end = is_truthy(range->exclusive) ? last : integer_add(last, fixnum(1));
    if (is_nil(range->begin)) {
        if (integer_sign(end) > 0 && bit_field(integer, fixnum(0), end) != fixnum(0))
            error_raise(error_argument, "The beginless range for Integer#[] results in infinity");
        return fixnum(0);
    }
    value start = convert_to_integer(range->begin);
    return bit_field(integer, start, integer_compare(start, last) > 0 ? fixnum(-1) : integer_subtract(end, start));
}

static value bits_at(value self, int argc, const value *argv)
{
    if (argc == 1 && is_range(argv[0]))
        return bit_range(self, range_of(argv[0]));
    value index = convert_to_integer(argv[0]);
    if (argc == 2)
        return bit_field(self, index, convert_to_integer(argv[1]));
    if (integer_sign(index) < 0)
        return fixnum(0);
    return fixnum(is_fixnum(index) ? integer_bit(self, fixnum_value(index)) : integer_sign(self) < 0);
}

static value bits_all(value self, int argc, const value *argv)
{
    value mask = convert_to_integer(argv[0]);
    return boolean(integer_compare(integer_and(self, mask), mask) == 0);
}

static value bits_any(value self, int argc, const value *argv)
{
    return boolean(integer_and(self, convert_to_integer(argv[0])) != fixnum(0));
}

static value bits_none(value self, int argc, const value *argv)
{
    return boolean(bits_any(self, argc, argv) == VALUE_FALSE);
}

static value bits_length(value self, int argc, const value *argv)
{
    return fixnum(integer_magnitude_bits(integer_sign(self) < 0 ? bits_complement(self, argc, argv) : self));
}

static value bits_size(value self, int argc, const value *argv)
{
    return fixnum(is_fixnum(self) ? (long)sizeof(long) : (integer_magnitude_bits(self) + 7) / 8);
}

static value bits_even(value self, int argc, const value *argv)
{
    return boolean(!(integer_low_bits(self) & 1));
}

static value bits_odd(value self, int argc, const value *argv)
{
    return boolean(integer_low_bits(self) & 1);
}

static const struct builtin methods[] = {
    {"&", bits_and, 1, 1, BUILTIN_LEAF},
    {"|", bits_or, 1, 1, BUILTIN_LEAF},
    {"^", bits_xor, 1, 1, BUILTIN_LEAF},
    {"~", bits_complement, 0, 0, BUILTIN_LEAF},
    {"<<", bits_shift_left, 1, 1, BUILTIN_LEAF},
    {">>", bits_shift_right, 1, 1, BUILTIN_LEAF},
    {"[]", bits_at, 1, 2, BUILTIN_LEAF},
    {"allbits?", bits_all, 1, 1, BUILTIN_LEAF},
    {"anybits?", bits_any, 1, 1, BUILTIN_LEAF},
    {"nobits?", bits_none, 1, 1, BUILTIN_LEAF},
    {"bit_length", bits_length, 0, 0, BUILTIN_LEAF},
    {"size", bits_size, 0, 0, BUILTIN_LEAF},
    {"even?", bits_even, 0, 0, BUILTIN_LEAF},
    {"odd?", bits_odd, 0, 0, BUILTIN_LEAF},
    {0},
};

void integer_bits_initialize(void)
{
    define_methods(class_integer, methods);
}
