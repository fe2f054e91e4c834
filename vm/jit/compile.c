/* One compilation, from a code to an installed unit. */
#include "vm/base/clock.h"
#include "vm/interp/error.h"
#include <stdio.h>

#include "vm/jit/x86/emit.h"

enum {
    /* The last pass and the assembly must fit in the rest. */
    SHARE_OF_PAUSE_FOR_EARLY_PASSES = 8
};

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
                  graph.frames.count * sizeof(struct frame_layout) + graph.constants.count * sizeof(value) +
                  emitter.points.count * sizeof(struct point) + emitter.sources.count * sizeof(struct slot_source);
    struct unit *unit = malloc(size);
    if (!unit)
        return NULL;
    *unit = *draft;
    unit->dependencies = (struct dependency *)(unit + 1);
    char *cursor = (char *)(unit->dependencies + graph.dependencies.count);
    unit->frames = append_table(&cursor, &graph.frames, sizeof *unit->frames);
    unit->constants = append_table(&cursor, &graph.constants, sizeof *unit->constants);
    unit->points = append_table(&cursor, &emitter.points, sizeof *unit->points);
    unit->sources = append_table(&cursor, &emitter.sources, sizeof *unit->sources);
    unit->frame_count = graph.frames.count;
    unit->point_count = emitter.points.count;
    return unit;
}

static bool register_dependencies(struct unit *unit)
{
    const struct name_dependency *names = (const struct name_dependency *)graph.dependencies.items;
    for (; unit->dependency_count < graph.dependencies.count; unit->dependency_count++) {
        const struct name_dependency *name = &names[unit->dependency_count];
        struct dependency *dependency = &unit->dependencies[unit->dependency_count];
        *dependency = (struct dependency){.unit = unit, .shape = name->shape};
        if (!dependency_add(dependency, name->kind, name->name))
            return false;
    }
    return true;
}

static bool install(const struct unit *draft)
{
    struct unit *unit = keep(draft);
    if (!unit)
        return false;
    bool is_placed = register_dependencies(unit) && memory_place_unit(unit);
    if (!is_placed || !memory_protect(unit->start, unit->size, true)) {
        if (is_placed)
            memory_release_unit(unit);
        dependencies_remove(unit);
        free(unit);
        return false;
    }
    assembler_copy(unit->start);
    if (!memory_protect(unit->start, unit->size, false))
        vm_panic("cannot make compiled code executable");

    struct jit_record *record = unit->code->heat->record;
    unit->is_valid = true;
    unit->next = record->units;
    record->units = unit;
    perf_map_add(unit);
    unit->entry->start = unit->start;
    return true;
}

struct request {
    struct unit draft;
    const struct frame *frame;
    bool prunes;
    uint64_t deadline;
};

static enum compilation attempt(struct request *request)
{
    if (_setjmp(ir_abandoned))
        return COMPILATION_FAILED;
    ir_begin_compilation();
    if (!stubs.exit && !stubs_install()) {
        fputs("warning: the system gives no executable memory, so the JIT is off\n", stderr);
        jit_mode = JIT_OFF;
        return COMPILATION_FAILED;
    }
    enum compilation outcome = translate_unit(&request->draft, request->frame, request->prunes, request->deadline);
    if (outcome != COMPILATION_DONE)
        return outcome;
    registers_allocate();
    emit_unit(&request->draft);
    return install(&request->draft) ? COMPILATION_DONE : COMPILATION_FAILED;
}

static value run_request(void *request)
{
    return fixnum(attempt(request));
}

static void count(enum compilation outcome, uint64_t elapsed)
{
    struct vm_counters *counters = &vm_statistics->counters;
    counters->jit_compilations += outcome == COMPILATION_DONE;
    counters->jit_failed_compilations += outcome == COMPILATION_FAILED;
    counters->jit_compile_ns += elapsed;
    if (elapsed > counters->jit_longest_compile_ns)
        counters->jit_longest_compile_ns = elapsed;
}

enum compilation compile_unit(const struct frame *frame, struct entry_point *entry, bool prunes)
{
    /* A program's methods become hot together. It gets as long as the compiler took before that has another turn. */
    static uint64_t next_turn;
    uint64_t started = clock_now();
    if (started < next_turn && jit_mode == JIT_ON)
        return COMPILATION_POSTPONED;
    struct code *code = frame->environment.code;
    struct request request = {{.code = code, .entry = entry},
                              frame,
                              prunes,
                              started + gc_settings.pause_target_ns / SHARE_OF_PAUSE_FOR_EARLY_PASSES};
    request.draft.is_method_entry = entry == &code->heat->record->method_entry;

    /* Looking a method up may allocate, and the graph is no root. If memory runs out, the code is just not compiled. */
    bool was_disabled = gc_settings.disabled;
    value thrown;
    gc_settings.disabled = true;
    value result = error_protect(run_request, &request, &thrown);
    gc_settings.disabled = was_disabled;

    enum compilation outcome = thrown ? COMPILATION_FAILED : (enum compilation)fixnum_value(result);
    if (outcome != COMPILATION_POSTPONED)
        loops_forget_hints(entry);
    uint64_t elapsed = clock_now() - started;
    next_turn = started + elapsed + (elapsed < gc_settings.pause_target_ns ? elapsed : gc_settings.pause_target_ns);
    count(outcome, elapsed);
    return outcome;
}
