/* Calls with `*array` or `**hash`, where the array has always had one length and the hash has always been empty. */
#include "vm/jit/translate/builder.h"

/* A Hash in last place may have been marked as keywords. */
static void guard_no_keywords(struct node *last)
{
    struct state *other = state_split((struct test){TEST_TYPE, .immediate = TYPE_HASH, .left = last});
    guard_that(node_test_not(node_test_bits(last, LAYOUT_HASH_RUBY2_KEYWORDS)), EXIT_argument_type);
    other->next = ir_builder.state;
    ir_builder.state->next = NULL;
    merge_paths(other);
}

bool splat_expand(struct invocation *call)
{
    unsigned recorded = ir_builder.frame->seen->splat_length;
    bool has_array = call->site->flags & CALL_SPLAT;
    bool has_hash = call->site->flags & CALL_KEYWORD_HASH;
    unsigned leading = call->count - has_array - has_hash;
    unsigned length = recorded - 1;
    if (!recorded || leading + length >= CALL_ROOM || !guard_is_speculating())
        return false;

    struct slot arguments[CALL_ROOM];
    if (has_hash) {
        guard_kind(call->base + call->count, SHAPE_HASH, EXIT_argument_type);
        struct node *size = node_load(slot_tagged(call->base + call->count), FIELD_OF(hash, size));
        guard_that(node_test_compare(size, IS_EQUAL, ir_word(0)), EXIT_range);
    }
    if (has_array)
        translate_spread(call->base + leading + 1, length, IS_EQUAL, arguments + leading);
    if (length > 0 && !has_hash)
        guard_no_keywords(arguments[leading + length - 1].tagged);
    for (unsigned i = 0; i < leading; i++)
        arguments[i] = slot_copy(call->base + 1 + i);
    call->base = slot_top(ir_builder.frame);
    call->count = leading + length;
    call->is_expanded = true;
    memcpy(slot_at(call->base + 1), arguments, call->count * sizeof *arguments);
    return true;
}
