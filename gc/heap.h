/* The collector's private state, which only the files of gc/ may see.
 *
 * The heap is one contiguous range of addresses, so subtracting its base from a pointer and shifting gives the
 * number of the page, and so the page's descriptor. Marks, ages and pins are bitmaps beside that descriptor. The
 * only such state in a cell itself is the barrier's bits, so a collection seldom writes to a page that forked
 * processes share. */
#ifndef PRONG_GC_HEAP_H
#define PRONG_GC_HEAP_H

#include "gc/gc.h"

enum {
    LARGE_CLASS = GC_SIZE_CLASSES,
    CARD_SHIFT = 10, /* 128 slots: cheap to rescan, and a table of a thousandth of the vector. */
    CARD_SIZE = 1 << CARD_SHIFT,
    /* A slice's work is counted in words read. These are the costs of other things in that unit. */
    CELL_COST = 8,
    PAGE_SWEEP_COST = 1024,
    /* What a minor collection does not trace, such as a leaf, weighs a quarter towards the next one. */
    UNTRACED_WEIGHT_SHIFT = 2,
};

#define NEVER UINT64_MAX

/* The state of 64 slots, in one cache line. */
struct slot_bits {
    uint64_t allocated;
    uint64_t age_low; /* With age_high, a count of two bits. Three means old. */
    uint64_t age_high;
    uint64_t reached; /* A young cell's mark. Clear between collections. */
    uint64_t marked;  /* An old cell's mark: grey or black. Cleared by the sweep. */
    uint64_t cleanup;
    uint64_t pinned; /* These two are clear except during a compaction or a verification. */
    uint64_t moved;
};

enum page_state {
    PAGE_UNUSED, /* Free, or a later page of a large cell: gc_page_cell_sizes then has the distance to the first. */
    PAGE_IN_USE,
};

/* One cache line. */
struct page {
    struct slot_bits *bits;
    uint32_t reciprocal; /* 2^32 / slot size, rounded up; 0 for a large cell. */
    uint8_t state : 1;
    uint8_t unpopulated_steps : 7; /* At its end, for the allocator to populate as it gets there. */
    uint8_t space;
    uint8_t size_class;
    bool sealed;
    uint16_t slot_count;
    uint16_t cursor; /* The allocator goes on from this slot. */
    uint32_t span;   /* Its number of pages. */
    uint32_t sweep_epoch;
    bool has_young;
    bool available;
    bool has_cards;
    bool remembered;          /* Of a cell with cards, whose barrier bit stays set. Always, while it is young. */
    uint32_t written_cards;   /* The slots past these are still zero. */
    uint32_t scanned_cards;   /* How far the major collection is with it. */
    uint32_t unrefined_first; /* Cards dirtied in bulk; the end is 0 when there are none. */
    uint32_t unrefined_end;
    struct page *previous_available;
    struct page *next_available;
};

/* What a minor collection kept: the cells that it found new, and those that had survived one. */
struct survivors {
    size_t first;
    size_t second;
};

struct tenure {
    bool is_early;
    unsigned minors;
    size_t latest_first_survivors;
    size_t candidates; /* First survivors whose second collection has come. */
    size_t second_survivors;
};

struct pointer_stack {
    void **items;
    size_t count;
    size_t capacity;
};

struct heap {
    struct gc_embedder embedder;
    struct gc_statistics *statistics;
    struct page *pages;
    size_t page_limit;
    size_t pages_touched;   /* No page past this has ever been used. */
    size_t first_free_word; /* No bit of free_pages is set before it. */
    uint64_t *free_pages;
    uint64_t *resident_pages;
    uint8_t *cards; /* One for each CARD_SIZE bytes of the heap. */
    struct page *available[GC_SPACES][GC_SIZE_CLASSES];
    struct page *current[GC_SPACES][GC_SIZE_CLASSES];

    struct pointer_stack roots;
    struct pointer_stack young_pages;
    struct pointer_stack remembered;
    struct pointer_stack unprotected; /* The first `old_unprotected` are known to be old. */
    size_t old_unprotected;
    uint64_t unprotected_ns; /* What the latest minor collection took to trace them. */
    struct pointer_stack dirty_sealed;
    struct pointer_stack grey;
    struct pointer_stack young_work;
    struct pointer_stack unrefined; /* Pages. */

    enum gc_phase phase;
    bool tracing_sealed; /* Of the latest major collection. */
    bool pinning;
    unsigned inhibited; /* Nothing is collected while this is above zero. */
    uint32_t sweep_epoch;
    size_t sweep_cursor;

