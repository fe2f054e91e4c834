/* When to collect, and the order of a collection's parts. */
#include "gc/heap.h"

#include <time.h>

enum {
    /* The young generation is as large as the pause target allows, between these. */
    SMALLEST_YOUNG_LIMIT = 512 << 10,
    LARGEST_YOUNG_LIMIT = 4 << 20,
    /* No major collection starts below this, and then one starts whenever the old cells have grown by a half. */
    SMALLEST_OLD_LIMIT = 8 << 20,
    /* A major collection does one slice for each STEP_BYTES allocated. A slice visits several times as many bytes, so
     * the collection ends before the heap has grown much, and takes about a tenth of the default pause target. */
    STEP_BYTES = 32 << 10,
    MARK_BUDGET = 32 << 10,
    SWEEP_BUDGET = 32,
    TRIM_BUDGET = 16,
    STRESS_MARK_BUDGET = 2048,
    /* Under mixed stress, one collection in so many is a whole one, which costs far more than the others. */
    STRESS_CYCLE = 64,
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

struct pause {
    uint64_t started;
    uint64_t sweeping_before;
};

static struct pause pause_begin(void)
{
    gc_heap.inhibited++;
    return (struct pause){now(), gc_heap.statistics->sweeping_ns};
}

static uint64_t pause_end(struct pause pause)
{
    struct gc_statistics *statistics = gc_heap.statistics;
    uint64_t length = now() - pause.started;
    statistics->marking_ns += length - (statistics->sweeping_ns - pause.sweeping_before);
    statistics->pause_count++;
    if (length > statistics->longest_pause_ns)
        statistics->longest_pause_ns = length;
    statistics->phase = gc_heap.phase;
    statistics->remembered_cells = gc_heap.remembered.count;
    gc_heap.next_step_at = gc_heap.young_bytes + STEP_BYTES;
    gc_heap.inhibited--;
    if (gc_heap.embedder.paused)
        gc_heap.embedder.paused(length);
    return length;
}

static size_t empty_page_reserve(void)
{
    return 2 * LARGEST_YOUNG_LIMIT / GC_PAGE_SIZE;
}

static void set_old_limit(void)
{
    uint64_t old_bytes = gc_heap.statistics->old_bytes;
    uint64_t sealed_bytes = gc_heap.statistics->sealed_pages << GC_PAGE_SHIFT;
    /* Sealed cells cost an ordinary major collection nothing, so they earn no room to grow. */
    uint64_t growth = old_bytes > sealed_bytes ? (old_bytes - sealed_bytes) / 2 : 0;
    gc_heap.statistics->old_bytes_limit = old_bytes + (growth > SMALLEST_OLD_LIMIT ? growth : SMALLEST_OLD_LIMIT);
    gc_heap.old_external_bytes = 0;
}

void collect_reset_limits(void)
{
    gc_heap.statistics->young_bytes_limit = LARGEST_YOUNG_LIMIT;
    set_old_limit();
}

static void sweep_step(size_t budget)
{
    uint64_t started = now();
    if (sweep_old(budget)) {
        gc_heap.phase = GC_PHASE_IDLE;
        set_old_limit();
    }
    pages_trim(empty_page_reserve(), budget == SIZE_MAX ? SIZE_MAX : TRIM_BUDGET);
    gc_heap.statistics->sweeping_ns += now() - started;
}

static void begin_marking(bool with_sealed)
{
    if (gc_heap.phase == GC_PHASE_SWEEPING)
        sweep_step(SIZE_MAX);
    if (with_sealed) {
        for (size_t i = 0; i < gc_heap.pages_touched; i++) {
            if (gc_heap.pages[i].sealed)
                gc_heap.pages[i].sweep_epoch = gc_heap.sweep_epoch;
        }
    }
    gc_heap.phase = GC_PHASE_MARKING;
    gc_heap.tracing_sealed = with_sealed;
    gc_heap.statistics->marked_cells = 0;
    if (gc_heap.embedder.marking_started)
        gc_heap.embedder.marking_started();
    if (!with_sealed)
        mark_dirty_sealed();
}

static void finish_marking(void)
{
    gc_heap.phase = GC_PHASE_SWEEPING;
    gc_heap.sweep_epoch++;
    gc_heap.sweep_cursor = 0;
    barrier_forget_dead();
    if (gc_heap.embedder.marking_finished)
        gc_heap.embedder.marking_finished();
}

static void abandon_marking(void)
{
    gc_heap.grey.count = 0;
    gc_heap.phase = GC_PHASE_IDLE;
    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->state != PAGE_IN_USE || page->sealed)
            continue;
        for (size_t group = 0; group < page_group_count(page); group++)
            page->bits[group].marked = 0;
    }
    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->scanned_words)
            page->scanned_words = 0;
    }
}

