/* Instance variables, and the members of Structs. */
#include "vm/data/shape.h"
#include "vm/interp/interpreter.h"
#include "vm/jit/translate/builder.h"

static bool has_own_fields(uint32_t kind)
{
    if (!kind || slot_types_of_kind(kind) != MAY_HEAP || (kind & KIND_BIG))
        return false;
    return layout_has_own_fields(kind);
}

static struct node *holder_of(struct node *object, int32_t place, size_t *offset)
{
    *offset = place >= 0 ? offsetof(struct plain_object, fields) + (size_t)place * sizeof(value)
                         : offsetof(struct vector, slots) + (size_t)~place * sizeof(value);
    return place >= 0 ? object : node_load(object, offsetof(struct object, overflow), sizeof(value));
}

static bool produce_if_known(const struct node *object, int32_t place)
{
    for (unsigned i = 0; i < ir_builder.state->known_count; i++) {
        if (ir_builder.state->known[i].object == object && ir_builder.state->known[i].place == place) {
            slot_produce(ir_builder.state->known[i].content);
            return true;
        }
    }
    return false;
}

/* Saves a later load of the same field. Two nodes may be one object, so a write forgets that place in all objects. */
static struct slot remember(const struct node *object, int32_t place, struct slot content, bool is_written)
{
    struct state *state = ir_builder.state;
    unsigned kept = 0;
    for (unsigned i = state->known_count == KNOWN_FIELDS; i < state->known_count; i++) {
        if (!is_written || state->known[i].place != place)
            state->known[kept++] = state->known[i];
    }
    state->known[kept] = (struct known_field){object, place, content};
    state->known_count = kept + 1;
    return content;
}

static void read_at(struct node *object, int32_t place, struct node *holder, size_t offset)
{
    slot_produce(remember(object, place, slot_of(node_load(holder, offset, sizeof(value)), MAY_ANYTHING), false));
}

void translate_field_read(unsigned object, uint32_t kind, value name)
{
    if (!has_own_fields(kind) || !shape_settles_field(kind, name)) {
        translate_by_call(field_get, 2, (struct node *[]){slot_tagged(object), ir_word((intptr_t)name)},
                          slot_of(NULL, MAY_ANYTHING));
        return;
    }
    int32_t place = field_place(kind, name);
    if (place == PLACE_ABSENT) {
        slot_produce(slot_constant(VALUE_NIL));
        return;
    }
    struct node *source = slot_tagged(object);
    if (produce_if_known(source, place))
        return;
    size_t offset;
    struct node *holder = holder_of(source, place, &offset);
    read_at(source, place, holder, offset);
}

bool translate_field_write(unsigned object, uint32_t kind, value name, unsigned content)
{
    if (!has_own_fields(kind))
        return false;
    bool adds = field_place(kind, name) == PLACE_ABSENT;
    if (adds && shapes[kind].field_count >= shapes[kind].inline_capacity)
        return false;
    uint32_t shape = adds ? shape_transition(kind, name) : kind;
    if (!shape)
        return false;
    guard_unfrozen(object);
    slot_tagged(content);
    struct node *target = slot_tagged(object);
    size_t offset;
    struct node *holder = holder_of(target, field_place(shape, name), &offset);
    node_write(holder, holder, offset, NULL, content);
    remember(target, field_place(shape, name), slot_copy(content), true);
    if (adds) {
        node_store_bits(target, LAYOUT_SHAPE, shape);
        slots_forget_kind(kind);
        slot_learn(object, MAY_HEAP, shape);
    }
    return true;
}

/* The content to write is in the slot after the object. */
void translate_member(unsigned index, size_t member, bool writes)
{
    struct node *object = slot_tagged(index);
    if (!writes && produce_if_known(object, (int32_t)member))
        return;
    size_t offset = offsetof(struct struct_object, members) + member * sizeof(value);
    guard_that((struct test){TEST_TYPE, .immediate = TYPE_STRUCT, .left = object}, EXIT_receiver);
    guard_that(node_test_compare(node_load_bits(object, LAYOUT_STRUCT_LENGTH, 0), IS_ABOVE, ir_word((intptr_t)member)),
               EXIT_range);
    if (!writes) {
        read_at(object, (int32_t)member, object, offset);
        return;
    }
    guard_unfrozen(index);
    node_write(object, object, offset, NULL, index + 1);
    slot_produce(remember(object, (int32_t)member, slot_copy(index + 1), true));
}

static void translate_write(uint32_t kind)
{
    unsigned self = ir_builder.frame->layout.base;
    value name = current_site()->name;
    if (translate_field_write(self, kind, name, operand_slot(3)))
        return;
    if (ir_builder.frame->seen->needs_frames) {
        translate_by_step();
        return;
    }
    node_call_leaf(field_set, 3,
                   (struct node *[]){slot_tagged(self), ir_word((intptr_t)name), slot_tagged(operand_slot(3))});
    slots_forget_kind(0);
}

static void translate_case(uint32_t kind, const void *unused)
{
    enum opcode opcode = *ir_builder.frame->pc;
    if (opcode == OP_set_field)
        translate_write(kind);
    else if (opcode == OP_get_field)
        translate_field_read(ir_builder.frame->layout.base, kind, current_site()->name);
    else if (kind && shape_settles_field(kind & ~(uint32_t)KIND_BIG, current_site()->name))
        slot_produce(
            slot_constant(boolean(field_place(kind & ~(uint32_t)KIND_BIG, current_site()->name) != PLACE_ABSENT)));
    else
        translate_by_step();
}

bool translate_field(enum opcode opcode)
{
    if (opcode < OP_get_field || opcode > OP_test_field)
        return false;
    guard_dispatch(ir_builder.frame->layout.base, translate_case, NULL);
    return true;
}
