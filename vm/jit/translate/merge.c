/* Joining paths that go forwards. Instructions are translated in order, so all of them are known by then. */
#include "vm/jit/translate/builder.h"

bool node_is_same(const struct node *left, const struct node *right)
{
    return left == right || (ir_is_fixed(left) && ir_is_fixed(right) && left->operation == right->operation &&
                             left->immediate == right->immediate);
}

struct node *merge_phi(struct block *block, bool is_double)
{
    struct node *phi = ir_append(block, IR_PHI, 0, NULL);
    phi->is_double = is_double;
    phi->immediate = (intptr_t)block;
    return phi;
}

static bool is_phi_of(const struct node *node, const struct block *block)
{
    return node && node->operation == IR_PHI && node->immediate == (intptr_t)block;
}

void merge_into(struct block *target, const struct state *wanted)
{
    unsigned end = slot_top(ir_builder.frame) + CALL_ROOM;
    struct node *inputs[end];
    unsigned count = 0;
    ir_place(ir_builder.state->block);
    state_build_frames(wanted->built_depth);
    for (unsigned i = 0; i < end; i++) {
        const struct slot *slot = &wanted->slots[i];
        if (slot->types && slot->is_stored)
            slot_store(i);
        if (is_phi_of(slot->unboxed, target))
            inputs[count++] = slot_unboxed(i);
        else if (is_phi_of(slot->tagged, target))
            inputs[count++] = slot_tagged(i);
    }
    ir_builder.state->block->targets[0] = target;
    state_end(IR_JUMP, count, inputs);
}

/* What is known of a slot on all the paths. Where they hold different nodes, it adds a phi to the block. */
static struct slot join(const struct state *paths, unsigned index, struct block *block)
{
    struct slot joined = paths->slots[index];
    bool is_only_stored = false;
    bool are_plain_numbers = true;
    for (const struct state *path = paths; path; path = path->next) {
        const struct slot *slot = &path->slots[index];
        if (!slot->types)
            return *slot;
        joined.tagged = node_is_same(joined.tagged, slot->tagged) ? joined.tagged : NULL;
        joined.unboxed = node_is_same(joined.unboxed, slot->unboxed) ? joined.unboxed : NULL;
        joined.kind = joined.kind == slot->kind ? joined.kind : 0;
        joined.types |= slot->types;
        joined.is_stored &= slot->is_stored;
        joined.is_unfrozen &= slot->is_unfrozen;
        is_only_stored |= !slot->tagged && !slot->unboxed;
        are_plain_numbers &= slot_is_plain_number(slot);
    }
    /* A snapshot takes a constant for a value. */
    joined.unboxed = !joined.tagged && ir_is_constant(joined.unboxed) ? NULL : joined.unboxed;
    if (joined.tagged || joined.unboxed || joined.is_stored)
        return joined;
    if (are_plain_numbers)
        joined.unboxed = merge_phi(block, true);
    else if (is_only_stored)
        joined.is_stored = true;
    else
        joined.tagged = merge_phi(block, false);
    return joined;
}

void merge_paths(struct state *paths)
{
    if (!paths->next) {
        state_resume(paths);
        return;
    }
    struct state *merged = state_new();
    *merged = (struct state){.block = ir_block(), .fresh = paths->fresh};
    for (const struct state *path = paths; path; path = path->next)
        merged->built_depth = path->built_depth > merged->built_depth ? path->built_depth : merged->built_depth;
    for (unsigned i = 0; i < slot_top(ir_builder.frame) + CALL_ROOM; i++)
        merged->slots[i] = join(paths, i, merged->block);
    for (struct state *next; paths; paths = next) {
        next = paths->next;
        ir_builder.state = paths;
        merge_into(merged->block, merged);
        merged->fresh = merged->fresh == paths->fresh ? merged->fresh : NULL;
    }
    state_resume(merged);
}

/* A path that knows the outcome of the jump that it has come to need not meet the others there. */
static uint32_t follow_decided_jumps(uint32_t offset)
{
    for (;;) {
        const uint16_t *pc = ir_builder.frame->layout.code->instructions + offset;
        uint32_t next = offset + instruction_length(*pc);
        if (loop_starts_at(offset) || (*pc != OP_jump && *pc != OP_jump_if && *pc != OP_jump_unless))
            return offset;
        uint8_t types = *pc == OP_jump ? MAY_TRUE : slot_at(ir_builder.frame->layout.base + pc[1])->types;
        bool is_truthy = types & ~MAY_FALSY;
        if (is_truthy == !!(types & MAY_FALSY))
            return offset;
        offset = is_truthy == (*pc != OP_jump_unless) ? next + operand_word(pc + next - offset - 2) : next;
    }
}

void merge_at(uint32_t offset)
{
    struct inlined *frame = ir_builder.frame;
    offset = follow_decided_jumps(offset);
    slots_keep_live(frame->flow->live[offset]);
    if (frame->is_visited[offset]) {
        loop_close(offset);
        return;
    }
    struct state **link = &frame->waiting;
    while (*link && (*link)->offset <= offset)
        link = &(*link)->next;
    ir_builder.state->offset = offset;
    ir_builder.state->next = *link;
    *link = ir_builder.state;
    ir_builder.state = NULL;
    ir_builder.snapshot = NULL;
}

bool merge_is_due(void)
{
    const struct inlined *frame = ir_builder.frame;
    return (frame->waiting && frame->waiting->offset <= frame->offset) || frame->is_visited[frame->offset];
}

bool merge_next(void)
{
    struct inlined *frame = ir_builder.frame;
    struct state *first = frame->waiting;
    if (!first)
        return false;
    struct state *last = first;
    while (last->next && last->next->offset == first->offset)
        last = last->next;
    frame->waiting = last->next;
    last->next = NULL;
    frame->offset = first->offset;
    merge_paths(first);
    return true;
}
