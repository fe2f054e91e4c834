/* Jumps, and the ways out of a frame. */
#include "vm/jit/translate/builder.h"

uint32_t jump_target(void)
{
    const struct inlined *frame = builder.frame;
    return frame->next_offset + operand_word(frame->layout.code->instructions + frame->next_offset - 2);
}

struct test test_truthy(unsigned index)
{
    struct node *tagged = slot_tagged(index);
    if (tagged->operation == IR_BOOLEAN && tagged->variant < TEST_SHAPE)
        return ir_test_of(tagged);
    return (struct test){TEST_BITS, .immediate = ~(int64_t)VALUE_NIL, .left = tagged};
}

/* Goes on where the slot holds none of `types`, if it can, and returns the path where it holds one, or NULL. */
static struct state *split_off(unsigned index, uint8_t types, value only_value)
{
    uint8_t possible = slot_at(index)->types;
    struct state *split = builder.state;
    if (!(possible & types))
        return NULL;
    if (!(possible & ~types)) {
        builder.state = NULL;
        return split;
    }
    bool is_single = (types & (types - 1)) == 0;
    struct test test =
        is_single ? test_compare(slot_tagged(index), IS_NOT_EQUAL, ir_word((intptr_t)only_value)) : test_truthy(index);
    split = state_split(types == (uint8_t)~MAY_FALSY ? test_not(test) : test);
    slot_learn(index, possible & ~types, 0);
    struct state *rest = builder.state;
    builder.state = split;
    slot_learn(index, possible & types, 0);
    builder.state = rest;
    return split;
}

static void jump_on(uint8_t types, value only_value)
{
    struct state *jumping = split_off(operand_slot(1), types, only_value);
    struct state *staying = builder.state;
    if (!jumping)
        return;
    builder.state = jumping;
    merge_at(jump_target());
    if (staying)
        state_resume(staying);
}

static void translate_default(void)
{
    struct state *absent = split_off(operand_slot(1), MAY_UNDEFINED, VALUE_UNDEFINED);
    if (builder.state)
        merge_at(jump_target());
    if (!absent)
        return;
    state_resume(absent);
    *slot_at(operand_slot(1)) = slot_constant(VALUE_NIL);
}

static bool runs_ensure(const struct inlined *frame)
{
    const struct code *code = frame->layout.code;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        const struct handler *handler = &code->handlers[i];
        if (handler->kind == HANDLER_ENSURE && handler->start <= frame->offset && frame->offset < handler->end)
            return true;
    }
    return false;
}

/* A `break` or a `return` is a jump where all the frames that it ends are in the unit. */
static bool translate_throw(bool is_break)
{
    struct inlined *last = builder.frame;
    if (is_break) {
        const struct inlined *owner = last->outer;
        if (!owner || owner->next_offset != last->layout.code->resume_offset)
            return false;
        last = frame_at(owner->layout.depth + 1);
    } else {
        while (last->outer)
            last = last->outer;
        if (last->layout.code->kind != CODE_METHOD && !(last->layout.flags & FRAME_LAMBDA))
            return false;
    }
    for (const struct inlined *frame = builder.frame; frame != last->caller; frame = frame->caller) {
        if (runs_ensure(frame))
            return false;
    }
    frames_leave(last, operand_slot(1), is_break);
    return true;
}

/* A literal that is still to be computed is left to the interpreter. */
static void translate_once(void)
{
    value literal = current_literal(1);
    if (is_undefined(literal)) {
        state_exit(EXIT_unseen_code);
        return;
    }
    produce(slot_constant(literal));
    merge_at(builder.frame->next_offset + operand_word(builder.frame->pc + 3));
}

/* The parts of a code that is too large for one unit share the unit of the loop around them. */
static void translate_loop(void)
{
    const struct inlined *frame = builder.frame;
    const struct entry_point *entry = builder.unit->entry;
    state_poll();
    if (!frame->caller && jump_target() < entry->offset && profile_at(frame->layout.code, entry->offset)->is_continued)
        frames_continue_at(jump_target());
    else
        merge_at(jump_target());
}

bool translate_branch(enum opcode opcode)
{
    switch (opcode) {
    case OP_loop:
        translate_loop();
        return true;
    case OP_jump:
        merge_at(jump_target());
        return true;
    case OP_jump_if:
        jump_on((uint8_t)~MAY_FALSY, VALUE_UNDEFINED);
        return true;
    case OP_jump_unless:
        jump_on(MAY_FALSY, VALUE_UNDEFINED);
        return true;
    case OP_jump_if_nil:
        jump_on(MAY_NIL, VALUE_NIL);
        return true;
    case OP_jump_if_given:
        translate_default();
        return true;
    case OP_jump_table:
        translate_jump_table();
        return true;
    case OP_once_get:
        translate_once();
        return true;
    case OP_leave:
        frames_leave(builder.frame, operand_slot(1), false);
        return true;
    case OP_throw_break:
    case OP_throw_return:
        return translate_throw(opcode == OP_throw_break);
    default:
        return false;
    }
}
