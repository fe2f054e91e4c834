/* Jumps, and the ways out of a frame. */
#include "vm/jit/translate/builder.h"

uint32_t translate_jump_target(void)
{
    const struct inlined *frame = ir_builder.frame;
    return frame->next_offset + operand_word(frame->layout.code->instructions + frame->next_offset - 2);
}

struct test slot_test_truthy(unsigned index)
{
    struct node *tagged = slot_tagged(index);
    if (tagged->operation == IR_BOOLEAN && tagged->variant < TEST_SHAPE)
        return ir_test_of(tagged);
    return (struct test){TEST_BITS, .immediate = (int64_t)VALUE_TRUTHY_BITS, .left = tagged};
}

/* Goes on where the slot holds none of `types`, if it can, and returns the path where it holds one, or NULL. */
static struct state *split_off(unsigned index, uint8_t types, value only_value)
{
    uint8_t possible = slot_at(index)->types;
    struct state *split = ir_builder.state;
    if (!(possible & types))
        return NULL;
    if (!(possible & ~types)) {
        ir_builder.state = NULL;
        return split;
    }
    bool is_single = (types & (types - 1)) == 0;
    struct test test = is_single ? node_test_compare(slot_tagged(index), IS_NOT_EQUAL, ir_word((intptr_t)only_value))
                                 : slot_test_truthy(index);
    split = state_split(types == (uint8_t)~MAY_FALSY ? node_test_not(test) : test);
    slot_learn(index, possible & ~types, 0);
    struct state *rest = ir_builder.state;
    ir_builder.state = split;
    slot_learn(index, possible & types, 0);
    ir_builder.state = rest;
    return split;
}

static void jump_on(uint8_t types, value only_value)
{
    struct state *jumping = split_off(operand_slot(1), types, only_value);
    struct state *staying = ir_builder.state;
    if (!jumping)
        return;
    ir_builder.state = jumping;
    merge_at(translate_jump_target());
    if (staying)
        state_resume(staying);
}

static void translate_default(void)
{
    struct state *absent = split_off(operand_slot(1), MAY_UNDEFINED, VALUE_UNDEFINED);
    if (ir_builder.state)
        merge_at(translate_jump_target());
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

/* A `break` or a `return` is a plain jump if all the frames that it ends are being translated, and none has an ensure.
 */
static bool translate_throw(bool is_break)
{
    struct inlined *last = ir_builder.frame;
    if (is_break) {
        const struct inlined *owner = last->outer;
        if (!owner || owner->next_offset != last->layout.code->resume_offset)
            return false;
        last = inlined_at(owner->layout.depth + 1);
    } else {
        while (last->outer)
            last = last->outer;
        if (last->layout.code->kind != CODE_METHOD && !(last->layout.flags & FRAME_LAMBDA))
            return false;
    }
    for (const struct inlined *frame = ir_builder.frame; frame != last->caller; frame = frame->caller) {
        if (runs_ensure(frame))
            return false;
    }
    translate_leave(last, operand_slot(1), is_break);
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
    slot_produce(slot_constant(literal));
    merge_at(ir_builder.frame->next_offset + operand_word(ir_builder.frame->pc + 3));
}

/* A body that is too large is split into several compiled functions. When a later one jumps back to a loop that began
 * before it, it goes to that loop's own function, rather than compile the loop again. */
static void translate_loop(void)
{
    const struct inlined *frame = ir_builder.frame;
    const struct entry_point *entry = ir_builder.compiled->entry;
    state_poll();
    if (!frame->caller && translate_jump_target() < entry->offset &&
        profile_at(frame->layout.code, entry->offset)->is_continued)
        translate_continue_at(translate_jump_target());
    else
        merge_at(translate_jump_target());
}

bool translate_branch(enum opcode opcode)
{
    switch (opcode) {
    case OP_loop:
        translate_loop();
        return true;
    case OP_jump:
        merge_at(translate_jump_target());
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
        translate_leave(ir_builder.frame, operand_slot(1), false);
        return true;
    case OP_throw_break:
    case OP_throw_return:
        return translate_throw(opcode == OP_throw_break);
    default:
        return false;
    }
}
