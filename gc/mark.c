/* Marking. Young cells are traced all at once by each minor collection; old cells in slices, by tri-colour marking.
 *
 * The two cooperate by incremental update. While a major collection marks, each minor one shades every old cell that
 * it meets from the roots, the young cells and the remembered set. Whatever the program did to a black cell or to its
 * stacks is therefore seen by the next minor collection, and marking is complete when the grey stack empties in the
 * same pause as one. */
#include "gc/heap.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A large vector is blackened this many words at a time. */
    VECTOR_PIECE = 2048,
    CELLS_BETWEEN_CLOCK_READS = 32,
};

/* Whether the cell being traced refers to one that will still be young after this collection. */
static bool saw_young;

static inline void shade(void *cell, struct slot slot)
{
    if ((slot.bits->marked & slot.mask) || (slot.page->sealed && !gc_heap.tracing_sealed))
        return;
    slot.bits->marked |= slot.mask;
    gc_heap.statistics->marked_cells++;
    if (slot.page->space == GC_SPACE_TRACED) {
        __builtin_prefetch(cell);
        pointer_stack_push(&gc_heap.grey, cell);
    }
}

static inline void reach(void *cell)
{
    struct slot slot = slot_of(cell);
    if (old_bits(slot.bits) & slot.mask) {
        if (gc_heap.phase == GC_PHASE_MARKING)
            shade(cell, slot);
        return;
    }
    saw_young |= !(slot.bits->age_high & slot.mask);
    if (slot.bits->reached & slot.mask)
        return;
    slot.bits->reached |= slot.mask;
    if (slot.page->space == GC_SPACE_TRACED) {
        __builtin_prefetch(cell);
        pointer_stack_push(&gc_heap.young_work, cell);
    }
}

static void reach_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    reach((void *)*slot);
}

static void reach_pinned(struct gc_visitor *visitor, void *cell)
{
    if (gc_heap.pinning) {
        struct slot slot = slot_of(cell);
        slot.bits->pinned |= slot.mask;
    }
    reach(cell);
}

static void reach_words(struct gc_visitor *visitor, const uintptr_t *words, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (gc_is_reference(words[i]))
            reach((void *)words[i]);
        else if (visitor->immediate)
            visitor->immediate(words[i]);
    }
}

static void reach_children(struct gc_visitor *visitor, struct gc_cell *cell)
{
    if (cell->bits & GC_BIT_VECTOR)
        reach_words(visitor, (uintptr_t *)cell, 1, gc_cell_size(cell) / sizeof(uintptr_t));
    else
        gc_heap.embedder.trace(cell, visitor);
}

/* The words of a card, without the vector's header. */
static uintptr_t *card_words(const struct page *page, size_t card, size_t *count)
{
    size_t first = card ? card * CARD_SIZE : sizeof(struct gc_cell);
    size_t end = (card + 1) * CARD_SIZE < page_slot_size(page) ? (card + 1) * CARD_SIZE : page_slot_size(page);
    *count = (end - first) / sizeof(uintptr_t);
    return (uintptr_t *)(page_start(page) + first);
}

/* Leaves dirty only the cards that still refer to young cells, and returns whether there is one. */
static bool reach_cards(struct gc_visitor *visitor, struct page *page, bool all)
{
    size_t count = cards_count(page);
    bool any = false;
    for (size_t card = 0; card < count; card++) {
        if (!all) {
            const uint8_t *dirty = memchr(page->cards + card, true, count - card);
            if (!dirty)
                break;
            card = (size_t)(dirty - page->cards);
        }
        size_t word_count;
        const uintptr_t *words = card_words(page, card, &word_count);
        saw_young = false;
        reach_words(visitor, words, 0, word_count);
        if (page->cards[card] != saw_young)
            page->cards[card] = saw_young;
        any |= saw_young;
    }
    return any;
}

/* Traces a cell that is old after this collection, and arms its barrier or remembers it. */
static void reach_from_old(struct gc_visitor *visitor, struct gc_cell *cell, bool all_cards)
{
    struct page *page = page_of(cell);
    bool remember;
    bool log;
    if (page->size_class == LARGE_CLASS && (cell->bits & GC_BIT_VECTOR)) {
        cards_create(page);
        remember = reach_cards(visitor, page, all_cards);
        page->remembered = remember;
        log = true;
    } else {
        saw_young = false;
        reach_children(visitor, cell);
        remember = saw_young;
        log = !remember;
    }
    if (remember)
        pointer_stack_push(&gc_heap.remembered, cell);
    if (log != (bool)(cell->bits & GC_BIT_LOG))
        cell->bits ^= GC_BIT_LOG;
}

