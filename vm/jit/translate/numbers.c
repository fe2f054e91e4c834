/* The intrinsics of small integers and floats. A fixnum stays tagged, as 2n + 1. Comparing then needs no untagging,
 * adding only needs one tag taken off, and the machine's overflow is exactly the fixnum's. */
#include "vm/jit/translate/builder.h"

_Static_assert(FIXNUM_TAG == 1 && FIXNUM_SHIFT == 1, "this arithmetic is for fixnums of the form 2n + 1");

enum {
    LONGEST_SHIFT = 62
};

static struct node *less_one(struct node *fixnum)
{
    return node_arithmetic(ARITHMETIC_SUBTRACT, fixnum, ir_word(FIXNUM_TAG));
}

static struct node *with_tag(struct node *even)
{
    return node_arithmetic(ARITHMETIC_OR, even, ir_word(FIXNUM_TAG));
}

static void produce_fixnum(struct node *node)
{
    slot_produce(slot_of(node, MAY_FIXNUM));
}

static struct node *divide(enum arithmetic kind, struct node *left, struct node *right)
{
    int64_t divisor = ir_is_constant(right) ? fixnum_value((value)right->immediate) : 0;
    if (divisor > 0 && (divisor & (divisor - 1)) == 0) {
        if (kind == ARITHMETIC_MODULO)
            return node_arithmetic(ARITHMETIC_AND, left, ir_word((intptr_t)fixnum(divisor - 1)));
        return with_tag(node_arithmetic(ARITHMETIC_SHIFT_RIGHT, left, ir_word(__builtin_ctzl((uint64_t)divisor))));
    }
    guard_that(node_test_compare(right, IS_GREATER, ir_word((intptr_t)fixnum(0))), EXIT_range);
    return node_tag(node_arithmetic(kind, node_untag(left), node_untag(right)));
}

static struct node *shift_count(struct node *fixnum)
{
    struct node *count = node_untag(fixnum);
    guard_that(node_test_compare(count, IS_BELOW_OR_EQUAL, ir_word(LONGEST_SHIFT)), EXIT_range);
    return count;
}

static struct node *integer_arithmetic(enum arithmetic kind, struct node *left, struct node *right)
{
    bool commutes =
        kind == ARITHMETIC_ADD || kind == ARITHMETIC_MULTIPLY || (kind >= ARITHMETIC_AND && kind <= ARITHMETIC_XOR);
    if (commutes && ir_is_constant(left) && !ir_is_constant(right))
        return integer_arithmetic(kind, right, left);
    switch (kind) {
    case ARITHMETIC_ADD:
    case ARITHMETIC_SUBTRACT:
        return guard_arithmetic(kind, left, less_one(right));
    case ARITHMETIC_MULTIPLY:
        return with_tag(guard_arithmetic(kind, less_one(left), node_untag(right)));
    case ARITHMETIC_DIVIDE:
    case ARITHMETIC_MODULO:
        return divide(kind, left, right);
    case ARITHMETIC_XOR:
        return node_arithmetic(kind, left, less_one(right));
    case ARITHMETIC_SHIFT_LEFT: {
        struct node *factor = node_arithmetic(kind, ir_word(1), shift_count(right));
        return with_tag(guard_arithmetic(ARITHMETIC_MULTIPLY, less_one(left), factor));
    }
    case ARITHMETIC_SHIFT_RIGHT:
        return with_tag(node_arithmetic(kind, left, shift_count(right)));
    default:
        return node_arithmetic(kind, left, right);
    }
}

static struct slot double_arithmetic(enum arithmetic kind, struct node *left, struct node *right)
{
    struct node *node = NODE(IR_DOUBLE_ARITHMETIC, left, right);
    node->variant = kind;
    return slot_of_double(node);
}

static void compute(const struct invocation *call, int kind, uint8_t types)
{
    if (call->kind == SHAPE_INTEGER && types == MAY_FIXNUM) {
        guard_kind(call->base + 1, SHAPE_INTEGER, EXIT_argument_type);
        produce_fixnum(integer_arithmetic(kind, slot_tagged(call->base), slot_tagged(call->base + 1)));
        return;
    }
    struct node *right = guard_double(call->base + 1, types);
    slot_produce(double_arithmetic(kind, guard_double(call->base, slot_types_of_kind(call->kind)), right));
}

/* An Integer compares exactly with a Float, so it may stand as one only if that loses nothing. */
static struct node *guard_exact_double(unsigned index, uint8_t types)
{
    const int64_t exact_limit = (int64_t)1 << 54;
    struct node *number = guard_double(index, types);
    if (types == MAY_FIXNUM) {
        struct node *raised = node_arithmetic(ARITHMETIC_ADD, slot_tagged(index), ir_word(exact_limit));
        guard_that(node_test_compare(raised, IS_BELOW, ir_word(2 * exact_limit)), EXIT_range);
    }
    return number;
}

