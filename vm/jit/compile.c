/* One compilation, from a code to an installed unit. */
#include <stdio.h>

#include "vm/jit/x86/emit.h"

/* A unit and its tables are one allocation. */
static void *append_table(char **cursor, const struct ir_list *list, size_t item_size)
{
    void *table = *cursor;
    if (list->count > 0)
        memcpy(table, list->items, list->count * item_size);
    *cursor += list->count * item_size;
    return table;
}

static struct unit *keep(const struct unit *draft)
{
    size_t size = sizeof *draft + graph.dependencies.count * sizeof(struct dependency) +
                  graph.frames.count * sizeof(struct frame_layout) + graph.references.count * sizeof(value) +
                  emitter.points.count * sizeof(struct point) + emitter.sources.count * sizeof(struct slot_source);
    struct unit *unit = malloc(size);
    if (!unit)
        return NULL;
    *unit = *draft;
    unit->dependencies = (struct dependency *)(unit + 1);
    char *cursor = (char *)(unit->dependencies + graph.dependencies.count);
    unit->frames = append_table(&cursor, &graph.frames, sizeof *unit->frames);
    unit->constants = append_table(&cursor, &graph.references, sizeof *unit->constants);
    unit->points = append_table(&cursor, &emitter.points, sizeof *unit->points);
    unit->sources = append_table(&cursor, &emitter.sources, sizeof *unit->sources);
    unit->frame_count = graph.frames.count;
    unit->constant_count = graph.references.count;
    unit->point_count = emitter.points.count;
    return unit;
}

static bool register_dependencies(struct unit *unit)
{
    const struct name_dependency *names = (const struct name_dependency *)graph.dependencies.items;
    for (; unit->dependency_count < graph.dependencies.count; unit->dependency_count++) {
        const struct name_dependency *name = &names[unit->dependency_count];
        struct dependency *dependency = &unit->dependencies[unit->dependency_count];
        *dependency = (struct dependency){.unit = unit, .klass = name->klass};
        if (!dependency_add(dependency, name->kind, name->name))
            return false;
    }
    return true;
}

static struct unit *install(const struct unit *draft)
{
    struct unit *unit = keep(draft);
    if (!unit)
        return NULL;
    bool is_placed = register_dependencies(unit) && memory_place_unit(unit);
    if (!is_placed || !memory_protect(unit->start, unit->size, true)) {
        if (is_placed)
            memory_release_unit(unit);
        dependencies_remove(unit);
        free(unit);
        return NULL;
    }
    assembler_copy(unit->start);
    if (!memory_protect(unit->start, unit->size, false))
        vm_panic("cannot make compiled code executable");

    struct jit_record *record = unit->code->heat->record;
    gc_barrier(unit->code);
    unit->is_valid = true;
    unit->next = record->units;
    record->units = unit;
    perf_map_add(unit);
    return unit;
}

static struct unit *attempt(struct unit *draft, const struct frame *frame, bool prunes)
{
    if (_setjmp(ir_abandoned))
        return NULL;
    ir_begin_compilation();
    if (!stubs.exit && !stubs_install()) {
        fputs("warning: the system gives no executable memory, so the JIT is off\n", stderr);
        jit_mode = JIT_OFF;
        return NULL;
    }
    if (!translate_unit(draft, frame, prunes))
        return NULL;
    registers_allocate();
    emit_unit(draft);
    return install(draft);
}

struct request {
    struct unit draft;
    const struct frame *frame;
    bool prunes;
    struct unit *unit;
};

static value run_request(void *data)
{
    struct request *request = data;
    request->unit = attempt(&request->draft, request->frame, request->prunes);
    return VALUE_NIL;
}

struct unit *compile_unit(const struct frame *frame, uint32_t offset, bool is_method_entry, bool prunes)
{
    struct vm_counters *counters = &vm_statistics->counters;
    struct request request = {
        {.code = frame->environment.code, .entry_offset = offset, .is_method_entry = is_method_entry},
        frame,
        prunes,
        NULL};
    uint64_t started = clock_now();
    /* Looking a method up may allocate, and the graph is no root. If memory runs out, the code is just not compiled. */
    bool was_disabled = gc_settings.disabled;
    value thrown;
    gc_settings.disabled = true;
    error_protect(run_request, &request, &thrown);
    gc_settings.disabled = was_disabled;

    uint64_t elapsed = clock_now() - started;
    counters->jit_compilations += request.unit != NULL;
    counters->jit_failed_compilations += request.unit == NULL;
    counters->jit_compile_time_ns += elapsed;
    if (elapsed > counters->jit_longest_compile_ns)
        counters->jit_longest_compile_ns = elapsed;
    return request.unit;
}
