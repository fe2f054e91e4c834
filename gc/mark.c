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
    /* A large vector is blackened this many cards at a time. */
    CARDS_IN_PIECE = 8,
    /* Some 5 microseconds. */
    WORK_BETWEEN_CLOCK_READS = 2048,
    /* A cell is fetched from memory while this many before it are traced. */
    PREFETCH_DISTANCE = 8,
    CACHE_LINE = 64,
    /* A full collection finishes with each card before the next, so that it needs little memory when that has run out.
     * It recurses to do so, through at most this many vectors. */
    DEEPEST_NESTING = 8,
};

/* Whether the cell being traced refers to one that will still be young after this collection. */
static bool saw_young;
static bool is_marking_everything;
static unsigned nesting;

static inline void shade(void *cell, struct slot slot)
{
    if ((slot.bits->marked & slot.mask) || (slot.page->sealed && !gc_heap.tracing_sealed))
        return;
    slot.bits->marked |= slot.mask;
    gc_heap.statistics->marked_cells++;
    if (slot.page->space == GC_SPACE_TRACED)
        pointer_stack_push(&gc_heap.grey, cell);
}

__attribute__((always_inline)) static inline void reach(void *cell)
{
    if (!page_of(cell)->has_young && gc_heap.phase != GC_PHASE_MARKING)
        return;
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
        else
            visit_immediate(visitor, words[i]);
    }
}

static void reach_children(struct gc_visitor *visitor, struct gc_cell *cell)
{
    if (gc_is_vector(cell))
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

static void drain_everything(struct gc_visitor *visitor);

/* Leaves dirty only the cards that still refer to young cells, and returns whether there is one. */
static bool reach_cards(struct gc_visitor *visitor, struct page *page, bool all)
{
    uint8_t *cards = page_cards(page);
    size_t count = page->written_cards;
    bool any = false;
    for (size_t card = 0; card < count; card++) {
        if (!all) {
            const uint8_t *dirty = memchr(cards + card, true, count - card);
            if (!dirty)
                break;
            card = (size_t)(dirty - cards);
        }
        size_t word_count;
        const uintptr_t *words = card_words(page, card, &word_count);
        saw_young = false;
        reach_words(visitor, words, 0, word_count);
        if (cards[card] != saw_young)
            cards[card] = saw_young;
        any |= saw_young;
        if (all && is_marking_everything && nesting < DEEPEST_NESTING)
            drain_everything(visitor);
    }
    return any;
}

/* Traces a cell that is old after this collection, and arms its barrier or remembers it. */
static void reach_from_old(struct gc_visitor *visitor, struct gc_cell *cell, bool all_cards)
{
    struct page *page = page_of(cell);
    bool remember;
    bool log;
    if (page->size_class == LARGE_CLASS && gc_is_vector(cell)) {
        if (!page->has_cards)
            page->written_cards = (uint32_t)cards_count(page);
        page->has_cards = true;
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

/* One that was born during the marking is black, since all that it holds has passed through its cards. Any other must
 * be blackened in pieces, which only an old one can be. */
static void reach_from_young_cards(struct gc_visitor *visitor, struct gc_cell *cell, bool all_cards)
{
    struct slot slot = slot_of(cell);
    if (gc_is_marking() && !all_cards && !slot.bits->marked) {
        slot.bits->age_high = slot.mask;
        slot.bits->age_low = 0;
        pointer_stack_push(&gc_heap.grey, cell);
    }
    if (slot.bits->age_high)
        reach_from_old(visitor, cell, all_cards);
    else
        reach_cards(visitor, slot.page, all_cards);
}

static void drain_young(struct gc_visitor *visitor, bool all_cards)
{
    struct pointer_stack *work = &gc_heap.young_work;
    while (work->count > 0) {
        struct gc_cell *cell = work->items[--work->count];
        struct slot slot = slot_of(cell);
        if (slot.page->has_cards)
            reach_from_young_cards(visitor, cell, all_cards);
        else if (slot.bits->age_high & slot.mask)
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

static void reach_if_young(struct gc_visitor *visitor, void *cell)
{
    if (page_of(cell)->has_young && gc_age(cell) < GC_OLD_AGE)
        reach(cell);
}

static void reach_young_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    reach_if_young(visitor, (void *)*slot);
}

/* An unprotected cell may have been given anything since the last minor collection. While a major one marks, only a
 * cell that it has found alive shades its old children, or a dead cycle of them would keep itself alive for ever. */
static void reach_from_unprotected(struct gc_visitor *visitor)
{
    struct gc_visitor young_only = {reach_young_edge, reach_if_young, NULL};
    void **cells = gc_heap.unprotected.items;
    size_t count = gc_heap.unprotected.count;
    uint64_t started = count > 0 ? gc_now() : 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(cells[i + PREFETCH_DISTANCE]);
        /* A young one is traced whole if it is reached at all, unless it has cards. */
        if (i >= gc_heap.old_unprotected && gc_age(cells[i]) < GC_OLD_AGE && !page_of(cells[i])->has_cards)
            continue;
        bool may_be_dead = false;
        if (gc_heap.phase == GC_PHASE_MARKING) {
            struct slot slot = slot_of(cells[i]);
            may_be_dead = !(slot.bits->marked & slot.mask) && !(slot.page->sealed && !gc_heap.tracing_sealed);
        }
        reach_children(may_be_dead ? &young_only : visitor, cells[i]);
    }
    gc_heap.unprotected_ns = count > 0 ? gc_now() - started : 0;
}

void mark_young(void)
{
    struct gc_visitor visitor = reaching_visitor();
    gc_trace_roots(&visitor);
    reach_from_unprotected(&visitor);

    /* Each cell is pushed back at most once, so the set is filtered in place. */
    size_t count = gc_heap.remembered.count;
    gc_heap.remembered.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(gc_heap.remembered.items[i + PREFETCH_DISTANCE]);
        reach_from_old(&visitor, gc_heap.remembered.items[i], false);
    }
    drain_young(&visitor, false);
}

static void drain_everything(struct gc_visitor *visitor)
{
    nesting++;
    do {
        while (gc_heap.grey.count > 0)
            reach_from_old(visitor, gc_heap.grey.items[--gc_heap.grey.count], true);
        drain_young(visitor, true);
    } while (gc_heap.grey.count > 0);
    nesting--;
}

void mark_everything(void)
{
    struct gc_visitor visitor = reaching_visitor();
    gc_heap.remembered.count = 0;
    gc_trace_roots(&visitor);
    is_marking_everything = true;
    drain_everything(&visitor);
    is_marking_everything = false;
}

/* A young cell is left to the minor collections: its holder is remembered. */
static inline void shade_if_old(struct gc_visitor *visitor, void *cell)
{
    gc_heap.slice_work += CELL_COST;
    struct slot slot = slot_of(cell);
    if (!(old_bits(slot.bits) & slot.mask))
        saw_young = true;
    else if (gc_heap.phase == GC_PHASE_MARKING)
        shade(cell, slot);
}

static void shade_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    shade_if_old(visitor, (void *)*slot);
}

static void shade_words(struct gc_visitor *visitor, const uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (gc_is_reference(words[i]))
            shade_if_old(visitor, (void *)words[i]);
        else
            visit_immediate(visitor, words[i]);
    }
    gc_heap.slice_work += count;
}

