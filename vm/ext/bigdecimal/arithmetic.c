/* Arithmetic, comparison and rounding of finite BigDecimals. Each method hands what else it meets to one in Ruby. */
#include "vm/ext/bigdecimal/decimal.h"

typedef value (*operation)(const struct decimal *left, const struct decimal *right, long digits);

static value negated(value integer)
{
    return integer_subtract(fixnum(0), integer);
}

/* With at most `digits` significant digits, unless that is 0. */
static value rounded(value coefficient, value shift, long digits, int direction)
{
    long excess = digits == 0 ? 0 : digits_count(coefficient) - digits;
    if (excess <= 0)
        return decimal_new(coefficient, shift, direction);
    return decimal_new(digits_drop(coefficient, fixnum(excess), decimal_rounding()), integer_add(shift, fixnum(excess)),
                       1);
}

/* The coefficient that the number has at a shift no greater than its own. */
static value coefficient_at(const struct decimal *decimal, value shift)
{
    if (decimal_is_zero(decimal) || decimal->shift == shift)
        return decimal->coefficient;
    return integer_multiply(decimal->coefficient, digits_power(integer_subtract(decimal->shift, shift)));
}

static value lesser(value left, value right)
{
    return integer_compare(left, right) <= 0 ? left : right;
}

static value common_shift(const struct decimal *left, const struct decimal *right)
{
    if (decimal_is_zero(left) || decimal_is_zero(right))
        return decimal_is_zero(left) ? right->shift : left->shift;
    return lesser(left->shift, right->shift);
}

/* A term that lies wholly below both the other and the digits wanted affects the rounding only by its sign, so it is
 * replaced by one that is quick to add. */
static void shorten_term(struct decimal *small, const struct decimal *large, long digits)
{
    value floor = lesser(large->shift, integer_subtract(decimal_exponent(large), integer_from_long(digits)));
    floor = integer_subtract(floor, fixnum(2));
    if (integer_compare(decimal_exponent(small), floor) > 0)
        return;
    small->coefficient = fixnum(decimal_direction(small));
    small->shift = floor;
}

static value sum(const struct decimal *left, const struct decimal *right, long digits)
{
    struct decimal first = *left;
    struct decimal second = *right;
    digits = digits == 0 ? decimal_limit() : digits;
    if (digits > 0 && !decimal_is_zero(left) && !decimal_is_zero(right)) {
        shorten_term(&first, right, digits);
        shorten_term(&second, left, digits);
    }
    value shift = common_shift(&first, &second);
    value total = integer_add(coefficient_at(&first, shift), coefficient_at(&second, shift));
    return rounded(total, shift, digits, decimal_direction(left) < 0 && decimal_direction(right) < 0 ? -1 : 1);
}

static value difference(const struct decimal *left, const struct decimal *right, long digits)
{
    struct decimal opposite = *right;
    opposite.sign = negated(right->sign);
    opposite.coefficient = negated(right->coefficient);
    return sum(left, &opposite, digits);
}

static value product(const struct decimal *left, const struct decimal *right, long digits)
{
    return rounded(integer_multiply(left->coefficient, right->coefficient), integer_add(left->shift, right->shift),
                   digits == 0 ? decimal_limit() : digits, decimal_direction(left) * decimal_direction(right));
}

/* BigDecimal#precision: with the zeros on either side of the point. */
static long precision(const struct decimal *decimal)
{
    long exponent = convert_to_long(decimal_exponent(decimal));
    long shift = convert_to_long(decimal->shift);
    return (exponent > 0 ? exponent : 0) - (shift < 0 ? shift : 0);
}

static long quotient_digits(const struct decimal *left, const struct decimal *right)
{
    long digits = precision(left) > precision(right) ? precision(left) : precision(right);
    digits = digits > FIXNUM_MAX ? FIXNUM_MAX : digits;
    digits = (digits > DECIMAL_FLOAT_DIGITS ? digits : DECIMAL_FLOAT_DIGITS) + DECIMAL_FLOAT_DIGITS;
    long limit = decimal_limit();
    return limit > 0 && limit < digits ? limit : digits;
}