static void drain_young(struct gc_visitor *visitor)
{
    struct pointer_stack *work = &gc_heap.young_work;
    while (work->count > 0) {
        struct gc_cell *cell = work->items[--work->count];
        struct slot slot = slot_of(cell);
        if (slot.bits->age_high & slot.mask)
            reach_from_old(visitor, cell, true);
        else
            reach_children(visitor, cell);
    }
}

static struct gc_visitor reaching_visitor(void)
{
    bool marking = gc_heap.phase == GC_PHASE_MARKING;
    return (struct gc_visitor){reach_edge, reach_pinned, marking ? gc_heap.embedder.mark_immediate : NULL};
}

void mark_young(void)
{
    struct gc_visitor visitor = reaching_visitor();
    gc_trace_roots(&visitor);

    /* Each cell is pushed back at most once, so the set is filtered in place. */
    size_t count = gc_heap.remembered.count;
    gc_heap.remembered.count = 0;
    for (size_t i = 0; i < count; i++)
        reach_from_old(&visitor, gc_heap.remembered.items[i], false);
    drain_young(&visitor);
}

void mark_everything(void)
{
    struct gc_visitor visitor = reaching_visitor();
    gc_heap.remembered.count = 0;
    gc_trace_roots(&visitor);
    do {
        while (gc_heap.grey.count > 0)
            reach_from_old(&visitor, gc_heap.grey.items[--gc_heap.grey.count], true);
        drain_young(&visitor);
    } while (gc_heap.grey.count > 0);
}

/* A young cell is left to the minor collections: its holder is remembered. */
static void shade_if_old(struct gc_visitor *visitor, void *cell)
{
    struct slot slot = slot_of(cell);
    gc_heap.slice_work += CELL_COST;
    if (!(old_bits(slot.bits) & slot.mask))
        saw_young = true;
    else if (gc_heap.phase == GC_PHASE_MARKING)
        shade(cell, slot);
}

static void shade_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    shade_if_old(visitor, (void *)*slot);
}

static void blacken_piece(struct gc_visitor *visitor, struct page *page, uintptr_t *cell)
{
    size_t first = page->scanned_words ? page->scanned_words : 1;
    size_t count = page_slot_size(page) / sizeof(uintptr_t) - first;
    page->scanned_words = 0;
    if (count > VECTOR_PIECE) {
        count = VECTOR_PIECE;
        page->scanned_words = first + count;
        pointer_stack_push(&gc_heap.grey, cell);
    }
    gc_visit_many(visitor, cell + first, count);
    gc_heap.slice_work += count;
}

static struct gc_visitor shading_visitor(void)
{
    return (struct gc_visitor){shade_edge, shade_if_old, gc_is_marking() ? gc_heap.embedder.mark_immediate : NULL};
}

bool mark_card_refers_to_young(struct page *page, size_t card)
{
    struct gc_visitor visitor = shading_visitor();
    size_t count;
    uintptr_t *words = card_words(page, card, &count);
    saw_young = false;
    gc_visit_many(&visitor, words, count);
    return saw_young;
}

bool mark_old(size_t work, uint64_t deadline)
{
    struct gc_visitor visitor = shading_visitor();
    for (size_t cells = 1; gc_heap.grey.count > 0 && gc_heap.slice_work < work; cells++) {
        void *cell = gc_heap.grey.items[--gc_heap.grey.count];
        struct page *page = page_of(cell);
        if (page->cards)
            blacken_piece(&visitor, page, cell);
        else
            gc_trace_cell(cell, &visitor);
        gc_heap.slice_work += CELL_COST;
        if ((cells % CELLS_BETWEEN_CLOCK_READS == 0 || page_slot_size(page) > CARD_SIZE) && gc_now() > deadline)
            break;
    }
    return gc_heap.grey.count == 0;
}

void mark_dirty_sealed(void)
{
    for (size_t i = 0; i < gc_heap.dirty_sealed.count; i++)
        pointer_stack_push(&gc_heap.grey, gc_heap.dirty_sealed.items[i]);
}
