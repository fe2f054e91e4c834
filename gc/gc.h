/* The garbage collector's interface. The collector is generational and incremental, and moves cells only when asked
 * to compact. It knows nothing of Ruby: its client, the embedder, tells it where the roots are and which references
 * (edges) each cell holds. Only one thread may use it at a time. docs/gc.md explains the design.
 *
 * - A cell is one allocation. It is 16-byte aligned and starts with a gc_cell. A word refers to a cell when it is
 *   non-zero and its low three bits are clear. Any other word is an immediate.
 * - Any allocation may collect. That may move every cell, except those that are fixed and those that the
 *   conservative scan of a stack reaches.
 * - Code that stores a reference into a cell must call a barrier on that cell, just before or after the store and
 *   with no allocation in between. A new cell is exempt until the next allocation. Removing a reference needs no
 *   barrier.
 * - The barriers maintain this invariant: an old cell that refers to a young one, or a marked cell that refers to an
 *   unmarked old one, is in the remembered set or on the grey stack. That is why a minor collection can skip the
 *   other old cells, and why the program can run between the slices of a major one. */
#ifndef PRONG_GC_GC_H
#define PRONG_GC_GC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gc/statistics.h"

enum {
    GC_PAGE_SHIFT = 16,
    GC_PAGE_SIZE = 1 << GC_PAGE_SHIFT,
    GC_GRANULE = 16,
    GC_TAG_MASK = 7,         /* The bits that are clear in a reference. */
    GC_LARGEST_SLOT = 16384, /* A larger cell gets pages of its own. */
    GC_SIZE_CLASSES = 64,
    GC_OLD_AGE = 3,
};

/* The collector's part of a cell's `bits`. The rest are the embedder's, whose layout is what scatters these. */
enum gc_cell_bits {
    GC_BIT_LOG = 1 << 9,    /* The next store into this cell must call gc_log_write. */
    GC_BIT_DIRTY = 1 << 10, /* Sealed, and written to since. */
    GC_BIT_FIXED = 1 << 30, /* Never moves. */
    GC_KIND_MASK = 0xff,    /* The embedder's kind of cell. The collector knows only one: */
    GC_KIND_VECTOR = 0x1a,  /* Every word after the header is a reference or an immediate. */
};

struct gc_cell {
    uint32_t bits;
    uint32_t embedder_word;
};

static inline bool gc_is_vector(const struct gc_cell *cell)
{
    return (cell->bits & GC_KIND_MASK) == GC_KIND_VECTOR;
}

/* Traced cells start zeroed. Leaves hold no references and start with arbitrary contents, header included. */
enum gc_space {
    GC_SPACE_TRACED,
    GC_SPACE_LEAF,
    GC_SPACES
};

struct gc_visitor {
    void (*edge)(struct gc_visitor *visitor, uintptr_t *slot);
    /* A cell that an ambiguous word points into. It cannot be moved. */
    void (*pinned)(struct gc_visitor *visitor, void *cell);
    /* Optional: sees the immediates, so that the embedder can collect what they name. It may miss the odd ones. */
    void (*immediate)(uintptr_t word);
};

struct gc_embedder {
    void (*trace)(void *cell, struct gc_visitor *visitor);
    void (*trace_roots)(struct gc_visitor *visitor);
    /* For cells given to gc_request_cleanup. It may not allocate cells or look at other cells. */
    void (*cleanup)(void *cell);
    /* The rest are optional. `moved` is told of each traced cell, and repairs its pointers into itself. */
    void (*moved)(void *cell, void *old_address);
    /* Before a compaction: visits, conservatively, what must not move although it is no root. If it returns false,
     * nothing moves. */
    bool (*pin)(struct gc_visitor *visitor);
    void (*after_compaction)(void);
    /* For the verifier: what is wrong with a cell that another refers to, by the embedder's own rules; or NULL. */
    const char *(*check)(const void *cell);
    void (*mark_immediate)(uintptr_t word);
    void (*marking_finished)(void);
    /* Sweeps a few microseconds' worth of what immediates name, and returns whether more remains. It has said no before
     * the next marking begins. */
    bool (*sweep_immediates)(void);
    void (*paused)(uint64_t nanoseconds);
    /* Work has come due outside an allocation: call gc_poll soon. */
    void (*wants_poll)(void);
    /* Must not return. */
    void (*out_of_memory)(void);
};

