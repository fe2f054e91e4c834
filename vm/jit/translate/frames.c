/* Building the frames that calls need, making the calls that are not inlined, and ending frames. */
#include "vm/interp/interpreter.h"
#include "vm/jit/translate/builder.h"

struct node *node_frame_address(int depth)
{
    return ir_address(IR_FRAMES, -depth * (intptr_t)sizeof(struct frame));
}

struct node *node_frame_handle(int depth)
{
    return ir_address(IR_FRAMES, BLOCK_HANDLE_TAG - depth * (intptr_t)sizeof(struct frame));
}

int node_frame_depth(const struct node *handle)
{
    return (int)((BLOCK_HANDLE_TAG - handle->immediate) / (intptr_t)sizeof(struct frame));
}

struct inlined *inlined_at(int depth)
{
    struct inlined *frame = ir_builder.frame;
    while (frame->layout.depth > depth)
        frame = frame->caller;
    return frame;
}

struct inlined *inlined_new(struct frame_layout layout)
{
    struct inlined *frame = ir_allocate(sizeof *frame);
    *frame = (struct inlined){layout, (uint16_t)ir_graph.frames.count, ir_builder.frame, .flow = flow_of(layout.code)};
    frame->is_visited = ir_allocate(layout.code->instruction_length);
    *(struct frame_layout *)ir_list_add(&ir_graph.frames, sizeof layout) = layout;
    if (slot_top(frame) + CALL_ROOM > ir_graph.slot_count)
        ir_graph.slot_count = slot_top(frame) + CALL_ROOM;
    if ((uint32_t)layout.depth > ir_graph.deepest_frame)
        ir_graph.deepest_frame = (uint32_t)layout.depth;
    return frame;
}

static void set_current(int depth)
{
    node_store(ir_word((intptr_t)&current_frame), 0, sizeof(value), node_frame_address(depth));
    ir_builder.state->built_depth = depth;
    ir_builder.snapshot = NULL;
}

static void store_position(const struct inlined *frame)
{
    struct node *address = node_frame_address(frame->layout.depth);
    node_store(address, FIELD_OF(frame, pc),
               ir_word((intptr_t)(frame->layout.code->instructions + frame->next_offset)));
    if (!frame->literal_block)
        return;
    node_store(address, offsetof(struct frame, block_code), sizeof(value), ir_word((intptr_t)frame->literal_block));
    node_store(address, FIELD_OF(frame, block_proc), ir_word(VALUE_FALSE));
}

static void build(const struct inlined *frame)
{
    const struct frame_layout *layout = &frame->layout;
    struct node *address = node_frame_address(layout->depth);
    struct node *outer =
        frame->outer ? node_frame_address(layout->outer_depth) : ir_word((intptr_t)layout->environment);
    store_position(frame->caller);
    node_store(address, 0, sizeof(value), ir_word((intptr_t)frame_header_word(layout->code, layout->flags)));
    node_store(address, offsetof(struct environment, locals), sizeof(value),
               ir_address(IR_SLOTS, (intptr_t)(layout->base * sizeof(value))));
    node_store(address, offsetof(struct environment, code), sizeof(value), ir_word((intptr_t)layout->code));
    node_store(address, offsetof(struct environment, outer), sizeof(value), outer);
    node_store(address, offsetof(struct environment, method), sizeof(value), ir_word((intptr_t)layout->method));
    node_store(address, FIELD_OF(environment, block), frame->block);
}

void state_build_frames(int depth)
{
    if (ir_builder.state->built_depth >= depth)
        return;
    for (int next = ir_builder.state->built_depth + 1; next <= depth; next++)
        build(inlined_at(next));
    set_current(depth);
}

void state_store_all(unsigned end)
{
    state_build_frames(ir_builder.frame->layout.depth);
    /* Boxing may collect, and would miss what is stored above the frame. */
    for (unsigned i = 0; i < end; i++) {
        if (slot_at(i)->types && !slot_at(i)->is_stored)
            slot_tagged(i);
    }
    for (unsigned i = 0; i < end; i++)
        slot_store(i);
    store_position(ir_builder.frame);
    ir_builder.snapshot = NULL;
}