    /* What the next minor collection may have to trace, as bytes of young cells. */
    size_t young_work_bytes;
    size_t allocated_bytes; /* Since the latest minor collection. */
    size_t debt;            /* In units of a slice's work. */
    size_t debt_per_byte;
    size_t bulk_bytes;        /* Dirtied in bulk since the latest vector with cards was made. */
    size_t stream_bytes;      /* What a stream of large vectors would reuse. It fades. */
    size_t passed_over_bytes; /* Taken from the system for vectors, while too many empty pages were resident. */
    struct tenure tenure;
    size_t slice_work;
    bool slice_is_overdue;
    bool is_growing; /* The latest major collection was brought on by the old cells' growth. */
    uint64_t last_pause_ended_at;
    uint64_t sealed_traced_at;
    size_t old_bytes_at_rest; /* The least that a major collection has left since the latest at rest. */
    bool major_is_resting;
    size_t least_growth;
    uint64_t major_ended_at; /* In processor time. */
    uint64_t slices_ns;      /* What slices have kept the program waiting since then. */
    size_t bytes_aged_during_major;
    size_t old_external_bytes;
    void (*observer)(void *cell);
    unsigned stress_interval;
    unsigned stress_countdown;
    unsigned stress_turn;
    enum gc_stress_mode stress_mode;
};

extern struct heap gc_heap;

/* Where a cell's state is. */
struct slot {
    struct page *page;
    struct slot_bits *bits;
    uint64_t mask;
};

static inline struct page *page_of(const void *address)
{
    return &gc_heap.pages[(size_t)((const char *)address - gc_heap_base) >> GC_PAGE_SHIFT];
}

static inline char *page_start(const struct page *page)
{
    return gc_heap_base + ((size_t)(page - gc_heap.pages) << GC_PAGE_SHIFT);
}

static inline size_t page_slot_size(const struct page *page)
{
    return gc_page_cell_sizes[page - gc_heap.pages];
}

static inline uint8_t *page_cards(const struct page *page)
{
    return gc_heap.cards + ((size_t)(page - gc_heap.pages) << (GC_PAGE_SHIFT - CARD_SHIFT));
}

static inline size_t page_group_count(const struct page *page)
{
    return (page->slot_count + 63) / 64;
}

/* The cell of the lowest bit in `mask`. */
static inline void *page_cell(const struct page *page, size_t group, uint64_t mask)
{
    return page_start(page) + (group * 64 + (size_t)__builtin_ctzll(mask)) * page_slot_size(page);
}

static inline size_t page_slot_index(const struct page *page, const void *address)
{
    return ((uintptr_t)address & (GC_PAGE_SIZE - 1)) * page->reciprocal >> 32;
}

static inline struct slot slot_of(const void *cell)
{
    struct page *page = page_of(cell);
    size_t index = page_slot_index(page, cell);
    return (struct slot){page, &page->bits[index / 64], (uint64_t)1 << (index % 64)};
}

/* Most words are empty or full, and the baseline x86-64 has no instruction for the others. */
static inline size_t count_bits(uint64_t word)
{
    return word == 0 ? 0 : word == UINT64_MAX ? 64 : (size_t)__builtin_popcountll(word);
}

static inline uint64_t old_bits(const struct slot_bits *bits)
{
    return bits->age_low & bits->age_high;
}

static inline bool page_is_unswept(const struct page *page)
{
    return page->sweep_epoch != gc_heap.sweep_epoch && (!page->sealed || gc_heap.tracing_sealed);
}

/* Allocated, and not found dead by the latest major collection. */
static inline uint64_t live_bits(const struct page *page, const struct slot_bits *bits)
{
    return page_is_unswept(page) ? bits->allocated & (~old_bits(bits) | bits->marked) : bits->allocated;
}

static inline struct gc_size_class_statistics *page_statistics(const struct page *page)
{
    return &gc_heap.statistics->size_classes[page->size_class];
}

/* An odd word is a number, and names nothing. */
static inline void visit_immediate(const struct gc_visitor *visitor, uintptr_t word)
{
    if (visitor->immediate && word && !(word & 1))
        visitor->immediate(word);
}

/* stack.c */
void pointer_stack_grow(struct pointer_stack *stack);
_Noreturn void gc_abort(const char *message);

static inline void pointer_stack_push(struct pointer_stack *stack, void *item)
{
    if (__builtin_expect(stack->count == stack->capacity, 0))
        pointer_stack_grow(stack);
    stack->items[stack->count++] = item;
}

/* page.c */
void pages_reserve(void);
void pages_unmap(void);
size_t size_class_slot_size(unsigned size_class);
enum zeroing {
    ZERO_NOTHING,
    ZERO_BY_WRITING, /* Resident pages cost a twentieth of the faults that others would, but all at once. */
    ZERO_BY_FAULTS,
};

