/* Building the frames that calls need, making the calls that leave the unit, and ending frames. */
#include "vm/interp/interpreter.h"
#include "vm/jit/translate/builder.h"

struct node *frame_address(int depth)
{
    return ir_address(IR_FRAMES, -depth * (intptr_t)sizeof(struct frame));
}

struct node *frame_handle(int depth)
{
    return ir_address(IR_FRAMES, 1 - depth * (intptr_t)sizeof(struct frame));
}

int frame_depth_of(const struct node *handle)
{
    return (int)((1 - handle->immediate) / (intptr_t)sizeof(struct frame));
}

struct inlined *frame_at(int depth)
{
    struct inlined *frame = builder.frame;
    while (frame->layout.depth > depth)
        frame = frame->caller;
    return frame;
}

struct inlined *frame_new(struct frame_layout layout)
{
    struct inlined *frame = ir_allocate(sizeof *frame);
    *frame = (struct inlined){layout, (uint16_t)graph.frames.count, builder.frame, .flow = flow_of(layout.code)};
    frame->is_visited = ir_allocate(layout.code->instruction_length);
    *(struct frame_layout *)ir_list_add(&graph.frames, sizeof layout) = layout;
    if (slot_top(frame) + CALL_ROOM > graph.slot_count)
        graph.slot_count = slot_top(frame) + CALL_ROOM;
    if ((uint32_t)layout.depth > graph.deepest_frame)
        graph.deepest_frame = (uint32_t)layout.depth;
    return frame;
}

static void set_current(int depth)
{
    node_store(ir_word((intptr_t)&current_frame), 0, sizeof(value), frame_address(depth));
    builder.state->built_depth = depth;
    builder.snapshot = NULL;
}

static void store_position(const struct inlined *frame)
{
    struct node *address = frame_address(frame->layout.depth);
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
    struct node *address = frame_address(layout->depth);
    struct node *outer = frame->outer ? frame_address(layout->outer_depth) : ir_word((intptr_t)layout->environment);
    store_position(frame->caller);
    node_store(address, 0, sizeof(value), ir_word((intptr_t)frame_header_word(layout->code, layout->flags)));
    node_store(address, offsetof(struct environment, locals), sizeof(value),
               ir_address(IR_SLOTS, (intptr_t)(layout->base * sizeof(value))));
    node_store(address, offsetof(struct environment, code), sizeof(value), ir_word((intptr_t)layout->code));
    node_store(address, offsetof(struct environment, outer), sizeof(value), outer);
    node_store(address, offsetof(struct environment, method), sizeof(value), ir_word((intptr_t)layout->method));
    node_store(address, FIELD_OF(environment, block), frame->block);
}

void frames_build(int depth)
{
    if (builder.state->built_depth >= depth)
        return;
    for (int next = builder.state->built_depth + 1; next <= depth; next++)
        build(frame_at(next));
    set_current(depth);
}

void frames_store_all(unsigned end)
{
    frames_build(builder.frame->layout.depth);
    /* Boxing may collect, and would miss what is stored above the frame. */
    for (unsigned i = 0; i < end; i++) {
        if (slot_at(i)->types && !slot_at(i)->is_stored)
            slot_tagged(i);
    }
    for (unsigned i = 0; i < end; i++)
        slot_store(i);
    store_position(builder.frame);
    builder.snapshot = NULL;
}

void frames_drop_operands(unsigned base, unsigned end)
{
    const struct inlined *frame = builder.frame;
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
    builder.snapshot = NULL;
}

void frames_before_call(unsigned base, unsigned end)
{
    frames_drop_operands(base, end);
    frames_store_all(end);
}

static void forget_values(unsigned end)
{
    for (unsigned i = 0; i < end; i++) {
        struct slot *slot = slot_at(i);
        if (slot->is_stored && !ir_is_fixed(slot->tagged))
            slot->tagged = slot->unboxed = NULL;
    }
    builder.state->fresh = NULL;
    builder.snapshot = NULL;
    builder.state->known_count = 0;
    builder.call_count++;
}