/* Neither is zero. */
static value quotient(const struct decimal *left, const struct decimal *right, long digits)
{
    digits = digits == 0 ? quotient_digits(left, right) : digits;
    long extra = 1 + digits_count(right->coefficient) - digits_count(left->coefficient);
    value places = integer_add(integer_from_long(digits), fixnum(extra));
    places = integer_compare(places, fixnum(0)) > 0 ? places : fixnum(0);
    value dividend = integer_multiply(digits_magnitude(left->coefficient), digits_power(places));
    value divisor = digits_magnitude(right->coefficient);
    /* One more digit stands for the rest, so that a tie is told from a little more than one. */
    value magnitude = integer_add(integer_multiply(integer_divide(dividend, divisor), fixnum(10)),
                                  fixnum(integer_modulo(dividend, divisor) != fixnum(0)));
    value shift = integer_subtract(integer_subtract(left->shift, right->shift), integer_add(places, fixnum(1)));
    return rounded(decimal_direction(left) == decimal_direction(right) ? magnitude : negated(magnitude), shift, digits,
                   1);
}

/* The argument as a finite BigDecimal, or NULL unless it and the receiver are finite and need no coercion. */
static const struct decimal *finite_operand(value self, value other)
{
    if (!is_finite_decimal(self))
        return NULL;
    if (is_integer(other))
        return decimal_of(decimal_new(other, fixnum(0), 1));
    return is_finite_decimal(other) ? decimal_of(other) : NULL;
}

/* The arguments are the other number and perhaps a count of digits, which Ruby has checked. */
static value calculate(value self, operation finite, value otherwise, int argc, const value *argv)
{
    const struct decimal *other = finite_operand(self, argv[0]);
    value digits = argc > 1 ? argv[1] : fixnum(0);
    if (!other || (finite == quotient && (decimal_is_zero(decimal_of(self)) || decimal_is_zero(other))))
        return call_method(self, otherwise, ARGUMENTS(argv[0], digits));
    return finite(decimal_of(self), other, convert_to_long(digits));
}

static value method_add_to(value self, int argc, const value *argv)
{
    return calculate(self, sum, SYM("unusual_sum"), argc, argv);
}

static value method_subtract(value self, int argc, const value *argv)
{
    return calculate(self, difference, SYM("unusual_difference"), argc, argv);
}

static value method_multiply(value self, int argc, const value *argv)
{
    return calculate(self, product, SYM("unusual_product"), argc, argv);
}

static value method_divide(value self, int argc, const value *argv)
{
    return calculate(self, quotient, SYM("unusual_quotient"), argc, argv);
}

static int order(const struct decimal *left, const struct decimal *right)
{
    if (left->sign != right->sign || left->shift == right->shift)
        return integer_compare(left->coefficient, right->coefficient);
    bool are_near = is_fixnum(left->shift) && is_fixnum(right->shift) &&
                    labs(fixnum_value(left->shift) - fixnum_value(right->shift)) <= DECIMAL_FIXNUM_DIGITS;
    int by_size = are_near ? 0 : integer_compare(decimal_exponent(left), decimal_exponent(right));
    if (by_size != 0)
        return by_size * decimal_direction(left);
    value shift = lesser(left->shift, right->shift);
    return integer_compare(coefficient_at(left, shift), coefficient_at(right, shift));
}

static value method_compare(value self, int argc, const value *argv)
{
    const struct decimal *other = finite_operand(self, argv[0]);
    if (!other)
        return CALL(self, "unusual_order", argv[0]);
    int result = order(decimal_of(self), other);
    return fixnum((result > 0) - (result < 0));
}

