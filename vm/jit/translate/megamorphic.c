/* Calls whose receivers are of too many kinds to test for. They look in the table that the interpreter fills. */
#include "vm/interp/fast_path.h"
#include "vm/jit/translate/builder.h"

/* What find_or_call leaves for the compiled code to call. */
static struct {
    struct method *method;
    struct code *code;
} found;

/* Returns the call's result, or undefined: with a code that can be entered as the arguments stand, or with none. */
static value find_or_call(struct call_cache *cache, value *base, int count, value block)
{
    uint32_t shape = shape_of(base[0]);
    const struct shared_call *shared = shared_call_for(cache, shape);
    const struct call_entry *entry = &shared->entry;
    void *holder;
    found.code = NULL;
    if (UNLIKELY(!shared_call_matches(shared, cache, shape)))
        return dispatch_fill(current_frame, cache, base, count) ? find_or_call(cache, base, count, block)
                                                                : VALUE_UNDEFINED;
    switch (shared->action) {
    case ACTION_code:
        found.method = gc_expand(entry->method);
        found.code = (struct code *)entry->target;
        return VALUE_UNDEFINED;
    case ACTION_constant:
        return entry->target;
    case ACTION_read_field:
        return *fast_field_slot(base[0], (int32_t)entry->target, &holder);
    case ACTION_native:
    case ACTION_identical:
    case ACTION_kind_of:
    case ACTION_has_instance:
        return fast_native_call(current_frame, entry, base, count, block);
    default:
        return VALUE_UNDEFINED;
    }
}

void megamorphic_call(const struct invocation *call)
{
    struct call_cache *cache = current_cache();
    unsigned end = call->base + call->count + 1;
    cache_share(cache);
    frames_store_all(end > slot_top(builder.frame) ? end : slot_top(builder.frame));
    struct node *inputs[] = {ir_word((intptr_t)cache), ir_address(IR_SLOTS, (intptr_t)(call->base * sizeof(value))),
                             ir_word(call->count), call->block};
    struct node *result = frames_call(IR_CALL, find_or_call, COUNT_OF(inputs), inputs);
    struct state *unanswered = state_split(test_compare(result, IS_NOT_EQUAL, ir_word(VALUE_UNDEFINED)));
    produce(slot_of(result, MAY_ANYTHING));
    merge_at(builder.frame->next_offset);

    state_resume(unanswered);
    struct node *code = node_load(ir_word((intptr_t)&found.code), 0, sizeof(value));
    struct state *unknown = state_split(test_compare(code, IS_NOT_EQUAL, ir_word(0)));
    struct node *callee[] = {node_load(code, FIELD_OF(code, frame_header)),
                             node_load(ir_word((intptr_t)&found.method), 0, sizeof(value)), ir_word(0), call->block,
                             code};
    result = frames_call(IR_CALL_CODE, NULL, COUNT_OF(callee), callee);
    result->displacement = (int32_t)call->base;
    produce(slot_of(result, MAY_ANYTHING));
    merge_at(builder.frame->next_offset);

    state_resume(unknown);
    frames_step();
}
