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

/* A fixnum is 2n + 1. With half the scale and a step back it indexes words as it is, without being untagged. */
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
    for (int is_barrier = may_refer && cell != ir_builder.state->fresh; is_barrier >= 0; is_barrier--) {
        /* A store has no use for the cell. */
        inputs[1] = is_barrier ? cell : inputs[0];
        struct node *node = ir_append(ir_builder.state->block, is_barrier ? IR_BARRIER : IR_STORE,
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
    return node_arithmetic(ARITHMETIC_SHIFT_RIGHT, fixnum, ir_word(FIXNUM_SHIFT));
}

struct node *node_tag(struct node *number)
{
    return node_arithmetic(ARITHMETIC_OR, node_arithmetic(ARITHMETIC_SHIFT_LEFT, number, ir_word(FIXNUM_SHIFT)),
                           ir_word(FIXNUM_TAG));
}

static size_t bytes_covering(struct cell_bits bits)
{
    return bits.mask <= UINT8_MAX ? sizeof(uint8_t) : sizeof(uint32_t);
}

static bool fills_its_bytes(struct cell_bits bits)
{
    return bits.mask == UINT8_MAX || bits.mask == UINT32_MAX;
}

struct node *node_load_bits(struct node *cell, struct cell_bits bits, int lowest)
{
    struct node *node = node_load(cell, (size_t)bits.offset, bytes_covering(bits));
    if (!fills_its_bytes(bits))
        node = node_arithmetic(ARITHMETIC_AND, node, ir_word(bits.mask));
    int shift = lowest - __builtin_ctz(bits.mask);
    if (shift == 0)
        return node;
    return node_arithmetic(shift > 0 ? ARITHMETIC_SHIFT_LEFT : ARITHMETIC_SHIFT_RIGHT, node, ir_word(abs(shift)));
}

void node_store_bits(struct node *cell, struct cell_bits bits, uint32_t number)
{
    struct node *content = ir_word(number << __builtin_ctz(bits.mask));
    if (!fills_its_bytes(bits)) {
        struct node *old = node_load(cell, (size_t)bits.offset, bytes_covering(bits));
        struct node *others = node_arithmetic(ARITHMETIC_AND, old, ir_word(~(intptr_t)bits.mask));
        content = node_arithmetic(ARITHMETIC_OR, others, content);
    }
    node_store(cell, (size_t)bits.offset, bytes_covering(bits), content);
}

static struct node *initial_content(struct node *cell, const struct initial_word *word)
{
    if (word->kind == INITIAL_INTERIOR)
        return word->content ? node_arithmetic(ARITHMETIC_ADD, cell, ir_word((intptr_t)word->content)) : cell;
    return ir_word((intptr_t)word->content);
}

struct node *node_allocate(const struct cell_template *template)
{
    struct snapshot *snapshot = state_snapshot(POINT_ALLOCATION, EXIT_frames);
    struct node *cell = ir_append(ir_builder.state->block, IR_ALLOCATE, 0, NULL);
    cell->immediate = (int64_t) template->size;
    cell->snapshot = snapshot;
    for (const struct initial_word *word = template->words; word < template->words + template->word_count; word++)
        node_store(cell, word->offset, sizeof(value), initial_content(cell, word));
    ir_builder.state->fresh = cell;
    return cell;
}

struct test node_test_compare(struct node *left, enum condition condition, struct node *right)
{
    return (struct test){TEST_COMPARE, condition, .left = left, .right = right};
}

struct test node_test_bits(struct node *cell, struct cell_bits bits)
{
    return (struct test){TEST_MEMORY_BITS, .displacement = bits.offset, .immediate = bits.mask, .left = cell};
}

struct test node_test_not(struct test test)
{
    test.is_negated = !test.is_negated;
    return test;
}
