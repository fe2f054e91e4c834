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
    header->bits &= ~GC_BIT_LOG;
    pointer_stack_push(&gc_heap.remembered, cell);
    gc_expect_tracing(page_slot_size(page) + REMEMBERED_WORK_BYTES);
}

void gc_unprotect(void *cell)
{
    gc_fix(cell);
    /* A major collection skips the cards of a large vector that were never written. */
    gc_barrier(cell);
    pointer_stack_push(&gc_heap.unprotected, cell);
}

void barrier_sort_unprotected(void)
{
    void **cells = gc_heap.unprotected.items;
    size_t kept = gc_heap.old_unprotected;
    for (size_t i = kept; i < gc_heap.unprotected.count; i++) {
        void *cell = cells[i];
        if (page_of(cell)->state != PAGE_IN_USE || !gc_is_live(cell))
            continue;
        cells[kept++] = cell;
        if (gc_age(cell) == GC_OLD_AGE) {
            cells[kept - 1] = cells[gc_heap.old_unprotected];
            cells[gc_heap.old_unprotected++] = cell;
        }
    }
    gc_heap.unprotected.count = kept;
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
    gc_heap.old_unprotected = 0;
    barrier_sort_unprotected();
    if (gc_heap.tracing_sealed)
        keep_live(&gc_heap.dirty_sealed);
    gc_heap.statistics->dirty_sealed_cells = gc_heap.dirty_sealed.count;
}
