/* The reachable objects and their bytes, by type and by class. A shared buffer counts once, for its first owner. */
#include "vm/core/object_space/internal.h"
#include "vm/data/foreign.h"

struct tally {
    const char *type;
    const struct module *klass;
    uint64_t objects;
    uint64_t bytes;
};

struct census {
    struct hold_visitor roots;
    struct gc_visitor edges;
    struct cell_table seen;
    struct cell_table class_rows; /* One more than the class's index in `classes`. */
    struct pile pending;
    struct pile classes;
    struct tally types[DUMP_TYPE_COUNT];
    size_t buffer_bytes;
    bool failed;
};

static void reach(struct census *census, void *cell)
{
    bool *seen = cell_table_claim(&census->seen, cell, sizeof *seen);
    census->failed |= !seen;
    if (!seen || *seen)
        return;
    *seen = true;
    if (cell_is_buffer(cell)) {
        census->buffer_bytes += gc_cell_size(cell);
        gc_trace_cell(cell, &census->edges);
        return;
    }
    void **place = pile_add(&census->pending, sizeof cell);
    census->failed |= !place;
    if (place)
        *place = cell;
}

static void reach_root(struct hold_visitor *visitor, void *cell, struct hold hold)
{
    /* A buffer that a stack points into is left for its owner. */
    if (hold.kind == HOLD_VM || !cell_is_buffer(cell))
        reach((struct census *)visitor, cell);
}

static void reach_cell(struct gc_visitor *visitor, void *cell)
{
    reach(LIST_OWNER(visitor, struct census, edges), cell);
}

static void reach_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    reach_cell(visitor, (void *)*slot);
}

static struct tally *tally_for_class(struct census *census, const struct module *klass)
{
    uint32_t *row = cell_table_claim(&census->class_rows, klass, sizeof *row);
    if (row && *row)
        return (struct tally *)census->classes.items + *row - 1;
    struct tally *tally = row ? pile_add(&census->classes, sizeof *tally) : NULL;
    census->failed |= !tally;
    if (tally) {
        *tally = (struct tally){.klass = klass};
        *row = (uint32_t)census->classes.count;
    }
    return tally;
}

static void add_object(struct tally *tally, size_t bytes)
{
    if (!tally)
        return;
    tally->objects++;
    tally->bytes += bytes;
}

static void count(struct census *census, void *cell)
{
    const struct native *native = cell;
    census->buffer_bytes = 0;
    gc_trace_cell(cell, &census->edges);
    size_t bytes = gc_cell_size(cell) + census->buffer_bytes;
    if (is_any_native((value)cell) && native->type->external_size)
        bytes += native->type->external_size(native);
    bytes += foreign_size((value)cell);
    add_object(&census->types[dump_type_of(cell)], bytes);
    if (cell_is_visible(cell))
        add_object(tally_for_class(census, module_of(class_of((value)cell))), bytes);
}

static int larger_first(const void *left, const void *right)
{
    const struct tally *first = left;
    const struct tally *second = right;
    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

static void write_tallies(struct writer *writer, struct tally *tallies, size_t count)
{
    if (count > 0)
        qsort(tallies, count, sizeof *tallies, larger_first);
    for (size_t i = 0; i < count && tallies[i].objects > 0; i++) {
        writer_raw(writer, i > 0 ? ",\n" : "\n");
        writer_raw(writer, tallies[i].klass ? "{\"class\":\"" : "{\"type\":\"");
        if (tallies[i].klass)
            module_describe(writer, tallies[i].klass);
        else
            writer_raw(writer, tallies[i].type);
        writer_number(writer, "\", \"objects\":", tallies[i].objects);
        writer_number(writer, ", \"size_bytes\":", tallies[i].bytes);
        writer_raw(writer, "}");
    }
}

static bool write_census(FILE *output, struct census *census)
{
    struct writer writer = {.output = output};
    struct tally all = {0};
    for (size_t type = 0; type < DUMP_TYPE_COUNT; type++) {
        census->types[type].type = dump_type_name(type);
        all.objects += census->types[type].objects;
        all.bytes += census->types[type].bytes;
    }
    writer_number(&writer, "{\"objects\":", all.objects);
    writer_number(&writer, ", \"size_bytes\":", all.bytes);
    writer_raw(&writer, ",\n\"types\":[");
    write_tallies(&writer, census->types, DUMP_TYPE_COUNT);
    writer_raw(&writer, "],\n\"classes\":[");
    write_tallies(&writer, census->classes.items, census->classes.count);
    writer_raw(&writer, "]}\n");
    return writer_finish(&writer);
}

bool object_counts_write(FILE *output)
{
    struct census census = {.roots.visit = reach_root, .edges = {.edge = reach_edge, .pinned = reach_cell}};
    holds_of_vm(&census.roots);
    holds_of_threads(&census.roots);
    while (census.pending.count > 0 && !census.failed)
        count(&census, ((void **)census.pending.items)[--census.pending.count]);
    bool written = !census.failed && write_census(output, &census);
    cell_table_free(&census.seen);
    cell_table_free(&census.class_rows);
    free(census.pending.items);
    free(census.classes.items);
    return written;
}