/* NULL when the system has no more memory. */
struct page *page_acquire(enum gc_space space, unsigned size_class, size_t slot_size, enum zeroing zeroing);
/* Has the system provide the memory in one call, which takes a third less time than a fault for each 4 KiB. */
void pages_populate(char *start, size_t size);
void page_release(struct page *page);
/* The page whose cells cover page number `index`, or NULL. */
static inline struct page *page_covering(size_t index)
{
    struct page *page = &gc_heap.pages[index];
    if (page->state == PAGE_IN_USE)
        return page;
    return gc_heap.free_pages[index / 64] >> (index % 64) & 1 ? NULL : page - gc_page_cell_sizes[index];
}
/* Returns up to `limit` free pages to the system, keeping `reserve` of them. */
void pages_trim(size_t reserve, size_t limit);
void page_set_available(struct page *page, bool available);
void page_note_young(struct page *page);
size_t page_used_slots(const struct page *page);

/* allocate.c */
struct page *allocate_large_page(enum gc_space space, size_t size, enum zeroing zeroing);
/* Gives back the unused slots of every run, so that the bitmaps are exact. */
void allocators_retire(void);

/* mark.c */
/* Traces the young cells. While a major collection marks, it also shades every old cell that it meets. */
void mark_young(void);
/* Traces every cell from the roots alone, and rebuilds the remembered set. */
void mark_everything(void);
/* Blackens grey cells until the slice's work or the time is up. Returns whether none is left. */
bool mark_old(size_t work, uint64_t deadline);
/* While a major collection marks, it also shades the card's old cells. */
bool mark_card_refers_to_young(struct page *page, size_t card);
void mark_dirty_sealed(void);

/* sweep.c */
struct survivors sweep_young(void);
bool sweep_is_quick(const struct page *page);
void sweep_old_cells(struct page *page);
/* Sweeps up to `budget` pages. Returns whether none is left. */
bool sweep_old(size_t budget, uint64_t deadline);
/* Releases an empty page, or offers its free slots to the allocator. */
void sweep_settle(struct page *page);
void sweep_poison(const struct page *page, size_t group, uint64_t dead);

/* barrier.c: drops the cells that a finished marking found dead. */
void barrier_forget_dead(void);
/* After the young cells are swept: drops the unprotected ones that were freed, and notes those that are now old. */
void barrier_sort_unprotected(void);

/* cards.c */
size_t cards_count(const struct page *page);
/* NULL for `start` means the whole vector. */
void cards_log_write(struct page *page, const char *start, size_t length);
void cards_refine(enum gc_reason reason, uint64_t length_ns);
size_t cards_unrefined_bytes(void);
/* Leaves the rest to the collection that is about to start. */
void cards_stop_refining(void);

/* pause.c */
struct pause {
    struct gc_pause record;
    uint64_t sweeping_before;
};

uint64_t gc_now(void);
uint64_t gc_processor_time(void);
struct pause pause_begin(enum gc_pause_kind kind, enum gc_reason reason);
/* Returns its processor time. */
uint64_t pause_end(struct pause pause);

/* collect.c */
enum major_start {
    START_NO_MAJOR,
    START_MAJOR,
    START_MAJOR_WITH_SEALED
};

enum thoroughness {
    SWEEP_LAZILY,
    SWEEP_NOW,
    COMPACT,
    MOVE_EVERYTHING
};

/* The first pause of a major collection counts as that, and not as a minor one. */
void collect_young(enum gc_reason reason, enum major_start start);
void collect_everything(enum gc_reason reason, enum thoroughness thoroughness);
/* Marks or sweeps for at most that much work and time, and returns the work done. */
size_t collect_slice(enum gc_reason reason, size_t work, uint64_t length_ns);

/* pacer.c */
/* `filled_bytes` is the size of a large buffer that the program is about to fill, or 0. */
void pace_before_allocating(size_t filled_bytes);
/* For one with cards. Returns how it is best zeroed. */
enum zeroing pace_before_vector(size_t size);
static inline void pace_note_allocation(size_t bytes)
{
    gc_heap.allocated_bytes += bytes;
    gc_heap.debt += bytes * gc_heap.debt_per_byte;
}
void pace_end_minor(uint64_t pause_ns, size_t promoted_bytes);
void pace_end_major(void);
void pace_reset(void);
size_t pace_empty_page_reserve(void);

/* tenure.c */
void tenure_before_minor(enum gc_reason reason);
void tenure_after_minor(struct survivors survivors);

/* compact.c: after a major collection that pinned. With `everything`, no movable cell stays where it was. */
void compact_heap(bool everything);

#endif
