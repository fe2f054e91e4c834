/* The collector's fast paths, as facts for a code generator. Each describes an inline function of gc.h, and is made of
 * the same parts, so a change to the collector changes the generated code with it. */
#ifndef PRONG_GC_FAST_PATH_H
#define PRONG_GC_FAST_PATH_H

#include "gc/gc.h"

/* gc_allocate: the new cell is at *cursor, which then moves on by `step`. If *cursor equals *limit, the code calls
 * gc_allocate_slowly instead. */
struct gc_bump_allocation {
    char **cursor;
    char **limit;
    size_t step;
};

/* For a traced cell of up to GC_LARGEST_INLINE bytes. */
static inline struct gc_bump_allocation gc_bump_allocation(size_t size)
{
    struct gc_allocator *allocator = gc_inline_allocator(GC_SPACE_TRACED, size);
    return (struct gc_bump_allocation){&allocator->cursor, &allocator->limit, gc_granules(size) * GC_GRANULE};
}

/* gc_barrier_range: a store must call gc_log_write if the cell has any of these bits at this offset. */
enum {
    GC_BARRIER_OFFSET = offsetof(struct gc_cell, bits),
    GC_BARRIER_MASK = GC_BIT_LOG,
};

/* gc_cell_size: a cell's size is sizes[(address - base) >> shift]. */
struct gc_size_table {
    const size_t *sizes;
    const char *base;
    unsigned shift;
};

static inline struct gc_size_table gc_size_table(void)
{
    return (struct gc_size_table){gc_page_cell_sizes, gc_heap_base, GC_PAGE_SHIFT};
}

#endif
