/* When to profile, when to compile, and when to give a unit up. */
#include "vm/interp/interpreter.h"
#include "vm/jit/x86/assembler.h"

enum {
    /* A code is profiled from its ninth call, so that what it calls often has a profile by the time it is compiled. */
    WARM_COUNTDOWN = 8 * JIT_CALL_WEIGHT,
    CALLS_TO_COMPILE = 80,
    TURNS_TO_COMPILE = 250,
    VISITS_TO_ASK_AGAIN = 4,
    VISITS_TO_CONTINUE = 40,
    /* After a unit has been given up, the profile already knows most of what it needs. */
    VISITS_TO_RECOMPILE = 10,
    /* A unit is given up after this many exits, and twice as many each time that has happened to its code. */
    EXITS_TO_GIVE_UP = 12,
    LONGEST_PATIENCE_SHIFT = 12,
    /* From so many setbacks on, code that has never run is compiled too, and from so many, nothing is. */
    SETBACKS_TO_STOP_PRUNING = 10,
    MOST_SETBACKS = 40,
    MOST_CODES = 1 << 22,
    LONGEST_STRESS_RUN = 61,
    STRESS_BLIND_SHARE = 4,
};

enum jit_mode jit_mode = JIT_OFF;
int32_t jit_exit_countdown;

/* In the executable's image, where compiled code reaches an entry with one instruction. */
static struct heat heats[MOST_CODES];
static size_t heats_used;
static struct heat *free_heats;
static bool is_suspended;

void jit_configure(enum jit_mode mode, bool writes_perf_map)
{
#ifdef __x86_64__
    jit_mode = mode;
#endif
    if (writes_perf_map)
        perf_map_start();
}

struct heat *jit_heat_new(void)
{
    struct heat *heat = free_heats;
    if (heat)
        free_heats = heat->next_free;
    else if (heats_used < MOST_CODES)
        heat = &heats[heats_used++];
    else
        vm_panic("too much code: more than %d methods and blocks", MOST_CODES);
    *heat = (struct heat){jit_region, .countdown = jit_mode == JIT_STRESS ? 0 : WARM_COUNTDOWN};
    return heat;
}

static void release_record(struct jit_record *record)
{
    for (struct unit *unit = record->units, *next; unit; unit = next) {
        next = unit->next;
        dependencies_remove(unit);
        memory_release_unit(unit);
        free(unit);
    }
    for (struct entry_point *entry = record->method_entry.next, *next; entry; entry = next) {
        next = entry->next;
        loops_forget_hints(entry);
        free(entry);
    }
    loops_forget_hints(&record->method_entry);
    free(record->flow);
    free(record);
}

void jit_release_code(struct code *code)
{
    struct heat *heat = code->heat;
    if (heat->record)
        release_record(heat->record);
    heat->next_free = free_heats;
    free_heats = heat;
}

void jit_trim(void)
{
    ir_trim();
}

void jit_suspend(bool suspended)
{
    is_suspended = suspended;
    if (suspended)
        jit_discard_all();
}

/* Counts a visit, and compiles once there have been enough. */
static const uint8_t *visit(struct frame *frame, struct entry_point *entry, unsigned first_threshold)
{
    unsigned threshold = entry->setbacks ? VISITS_TO_RECOMPILE * entry->setbacks : first_threshold;
    if (entry->start || entry->setbacks >= MOST_SETBACKS || jit_mode == JIT_OFF || is_suspended)
        return entry->start;
    if (++entry->visits < threshold && jit_mode != JIT_STRESS)
        return NULL;
    /* Under stress some codes are to learn by their exits, and some to be compiled knowing nothing. */
    bool is_blind = jit_mode == JIT_STRESS && frame->environment.code->first_line % STRESS_BLIND_SHARE == 0;
    enum compilation outcome = compile_unit(frame, entry, entry->setbacks < SETBACKS_TO_STOP_PRUNING && !is_blind);
    entry->setbacks = outcome == COMPILATION_FAILED ? MOST_SETBACKS : entry->setbacks;
    entry->visits = outcome == COMPILATION_POSTPONED ? threshold - VISITS_TO_ASK_AGAIN : 0;
    return entry->start;
}