static void prepare(enum gc_reason reason, bool major)
{
    allocators_retire();
    if (gc_settings.verify && gc_verify() > 0)
        gc_abort("the heap failed verification");
    gc_heap.statistics->latest_reason = reason;
    gc_heap.statistics->latest_was_major = major;
    if (major)
        gc_heap.statistics->major_count++;
    else
        gc_heap.statistics->minor_count++;
}

static void finish_young(void)
{
    struct gc_statistics *statistics = gc_heap.statistics;
    uint64_t started = now();
    uint64_t old_cells = statistics->old_cells;
    sweep_young();
    pages_trim(empty_page_reserve(), TRIM_BUDGET);
    statistics->sweeping_ns += now() - started;
    /* Nobody says which cells own the external memory, so it counts as old whenever some cell has become old. */
    if (statistics->old_cells > old_cells)
        gc_heap.old_external_bytes += statistics->external_bytes;
    statistics->external_bytes = 0;
    gc_heap.young_bytes = 0;
}

static void fit_young_limit(uint64_t pause_ns)
{
    uint64_t limit = gc_heap.statistics->young_bytes_limit;
    if (pause_ns > gc_settings.pause_target_ns)
        limit -= limit / 4;
    else if (pause_ns < gc_settings.pause_target_ns / 2)
        limit += limit / 4;
    limit = limit < SMALLEST_YOUNG_LIMIT ? SMALLEST_YOUNG_LIMIT : limit;
    gc_heap.statistics->young_bytes_limit = limit > LARGEST_YOUNG_LIMIT ? LARGEST_YOUNG_LIMIT : limit;
}

/* With `start_major` this is the first pause of a major collection, and counts as that. */
static void collect_young(enum gc_reason reason, bool start_major)
{
    struct pause pause = pause_begin();
    prepare(reason, start_major);
    if (start_major)
        begin_marking(false);
    bool may_finish = gc_heap.phase == GC_PHASE_MARKING && !start_major && gc_heap.grey.count == 0;
    mark_young();
    finish_young();
    if (may_finish && mark_old(MARK_BUDGET))
        finish_marking();
    fit_young_limit(pause_end(pause));
}

enum thoroughness {
    SWEEP_LAZILY,
    SWEEP_NOW,
    COMPACT,
    MOVE_EVERYTHING
};

static void collect_everything(enum gc_reason reason, enum thoroughness thoroughness)
{
    struct pause pause = pause_begin();
    prepare(reason, true);
    if (gc_heap.phase == GC_PHASE_MARKING)
        abandon_marking();
    begin_marking(true);
    gc_heap.pinning = thoroughness >= COMPACT;
    mark_everything();
    gc_heap.pinning = false;
    finish_young();
    finish_marking();
    if (thoroughness >= SWEEP_NOW)
        sweep_step(SIZE_MAX);
    if (thoroughness >= COMPACT) {
        compact_heap(thoroughness == MOVE_EVERYTHING);
        pages_trim(empty_page_reserve(), SIZE_MAX);
    }
    pause_end(pause);
}

static void major_step(size_t mark_budget)
{
    struct pause pause = pause_begin();
    if (gc_heap.phase == GC_PHASE_MARKING)
        mark_old(mark_budget);
    else
        sweep_step(SWEEP_BUDGET);
    pause_end(pause);
}

