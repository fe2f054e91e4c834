/* The size of a direct-mapped cache that starts small, so that a worker touches few pages of it, and doubles while it
 * thrashes. Its array is static, at the largest size. Entries that a doubling leaves in the wrong place only miss. */
#ifndef PRONG_VM_BASE_CACHE_SIZE_H
#define PRONG_VM_BASE_CACHE_SIZE_H

#include <stddef.h>
#include <stdint.h>

enum {
    FIRST_CACHE_MASK = 1024 - 1,
    EVICTIONS_PER_ENTRY_TO_GROW = 4,
};

struct cache_size {
    uint32_t mask;
    uint32_t evictions;
};

/* Keys that differ only in `near` stay close together. */
static inline size_t cache_index(const struct cache_size *size, uint32_t scattered, uint32_t near)
{
    return (scattered * 0x9e3779b9U + near) & size->mask;
}

static inline void cache_note_eviction(struct cache_size *size, size_t capacity)
{
    if (size->mask + 1 < capacity && ++size->evictions > size->mask * EVICTIONS_PER_ENTRY_TO_GROW)
        *size = (struct cache_size){size->mask * 2 + 1, 0};
}

#endif
