/* The walk over a code's instructions, and the passes that make a unit's graph. */
#include "vm/base/clock.h"
#include "vm/jit/translate/builder.h"

enum {
    /* Past this many nodes a unit ends, and another takes over. That keeps one compilation within a pause. */
    LARGEST_GRAPH = 1300,
    SLOTS_FOR_INLINING = 160,
    MOST_SLOTS = 1 << 12, /* What a slot_source can number. */
    MOST_PASSES = 16,
    STRESS_EXIT_SPACING = 3,
};

struct builder builder;

/* These cost little and need no profile, so they are compiled even where they have never run. */
static bool needs_no_profile(enum opcode opcode)
{
    return opcode <= OP_load_literal || (opcode >= OP_jump && opcode <= OP_jump_if_given) || opcode == OP_leave;
}

static void translate_instruction(void)
{
    struct inlined *frame = builder.frame;
    enum opcode opcode = *frame->pc;
    if (!frame->seen->was_run && builder.prunes && !needs_no_profile(opcode)) {
        state_exit(EXIT_unseen_code);
        return;
    }
    if (graph.node_count > LARGEST_GRAPH && !frame->caller && !needs_no_profile(opcode)) {
        frames_continue_at(frame->offset);
        return;
    }
    if (jit_mode == JIT_STRESS && graph.node_count % STRESS_EXIT_SPACING == 0)
        guard((struct test){TEST_COUNTDOWN, .left = ir_word((intptr_t)&jit_exit_countdown)}, EXIT_forced);

    if (!translate_branch(opcode) && !translate_variable(opcode) && !translate_field(opcode) &&
        !translate_value(opcode) && !translate_call(opcode))
        translate_by_step();
    if (!frame->slow_paths)
        return;
    if (builder.state)
        merge_at(frame->next_offset);
    /* Only what is live at the start of the instruction is the same on all of them. */
    for (builder.state = frame->slow_paths; builder.state; builder.state = builder.state->next)
        slots_keep_live(frame->flow->live[frame->offset]);
    merge_paths(frame->slow_paths);
    translate_by_step();
}

static void begin_instruction(struct inlined *frame)
{
    frame->pc = frame->layout.code->instructions + frame->offset;
    frame->next_offset = frame->offset + instruction_length(*frame->pc);
    frame->seen = profile_at(frame->layout.code, frame->offset);
    frame->literal_block = NULL;
    frame->slow_paths = NULL;
    frame->is_visited[frame->offset] = true;
    builder.snapshot = NULL;
    slots_keep_live(frame->flow->live[frame->offset]);
}

void translate_frame(void)
{
    struct inlined *frame = builder.frame;
    loops_find_headers();
    while (builder.state || merge_next()) {
        if (frame->is_visited[frame->offset]) {
            merge_at(frame->offset);
            continue;
        }
        begin_instruction(frame);
        if (loop_starts_at(frame->offset))
            loop_enter();
        translate_instruction();
        frame->offset = frame->next_offset;
        if (builder.state && merge_is_due())
            merge_at(frame->offset);
    }
}

static void start_root(struct unit *unit)
{
    const struct code *code = unit->code;
    struct inlined *root =
        frame_new((struct frame_layout){unit->code, .outer_depth = NO_DEPTH, .block_depth = NO_DEPTH});
    builder.frame = root;
    builder.state = state_new();
    builder.state->block = ir_block();
    ir_place(builder.state->block);
    root->offset = unit->entry->offset;

    unsigned given = unit->is_method_entry ? 1 + parameters_register_count(&code->parameters) : code->register_count;
    for (unsigned i = 0; i < given; i++)
        *slot_at(i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
    for (unsigned i = given; i < code->local_count; i++)
        *slot_at(i) = slot_constant(VALUE_NIL);
    /* Recursion is a cycle with no `loop` in it. */
    if (unit->is_method_entry) {
        state_poll();
        builder.state->block->last->snapshot->point.is_at_entry = true;
    }
}

enum compilation translate_unit(struct unit *unit, const struct frame *frame, bool prunes, uint64_t deadline)
{
    if (unit->code->register_count + SLOTS_FOR_INLINING > MOST_SLOTS)
        return COMPILATION_FAILED;
    builder = (struct builder){.unit = unit, .live_root = frame, .prunes = prunes, .needs_another_pass = true};
    builder.slot_capacity = unit->code->register_count + SLOTS_FOR_INLINING;
    bool has_worked = unit->code->instruction_length > LONG_CODE && !unit->code->heat->record->flow;
    for (flow_of(unit->code); builder.needs_another_pass; unit->entry->passes++, has_worked = true) {
        if (unit->entry->passes == MOST_PASSES)
            return COMPILATION_FAILED;
        if (has_worked && (jit_mode == JIT_ON ? clock_now() > deadline : jit_mode == JIT_STRESS))
            return COMPILATION_POSTPONED;
        ir_begin_graph();
        builder.frame = NULL;
        builder.spare_states = NULL;
        builder.needs_another_pass = false;
        start_root(unit);
        translate_frame();
    }
    /* With no calls there is no recursion. */
    if (unit->is_method_entry && !graph.makes_calls)
        graph.first->first = graph.first->first->next;
    return COMPILATION_DONE;
}
