/* Size classes, and refilling the allocators with runs of free slots. A whole run counts as allocated from the moment
 * it is taken, so that the inline path only bumps a pointer. */
#include "gc/heap.h"

#include <string.h>

enum {
    INLINE_CLASSES = GC_LARGEST_INLINE / GC_GRANULE,
    INLINE_SHIFT = 8,
    /* Above the inline sizes there are 2^3 classes to each doubling, so a slot wastes at most an eighth. */
    STEP_SHIFT = 3,
    /* A run is zeroed when it is taken; this much stays in the first-level cache until it is used. */
    LONGEST_RUN = 8192,
    /* Under a hypervisor, memory that was never used can take 8 microseconds a KiB to provide. */
    POPULATING_STEP = 16384,
    /* Marking a vector full of references takes about a unit for each byte, and must outrun a stream of them. */
    DEBT_PER_VECTOR_BYTE = 4,
    /* A cleanup takes about as long as tracing this many bytes. */
    CLEANUP_WORK_BYTES = 256,
};

struct gc_allocator gc_allocators[GC_SPACES][GC_SIZE_CLASSES];

static unsigned size_class_for(size_t size)
{
    if (size <= GC_LARGEST_INLINE)
        return (unsigned)((size - 1) / GC_GRANULE);
    unsigned magnitude = 63 - (unsigned)__builtin_clzll(size - 1);
    unsigned step = (unsigned)((size - 1) >> (magnitude - STEP_SHIFT)) & ((1 << STEP_SHIFT) - 1);
    return INLINE_CLASSES + ((magnitude - INLINE_SHIFT) << STEP_SHIFT) + step;
}

size_t size_class_slot_size(unsigned size_class)
{
    if (size_class < INLINE_CLASSES)
        return ((size_t)size_class + 1) * GC_GRANULE;
    size_t base = (size_t)GC_LARGEST_INLINE << ((size_class - INLINE_CLASSES) >> STEP_SHIFT);
    return base + (base >> STEP_SHIFT) * (((size_class - INLINE_CLASSES) & ((1 << STEP_SHIFT) - 1)) + 1);
}

size_t gc_rounded_size(size_t size)
{
    if (size <= GC_LARGEST_INLINE || size > GC_LARGEST_SLOT)
        return (size + GC_GRANULE - 1) & ~(size_t)(GC_GRANULE - 1);
    return size_class_slot_size(size_class_for(size));
}

static void flip_allocated(struct page *page, size_t first, size_t end)
{
    while (first < end) {
        size_t count = 64 - first % 64 < end - first ? 64 - first % 64 : end - first;
        page->bits[first / 64].allocated ^= (UINT64_MAX >> (64 - count)) << (first % 64);
        first += count;
    }
}

/* The first slot in [from, end) that is allocated or free as asked, or `end`. */
static size_t find_slot(const struct page *page, size_t from, size_t end, bool allocated)
{
    while (from < end) {
        uint64_t word = page->bits[from / 64].allocated;
        uint64_t candidates = (allocated ? word : ~word) >> (from % 64);
        if (candidates) {
            from += (size_t)__builtin_ctzll(candidates);
            break;
        }
        from += 64 - from % 64;
    }
    return from < end ? from : end;
}

static size_t young_work_of(const struct page *page, size_t bytes)
{
    return page->space == GC_SPACE_LEAF ? bytes >> UNTRACED_WEIGHT_SHIFT : bytes;
}

static void populate_up_to(struct page *page, size_t end)
{
    for (; page->unpopulated_steps > 0; page->unpopulated_steps--) {
        size_t start = GC_PAGE_SIZE - (size_t)page->unpopulated_steps * POPULATING_STEP;
        if (start >= end)
            break;
        pages_populate(page_start(page) + start, POPULATING_STEP);
    }
}

static bool take_run(struct page *page, struct gc_allocator *allocator)
{
    size_t first = find_slot(page, page->cursor, page->slot_count, false);
    if (first == page->slot_count)
        return false;
    size_t slot_size = page_slot_size(page);
    bool is_watched = gc_heap.stress_interval || gc_heap.observer;
    size_t wanted = is_watched ? 1 : ((size_t)LONGEST_RUN * page->reciprocal >> 32) + 1;
    size_t end = find_slot(page, first, first + wanted < page->slot_count ? first + wanted : page->slot_count, true);

    flip_allocated(page, first, end);
    page->cursor = (uint16_t)end;
    page_statistics(page)->allocated_cells += end - first;
    gc_heap.young_work_bytes += young_work_of(page, (end - first) * slot_size);
    pace_note_allocation((end - first) * slot_size);
    allocator->cursor = page_start(page) + first * slot_size;
    allocator->limit = page_start(page) + end * slot_size;
    populate_up_to(page, end * slot_size);
    if (page->space == GC_SPACE_TRACED)
        memset(allocator->cursor, 0, (end - first) * slot_size);
    return true;
}