static void collect_for_stress(void)
{
    enum gc_stress_mode mode = gc_heap.stress_mode;
    if (mode == GC_STRESS_MIXED) {
        unsigned turn = gc_heap.stress_turn++;
        mode = turn % STRESS_CYCLE < STRESS_CYCLE / 2 ? GC_STRESS_MINOR : GC_STRESS_INCREMENTAL;
        if (turn % STRESS_CYCLE == STRESS_CYCLE / 4)
            mode = GC_STRESS_COMPACT;
    }
    if (mode == GC_STRESS_MAJOR || mode == GC_STRESS_COMPACT) {
        collect_everything(GC_REASON_STRESS, mode == GC_STRESS_MAJOR ? SWEEP_NOW : MOVE_EVERYTHING);
        return;
    }
    if (gc_heap.phase != GC_PHASE_IDLE)
        major_step(STRESS_MARK_BUDGET + gc_heap.statistics->old_cells * 2);
    collect_young(GC_REASON_STRESS, mode == GC_STRESS_INCREMENTAL && gc_heap.phase == GC_PHASE_IDLE);
}

static bool major_is_due(void)
{
    return gc_heap.phase == GC_PHASE_IDLE &&
           gc_heap.statistics->old_bytes + gc_heap.old_external_bytes > gc_heap.statistics->old_bytes_limit;
}

/* A large allocation owes a slice for every STEP_BYTES of it. */
static void catch_up(void)
{
    size_t owed = (gc_heap.young_bytes - gc_heap.next_step_at) / STEP_BYTES + 1;
    uint64_t deadline = owed > 1 ? now() + gc_settings.pause_target_ns : 0;
    do
        major_step(MARK_BUDGET);
    while (--owed > 0 && gc_heap.phase != GC_PHASE_IDLE && now() < deadline);
}

void collect_if_due(void)
{
    if (gc_heap.inhibited || gc_settings.disabled)
        return;
    if (gc_heap.stress_interval && --gc_heap.stress_countdown == 0) {
        gc_heap.stress_countdown = gc_heap.stress_interval;
        collect_for_stress();
    }
    bool has_major_work = gc_heap.phase == GC_PHASE_SWEEPING || gc_heap.grey.count > 0;
    if (has_major_work && gc_heap.young_bytes >= gc_heap.next_step_at)
        catch_up();
    if (gc_heap.young_bytes + gc_heap.statistics->external_bytes < gc_heap.statistics->young_bytes_limit)
        return;
    if (major_is_due() && gc_settings.auto_compact)
        collect_everything(GC_REASON_ALLOCATION, COMPACT);
    else
        collect_young(GC_REASON_ALLOCATION, major_is_due());
}

void gc_collect_minor(void)
{
    if (!gc_heap.inhibited)
        collect_young(GC_REASON_REQUEST, false);
}

void gc_collect_major(bool immediate_sweep)
{
    enum thoroughness sweep = immediate_sweep ? SWEEP_NOW : SWEEP_LAZILY;
    if (!gc_heap.inhibited)
        collect_everything(GC_REASON_REQUEST, gc_settings.auto_compact ? COMPACT : sweep);
}

void gc_start_major(void)
{
    if (!gc_heap.inhibited)
        collect_young(GC_REASON_REQUEST, gc_heap.phase != GC_PHASE_MARKING);
}

bool gc_step(void)
{
    if (gc_heap.inhibited || gc_heap.phase == GC_PHASE_IDLE)
        return false;
    if (gc_heap.phase == GC_PHASE_MARKING && gc_heap.grey.count == 0)
        collect_young(GC_REASON_REQUEST, false);
    else
        major_step(MARK_BUDGET);
    return gc_heap.phase != GC_PHASE_IDLE;
}

void gc_compact(void)
{
    if (!gc_heap.inhibited)
        collect_everything(GC_REASON_REQUEST, gc_heap.stress_interval ? MOVE_EVERYTHING : COMPACT);
}

void gc_seal(void)
{
    if (gc_heap.inhibited)
        return;
    for (unsigned age = 1; age < GC_OLD_AGE; age++)
        collect_young(GC_REASON_REQUEST, false);
    collect_everything(GC_REASON_REQUEST, COMPACT);

    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->state != PAGE_IN_USE || page->sealed)
            continue;
        page_set_available(page, false);
        page->sealed = true;
        gc_heap.statistics->sealed_pages += page->span;
    }
    /* Nothing is left outside the sealed pages for a dirty cell to refer to. */
    while (gc_heap.dirty_sealed.count > 0)
        ((struct gc_cell *)gc_heap.dirty_sealed.items[--gc_heap.dirty_sealed.count])->bits &= (uint8_t)~GC_BIT_DIRTY;
    gc_heap.statistics->dirty_sealed_cells = 0;
    pages_trim(0, SIZE_MAX);
    collect_reset_limits();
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
