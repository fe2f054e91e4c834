/* The native half of objspace. */
#include <errno.h>
#include <unistd.h>

#include "vm/core/object_space/object_space.h"
#include "vm/core/runtime.h"

static value memsize_of(value self, int argc, const value *argv)
{
    return integer_from_unsigned(object_space_memory_size(argv[0]));
}

static void add_size(void *cell, void *sizes)
{
    if (!cell_is_buffer(cell))
        ((uint64_t *)sizes)[dump_type_of(cell)] += object_space_memory_size((value)cell);
}

static value count_objects_size(value self, int argc, const value *argv)
{
    value result = figures_prepare(argc, argv);
    uint64_t sizes[DUMP_TYPE_COUNT] = {0};
    gc_each_cell(add_size, sizes);
    uint64_t total = 0;
    for (size_t type = 0; type < DUMP_TYPE_COUNT; type++)
        total += sizes[type];
    hash_set(figures_by_type(result, sizes), SYM("TOTAL"), integer_from_unsigned(total));
    return result;
}

static void add_kind(void *cell, void *counts)
{
    if (dump_type_of(cell) != DUMP_IMEMO || cell_is_buffer(cell))
        return;
    value kind = symbol_from_string(message_format("imemo_%s", cell_kind_name(cell)));
    value count = hash_find(*(value *)counts, kind);
    hash_set(*(value *)counts, kind, fixnum(is_fixnum(count) ? fixnum_value(count) + 1 : 1));
}

static value count_imemo_objects(value self, int argc, const value *argv)
{
    value result = figures_prepare(argc, argv);
    value counts = hash_new(0);
    gc_each_cell(add_kind, &counts);
    hash_update(result, counts);
    return result;
}

/* Ruby code cannot be handed an internal cell, so it gets what that leads to. Nothing is allocated on the way. */
struct reach {
    struct hold_visitor roots;
    struct cell_table seen;
    struct pile cells;
    bool failed;
};

static void reach_cell(void *cell, void *data)
{
    struct reach *reach = data;
    bool *seen = cell_table_claim(&reach->seen, cell, sizeof *seen);
    if (seen && *seen)
        return;
    void **place = seen ? pile_add(&reach->cells, sizeof cell) : NULL;
    reach->failed |= !place;
    if (place) {
        *seen = true;
        *place = cell;
    }
}

static void reach_root(struct hold_visitor *visitor, void *cell, struct hold hold)
{
    reach_cell(cell, visitor);
}

static value list_reached(void *data)
{
    struct reach *reach = data;
    for (size_t i = 0; i < reach->cells.count; i++) {
        void *cell = ((void **)reach->cells.items)[i];
        if (!cell_is_visible(cell))
            object_space_each_reference(cell, reach_cell, reach);
    }
    if (reach->failed)
        error_raise_errno(ENOMEM, NULL);
    value found = array_new(0);
    for (size_t i = 0; i < reach->cells.count; i++) {
        void *cell = ((void **)reach->cells.items)[i];
        if (cell_is_visible(cell))
            array_push(found, (value)cell);
    }
    return found;
}

static value finish_reach(struct reach *reach)
{
    bool was_disabled = gc_settings.disabled;
    gc_settings.disabled = true;
    value thrown;
    value found = error_protect(list_reached, reach, &thrown);
    gc_settings.disabled = was_disabled;
    cell_table_free(&reach->seen);
    free(reach->cells.items);
    if (thrown)
        error_rethrow(thrown);
    return found;
}

static value reachable_objects_from(value self, int argc, const value *argv)
{
    if (!is_heap(argv[0]))
        return VALUE_NIL;
    struct reach reach = {0};
    reach_cell(dispatch_class_of(argv[0]), &reach);
    object_space_each_reference((void *)argv[0], reach_cell, &reach);
    return finish_reach(&reach);
}

static value reachable_objects_from_root(value self, int argc, const value *argv)
{
    value all = hash_new(0);
    for (const struct root_category *category = holds_root_categories(); category->name; category++) {
        struct reach reach = {.roots.visit = reach_root};
        category->each(&reach.roots);
        value found = finish_reach(&reach);
        hash_set(all, string_from_text(category->name), found);
    }
    return all;
}

static value start_tracing(value self, int argc, const value *argv)
{
    allocation_sites_start();
    return VALUE_NIL;
}

static value stop_tracing(value self, int argc, const value *argv)
{
    allocation_sites_stop();
    return VALUE_NIL;
}

static value clear_tracing(value self, int argc, const value *argv)
{
    allocation_sites_clear();
    return VALUE_NIL;
}

