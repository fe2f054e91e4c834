/* What is kept of past collections for Ruby: GC::Profiler's pauses, and the latest compaction's moves by type. */
#include <time.h>

#include "vm/base/statistics.h"
#include "vm/core/object_space/events.h"
#include "vm/core/object_space/internal.h"
#include "vm/core/runtime.h"

struct profiled_pause {
    struct gc_pause pause;
    uint64_t process_cpu_ns;
    uint64_t used_bytes;
    uint64_t heap_bytes;
    uint64_t slots;
    uint64_t moved_cells;
};

struct moves {
    uint64_t compaction; /* Its number, from 1. */
    uint64_t up[DUMP_TYPE_COUNT];
    uint64_t down[DUMP_TYPE_COUNT];
};

static bool is_profiling;
static struct pile profile;
static struct moves latest_moves;

void collection_note_move(const void *cell, const void *old_address)
{
    if (latest_moves.compaction != vm_statistics->gc.compact_count + 1)
        latest_moves = (struct moves){.compaction = vm_statistics->gc.compact_count + 1};
    if (!cell_is_buffer(cell))
        (cell > old_address ? latest_moves.up : latest_moves.down)[dump_type_of(cell)]++;
}

static uint64_t count_latest_moves(void)
{
    uint64_t count = 0;
    for (size_t type = 0; latest_moves.compaction == vm_statistics->gc.compact_count && type < DUMP_TYPE_COUNT; type++)
        count += latest_moves.up[type] + latest_moves.down[type];
    return count;
}

void collection_note_pause(void)
{
    struct profiled_pause *record = is_profiling ? pile_add(&profile, sizeof *record) : NULL;
    if (!record)
        return;
    const struct gc_statistics *statistics = &vm_statistics->gc;
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    *record = (struct profiled_pause){
        .pause = statistics->recent_pauses[(statistics->pause_count - 1) % GC_RECENT_PAUSES],
        .process_cpu_ns = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec,
    };
    record->moved_cells = record->pause.kind == GC_PAUSE_COMPACT ? count_latest_moves() : 0;
    for (size_t i = 0; i < GC_STATISTICS_ROWS; i++) {
        const struct gc_size_class_statistics *row = &statistics->size_classes[i];
        uint64_t bytes = row->pages * GC_PAGE_SIZE;
        record->used_bytes += row->slot_size ? (row->allocated_cells - row->freed_cells) * row->slot_size : bytes;
        record->heap_bytes += bytes;
        record->slots += row->slots;
    }
}

static value seconds(uint64_t nanoseconds)
{
    return float_new((double)nanoseconds / 1e9);
}

static value describe_pause(struct profiled_pause record)
{
    const value flags[] = {SYM("kind"), symbol_intern(gc_pause_kind_name(record.pause.kind)), SYM("gc_by"),
                           gc_reason_symbol(record.pause.reason)};
    const value pairs[][2] = {
        {SYM("GC_FLAGS"), hash_from_pairs(COUNT_OF(flags), flags)},
        {SYM("GC_TIME"), seconds(record.pause.cpu_ns)},
        {SYM("GC_WALL_TIME"), seconds(record.pause.wall_ns)},
        {SYM("GC_INVOKE_TIME"), seconds(record.process_cpu_ns - record.pause.cpu_ns)},
        {SYM("HEAP_USE_SIZE"), integer_from_unsigned(record.used_bytes)},
        {SYM("HEAP_TOTAL_SIZE"), integer_from_unsigned(record.heap_bytes)},
        {SYM("HEAP_TOTAL_OBJECTS"), integer_from_unsigned(record.slots)},
        {SYM("MOVED_OBJECTS"), integer_from_unsigned(record.moved_cells)},
        {SYM("GC_IS_MARKED"), boolean(record.pause.kind != GC_PAUSE_SWEEP && record.pause.kind != GC_PAUSE_TRIM)},
    };
    return hash_from_pairs(2 * COUNT_OF(pairs), (const value *)pairs);
}

static value profiled_pauses(value self, int argc, const value *argv)
{
    size_t count = profile.count;
    value all = array_new((long)count);
    for (size_t i = 0; i < count; i++)
        array_push(all, describe_pause(((struct profiled_pause *)profile.items)[i]));
    return all;
}

static value set_profiling(value self, int argc, const value *argv)
{
    is_profiling = is_truthy(argv[0]);
    return VALUE_NIL;
}

static value clear_profile(value self, int argc, const value *argv)
{
    free(profile.items);
    profile = (struct pile){0};
    return VALUE_NIL;
}

/* Every cell that a compaction considers is moved. */
value collection_latest_compaction(value self, int argc, const value *argv)
{
    struct moves moves = latest_moves.compaction == vm_statistics->gc.compact_count ? latest_moves : (struct moves){0};
    uint64_t all[DUMP_TYPE_COUNT];
    for (size_t type = 0; type < DUMP_TYPE_COUNT; type++)
        all[type] = moves.up[type] + moves.down[type];
    const value pairs[][2] = {
        {SYM("considered"), figures_by_type(hash_new(0), all)},
        {SYM("moved"), figures_by_type(hash_new(0), all)},
        {SYM("moved_up"), figures_by_type(hash_new(0), moves.up)},
        {SYM("moved_down"), figures_by_type(hash_new(0), moves.down)},
    };
    return hash_from_pairs(2 * COUNT_OF(pairs), (const value *)pairs);
}

void collection_records_define(void)
{
    static const struct builtin primitives[] = {
        {"gc_profiled_pauses", profiled_pauses, 0, 0, 0},
        {"gc_set_profiling", set_profiling, 1, 1, 0},
        {"gc_clear_profile", clear_profile, 0, 0, 0},
        {0},
    };
    define_primitives(primitives);
}