#define RELATION(name, sign) \
    static value name(value self, int argc, const value *argv) \
    { \
        const struct decimal *other = finite_operand(self, argv[0]); \
        return other ? boolean(order(decimal_of(self), other) sign 0) \
                     : CALL(self, "unusual_relation", SYM(#sign), argv[0]); \
    }

RELATION(method_equal, ==)
RELATION(method_less, <)
RELATION(method_at_most, <=)
RELATION(method_greater, >)
RELATION(method_at_least, >=)

/* CRuby keeps digits in words of nine, and gives zero when the place lies before the number's first word. */
static bool is_before_first_word(const struct decimal *decimal, value places)
{
    const long word = 9;
    value words = integer_divide(integer_add(decimal_exponent(decimal), fixnum(word - 1)), fixnum(word));
    return integer_compare(integer_add(places, integer_multiply(words, fixnum(word))), fixnum(0)) < 0;
}

static value at_places(value self, value places, enum decimal_rounding rounding)
{
    const struct decimal *decimal = decimal_of(self);
    if (!is_finite_decimal(self))
        return CALL(self, "checked");
    value excess = negated(integer_add(decimal->shift, places));
    if (decimal_is_zero(decimal) || integer_compare(excess, fixnum(0)) <= 0)
        return self;
    if (rounding == ROUND_UP && is_before_first_word(decimal, places))
        rounding = ROUND_DOWN;
    return decimal_new(digits_drop(decimal->coefficient, excess, rounding), negated(places),
                       decimal_direction(decimal));
}

static value method_at_places(value self, int argc, const value *argv)
{
    return at_places(self, convert_to_integer(argv[0]),
                     is_nil(argv[1]) ? decimal_rounding() : (enum decimal_rounding)convert_to_int(argv[1]));
}

static value method_to_i(value self, int argc, const value *argv)
{
    const struct decimal *decimal = decimal_of(self);
    if (!is_finite_decimal(self))
        return CALL(self, "require_finite");
    if (integer_compare(decimal->shift, fixnum(0)) >= 0)
        return coefficient_at(decimal, fixnum(0));
    return digits_drop(decimal->coefficient, negated(decimal->shift), ROUND_DOWN);
}

/* Both coefficients at the lesser shift, and that shift. */
static value method_aligned_with(value self, int argc, const value *argv)
{
    const struct decimal *other = finite_operand(self, argv[0]);
    if (!other)
        error_raise(error_type, "only finite numbers can be aligned");
    value shift = common_shift(decimal_of(self), other);
    return ARRAY(coefficient_at(decimal_of(self), shift), coefficient_at(other, shift), shift);
}

static const struct builtin methods[] = {
    {"+", method_add_to, 1, 1, 0},
    {"-", method_subtract, 1, 1, 0},
    {"*", method_multiply, 1, 1, 0},
    {"/", method_divide, 1, 1, 0},
    {"<=>", method_compare, 1, 1, 0},
    {"==", method_equal, 1, 1, 0},
    {"===", method_equal, 1, 1, 0},
    {"eql?", method_equal, 1, 1, 0},
    {"<", method_less, 1, 1, 0},
    {"<=", method_at_most, 1, 1, 0},
    {">", method_greater, 1, 1, 0},
    {">=", method_at_least, 1, 1, 0},
    {"to_i", method_to_i, 0, 0, 0},
    {"to_int", method_to_i, 0, 0, 0},
    {"sum", method_add_to, 2, 2, BUILTIN_PRIVATE},
    {"difference", method_subtract, 2, 2, BUILTIN_PRIVATE},
    {"product", method_multiply, 2, 2, BUILTIN_PRIVATE},
    {"quotient", method_divide, 2, 2, BUILTIN_PRIVATE},
    {"at_places", method_at_places, 2, 2, BUILTIN_PRIVATE},
    {"aligned_with", method_aligned_with, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void decimal_define_arithmetic(void)
{
    define_methods(decimal_class, methods);
}
