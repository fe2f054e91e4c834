/* Calls whose method is found at run time: those with too many kinds of receiver to guard for, and those whose name is
 * a value, as with `send`. The machine code calls a finder, which has three outcomes. It may make the call itself and
 * return the result. Or it returns undefined and sets `found`, for the machine code to call. Or it returns undefined
 * with no `found.code`, and the interpreter runs the instruction. */
#include "vm/interp/fast_path.h"
#include "vm/interp/interpreter.h"
#include "vm/jit/translate/builder.h"

static struct {
    struct method *method;
    struct code *code;
} found;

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

/* The receiver goes in base[1], and the arguments follow it. */
static value find_by_name(value *base, int count, value block, const struct method *method, value receiver)
{
    found.code = NULL;
    if (method && method->kind == METHOD_FIELD_READER && count == 0)
        return field_get(receiver, method->body.field);
    if (method && method->kind == METHOD_NATIVE && count >= method->minimum_arguments &&
        (unsigned)count <= (unsigned)method->maximum_arguments) {
        struct call_entry entry = {.method = gc_compress(method), .target = method->body.identity};
        base[1] = receiver;
        return fast_native_call(current_frame, &entry, base + 1, count, block);
    }
    if (method && method->kind == METHOD_BYTECODE && method->body.code->simple_arity == count) {
        base[1] = receiver;
        found.method = (struct method *)method;
        found.code = method->body.code;
    }
    return VALUE_UNDEFINED;
}

static value find_sent(value name, value *base, int count, value block)
{
    const struct method *method = is_symbol(name) ? method_find(dispatch_class_of(base[0]), name) : NULL;
    return find_by_name(base, count - 1, block, method, base[0]);
}

static value find_for_symbol(value name, value *base, int count, value block)
{
    const struct frame *caller = frame_find_caller();
    const struct method *method =
        method_find_in_scope(caller ? caller->environment.code->scope : NULL, dispatch_class_of(base[1]), name);
    return find_by_name(base, count - 1, block, method && method->visibility == VISIBILITY_PUBLIC ? method : NULL,
                        base[1]);
}

/* `shift` is how far the callee's registers are from the call's. */
static void find_and_call(const struct invocation *call, const void *finder, struct node *subject, unsigned shift)
{
    unsigned end = call->base + call->count + 1;
    state_store_all(end > slot_top(ir_builder.frame) ? end : slot_top(ir_builder.frame));
    struct node *inputs[] = {subject, ir_address(IR_SLOTS, (intptr_t)(call->base * sizeof(value))),
                             ir_word(call->count), call->block};
    struct node *result = node_call(IR_CALL, finder, COUNT_OF(inputs), inputs);
    struct state *unanswered = state_split(node_test_compare(result, IS_NOT_EQUAL, ir_word(VALUE_UNDEFINED)));
    slot_produce(slot_of(result, MAY_ANYTHING));
    merge_at(ir_builder.frame->next_offset);

    state_resume(unanswered);
    struct node *code = node_load(ir_word((intptr_t)&found.code), 0, sizeof(value));
    struct state *unknown = state_split(node_test_compare(code, IS_NOT_EQUAL, ir_word(0)));
    struct node *callee[] = {node_load(code, FIELD_OF(code, frame_header)),
                             node_load(ir_word((intptr_t)&found.method), 0, sizeof(value)), ir_word(0), call->block,
                             code};
    result = node_call(IR_CALL_CODE, NULL, COUNT_OF(callee), callee);
    result->displacement = (int32_t)(call->base + shift);
    slot_produce(slot_of(result, MAY_ANYTHING));
    merge_at(ir_builder.frame->next_offset);

    state_resume(unknown);
    translate_stored_step();
}

static bool is_plain(const struct invocation *call)
{
    return !call->site->keyword_count && !call->is_expanded && ir_is_fixed(call->block);
}

bool megamorphic_call(const struct invocation *call)
{
    if (!is_plain(call) || !ir_builder.frame->seen->was_run)
        return false;
    cache_share(current_cache());
    find_and_call(call, find_or_call, ir_word((intptr_t)current_cache()), 0);
    return true;
}

bool megamorphic_send(const struct invocation *call)
{
    if (!is_plain(call) || call->count == 0 || !is_nil(ir_builder.frame->layout.code->scope->refinements))
        return false;
    find_and_call(call, find_sent, slot_tagged(call->base + 1), 1);
    return true;
}

bool megamorphic_yield(const struct invocation *call, struct node *symbol)
{
    if (!is_plain(call) || call->count == 0)
        return false;
    find_and_call(call, find_for_symbol, symbol, 1);
    return true;
}