static struct page *acquire_or_fail(enum gc_space space, unsigned size_class, size_t slot_size, enum zeroing zeroing)
{
    struct page *page = page_acquire(space, size_class, slot_size, zeroing);
    if (!page && !gc_heap.inhibited) {
        gc_collect_major(true);
        page = page_acquire(space, size_class, slot_size, zeroing);
    }
    if (!page && gc_heap.embedder.out_of_memory)
        gc_heap.embedder.out_of_memory();
    if (!page)
        gc_abort("out of memory");
    return page;
}

/* A size class that has just filled a page is likely to fill the next. */
static struct page *next_page(enum gc_space space, unsigned size_class, bool is_busy)
{
    struct page *page = gc_heap.available[space][size_class];
    if (page)
        page_set_available(page, false);
    if (page && sweep_is_quick(page)) {
        sweep_old_cells(page);
        page->cursor = 0;
    } else {
        bool is_resident = gc_heap.statistics->empty_pages > 0;
        page = acquire_or_fail(space, size_class, size_class_slot_size(size_class), ZERO_NOTHING);
        if (is_busy && !is_resident)
            page->unpopulated_steps = GC_PAGE_SIZE / POPULATING_STEP;
    }
    page_note_young(page);
    return page;
}

struct page *allocate_large_page(enum gc_space space, size_t size, enum zeroing zeroing)
{
    size_t too_large = (gc_heap.page_limit + 1) << GC_PAGE_SHIFT;
    size = size < too_large ? gc_rounded_size(size) : too_large;
    struct page *page = acquire_or_fail(space, LARGE_CLASS, size, zeroing);
    page->bits->allocated = 1;
    page_statistics(page)->allocated_cells++;
    page_note_young(page);
    gc_heap.debt += space == GC_SPACE_TRACED ? size * DEBT_PER_VECTOR_BYTE : size;
    return page;
}

static void *allocate_large(enum gc_space space, size_t size, bool is_filled_at_once)
{
    pace_before_allocating(is_filled_at_once ? size : 0);
    struct page *page = allocate_large_page(space, size, space == GC_SPACE_TRACED ? ZERO_BY_WRITING : ZERO_NOTHING);
    gc_heap.young_work_bytes += young_work_of(page, (size_t)page->span << GC_PAGE_SHIFT);
    return page_start(page);
}

static void *allocate_small(enum gc_space space, size_t size)
{
    unsigned size_class = size_class_for(size);
    struct gc_allocator *allocator = &gc_allocators[space][size_class];
    if (allocator->cursor == allocator->limit) {
        pace_before_allocating(0);
        struct page **current = &gc_heap.current[space][size_class];
        while (!*current || !take_run(*current, allocator))
            *current = next_page(space, size_class, *current != NULL);
    }
    char *cell = allocator->cursor;
    allocator->cursor += size_class_slot_size(size_class);
    return cell;
}

void *gc_allocate_slowly(enum gc_space space, size_t size)
{
    void *cell =
        size > GC_LARGEST_SLOT ? allocate_large(space, size, space == GC_SPACE_LEAF) : allocate_small(space, size);
    if (gc_heap.observer && space == GC_SPACE_TRACED)
        gc_heap.observer(cell);
    return cell;
}

void *gc_allocate_unfilled_leaf(size_t size)
{
    return size > GC_LARGEST_SLOT ? allocate_large(GC_SPACE_LEAF, size, false) : gc_allocate(GC_SPACE_LEAF, size);
}

void gc_observe_allocations(void (*observer)(void *cell))
{
    allocators_retire();
    gc_heap.observer = observer;
}

void allocators_retire(void)
{
    for (unsigned space = 0; space < GC_SPACES; space++) {
        for (unsigned size_class = 0; size_class < GC_SIZE_CLASSES; size_class++) {
            struct gc_allocator *allocator = &gc_allocators[space][size_class];
            if (allocator->cursor == allocator->limit)
                continue;
            struct page *page = page_of(allocator->cursor);
            size_t first = page_slot_index(page, allocator->cursor);
            flip_allocated(page, first, page->cursor);
            page_statistics(page)->allocated_cells -= (size_t)page->cursor - first;
            gc_heap.young_work_bytes -= young_work_of(page, (size_t)(allocator->limit - allocator->cursor));
            page->cursor = (uint16_t)first;
            *allocator = (struct gc_allocator){0};
        }
    }
}

void gc_request_cleanup(void *cell)
{
    struct slot slot = slot_of(cell);
    slot.bits->cleanup |= slot.mask;
    gc_expect_tracing(CLEANUP_WORK_BYTES);
}

void gc_fix(void *cell)
{
    struct gc_cell *header = cell;
    /* A sealed cell never moves, and writing to it would unshare its page. */
    if (!(header->bits & GC_BIT_FIXED) && !page_of(cell)->sealed)
        header->bits |= GC_BIT_FIXED;
}
