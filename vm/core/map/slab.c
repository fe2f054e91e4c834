/* Where parts live: in slabs of equal blocks, each unmapped when its last block is freed. malloc would keep a dropped
 * map's memory, or return all of it in one call of several milliseconds. */
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include "vm/core/map/internal.h"

enum {
    SLAB_SIZE = 256 << 10, /* Unmapping one takes a small part of a slice. */
    LARGEST_BLOCK = GC_LARGEST_SLOT,
};

struct slab {
    struct list_node available; /* In its size's list while it has a free block. */
    void *free_blocks;          /* Each starts with the address of the next. */
    char *untouched;
    size_t block_size;
    size_t used;
};

/* By the block's size in granules. A head is set up at its first use. */
static struct list_node available_slabs[LARGEST_BLOCK / GC_GRANULE + 1];

static struct slab *slab_of(const void *block)
{
    return (struct slab *)((uintptr_t)block & -(uintptr_t)SLAB_SIZE);
}

static bool is_full(const struct slab *slab)
{
    return !slab->free_blocks && slab->untouched + slab->block_size > (const char *)slab + SLAB_SIZE;
}

static struct slab *map_slab(size_t block_size)
{
    char *start = mmap(NULL, (size_t)2 * SLAB_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    /* Mappings grow downwards, so the upper place adjoins the previous slab and the kernel counts them as one. */
    struct slab *slab = slab_of(start + SLAB_SIZE);
    size_t before = (size_t)((char *)slab - start);
    munmap(start, before);
    if (before < SLAB_SIZE)
        munmap((char *)slab + SLAB_SIZE, SLAB_SIZE - before);
    /* A huge page would be copied whole at a child's first write. */
    madvise(slab, SLAB_SIZE, MADV_NOHUGEPAGE);
    *slab = (struct slab){.untouched = (char *)(slab + 1), .block_size = block_size};
    return slab;
}

void *slab_allocate(size_t size)
{
    if (size > LARGEST_BLOCK)
        return malloc(size);
    size_t block_size = gc_rounded_size(size);
    struct list_node *head = &available_slabs[block_size / GC_GRANULE];
    if (!head->next)
        list_initialize(head);
    if (head->next == head) {
        struct slab *fresh = map_slab(block_size);
        if (!fresh)
            return NULL;
        list_append(head, &fresh->available);
    }
    struct slab *slab = LIST_OWNER(head->next, struct slab, available);
    void **block = slab->free_blocks ? slab->free_blocks : slab->untouched;
    ASAN_UNPOISON_MEMORY_REGION(block, block_size);
    if (slab->free_blocks)
        slab->free_blocks = *block;
    else
        slab->untouched += block_size;
    slab->used++;
    if (is_full(slab))
        list_remove(&slab->available);
    return block;
}

void slab_free(void *block, size_t size)
{
    if (size > LARGEST_BLOCK) {
        free(block);
        return;
    }
    struct slab *slab = slab_of(block);
    struct list_node *head = &available_slabs[slab->block_size / GC_GRANULE];
    if (is_full(slab))
        list_append(head, &slab->available);
    *(void **)block = slab->free_blocks;
    slab->free_blocks = block;
    ASAN_POISON_MEMORY_REGION(block, slab->block_size);
    /* The only slab with room stays, so that one entry coming and going makes no system call. */
    if (--slab->used > 0 || head->next == head->previous)
        return;
    list_remove(&slab->available);
    ASAN_UNPOISON_MEMORY_REGION(slab, SLAB_SIZE);
    munmap(slab, SLAB_SIZE);
}

void *slab_resize(void *block, size_t old_size, size_t size)
{
    if (gc_rounded_size(size) == gc_rounded_size(old_size))
        return block;
    void *moved = slab_allocate(size);
    if (!moved)
        return NULL;
    memcpy(moved, block, size < old_size ? size : old_size);
    slab_free(block, old_size);
    return moved;
}
