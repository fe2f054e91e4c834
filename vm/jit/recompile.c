/* Discarding compiled code. A side exit is slow but correct, so a rare one is let be. When exits are frequent the
 * function is invalidated, and the profile is told why, so that the recompilation speculates less. */
#include "vm/jit/backend.h"

enum {
    /* A function is invalidated after this many exits. The number doubles with each invalidation of its entry point,
     * up to a limit, so that the time spent recompiling stays in proportion to the time lost in exits. */
    EXITS_TO_GIVE_UP = 12,
    LONGEST_PATIENCE_SHIFT = 12,
    /* The most checks between two forced exits. It is a prime, so that they fall in different places of a loop. */
    LONGEST_STRESS_RUN = 61,
};

static int32_t stress_countdown;

int32_t *recompile_stress_countdown(void)
{
    return &stress_countdown;
}

void recompile_invalidate(struct compiled_function *compiled)
{
    struct heat *heat = compiled->code->heat;
    if (!compiled->is_valid)
        return;
    compiled->is_valid = false;
    dependency_remove_all(compiled);
    if (compiled->is_method_entry) {
        heat->entry = jit_backend()->region;
        heat->frame_setup_length = 0;
    }
    compiled->entry->start = NULL;
    compiled->entry->invalidations += !jit_is_suspended();
    vm_statistics->counters.jit_invalidations++;

    /* It may be in the middle of calls, in any thread or fiber. Each will now deoptimize when it returns. */
    if (!region_protect(compiled->start, compiled->size, true))
        vm_panic("cannot change compiled code");
    for (uint32_t i = 0; i < compiled->point_count; i++) {
        if (compiled->points[i].kind >= POINT_LEAF)
            jit_backend()->patch(compiled->start + compiled->points[i].position);
    }
    if (!region_protect(compiled->start, compiled->size, false))
        vm_panic("cannot change compiled code");
}

static struct observation *observation_of(const struct compiled_function *compiled, const struct deopt_point *point)
{
    return profile_at(compiled->frames[point->frame].code, point->offset);
}

/* The interpreter adds new branches and new receivers to the profile by itself. Other failures are recorded here. A new
 * receiver counts for less, since one more case in the dispatch usually cures it. */
static void learn_from(const struct compiled_function *compiled, const struct deopt_point *point)
{
    struct observation *seen = observation_of(compiled, point);
    if (point->reason == EXIT_loop_entry)
        seen->keeps_guards = true;
    else if (point->reason != EXIT_unseen_code && seen->failures < FAILURES_TO_GIVE_UP)
        seen->failures += point->reason == EXIT_receiver ? 1 : FAILURES_TO_GIVE_UP;
}

void recompile_note_exit(struct compiled_function *compiled, struct deopt_point *point)
{
    unsigned invalidations = compiled->entry->invalidations;
    (&vm_statistics->counters.jit_exits_unseen_code)[point->reason]++;
    switch (point->reason) {
    case EXIT_forced:
        stress_countdown = 1 + (int32_t)(vm_statistics->counters.jit_exits_forced % LONGEST_STRESS_RUN);
        return;
    case EXIT_size:
    case EXIT_poll:
        return;
    case EXIT_frames:
        observation_of(compiled, point)->needs_frames = true;
        recompile_invalidate(compiled);
        return;
    default:
        break;
    }
    /* One exit may be chance, so the profile learns at the second. */
    point->exits += point->exits < UINT8_MAX;
    if (point->exits == (jit_current_mode() == JIT_STRESS ? 1 : 2))
        learn_from(compiled, point);
    unsigned patience =
        EXITS_TO_GIVE_UP << (invalidations < LONGEST_PATIENCE_SHIFT ? invalidations : LONGEST_PATIENCE_SHIFT);
    /* Under RLIMIT_DATA a process may be unable to make its code writable. The function is only slow, so it stays. */
    if (++compiled->exits < (jit_current_mode() == JIT_STRESS ? 1 : patience) || !compiled->is_valid ||
        !region_protect(compiled->start, compiled->size, true))
        return;
    recompile_invalidate(compiled);
}
