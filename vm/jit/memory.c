/* The region that holds all machine code. No page of it is ever writable and executable at once; that is safe because
 * only the thread with the GVL runs or changes it. */
#include <sys/mman.h>

#include "vm/jit/x86/assembler.h"

enum {
    REGION_SIZE = 64 << 20, /* Some thirty thousand methods. When it is full, the rest are interpreted. */
    PROTECTION_GRANULE = 4096,
    UNIT_ALIGNMENT = 32,
    FIRST_CAPACITY = 256,
};

uint8_t jit_region[REGION_SIZE] __attribute__((aligned(PROTECTION_GRANULE)));

/* Ascending by address. */
static struct placed_unit {
    const uint8_t *start;
    struct unit *unit;
} * units;
static size_t unit_count;
static size_t unit_capacity;
static size_t next_gap;       /* The index of the unit before which the search for room starts. */
static size_t released_bytes; /* Since that search last started from the beginning. */

bool memory_protect(const uint8_t *start, size_t size, bool writable)
{
    size_t skipped = (uintptr_t)start % PROTECTION_GRANULE;
    return mprotect((void *)(start - skipped), skipped + size, PROT_READ | (writable ? PROT_WRITE : PROT_EXEC)) == 0;
}

static size_t occupied(const struct unit *unit)
{
    return (unit->size + UNIT_ALIGNMENT - 1) & ~(size_t)(UNIT_ALIGNMENT - 1);
}

static bool make_room_in_list(void)
{
    if (unit_count < unit_capacity)
        return true;
    size_t capacity = unit_capacity ? unit_capacity * 2 : FIRST_CAPACITY;
    struct placed_unit *larger = realloc(units, capacity * sizeof *units);
    units = larger ? larger : units;
    unit_capacity = larger ? capacity : unit_capacity;
    return larger;
}

bool memory_place_unit(struct unit *unit)
{
    uint64_t *used = &vm_statistics->counters.jit_code_bytes;
    /* The gaps are left alone until they are worth a search. They are often in pages that workers share. */
    if (released_bytes > *used / 4) {
        next_gap = 0;
        released_bytes = 0;
    }
    if (!make_room_in_list())
        return false;
    for (size_t index = next_gap; index <= unit_count; index++) {
        uint8_t *start =
            index > 0 ? units[index - 1].unit->start + occupied(units[index - 1].unit) : jit_region + STUBS_SIZE;
        const uint8_t *end = index < unit_count ? units[index].start : jit_region + REGION_SIZE;
        if ((size_t)(end - start) < occupied(unit))
            continue;
        memmove(units + index + 1, units + index, (unit_count++ - index) * sizeof *units);
        units[index] = (struct placed_unit){start, unit};
        unit->start = start;
        next_gap = index + 1;
        *used += occupied(unit);
        return true;
    }
    return false;
}

static size_t index_of(const uint8_t *address)
{
    size_t low = 0;
    size_t high = unit_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(units[middle].start <= address ? &low : &high) = middle;
    }
    return low;
}

void memory_release_unit(const struct unit *unit)
{
    size_t index = index_of(unit->start);
    memmove(units + index, units + index + 1, (--unit_count - index) * sizeof *units);
    next_gap -= next_gap > index;
    released_bytes += occupied(unit);
    vm_statistics->counters.jit_code_bytes -= occupied(unit);
}

struct unit *memory_find_unit(const void *address)
{
    return units[index_of(address)].unit;
}

struct unit *memory_unit_at(size_t index)
{
    return index < unit_count ? units[index].unit : NULL;
}
