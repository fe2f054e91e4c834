/* The write barrier's slow path, and the sets that it fills. */
#include "gc/heap.h"

#include <string.h>

static void dirty_cards(struct page *page, const char *cell, const char *start, size_t length)
{
    if (!start) {
        start = cell;
        length = page_slot_size(page);
    }
    if (length == 0)
        return;
    size_t first = (size_t)(start - cell) >> CARD_SHIFT;
    size_t last = ((size_t)(start - cell) + length - 1) >> CARD_SHIFT;
    if (first == last)
        page->cards[first] = true;
    else
        memset(page->cards + first, true, last - first + 1);
}

void gc_log_write(void *cell, const void *start, size_t length)
{
    struct gc_cell *header = cell;
    struct page *page = page_of(cell);
    if (page->sealed && !(header->bits & GC_BIT_DIRTY)) {
        header->bits |= GC_BIT_DIRTY;
        pointer_stack_push(&gc_heap.dirty_sealed, cell);
        gc_heap.statistics->dirty_sealed_cells++;
    }
    if (page->cards) {
        dirty_cards(page, cell, start, length);
        if (page->remembered)
            return;
        page->remembered = true;
    } else {
        header->bits &= (uint8_t)~GC_BIT_LOG;
    }
    pointer_stack_push(&gc_heap.remembered, cell);
}

static void keep_live(struct pointer_stack *cells)
{
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        if (gc_is_live(cells->items[i]))
            cells->items[kept++] = cells->items[i];
    }
    cells->count = kept;
}

void barrier_forget_dead(void)
{
    keep_live(&gc_heap.remembered);
    if (gc_heap.tracing_sealed)
        keep_live(&gc_heap.dirty_sealed);
    gc_heap.statistics->dirty_sealed_cells = gc_heap.dirty_sealed.count;
}
