/* The write barrier's slow path, and the sets that it fills. */
#include "gc/heap.h"

enum {
    /* Tracing a remembered cell takes a cache miss or two beyond its own bytes. */
    REMEMBERED_WORK_BYTES = 128
};

void gc_log_write(void *cell, const void *start, size_t length)
{
    struct gc_cell *header = cell;
    struct page *page = page_of(cell);
    if (page->sealed && !(header->bits & GC_BIT_DIRTY)) {
        header->bits |= GC_BIT_DIRTY;
        pointer_stack_push(&gc_heap.dirty_sealed, cell);
        gc_heap.statistics->dirty_sealed_cells++;
    }
    if (page->has_cards) {
        cards_log_write(page, start, length);
        return;
    }
    header->bits &= (uint8_t)~GC_BIT_LOG;
    pointer_stack_push(&gc_heap.remembered, cell);
    gc_expect_tracing(page_slot_size(page) + REMEMBERED_WORK_BYTES);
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
