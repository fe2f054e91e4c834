/* The walk over a bytecode body's instructions, and the passes that make a compiled function's graph. */
#include "vm/base/clock.h"
#include "vm/jit/translate/builder.h"

enum {
    /* Past this many nodes a compiled function ends, and jumps to another. That keeps one compilation's pause short. */
    LARGEST_GRAPH = 1300,
    SLOTS_FOR_INLINING = 160,
    MOST_SLOTS = 1 << 12, /* What a slot_source can number. */
    MOST_PASSES = 16,
    STRESS_EXIT_SPACING = 3,
};

struct ir_builder ir_builder;

/* These cost little and need no profile, so they are compiled even where they have never run. */
static bool needs_no_profile(enum opcode opcode)
{
    return opcode <= OP_load_literal || (opcode >= OP_jump && opcode <= OP_jump_if_given) || opcode == OP_leave;
}

static void translate_instruction(void)
{
    struct inlined *frame = ir_builder.frame;
    enum opcode opcode = *frame->pc;
    if (!frame->seen->was_run && ir_builder.prunes && !needs_no_profile(opcode)) {
        state_exit(EXIT_unseen_code);
        return;
    }
    if (ir_graph.node_count > LARGEST_GRAPH && !frame->caller && !needs_no_profile(opcode)) {
        translate_continue_at(frame->offset);
        return;
    }
    if (jit_current_mode() == JIT_STRESS && ir_graph.node_count % STRESS_EXIT_SPACING == 0)
        guard_exit_unless((struct test){TEST_COUNTDOWN, .left = ir_word((intptr_t)recompile_stress_countdown())},
                          EXIT_forced);

    if (!translate_branch(opcode) && !translate_variable(opcode) && !translate_field(opcode) &&
        !translate_value(opcode) && !translate_call(opcode))
        translate_by_step();
    if (!frame->slow_paths)
        return;
    if (ir_builder.state)
        merge_at(frame->next_offset);
    /* Only what is live at the start of the instruction is the same on all of them. */
    for (ir_builder.state = frame->slow_paths; ir_builder.state; ir_builder.state = ir_builder.state->next)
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
    ir_builder.snapshot = NULL;
    slots_keep_live(frame->flow->live[frame->offset]);
}

void translate_frame(void)
{
    struct inlined *frame = ir_builder.frame;
    loop_find_headers();
    while (ir_builder.state || merge_next()) {
        if (frame->is_visited[frame->offset]) {
            merge_at(frame->offset);
            continue;
        }
        begin_instruction(frame);
        if (loop_starts_at(frame->offset))
            loop_enter();
        translate_instruction();
        frame->offset = frame->next_offset;
        if (ir_builder.state && merge_is_due())
            merge_at(frame->offset);
    }
}

static void start_root(struct compiled_function *compiled)
{
    const struct code *code = compiled->code;
    struct inlined *root =
        inlined_new((struct frame_layout){compiled->code, .outer_depth = NO_DEPTH, .block_depth = NO_DEPTH});
    ir_builder.frame = root;
    ir_builder.state = state_new();
    ir_builder.state->block = ir_block();
    ir_place(ir_builder.state->block);
    root->offset = compiled->entry->offset;

    unsigned given =
        compiled->is_method_entry ? 1 + parameters_register_count(&code->parameters) : code->register_count;
    for (unsigned i = 0; i < given; i++)
        *slot_at(i) = (struct slot){.types = MAY_ANYTHING, .is_stored = true};
    for (unsigned i = given; i < code->local_count; i++)
        *slot_at(i) = slot_constant(VALUE_NIL);
    /* Recursion can run for long without a `loop` instruction, so a method polls on entry. */
    if (compiled->is_method_entry) {
        state_poll();
        ir_builder.state->block->last->snapshot->point.is_at_entry = true;
    }
}

enum compilation translate_function(struct compiled_function *compiled, const struct frame *frame, bool prunes,
                                    uint64_t deadline)
{
    if (compiled->code->register_count + SLOTS_FOR_INLINING > MOST_SLOTS)
        return COMPILATION_FAILED;
    ir_builder =
        (struct ir_builder){.compiled = compiled, .live_root = frame, .prunes = prunes, .needs_another_pass = true};
    ir_builder.slot_capacity = compiled->code->register_count + SLOTS_FOR_INLINING;
    bool has_worked = compiled->code->instruction_length > LONG_BODY && !compiled->code->heat->record->flow;
    for (flow_of(compiled->code); ir_builder.needs_another_pass; compiled->entry->passes++, has_worked = true) {
        if (compiled->entry->passes == MOST_PASSES)
            return COMPILATION_FAILED;
        if (has_worked && (jit_current_mode() == JIT_ON ? clock_now() > deadline : jit_current_mode() == JIT_STRESS))
            return COMPILATION_POSTPONED;
        ir_begin_graph();
        ir_builder.frame = NULL;
        ir_builder.spare_states = NULL;
        ir_builder.needs_another_pass = false;
        start_root(compiled);
        translate_frame();
    }
    /* With no calls there is no recursion, so the poll on entry, which is the first node, is dropped. */
    if (compiled->is_method_entry && !ir_graph.makes_calls)
        ir_graph.first->first = ir_graph.first->first->next;
    return COMPILATION_DONE;
}
