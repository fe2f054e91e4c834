/* Jumps, jump tables, and the ways out of a frame. */
#include "vm/interp/assumption.h"
#include "vm/jit/translate/builder.h"

static uint32_t jump_target(void)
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

struct table_case {
    int64_t key;
    uint32_t offset;
};

static int compare_cases(const void *left, const void *right)
{
    int64_t first = ((const struct table_case *)left)->key;
    int64_t second = ((const struct table_case *)right)->key;
    return (first > second) - (first < second);
}

static void search(struct node *subject, const struct table_case *cases, unsigned count, uint32_t otherwise)
{
    enum {
        LONGEST_CHAIN = 3
    };
    if (count > LONGEST_CHAIN) {
        unsigned half = count / 2;
        struct state *upper = state_split(test_compare(subject, IS_LESS, ir_word(cases[half].key)));
        search(subject, cases, half, otherwise);
        state_resume(upper);
        search(subject, cases + half, count - half, otherwise);
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        struct state *rest = state_split(test_compare(subject, IS_EQUAL, ir_word(cases[i].key)));
        merge_at(cases[i].offset);
        state_resume(rest);
    }
    merge_at(otherwise);
}

/* An immediate is looked for as it is. A String is looked up first, and its target's offset is looked for. */
static void translate_table_case(uint32_t kind, const void *unused)
{
    value table = current_literal(2);
    bool is_string = kind == SHAPE_STRING;
    if (!is_string && (!kind || (kind_types(kind) & (MAY_FLOAT | MAY_HEAP))))
        return;
    struct table_case *cases = ir_allocate((size_t)hash_size(table) * sizeof *cases);
    unsigned count = 0;
    value key;
    value offset;
    value constant;
    bool is_constant = slot_is_constant(operand_slot(1), &constant) && !is_string;
    for (long cursor = 0; hash_next(table, &cursor, &key, &offset);) {
        if (profile_kind_of(key) == kind && (!is_constant || key == constant))
            cases[count++] = (struct table_case){(int64_t)(is_string ? offset : key), (uint32_t)fixnum_value(offset)};
    }
    if (is_constant) {
        merge_at(count > 0 ? cases[0].offset : jump_target());
        return;
    }
    qsort(cases, count, sizeof *cases, compare_cases);
    struct node *subject = slot_tagged(operand_slot(1));
    if (is_string)
        subject = call_leaf(hash_find, 2, (struct node *[]){ir_reference((const void *)table), subject});
    search(subject, cases, count, jump_target());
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

bool translate_branch(enum opcode opcode)
{
    switch (opcode) {
    case OP_loop:
        state_poll();
        merge_at(jump_target());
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
        if (assumption_holds(ASSUME_CASE_EQUAL) && is_speculating())
            dispatch_on(operand_slot(1), translate_table_case, NULL);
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
