/* Loops. A loop's header is translated before the jumps back to it, so it starts by assuming that every slot stays as
 * it came in. A jump back that shows otherwise leaves a hint, such as "this slot needs a phi", and the whole graph is
 * built again in another pass. Hints only ever widen, so the passes end.
 *
 * The first jump back also shows which guards the body makes on every iteration, and those are hoisted before the
 * header. Hints are all that one pass leaves for the next, and are checked again, so the program may run in between. */
#include "vm/jit/translate/builder.h"

enum {
    /* From this pass on a header assumes nothing. */
    CAUTIOUS_PASS = 8
};

struct slot_hint {
    enum __attribute__((packed)) {
        HINT_SAME,   /* The loop does not change it. */
        HINT_STORED, /* It is carried in memory. */
        HINT_PHI,    /* It is carried in a phi. */
        HINT_DEAD
    } form;
    uint8_t types;
    bool loses_kind;
    bool is_used_unboxed;
    bool keeps_box;
    /* The kind that the body guards for on every iteration, which one guard before the loop might establish. */
    uint32_t hoisted_kind;
};

struct loop_hint {
    struct loop_hint *next;
    uint64_t path;
    uint32_t offset;
    uint32_t slot_count;
    int built_depth;
    unsigned first_pass; /* The first pass that reached a jump back. */
    struct slot_hint slots[];
};

struct loop {
    struct loop *next;
    struct loop_hint *hint;
    struct state *header;
    unsigned call_count;
};

static struct loop_hint *find_hint(uint32_t offset)
{
    struct loop_hint *hint = ir_builder.compiled->entry->hints;
    while (hint && (hint->offset != offset || hint->path != ir_builder.frame->path ||
                    hint->slot_count != slot_top(ir_builder.frame)))
        hint = hint->next;
    return hint;
}

static struct loop_hint *hint_at(uint32_t offset)
{
    struct entry_point *entry = ir_builder.compiled->entry;
    struct loop_hint *hint = find_hint(offset);
    if (hint)
        return hint;
    hint = calloc(1, sizeof *hint + slot_top(ir_builder.frame) * sizeof(struct slot_hint));
    if (!hint)
        ir_abandon();
    *hint = (struct loop_hint){entry->hints, ir_builder.frame->path, offset, slot_top(ir_builder.frame),
                               .first_pass = UINT_MAX};
    entry->hints = hint;
    return hint;
}

void translate_forget_hints(struct entry_point *entry)
{
    for (struct loop_hint *next; entry->hints; entry->hints = next) {
        next = entry->hints->next;
        free(entry->hints);
    }
    entry->passes = 0;
}

/* Machine code that is entered in the middle of a loop can have a cycle that closes at any instruction. Marks the
 * headers that earlier passes found in that way. */
void loop_find_headers(void)
{
    struct inlined *frame = ir_builder.frame;
    for (const struct loop_hint *hint = ir_builder.compiled->entry->hints; hint; hint = hint->next) {
        if (hint->path == frame->path && hint->offset < frame->layout.code->instruction_length)
            frame->flow->is_loop_header[hint->offset] = true;
    }
}

bool loop_starts_at(uint32_t offset)
{
    return ir_builder.frame->flow->is_loop_header[offset];
}

bool loop_is_open(void)
{
    const struct inlined *frame = ir_builder.frame;
    while (frame && !frame->loops)
        frame = frame->caller;
    return frame;
}

/* A temporary may count as live and yet hold garbage, which a guard must not look into. */
static bool is_local(unsigned index)
{
    const struct inlined *frame = ir_builder.frame;
    while (frame->layout.base > index)
        frame = frame->caller;
    return index - frame->layout.base < frame->layout.code->local_count;
}

/* Does before the loop what the hint says that each iteration would do. */
static void hoist(unsigned index, const struct slot_hint *hint)
{
    uint32_t kind = hint->hoisted_kind;
    if (kind && slot_class_of_kind(kind) && gc_is_live(slot_class_of_kind(kind)) && !hint->loses_kind &&
        !slot_kind(index) && (slot_at(index)->types & slot_types_of_kind(kind)) &&
        !ir_builder.frame->seen->keeps_guards) {
        guard_exit_unless(slot_test_kind(index, kind), EXIT_loop_entry);
        slot_learn(index, slot_types_of_kind(kind), kind);
    }
    if (hint->is_used_unboxed && hint->form == HINT_SAME && slot_at(index)->types == MAY_FLOAT)
        slot_unboxed(index);
    if (hint->form == HINT_PHI && !hint->keeps_box && (slot_at(index)->types | hint->types) == MAY_FLOAT &&
        !slot_is_plain_number(slot_at(index)) && !ir_builder.frame->seen->keeps_guards) {
        /* A Float that is no object has no identity to lose. */
        guard_exit_unless((struct test){TEST_BITS, .immediate = FLONUM_TAG, .left = slot_tagged(index)},
                          EXIT_loop_entry);
        *slot_at(index) = slot_of_double(slot_unboxed(index));
    }
}

