/* The region that holds all machine code. No page of it is ever writable and executable at once; that is safe because
 * only the thread with the GVL runs or changes it. */
#include <sys/mman.h>
#include <unistd.h>

#include "vm/jit/backend.h"

enum {
    FUNCTION_ALIGNMENT = 32,
    FIRST_CAPACITY = 256,
};

/* Ascending by address. */
static struct placed_function {
    const uint8_t *start;
    struct compiled_function *compiled;
} * functions;
static size_t function_count;
static size_t function_capacity;
static size_t next_gap;       /* The index of the function before which the search for room starts. */
static size_t released_bytes; /* Since that search last started from the beginning. */

bool region_protect(const uint8_t *start, size_t size, bool writable)
{
    size_t skipped = (uintptr_t)start % (size_t)getpagesize();
    return mprotect((void *)(start - skipped), skipped + size, PROT_READ | (writable ? PROT_WRITE : PROT_EXEC)) == 0;
}

static size_t occupied(const struct compiled_function *compiled)
{
    return (compiled->size + FUNCTION_ALIGNMENT - 1) & ~(size_t)(FUNCTION_ALIGNMENT - 1);
}

static bool make_room_in_list(void)
{
    if (function_count < function_capacity)
        return true;
    size_t capacity = function_capacity ? function_capacity * 2 : FIRST_CAPACITY;
    struct placed_function *larger = realloc(functions, capacity * sizeof *functions);
    functions = larger ? larger : functions;
    function_capacity = larger ? capacity : function_capacity;
    return larger;
}

bool region_place(struct compiled_function *compiled)
{
    const struct backend *backend = jit_backend();
    uint64_t *used = &vm_statistics->counters.jit_code_bytes;
    /* Gaps are reused only once they add up to a quarter of the code in use. Writing to one unshares a page that forked
     * workers had in common. */
    if (released_bytes > *used / 4) {
        next_gap = 0;
        released_bytes = 0;
    }
    if (!make_room_in_list())
        return false;
    for (size_t index = next_gap; index <= function_count; index++) {
        uint8_t *start = index > 0 ? functions[index - 1].compiled->start + occupied(functions[index - 1].compiled)
                                   : backend->region + backend->stubs_size;
        const uint8_t *end = index < function_count ? functions[index].start : backend->region + backend->region_size;
        if ((size_t)(end - start) < occupied(compiled))
            continue;
        memmove(functions + index + 1, functions + index, (function_count++ - index) * sizeof *functions);
        functions[index] = (struct placed_function){start, compiled};
        compiled->start = start;
        next_gap = index + 1;
        *used += occupied(compiled);
        return true;
    }
    return false;
}

static size_t index_of(const uint8_t *address)
{
    size_t low = 0;
    size_t high = function_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(functions[middle].start <= address ? &low : &high) = middle;
    }
    return low;
}

void region_release(const struct compiled_function *compiled)
{
    size_t index = index_of(compiled->start);
    memmove(functions + index, functions + index + 1, (--function_count - index) * sizeof *functions);
    next_gap -= next_gap > index;
    released_bytes += occupied(compiled);
    vm_statistics->counters.jit_code_bytes -= occupied(compiled);
}

struct compiled_function *region_find(const void *address)
{
    return functions[index_of(address)].compiled;
}

struct compiled_function *region_function_at(size_t index)
{
    return index < function_count ? functions[index].compiled : NULL;
}