void state_drop_operands(unsigned base, unsigned end)
{
    const struct inlined *frame = ir_builder.frame;
    unsigned temporaries = frame->layout.base + frame->layout.code->local_count;
    unsigned destination = frame->layout.base + frame->pc[frame->next_offset - frame->offset - 1];
    uint64_t live = frame->flow->live[frame->next_offset];
    live &= destination >= temporaries ? ~set_member(destination - temporaries) : UINT64_MAX;
    live |= frame->flow->handler_temporaries;
    for (unsigned i = temporaries; i < base && i < slot_top(frame); i++) {
        if (!set_has(live, i - temporaries))
            *slot_at(i) = (struct slot){0};
    }
    slots_clear(end, slot_top(frame) + CALL_ROOM);
    ir_builder.snapshot = NULL;
}

void state_prepare_call(unsigned base, unsigned end)
{
    state_drop_operands(base, end);
    state_store_all(end);
}

/* No register survives a call cheaply, so a slot that is in memory will be loaded again. */
static void forget_values(unsigned end)
{
    for (unsigned i = 0; i < end; i++) {
        struct slot *slot = slot_at(i);
        if (slot->is_stored && !ir_is_fixed(slot->tagged))
            slot->tagged = slot->unboxed = NULL;
    }
    ir_builder.state->fresh = NULL;
    ir_builder.snapshot = NULL;
    ir_builder.state->known_count = 0;
    ir_builder.call_count++;
}