/* Turns what is known of a slot on entry into what holds on every iteration. */
static void generalise(struct slot *slot, struct slot_hint hint, struct block *block)
{
    if (ir_builder.compiled->entry->passes >= CAUTIOUS_PASS && hint.form != HINT_DEAD)
        hint = (struct slot_hint){HINT_STORED, MAY_ANYTHING, .loses_kind = true};
    slot->types |= hint.types;
    slot->kind = hint.loses_kind || slot->types != MAY_HEAP ? 0 : slot->kind;
    slot->is_unfrozen = false;
    bool is_double = slot->types == MAY_FLOAT && !hint.keeps_box && slot_is_plain_number(slot);
    if (hint.form == HINT_SAME)
        return;
    *slot = (struct slot){.kind = slot->kind, .types = slot->types, .is_stored = hint.form == HINT_STORED};
    if (hint.form == HINT_DEAD)
        *slot = (struct slot){0};
    else if (hint.form == HINT_PHI)
        *(is_double ? &slot->unboxed : &slot->tagged) = merge_phi(block, is_double);
}

void loop_enter(void)
{
    struct inlined *frame = ir_builder.frame;
    struct loop *loop = ir_allocate(sizeof *loop);
    *loop = (struct loop){frame->loops, hint_at(frame->offset), NULL, ir_builder.call_count};
    frame->loops = loop;
    for (unsigned i = 0; i < slot_top(frame); i++) {
        if (slot_at(i)->types && is_local(i))
            hoist(i, &loop->hint->slots[i]);
    }

    struct state *header = loop->header = state_copy();
    header->block = ir_block();
    header->fresh = NULL;
    header->known_count = 0;
    if (ir_builder.compiled->entry->passes >= CAUTIOUS_PASS)
        header->built_depth = frame->layout.depth;
    else if (loop->hint->built_depth > header->built_depth)
        header->built_depth = loop->hint->built_depth;
    for (unsigned i = 0; i < slot_top(frame); i++) {
        if (header->slots[i].types)
            generalise(&header->slots[i], loop->hint->slots[i], header->block);
    }
    merge_into(header->block, header);
    ir_builder.state = header;
    state_resume(state_copy());
}

static bool is_phi(const struct slot *slot, const struct loop *loop)
{
    const struct node *node = slot->unboxed ? slot->unboxed : slot->tagged;
    return node && node->operation == IR_PHI && node->immediate == (intptr_t)loop->header->block;
}

/* Compares a slot at a jump back with what the header assumed. Returns whether the header was wrong. */
static bool widen(const struct loop *loop, unsigned index)
{
    const struct slot *assumed = &loop->header->slots[index];
    const struct slot *found = slot_at(index);
    struct slot_hint *hint = &loop->hint->slots[index];
    bool has_changed =
        !is_phi(assumed, loop) && ((assumed->tagged && !node_is_same(assumed->tagged, found->tagged)) ||
                                   (assumed->unboxed && !node_is_same(assumed->unboxed, found->unboxed)));
    bool loses_kind = assumed->kind && assumed->kind != found->kind;
    if (!found->types)
        hint->form = HINT_DEAD;
    else if (has_changed)
        hint->form = found->is_stored && !found->unboxed ? HINT_STORED : HINT_PHI;
    hint->types |= found->types & ~assumed->types ? found->types : 0;
    hint->loses_kind |= loses_kind;
    bool needs_box = is_phi(assumed, loop) && assumed->unboxed && !slot_is_plain_number(found);
    hint->keeps_box |= needs_box;
    return needs_box || !found->types || has_changed || loses_kind || (found->types & ~assumed->types);
}

/* Looks for guards, loads and unboxing that could be hoisted. Returns whether it found any. */
static bool sharpen(const struct loop *loop, unsigned index)
{
    const struct slot *assumed = &loop->header->slots[index];
    const struct slot *found = slot_at(index);
    struct slot_hint *hint = &loop->hint->slots[index];
    struct slot_hint before = *hint;
    uint32_t kind = slot_kind(index);
    bool is_worth_knowing = kind == SHAPE_INTEGER || kind == SHAPE_FLOAT || found->kind;
    if (is_worth_knowing && !assumed->kind && (assumed->types != found->types || found->kind))
        hint->hoisted_kind = kind;
    if (!assumed->tagged && !assumed->unboxed && hint->form == HINT_SAME) {
        if (!found->is_stored)
            hint->form = HINT_PHI;
        else if (hint->hoisted_kind && ir_builder.call_count != loop->call_count)
            hint->form = HINT_STORED;
    }
    hint->is_used_unboxed |= found->unboxed && !assumed->unboxed && ir_builder.call_count == loop->call_count;
    return before.form != hint->form || before.hoisted_kind != hint->hoisted_kind ||
           before.is_used_unboxed != hint->is_used_unboxed;
}

void loop_close(uint32_t offset)
{
    const struct loop *loop = ir_builder.frame->loops;
    while (loop && loop->hint->offset != offset)
        loop = loop->next;
    bool is_wrong = !loop || ir_builder.state->built_depth > loop->header->built_depth;
    if (!loop)
        hint_at(offset);
    else if (is_wrong)
        loop->hint->built_depth = ir_builder.state->built_depth;

    if (loop && loop->hint->first_pass > ir_builder.compiled->entry->passes)
        loop->hint->first_pass = ir_builder.compiled->entry->passes;
    for (unsigned i = 0; loop && i < slot_top(ir_builder.frame); i++) {
        if (!loop->header->slots[i].types)
            continue;
        is_wrong |= widen(loop, i);
        if (loop->hint->first_pass == ir_builder.compiled->entry->passes && slot_at(i)->types)
            is_wrong |= sharpen(loop, i);
    }
    ir_builder.needs_another_pass |= is_wrong;
    if (is_wrong)
        state_end(IR_EXIT, 0, NULL);
    else
        merge_into(loop->header->block, loop->header);
}
