/* Tests, as jumps. */
#include "vm/jit/x86/emit.h"

#include "vm/data/layout.h"

_Static_assert(SYMBOL_TAG_MASK == UINT8_MAX, "a symbol is told by comparing one byte");

static const enum x86_condition conditions[] = {
    [IS_EQUAL] = X86_IS_EQUAL,     [IS_NOT_EQUAL] = X86_IS_NOT_EQUAL,
    [IS_LESS] = X86_IS_LESS,       [IS_LESS_OR_EQUAL] = X86_IS_LESS_OR_EQUAL,
    [IS_GREATER] = X86_IS_GREATER, [IS_GREATER_OR_EQUAL] = X86_IS_GREATER_OR_EQUAL,
    [IS_BELOW] = X86_IS_BELOW,     [IS_BELOW_OR_EQUAL] = X86_IS_BELOW_OR_EQUAL,
    [IS_ABOVE] = X86_IS_ABOVE,
};

static void compare(const struct node *left, const struct node *right)
{
    if (x86_is_immediate(right))
        x86_arithmetic(X86_COMPARE | X86_WIDE, x86_operand_of(left, RAX), (int32_t)right->immediate);
    else
        x86(X86_COMPARE | X86_WIDE, x86_in_register(left, RAX), x86_operand_of(right, RCX));
}

static void jump_unless_heap(unsigned number, struct label *target)
{
    x86_test_bits(direct(number), GC_TAG_MASK);
    x86_jump_if(X86_IS_NOT_EQUAL, target);
    x86(X86_TEST | X86_WIDE, number, direct(number));
    x86_jump_if(X86_IS_EQUAL, target);
}

/* `place` is at the field's offset. A field that is not a whole byte or a whole 32 bits goes through RCX. */
static enum x86_condition compare_field(struct operand place, uint32_t mask, uint32_t number)
{
    if (mask == UINT8_MAX) {
        x86_with(X86_BYTE_IMMEDIATE, X86_COMPARE_BYTE, place, (int32_t)number, 1);
        return X86_IS_EQUAL;
    }
    if (mask != UINT32_MAX) {
        x86(X86_LOAD, RCX, place);
        place = direct(RCX);
        x86_arithmetic(X86_AND, place, (int32_t)mask);
    }
    x86_arithmetic(X86_COMPARE, place, (int32_t)(number << __builtin_ctz(mask)));
    return X86_IS_EQUAL;
}

static enum x86_condition compare_type(unsigned number, enum value_type type)
{
    return compare_field(at(number, LAYOUT_TYPE.offset), LAYOUT_TYPE.mask, type);
}

/* A NaN sets the flags as "below" and "equal" both do. So "less" is asked as "above", with the operands swapped. */
static enum x86_condition compare_doubles(const struct test *test, struct label *fails)
{
    bool swaps = test->condition == IS_LESS || test->condition == IS_LESS_OR_EQUAL;
    unsigned left = x86_in_register(swaps ? test->right : test->left, XMM0);
    x86(X86_COMPARE_DOUBLE, left, x86_operand_of(swaps ? test->left : test->right, XMM1));
    if (test->condition != IS_EQUAL)
        return test->condition == IS_LESS || test->condition == IS_GREATER ? X86_IS_ABOVE : X86_IS_ABOVE_OR_EQUAL;
    x86_jump_if(X86_IS_UNORDERED, fails);
    return X86_IS_EQUAL;
}

static enum x86_condition test_value(const struct test *test, struct label *holds, struct label *fails)
{
    unsigned number = x86_in_register(test->left, RAX);
    switch (test->kind) {
    case TEST_HEAP:
        x86_test_bits(direct(number), GC_TAG_MASK);
        x86_jump_if(X86_IS_NOT_EQUAL, fails);
        x86(X86_TEST | X86_WIDE, number, direct(number));
        return X86_IS_NOT_EQUAL;
    case TEST_FLOAT:
        x86(X86_ADDRESS, RCX, at(number, -FLONUM_TAG));
        x86_test_bits(direct(RCX), FLONUM_TAG_MASK);
        x86_jump_if(X86_IS_EQUAL, holds);
        jump_unless_heap(number, fails);
        return compare_type(number, TYPE_FLOAT);
    case TEST_SYMBOL:
        x86_with(X86_BYTE_IMMEDIATE | X86_LOW_BYTES, X86_COMPARE_BYTE, direct(number), SYMBOL_TAG, 1);
        return X86_IS_EQUAL;
    case TEST_SHAPE:
        jump_unless_heap(number, fails);
        return compare_field(at(number, LAYOUT_SHAPE.offset), LAYOUT_SHAPE.mask, (uint32_t)test->immediate);
    default:
        jump_unless_heap(number, fails);
        return compare_type(number, (enum value_type)test->immediate);
    }
}

/* Jumps to either label where it can tell early, and returns the condition under which the test holds otherwise. */
static enum x86_condition set_flags(const struct test *test, struct label *holds, struct label *fails)
{
    switch (test->kind) {
    case TEST_COMPARE:
        compare(test->left, test->right);
        return conditions[test->condition];
    case TEST_COMPARE_DOUBLE:
        return compare_doubles(test, fails);
    case TEST_CELL_SHAPE:
        return compare_field(x86_in_memory(test->left, NULL, 1, LAYOUT_SHAPE.offset), LAYOUT_SHAPE.mask,
                             (uint32_t)test->immediate);
    case TEST_BITS:
        x86_test_bits(x86_operand_of(test->left, RAX), (int32_t)test->immediate);
        return X86_IS_NOT_EQUAL;
    case TEST_OVERFLOW:
        x86_emit_arithmetic(RAX, (enum arithmetic)test->immediate, test->left, test->right);
        return X86_IS_OVERFLOW;
    case TEST_WORD:
        x86_arithmetic(X86_COMPARE, x86_in_memory(test->left, NULL, 1, test->displacement), (int32_t)test->immediate);
        return X86_IS_EQUAL;
    case TEST_MEMORY_BITS:
        x86_test_memory(x86_in_memory(test->left, NULL, 1, test->displacement), (uint32_t)test->immediate);
        return X86_IS_NOT_EQUAL;
    case TEST_COUNTDOWN:
        x86_arithmetic(X86_SUBTRACT, x86_in_memory(test->left, NULL, 1, test->displacement), 1);
        return X86_IS_GREATER;
    default:
        return test_value(test, holds, fails);
    }
}

void x86_emit_test(const struct node *node, bool outcome, struct label *target)
{
    struct test test = ir_test_of(node);
    struct label next = {0};
    bool jumps_if_holds = outcome != test.is_negated;
    enum x86_condition holds = set_flags(&test, jumps_if_holds ? target : &next, jumps_if_holds ? &next : target);
    x86_jump_if(jumps_if_holds ? holds : holds ^ 1, target);
    x86_bind(&next);
}

void x86_emit_boolean(const struct node *node)
{
    struct label done = {0};
    unsigned target = node->location < FIRST_SPILL ? node->location : RDX;
    x86_set(target, VALUE_TRUE);
    x86_emit_test(node, true, &done);
    x86_set(target, VALUE_FALSE);
    x86_bind(&done);
    x86_finish(node, target);
}
