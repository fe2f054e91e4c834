/* Memory that lasts for one parse or compilation and is released all at once. The parser allocates here too, which is
 * quicker than malloc, spares a recursive walk to free the tree, and lets it be left by an exception.
 *
 * This header is included first in each of the parser's own files. */
#ifndef PRONG_VM_COMPILE_ARENA_H
#define PRONG_VM_COMPILE_ARENA_H

#include <stddef.h>

enum {
    ARENA_GRANULE = 8,
    /* Every node is smaller. Larger blocks come from malloc. */
    ARENA_LARGEST_SMALL = 256,
};

/* Starts zeroed. */
struct arena {
    char *cursor;
    size_t left;
    size_t chunk_size;
    struct large_block *large_blocks;
    void *freed[ARENA_LARGEST_SMALL / ARENA_GRANULE + 1];
};

/* Zeroed, and aligned for a pointer. Raises NoMemoryError. */
void *arena_allocate(struct arena *arena, size_t size);
void arena_release(struct arena *arena);

/* Where the parser allocates. It never runs Ruby code, so one parse cannot interrupt another. */
extern struct arena *arena_of_parser;
void *arena_parser_allocate(size_t size);
void *arena_parser_allocate_zeroed(size_t count, size_t size);
void *arena_parser_resize(void *memory, size_t size);
void arena_parser_free(void *memory);

#define xmalloc arena_parser_allocate
#define xcalloc arena_parser_allocate_zeroed
#define xrealloc arena_parser_resize
#define xfree arena_parser_free

#endif
