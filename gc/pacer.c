/* When to collect, and for how long.
 *
 * A minor collection cannot be cut short, so the young generation is kept small enough for its worst case to fit the
 * pause target. A major collection runs in slices: every byte allocated meanwhile is a debt, which slices pay off. */
#include "gc/heap.h"

enum {
    /* Tracing takes up to a nanosecond a byte when every young cell survives. */
    YOUNG_BYTES_PER_TARGET_NS = 1,
    SMALLEST_YOUNG_LIMIT = 64 << 10,
    LARGEST_YOUNG_LIMIT = 32 << 20,
    /* The old cells may grow by at least this much between major collections... */
    SMALLEST_OLD_GROWTH = 4 << 20,
    /* ...which doubles, up to this, while their slices take over an eighth of the processor time, and halves under a
     * 32nd... */
    LARGEST_LEAST_GROWTH = 32 << 20,
    COSTLY_FRACTION = 8,
    CHEAP_FRACTION = 32,
    /* ...and by this much for each cell that the last one marked, so that a heap of a few large buffers, which is cheap
     * to mark, stays tight. The growth is between an eighth and a half of the live bytes. */
    GROWTH_PER_MARKED_CELL = 64,
    /* A slice is due at this much debt. Each byte allocated adds a unit, which marks one to four bytes of cells. */
    SLICE_WORK = 32 << 10,
    /* What is promoted during a major collection outlives it, dead or not. To keep that small, it adds this many more.
     */
    DEBT_PER_PROMOTED_BYTE = 5,
    /* Filling a buffer takes at least a nanosecond for every so many bytes, so a slice that long hides beside it. */
    FILLED_BYTES_PER_NS = 8,
    /* A vector must also be marked, at up to half this cost, so a slice beside one that is filled at once is longer. */
    NS_PER_VECTOR_BYTE = 1,
    /* A minor collection beside such a vector may have this many times as much to scan. */
    UNREFINED_VECTORS = 4,
    /* A stream of vectors has about this many that are not yet known to be dead. */
    STREAM_VECTORS = 3,
    STREAM_FADING = 16,
    /* Zeroing this much takes some 20 microseconds. */
    LARGEST_ALWAYS_ZEROED = 256 << 10,
    SHORTEST_GAP_NS = 20000,
    EMPTY_PAGE_RESERVE_BYTES = 4 << 20,
    /* A resting program marks its heap if this fraction of it is new since the last rest. */
    RESTING_GROWTH_FRACTION = 16,
    PAGES_TRIMMED_WHEN_IDLE = 16,
    STRESS_SLICE_WORK = 2048,
    /* Under mixed stress, one collection in so many is a whole one, which costs far more than the others. */
    STRESS_CYCLE = 64,
};

static uint64_t clamp(uint64_t number, uint64_t lowest, uint64_t highest)
{
    return number < lowest ? lowest : number > highest ? highest : number;
}

static uint64_t safe_young_limit(void)
{
    return clamp(gc_settings.pause_target_ns * YOUNG_BYTES_PER_TARGET_NS, SMALLEST_YOUNG_LIMIT, LARGEST_YOUNG_LIMIT);
}

static uint64_t slice_length(void)
{
    return gc_settings.pause_target_ns / 2;
}

size_t pace_empty_page_reserve(void)
{
    /* The old cells will soon take what they are allowed, and a page that was returned costs sixteen faults. */
    const struct gc_statistics *statistics = gc_heap.statistics;
    uint64_t expected = gc_heap.is_growing && statistics->old_bytes_limit > statistics->old_bytes
                            ? statistics->old_bytes_limit - statistics->old_bytes
                            : 0;
    return (EMPTY_PAGE_RESERVE_BYTES + safe_young_limit() + 2 * expected + gc_heap.stream_bytes) / GC_PAGE_SIZE;
}

void pace_end_minor(uint64_t pause_ns, size_t promoted_bytes)
{
    gc_heap.debt_per_byte =
        1 + clamp(DEBT_PER_PROMOTED_BYTE * promoted_bytes / (gc_heap.allocated_bytes + 1), 0, DEBT_PER_PROMOTED_BYTE);
    gc_heap.allocated_bytes = 0;
    gc_heap.stream_bytes -= gc_heap.stream_bytes / STREAM_FADING;
    /* Survivors are traced again by the next two collections, so the aim is well below the target. */
    uint64_t aim = gc_settings.pause_target_ns / 2;
    uint64_t limit = gc_heap.statistics->young_bytes_limit;
    limit = clamp(limit * aim / (pause_ns + 1), limit / 3, limit + limit / 4);
    gc_heap.statistics->young_bytes_limit = clamp(limit, SMALLEST_YOUNG_LIMIT, safe_young_limit());
}

