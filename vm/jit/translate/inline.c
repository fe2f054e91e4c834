/* Calling a known bytecode body: inlined where that pays, and otherwise through its entry. */
#include "vm/base/keyed_hash.h"
#include "vm/jit/translate/builder.h"

enum {
    /* In instructions that have been seen to run. An iterator and its block are worth more, since together they
     * become a loop. */
    LARGEST_INLINED_METHOD = 30,
    LARGEST_INLINED_ITERATOR = 80,
    LARGEST_INLINED_BLOCK = 250,
    /* The same for one that costs less than its call, and so is inlined in a large graph too. */
    LARGEST_TRIVIAL_METHOD = 5,
    /* In nodes. */
    GRAPH_FULL_FOR_METHODS = 800,
    GRAPH_FULL_FOR_BLOCKS = 1000,
    GRAPH_FULL_FOR_TRIVIAL_METHODS = 1500,
    DEEPEST_INLINING = 10,
};

static unsigned times_inlined(const struct code *code)
{
    unsigned count = 0;
    for (const struct inlined *frame = ir_builder.frame; frame; frame = frame->caller)
        count += frame->layout.code == code;
    return count;
}

/* Whether a Proc's environment may be the root frame itself. Inlined, the Proc would read the root's locals from
 * memory, where they may be stale. */
static bool may_be_running_here(const struct environment *environment)
{
    while (environment &&
           (!((const struct heap_environment *)environment)->frame || environment->code != inlined_at(0)->layout.code))
        environment = environment->outer;
    return environment;
}

static bool is_worth_inlining(const struct invocation *call, const struct frame_layout *callee)
{
    const struct code *code = callee->code;
    if (!code->heat->record || may_be_running_here(callee->environment))
        return false;
    if (ir_builder.frame->layout.depth >= DEEPEST_INLINING || code->instruction_length > LONG_BODY ||
        call->base + code->register_count + CALL_ROOM > ir_builder.slot_capacity || !profile_at(code, 0)->was_run)
        return false;
    const struct flow *flow = flow_of(code);
    if (call->outer)
        return flow->size <= LARGEST_INLINED_BLOCK && ir_graph.node_count < GRAPH_FULL_FOR_BLOCKS;
    if (call->block->operation == IR_FRAMES && flow->yields)
        return flow->size <= LARGEST_INLINED_ITERATOR && ir_graph.node_count < GRAPH_FULL_FOR_BLOCKS &&
               (code->builtin || times_inlined(code) == 0);
    if (flow->size <= LARGEST_TRIVIAL_METHOD)
        return times_inlined(code) == 0 && ir_graph.node_count < GRAPH_FULL_FOR_TRIVIAL_METHODS;
    if (flow->size > LARGEST_INLINED_METHOD || ir_graph.node_count >= GRAPH_FULL_FOR_METHODS)
        return false;
    /* A recursive call is inlined once, into the root. */
    if (times_inlined(code) > 0)
        return !ir_builder.frame->caller;
    /* A method that calls other Ruby code needs its frame built anyway. A copy of it then costs more in the processor's
     * caches than it saves, unless it is inside a loop. */
    return flow->calls == 0 ||
           (loop_is_open() && (flow->calls == 1 || ir_builder.frame->loops || ir_builder.frame->outer));
}

static void inline_code(const struct invocation *call, struct frame_layout layout)
{
    struct inlined *caller = ir_builder.frame;
    const struct code *code = layout.code;
    unsigned given = call->base + 1 + parameters_register_count(&code->parameters);
    layout.caller = caller->index;
    layout.caller_block = caller->literal_block;
    layout.caller_offset = caller->next_offset;
    layout.base = (uint16_t)call->base;
    layout.depth = (int8_t)(caller->layout.depth + 1);
    layout.outer_depth = (int8_t)(call->outer ? call->outer->layout.depth : NO_DEPTH);
    layout.block_depth = (int8_t)(call->block->operation == IR_FRAMES ? node_frame_depth(call->block) : NO_DEPTH);
    layout.block = (value)call->block->immediate;

    state_drop_operands(call->base, given);
    struct inlined *frame = ir_builder.frame = inlined_new(layout);
    frame->outer = call->outer ? inlined_at(layout.outer_depth) : NULL;
    frame->block = call->block;
    frame->path = keyed_hash_combine(keyed_hash_combine(caller->path + call->kind, caller->offset), (uintptr_t)code);
    slots_clear(given, slot_top(frame) + CALL_ROOM);
    for (unsigned i = given; i < call->base + code->local_count; i++)
        *slot_at(i) = slot_constant(VALUE_NIL);
    if (!ir_is_fixed(call->block)) {
        state_build_frames(layout.depth);
        frame->block = NULL;
    }
    translate_frame();
    ir_builder.frame = caller;
}

static void call_entry(const struct invocation *call, const struct frame_layout *callee)
{
    const struct code *code = callee->code;
    unsigned end = call->base + 1 + parameters_register_count(&code->parameters);
    struct node *outer =
        call->outer ? node_frame_address(call->outer->layout.depth) : ir_word((intptr_t)callee->environment);
    struct node *inputs[] = {ir_word((intptr_t)frame_header_word(code, callee->flags)),
                             ir_word((intptr_t)callee->method), outer, call->block, ir_word((intptr_t)code)};
    ir_graph.slot_count = end > ir_graph.slot_count ? end : ir_graph.slot_count;
    state_prepare_call(call->base, end);
    /* A method's body can be found from the method, so only a block's is passed. */
    struct node *result = node_call(IR_CALL_CODE, code->heat, code->kind == CODE_METHOD ? 4 : 5, inputs);
    result->displacement = (int32_t)call->base;
    slots_clear(call->base, end);
    slot_produce(slot_of(result, callee->flags & FRAME_CONSTRUCTOR ? MAY_HEAP : MAY_ANYTHING));
}

bool translate_inline_or_call(const struct invocation *call, struct frame_layout callee, bool is_strict)
{
    if (!translate_can_bind(call, callee.code, is_strict))
        return false;
    callee.flags |= call->frame_flags;

    struct slot parameters[MOST_PARAMETERS];
    translate_bind(call, callee.code, is_strict, parameters);
    if (callee.flags & FRAME_CONSTRUCTOR)
        *slot_at(call->base) = translate_new_object(call->kind);
    memcpy(slot_at(call->base + 1), parameters,
           parameters_register_count(&callee.code->parameters) * sizeof *parameters);
    if (is_worth_inlining(call, &callee))
        inline_code(call, callee);
    else
        call_entry(call, &callee);
    return true;
}