enum gc_stress_mode {
    GC_STRESS_MIXED,
    GC_STRESS_MINOR,
    GC_STRESS_MAJOR,
    GC_STRESS_INCREMENTAL,
    GC_STRESS_COMPACT
};

struct gc_settings {
    uint64_t pause_target_ns;
    uint64_t sealed_trace_interval_ns; /* How often a major collection looks for garbage in the sealed pages. */
    bool disabled;                     /* No automatic collections. */
    bool minor_only;                   /* No automatic major collections. */
    bool auto_compact;                 /* Every major collection ends with a compaction. */
    bool verify;                       /* Run the verifier at each collection, and poison freed cells. */
};

extern struct gc_settings gc_settings;

void gc_initialize(const struct gc_embedder *embedder);
/* Unmaps the heap without running cleanups, so that a test can start afresh. */
void gc_destroy(void);
/* Collects at every `interval`th allocation; 0 turns that off. */
void gc_set_stress(unsigned interval, enum gc_stress_mode mode);
unsigned gc_stress_interval(void);

/* Allocation */

struct gc_allocator {
    char *cursor;
    char *limit;
};

/* Up to this size there is a class for every granule, so the class is a shift away. */
enum {
    GC_LARGEST_INLINE = 256
};

extern struct gc_allocator gc_allocators[GC_SPACES][GC_SIZE_CLASSES];
extern char *gc_heap_base;
extern size_t *gc_page_cell_sizes;

void *gc_allocate_slowly(enum gc_space space, size_t size);

static inline size_t gc_granules(size_t size)
{
    return (size + GC_GRANULE - 1) / GC_GRANULE;
}

static inline struct gc_allocator *gc_inline_allocator(enum gc_space space, size_t size)
{
    return &gc_allocators[space][gc_granules(size) - 1];
}

static inline void *gc_allocate(enum gc_space space, size_t size)
{
    if (size <= GC_LARGEST_INLINE) {
        struct gc_allocator *allocator = gc_inline_allocator(space, size);
        char *cell = allocator->cursor;
        if (__builtin_expect(cell != allocator->limit, 1)) {
            allocator->cursor = cell + gc_granules(size) * GC_GRANULE;
            return cell;
        }
    }
    return gc_allocate_slowly(space, size);
}

/* A leaf that is filled a little at a time. Beside any other large one, a slice of collecting may be longer. */
void *gc_allocate_unfilled_leaf(size_t size);

/* A traced cell of GC_KIND_VECTOR. A large one logs its writes from birth. It is exempt from barriers until the next
 * allocation, as other cells are, only if the caller says so, which costs a scan of all of it. */
void *gc_allocate_vector(size_t size, bool filled_without_barrier);
/* Moves a large vector's slots into a new one without copying them, `shift` pages further on or, if negative, back.
 * Those that fall outside are dropped, and the source is left with any contents. Returns false, having done nothing,
 * unless both log their writes by card. */
bool gc_move_vector(void *target, void *source, ptrdiff_t shift);

/* The size of the cell that a request for `size` bytes gets. All of it is usable. */
size_t gc_rounded_size(size_t size);

static inline size_t gc_cell_size(const void *cell)
{
    return gc_page_cell_sizes[(size_t)((const char *)cell - gc_heap_base) >> GC_PAGE_SHIFT];
}

/* A cell's address in 32 bits. */
static inline uint32_t gc_compress(const void *cell)
{
    return (uint32_t)((size_t)((const char *)cell - gc_heap_base) / GC_GRANULE);
}

static inline void *gc_expand(uint32_t compressed)
{
    return gc_heap_base + (size_t)compressed * GC_GRANULE;
}

/* Has the embedder's `cleanup` called once the cell is dead. */
void gc_request_cleanup(void *cell);
/* From now on the cell keeps its address. */
void gc_fix(void *cell);
/* Counts memory that cells own outside the heap towards the next collection. It never collects by itself. */
void gc_account_external(size_t bytes);
/* Until it is given NULL, every allocation takes the slow path, and `observer` sees each traced cell, still blank. */
void gc_observe_allocations(void (*observer)(void *cell));