const void *jit_warm(struct frame *frame)
{
    struct code *code = frame->environment.code;
    struct heat *heat = code->heat;
    struct jit_record *record = jit_mode == JIT_OFF || is_suspended ? NULL : profile_record(code);
    if (!record || record->method_entry.setbacks >= MOST_SETBACKS) {
        heat->countdown = is_suspended ? WARM_COUNTDOWN : INT32_MAX;
        return NULL;
    }
    if (frame->pc == code->instructions && visit(frame, &record->method_entry, CALLS_TO_COMPILE)) {
        heat->entry = record->method_entry.start;
        heat->is_compiled = true;
        return record->method_entry.start + JIT_FRAME_SETUP_LENGTH;
    }
    frame->environment.header.extra |= FRAME_PROFILED;
    return NULL;
}

const void *jit_observe(struct frame *frame, const uint16_t *pc)
{
    const struct code *code = frame->environment.code;
    uint32_t offset = (uint32_t)(pc - code->instructions);
    struct observation *seen = profile_at(code, offset);
    profile_observe(seen, frame, pc);
    if (*pc == OP_loop)
        profile_at(code, offset + instruction_length(OP_loop) + operand_word(pc + 1))->is_entry = true;
    struct entry_point *entry = seen->is_entry ? profile_entry_point(code, offset) : NULL;
    return entry ? visit(frame, entry, seen->is_continued ? VISITS_TO_CONTINUE : TURNS_TO_COMPILE) : NULL;
}

value control_interpret_call(struct frame *frame)
{
    struct environment *environment = &frame->environment;
    if (!environment->outer)
        environment->code = environment->method->body.code;
    const struct code *code = environment->code;
    if (UNLIKELY(!frame_fits(frame, environment->locals, code->register_count)))
        error_raise_stack_overflow();
    for (unsigned i = 1 + parameters_register_count(&code->parameters); i < code->local_count; i++)
        environment->locals[i] = VALUE_NIL;
    frame->pc = code->instructions;
    current_frame = frame;
    return interpreter_begin(frame);
}

void control_invalidate(struct unit *unit)
{
    struct heat *heat = unit->code->heat;
    if (!unit->is_valid)
        return;
    unit->is_valid = false;
    dependencies_remove(unit);
    if (unit->is_method_entry) {
        heat->entry = jit_region;
        heat->is_compiled = false;
    }
    unit->entry->start = NULL;
    unit->entry->setbacks += !is_suspended;
    vm_statistics->counters.jit_invalidations++;

    /* The calls that it is still in now return to the interpreter. */
    if (!memory_protect(unit->start, unit->size, true))
        vm_panic("cannot change compiled code");
    for (uint32_t i = 0; i < unit->point_count; i++) {
        if (unit->points[i].kind >= POINT_LEAF)
            x86_patch_call(unit->start + unit->points[i].position, stubs.exit);
    }
    if (!memory_protect(unit->start, unit->size, false))
        vm_panic("cannot change compiled code");
}

static struct observation *observation_of(const struct unit *unit, const struct point *point)
{
    return profile_at(unit->frames[point->frame].code, point->offset);
}

/* The profile learns of new code and new receivers by itself. The rest has to be remembered. */
static void learn_from(const struct unit *unit, const struct point *point)
{
    struct observation *seen = observation_of(unit, point);
    if (point->reason == EXIT_loop_entry)
        seen->keeps_guards = true;
    else if (point->reason != EXIT_unseen_code && seen->failures < FAILURES_TO_GIVE_UP)
        seen->failures += point->reason == EXIT_receiver ? 1 : FAILURES_TO_GIVE_UP;
}

void control_note_exit(struct unit *unit, struct point *point)
{
    unsigned setbacks = unit->entry->setbacks;
    (&vm_statistics->counters.jit_exits_unseen_code)[point->reason]++;
    switch (point->reason) {
    case EXIT_forced:
        jit_exit_countdown = 1 + (int32_t)(vm_statistics->counters.jit_exits_forced % LONGEST_STRESS_RUN);
        return;
    case EXIT_size:
    case EXIT_poll:
        return;
    case EXIT_frames:
        observation_of(unit, point)->needs_frames = true;
        control_invalidate(unit);
        return;
    default:
        break;
    }
    /* Once may be chance. */
    point->exits += point->exits < UINT8_MAX;
    if (point->exits == (jit_mode == JIT_STRESS ? 1 : 2))
        learn_from(unit, point);
    unsigned patience = EXITS_TO_GIVE_UP << (setbacks < LONGEST_PATIENCE_SHIFT ? setbacks : LONGEST_PATIENCE_SHIFT);
    /* Under a limit on its data, a process may be unable to change its code. The unit is only slow, and can stay. */
    if (++unit->exits < (jit_mode == JIT_STRESS ? 1 : patience) || !unit->is_valid ||
        !memory_protect(unit->start, unit->size, true))
        return;
    control_invalidate(unit);
}
