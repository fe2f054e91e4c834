/* Freeing, a slice at a time, what the collector leaves to others: dropped maps and weak tables' dead rows. */
#include "vm/core/map/map.h"
#include "vm/core/object_space/weak_table.h"
#include "vm/host/internal.h"
#include "vm/jit/jit.h"
#include "vm/thread/lifetime.h"

bool vm_use_idle_time(bool resting)
{
    if (resting)
        jit_trim();
    if (map_has_garbage())
        map_free_slice();
    else if (weak_tables_need_pruning())
        weak_tables_prune_slice();
    else
        return gc_use_idle_time(resting) || vm_has_idle_work();
    return true;
}

bool vm_has_idle_work(void)
{
    return gc_has_idle_work() || leftovers_exist();
}

bool leftovers_exist(void)
{
    return map_has_garbage() || weak_tables_need_pruning();
}

void leftovers_free_slice(void)
{
    map_free_slice();
    weak_tables_prune_slice();
}