static void compare(const struct invocation *call, int condition, uint8_t types)
{
    if (call->kind == SHAPE_INTEGER && types == MAY_FIXNUM) {
        guard_kind(call->base + 1, SHAPE_INTEGER, EXIT_argument_type);
        intrinsic_answer(call, node_test_compare(slot_tagged(call->base), condition, slot_tagged(call->base + 1)));
        return;
    }
    struct node *right = guard_exact_double(call->base + 1, types);
    struct node *left = guard_exact_double(call->base, slot_types_of_kind(call->kind));
    intrinsic_answer(call, (struct test){TEST_COMPARE_DOUBLE, condition, .left = left, .right = right});
}

/* Once for each sort of number that the argument has been. */
static bool for_each_sort(const struct invocation *call, int variant, uint8_t sorts,
                          void (*translate)(const struct invocation *call, int variant, uint8_t types))
{
    uint8_t types = intrinsic_argument_types(call) & sorts;
    if (types == (MAY_FIXNUM | MAY_FLOAT)) {
        struct state *other = state_split(slot_test_kind(call->base + 1, SHAPE_INTEGER));
        slot_learn(call->base + 1, MAY_FIXNUM, 0);
        translate(call, variant, MAY_FIXNUM);
        merge_at(ir_builder.frame->next_offset);
        state_resume(other);
        types = MAY_FLOAT;
    }
    if (types)
        translate(call, variant, types);
    return types;
}

static bool translate_arithmetic(const struct invocation *call, int kind)
{
    return for_each_sort(call, kind, kind <= ARITHMETIC_DIVIDE ? MAY_FIXNUM | MAY_FLOAT : MAY_FIXNUM, compute);
}

static bool translate_comparison(const struct invocation *call, int condition)
{
    /* No immediate other than a number equals one. */
    uint8_t types = intrinsic_argument_types(call);
    if (condition == IS_EQUAL && call->kind == SHAPE_INTEGER && types != MAY_FIXNUM &&
        !(types & (MAY_FLOAT | MAY_HEAP))) {
        struct node *other = slot_tagged(call->base + 1);
        guard_that(node_test_not((struct test){TEST_HEAP, .left = other}), EXIT_argument_type);
        guard_that(node_test_not((struct test){TEST_FLOAT, .left = other}), EXIT_argument_type);
        intrinsic_answer(call, node_test_compare(slot_tagged(call->base), IS_EQUAL, other));
        return true;
    }
    return for_each_sort(call, condition, MAY_FIXNUM | MAY_FLOAT, compare);
}

static bool translate_step(const struct invocation *call, int amount)
{
    produce_fixnum(integer_arithmetic(ARITHMETIC_ADD, slot_tagged(call->base), ir_word((intptr_t)fixnum(amount))));
    return true;
}

/* From 0 it negates, and from -1 it complements. */
static bool translate_subtraction_from(const struct invocation *call, int minuend)
{
    produce_fixnum(
        integer_arithmetic(ARITHMETIC_SUBTRACT, ir_word((intptr_t)fixnum(minuend)), slot_tagged(call->base)));
    return true;
}

static bool translate_magnitude(const struct invocation *call, int unused)
{
    struct node *even = less_one(slot_tagged(call->base));
    struct node *sign = node_arithmetic(ARITHMETIC_SHIFT_RIGHT, even, ir_word(LONGEST_SHIFT + 1));
    produce_fixnum(with_tag(guard_arithmetic(ARITHMETIC_SUBTRACT, node_arithmetic(ARITHMETIC_XOR, even, sign), sign)));
    return true;
}

static bool translate_sign_test(const struct invocation *call, int condition)
{
    intrinsic_answer(call, node_test_compare(slot_tagged(call->base), condition, ir_word((intptr_t)fixnum(0))));
    return true;
}

static bool translate_parity(const struct invocation *call, int is_even)
{
    intrinsic_answer(call, (struct test){TEST_BITS, .is_negated = is_even, .immediate = 1 << FIXNUM_SHIFT,
                                         .left = slot_tagged(call->base)});
    return true;
}

static bool translate_bit(const struct invocation *call, int unused)
{
    if (intrinsic_argument_types(call) != MAY_FIXNUM)
        return false;
    guard_kind(call->base + 1, SHAPE_INTEGER, EXIT_argument_type);
    struct node *shifted =
        integer_arithmetic(ARITHMETIC_SHIFT_RIGHT, slot_tagged(call->base), slot_tagged(call->base + 1));
    produce_fixnum(node_arithmetic(ARITHMETIC_AND, shifted, ir_word((intptr_t)fixnum(1))));
    return true;
}

static bool translate_to_float(const struct invocation *call, int unused)
{
    struct node *number = guard_double(call->base, MAY_FIXNUM);
    double constant;
    memcpy(&constant, &number->immediate, sizeof constant);
    slot_produce(ir_is_constant(number) ? slot_constant(float_new(constant)) : slot_of_double(number));
    return true;
}

