/* Splitting and ending paths: tests, requirements, exits and their snapshots. */
#include "vm/jit/translate/builder.h"

struct state *state_new(void)
{
    struct state *state = builder.spare_states;
    if (!state)
        return ir_allocate(sizeof *state + builder.slot_capacity * sizeof(struct slot));
    builder.spare_states = state->next;
    return state;
}

void state_release(struct state *state)
{
    state->next = builder.spare_states;
    builder.spare_states = state;
}

struct state *state_copy(void)
{
    size_t size = sizeof(struct state) + (slot_top(builder.frame) + CALL_ROOM) * sizeof(struct slot);
    struct state *copy = memcpy(state_new(), builder.state, size);
    copy->next = NULL;
    return copy;
}

struct state *state_split(struct test test)
{
    struct block *block = builder.state->block;
    struct state *other = state_copy();
    ir_append_test(block, IR_BRANCH, test);
    builder.state->block = block->targets[0] = ir_block();
    other->block = block->targets[1] = ir_block();
    ir_place(builder.state->block);
    return other;
}

void state_resume(struct state *state)
{
    builder.state = state;
    builder.snapshot = NULL;
    if (state->block->is_placed && state->block != graph.last) {
        struct block *block = state->block;
        ir_append(block, IR_JUMP, 0, NULL);
        state->block = block->targets[0] = ir_block();
    }
    ir_place(state->block);
}

void state_end(enum operation operation, unsigned count, struct node *const *inputs)
{
    ir_append(builder.state->block, operation, count, inputs);
    state_release(builder.state);
    builder.state = NULL;
    builder.snapshot = NULL;
}

static struct snapshot *take_snapshot(bool with_shapes)
{
    unsigned end = slot_top(builder.frame);
    struct snapshot_entry entries[2 * end];
    unsigned count = 0;
    /* A call's receiver may have been copied to a slot that is dead until the call. */
    uint64_t live = builder.frame->flow->live[builder.frame->offset];
    unsigned temporaries = builder.frame->layout.base + builder.frame->layout.code->local_count;
    for (unsigned i = 0; i < end; i++) {
        const struct slot *slot = slot_at(i);
        if (!slot->types || (i >= temporaries && !set_has(live, i - temporaries)))
            continue;
        if (!slot->is_stored)
            entries[count++] = (struct snapshot_entry){slot->tagged ? slot->tagged : slot->unboxed, (uint16_t)i, false};
        if (with_shapes && slot->kind)
            entries[count++] = (struct snapshot_entry){ir_word((intptr_t)fixnum(slot->kind)), (uint16_t)i, true};
    }
    struct snapshot *snapshot = ir_allocate(sizeof *snapshot + count * sizeof *entries);
    snapshot->entries = memcpy(snapshot + 1, entries, count * sizeof *entries);
    snapshot->point = (struct point){.offset = builder.frame->offset,
                                     .source_count = (uint16_t)count,
                                     .frame = builder.frame->index,
                                     .built_depth = (uint8_t)builder.state->built_depth};
    return snapshot;
}

struct snapshot *state_snapshot(enum point_kind kind, enum exit_reason reason)
{
    struct snapshot *last = builder.snapshot;
    if (last && kind == POINT_EXIT && last->point.kind == kind && last->point.reason == reason)
        return last;
    if (last && kind != POINT_POLL)
        builder.snapshot = memcpy(ir_allocate(sizeof *last), last, sizeof *last);
    else
        builder.snapshot = take_snapshot(kind == POINT_POLL);
    builder.snapshot->point.kind = kind;
    builder.snapshot->point.reason = reason;
    return builder.snapshot;
}

void state_exit(enum exit_reason reason)
{
    struct snapshot *snapshot = state_snapshot(POINT_EXIT, reason);
    struct block *block = builder.state->block;
    state_end(IR_EXIT, 0, NULL);
    block->last->snapshot = snapshot;
}

/* Other threads may run. The poll itself sees to it that the slots and their shapes are still as they were. */
void state_poll(void)
{
    struct snapshot *snapshot = state_snapshot(POINT_POLL, EXIT_poll);
    ir_append(builder.state->block, IR_POLL, 0, NULL)->snapshot = snapshot;
    builder.snapshot = NULL;
    builder.state->fresh = NULL;
    builder.state->known_count = 0;
    for (unsigned i = 0; i < slot_top(builder.frame); i++)
        slot_at(i)->is_unfrozen = false;
}

bool is_speculating(void)
{
    return builder.frame->seen->failures < FAILURES_TO_GIVE_UP;
}

void guard(struct test test, enum exit_reason reason)
{
    struct snapshot *snapshot = state_snapshot(POINT_EXIT, reason);
    ir_append_test(builder.state->block, IR_GUARD, test)->snapshot = snapshot;
}

void require(struct test test, enum exit_reason reason)
{
    if (ir_decide(&test) == true)
        return;
    if (is_speculating()) {
        guard(test, reason);
        return;
    }
    struct state *slow = state_split(test);
    slow->next = builder.frame->slow_paths;
    builder.frame->slow_paths = slow;
}

