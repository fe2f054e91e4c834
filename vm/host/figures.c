/* Where the figures of vm/base/statistics.h are kept, and the names of the collector's. */
#include "vm/host/internal.h"
#include "vm/thread/lifetime.h"

void vm_move_statistics(struct vm_statistics *place)
{
    timings_move(place);
}

const struct thread_statistics *vm_own_timings(void)
{
    return timings_of_current_thread();
}

void vm_each_gc_statistic(const struct gc_statistics *statistics,
                          void (*visit)(const char *name, uint64_t number, void *data), void *data)
{
    gc_each_statistic(statistics, visit, data);
}

void vm_each_gc_constant(void (*visit)(const char *name, size_t number, void *data), void *data)
{
    gc_each_constant(visit, data);
}

size_t vm_gc_page_size(void)
{
    return GC_PAGE_SIZE;
}

struct vm_pause_names vm_name_pause(const struct gc_pause *pause)
{
    return (struct vm_pause_names){gc_pause_kind_name(pause->kind), gc_reason_name(pause->reason)};
}
