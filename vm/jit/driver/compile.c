/* One compilation: translation, register allocation, code generation and installation. */
#include <stdio.h>

#include "vm/base/clock.h"
#include "vm/interp/error.h"
#include "vm/jit/codegen.h"
#include "vm/jit/driver/internal.h"

enum {
    /* Passes start only in this fraction of the collector's pause target. The last pass and the assembly need the rest.
     */
    SHARE_OF_PAUSE_FOR_EARLY_PASSES = 8
};

value (*jit_run)(struct frame *frame, const void *entry);

static void *append_table(char **cursor, const struct ir_list *list, size_t item_size)
{
    void *table = *cursor;
    if (list->count > 0)
        memcpy(table, list->items, list->count * item_size);
    *cursor += list->count * item_size;
    return table;
}

/* Copies the function and its tables out of the compiler's arena, into one allocation. */
static struct compiled_function *keep(const struct compiled_function *draft)
{
    size_t size = sizeof *draft + ir_graph.dependencies.count * sizeof(struct dependency) +
                  ir_graph.frames.count * sizeof(struct frame_layout) + ir_graph.constants.count * sizeof(value) +
                  ir_graph.points.count * sizeof(struct deopt_point) +
                  ir_graph.sources.count * sizeof(struct slot_source);
    struct compiled_function *compiled = malloc(size);
    if (!compiled)
        return NULL;
    *compiled = *draft;
    compiled->dependencies = (struct dependency *)(compiled + 1);
    char *cursor = (char *)(compiled->dependencies + ir_graph.dependencies.count);
    compiled->frames = append_table(&cursor, &ir_graph.frames, sizeof *compiled->frames);
    compiled->constants = append_table(&cursor, &ir_graph.constants, sizeof *compiled->constants);
    compiled->points = append_table(&cursor, &ir_graph.points, sizeof *compiled->points);
    compiled->sources = append_table(&cursor, &ir_graph.sources, sizeof *compiled->sources);
    compiled->frame_count = ir_graph.frames.count;
    compiled->point_count = ir_graph.points.count;
    return compiled;
}

static bool register_dependencies(struct compiled_function *compiled)
{
    const struct name_dependency *names = (const struct name_dependency *)ir_graph.dependencies.items;
    for (; compiled->dependency_count < ir_graph.dependencies.count; compiled->dependency_count++) {
        const struct name_dependency *name = &names[compiled->dependency_count];
        struct dependency *dependency = &compiled->dependencies[compiled->dependency_count];
        *dependency = (struct dependency){.compiled = compiled, .shape = name->shape};
        if (!dependency_add(dependency, name->kind, name->name))
            return false;
    }
    return true;
}

static bool install(const struct compiled_function *draft)
{
    struct compiled_function *compiled = keep(draft);
    if (!compiled)
        return false;
    bool is_placed = register_dependencies(compiled) && region_place(compiled);
    if (!is_placed || !region_protect(compiled->start, compiled->size, true)) {
        if (is_placed)
            region_release(compiled);
        dependency_remove_all(compiled);
        free(compiled);
        return false;
    }
    jit_backend()->copy(compiled->start);
    if (!region_protect(compiled->start, compiled->size, false))
        vm_panic("cannot make compiled code executable");

    struct heat *heat = compiled->code->heat;
    compiled->is_valid = true;
    compiled->next = heat->record->functions;
    heat->record->functions = compiled;
    perf_map_add(compiled);
    compiled->entry->start = compiled->start;
    if (compiled->is_method_entry) {
        heat->entry = compiled->start;
        heat->frame_setup_length = compiled->frame_setup_length;
    }
    return true;
}

struct request {
    struct compiled_function draft;
    const struct frame *frame;
    bool prunes;
    uint64_t deadline;
    enum compilation outcome; /* It stays a failure if the attempt is abandoned or raises. */
};

static bool install_stubs(void)
{
    const struct backend *backend = jit_backend();
    const void *run = backend->assemble_stubs();
    if (!region_protect(backend->region, backend->stubs_size, true))
        return false;
    backend->copy(backend->region);
    jit_run = (value(*)(struct frame *, const void *))run;
    return region_protect(backend->region, backend->stubs_size, false);
}

static void attempt(void *data)
{
    struct request *request = data;
    if (!jit_run && !install_stubs()) {
        fputs("warning: the system gives no executable memory, so the JIT is off\n", stderr);
        jit_configure(JIT_OFF, false);
        return;
    }
    enum compilation outcome = translate_function(&request->draft, request->frame, request->prunes, request->deadline);
    if (outcome == COMPILATION_DONE) {
        registers_allocate();
        codegen_function(&request->draft);
        outcome = install(&request->draft) ? COMPILATION_DONE : COMPILATION_FAILED;
    }
    request->outcome = outcome;
}

static value run_request(void *request)
{
    ir_run_compilation(attempt, request);
    return VALUE_NIL;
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

enum compilation driver_compile(const struct frame *frame, struct entry_point *entry, bool prunes)
{
    /* A program's methods become hot together. So that compilations do not add up to one long pause, after each the
     * program runs for as long as it took, up to the pause target. */
    static uint64_t earliest_next;
    uint64_t started = clock_now();
    if (started < earliest_next && jit_current_mode() == JIT_ON)
        return COMPILATION_POSTPONED;
    struct code *code = frame->environment.code;
    struct request request = {{.code = code, .entry = entry},
                              frame,
                              prunes,
                              started + gc_settings.pause_target_ns / SHARE_OF_PAUSE_FOR_EARLY_PASSES,
                              COMPILATION_FAILED};
    request.draft.is_method_entry = entry == &code->heat->record->method_entry;

    /* Looking a method up may allocate, and the collector cannot see the graph. If memory runs out, the body is just
     * not compiled. */
    bool was_disabled = gc_settings.disabled;
    value thrown;
    gc_settings.disabled = true;
    error_protect(run_request, &request, &thrown);
    gc_settings.disabled = was_disabled;

    enum compilation outcome = request.outcome;
    if (outcome != COMPILATION_POSTPONED)
        translate_forget_hints(entry);
    uint64_t elapsed = clock_now() - started;
    earliest_next = started + elapsed + (elapsed < gc_settings.pause_target_ns ? elapsed : gc_settings.pause_target_ns);
    count(outcome, elapsed);
    return outcome;
}
