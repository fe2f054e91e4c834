/* The module GC, RubyVM.stat and Process.warmup. */
#include "vm/base/statistics.h"
#include "vm/core/map/map.h"
#include "vm/core/object_space/internal.h"
#include "vm/core/runtime.h"

static bool is_requested(value option)
{
    return is_undefined(option) || is_truthy(option);
}

static value gc_start(value self, int argc, const value *argv)
{
    value options[3];
    keywords_extract(keywords_take(&argc, argv), 3,
                     (value[]){SYM("full_mark"), SYM("immediate_mark"), SYM("immediate_sweep")}, options);
    arguments_check_count(argc, 0, 0);
    if (!is_requested(options[0]))
        gc_collect_minor();
    else if (!is_requested(options[1]))
        gc_start_major();
    else
        gc_collect_major(is_requested(options[2]));
    if (is_requested(options[0]) && is_requested(options[1]) && is_requested(options[2]))
        map_free_all_garbage();
    object_run_finalizers();
    return VALUE_NIL;
}

static value compact(bool everything)
{
    gc_compact(everything);
    value moves = collection_latest_compaction(VALUE_NIL, 0, NULL);
    object_run_finalizers();
    return moves;
}

static value gc_compact_method(value self, int argc, const value *argv)
{
    return compact(false);
}

static value move_everything(value self, int argc, const value *argv)
{
    return compact(true);
}

/* With an argument, it sets it. */
static value allows_major(value self, int argc, const value *argv)
{
    if (argc > 0)
        gc_settings.minor_only = !is_truthy(argv[0]);
    return boolean(!gc_settings.minor_only);
}

static void add_figure(const char *name, uint64_t number, void *data)
{
    hash_set(*(value *)data, symbol_intern(name), integer_from_unsigned(number));
}

struct wanted_figure {
    const char *name;
    value result;
};

static void find_figure(const char *name, uint64_t number, void *data)
{
    struct wanted_figure *wanted = data;
    if (strcmp(name, wanted->name) == 0)
        wanted->result = integer_from_unsigned(number);
}

typedef void (*figure_callback)(const char *name, uint64_t number, void *data);

/* All the figures as a Hash, or the one that a Symbol names. One figure allocates nothing, so it can count objects. */
static value report(int argc, const value *argv, void (*each)(figure_callback callback, void *data))
{
    value request = argc > 0 ? argv[0] : VALUE_NIL;
    if (is_symbol(request)) {
        struct wanted_figure wanted = {symbol_text(request), VALUE_UNDEFINED};
        each(find_figure, &wanted);
        if (is_undefined(wanted.result))
            error_raise(error_argument, "unknown key: %V", request);
        return wanted.result;
    }
    if (!is_nil(request) && !is_hash(request))
        error_raise(error_type, "non-hash or symbol given");
    value hash = is_nil(request) ? hash_new(0) : request;
    each(add_figure, &hash);
    return hash;
}

static void each_gc_figure(figure_callback callback, void *data)
{
    struct gc_statistics snapshot = *gc_current_statistics();
    gc_each_statistic(&snapshot, callback, data);
    callback("map_bytes", vm_statistics->counters.map_bytes, data);
}

static void each_vm_figure(figure_callback callback, void *data)
{
#define REPORT_COUNTER(name) callback(#name, vm_statistics->counters.name, data);
    VM_COUNTERS(REPORT_COUNTER)
}

static value gc_stat(value self, int argc, const value *argv)
{
    return report(argc, argv, each_gc_figure);
}

static value vm_stat(value self, int argc, const value *argv)
{
    return report(argc, argv, each_vm_figure);
}

static value describe_size_class(const struct gc_size_class_statistics *row)
{
    value hash = hash_new(0);
    add_figure("slot_size", row->slot_size, &hash);
    add_figure("heap_live_slots", row->allocated_cells - row->freed_cells, &hash);
    add_figure("heap_free_slots", row->slots - (row->allocated_cells - row->freed_cells), &hash);
    add_figure("heap_final_slots", 0, &hash);
    add_figure("heap_eden_slots", row->slots, &hash);
    add_figure("heap_eden_pages", row->pages, &hash);
    add_figure("total_allocated_objects", row->allocated_cells, &hash);
    add_figure("total_freed_objects", row->freed_cells, &hash);
    return hash;
}

static value size_classes(value self, int argc, const value *argv)
{
    struct gc_statistics snapshot = *gc_current_statistics();
    value all = hash_new(GC_SIZE_CLASSES);
    for (long i = 0; i < GC_SIZE_CLASSES; i++)
        hash_set(all, fixnum(i), describe_size_class(&snapshot.size_classes[i]));
    return all;
}

value gc_reason_symbol(uint64_t reason)
{
    const value reasons[] = {VALUE_NIL, SYM("newobj"), SYM("method"), SYM("stress")};
    return reason < COUNT_OF(reasons) ? reasons[reason] : symbol_intern(gc_reason_name(reason));
}

