#include "gc/range.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Ranges grow by this much at least, to save system calls. */
#define STEP ((size_t)1 << 20)

static uintptr_t first_start;
static uintptr_t next_start;

static size_t round_up(size_t size)
{
    return (size + STEP - 1) & ~(STEP - 1);
}

/* Linux puts a program at the bottom of the address space or two thirds of the way up, and other mappings downwards
 * from the top, or upwards from a third. The sanitizers stay below a quarter. So we start a little past a quarter. */
static uintptr_t choose_first_start(void)
{
    unsigned long in_first_stack = getauxval(AT_RANDOM);
    uintptr_t top = (uintptr_t)1 << (64 - __builtin_clzl(in_first_stack));
    return round_up(top / 32 * 9) + arc4random_uniform((uint32_t)(top / 128 / STEP)) * STEP;
}

void *gc_range_claim(struct gc_range *range, size_t size)
{
    if (!next_start)
        next_start = first_start = choose_first_start();
    *range = (struct gc_range){(char *)next_start, round_up(size), 0};
    next_start += range->size;
    return range->start;
}

bool gc_range_extend(struct gc_range *range, size_t size)
{
    if (size <= range->mapped)
        return true;
    if (size > range->size)
        return false;
    char *end = range->start + range->mapped;
    size_t added = round_up(size) - range->mapped;
    /* It is charged to the process, so that the system refuses a cell larger than its memory, rather than killing the
     * process that fills it. */
    if (mmap(end, added, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != end)
        return false;
    /* A huge page would be copied whole at a child's first write. */
    madvise(end, added, MADV_NOHUGEPAGE);
    range->mapped += added;
    return true;
}

void gc_range_shrink(struct gc_range *range, size_t size)
{
    size_t kept = round_up(size);
    if (kept < range->mapped && munmap(range->start + kept, range->mapped - kept) == 0)
        range->mapped = kept;
}

void gc_range_release(struct gc_range *range)
{
    gc_range_shrink(range, 0);
    if ((uintptr_t)range->start + range->size == next_start)
        next_start = (uintptr_t)range->start;
}

bool gc_range_holds(const void *address)
{
    return (uintptr_t)address >= first_start && (uintptr_t)address < next_start;
}
