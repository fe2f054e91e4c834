/* Collecting and reading the heap when a host asks. */
#include "vm/core/object_space/object_space.h"
#include "vm/host/internal.h"

static uint64_t count_allocated_pages(const struct gc_statistics *statistics)
{
    return statistics->total_allocated_pages - statistics->total_freed_pages - statistics->empty_pages;
}

static uint64_t count_freed_cells(const struct gc_statistics *statistics)
{
    uint64_t count = 0;
    for (size_t i = 0; i < GC_STATISTICS_ROWS; i++)
        count += statistics->size_classes[i].freed_cells;
    return count;
}

struct vm_collection vm_collect(bool compacts)
{
    const struct gc_statistics before = *gc_current_statistics();
    if (compacts)
        gc_compact(false);
    else
        gc_collect_major(true);
    const struct gc_statistics *after = gc_current_statistics();
    return (struct vm_collection){.freed_objects = count_freed_cells(after) - count_freed_cells(&before),
                                  .moved_objects = after->moved_cells - before.moved_cells,
                                  .used_pages_before = count_allocated_pages(&before),
                                  .used_pages = count_allocated_pages(after)};
}

bool vm_dump_heap(FILE *output, bool with_values)
{
    return heap_dump_write(output, with_values);
}

bool vm_write_object_counts(FILE *output)
{
    return object_counts_write(output);
}

bool vm_write_retainers(FILE *output, const char *class_name)
{
    return retainers_write(output, class_name);
}

void vm_trace_allocations(bool enabled)
{
    allocation_sites_trace(enabled);
}
