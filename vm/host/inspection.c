/* What a host asks about the heap. */
#include "vm/core/object_space/object_space.h"
#include "vm/vm.h"

void vm_trace_allocations(bool enabled)
{
    allocation_sites_trace(enabled);
}

bool vm_write_retainers(FILE *output, const char *class_name)
{
    return retainers_write(output, class_name);
}

bool vm_write_object_counts(FILE *output)
{
    return object_counts_write(output);
}

bool vm_dump_heap(FILE *output, bool with_values)
{
    return heap_dump_write(output, with_values);
}