static value latest_collection(value self, int argc, const value *argv)
{
    const value phases[] = {SYM("none"), SYM("marking"), SYM("sweeping")};
    const struct gc_statistics *statistics = gc_current_statistics();
    bool was_due = statistics->latest_reason == GC_REASON_ALLOCATION || statistics->latest_reason == GC_REASON_IDLE;
    value major_by = was_due ? SYM("oldgen") : SYM("force");
    bool is_due = statistics->phase == GC_PHASE_IDLE &&
                  statistics->old_bytes + statistics->old_external_bytes > statistics->old_bytes_limit;
    const value pairs[][2] = {
        {SYM("major_by"), statistics->latest_was_major ? major_by : VALUE_NIL},
        {SYM("need_major_by"), is_due ? SYM("oldgen") : VALUE_NIL},
        {SYM("gc_by"), gc_reason_symbol(statistics->latest_reason)},
        {SYM("have_finalizer"), VALUE_FALSE}, /* Finalizers never run inside a collection. */
        {SYM("immediate_sweep"), boolean(statistics->phase != GC_PHASE_SWEEPING)},
        {SYM("state"), phases[statistics->phase]},
    };
    return hash_from_pairs(2 * COUNT_OF(pairs), (const value *)pairs);
}

static value gc_disable(value self, int argc, const value *argv)
{
    bool was_disabled = gc_settings.disabled;
    gc_settings.disabled = true;
    return boolean(was_disabled);
}

static value gc_enable(value self, int argc, const value *argv)
{
    bool was_disabled = gc_settings.disabled;
    gc_settings.disabled = false;
    return boolean(was_disabled);
}

static value gc_stress(value self, int argc, const value *argv)
{
    return boolean(gc_stress_interval() > 0);
}

static value gc_set_stress_method(value self, int argc, const value *argv)
{
    gc_set_stress(is_truthy(argv[0]), GC_STRESS_MIXED);
    return argv[0];
}

static value gc_auto_compact(value self, int argc, const value *argv)
{
    return boolean(gc_settings.auto_compact);
}

static value gc_set_auto_compact(value self, int argc, const value *argv)
{
    gc_settings.auto_compact = is_truthy(argv[0]);
    return argv[0];
}

static value gc_verify_consistency(value self, int argc, const value *argv)
{
    size_t faults = gc_verify();
    if (faults > 0)
        error_raise(error_runtime, "the heap has %zu inconsistencies", faults);
    return VALUE_NIL;
}

static value process_warmup(value self, int argc, const value *argv)
{
    for (int age = 1; age < GC_OLD_AGE; age++)
        gc_collect_minor();
    gc_compact(false);
    map_free_all_garbage();
    return VALUE_TRUE;
}

static void add_constant(const char *name, size_t number, void *data)
{
    add_figure(name, number, data);
}

static const struct builtin functions[] = {
    {"start", gc_start, 0, 1, 0},
    {"compact", gc_compact_method, 0, 0, 0},
    {"latest_compact_info", collection_latest_compaction, 0, 0, 0},
    {"stat", gc_stat, 0, 1, 0},
    {"disable", gc_disable, 0, 0, 0},
    {"enable", gc_enable, 0, 0, 0},
    {"stress", gc_stress, 0, 0, 0},
    {"stress=", gc_set_stress_method, 1, 1, 0},
    {"auto_compact", gc_auto_compact, 0, 0, 0},
    {"auto_compact=", gc_set_auto_compact, 1, 1, 0},
    {"verify_internal_consistency", gc_verify_consistency, 0, 0, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"gc_move_everything", move_everything, 0, 0, 0},
    {"gc_allows_major", allows_major, 0, 1, 0},
    {"gc_size_classes", size_classes, 0, 0, 0},
    {"gc_latest_collection", latest_collection, 0, 0, 0},
    {0},
};

void gc_module_define(void)
{
    value module = module_define(class_object, "GC");
    define_singleton_methods(module, functions);
    define_primitives(primitives);
    value constants = hash_from_pairs(2, (value[]){SYM("DEBUG"), VALUE_FALSE});
    gc_each_constant(add_constant, &constants);
    constant_define(module, "INTERNAL_CONSTANTS", object_freeze(constants));
    constant_define(module, "OPTS", object_freeze(array_new(0)));

    value vm = class_define(class_object, "RubyVM", class_object);
    /* Gems such as bootsnap take `defined?(RubyVM)` to promise CRuby's bytecode, so only constant_missing finds it. */
    field_set(class_object, SYM("RubyVM"), constant_remove(class_object, SYM("RubyVM")));
    class_set_allocator(vm, NULL);
    define_singleton_methods(vm, (const struct builtin[]){{"stat", vm_stat, 0, 1, 0}, {0}});
    define_singleton_methods(module_process, (const struct builtin[]){{"warmup", process_warmup, 0, 0, 0}, {0}});
}
