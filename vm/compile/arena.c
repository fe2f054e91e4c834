#include "vm/compile/arena.h"

#include "vm/data/core_classes.h"
#include "vm/data/upcalls.h"

enum {
    /* Chunks double between these: a short eval stays cheap, and malloc never maps one by itself. */
    SMALLEST_CHUNK = 4096,
    LARGEST_CHUNK = 65536,
};

/* Every block, small or large, comes right after its size. */
struct large_block {
    struct large_block *next;
    struct large_block **link;
    size_t size;
    char content[];
};

struct arena *arena_of_parser;

static size_t size_of(const void *memory)
{
    return ((const size_t *)memory)[-1];
}

static void *allocate_large(struct arena *arena, size_t size)
{
    struct large_block *block = size < PTRDIFF_MAX / 2 ? malloc(sizeof *block + size) : NULL;
    if (!block)
        error_raise(error_no_memory, "failed to allocate memory");
    *block = (struct large_block){arena->large_blocks, &arena->large_blocks, size};
    if (block->next)
        block->next->link = &block->next;
    arena->large_blocks = block;
    return block->content;
}

static void add_chunk(struct arena *arena)
{
    if (arena->chunk_size < LARGEST_CHUNK)
        arena->chunk_size = arena->chunk_size ? arena->chunk_size * 2 : SMALLEST_CHUNK;
    arena->cursor = allocate_large(arena, arena->chunk_size);
    arena->left = arena->chunk_size;
}

static inline void *allocate(struct arena *arena, size_t size)
{
    if (size > ARENA_LARGEST_SMALL)
        return allocate_large(arena, size);
    size_t granules = size ? (size + ARENA_GRANULE - 1) / ARENA_GRANULE : 1;
    void **reused = arena->freed[granules];
    if (reused) {
        arena->freed[granules] = *reused;
        return reused;
    }
    size_t needed = sizeof(size_t) + granules * ARENA_GRANULE;
    if (arena->left < needed)
        add_chunk(arena);
    size_t *block = (size_t *)arena->cursor;
    arena->cursor += needed;
    arena->left -= needed;
    *block = granules * ARENA_GRANULE;
    return block + 1;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    return memset(allocate(arena, size), 0, size);
}

void arena_release(struct arena *arena)
{
    while (arena->large_blocks) {
        struct large_block *block = arena->large_blocks;
        arena->large_blocks = block->next;
        free(block);
    }
}

void *arena_parser_allocate(size_t size)
{
    return allocate(arena_of_parser, size);
}

void *arena_parser_allocate_zeroed(size_t count, size_t size)
{
    size_t total;
    return arena_allocate(arena_of_parser, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

void *arena_parser_resize(void *memory, size_t size)
{
    if (memory && size <= size_of(memory))
        return memory;
    void *resized = allocate(arena_of_parser, size);
    if (memory)
        memcpy(resized, memory, size_of(memory));
    arena_parser_free(memory);
    return resized;
}

void arena_parser_free(void *memory)
{
    if (!memory)
        return;
    if (size_of(memory) <= ARENA_LARGEST_SMALL) {
        void **list = &arena_of_parser->freed[size_of(memory) / ARENA_GRANULE];
        *(void **)memory = *list;
        *list = memory;
        return;
    }
    struct large_block *block = (struct large_block *)memory - 1;
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free(block);
}