/* A NaN or a number out of range converts to an extreme word, so that tagging it overflows and fails the guard. */
static bool translate_truncation(const struct invocation *call, int unused)
{
    struct node *number = NODE(IR_DOUBLE_TO_INTEGER, slot_unboxed(call->base));
    produce_fixnum(with_tag(guard_arithmetic(ARITHMETIC_ADD, number, number)));
    return true;
}

static bool translate_sign_change(const struct invocation *call, int kind)
{
    struct node *mask = ir_word(kind == ARITHMETIC_XOR ? INT64_MIN : INT64_MAX);
    mask->is_double = true;
    slot_produce(double_arithmetic(kind, slot_unboxed(call->base), mask));
    return true;
}

static void take_root(const struct invocation *call, int unused, uint8_t types)
{
    struct node *number = guard_exact_double(call->base + 1, types);
    guard_that((struct test){TEST_COMPARE_DOUBLE, IS_GREATER_OR_EQUAL, .left = number, .right = ir_double(0)},
               EXIT_range);
    /* Adding zero makes that of a negative zero positive, as Ruby has it. */
    number = double_arithmetic(ARITHMETIC_ADD, number, ir_double(0)).unboxed;
    slot_produce(double_arithmetic(ARITHMETIC_SQUARE_ROOT, number, number));
}

static bool translate_square_root(const struct invocation *call, int unused)
{
    return for_each_sort(call, 0, MAY_FIXNUM | MAY_FLOAT, take_root);
}

#define NUMBER_ROWS(kind) \
    {kind, NULL, "+", 1, translate_arithmetic, ARITHMETIC_ADD}, \
        {kind, NULL, "-", 1, translate_arithmetic, ARITHMETIC_SUBTRACT}, \
        {kind, NULL, "*", 1, translate_arithmetic, ARITHMETIC_MULTIPLY}, \
        {kind, NULL, "/", 1, translate_arithmetic, ARITHMETIC_DIVIDE}, \
        {kind, NULL, "<", 1, translate_comparison, IS_LESS}, \
        {kind, NULL, "<=", 1, translate_comparison, IS_LESS_OR_EQUAL}, \
        {kind, NULL, ">", 1, translate_comparison, IS_GREATER}, \
        {kind, NULL, ">=", 1, translate_comparison, IS_GREATER_OR_EQUAL}, \
        {kind, NULL, "==", 1, translate_comparison, IS_EQUAL}, \
    { \
        kind, NULL, "===", 1, translate_comparison, IS_EQUAL \
    }

static const struct intrinsic intrinsics[] = {
    NUMBER_ROWS(SHAPE_INTEGER),
    {SHAPE_INTEGER, NULL, "%", 1, translate_arithmetic, ARITHMETIC_MODULO},
    {SHAPE_INTEGER, NULL, "&", 1, translate_arithmetic, ARITHMETIC_AND},
    {SHAPE_INTEGER, NULL, "|", 1, translate_arithmetic, ARITHMETIC_OR},
    {SHAPE_INTEGER, NULL, "^", 1, translate_arithmetic, ARITHMETIC_XOR},
    {SHAPE_INTEGER, NULL, "<<", 1, translate_arithmetic, ARITHMETIC_SHIFT_LEFT},
    {SHAPE_INTEGER, NULL, ">>", 1, translate_arithmetic, ARITHMETIC_SHIFT_RIGHT},
    {SHAPE_INTEGER, NULL, "[]", 1, translate_bit, 0},
    {SHAPE_INTEGER, NULL, "succ", 0, translate_step, 1},
    {SHAPE_INTEGER, NULL, "pred", 0, translate_step, -1},
    {SHAPE_INTEGER, NULL, "-@", 0, translate_subtraction_from, 0},
    {SHAPE_INTEGER, NULL, "~", 0, translate_subtraction_from, -1},
    {SHAPE_INTEGER, NULL, "abs", 0, translate_magnitude, 0},
    {SHAPE_INTEGER, NULL, "zero?", 0, translate_sign_test, IS_EQUAL},
    {SHAPE_INTEGER, NULL, "positive?", 0, translate_sign_test, IS_GREATER},
    {SHAPE_INTEGER, NULL, "negative?", 0, translate_sign_test, IS_LESS},
    {SHAPE_INTEGER, NULL, "even?", 0, translate_parity, true},
    {SHAPE_INTEGER, NULL, "odd?", 0, translate_parity, false},
    {SHAPE_INTEGER, NULL, "to_f", 0, translate_to_float, 0},
    NUMBER_ROWS(SHAPE_FLOAT),
    {SHAPE_FLOAT, NULL, "to_i", 0, translate_truncation, 0},
    {SHAPE_FLOAT, NULL, "-@", 0, translate_sign_change, ARITHMETIC_XOR},
    {SHAPE_FLOAT, NULL, "abs", 0, translate_sign_change, ARITHMETIC_AND},
    {0, "Math", "sqrt", 1, translate_square_root, 0},
    {0},
};

const struct intrinsic *intrinsic_numbers(void)
{
    return intrinsics;
}