static const struct allocation_site *site_of(value object)
{
    static const struct allocation_site unknown = {.method = VALUE_NIL};
    const struct allocation_site *site = is_heap(object) ? allocation_site_of((void *)object, &(uint64_t){0}) : NULL;
    return site ? site : &unknown;
}

static value allocation_sourcefile(value self, int argc, const value *argv)
{
    return site_of(argv[0])->path ? string_from_text(site_of(argv[0])->path) : VALUE_NIL;
}

static value allocation_sourceline(value self, int argc, const value *argv)
{
    return site_of(argv[0])->path ? fixnum(site_of(argv[0])->line) : VALUE_NIL;
}

static value allocation_class_path(value self, int argc, const value *argv)
{
    return site_of(argv[0])->class_path ? string_from_text(site_of(argv[0])->class_path) : VALUE_NIL;
}

static value allocation_method_id(value self, int argc, const value *argv)
{
    return site_of(argv[0])->method;
}

static value allocation_generation(value self, int argc, const value *argv)
{
    uint64_t generation;
    bool is_traced = is_heap(argv[0]) && allocation_site_of((void *)argv[0], &generation);
    return is_traced ? integer_from_unsigned(generation) : VALUE_NIL;
}

struct report {
    value kind;
    value object;
    const char *class_name;
    struct dump_options options;
};

/* The kind, its one argument, and whether to show values. */
static struct report read_report(const value *argv)
{
    struct report report = {argv[0], argv[1], .options.with_values = is_truthy(argv[2])};
    if (report.kind == SYM("retainers"))
        report.class_name = string_to_text(argv[1]);
    if (report.kind == SYM("heap") && !is_nil(argv[1])) {
        long since = convert_to_long(argv[1]);
        report.options.only_traced = true;
        report.options.since = since > 0 ? (uint64_t)since : 0;
    }
    return report;
}

/* Closes the stream, which may be NULL. Returns 0 or the errno. */
static int write_report(FILE *output, struct report report)
{
    if (!output)
        return errno;
    bool written;
    if (report.kind == SYM("heap"))
        written = dump_heap(output, report.options);
    else if (report.kind == SYM("retainers"))
        written = retainers_write(output, report.class_name);
    else if (report.kind == SYM("counts"))
        written = object_counts_write(output);
    else
        written = dump_object(output, report.object);
    int error = written ? 0 : errno;
    fclose(output);
    return error;
}

static value report_to_string(value self, int argc, const value *argv)
{
    struct report report = read_report(argv);
    char *text = NULL;
    size_t length = 0;
    int error = write_report(open_memstream(&text, &length), report);
    value string = error ? VALUE_NIL : string_new(text, (long)length, ENCODING_UTF_8);
    free(text);
    if (error)
        error_raise_errno(error, "writing a report on the heap");
    return string;
}

static value report_to_descriptor(value self, int argc, const value *argv)
{
    struct report report = read_report(argv);
    int descriptor = dup(convert_to_int(argv[3]));
    FILE *output = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    int error = write_report(output, report);
    if (!output && descriptor >= 0)
        close(descriptor);
    if (error)
        error_raise_errno(error, "writing a report on the heap");
    return VALUE_NIL;
}

void objspace_initialize(void);

void objspace_initialize(void)
{
    static const struct builtin functions[] = {
        {"memsize_of", memsize_of, 1, 1, 0},
        {"count_objects_size", count_objects_size, 0, 1, 0},
        {"count_imemo_objects", count_imemo_objects, 0, 1, 0},
        {"reachable_objects_from", reachable_objects_from, 1, 1, 0},
        {"reachable_objects_from_root", reachable_objects_from_root, 0, 0, 0},
        {"trace_object_allocations_start", start_tracing, 0, 0, 0},
        {"trace_object_allocations_stop", stop_tracing, 0, 0, 0},
        {"trace_object_allocations_clear", clear_tracing, 0, 0, 0},
        {"allocation_sourcefile", allocation_sourcefile, 1, 1, 0},
        {"allocation_sourceline", allocation_sourceline, 1, 1, 0},
        {"allocation_class_path", allocation_class_path, 1, 1, 0},
        {"allocation_method_id", allocation_method_id, 1, 1, 0},
        {"allocation_generation", allocation_generation, 1, 1, 0},
        {0},
    };
    static const struct builtin reporters[] = {
        {"report_to_string", report_to_string, 3, 3, BUILTIN_PRIVATE},
        {"report_to_descriptor", report_to_descriptor, 4, 4, BUILTIN_PRIVATE},
        {0},
    };
    value module = module_define(class_object, "ObjectSpace");
    define_module_functions(module, functions);
    define_singleton_methods(module, reporters);
}
