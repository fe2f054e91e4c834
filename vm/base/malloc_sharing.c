/* Free chunks lie scattered among live ones, and malloc writes to one not only to hand it out but whenever it sorts its
 * lists, so a child's first few calls would copy most of the pages. With every hole filled it has only fresh memory. */
#include "vm/base/malloc_sharing.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* A hole this large is whole pages for the most part, and so as good as fresh. It is under the mmap threshold. */
    LARGE_HOLE = 32 << 10,
    /* glibc keeps a cache for each size of request up to this one, in these steps. */
    LARGEST_CACHED = 1032,
    SIZE_STEP = 16,
    SMALLEST_REQUEST = 24,
};

struct plug {
    struct plug *next;
};

struct holes {
    size_t bytes;
    uintptr_t top;
};

static struct plug *permanent_plugs;

void malloc_sharing_prepare(void)
{
    /* The GVL already takes threads through malloc in turn, and only the main arena can be sealed. */
    mallopt(M_ARENA_MAX, 1);
}

/* Stops at the first chunk that comes from the unused top. Under another malloc, such as ASan's, no bytes are free. */
static void fill_holes(struct holes holes, size_t size, struct plug **plugs)
{
    for (size_t filled = 0; filled + size <= holes.bytes; filled += size) {
        struct plug *plug = malloc(size);
        if (!plug || (uintptr_t)plug >= holes.top) {
            free(plug);
            return;
        }
        plug->next = *plugs;
        *plugs = plug;
    }
}

void malloc_sharing_seal(void)
{
    struct plug *large_plugs = NULL;
    malloc_trim(0);
    /* It walks every free chunk, so it is asked once. */
    struct mallinfo2 state = mallinfo2();
    struct holes holes = {state.fordblks - state.keepcost, (uintptr_t)sbrk(0) - state.keepcost};
    fill_holes(holes, LARGE_HOLE, &large_plugs);
    for (size_t size = LARGE_HOLE / 2; size > LARGEST_CACHED; size /= 2)
        fill_holes(holes, size, &permanent_plugs);
    for (size_t size = LARGEST_CACHED; size >= SMALLEST_REQUEST; size -= SIZE_STEP)
        fill_holes(holes, size, &permanent_plugs);
    while (large_plugs) {
        struct plug *next = large_plugs->next;
        free(large_plugs);
        large_plugs = next;
    }
    malloc_trim(0);
}
