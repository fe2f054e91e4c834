/* Adding loads, stores and arithmetic to the current block. */
#include "vm/jit/translate/builder.h"

struct node *node_load(struct node *base, size_t offset, size_t size)
{
    struct node *node = NODE(IR_LOAD, base);
    node->variant = (uint8_t)size;
    node->displacement = (int32_t)offset;
    return node;
}

void node_store(struct node *base, size_t offset, size_t size, struct node *content)
{
    struct node *node = NODE(IR_STORE, content, base);
    node->variant = (uint8_t)size;
    node->displacement = (int32_t)offset;
}

/* A fixnum is twice its number and one, so half the scale and a step back make it an index. */
static void index_by_fixnum(struct node *node)
{
    node->variant = sizeof(value);
    node->immediate = sizeof(value) / 2;
    node->displacement = -(int32_t)(sizeof(value) / 2);
}

struct node *node_load_item(struct node *items, struct node *index)
{
    struct node *node = NODE(IR_LOAD, items, index);
    index_by_fixnum(node);
    return node;
}

void node_write(struct node *cell, struct node *base, size_t offset, struct node *index, unsigned content)
{
    struct node *inputs[] = {slot_tagged(content), cell, base, index};
    bool may_refer = slot_at(content)->types & (MAY_FLOAT | MAY_SYMBOL | MAY_HEAP);
    for (int is_barrier = may_refer && cell != builder.state->fresh; is_barrier >= 0; is_barrier--) {
        /* A store has no use for the cell. */
        inputs[1] = is_barrier ? cell : inputs[0];
        struct node *node = ir_append(builder.state->block, is_barrier ? IR_BARRIER : IR_STORE,
                                      2U + (unsigned)is_barrier + (index != NULL), inputs + !is_barrier);
        node->variant = sizeof(value);
        node->displacement = (int32_t)offset;
        if (index)
            index_by_fixnum(node);
    }
}

static bool fold(enum arithmetic kind, int64_t left, int64_t right, int64_t *result)
{
    switch (kind) {
    case ARITHMETIC_ADD:
        return !__builtin_add_overflow(left, right, result);
    case ARITHMETIC_SUBTRACT:
        return !__builtin_sub_overflow(left, right, result);
    case ARITHMETIC_MULTIPLY:
        return !__builtin_mul_overflow(left, right, result);
    case ARITHMETIC_AND:
        *result = left & right;
        return true;
    case ARITHMETIC_OR:
        *result = left | right;
        return true;
    case ARITHMETIC_XOR:
        *result = left ^ right;
        return true;
    case ARITHMETIC_SHIFT_LEFT:
        *result = (int64_t)((uint64_t)left << (right & 63));
        return true;
    case ARITHMETIC_SHIFT_RIGHT:
        *result = left >> (right & 63);
        return true;
    default:
        return false;
    }
}

struct node *node_arithmetic(enum arithmetic kind, struct node *left, struct node *right)
{
    int64_t result;
    if (ir_is_constant(left) && ir_is_constant(right) && fold(kind, left->immediate, right->immediate, &result))
        return ir_word(result);
    struct node *node = NODE(IR_ARITHMETIC, left, right);
    node->variant = kind;
    return node;
}

struct node *node_untag(struct node *fixnum)
{
    return node_arithmetic(ARITHMETIC_SHIFT_RIGHT, fixnum, ir_word(1));
}

struct node *node_tag(struct node *number)
{
    return node_arithmetic(ARITHMETIC_OR, node_arithmetic(ARITHMETIC_SHIFT_LEFT, number, ir_word(1)), ir_word(1));
}

struct node *node_header(enum value_type type, uint32_t shape)
{
    struct header header = {.shape = shape, .type = type};
    intptr_t word;
    memcpy(&word, &header, sizeof word);
    return ir_word(word);
}

struct node *node_allocate(size_t size, struct node *header)
{
    struct snapshot *snapshot = state_snapshot(POINT_ALLOCATION, EXIT_frames);
    struct node *cell = ir_append(builder.state->block, IR_ALLOCATE, 0, NULL);
    cell->immediate = (int64_t)size;
    cell->snapshot = snapshot;
    node_store(cell, 0, sizeof(struct header), header);
    builder.state->fresh = cell;
    return cell;
}

struct test test_compare(struct node *left, enum condition condition, struct node *right)
{
    return (struct test){TEST_COMPARE, condition, .left = left, .right = right};
}

struct test test_flags(struct node *cell, unsigned flags)
{
    return (struct test){TEST_BYTE_BITS, .displacement = offsetof(struct header, flags), .immediate = flags,
                         .left = cell};
}

struct test test_not(struct test test)
{
    test.is_negated = !test.is_negated;
    return test;
}
