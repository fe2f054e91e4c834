/* Instance variables, and the members of Structs. */
#include "vm/data/core_classes.h"
#include "vm/data/shape.h"
#include "vm/interp/interpreter.h"
#include "vm/jit/translate/builder.h"

/* Strings, Arrays and Hashes keep theirs elsewhere. */
static bool has_own_fields(uint32_t kind)
{
    if (!kind || kind_types(kind) != MAY_HEAP || (kind & KIND_BIG))
        return false;
    value klass = (value)kind_class(kind);
    return !module_inherits(klass, class_string) && !module_inherits(klass, class_array) &&
           !module_inherits(klass, class_hash);
}

static struct node *holder_of(struct node *object, int32_t place, size_t *offset)
{
    *offset = place >= 0 ? offsetof(struct plain_object, fields) + (size_t)place * sizeof(value)
                         : offsetof(struct vector, slots) + (size_t)~place * sizeof(value);
    return place >= 0 ? object : node_load(object, offsetof(struct object, overflow), sizeof(value));
}

static bool produce_if_known(const struct node *object, int32_t place)
{
    for (unsigned i = 0; i < builder.state->known_count; i++) {
        if (builder.state->known[i].object == object && builder.state->known[i].place == place) {
            produce(builder.state->known[i].content);
            return true;
        }
    }
    return false;
}

/* Two nodes may be one object, so a write makes it forget that place in all of them. */
static struct slot remember(const struct node *object, int32_t place, struct slot content, bool is_written)
{
    struct state *state = builder.state;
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
    produce(remember(object, place, slot_of(node_load(holder, offset, sizeof(value)), MAY_ANYTHING), false));
}

void field_read(unsigned object, uint32_t kind, value name)
{
    if (!has_own_fields(kind) || !shape_settles_field(kind, name)) {
        call_helper(field_get, 2, (struct node *[]){slot_tagged(object), ir_word((intptr_t)name)},
                    slot_of(NULL, MAY_ANYTHING));
        return;
    }
    int32_t place = field_place(kind, name);
    if (place == PLACE_ABSENT) {
        produce(slot_constant(VALUE_NIL));
        return;
    }
    struct node *source = slot_tagged(object);
    if (produce_if_known(source, place))
        return;
    size_t offset;
    struct node *holder = holder_of(source, place, &offset);
    read_at(source, place, holder, offset);
}

bool field_write(unsigned object, uint32_t kind, value name, unsigned content)
{
    if (!has_own_fields(kind))
        return false;
    bool adds = field_place(kind, name) == PLACE_ABSENT;
    if (adds && shapes[kind].field_count >= shapes[kind].inline_capacity)
        return false;
    uint32_t shape = adds ? shape_transition(kind, name) : kind;
    if (!shape)
        return false;
    require_unfrozen(object);
    slot_tagged(content);
    struct node *target = slot_tagged(object);
    size_t offset;
    struct node *holder = holder_of(target, field_place(shape, name), &offset);
    node_write(holder, holder, offset, NULL, content);
    remember(target, field_place(shape, name), slot_copy(content), true);
    if (adds) {
        node_store(target, FIELD_OF(header, shape), ir_word(shape));
        slots_forget_kind(kind);
        slot_learn(object, MAY_HEAP, shape);
    }
    return true;
}

/* The content to write is in the slot after the object. */
void field_access_member(unsigned index, size_t member, bool writes)
{
    struct node *object = slot_tagged(index);
    if (!writes && produce_if_known(object, (int32_t)member))
        return;
    size_t offset = offsetof(struct struct_object, members) + member * sizeof(value);
    require((struct test){TEST_TYPE, .immediate = TYPE_STRUCT, .left = object}, EXIT_receiver);
    require(test_compare(node_load(object, FIELD_OF(header, extra)), IS_ABOVE, ir_word((intptr_t)member)), EXIT_range);
    if (!writes) {
        read_at(object, (int32_t)member, object, offset);
        return;
    }
    require_unfrozen(index);
    node_write(object, object, offset, NULL, index + 1);
    produce(remember(object, (int32_t)member, slot_copy(index + 1), true));
}

static void translate_write(uint32_t kind)
{
    unsigned self = builder.frame->layout.base;
    value name = current_site()->name;
    if (field_write(self, kind, name, operand_slot(3)))
        return;
    if (builder.frame->seen->needs_frames) {
        translate_by_step();
        return;
    }
    call_leaf(field_set, 3,
              (struct node *[]){slot_tagged(self), ir_word((intptr_t)name), slot_tagged(operand_slot(3))});
    slots_forget_kind(0);
}

static void translate_case(uint32_t kind, const void *unused)
{
    enum opcode opcode = *builder.frame->pc;
    if (opcode == OP_set_field)
        translate_write(kind);
    else if (opcode == OP_get_field)
        field_read(builder.frame->layout.base, kind, current_site()->name);
    else if (kind && shape_settles_field(kind & ~(uint32_t)KIND_BIG, current_site()->name))
        produce(slot_constant(boolean(field_place(kind & ~(uint32_t)KIND_BIG, current_site()->name) != PLACE_ABSENT)));
    else
        translate_by_step();
}

bool translate_field(enum opcode opcode)
{
    if (opcode < OP_get_field || opcode > OP_test_field)
        return false;
    dispatch_on(builder.frame->layout.base, translate_case, NULL);
    return true;
}