/* Says that some cell will take the next minor collection as long to trace as that many bytes of ordinary ones. */
void gc_expect_tracing(size_t bytes);

/* Barriers */

void gc_log_write(void *cell, const void *start, size_t length);

/* For a store into `length` bytes at `start`. In a large vector only that part is scanned again. */
static inline void gc_barrier_range(void *cell, const void *start, size_t length)
{
    if (__builtin_expect(((struct gc_cell *)cell)->bits & GC_BIT_LOG, 0))
        gc_log_write(cell, start, length);
}

/* For a store anywhere in the cell, or in memory outside the heap that its trace function visits. */
static inline void gc_barrier(void *cell)
{
    gc_barrier_range(cell, NULL, 0);
}

/* The barrier of whichever cell contains `slot`, if one does. */
void gc_barrier_within(const void *slot);

/* From now on, stores into the cell need no barrier, and it never moves. The price is that every minor collection
 * traces it, for as long as it lives. */
void gc_unprotect(void *cell);

/* Tracing */

static inline bool gc_is_reference(uintptr_t word)
{
    return word != 0 && (word & GC_TAG_MASK) == 0;
}

/* `slot` is the address of a word or of a pointer to a cell. */
static inline void gc_visit(struct gc_visitor *visitor, void *slot)
{
    uintptr_t word = *(uintptr_t *)slot;
    if (gc_is_reference(word))
        visitor->edge(visitor, slot);
    else if (visitor->immediate)
        visitor->immediate(word);
}

static inline void gc_visit_many(struct gc_visitor *visitor, uintptr_t *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gc_visit(visitor, &slots[i]);
}

/* Visits every cell that a word between the two addresses might point into. */
void gc_visit_conservatively(struct gc_visitor *visitor, const void *start, const void *end);
/* Visits the edges of any cell, or the roots, for dumps. */
void gc_trace_cell(void *cell, struct gc_visitor *visitor);
void gc_trace_roots(struct gc_visitor *visitor);
/* Only those of gc_add_root. */
void gc_trace_added_roots(struct gc_visitor *visitor);
/* Makes the word or cell pointer at `slot` a root. */
void gc_add_root(void *slot);
void gc_remove_root(void *slot);

/* Collecting */

void gc_collect_minor(void);
/* Marks the whole heap, sealed pages included, in one pause. */
void gc_collect_major(bool immediate_sweep);
/* Begins an incremental major collection, unless one is under way. */
void gc_start_major(void);
/* Does one slice of pending marking or sweeping. Returns whether more remains. */
bool gc_step(void);
/* Does what has come due since `wants_poll`. */
void gc_poll(void);
/* Says that the embedder has just kept the program waiting, so that no pause follows at once. */
void gc_note_stall(void);
/* For a program with nothing to do. Does one short pause of the work that allocation would soon bring on, and returns
 * whether to call again. When `resting`, after a longer quiet, it also frees what it can and returns empty pages. */
bool gc_use_idle_time(bool resting);
bool gc_has_idle_work(void);
/* With `move_everything` no movable cell stays where it is, to test the embedder. */
void gc_compact(bool move_everything);
/* Compacts, then makes every survivor old and its page read-mostly, so that forked children share it. */
void gc_seal(void);
/* Checks the barrier's and the generations' invariants. Returns the number of faults, each printed to stderr. */
size_t gc_verify(void);

/* Inspection */

/* False for a cell found dead and not yet cleaned up. A weak table asks before it hands out an entry. */
bool gc_is_live(const void *cell);
bool gc_is_marking(void);
bool gc_is_sealed(const void *cell);
/* The collections that the cell has survived, up to GC_OLD_AGE. */
unsigned gc_age(const void *cell);
/* Calls back for every cell not known to be dead. Nothing is collected meanwhile; the callback may allocate but must
 * return. */
void gc_each_cell(void (*callback)(void *cell, void *data), void *data);
/* The figures, made exact. */
const struct gc_statistics *gc_current_statistics(void);
/* Keeps the figures at `place` from now on, where another process can read them. There the count of allocations may
 * run ahead by one run of slots per size class. */
void gc_move_statistics(struct gc_statistics *place);
/* Calls back with the name and value of each constant that describes the heap's layout. */
void gc_each_constant(void (*callback)(const char *name, size_t number, void *data), void *data);

#endif