static void adjust_least_growth(void)
{
    uint64_t elapsed = gc_processor_time() - gc_heap.major_ended_at;
    size_t growth = gc_heap.least_growth;
    if (gc_heap.slices_ns > elapsed / COSTLY_FRACTION)
        growth *= 2;
    else if (gc_heap.slices_ns < elapsed / CHEAP_FRACTION)
        growth /= 2;
    gc_heap.least_growth = clamp(growth, SMALLEST_OLD_GROWTH, LARGEST_LEAST_GROWTH);
    gc_heap.major_ended_at += elapsed;
    gc_heap.slices_ns = 0;
}

void pace_end_major(void)
{
    adjust_least_growth();
    struct gc_statistics *statistics = gc_heap.statistics;
    /* Sealed cells cost an ordinary major collection nothing, so they earn no room to grow. */
    uint64_t live =
        statistics->old_bytes > statistics->sealed_bytes ? statistics->old_bytes - statistics->sealed_bytes : 0;
    uint64_t growth = clamp(statistics->marked_cells * GROWTH_PER_MARKED_CELL, live / 8, live / 2);
    /* What was promoted meanwhile has not been shown to be live, so it is part of the growth. */
    growth -= clamp(gc_heap.bytes_aged_during_major, 0, growth / 2);
    statistics->old_bytes_limit =
        statistics->old_bytes + (growth > gc_heap.least_growth ? growth : gc_heap.least_growth);
    if (gc_heap.major_is_resting || statistics->old_bytes < gc_heap.old_bytes_at_rest)
        gc_heap.old_bytes_at_rest = statistics->old_bytes;
    gc_heap.old_external_bytes = 0;
}

void pace_reset(void)
{
    gc_heap.statistics->young_bytes_limit = safe_young_limit();
    gc_heap.sealed_traced_at = gc_now();
    gc_heap.debt_per_byte = 1;
    gc_heap.least_growth = 0;
    gc_heap.old_bytes_at_rest = gc_heap.statistics->old_bytes;
    gc_heap.tenure = (struct tenure){0};
    pace_end_major();
}

static bool may_collect(void)
{
    return !gc_heap.inhibited && !gc_settings.disabled;
}

static size_t young_load(void)
{
    return gc_heap.young_work_bytes + gc_heap.statistics->external_bytes;
}

static bool has_slice_work(void)
{
    return gc_heap.phase == GC_PHASE_SWEEPING || gc_heap.grey.count > 0;
}

static bool major_is_due(void)
{
    return gc_heap.phase == GC_PHASE_IDLE && !gc_settings.minor_only &&
           gc_heap.statistics->old_bytes + gc_heap.old_external_bytes > gc_heap.statistics->old_bytes_limit;
}

static bool sealed_trace_is_due(void)
{
    return gc_heap.phase == GC_PHASE_IDLE && !gc_settings.minor_only && gc_heap.statistics->sealed_pages > 0 &&
           gc_now() - gc_heap.sealed_traced_at > gc_settings.sealed_trace_interval_ns;
}

static void collect_as_due(enum gc_reason reason)
{
    if (major_is_due() && gc_settings.auto_compact)
        collect_everything(reason, COMPACT);
    else if (sealed_trace_is_due())
        collect_young(reason, START_MAJOR_WITH_SEALED);
    else
        collect_young(reason, major_is_due() ? START_MAJOR : START_NO_MAJOR);
}

static void collect_for_stress(void)
{
    enum gc_stress_mode mode = gc_heap.stress_mode;
    if (mode == GC_STRESS_MIXED) {
        unsigned turn = gc_heap.stress_turn++ % STRESS_CYCLE;
        mode = turn == STRESS_CYCLE / 4  ? GC_STRESS_COMPACT
               : turn < STRESS_CYCLE / 2 ? GC_STRESS_MINOR
                                         : GC_STRESS_INCREMENTAL;
    }
    if (mode == GC_STRESS_MAJOR || mode == GC_STRESS_COMPACT) {
        collect_everything(GC_REASON_STRESS, mode == GC_STRESS_MAJOR ? SWEEP_NOW : MOVE_EVERYTHING);
        return;
    }
    if (gc_heap.unrefined.count > 0)
        cards_refine(GC_REASON_STRESS, slice_length());
    if (has_slice_work())
        collect_slice(GC_REASON_STRESS, STRESS_SLICE_WORK + gc_heap.statistics->old_cells * 2, NEVER / 2);
    bool starts = mode == GC_STRESS_INCREMENTAL && gc_heap.phase == GC_PHASE_IDLE;
    collect_young(GC_REASON_STRESS, starts ? START_MAJOR : START_NO_MAJOR);
}