static void blacken_piece(struct gc_visitor *visitor, struct page *page)
{
    size_t first = page->scanned_cards;
    size_t end = page->written_cards;
    page->scanned_cards = 0;
    if (end - first > CARDS_IN_PIECE) {
        end = first + CARDS_IN_PIECE;
        page->scanned_cards = (uint32_t)end;
        pointer_stack_push(&gc_heap.grey, page_start(page));
    }
    for (size_t card = first; card < end; card++) {
        size_t count;
        const uintptr_t *words = card_words(page, card, &count);
        shade_words(visitor, words, count);
    }
}

static void blacken(struct gc_visitor *visitor, struct gc_cell *cell)
{
    gc_heap.slice_work += CELL_COST;
    if (!gc_is_vector(cell))
        gc_heap.embedder.trace(cell, visitor);
    else if (page_of(cell)->has_cards)
        blacken_piece(visitor, page_of(cell));
    else
        shade_words(visitor, (uintptr_t *)cell + 1, gc_cell_size(cell) / sizeof(uintptr_t) - 1);
}

static struct gc_visitor shading_visitor(void)
{
    return (struct gc_visitor){shade_edge, shade_if_old, gc_is_marking() ? gc_heap.embedder.mark_immediate : NULL};
}

bool mark_card_refers_to_young(struct page *page, size_t card)
{
    size_t count;
    const uintptr_t *words = card_words(page, card, &count);
    if (gc_is_marking()) {
        struct gc_visitor visitor = shading_visitor();
        saw_young = false;
        shade_words(&visitor, words, count);
        return saw_young;
    }
    for (size_t i = 0; i < count; i++) {
        if (gc_is_reference(words[i]) && page_of((void *)words[i])->has_young && gc_age((void *)words[i]) < GC_OLD_AGE)
            return true;
    }
    return false;
}

bool mark_old(size_t work, uint64_t deadline)
{
    struct gc_visitor visitor = shading_visitor();
    struct pointer_stack *grey = &gc_heap.grey;
    struct gc_cell *queue[PREFETCH_DISTANCE];
    size_t head = 0;
    size_t tail = 0;
    size_t next_clock_read = gc_heap.slice_work + WORK_BETWEEN_CLOCK_READS;
    while (gc_heap.slice_work < work) {
        for (; tail - head < PREFETCH_DISTANCE && grey->count > 0; tail++) {
            queue[tail % PREFETCH_DISTANCE] = grey->items[--grey->count];
            __builtin_prefetch(queue[tail % PREFETCH_DISTANCE]);
            __builtin_prefetch((char *)queue[tail % PREFETCH_DISTANCE] + CACHE_LINE - GC_GRANULE);
        }
        if (head == tail)
            break;
        blacken(&visitor, queue[head++ % PREFETCH_DISTANCE]);
        if (gc_heap.slice_work < next_clock_read)
            continue;
        if (gc_now() > deadline)
            break;
        next_clock_read = gc_heap.slice_work + WORK_BETWEEN_CLOCK_READS;
    }
    while (head < tail)
        pointer_stack_push(grey, queue[--tail % PREFETCH_DISTANCE]);
    return grey->count == 0;
}

void mark_dirty_sealed(void)
{
    for (size_t i = 0; i < gc_heap.dirty_sealed.count; i++)
        pointer_stack_push(&gc_heap.grey, gc_heap.dirty_sealed.items[i]);
}
