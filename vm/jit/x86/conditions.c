/* Tests, as jumps. */
#include "vm/jit/x86/emit.h"

enum {
    TAG_BITS = 7,
    FLONUM_TAG = 2,
    NUMBER_TAG_BITS = 3,
    SYMBOL_TAG = 0x0c,
};

static void compare(const struct node *left, const struct node *right)
{
    if (operand_is_immediate(right))
        x86_arithmetic(X86_COMPARE | X86_WIDE, operand_of(left, RAX), (int32_t)right->immediate);
    else
        x86(X86_COMPARE | X86_WIDE, operand_in_register(left, RAX), operand_of(right, RCX));
}

static void jump_unless_heap(unsigned number, struct label *target)
{
    x86_test_bits(direct(number), TAG_BITS);
    x86_jump_if(IS_NOT_EQUAL, target);
    x86(X86_TEST | X86_WIDE, number, direct(number));
    x86_jump_if(IS_EQUAL, target);
}

static enum condition compare_type(unsigned number, enum value_type type)
{
    x86_with(X86_BYTE_IMMEDIATE, X86_COMPARE_BYTE, at(number, offsetof(struct header, type)), type, 1);
    return IS_EQUAL;
}

static enum condition test_value(const struct test *test, struct label *holds, struct label *fails)
{
    unsigned number = operand_in_register(test->left, RAX);
    switch (test->kind) {
    case TEST_HEAP:
        x86_test_bits(direct(number), TAG_BITS);
        x86_jump_if(IS_NOT_EQUAL, fails);
        x86(X86_TEST | X86_WIDE, number, direct(number));
        return IS_NOT_EQUAL;
    case TEST_FLOAT:
        x86(X86_ADDRESS, RCX, at(number, -FLONUM_TAG));
        x86_test_bits(direct(RCX), NUMBER_TAG_BITS);
        x86_jump_if(IS_EQUAL, holds);
        jump_unless_heap(number, fails);
        return compare_type(number, TYPE_FLOAT);
    case TEST_SYMBOL:
        x86_with(X86_BYTE_IMMEDIATE | X86_LOW_BYTES, X86_COMPARE_BYTE, direct(number), SYMBOL_TAG, 1);
        return IS_EQUAL;
    case TEST_SHAPE:
        jump_unless_heap(number, fails);
        x86_arithmetic(X86_COMPARE, at(number, offsetof(struct header, shape)), (int32_t)test->immediate);
        return IS_EQUAL;
    default:
        jump_unless_heap(number, fails);
        return compare_type(number, (enum value_type)test->immediate);
    }
}

/* Jumps to either label where it can tell early, and returns the condition under which the test holds otherwise. */
static enum condition set_flags(const struct test *test, struct label *holds, struct label *fails)
{
    switch (test->kind) {
    case TEST_COMPARE:
        compare(test->left, test->right);
        return test->condition;
    case TEST_COMPARE_DOUBLE: {
        unsigned left = operand_in_register(test->left, XMM0);
        x86(X86_COMPARE_DOUBLE, left, operand_of(test->right, XMM1));
        if (test->condition == IS_EQUAL)
            x86_jump_if(IS_UNORDERED, fails);
        return test->condition;
    }
    case TEST_BITS:
        x86_test_bits(operand_of(test->left, RAX), (int32_t)test->immediate);
        return IS_NOT_EQUAL;
    case TEST_OVERFLOW:
        emit_arithmetic_into(RAX, (enum arithmetic)test->immediate, test->left, test->right);
        return IS_OVERFLOW;
    case TEST_WORD:
        x86_arithmetic(X86_COMPARE, operand_in_memory(test->left, NULL, 1, test->displacement),
                       (int32_t)test->immediate);
        return IS_EQUAL;
    case TEST_BYTE_BITS:
        x86_test_bits(operand_in_memory(test->left, NULL, 1, test->displacement), (int32_t)test->immediate);
        return IS_NOT_EQUAL;
    case TEST_COUNTDOWN:
        x86_arithmetic(X86_SUBTRACT, operand_in_memory(test->left, NULL, 1, test->displacement), 1);
        return IS_GREATER;
    default:
        return test_value(test, holds, fails);
    }
}

void emit_test(const struct node *node, bool outcome, struct label *target)
{
    struct test test = ir_test_of(node);
    struct label next = {0};
    bool jumps_if_holds = outcome != test.is_negated;
    enum condition holds = set_flags(&test, jumps_if_holds ? target : &next, jumps_if_holds ? &next : target);
    x86_jump_if(jumps_if_holds ? holds : holds ^ 1, target);
    x86_bind(&next);
}

void emit_boolean(const struct node *node)
{
    struct label done = {0};
    unsigned target = node->location < FIRST_SPILL ? node->location : RDX;
    x86_set(target, VALUE_TRUE);
    emit_test(node, true, &done);
    x86_set(target, VALUE_FALSE);
    x86_bind(&done);
    operand_finish(node, target);
}
