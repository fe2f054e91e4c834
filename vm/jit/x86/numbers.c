/* Arithmetic, and the boxing of floats. */
#include "vm/data/layout.h"
#include "vm/jit/x86/emit.h"

enum {
    SIGN_SHIFT = 63
};

static void shift(unsigned target, enum extension direction, const struct node *amount)
{
    if (ir_is_constant(amount))
        x86_with(X86_SHIFT_IMMEDIATE | X86_WIDE, direction, direct(target), (int32_t)amount->immediate, 1);
    else
        x86(X86_SHIFT | X86_WIDE, direction, direct(target));
}

static void divide(unsigned target, enum arithmetic kind, const struct node *left, const struct node *right)
{
    struct operand divisor = x86_operand_of(right, RCX);
    x86_load(RAX, left);
    x86_sign_extend_rax();
    x86(X86_UNARY | X86_WIDE, X86_DIVIDE, divisor);
    /* A negative remainder makes the quotient one less, and itself one divisor more. */
    if (kind == ARITHMETIC_MODULO)
        x86_move(direct(RAX), direct(RDX));
    x86_with(X86_SHIFT_IMMEDIATE | X86_WIDE, X86_SHIFT_RIGHT, direct(RDX), SIGN_SHIFT, 1);
    if (kind == ARITHMETIC_MODULO)
        x86(X86_AND | X86_WIDE, RDX, divisor);
    x86(X86_ADD | X86_WIDE, RAX, direct(RDX));
    x86_move(direct(target), direct(RAX));
}

void x86_emit_arithmetic(unsigned target, enum arithmetic kind, const struct node *left, const struct node *right)
{
    static const unsigned encodings[] = {
        [ARITHMETIC_ADD] = X86_ADD,
        [ARITHMETIC_SUBTRACT] = X86_SUBTRACT,
        [ARITHMETIC_MULTIPLY] = X86_MULTIPLY,
        [ARITHMETIC_AND] = X86_AND,
        [ARITHMETIC_OR] = X86_OR,
        [ARITHMETIC_XOR] = X86_XOR,
    };
    if (kind == ARITHMETIC_DIVIDE || kind == ARITHMETIC_MODULO) {
        divide(target, kind, left, right);
    } else if (kind == ARITHMETIC_SHIFT_LEFT || kind == ARITHMETIC_SHIFT_RIGHT) {
        if (!ir_is_constant(right))
            x86_load(RCX, right);
        x86_load(target, left);
        shift(target, kind == ARITHMETIC_SHIFT_LEFT ? X86_SHIFT_LEFT : X86_SHIFT_RIGHT, right);
    } else if (kind == ARITHMETIC_MULTIPLY && x86_is_immediate(right)) {
        x86_with(X86_MULTIPLY_IMMEDIATE | X86_WIDE, target, x86_operand_of(left, target), (int32_t)right->immediate, 4);
    } else {
        x86_load(target, left);
        if (x86_is_immediate(right))
            x86_arithmetic(encodings[kind] | X86_WIDE, direct(target), (int32_t)right->immediate);
        else
            x86(encodings[kind] | X86_WIDE, target, x86_operand_of(right, RCX));
    }
}

static void emit_double_arithmetic(const struct node *node, unsigned target)
{
    static const unsigned encodings[] = {
        [ARITHMETIC_ADD] = X86_ADD_DOUBLE,           [ARITHMETIC_SUBTRACT] = X86_SUBTRACT_DOUBLE,
        [ARITHMETIC_MULTIPLY] = X86_MULTIPLY_DOUBLE, [ARITHMETIC_DIVIDE] = X86_DIVIDE_DOUBLE,
        [ARITHMETIC_SQUARE_ROOT] = X86_SQUARE_ROOT,  [ARITHMETIC_XOR] = X86_XOR_DOUBLE,
        [ARITHMETIC_AND] = X86_AND_DOUBLE,
    };
    x86_load(target, node->inputs[0]);
    /* The bitwise ones would read 16 bytes of memory. */
    bool is_bitwise = node->variant == ARITHMETIC_XOR || node->variant == ARITHMETIC_AND;
    x86(encodings[node->variant], target,
        is_bitwise ? direct(x86_in_register(node->inputs[1], XMM1)) : x86_operand_of(node->inputs[1], XMM1));
}

