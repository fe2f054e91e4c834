/* Cells without a class, and memory outside the heap. */
#include "vm/data/internal.h"

static inline struct vector *allocate_vector(size_t capacity, bool filled_without_barrier)
{
    if (capacity > UINT32_MAX - GC_GRANULE)
        error_raise_no_memory();
    size_t size = (sizeof(struct vector) + capacity * sizeof(value) + GC_GRANULE - 1) & ~(size_t)(GC_GRANULE - 1);
    bool is_small = size <= GC_LARGEST_INLINE;
    struct vector *vector =
        is_small ? gc_allocate(GC_SPACE_TRACED, size) : gc_allocate_vector(size, filled_without_barrier);
    vector->header = (struct header){
        .shape = (uint32_t)(((is_small ? size : gc_cell_size(vector)) - sizeof(struct vector)) / sizeof(value)),
        .flags = is_small ? TYPE_VECTOR : vector->header.flags,
    };
    return vector;
}

struct vector *vector_new(size_t capacity)
{
    return allocate_vector(capacity, true);
}

struct vector *vector_new_empty(size_t capacity)
{
    return allocate_vector(capacity, false);
}

struct bytes *bytes_new(size_t capacity)
{
    if (capacity > LONG_MAX)
        error_raise_no_memory();
    struct bytes *bytes = gc_allocate(GC_SPACE_LEAF, sizeof *bytes + capacity);
    bytes->header = (struct header){.flags = TYPE_BYTES};
    return bytes;
}

void *scratch_bytes(size_t size)
{
    /* One spare byte keeps a pointer just past the end inside the cell. */
    const size_t padding = GC_GRANULE - sizeof(struct bytes);
    return bytes_new(size > LONG_MAX ? size : padding + size + 1)->data + padding;
}

static void *accounted(void *memory, size_t size)
{
    if (!memory)
        error_raise_no_memory();
    gc_account_external(size);
    return memory;
}

void *memory_allocate(size_t size)
{
    return accounted(malloc(size ? size : 1), size);
}

void *memory_allocate_zeroed(size_t count, size_t size)
{
    return accounted(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *memory_resize(void *memory, size_t size)
{
    /* Growth is geometric, so about half of it is new. */
    return accounted(realloc(memory, size ? size : 1), size / 2);
}
