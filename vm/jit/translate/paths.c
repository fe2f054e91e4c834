/* Splitting and ending paths: branches, polls, side exits and their snapshots. */
#include "vm/jit/translate/builder.h"

struct state *state_new(void)
{
    struct state *state = ir_builder.spare_states;
    if (!state)
        return ir_allocate(sizeof *state + ir_builder.slot_capacity * sizeof(struct slot));
    ir_builder.spare_states = state->next;
    return state;
}

void state_release(struct state *state)
{
    state->next = ir_builder.spare_states;
    ir_builder.spare_states = state;
}

struct state *state_copy(void)
{
    size_t size = sizeof(struct state) + (slot_top(ir_builder.frame) + CALL_ROOM) * sizeof(struct slot);
    struct state *copy = memcpy(state_new(), ir_builder.state, size);
    copy->next = NULL;
    return copy;
}

struct state *state_split(struct test test)
{
    struct block *block = ir_builder.state->block;
    struct state *other = state_copy();
    ir_append_test(block, IR_BRANCH, test);
    ir_builder.state->block = block->targets[0] = ir_block();
    other->block = block->targets[1] = ir_block();
    ir_place(ir_builder.state->block);
    return other;
}

void state_resume(struct state *state)
{
    ir_builder.state = state;
    ir_builder.snapshot = NULL;
    if (state->block->is_placed && state->block != ir_graph.last) {
        struct block *block = state->block;
        ir_append(block, IR_JUMP, 0, NULL);
        state->block = block->targets[0] = ir_block();
    }
    ir_place(state->block);
}

void state_end(enum operation operation, unsigned count, struct node *const *inputs)
{
    ir_append(ir_builder.state->block, operation, count, inputs);
    state_release(ir_builder.state);
    ir_builder.state = NULL;
    ir_builder.snapshot = NULL;
}

/* Lists the live slots that are not in memory. A poll also lists the shapes that are known. */
static struct snapshot *take_snapshot(bool with_shapes)
{
    unsigned end = slot_top(ir_builder.frame);
    struct snapshot_entry entries[2 * end];
    unsigned count = 0;
    /* A call's receiver may have been copied to a slot that is dead until the call. */
    uint64_t live = ir_builder.frame->flow->live[ir_builder.frame->offset];
    unsigned temporaries = ir_builder.frame->layout.base + ir_builder.frame->layout.code->local_count;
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
    snapshot->point = (struct deopt_point){.offset = ir_builder.frame->offset,
                                           .source_count = (uint16_t)count,
                                           .frame = ir_builder.frame->index,
                                           .built_depth = (uint8_t)ir_builder.state->built_depth};
    return snapshot;
}

struct snapshot *state_snapshot(enum point_kind kind, enum exit_reason reason)
{
    struct snapshot *last = ir_builder.snapshot;
    if (last && kind == POINT_EXIT && last->point.kind == kind && last->point.reason == reason)
        return last;
    if (last && kind != POINT_POLL)
        ir_builder.snapshot = memcpy(ir_allocate(sizeof *last), last, sizeof *last);
    else
        ir_builder.snapshot = take_snapshot(kind == POINT_POLL);
    ir_builder.snapshot->point.kind = kind;
    ir_builder.snapshot->point.reason = reason;
    return ir_builder.snapshot;
}

void state_exit(enum exit_reason reason)
{
    struct snapshot *snapshot = state_snapshot(POINT_EXIT, reason);
    struct block *block = ir_builder.state->block;
    state_end(IR_EXIT, 0, NULL);
    block->last->snapshot = snapshot;
}

/* Other threads may run. The poll takes a side exit if they change a slot or its shape, so those facts are kept. */
void state_poll(void)
{
    struct snapshot *snapshot = state_snapshot(POINT_POLL, EXIT_poll);
    ir_append(ir_builder.state->block, IR_POLL, 0, NULL)->snapshot = snapshot;
    ir_builder.snapshot = NULL;
    ir_builder.state->fresh = NULL;
    ir_builder.state->known_count = 0;
    for (unsigned i = 0; i < slot_top(ir_builder.frame); i++)
        slot_at(i)->is_unfrozen = false;
}
