/* Guards: the checks that let the code after them assume what the profile has seen. A guard that fails takes a side
 * exit. Where that has been frequent, it is compiled as a branch to a slow path instead. */
#include "vm/jit/translate/builder.h"

bool guard_is_speculating(void)
{
    return ir_builder.frame->seen->failures < FAILURES_TO_GIVE_UP;
}

void guard_exit_unless(struct test test, enum exit_reason reason)
{
    struct snapshot *snapshot = state_snapshot(POINT_EXIT, reason);
    ir_append_test(ir_builder.state->block, IR_GUARD, test)->snapshot = snapshot;
}

void guard_that(struct test test, enum exit_reason reason)
{
    if (ir_decide(&test) == true)
        return;
    if (guard_is_speculating()) {
        guard_exit_unless(test, reason);
        return;
    }
    struct state *slow = state_split(test);
    slow->next = ir_builder.frame->slow_paths;
    ir_builder.frame->slow_paths = slow;
}

struct test slot_test_kind(unsigned index, uint32_t kind)
{
    struct node *tagged = slot_tagged(index);
    switch (kind) {
    case SHAPE_INTEGER:
        return (struct test){TEST_BITS, .immediate = FIXNUM_TAG, .left = tagged};
    case SHAPE_FLOAT:
        return (struct test){TEST_FLOAT, .left = tagged};
    case SHAPE_SYMBOL:
        return (struct test){TEST_SYMBOL, .left = tagged};
    case SHAPE_NIL:
        return node_test_compare(tagged, IS_EQUAL, ir_word(VALUE_NIL));
    case SHAPE_TRUE:
        return node_test_compare(tagged, IS_EQUAL, ir_word(VALUE_TRUE));
    case SHAPE_FALSE:
        return node_test_compare(tagged, IS_EQUAL, ir_word(VALUE_FALSE));
    default:
        if ((kind & ~(uint32_t)KIND_BIG) >= SHAPE_FIRST_DYNAMIC)
            ir_depend(DEPENDS_ON_SHAPE, dependency_wildcard(), kind);
        return (struct test){slot_at(index)->types == MAY_HEAP ? TEST_CELL_SHAPE : TEST_SHAPE,
                             .immediate = kind & ~(uint32_t)KIND_BIG, .left = tagged};
    }
}

void guard_kind(unsigned index, uint32_t kind, enum exit_reason reason)
{
    if (slot_kind(index) == kind)
        return;
    if (kind == SHAPE_FLOAT && guard_is_speculating() && !slot_at(index)->unboxed) {
        /* Unboxing makes the same tests. */
        struct snapshot *snapshot = state_snapshot(POINT_EXIT, reason);
        slot_unboxed(index)->snapshot = snapshot;
    } else {
        guard_that(slot_test_kind(index, kind), reason);
    }
    slot_learn(index, slot_types_of_kind(kind), kind);
}

void guard_unfrozen(unsigned index)
{
    if (slot_at(index)->is_unfrozen)
        return;
    struct node *object = slot_tagged(index);
    guard_that(node_test_not(node_test_bits(object, LAYOUT_FROZEN)), EXIT_frozen);
    for (unsigned i = 0; i < slot_top(ir_builder.frame) + CALL_ROOM; i++)
        slot_at(i)->is_unfrozen |= slot_at(i)->tagged == object;
}

struct node *guard_arithmetic(enum arithmetic kind, struct node *left, struct node *right)
{
    if (!guard_is_speculating())
        guard_that(node_test_not((struct test){TEST_OVERFLOW, .immediate = kind, .left = left, .right = right}),
                   EXIT_overflow);
    struct node *result = node_arithmetic(kind, left, right);
    if (guard_is_speculating() && !ir_is_constant(result))
        result->snapshot = state_snapshot(POINT_EXIT, EXIT_overflow);
    return result;
}

struct node *guard_double(unsigned index, uint8_t types)
{
    guard_kind(index, types == MAY_FLOAT ? SHAPE_FLOAT : SHAPE_INTEGER, EXIT_argument_type);
    if (types == MAY_FLOAT)
        return slot_unboxed(index);
    struct node *number = node_untag(slot_tagged(index));
    return ir_is_constant(number) ? ir_double((double)number->immediate)
                                  : slot_of_double(NODE(IR_INTEGER_TO_DOUBLE, number)).unboxed;
}

enum {
    MOST_KINDS = 8
};

/* The kinds that the slot is likely to hold, from its types or the profile. None means a megamorphic site. */
static unsigned expected_kinds(unsigned index, uint32_t *kinds)
{
    const struct observation *seen = ir_builder.frame->seen;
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
    for (unsigned i = 0; !seen->is_megamorphic && i < profile_kind_count(seen, *ir_builder.frame->pc); i++) {
        const struct module *klass = slot_class_of_kind(seen->kinds[i]);
        if (klass && gc_is_live(klass) && (slot_types_of_kind(seen->kinds[i]) & slot_at(index)->types))
            kinds[count++] = seen->kinds[i];
    }
    return count;
}

void guard_dispatch(unsigned index, void (*translate)(uint32_t kind, const void *data), const void *data)
{
    uint32_t kinds[MOST_KINDS] = {slot_kind(index)};
    unsigned count = kinds[0] ? 1 : expected_kinds(index, kinds);
    if (count == 0) {
        translate(SHAPE_NONE, data);
        return;
    }
    for (unsigned i = 0; i + 1 < count; i++) {
        struct state *rest = state_split(slot_test_kind(index, kinds[i]));
        slot_learn(index, slot_types_of_kind(kinds[i]), kinds[i]);
        translate(kinds[i], data);
        if (ir_builder.state)
            merge_at(ir_builder.frame->next_offset);
        state_resume(rest);
        if (slot_types_of_kind(kinds[i]) != MAY_HEAP && slot_at(index)->types != slot_types_of_kind(kinds[i]))
            slot_learn(index, slot_at(index)->types & ~slot_types_of_kind(kinds[i]), 0);
    }
    guard_kind(index, kinds[count - 1], EXIT_receiver);
    translate(kinds[count - 1], data);
}