static void pay_debt(uint64_t extra_ns)
{
    size_t paid = collect_slice(GC_REASON_ALLOCATION, gc_heap.debt, slice_length() + extra_ns);
    gc_heap.debt = has_slice_work() && paid < gc_heap.debt ? gc_heap.debt - paid : 0;
}

/* One pause, except beside an allocation that takes longer than the pauses themselves. */
static void do_due_work(uint64_t extra_ns)
{
    bool minor_is_due = young_load() >= gc_heap.statistics->young_bytes_limit;
    bool slice_is_due = has_slice_work() && gc_heap.debt >= SLICE_WORK;
    bool refining_is_due = gc_heap.unrefined.count > 0;
    if (!minor_is_due && !slice_is_due && !refining_is_due)
        return;
    /* Two pauses with nothing between them are one stall to the program. */
    bool is_long = extra_ns > slice_length();
    if (!is_long && gc_now() - gc_heap.last_pause_ended_at < SHORTEST_GAP_NS)
        return;
    /* When both are always due, they take turns. */
    bool minor_goes = (minor_is_due || refining_is_due) && (!slice_is_due || !gc_heap.slice_is_overdue || is_long);
    gc_heap.slice_is_overdue = minor_goes && slice_is_due;
    if (minor_goes && refining_is_due)
        cards_refine(GC_REASON_ALLOCATION, slice_length() + extra_ns);
    else if (minor_goes)
        collect_as_due(GC_REASON_ALLOCATION);
    if (slice_is_due && has_slice_work() && (!minor_goes || is_long))
        pay_debt(extra_ns);
}

static void count_towards_stress(void)
{
    if (gc_heap.stress_interval && --gc_heap.stress_countdown == 0) {
        gc_heap.stress_countdown = gc_heap.stress_interval;
        collect_for_stress();
    }
}

void pace_before_allocating(size_t filled_bytes)
{
    if (!may_collect())
        return;
    count_towards_stress();
    do_due_work(filled_bytes / FILLED_BYTES_PER_NS);
}

static void collect_beside_vector(size_t filled_bytes)
{
    count_towards_stress();
    if (filled_bytes == 0) {
        do_due_work(0);
        return;
    }
    /* In a stream of vectors most of the earlier ones are dead, and a minor collection frees those unread. */
    if (cards_unrefined_bytes() > UNREFINED_VECTORS * (filled_bytes + safe_young_limit()))
        cards_refine(GC_REASON_ALLOCATION, filled_bytes * NS_PER_VECTOR_BYTE);
    else if (young_load() >= gc_heap.statistics->young_bytes_limit)
        collect_as_due(GC_REASON_ALLOCATION);
    if (has_slice_work() && gc_heap.debt >= SLICE_WORK)
        pay_debt(filled_bytes * NS_PER_VECTOR_BYTE);
}

static enum zeroing choose_zeroing(size_t size, size_t filled_bytes)
{
    if (filled_bytes * STREAM_VECTORS > gc_heap.stream_bytes)
        gc_heap.stream_bytes = filled_bytes * STREAM_VECTORS;
    if (size <= LARGEST_ALWAYS_ZEROED || filled_bytes >= size / STREAM_VECTORS)
        return ZERO_BY_WRITING;
    /* Vectors that are filled slowly and dropped can still outrun the return of their pages. */
    bool has_excess = gc_heap.statistics->empty_pages > 2 * pace_empty_page_reserve();
    gc_heap.passed_over_bytes = has_excess ? gc_heap.passed_over_bytes + size : 0;
    return gc_heap.passed_over_bytes > STREAM_VECTORS * size ? ZERO_BY_WRITING : ZERO_BY_FAULTS;
}