/* Ruby code may have changed any object's shape, and any local that a block or a Binding can assign. */
static void forget_after_call(void)
{
    unsigned end = slot_top(ir_builder.frame) + CALL_ROOM;
    forget_values(end);
    for (unsigned i = 0; i < end; i++) {
        slot_at(i)->kind = 0;
        slot_at(i)->is_unfrozen = false;
    }
    /* Liveness covers only the first SET_SIZE temporaries. The rest count as live, but the callee may have changed
     * them. */
    for (unsigned i = ir_builder.frame->layout.base + ir_builder.frame->layout.code->local_count + SET_SIZE; i < end;
         i++) {
        if (slot_at(i)->types)
            *slot_at(i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
    }
    for (const struct inlined *frame = ir_builder.frame; frame; frame = frame->caller) {
        const struct code *code = frame->layout.code;
        for (unsigned i = 1; i < code->local_count; i++) {
            if (code->heat->is_exposed || (frame->flow->has_blocks && set_has(frame->flow->locals_of_blocks, i)))
                *slot_at(frame->layout.base + i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
        }
    }
}

static struct snapshot *empty_snapshot(enum point_kind kind)
{
    struct snapshot *snapshot = ir_allocate(sizeof *snapshot);
    snapshot->point = (struct deopt_point){.offset = ir_builder.frame->offset,
                                           .frame = ir_builder.frame->index,
                                           .kind = kind,
                                           .built_depth = (uint8_t)ir_builder.state->built_depth};
    return snapshot;
}

struct node *node_call(enum operation operation, const void *function, unsigned count, struct node *const *inputs)
{
    struct node *call = ir_append(ir_builder.state->block, operation, count, inputs);
    call->immediate = (intptr_t)function;
    call->snapshot = empty_snapshot(POINT_CALL);
    call->snapshot->point.has_result = true;
    ir_graph.makes_calls = true;
    forget_after_call();
    return call;
}

void translate_continue_at(uint32_t offset)
{
    struct inlined *root = ir_builder.frame;
    const struct entry_point *entry = profile_entry_point(root->layout.code, offset);
    if (!entry)
        ir_abandon();
    profile_at(root->layout.code, offset)->is_continued = true;
    root->offset = root->next_offset = offset;
    slots_keep_live(root->flow->live[offset]);
    state_store_all(slot_top(root));
    struct node *start = node_load(ir_word((intptr_t)entry), FIELD_OF(entry_point, start));
    guard_exit_unless(node_test_compare(start, IS_NOT_EQUAL, ir_word(0)), EXIT_size);
    state_end(IR_CONTINUE, 1, &start);
    ir_graph.makes_calls = true;
}

void translate_by_step(void)
{
    slots_keep_live(ir_builder.frame->flow->live[ir_builder.frame->offset]);
    state_store_all(slot_top(ir_builder.frame));
    translate_stored_step();
}

void translate_stored_step(void)
{
    const struct inlined *frame = ir_builder.frame;
    struct node *call = node_call(IR_CALL, interpreter_step, 1, (struct node *[]){ir_word((intptr_t)frame->pc)});
    call->snapshot->point.has_result = false;

    unsigned count;
    unsigned first = frame->layout.base + flow_assigned(frame->pc, &count);
    for (unsigned i = first; i < first + count; i++)
        *slot_at(i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
    if (*frame->pc >= OP_throw_break && *frame->pc <= OP_rethrow)
        state_exit(EXIT_unseen_code);
}

struct node *node_call_leaf(const void *function, unsigned count, struct node *const *inputs)
{
    struct snapshot *snapshot = state_snapshot(POINT_LEAF, EXIT_frames);
    struct node *call = ir_append(ir_builder.state->block, IR_LEAF_CALL, count, inputs);
    unsigned assigned;
    flow_assigned(ir_builder.frame->pc, &assigned);
    call->immediate = (intptr_t)function;
    call->snapshot = snapshot;
    snapshot->point.has_result = assigned > 0;
    forget_values(slot_top(ir_builder.frame) + CALL_ROOM);
    return call;
}

struct node *node_call_leaf_builtin(native_function function, unsigned count, struct node *const *inputs)
{
    struct node *call = node_call_leaf(function, count, inputs);
    call->variant = true;
    return call;
}

void translate_by_call(const void *function, unsigned count, struct node *const *inputs, struct slot result)
{
    if (ir_builder.frame->seen->needs_frames) {
        unsigned top = slot_top(ir_builder.frame);
        state_prepare_call(top, top);
        result = slot_of(node_call(IR_CALL, function, count, inputs), result.types);
    } else {
        result.tagged = node_call_leaf(function, count, inputs);
    }
    slot_produce(result);
}

/* Whether a Proc or a Binding may refer to the frame, so that its locals must outlive it. */
static bool may_have_escaped(const struct inlined *frame)
{
    return ir_builder.state->built_depth >= frame->layout.depth &&
           (frame->flow->has_blocks || frame->layout.code->heat->is_exposed);
}

/* The root's environment is closed by its return. */
static void close_if_escaped(const struct inlined *frame)
{
    unsigned end = frame->layout.base + frame->layout.code->local_count;
    unsigned first = frame->layout.base;
    while (first < end && slot_at(first)->is_stored)
        first++;
    if (first == end && !frame->caller)
        return;
    struct test escaped = node_test_bits(node_frame_address(frame->layout.depth), layout_frame_flags(FRAME_ESCAPED));
    struct state *usual = state_split(escaped);
    for (unsigned i = first; i < end; i++)
        slot_store(i);
    if (frame->caller) {
        struct node *call = NODE(IR_LEAF_CALL, node_frame_address(frame->layout.depth));
        call->immediate = (intptr_t)frame_close;
        call->snapshot = empty_snapshot(POINT_LEAF);
    }
    /* The slots are about to die, so what this path has learnt of them does not matter. */
    struct block *joined = ir_block();
    ir_builder.state->block->targets[0] = usual->block->targets[0] = joined;
    state_end(IR_JUMP, 0, NULL);
    state_resume(usual);
    ir_append(usual->block, IR_JUMP, 0, NULL);
    usual->block = joined;
    usual->fresh = NULL;
    ir_place(joined);
}

void translate_leave(struct inlined *last, unsigned result, bool is_break)
{
    struct inlined *innermost = ir_builder.frame;
    bool returns_self = (last->layout.flags & FRAME_CONSTRUCTOR) && !is_break;
    struct slot content = slot_copy(returns_self ? last->layout.base : result);
    if (!last->caller)
        content.tagged = slot_tagged(result);
    for (const struct inlined *frame = innermost; frame != last->caller; frame = frame->caller) {
        if (may_have_escaped(frame))
            close_if_escaped(frame);
    }
    if (!last->caller) {
        state_end(IR_RETURN, 1, &content.tagged);
        return;
    }
    ir_builder.frame = last->caller;
    if (ir_builder.state->built_depth > ir_builder.frame->layout.depth)
        set_current(ir_builder.frame->layout.depth);
    slots_clear(last->layout.base, slot_top(ir_builder.frame) + CALL_ROOM);
    slot_produce(content);
    merge_at(ir_builder.frame->next_offset);
    ir_builder.frame = innermost;
}
