/* The verifier: checks every edge of the heap against the invariants that the barrier should keep. */
#include "gc/heap.h"

#include <stdio.h>

/* Membership of the remembered set and of the grey stack is noted in the two scratch bitmaps. */
#define IN_REMEMBERED_SET pinned
#define IN_GREY_STACK moved
/* That of the unprotected cells is noted in one that is clear between collections. */
#define IS_UNPROTECTED reached

struct verifier {
    struct gc_visitor visitor;
    struct gc_cell *holder; /* NULL for the roots. */
    size_t faults;
};

static void report(struct verifier *verifier, const void *target, const char *problem)
{
    const struct gc_cell *holder = verifier->holder;
    fprintf(stderr, "prong: collector: %p (type %d) -> %p: %s\n", (const void *)holder,
            holder ? (int)(holder->bits & GC_KIND_MASK) : -1, target, problem);
    verifier->faults++;
}

static bool is_cell(const void *address)
{
    if ((size_t)((const char *)address - gc_heap_base) >> GC_PAGE_SHIFT >= gc_heap.pages_touched)
        return false;
    const struct page *page = page_of(address);
    if (page->state != PAGE_IN_USE)
        return false;
    size_t index = page_slot_index(page, address);
    return index < page->slot_count && page_start(page) + index * page_slot_size(page) == address &&
           gc_is_live(address);
}

static bool will_be_rescanned(const struct gc_cell *holder, const uintptr_t *place)
{
    struct slot slot = slot_of(holder);
    if (gc_age(holder) == GC_OLD_AGE && !(slot.bits->IN_REMEMBERED_SET & slot.mask))
        return false;
    return !slot.page->has_cards ||
           page_cards(slot.page)[(size_t)((const char *)place - (const char *)holder) >> CARD_SHIFT];
}

static bool is_marked(struct slot slot)
{
    return (slot.page->sealed && !gc_heap.tracing_sealed) || (slot.bits->marked & slot.mask);
}

static bool is_black(struct slot slot)
{
    return is_marked(slot) && !(slot.bits->IN_GREY_STACK & slot.mask);
}

static void check_edge(struct gc_visitor *visitor, uintptr_t *place)
{
    struct verifier *verifier = (struct verifier *)visitor;
    const void *cell = (const void *)*place;
    if (!is_cell(cell)) {
        report(verifier, cell, "the target is not a live cell");
        return;
    }
    if (!verifier->holder)
        return;
    const char *problem = gc_heap.embedder.check ? gc_heap.embedder.check(cell) : NULL;
    if (problem)
        report(verifier, cell, problem);
    struct slot holder = slot_of(verifier->holder);
    if (holder.bits->IS_UNPROTECTED & holder.mask)
        return;
    if (gc_age(verifier->holder) < GC_OLD_AGE && !holder.page->has_cards)
        return;
    struct slot target = slot_of(cell);
    if (holder.page->sealed && !target.page->sealed && !(verifier->holder->bits & GC_BIT_DIRTY))
        report(verifier, cell, "a sealed cell was written to without the barrier");
    if (will_be_rescanned(verifier->holder, place))
        return;
    if (gc_age(cell) < GC_OLD_AGE)
        report(verifier, cell, "a cell that will not be scanned refers to a young one");
    else if (gc_is_marking() && is_black(holder) && !is_marked(target))
        report(verifier, cell, "a black cell refers to a white one");
}

static void check_cell(struct verifier *verifier, struct gc_cell *cell)
{
    struct slot slot = slot_of(cell);
    verifier->holder = cell;
    if (!(old_bits(slot.bits) & slot.mask)) {
        if (!slot.page->has_young)
            report(verifier, cell, "a young cell is on a page that minor collections skip");
        if ((cell->bits & GC_BIT_LOG) && !slot.page->has_cards)
            report(verifier, cell, "a young cell has its barrier bit set");
    } else if (!(cell->bits & GC_BIT_LOG) && !(slot.bits->IN_REMEMBERED_SET & slot.mask)) {
        report(verifier, cell, "an old cell is neither remembered nor logging its writes");
    }
    gc_trace_cell(cell, &verifier->visitor);
}

static void note_memberships(bool member)
{
    for (size_t i = 0; i < gc_heap.remembered.count; i++) {
        struct slot slot = slot_of(gc_heap.remembered.items[i]);
        slot.bits->IN_REMEMBERED_SET = member ? slot.bits->IN_REMEMBERED_SET | slot.mask : 0;
    }
    for (size_t i = 0; i < gc_heap.unprotected.count; i++) {
        struct slot slot = slot_of(gc_heap.unprotected.items[i]);
        slot.bits->IS_UNPROTECTED = member ? slot.bits->IS_UNPROTECTED | slot.mask : 0;
    }
    for (size_t i = 0; i < gc_heap.grey.count; i++) {
        struct slot slot = slot_of(gc_heap.grey.items[i]);
        slot.bits->IN_GREY_STACK = member ? slot.bits->IN_GREY_STACK | slot.mask : 0;
    }
}

size_t gc_verify(void)
{
    struct verifier verifier = {.visitor = {.edge = check_edge}};
    gc_trace_roots(&verifier.visitor);
    note_memberships(true);
    for (struct page *page = gc_heap.pages; page < gc_heap.pages + gc_heap.pages_touched; page++) {
        if (page->state != PAGE_IN_USE || page->space != GC_SPACE_TRACED)
            continue;
        for (size_t group = 0; group < page_group_count(page); group++) {
            for (uint64_t rest = live_bits(page, &page->bits[group]); rest; rest &= rest - 1)
                check_cell(&verifier, page_cell(page, group, rest));
        }
    }
    note_memberships(false);
    return verifier.faults;
}
