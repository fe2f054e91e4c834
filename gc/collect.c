/* The order of a collection's parts. Each function here is one pause; pacer.c decides when. */
#include "gc/heap.h"

enum {
    /* Returning a page to the system takes some 10 microseconds. */
    PAGES_TRIMMED_AT_ONCE = 8,
    /* Sealed cells may turn to garbage too, so one major collection in so many traces them. */
    MAJORS_BETWEEN_SEALED_TRACES = 16,
};

/* Returns whether none is left. */
static bool sweep_immediates(uint64_t deadline)
{
    while (gc_heap.embedder.sweep_immediates && gc_heap.embedder.sweep_immediates()) {
        gc_heap.slice_work += PAGE_SWEEP_COST;
        if (gc_now() > deadline)
            return false;
    }
    return true;
}

static void sweep_until(size_t pages, uint64_t deadline)
{
    uint64_t started = gc_now();
    if (sweep_immediates(deadline) && sweep_old(pages, deadline)) {
        gc_heap.phase = GC_PHASE_IDLE;
        pace_end_major();
    }
    pages_trim(pace_empty_page_reserve(), deadline == NEVER ? SIZE_MAX : PAGES_TRIMMED_AT_ONCE);
    gc_heap.statistics->sweeping_ns += gc_now() - started;
}

static void begin_marking(bool with_sealed)
{
    if (gc_heap.phase == GC_PHASE_SWEEPING)
        sweep_until(SIZE_MAX, NEVER);
    /* From here on, sealed pages count as swept exactly when the others do. */
    for (size_t i = 0; with_sealed && gc_heap.statistics->sealed_pages > 0 && i < gc_heap.pages_touched; i++) {
        if (gc_heap.pages[i].sealed)
            gc_heap.pages[i].sweep_epoch = gc_heap.sweep_epoch;
    }
    gc_heap.phase = GC_PHASE_MARKING;
    gc_heap.tracing_sealed = with_sealed;
    gc_heap.statistics->marked_cells = 0;
    gc_heap.debt = 0;
    gc_heap.bytes_aged_during_major = 0;
    if (with_sealed)
        gc_heap.sealed_traced_at = gc_now();
    else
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
        if (page->scanned_cards)
            page->scanned_cards = 0;
        if (page->state != PAGE_IN_USE || (page->sealed && !gc_heap.tracing_sealed))
            continue;
        for (size_t group = 0; group < page_group_count(page); group++)
            page->bits[group].marked = 0;
    }
}

static void prepare(enum gc_reason reason, bool major)
{
    allocators_retire();
    if (gc_settings.verify && gc_verify() > 0)
        gc_abort("the heap failed verification");
    cards_stop_refining();
    gc_heap.statistics->latest_reason = reason;
    gc_heap.statistics->latest_was_major = major;
    gc_heap.is_growing = major ? reason == GC_REASON_ALLOCATION : gc_heap.is_growing;
    gc_heap.major_is_resting &= !major;
    if (major)
        gc_heap.statistics->major_count++;
    else
        gc_heap.statistics->minor_count++;
}

/* Returns the bytes promoted. */
static size_t finish_young(void)
{
    struct gc_statistics *statistics = gc_heap.statistics;
    uint64_t started = gc_now();
    uint64_t old_bytes = statistics->old_bytes;
    tenure_after_minor(sweep_young());
    barrier_sort_unprotected();
    size_t promoted = statistics->old_bytes - old_bytes;
    pages_trim(pace_empty_page_reserve(), PAGES_TRIMMED_AT_ONCE);
    statistics->sweeping_ns += gc_now() - started;
    /* Nobody says which cells own the external memory, so it counts as old whenever some cell has become old. */
    if (promoted > 0)
        gc_heap.old_external_bytes += statistics->external_bytes;
    statistics->external_bytes = 0;
    gc_heap.young_work_bytes = 0;
    return promoted;
}

void collect_young(enum gc_reason reason, enum major_start start)
{
    struct pause pause = pause_begin(start ? GC_PAUSE_MAJOR_START : GC_PAUSE_MINOR, reason);
    prepare(reason, start);
    if (start)
        begin_marking(start == START_MAJOR_WITH_SEALED ||
                      gc_heap.statistics->major_count % MAJORS_BETWEEN_SEALED_TRACES == 0);
    bool may_finish = gc_heap.phase == GC_PHASE_MARKING && !start && gc_heap.grey.count == 0;
    tenure_before_minor(reason);
    mark_young();
    size_t promoted = finish_young();
    gc_heap.bytes_aged_during_major += promoted;
    /* What is left is only what this pause shaded, and there is less of it at each attempt. */
    gc_heap.slice_work = 0;
    if (may_finish && mark_old(SIZE_MAX, gc_now() + gc_settings.pause_target_ns / 4))
        finish_marking();
    /* A smaller young generation would not shorten the time spent on unprotected cells, but only repeat it. */
    uint64_t length = pause_end(pause);
    pace_end_minor(length > gc_heap.unprotected_ns ? length - gc_heap.unprotected_ns : 0, promoted);
}

void collect_everything(enum gc_reason reason, enum thoroughness thoroughness)
{
    struct pause pause = pause_begin(thoroughness >= COMPACT ? GC_PAUSE_COMPACT : GC_PAUSE_FULL, reason);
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
        sweep_until(SIZE_MAX, NEVER);
    if (thoroughness >= COMPACT) {
        compact_heap(thoroughness == MOVE_EVERYTHING);
        pages_trim(pace_empty_page_reserve(), SIZE_MAX);
    }
    pause_end(pause);
}

size_t collect_slice(enum gc_reason reason, size_t work, uint64_t length_ns)
{
    struct pause pause = pause_begin(gc_heap.phase == GC_PHASE_MARKING ? GC_PAUSE_MARK : GC_PAUSE_SWEEP, reason);
    gc_heap.slice_work = 0;
    if (gc_heap.phase == GC_PHASE_MARKING)
        mark_old(work, pause.record.started_ns + length_ns);
    else
        sweep_until(work / PAGE_SWEEP_COST + 1, pause.record.started_ns + length_ns);
    uint64_t cost = pause_end(pause);
    gc_heap.slices_ns += reason == GC_REASON_IDLE ? 0 : cost;
    return gc_heap.slice_work;
}

void gc_collect_minor(void)
{
    if (!gc_heap.inhibited)
        collect_young(GC_REASON_REQUEST, START_NO_MAJOR);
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
        collect_young(GC_REASON_REQUEST, gc_heap.phase == GC_PHASE_MARKING ? START_NO_MAJOR : START_MAJOR);
}

void gc_compact(bool move_everything)
{
    if (!gc_heap.inhibited)
        collect_everything(GC_REASON_REQUEST, move_everything || gc_heap.stress_interval ? MOVE_EVERYTHING : COMPACT);
}

void gc_seal(void)
{
    if (gc_heap.inhibited)
        return;
    for (unsigned age = 1; age < GC_OLD_AGE; age++)
        collect_young(GC_REASON_REQUEST, START_NO_MAJOR);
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
        ((struct gc_cell *)gc_heap.dirty_sealed.items[--gc_heap.dirty_sealed.count])->bits &= ~GC_BIT_DIRTY;
    gc_heap.statistics->dirty_sealed_cells = 0;
    gc_heap.statistics->sealed_bytes = gc_heap.statistics->old_bytes;
    pages_trim(0, SIZE_MAX);
    pace_reset();
}
