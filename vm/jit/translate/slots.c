/* What is known of each slot, and getting its content in the form that is wanted. */
#include "vm/jit/translate/builder.h"

static const uint8_t types_of_shapes[] = {
    [SHAPE_INTEGER] = MAY_FIXNUM, [SHAPE_FLOAT] = MAY_FLOAT, [SHAPE_SYMBOL] = MAY_SYMBOL,
    [SHAPE_NIL] = MAY_NIL,        [SHAPE_TRUE] = MAY_TRUE,   [SHAPE_FALSE] = MAY_FALSE,
};

uint8_t slot_types_of_kind(uint32_t kind)
{
    return kind < COUNT_OF(types_of_shapes) ? types_of_shapes[kind] : MAY_HEAP;
}

struct module *slot_class_of_kind(uint32_t kind)
{
    return shapes[kind & ~(uint32_t)KIND_BIG].klass;
}

struct slot slot_constant(value constant)
{
    struct slot slot = slot_of(ir_reference((const void *)constant), profile_types_of(constant));
    slot.unboxed = is_float(constant) ? ir_double(float_value(constant)) : NULL;
    return slot;
}

struct slot slot_of(struct node *tagged, uint8_t types)
{
    return (struct slot){.tagged = tagged, .types = types};
}

struct slot slot_of_double(struct node *number)
{
    number->is_double = true;
    return (struct slot){.unboxed = number, .types = MAY_FLOAT};
}

struct slot slot_of_test(struct test test)
{
    int outcome = ir_decide(&test);
    if (outcome >= 0)
        return slot_constant(boolean(outcome));
    return slot_of(ir_append_test(ir_builder.state->block, IR_BOOLEAN, test), MAY_BOOLEAN);
}

static unsigned slots_end(void)
{
    return slot_top(ir_builder.frame) + CALL_ROOM;
}

static void box(unsigned index)
{
    struct node *number = slot_at(index)->unboxed;
    struct node *boxed = NODE(IR_BOX, number);
    ir_builder.state->fresh = NULL;
    slot_at(index)->tagged = boxed;
    for (unsigned i = 0; i < slots_end(); i++) {
        if (slot_at(i)->unboxed == number && !slot_at(i)->tagged && !slot_at(i)->is_stored)
            slot_at(i)->tagged = boxed;
    }
}

struct node *slot_tagged(unsigned index)
{
    struct slot *slot = slot_at(index);
    /* Some instructions name a register that they do not use. */
    if (!slot->types)
        *slot = slot_constant(VALUE_NIL);
    if (!slot->tagged && slot->is_stored)
        slot->tagged = node_load(ir_address(IR_SLOTS, 0), index * sizeof(value), sizeof(value));
    else if (!slot->tagged)
        box(index);
    return slot->tagged;
}

struct node *slot_unboxed(unsigned index)
{
    struct slot *slot = slot_at(index);
    if (slot->unboxed)
        return slot->unboxed;
    struct node *tagged = slot_tagged(index);
    struct node *number = NODE(IR_UNBOX, tagged);
    number->is_double = true;
    slot->unboxed = number;
    for (unsigned i = 0; i < slots_end(); i++) {
        if (slot_at(i)->tagged == tagged)
            slot_at(i)->unboxed = number;
    }
    for (unsigned i = 0; i < ir_builder.state->known_count; i++) {
        if (ir_builder.state->known[i].content.tagged == tagged)
            ir_builder.state->known[i].content.unboxed = number;
    }
    return number;
}

struct slot slot_copy(unsigned index)
{
    if (!slot_at(index)->unboxed || slot_at(index)->is_stored)
        slot_tagged(index);
    struct slot copy = *slot_at(index);
    copy.is_stored = false;
    return copy;
}

bool slot_is_plain_number(const struct slot *slot)
{
    if (ir_is_constant(slot->tagged))
        return is_flonum((value)slot->tagged->immediate);
    return slot->unboxed && !slot->tagged && !slot->is_stored;
}

uint32_t slot_kind(unsigned index)
{
    for (uint32_t shape = SHAPE_INTEGER; shape < COUNT_OF(types_of_shapes); shape++) {
        if (slot_at(index)->types == types_of_shapes[shape])
            return shape;
    }
    return slot_at(index)->kind;
}

bool slot_is_constant(unsigned index, value *constant)
{
    const struct slot *slot = slot_at(index);
    *constant = ir_is_constant(slot->tagged) ? (value)slot->tagged->immediate : VALUE_UNDEFINED;
    return ir_is_constant(slot->tagged);
}

static void narrow(struct slot *slot, uint8_t types, uint32_t kind)
{
    static const value only_values[] = {[MAY_NIL] = VALUE_NIL, [MAY_TRUE] = VALUE_TRUE, [MAY_FALSE] = VALUE_FALSE};
    /* With nothing in common, this path is never taken. */
    slot->types = slot->types & types ? slot->types & types : types;
    slot->kind = kind ? kind : slot->kind;
    if (slot->types == MAY_NIL || slot->types == MAY_TRUE || slot->types == MAY_FALSE)
        slot->tagged = ir_word((intptr_t)only_values[slot->types]);
}

void slot_learn(unsigned index, uint8_t types, uint32_t kind)
{
    const struct node *tagged = slot_at(index)->tagged;
    kind = types == MAY_HEAP ? kind : 0;
    narrow(slot_at(index), types, kind);
    for (unsigned i = 0; tagged && i < slots_end(); i++) {
        if (slot_at(i)->tagged == tagged)
            narrow(slot_at(i), types, kind);
    }
    for (unsigned i = 0; i < ir_builder.state->known_count; i++) {
        if (ir_builder.state->known[i].content.tagged == tagged)
            narrow(&ir_builder.state->known[i].content, types, kind);
    }
}

void slots_forget_kind(uint32_t kind)
{
    for (unsigned i = 0; i < slots_end(); i++) {
        if (!kind || slot_at(i)->kind == kind)
            slot_at(i)->kind = 0;
    }
    for (unsigned i = 0; i < ir_builder.state->known_count; i++)
        ir_builder.state->known[i].content.kind = 0;
}

void slot_store(unsigned index)
{
    if (!slot_at(index)->types || slot_at(index)->is_stored)
        return;
    node_store(ir_address(IR_SLOTS, 0), index * sizeof(value), sizeof(value), slot_tagged(index));
    slot_at(index)->is_stored = true;
}

void slots_clear(unsigned first, unsigned end)
{
    if (first < end)
        memset(slot_at(first), 0, (end - first) * sizeof(struct slot));
}

void slots_keep_live(uint64_t temporaries)
{
    const struct code *code = ir_builder.frame->layout.code;
    struct slot *slots = slot_at(ir_builder.frame->layout.base + code->local_count);
    unsigned count = code->register_count - code->local_count;
    for (unsigned i = 0; i < count + CALL_ROOM; i++) {
        if (slots[i].types && (i >= count || !set_has(temporaries, i)))
            slots[i] = (struct slot){0};
    }
}

void slot_produce(struct slot result)
{
    *slot_at(operand_slot(ir_builder.frame->next_offset - ir_builder.frame->offset - 1)) = result;
}
