/* When to profile and when to compile. A bytecode body starts cold, and is only counted. Once warm, its frames are
 * profiled. Once one of its entry points is hot, that is compiled. */
#include "vm/interp/interpreter.h"
#include "vm/jit/backend.h"
#include "vm/jit/driver/internal.h"

enum {
    /* A body is profiled from its ninth call, so that its usual callees have profiles by the time it is compiled. */
    WARM_COUNTDOWN = 8 * JIT_CALL_WEIGHT,
    /* The profiled visits that make an entry point hot, for each sort of entry point. */
    CALLS_TO_COMPILE = 80,
    ITERATIONS_TO_COMPILE = 250,
    VISITS_TO_CONTINUE = 40,
    /* This is multiplied by the invalidations so far. It is small because the profile already has most of its facts. */
    VISITS_TO_RECOMPILE = 10,
    /* After a postponed compilation. Asking reads the clock, which is too slow for every visit. */
    VISITS_TO_ASK_AGAIN = 4,
    /* After this many invalidations, branches that have never run are compiled too, rather than made side exits. */
    INVALIDATIONS_TO_STOP_PRUNING = 10,
    /* After this many, the entry point stays interpreted. */
    MOST_INVALIDATIONS = 40,
    MOST_BODIES = 1 << 22,
    STRESS_BLIND_SHARE = 4,
};

/* One for each bytecode body. Their addresses never change, so a compiled call reads its target straight from one. */
static struct heat heats[MOST_BODIES];
static size_t heats_used;
static struct heat *free_heats;

struct heat *jit_heat_new(void)
{
    struct heat *heat = free_heats;
    if (heat)
        free_heats = heat->next_free;
    else if (heats_used < MOST_BODIES)
        heat = &heats[heats_used++];
    else
        vm_panic("too much code: more than %d methods and blocks", MOST_BODIES);
    *heat = (struct heat){jit_backend()->region, .countdown = jit_current_mode() == JIT_STRESS ? 0 : WARM_COUNTDOWN};
    return heat;
}

static void release_record(struct jit_record *record)
{
    for (struct compiled_function *compiled = record->functions, *next; compiled; compiled = next) {
        next = compiled->next;
        dependency_remove_all(compiled);
        region_release(compiled);
        free(compiled);
    }
    for (struct entry_point *entry = record->method_entry.next, *next; entry; entry = next) {
        next = entry->next;
        translate_forget_hints(entry);
        free(entry);
    }
    translate_forget_hints(&record->method_entry);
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

/* Counts a visit, and compiles once there have been enough. Returns the machine code, or NULL. */
static const uint8_t *visit(struct frame *frame, struct entry_point *entry, unsigned first_threshold)
{
    unsigned threshold = entry->invalidations ? VISITS_TO_RECOMPILE * entry->invalidations : first_threshold;
    if (entry->start || entry->invalidations >= MOST_INVALIDATIONS || jit_current_mode() == JIT_OFF ||
        jit_is_suspended())
        return entry->start;
    if (++entry->visits < threshold && jit_current_mode() != JIT_STRESS)
        return NULL;
    /* Stress tests both extremes: most bodies learn one side exit at a time, and some are compiled whole, unprofiled.
     */
    bool is_blind = jit_current_mode() == JIT_STRESS && frame->environment.code->first_line % STRESS_BLIND_SHARE == 0;
    enum compilation outcome =
        driver_compile(frame, entry, entry->invalidations < INVALIDATIONS_TO_STOP_PRUNING && !is_blind);
    entry->invalidations = outcome == COMPILATION_FAILED ? MOST_INVALIDATIONS : entry->invalidations;
    entry->visits = outcome == COMPILATION_POSTPONED ? threshold - VISITS_TO_ASK_AGAIN : 0;
    return entry->start;
}

const void *jit_warm(struct frame *frame)
{
    struct code *code = frame->environment.code;
    struct heat *heat = code->heat;
    struct jit_record *record = jit_current_mode() == JIT_OFF || jit_is_suspended() ? NULL : profile_record(code);
    if (!record || record->method_entry.invalidations >= MOST_INVALIDATIONS) {
        heat->countdown = jit_is_suspended() ? WARM_COUNTDOWN : INT32_MAX;
        return NULL;
    }
    if (frame->pc == code->instructions && visit(frame, &record->method_entry, CALLS_TO_COMPILE))
        return record->method_entry.start + heat->frame_setup_length;
    frame->environment.header.extra |= FRAME_PROFILED;
    return NULL;
}

const void *jit_observe(struct frame *frame, const uint16_t *pc)
{
    const struct code *code = frame->environment.code;
    uint32_t offset = (uint32_t)(pc - code->instructions);
    struct observation *seen = profile_at(code, offset);
    profile_observe(seen, frame, pc);
    /* The target of a jump back is a loop's header, and so an entry point for on-stack replacement. */
    if (*pc == OP_loop)
        profile_at(code, offset + instruction_length(OP_loop) + operand_word(pc + 1))->is_entry = true;
    struct entry_point *entry = seen->is_entry ? profile_entry_point(code, offset) : NULL;
    return entry ? visit(frame, entry, seen->is_continued ? VISITS_TO_CONTINUE : ITERATIONS_TO_COMPILE) : NULL;
}
