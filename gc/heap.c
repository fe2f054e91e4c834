/* The heap's life, its roots, and questions about its cells. */
#include "gc/heap.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PAUSE_TARGET_NS = 500000
};

/* Ten minutes. Each trace unshares the side tables of the sealed pages, and walks the whole heap. */
#define SEALED_TRACE_INTERVAL_NS ((uint64_t)600 * 1000000000)

struct heap gc_heap;
struct gc_settings gc_settings;
static struct gc_statistics private_statistics;

void gc_initialize(const struct gc_embedder *embedder)
{
    gc_heap = (struct heap){.embedder = *embedder, .statistics = &private_statistics};
    gc_settings = (struct gc_settings){.pause_target_ns = DEFAULT_PAUSE_TARGET_NS,
                                       .sealed_trace_interval_ns = SEALED_TRACE_INTERVAL_NS};
    private_statistics = (struct gc_statistics){0};
    for (unsigned size_class = 0; size_class < GC_SIZE_CLASSES; size_class++)
        private_statistics.size_classes[size_class].slot_size = size_class_slot_size(size_class);
    pages_reserve();
    pointer_stack_grow(&gc_heap.grey);
    pointer_stack_grow(&gc_heap.young_work);
    pointer_stack_grow(&gc_heap.remembered);
    pace_reset();
}

void gc_destroy(void)
{
    pages_unmap();
    memset(gc_allocators, 0, sizeof gc_allocators);
    free(gc_heap.roots.items);
    free(gc_heap.young_pages.items);
    free(gc_heap.remembered.items);
    free(gc_heap.unprotected.items);
    free(gc_heap.dirty_sealed.items);
    free(gc_heap.grey.items);
    free(gc_heap.young_work.items);
    free(gc_heap.unrefined.items);
}

void gc_add_root(void *slot)
{
    pointer_stack_push(&gc_heap.roots, slot);
}

void gc_remove_root(void *slot)
{
    struct pointer_stack *roots = &gc_heap.roots;
    for (size_t i = roots->count; i > 0; i--) {
        if (roots->items[i - 1] == slot) {
            roots->items[i - 1] = roots->items[--roots->count];
            return;
        }
    }
}

void gc_trace_added_roots(struct gc_visitor *visitor)
{
    allocators_retire();
    for (size_t i = 0; i < gc_heap.roots.count; i++)
        gc_visit(visitor, gc_heap.roots.items[i]);
}

void gc_trace_roots(struct gc_visitor *visitor)
{
    gc_trace_added_roots(visitor);
    gc_heap.embedder.trace_roots(visitor);
}

void gc_trace_cell(void *cell, struct gc_visitor *visitor)
{
    if (page_of(cell)->space == GC_SPACE_LEAF)
        return;
    if (gc_is_vector(cell))
        gc_visit_many(visitor, (uintptr_t *)cell + 1, gc_cell_size(cell) / sizeof(uintptr_t) - 1);
    else
        gc_heap.embedder.trace(cell, visitor);
}

/* The live cell that contains the address, or NULL. */
static inline void *find_cell(uintptr_t address)
{
    size_t page_index = (address - (uintptr_t)gc_heap_base) >> GC_PAGE_SHIFT;
    if (page_index >= gc_heap.pages_touched)
        return NULL;
    struct page *page = page_covering(page_index);
    if (!page)
        return NULL;
    size_t index = page_slot_index(page, (void *)address);
    if (index >= page->slot_count || !(live_bits(page, &page->bits[index / 64]) >> (index % 64) & 1))
        return NULL;
    return page_start(page) + index * page_slot_size(page);
}

void gc_barrier_within(const void *slot)
{
    void *cell = find_cell((uintptr_t)slot);
    if (cell)
        gc_barrier_range(cell, slot, sizeof(uintptr_t));
}

/* It reads the gaps between a C stack's variables, and the stacks of threads that run without the embedder's lock. */
__attribute__((no_sanitize("address", "thread"))) void gc_visit_conservatively(struct gc_visitor *visitor,
                                                                               const void *start, const void *end)
{
    if (!visitor->pinned)
        return;
    /* Outside a collection, the unused slots of a run still count as allocated, and a leaf's hold old bytes. */
    if (!gc_heap.inhibited)
        allocators_retire();
    uintptr_t base = (uintptr_t)gc_heap_base;
    size_t extent = gc_heap.pages_touched << GC_PAGE_SHIFT;
    for (const volatile uintptr_t *place = start; (const void *)place < end; place++) {
        uintptr_t word = *place;
        void *cell = word - base < extent ? find_cell(word) : NULL;
        if (cell)
            visitor->pinned(visitor, cell);
        else
            visit_immediate(visitor, word);
    }
}

bool gc_is_live(const void *cell)
{
    struct slot slot = slot_of(cell);
    return live_bits(slot.page, slot.bits) & slot.mask;
}

bool gc_is_marking(void)
{
    return gc_heap.phase == GC_PHASE_MARKING;
}

bool gc_is_sealed(const void *cell)
{
    return page_of(cell)->sealed;
}

unsigned gc_age(const void *cell)
{
    struct slot slot = slot_of(cell);
    return (slot.bits->age_low & slot.mask ? 1 : 0) + (slot.bits->age_high & slot.mask ? 2 : 0);
}

void gc_each_cell(void (*callback)(void *cell, void *data), void *data)
{
    gc_heap.inhibited++;
    allocators_retire();
    /* The scratch bits hold the cells that exist now, so that those the callback allocates are not visited. */
    struct page *end = gc_heap.pages + gc_heap.pages_touched;
    for (struct page *page = gc_heap.pages; page < end; page++) {
        for (size_t group = 0; page->state == PAGE_IN_USE && !page->sealed && group < page_group_count(page); group++)
            page->bits[group].moved = live_bits(page, &page->bits[group]);
    }
    for (struct page *page = gc_heap.pages; page < end; page++) {
        for (size_t group = 0; page->state == PAGE_IN_USE && group < page_group_count(page); group++) {
            struct slot_bits *bits = &page->bits[group];
            uint64_t rest = page->sealed ? live_bits(page, bits) : bits->moved;
            if (!page->sealed)
                bits->moved = 0;
            for (; rest; rest &= rest - 1)
                callback(page_cell(page, group, rest), data);
        }
    }
    gc_heap.inhibited--;
}

const struct gc_statistics *gc_current_statistics(void)
{
    allocators_retire();
    return gc_heap.statistics;
}

void gc_move_statistics(struct gc_statistics *place)
{
    memmove(place, gc_heap.statistics, sizeof *place);
    gc_heap.statistics = place;
}
