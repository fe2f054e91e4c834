/* Sweeping, which is arithmetic on the bitmaps: only a cell that asked for a cleanup is touched. */
#include "gc/heap.h"

#include <string.h>

enum {
    POISON = 0xdb,
    /* A page with less than this fraction free is not worth the allocator's visit. */
    WORTHWHILE_FRACTION = 16,
    /* The allocator leaves a page with more cleanups than this to the slices, which can stop between them. */
    MOST_UNSCHEDULED_CLEANUPS = 64,
    /* A cell that asks for a cleanup holds at least this much outside the heap, often in a pool that nothing counts. */
    BYTES_BEHIND_CLEANUP = 64,
};

void sweep_poison(const struct page *page, size_t group, uint64_t dead)
{
    if (!gc_settings.verify || page->sealed)
        return;
    for (; dead; dead &= dead - 1)
        memset(page_cell(page, group, dead), POISON, page_slot_size(page));
}

static void run_cleanups(struct page *page, size_t group, uint64_t dead)
{
    uint64_t *requested = &page->bits[group].cleanup;
    for (uint64_t rest = dead & *requested; rest; rest &= rest - 1)
        gc_heap.embedder.cleanup(page_cell(page, group, rest));
    *requested &= ~dead;
}

static uint64_t dead_old_cleanups(const struct slot_bits *bits)
{
    return old_bits(bits) & ~bits->marked & bits->cleanup;
}

bool sweep_is_quick(const struct page *page)
{
    size_t cleanups = 0;
    for (size_t group = 0; page_is_unswept(page) && group < page_group_count(page); group++)
        cleanups += count_bits(dead_old_cleanups(&page->bits[group]));
    return cleanups <= MOST_UNSCHEDULED_CLEANUPS;
}

static bool clean_up_until(struct page *page, uint64_t deadline)
{
    for (size_t group = 0; group < page_group_count(page); group++) {
        uint64_t dead = dead_old_cleanups(&page->bits[group]);
        if (!dead)
            continue;
        run_cleanups(page, group, dead);
        if (gc_now() > deadline)
            return false;
    }
    return true;
}

/* Returns the number of cells. */
static size_t free_cells(struct page *page, size_t group, uint64_t dead)
{
    struct slot_bits *bits = &page->bits[group];
    if (!dead)
        return 0;
    run_cleanups(page, group, dead);
    sweep_poison(page, group, dead);
    bits->allocated &= ~dead;
    bits->age_low &= ~dead;
    bits->age_high &= ~dead;
    size_t count = count_bits(dead);
    page_statistics(page)->freed_cells += count;
    return count;
}

void sweep_old_cells(struct page *page)
{
    if (!page_is_unswept(page))
        return;
    size_t freed = 0;
    for (size_t group = 0; group < page_group_count(page); group++) {
        struct slot_bits *bits = &page->bits[group];
        freed += free_cells(page, group, old_bits(bits) & ~bits->marked);
        bits->marked = 0;
    }
    page->sweep_epoch = gc_heap.sweep_epoch;
    gc_heap.statistics->old_cells -= freed;
    gc_heap.statistics->old_bytes -= freed * page_slot_size(page);
    gc_heap.statistics->sealed_bytes -= page->sealed ? freed * page_slot_size(page) : 0;
}

static bool page_is_empty(const struct page *page)
{
    uint64_t any = 0;
    for (size_t group = 0; group < page_group_count(page); group++)
        any |= page->bits[group].allocated;
    return !any;
}

void sweep_settle(struct page *page)
{
    if (page_is_empty(page) && !page->has_young)
        page_release(page);
    else if (!page->sealed && page->size_class != LARGE_CLASS)
        page_set_available(page, (page->slot_count - page_used_slots(page)) * WORTHWHILE_FRACTION >= page->slot_count);
}

static void age_survivors(struct page *page, struct slot_bits *bits, struct survivors *survivors)
{
    uint64_t staying = bits->reached & ~bits->age_high;
    survivors->first += count_bits(staying & ~bits->age_low);
    survivors->second += count_bits(staying & bits->age_low);
    uint64_t promoted = bits->reached & bits->age_high;
    bits->age_high |= bits->reached & bits->age_low;
    bits->age_low ^= bits->reached;
    bits->reached = 0;
    if (gc_heap.phase == GC_PHASE_MARKING || page_is_unswept(page))
        bits->marked |= promoted;
    size_t count = count_bits(promoted);
    gc_heap.statistics->old_cells += count;
    gc_heap.statistics->old_bytes += count * page_slot_size(page);
    gc_heap.old_external_bytes += count_bits(promoted & bits->cleanup) * BYTES_BEHIND_CLEANUP;
}

static void sweep_young_page(struct page *page, struct survivors *survivors)
{
    uint64_t still_young = 0;
    for (size_t group = 0; group < page_group_count(page); group++) {
        struct slot_bits *bits = &page->bits[group];
        free_cells(page, group, bits->allocated & ~old_bits(bits) & ~bits->reached);
        if (bits->reached)
            age_survivors(page, bits, survivors);
        still_young |= bits->allocated & ~old_bits(bits);
    }
    page->has_young = still_young != 0;
}

struct survivors sweep_young(void)
{
    struct survivors survivors = {0};
    struct pointer_stack *pages = &gc_heap.young_pages;
    memset(gc_heap.current, 0, sizeof gc_heap.current);
    size_t kept = 0;
    for (size_t i = 0; i < pages->count; i++) {
        struct page *page = pages->items[i];
        sweep_young_page(page, &survivors);
        if (page->has_young)
            pages->items[kept++] = page;
        sweep_settle(page);
    }
    pages->count = kept;
    return survivors;
}

bool sweep_old(size_t budget, uint64_t deadline)
{
    while (gc_heap.sweep_cursor < gc_heap.pages_touched && budget > 0) {
        struct page *page = &gc_heap.pages[gc_heap.sweep_cursor++];
        /* The allocator sweeps a page before it uses it, so its current pages are never met here. */
        if (page->state == PAGE_IN_USE && page_is_unswept(page)) {
            if (!clean_up_until(page, deadline)) {
                gc_heap.sweep_cursor--;
                return false;
            }
            sweep_old_cells(page);
            sweep_settle(page);
            gc_heap.slice_work += PAGE_SWEEP_COST;
            budget = gc_now() > deadline ? 0 : budget - 1;
        }
    }
    return gc_heap.sweep_cursor == gc_heap.pages_touched;
}
