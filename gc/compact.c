/* Compaction: within each size class, cells move from the emptiest pages into the holes of the fullest. A moved cell
 * leaves its new address in its second word until every reference has been updated. */
#include "gc/heap.h"

#include <stdlib.h>
#include <string.h>

struct candidate {
    struct page *page;
    size_t used;
};

struct destination {
    struct page *page;
    size_t next_slot;
};

static unsigned group_key(const struct page *page)
{
    return (unsigned)page->space * GC_SIZE_CLASSES + page->size_class;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (group_key(a->page) != group_key(b->page))
        return group_key(a->page) < group_key(b->page) ? -1 : 1;
    if (a->used != b->used)
        return a->used > b->used ? -1 : 1;
    return (a->page > b->page) - (a->page < b->page);
}

static void *take_slot(struct destination *destination)
{
    struct page *page = destination->page;
    while (page && destination->next_slot < page->slot_count) {
        size_t index = destination->next_slot++;
        if (!(page->bits[index / 64].allocated >> (index % 64) & 1))
            return page_start(page) + index * page_slot_size(page);
    }
    return NULL;
}

static void move_cell(void *old, void *new)
{
    struct slot from = slot_of(old);
    struct slot to = slot_of(new);
    memcpy(new, old, page_slot_size(from.page));
    to.bits->allocated |= to.mask;
    to.bits->age_low |= from.bits->age_low & from.mask ? to.mask : 0;
    to.bits->age_high |= from.bits->age_high & from.mask ? to.mask : 0;
    to.bits->cleanup |= from.bits->cleanup & from.mask ? to.mask : 0;
    if (!(old_bits(to.bits) & to.mask))
        page_note_young(to.page);
    from.bits->moved |= from.mask;
    ((void **)old)[1] = new;

    if (to.page->space == GC_SPACE_TRACED && gc_heap.embedder.moved)
        gc_heap.embedder.moved(new, old);
    gc_heap.statistics->moved_cells++;
}

/* `fullest` is the next page to fill, or NULL to fill fresh ones. Returns false when there is no room left. */
static bool evacuate(const struct candidate *source, struct destination *destination, const struct candidate **fullest)
{
    struct page *page = source->page;
    for (size_t group = 0; group < page_group_count(page); group++) {
        for (uint64_t rest = page->bits[group].allocated & ~page->bits[group].pinned; rest; rest &= rest - 1) {
            struct gc_cell *cell = page_cell(page, group, rest);
            if (cell->bits & GC_BIT_FIXED)
                continue;
            void *place;
            while (!(place = take_slot(destination))) {
                if (*fullest == source)
                    return false;
                struct page *next =
                    *fullest ? (*fullest)++->page
                             : page_acquire(page->space, page->size_class, page_slot_size(page), ZERO_NOTHING);
                if (!next)
                    return false;
                *destination = (struct destination){next, 0};
            }
            move_cell(cell, place);
        }
    }
    return true;
}

static void compact_size_class(const struct candidate *first, const struct candidate *end, bool everything)
{
    struct destination destination = {0};
    const struct candidate *fullest = everything ? NULL : first;
    for (size_t remaining = (size_t)(end - first); remaining > 0; remaining--) {
        const struct candidate *source = &first[remaining - 1];
        if (source->page == destination.page || !evacuate(source, &destination, &fullest))
            break;
    }
}

static void move_cells(bool everything)
{
    struct candidate *candidates = malloc((gc_heap.pages_touched + 1) * sizeof *candidates);
    if (!candidates)
        return;
    size_t count = 0;
    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->state == PAGE_IN_USE && !page->sealed && page->size_class != LARGE_CLASS)
            candidates[count++] = (struct candidate){page, page_used_slots(page)};
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && group_key(candidates[end].page) == group_key(candidates[first].page))
            end++;
        compact_size_class(candidates + first, candidates + end, everything);
    }
    free(candidates);
}

static void update_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    struct slot target = slot_of((void *)*slot);
    if (target.bits->moved & target.mask)
        *slot = ((uintptr_t *)*slot)[1];
}

static void update_references(void)
{
    struct gc_visitor visitor = {.edge = update_edge};
    gc_trace_roots(&visitor);
    gc_visit_many(&visitor, (uintptr_t *)gc_heap.remembered.items, gc_heap.remembered.count);
    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->state != PAGE_IN_USE || page->space != GC_SPACE_TRACED)
            continue;
        for (size_t group = 0; group < page_group_count(page); group++) {
            for (uint64_t rest = page->bits[group].allocated & ~page->bits[group].moved; rest; rest &= rest - 1)
                gc_trace_cell(page_cell(page, group, rest), &visitor);
        }
    }
}

static void free_vacated_slots(struct page *page)
{
    uint64_t young = 0;
    for (size_t group = 0; group < page_group_count(page); group++) {
        struct slot_bits *bits = &page->bits[group];
        if (bits->moved | bits->pinned) {
            sweep_poison(page, group, bits->moved);
            uint64_t kept = ~bits->moved;
            *bits = (struct slot_bits){.allocated = bits->allocated & kept,
                                       .age_low = bits->age_low & kept,
                                       .age_high = bits->age_high & kept,
                                       .cleanup = bits->cleanup & kept};
        }
        young |= bits->allocated & ~old_bits(bits);
    }
    if (young)
        page_note_young(page);
}

static void pin_cell(struct gc_visitor *visitor, void *cell)
{
    struct slot slot = slot_of(cell);
    if (!slot.page->sealed)
        slot.bits->pinned |= slot.mask;
}

static void wipe_unused(const struct pointer_stack *stack)
{
    for (size_t i = stack->count; i < stack->capacity && stack->items[i]; i++)
        stack->items[i] = NULL;
}

/* The embedder may search all of malloc's memory, where the work lists still name the cells that they last held. */
static bool let_embedder_pin(void)
{
    wipe_unused(&gc_heap.grey);
    wipe_unused(&gc_heap.young_work);
    wipe_unused(&gc_heap.remembered);
    return !gc_heap.embedder.pin || gc_heap.embedder.pin(&(struct gc_visitor){.pinned = pin_cell});
}

void compact_heap(bool everything)
{
    if (let_embedder_pin())
        move_cells(everything);
    update_references();
    while (gc_heap.young_pages.count > 0)
        ((struct page *)gc_heap.young_pages.items[--gc_heap.young_pages.count])->has_young = false;
    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->state != PAGE_IN_USE)
            continue;
        free_vacated_slots(page);
        sweep_settle(page);
    }
    gc_heap.statistics->compact_count++;
    if (gc_heap.embedder.after_compaction)
        gc_heap.embedder.after_compaction();
}
