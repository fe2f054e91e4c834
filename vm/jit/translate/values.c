/* Loading, building and taking apart values. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/interp/assumption.h"
#include "vm/interp/interpreter.h"
#include "vm/interp/range.h"
#include "vm/jit/translate/builder.h"

enum {
    MOST_LEAF_OPERANDS = 24 /* A longer literal is left to the interpreter. */
};

_Static_assert((int)MOST_LEAF_OPERANDS <= (int)LAYOUT_LONGEST_NEW_ARRAY, "an Array literal must fit in one cell");

static struct slot new_object(struct node *node, uint32_t kind)
{
    return (struct slot){node, .kind = kind, .types = MAY_HEAP, .is_unfrozen = true};
}

static value make_hash(value self, int count, const value *keys_and_values)
{
    return hash_from_pairs(count, keys_and_values);
}

static value make_string(value self, int count, const value *parts)
{
    return string_interpolate(count, parts);
}

static value make_range(value begin, value end, value exclusive)
{
    return range_new(begin, end, exclusive);
}

static struct node *call_with_run(native_function function, unsigned first, unsigned count)
{
    struct node *inputs[count + 1];
    inputs[0] = ir_word(0);
    for (unsigned i = 0; i < count; i++)
        inputs[i + 1] = slot_tagged(first + i);
    return node_call_leaf_builtin(function, count + 1, inputs);
}

struct slot translate_new_object(uint32_t shape)
{
    struct cell_template template = layout_new_object(shape);
    return new_object(node_allocate(&template), shape);
}

struct slot translate_new_array(unsigned count, const struct slot *contents)
{
    struct cell_template template = layout_new_array(count);
    struct node *array = node_allocate(&template);
    for (unsigned i = 0; i < count; i++)
        node_store(array, template.contents_offset + i * sizeof(value), sizeof(value), contents[i].tagged);
    return new_object(array, SHAPE_ARRAY);
}

struct slot translate_new_hash(unsigned count, struct node **self_and_pairs)
{
    return new_object(node_call_leaf_builtin(make_hash, count + 1, self_and_pairs), SHAPE_HASH);
}

void translate_spread(unsigned array, unsigned count, enum condition condition, struct slot *items)
{
    guard_kind(array, SHAPE_ARRAY, EXIT_argument_type);
    struct node *tagged = slot_tagged(array);
    guard_that(node_test_compare(node_load(tagged, FIELD_OF(array, length)), condition, ir_word(count)), EXIT_range);
    struct node *start = node_load(tagged, offsetof(struct array, items), sizeof(value));
    for (unsigned i = 0; i < count; i++)
        items[i] = slot_of(node_load(start, i * sizeof(value), sizeof(value)), MAY_ANYTHING);
}

static bool translate_destructure(const uint16_t *pc)
{
    if (pc[3] || pc[4] || pc[2] > MOST_LEAF_OPERANDS)
        return false;
    struct slot items[MOST_LEAF_OPERANDS];
    translate_spread(operand_slot(1), pc[2], IS_GREATER_OR_EQUAL, items);
    memcpy(slot_at(operand_slot(5)), items, pc[2] * sizeof *items);
    return true;
}

static bool translate_run(enum opcode opcode, unsigned first, unsigned count)
{
    if (count > MOST_LEAF_OPERANDS || ir_builder.frame->seen->needs_frames)
        return false;
    struct slot items[MOST_LEAF_OPERANDS];
    for (unsigned i = 0; i < count && opcode == OP_new_array; i++)
        items[i] = slot_of(slot_tagged(first + i), MAY_ANYTHING);
    if (opcode == OP_new_array)
        slot_produce(translate_new_array(count, items));
    else if (opcode == OP_new_hash)
        slot_produce(new_object(call_with_run(make_hash, first, count), SHAPE_HASH));
    else
        slot_produce(new_object(call_with_run(make_string, first, count), SHAPE_STRING));
    return true;
}

static void translate_to_string(uint32_t kind, const void *unused)
{
    bool is_appendable = kind == SHAPE_INTEGER || kind == SHAPE_SYMBOL;
    if (kind == SHAPE_STRING || (is_appendable && assumption_holds(ASSUME_TO_STRING)))
        slot_produce(slot_copy(operand_slot(3)));
    else
        translate_by_step();
}

static void translate_splat(bool must_be_new)
{
    guard_kind(operand_slot(1), SHAPE_ARRAY, EXIT_argument_type);
    if (must_be_new)
        slot_produce(
            new_object(node_call_leaf(array_copy, 1, (struct node *[]){slot_tagged(operand_slot(1))}), SHAPE_ARRAY));
    else
        slot_produce(slot_copy(operand_slot(1)));
}

static void translate_array_at(void)
{
    struct node *array = slot_tagged(ir_builder.frame->layout.base);
    struct node *index = slot_tagged(operand_slot(1));
    guard_that(node_test_compare(node_untag(index), IS_BELOW, node_load(array, FIELD_OF(array, length))), EXIT_range);
    struct node *items = node_load(array, offsetof(struct array, items), sizeof(value));
    slot_produce(slot_of(node_load_item(items, index), MAY_ANYTHING));
}

bool translate_value(enum opcode opcode)
{
    const uint16_t *pc = ir_builder.frame->pc;
    value immediate;
    switch (opcode) {
    case OP_move:
        slot_produce(slot_copy(operand_slot(1)));
        return true;
    case OP_load_immediate:
        memcpy(&immediate, pc + 1, sizeof immediate);
        slot_produce(slot_constant(immediate));
        return true;
    case OP_load_literal:
        slot_produce(slot_constant(current_literal(1)));
        return true;
    case OP_load_object_class:
        slot_produce(slot_constant(class_object));
        return true;
    case OP_load_string:
        translate_by_call(operation_copy_string, 2,
                          (struct node *[]){ir_reference((const void *)current_literal(1)), ir_word(pc[3])},
                          new_object(NULL, SHAPE_STRING));
        return true;
    case OP_new_range:
        translate_by_call(make_range, 3,
                          (struct node *[]){slot_tagged(operand_slot(1)), slot_tagged(operand_slot(2)), ir_word(pc[3])},
                          slot_of(NULL, MAY_HEAP));
        return true;
    case OP_new_array:
    case OP_new_hash:
    case OP_interpolate:
        return translate_run(opcode, operand_slot(1), pc[2]);
    case OP_to_string:
        guard_dispatch(operand_slot(3), translate_to_string, NULL);
        return true;
    case OP_splat:
        translate_splat(pc[2]);
        return true;
    case OP_destructure:
        return translate_destructure(pc);
    case OP_array_length:
        slot_produce(slot_of(node_tag(node_load(slot_tagged(ir_builder.frame->layout.base), FIELD_OF(array, length))),
                             MAY_FIXNUM));
        return true;
    case OP_array_at:
        translate_array_at();
        return true;
    default:
        return false;
    }
}