/* `start` is for a value that is not a flonum, and `other_start` for zero. */
static void unbox_slowly(struct cold_path *path)
{
    const struct node *node = path->node;
    unsigned target = x86_target(node);
    x86_load(RAX, node->inputs[0]);
    if (node->snapshot) {
        struct node *test = ir_append_test(ir_block(), IR_GUARD,
                                           (struct test){TEST_TYPE, .immediate = TYPE_FLOAT, .left = node->inputs[0]});
        x86_emit_test(test, false, points_exit_label(node));
    }
    x86_move(direct(target), at(RAX, offsetof(struct boxed_float, number)));
    x86_jump(&path->back);
    x86_bind(&path->other_start);
    x86(X86_XOR_DOUBLE, target, direct(target));
}

static void emit_unbox(const struct node *node, unsigned target)
{
    struct cold_path *path = points_defer(node, unbox_slowly);
    x86_load(RAX, node->inputs[0]);
    x86_arithmetic(X86_SUBTRACT | X86_WIDE, direct(RAX), FLONUM_TAG);
    x86_jump_if(X86_IS_EQUAL, &path->other_start);
    x86_test_bits(direct(RAX), FLONUM_TAG_MASK);
    x86_jump_if(X86_IS_NOT_EQUAL, &path->start);
    x86_with(X86_SHIFT_IMMEDIATE | X86_WIDE, X86_ROTATE_RIGHT, direct(RAX), FLONUM_ROTATION, 1);
    x86_set(RCX, LAYOUT_FLONUM_BASE);
    x86(X86_ADD | X86_WIDE, RAX, direct(RCX));
    x86(X86_WORD_TO_DOUBLE | X86_WIDE, target, direct(RAX));
    x86_bind(&path->back);
}

static void load_bits(unsigned target, const struct node *number)
{
    x86(X86_DOUBLE_TO_WORD | X86_WIDE, x86_in_register(number, XMM0), direct(target));
}

static void box_slowly(struct cold_path *path)
{
    unsigned target = x86_target(path->node);
    load_bits(RAX, path->node->inputs[0]);
    x86(X86_TEST | X86_WIDE, RAX, direct(RAX));
    x86_jump_if(X86_IS_NOT_EQUAL, &path->other_start);
    x86_set(target, (int64_t)float_new(0));
    x86_jump(&path->back);
    x86_bind(&path->other_start);
    x86_emit_preserving_call(path, callout_box);
    points_add(&(struct snapshot){.point.kind = POINT_BOXING});
    x86_move(direct(target), direct(RAX));
}

/* layout.h gives the steps. Zero, and a number that needs a cell, take the cold path. */
static void emit_box(const struct node *node, unsigned target)
{
    struct cold_path *path = points_defer(node, box_slowly);
    load_bits(target, node->inputs[0]);
    x86_set(RCX, LAYOUT_FLONUM_BASE);
    x86(X86_SUBTRACT | X86_WIDE, target, direct(RCX));
    x86_jump_if(X86_IS_EQUAL, &path->start);
    x86_with(X86_SHIFT_IMMEDIATE | X86_WIDE, X86_ROTATE_LEFT, direct(target), FLONUM_ROTATION, 1);
    x86_test_bits(direct(target), FLONUM_TAG_MASK);
    x86_jump_if(X86_IS_NOT_EQUAL, &path->start);
    x86_arithmetic(X86_ADD | X86_WIDE, direct(target), FLONUM_TAG);
    x86_bind(&path->back);
}

void x86_emit_number(const struct node *node)
{
    unsigned target = x86_target(node);
    switch (node->operation) {
    case IR_ARITHMETIC:
        x86_emit_arithmetic(target, node->variant, node->inputs[0], node->inputs[1]);
        if (node->snapshot)
            x86_jump_if(X86_IS_OVERFLOW, points_exit_label(node));
        break;
    case IR_DOUBLE_ARITHMETIC:
        emit_double_arithmetic(node, target);
        break;
    case IR_INTEGER_TO_DOUBLE:
        /* The conversion would wait for the register's old content. */
        x86(X86_XOR_DOUBLE, target, direct(target));
        x86(X86_CONVERT_TO_DOUBLE | X86_WIDE, target, x86_operand_of(node->inputs[0], RAX));
        break;
    case IR_DOUBLE_TO_INTEGER:
        x86(X86_TRUNCATE_DOUBLE | X86_WIDE, target, x86_operand_of(node->inputs[0], XMM0));
        break;
    case IR_UNBOX:
        emit_unbox(node, target);
        break;
    default:
        emit_box(node, target);
    }
    x86_finish(node, target);
}