enum zeroing pace_before_vector(size_t size)
{
    /* Nobody says whether it will be filled at once. That is likely if as much has been since the last one. */
    size_t filled_bytes = gc_heap.bulk_bytes < size ? gc_heap.bulk_bytes : size;
    gc_heap.bulk_bytes = 0;
    /* Filling with numbers dirties no card, and shows only in a major collection that falls behind. */
    uint64_t limit = gc_heap.statistics->old_bytes_limit;
    if (has_slice_work() && gc_heap.statistics->old_bytes / STREAM_VECTORS > limit / 2 + size)
        filled_bytes = size;
    if (may_collect())
        collect_beside_vector(filled_bytes);
    return choose_zeroing(size, filled_bytes);
}

void gc_expect_tracing(size_t bytes)
{
    gc_heap.young_work_bytes += bytes;
    if (young_load() >= gc_heap.statistics->young_bytes_limit && gc_heap.embedder.wants_poll && may_collect())
        gc_heap.embedder.wants_poll();
}

void gc_account_external(size_t bytes)
{
    gc_heap.statistics->external_bytes += bytes;
    gc_heap.debt += bytes;
    gc_expect_tracing(0);
}

void gc_poll(void)
{
    if (may_collect())
        do_due_work(0);
}

void gc_note_stall(void)
{
    gc_heap.last_pause_ended_at = gc_now();
}

bool gc_step(void)
{
    if (gc_heap.inhibited || gc_heap.phase == GC_PHASE_IDLE)
        return false;
    if (has_slice_work())
        collect_slice(GC_REASON_REQUEST, SLICE_WORK, slice_length());
    else
        collect_young(GC_REASON_REQUEST, START_NO_MAJOR);
    return gc_heap.phase != GC_PHASE_IDLE;
}

bool gc_has_idle_work(void)
{
    return may_collect() &&
           (gc_heap.phase != GC_PHASE_IDLE || young_load() >= gc_heap.statistics->young_bytes_limit / 4 * 3);
}

static enum major_start major_for_resting(void)
{
    const struct gc_statistics *statistics = gc_heap.statistics;
    if (gc_settings.minor_only)
        return START_NO_MAJOR;
    if (sealed_trace_is_due())
        return START_MAJOR_WITH_SEALED;
    /* Not since the latest major collection, which may have come at the height of a burst. */
    uint64_t growth = statistics->old_bytes - clamp(gc_heap.old_bytes_at_rest, 0, statistics->old_bytes);
    uint64_t unsealed = statistics->old_bytes - statistics->sealed_bytes;
    return growth > SMALLEST_OLD_GROWTH / 4 && growth > unsealed / RESTING_GROWTH_FRACTION ? START_MAJOR
                                                                                           : START_NO_MAJOR;
}

static bool has_large_young_cell(void)
{
    for (size_t i = 0; i < gc_heap.young_pages.count; i++) {
        if (((const struct page *)gc_heap.young_pages.items[i])->size_class == LARGE_CLASS)
            return true;
    }
    return false;
}

static bool rest(void)
{
    enum major_start start = major_for_resting();
    if (start || young_load() >= SMALLEST_YOUNG_LIMIT || has_large_young_cell()) {
        collect_young(GC_REASON_IDLE, start);
        gc_heap.major_is_resting = start;
        return true;
    }
    gc_heap.stream_bytes = 0;
    if (gc_heap.statistics->empty_pages == 0)
        return false;
    struct pause pause = pause_begin(GC_PAUSE_TRIM, GC_REASON_IDLE);
    pages_trim(0, PAGES_TRIMMED_WHEN_IDLE);
    pause_end(pause);
    return true;
}

bool gc_use_idle_time(bool resting)
{
    if (!gc_has_idle_work())
        return resting && may_collect() && rest();
    if (gc_heap.unrefined.count > 0)
        cards_refine(GC_REASON_IDLE, slice_length() / 2);
    else if (has_slice_work())
        collect_slice(GC_REASON_IDLE, SIZE_MAX, slice_length() / 2);
    else
        collect_as_due(GC_REASON_IDLE);
    gc_heap.debt = 0;
    return resting || gc_has_idle_work();
}

void gc_set_stress(unsigned interval, enum gc_stress_mode mode)
{
    allocators_retire();
    gc_heap.stress_interval = interval;
    gc_heap.stress_countdown = interval;
    gc_heap.stress_mode = mode;
}

unsigned gc_stress_interval(void)
{
    return gc_heap.stress_interval;
}
