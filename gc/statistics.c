/* The public names of the collector's figures and constants: CRuby's, wherever they have a true meaning here. */
#include "gc/heap.h"

struct figure {
    const char *name;
    uint64_t number;
};

void gc_each_statistic(const struct gc_statistics *statistics,
                       void (*callback)(const char *name, uint64_t number, void *data), void *data)
{
    const uint64_t millisecond = 1000000;
    struct gc_size_class_statistics all = {0};
    for (size_t i = 0; i < GC_STATISTICS_ROWS; i++) {
        all.pages += statistics->size_classes[i].pages;
        all.slots += statistics->size_classes[i].slots;
        all.freed_cells += statistics->size_classes[i].freed_cells;
        all.allocated_cells += statistics->size_classes[i].allocated_cells;
    }
    /* Another process may read the figures in the middle of a change. */
    uint64_t live = all.allocated_cells > all.freed_cells ? all.allocated_cells - all.freed_cells : 0;
    uint64_t old_limit = statistics->old_bytes_limit;
    uint64_t old_room = old_limit > statistics->old_bytes ? old_limit - statistics->old_bytes : 0;
    uint64_t mean_old_size = statistics->old_bytes / (statistics->old_cells + 1) + 1;
    const struct figure figures[] = {
        {"count", statistics->minor_count + statistics->major_count},
        {"time", (statistics->marking_ns + statistics->sweeping_ns) / millisecond},
        {"marking_time", statistics->marking_ns / millisecond},
        {"sweeping_time", statistics->sweeping_ns / millisecond},
        {"heap_allocated_pages", all.pages + statistics->empty_pages},
        {"heap_empty_pages", statistics->empty_pages},
        {"heap_available_slots", all.slots},
        {"heap_live_slots", live},
        {"heap_free_slots", all.slots > live ? all.slots - live : 0},
        {"heap_marked_slots", statistics->marked_cells},
        {"heap_eden_pages", all.pages},
        {"total_allocated_pages", statistics->total_allocated_pages},
        {"total_freed_pages", statistics->total_freed_pages},
        {"total_allocated_objects", all.allocated_cells},
        {"total_freed_objects", all.freed_cells},
        {"malloc_increase_bytes", statistics->external_bytes},
        {"malloc_increase_bytes_limit", statistics->young_bytes_limit},
        {"minor_gc_count", statistics->minor_count},
        {"major_gc_count", statistics->major_count},
        {"compact_count", statistics->compact_count},
        {"total_moved_objects", statistics->moved_cells},
        {"old_objects", statistics->old_cells},
        {"old_objects_limit", statistics->old_cells + old_room / mean_old_size},
        {"oldmalloc_increase_bytes", statistics->old_external_bytes},
        {"oldmalloc_increase_bytes_limit", old_room},
        /* No dead cell waits for its finalizer, no read has a barrier, and no cell is exempt from the write barrier. */
        {"heap_final_slots", 0},
        {"read_barrier_faults", 0},
        {"remembered_wb_unprotected_objects", statistics->unprotected_cells},
        {"remembered_wb_unprotected_objects_limit", 0},
        {"heap_bytes", (all.pages + statistics->empty_pages) << GC_PAGE_SHIFT},
        {"heap_sealed_pages", statistics->sealed_pages},
        {"sealed_bytes", statistics->sealed_bytes},
        {"old_bytes", statistics->old_bytes},
        {"old_limit_bytes", statistics->old_bytes_limit},
        {"young_limit_bytes", statistics->young_bytes_limit},
        {"remembered_objects", statistics->remembered_cells},
        {"dirty_sealed_objects", statistics->dirty_sealed_cells},
        {"total_pause_cpu_ns", statistics->pause_cpu_ns},
        {"pause_count", statistics->pause_count},
        {"longest_pause_ns", statistics->longest_pause_ns},
        {"total_pause_ns", statistics->marking_ns + statistics->sweeping_ns},
    };
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        callback(figures[i].name, figures[i].number, data);
}

void gc_each_constant(void (*callback)(const char *name, size_t number, void *data), void *data)
{
    const struct figure constants[] = {
        {"BASE_SLOT_SIZE", GC_GRANULE},
        {"RBASIC_SIZE", sizeof(struct gc_cell)},
        {"RVALUE_OVERHEAD", 0},
        {"HEAP_PAGE_OBJ_LIMIT", GC_PAGE_SIZE / GC_GRANULE},
        {"HEAP_PAGE_BITMAP_SIZE", GC_PAGE_SIZE / GC_GRANULE / 8},
        {"HEAP_PAGE_SIZE", GC_PAGE_SIZE},
        {"HEAP_COUNT", GC_SIZE_CLASSES},
        {"RVARGC_MAX_ALLOCATE_SIZE", GC_LARGEST_SLOT},
        {"RVALUE_OLD_AGE", GC_OLD_AGE},
        {"RVALUE_SIZE", GC_GRANULE},
    };
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        callback(constants[i].name, constants[i].number, data);
}