struct test test_kind(unsigned index, uint32_t kind)
{
    struct node *tagged = slot_tagged(index);
    switch (kind) {
    case SHAPE_INTEGER:
        return (struct test){TEST_BITS, .immediate = 1, .left = tagged};
    case SHAPE_FLOAT:
        return (struct test){TEST_FLOAT, .left = tagged};
    case SHAPE_SYMBOL:
        return (struct test){TEST_SYMBOL, .left = tagged};
    case SHAPE_NIL:
        return test_compare(tagged, IS_EQUAL, ir_word(VALUE_NIL));
    case SHAPE_TRUE:
        return test_compare(tagged, IS_EQUAL, ir_word(VALUE_TRUE));
    case SHAPE_FALSE:
        return test_compare(tagged, IS_EQUAL, ir_word(VALUE_FALSE));
    default:
        if ((kind & ~(uint32_t)KIND_BIG) >= SHAPE_FIRST_DYNAMIC)
            ir_depend(DEPENDS_ON_SHAPE, dependency_wildcard(), kind);
        return (struct test){slot_at(index)->types == MAY_HEAP ? TEST_WORD : TEST_SHAPE,
                             .immediate = kind & ~(uint32_t)KIND_BIG, .left = tagged};
    }
}

void require_kind(unsigned index, uint32_t kind, enum exit_reason reason)
{
    if (slot_kind(index) == kind)
        return;
    if (kind == SHAPE_FLOAT && is_speculating() && !slot_at(index)->unboxed) {
        /* Unboxing makes the same tests. */
        struct snapshot *snapshot = state_snapshot(POINT_EXIT, reason);
        slot_unboxed(index)->snapshot = snapshot;
    } else {
        require(test_kind(index, kind), reason);
    }
    slot_learn(index, kind_types(kind), kind);
}

void require_unfrozen(unsigned index)
{
    if (slot_at(index)->is_unfrozen)
        return;
    struct node *object = slot_tagged(index);
    require(test_not(test_flags(object, FLAG_FROZEN)), EXIT_frozen);
    for (unsigned i = 0; i < slot_top(builder.frame) + CALL_ROOM; i++)
        slot_at(i)->is_unfrozen |= slot_at(i)->tagged == object;
}

struct node *require_arithmetic(enum arithmetic kind, struct node *left, struct node *right)
{
    if (!is_speculating())
        require(test_not((struct test){TEST_OVERFLOW, .immediate = kind, .left = left, .right = right}), EXIT_overflow);
    struct node *result = node_arithmetic(kind, left, right);
    if (is_speculating() && !ir_is_constant(result))
        result->snapshot = state_snapshot(POINT_EXIT, EXIT_overflow);
    return result;
}

struct node *require_double(unsigned index, uint8_t types)
{
    require_kind(index, types == MAY_FLOAT ? SHAPE_FLOAT : SHAPE_INTEGER, EXIT_argument_type);
    if (types == MAY_FLOAT)
        return slot_unboxed(index);
    struct node *number = node_untag(slot_tagged(index));
    return ir_is_constant(number) ? ir_double((double)number->immediate)
                                  : slot_of_double(NODE(IR_INTEGER_TO_DOUBLE, number)).unboxed;
}

enum {
    MOST_KINDS = 8
};

static unsigned expected_kinds(unsigned index, uint32_t *kinds)
{
    const struct observation *seen = builder.frame->seen;
    value constant;
    if (slot_is_constant(index, &constant)) {
        kinds[0] = profile_kind_of(constant);
        return kinds[0] != SHAPE_NONE;
    }
    if (slot_at(index)->types == MAY_BOOLEAN) {
        kinds[0] = SHAPE_TRUE;
        kinds[1] = SHAPE_FALSE;
        return 2;
    }
    unsigned count = 0;
    for (unsigned i = 0; !seen->is_megamorphic && i < profile_kind_count(seen, *builder.frame->pc); i++) {
        const struct module *klass = kind_class(seen->kinds[i]);
        if (klass && gc_is_live(klass) && (kind_types(seen->kinds[i]) & slot_at(index)->types))
            kinds[count++] = seen->kinds[i];
    }
    return count;
}

void dispatch_on(unsigned index, void (*translate)(uint32_t kind, const void *data), const void *data)
{
    uint32_t kinds[MOST_KINDS] = {slot_kind(index)};
    unsigned count = kinds[0] ? 1 : expected_kinds(index, kinds);
    if (count == 0) {
        translate(SHAPE_NONE, data);
        return;
    }
    for (unsigned i = 0; i + 1 < count; i++) {
        struct state *rest = state_split(test_kind(index, kinds[i]));
        slot_learn(index, kind_types(kinds[i]), kinds[i]);
        translate(kinds[i], data);
        if (builder.state)
            merge_at(builder.frame->next_offset);
        state_resume(rest);
        if (kind_types(kinds[i]) != MAY_HEAP && slot_at(index)->types != kind_types(kinds[i]))
            slot_learn(index, slot_at(index)->types & ~kind_types(kinds[i]), 0);
    }
    require_kind(index, kinds[count - 1], EXIT_receiver);
    translate(kinds[count - 1], data);
}