static void forget_after_call(void)
{
    unsigned end = slot_top(builder.frame) + CALL_ROOM;
    forget_values(end);
    for (unsigned i = 0; i < end; i++) {
        slot_at(i)->kind = 0;
        slot_at(i)->is_unfrozen = false;
    }
    /* Past the sets a temporary never dies, although the callee may have written over it. */
    for (unsigned i = builder.frame->layout.base + builder.frame->layout.code->local_count + SET_SIZE; i < end; i++) {
        if (slot_at(i)->types)
            *slot_at(i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
    }
    for (const struct inlined *frame = builder.frame; frame; frame = frame->caller) {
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
    snapshot->point = (struct point){.offset = builder.frame->offset,
                                     .frame = builder.frame->index,
                                     .kind = kind,
                                     .built_depth = (uint8_t)builder.state->built_depth};
    return snapshot;
}

struct node *frames_call(enum operation operation, const void *function, unsigned count, struct node *const *inputs)
{
    struct node *call = ir_append(builder.state->block, operation, count, inputs);
    call->immediate = (intptr_t)function;
    call->snapshot = empty_snapshot(POINT_CALL);
    call->snapshot->point.has_result = true;
    graph.makes_calls = true;
    forget_after_call();
    return call;
}

void frames_continue_at(uint32_t offset)
{
    struct inlined *root = builder.frame;
    const struct entry_point *entry = profile_entry_point(root->layout.code, offset);
    if (!entry)
        _longjmp(ir_abandoned, 1);
    profile_at(root->layout.code, offset)->is_continued = true;
    root->offset = root->next_offset = offset;
    slots_keep_live(root->flow->live[offset]);
    frames_store_all(slot_top(root));
    struct node *start = node_load(ir_word((intptr_t)entry), FIELD_OF(entry_point, start));
    guard(test_compare(start, IS_NOT_EQUAL, ir_word(0)), EXIT_size);
    state_end(IR_CONTINUE, 1, &start);
    graph.makes_calls = true;
}

void translate_by_step(void)
{
    slots_keep_live(builder.frame->flow->live[builder.frame->offset]);
    frames_store_all(slot_top(builder.frame));
    frames_step();
}

void frames_step(void)
{
    const struct inlined *frame = builder.frame;
    struct node *call = frames_call(IR_CALL, interpreter_step, 1, (struct node *[]){ir_word((intptr_t)frame->pc)});
    call->snapshot->point.has_result = false;

    unsigned count;
    unsigned first = frame->layout.base + flow_assigned(frame->pc, &count);
    for (unsigned i = first; i < first + count; i++)
        *slot_at(i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
    if (*frame->pc >= OP_throw_break && *frame->pc <= OP_rethrow)
        state_exit(EXIT_unseen_code);
}

struct node *call_leaf(const void *function, unsigned count, struct node *const *inputs)
{
    struct snapshot *snapshot = state_snapshot(POINT_LEAF, EXIT_frames);
    struct node *call = ir_append(builder.state->block, IR_LEAF_CALL, count, inputs);
    unsigned assigned;
    flow_assigned(builder.frame->pc, &assigned);
    call->immediate = (intptr_t)function;
    call->snapshot = snapshot;
    snapshot->point.has_result = assigned > 0;
    forget_values(slot_top(builder.frame) + CALL_ROOM);
    return call;
}

struct node *call_leaf_builtin(native_function function, unsigned count, struct node *const *inputs)
{
    struct node *call = call_leaf(function, count, inputs);
    call->variant = true;
    return call;
}

void call_helper(const void *function, unsigned count, struct node *const *inputs, struct slot result)
{
    if (builder.frame->seen->needs_frames) {
        unsigned top = slot_top(builder.frame);
        frames_before_call(top, top);
        result = slot_of(frames_call(IR_CALL, function, count, inputs), result.types);
    } else {
        result.tagged = call_leaf(function, count, inputs);
    }
    produce(result);
}

static bool may_have_escaped(const struct inlined *frame)
{
    return builder.state->built_depth >= frame->layout.depth &&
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
    struct test escaped = {TEST_BYTE_BITS, .displacement = offsetof(struct header, extra), .immediate = FRAME_ESCAPED,
                           .left = frame_address(frame->layout.depth)};
    struct state *usual = state_split(escaped);
    for (unsigned i = first; i < end; i++)
        slot_store(i);
    if (frame->caller) {
        struct node *call = NODE(IR_LEAF_CALL, frame_address(frame->layout.depth));
        call->immediate = (intptr_t)frame_close;
        call->snapshot = empty_snapshot(POINT_LEAF);
    }
    /* The slots are about to die, so what this path has learnt of them does not matter. */
    struct block *joined = ir_block();
    builder.state->block->targets[0] = usual->block->targets[0] = joined;
    state_end(IR_JUMP, 0, NULL);
    state_resume(usual);
    ir_append(usual->block, IR_JUMP, 0, NULL);
    usual->block = joined;
    usual->fresh = NULL;
    ir_place(joined);
}

void frames_leave(struct inlined *last, unsigned result, bool is_break)
{
    struct inlined *innermost = builder.frame;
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
    builder.frame = last->caller;
    if (builder.state->built_depth > builder.frame->layout.depth)
        set_current(builder.frame->layout.depth);
    slots_clear(last->layout.base, slot_top(builder.frame) + CALL_ROOM);
    produce(content);
    merge_at(builder.frame->next_offset);
    builder.frame = innermost;
}
