/* The heap dump: one JSON object a line, with CRuby's spacing and order of fields, which tools match with regexps. */
#include <unistr.h>

#include "vm/core/object_space/internal.h"
#include "vm/core/runtime.h"
#include "vm/data/foreign.h"

struct walk {
    struct gc_visitor visitor;
    void (*callback)(void *cell, void *data);
    void *data;
    const void *klass;
    const void *shared_buffer;
    size_t bytes;
};

static void visit_cell(struct gc_visitor *visitor, void *cell)
{
    struct walk *walk = (struct walk *)visitor;
    if (!cell_is_buffer(cell)) {
        if (cell != walk->klass && walk->callback)
            walk->callback(cell, walk->data);
    } else if (cell != walk->shared_buffer) {
        walk->bytes += gc_cell_size(cell);
        gc_trace_cell(cell, visitor);
    }
}

static void visit_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    visit_cell(visitor, (void *)*slot);
}

/* A buffer that a stack points into is its owner's, not the stack's. */
static void visit_pinned(struct gc_visitor *visitor, void *cell)
{
    if (!cell_is_buffer(cell))
        visit_cell(visitor, cell);
}

size_t object_space_each_reference(void *cell, void (*callback)(void *cell, void *data), void *data)
{
    value object = (value)cell;
    const struct native *native = cell;
    struct walk walk = {{.edge = visit_edge, .pinned = visit_pinned}, callback, data, .bytes = gc_cell_size(cell)};
    walk.klass = cell_is_visible(cell) ? dispatch_class_of(object) : NULL;
    if (is_any_native(object) && native->type->external_size) {
        walk.bytes += native->type->external_size(native);
    } else if (is_foreign(object)) {
        walk.bytes += foreign_size(object);
    } else if (is_array(object) && (header_of(object)->flags & ARRAY_SHARED) && array_of(object)->holder != cell) {
        walk.shared_buffer = array_of(object)->holder;
        walk.bytes += (size_t)array_length(object) * sizeof(value);
        gc_visit_many(&walk.visitor, array_of(object)->items, (size_t)array_length(object));
    } else if (is_string(object) && (header_of(object)->flags & STRING_SHARED) &&
               (header_of(object)->flags & STRING_EXTERNAL) && cell_is_buffer(string_of(object)->buffer)) {
        walk.shared_buffer = string_of(object)->buffer;
        walk.bytes += (size_t)string_length(object);
    }
    gc_trace_cell(cell, &walk.visitor);
    return walk.bytes;
}

size_t object_space_memory_size(value object)
{
    return is_heap(object) ? object_space_each_reference((void *)object, NULL, NULL) : 0;
}

struct dump {
    struct hold_visitor roots;
    struct dump_options options;
    bool has_references;
    struct writer writer;
};

static void dump_reference(void *cell, void *data)
{
    struct dump *dump = data;
    if (dump->has_references)
        writer_address(&dump->writer, ", ", (uintptr_t)cell);
    else
        writer_address(&dump->writer, ", \"references\":[", (uintptr_t)cell);
    dump->has_references = true;
}

static void end_references(struct dump *dump)
{
    if (dump->has_references)
        writer_raw(&dump->writer, "]");
    dump->has_references = false;
}

static void dump_string(struct dump *dump, value string)
{
    struct writer *writer = &dump->writer;
    size_t length = (size_t)string_length(string);
    if (!(header_of(string)->flags & STRING_EXTERNAL))
        writer_raw(writer, ", \"embedded\":true");
    if (header_of(string)->flags & STRING_INTERNED)
        writer_raw(writer, ", \"fstring\":true");
    writer_number(writer, ", \"bytesize\":", length);
    if (dump->options.with_values && !u8_check((const uint8_t *)string_bytes(string), length))
        writer_string(writer, ", \"value\":", string_bytes(string), length);
    writer_text(writer, ", \"encoding\":", encoding_name(string_encoding(string)));
}

static void dump_module(struct dump *dump, const struct module *module)
{
    if (module->superclass)
        writer_address(&dump->writer, ", \"superclass\":", (uintptr_t)module->superclass);
    if (dump->options.with_values ? is_string(module->name) : module_name_is_public(module))
        writer_string(&dump->writer, ", \"name\":", string_bytes(module->name), (size_t)string_length(module->name));
    if (module_has(module, MODULE_SINGLETON))
        writer_raw(&dump->writer, ", \"singleton\":true");
}

static void dump_details(struct dump *dump, struct header *cell)
{
    struct writer *writer = &dump->writer;
    value object = (value)cell;
    if (cell->type == TYPE_STRING) {
        dump_string(dump, object);
    } else if (cell->type == TYPE_ARRAY) {
        writer_number(writer, ", \"length\":", (uint64_t)array_length(object));
        writer_raw(writer, array_of(object)->holder == cell ? ", \"embedded\":true" : "");
    } else if (cell->type == TYPE_HASH) {
        writer_number(writer, ", \"size\":", (uint64_t)hash_size(object));
    } else if (is_module((value)cell)) {
        dump_module(dump, module_of(object));
    } else if (cell->type == TYPE_OBJECT) {
        writer_number(writer, ", \"ivars\":", shapes[cell->shape].field_count);
    } else if (is_any_native((value)cell) || (cell->type & TYPE_NUMBER_MASK) == TYPE_UNTYPED_DATA ||
               type_is_internal(cell->type)) {
        writer_text(writer, type_is_internal(cell->type) ? ", \"imemo_type\":" : ", \"struct\":", cell_kind_name(cell));
    }
}

static void dump_site(struct dump *dump, const void *cell)
{
    uint64_t generation;
    const struct allocation_site *site = allocation_site_of(cell, &generation);
    if (!site)
        return;
    if (site->path) {
        writer_text(&dump->writer,
                    ", \"file\":", site->path_is_public || dump->options.with_values ? site->path : "(eval)");
        writer_number(&dump->writer, site->line < 0 ? ", \"line\":-" : ", \"line\":", (uint64_t)labs(site->line));
    }
    if (is_symbol(site->method) && (dump->options.with_values || !symbol_is_dynamic(site->method)))
        writer_string(&dump->writer, ", \"method\":", symbol_text(site->method), symbol_length(site->method));
    writer_number(&dump->writer, ", \"generation\":", generation);
}

static void dump_flags(struct writer *writer, const struct header *cell)
{
    writer_raw(writer, ", \"flags\":{\"wb_protected\":true");
    if (gc_age(cell) == GC_OLD_AGE)
        writer_raw(writer, ", \"old\":true, \"uncollectible\":true");
    if (cell->flags & GC_BIT_FIXED)
        writer_raw(writer, ", \"pinned\":true");
    if (gc_is_sealed(cell))
        writer_raw(writer, ", \"sealed\":true");
    writer_raw(writer, "}}\n");
}

static void dump_cell(struct dump *dump, struct header *cell)
{
    struct writer *writer = &dump->writer;
    writer_address(writer, "{\"address\":", (uintptr_t)cell);
    writer_text(writer, ", \"type\":", dump_type_name(dump_type_of(cell)));
    if (cell_is_visible(cell))
        writer_number(writer, ", \"shape_id\":", cell->shape);
    writer_number(writer, ", \"slot_size\":", gc_cell_size(cell));
    if (cell_is_visible(cell))
        writer_address(writer, ", \"class\":", (uintptr_t)dispatch_class_of((value)cell));
    if (cell_is_visible(cell) && is_frozen((value)cell))
        writer_raw(writer, ", \"frozen\":true");
    dump_details(dump, cell);
    size_t bytes = object_space_each_reference(cell, dump_reference, dump);
    end_references(dump);
    dump_site(dump, cell);
    writer_number(writer, ", \"memsize\":", bytes);
    dump_flags(writer, cell);
}

static void dump_if_wanted(void *cell, void *data)
{
    struct dump *dump = data;
    uint64_t generation;
    if (cell_is_buffer(cell) || has_type((value)cell, TYPE_NONE) || dump->writer.failed)
        return;
    if (!dump->options.only_traced || (allocation_site_of(cell, &generation) && generation >= dump->options.since))
        dump_cell(dump, cell);
}

/* A symbol is no cell, but one made at run time takes memory and can leak. Its word serves as its address. */
static void dump_symbol(value symbol, void *data)
{
    struct dump *dump = data;
    if (!symbol_is_dynamic(symbol))
        return;
    writer_address(&dump->writer, "{\"address\":", symbol);
    writer_address(&dump->writer, ", \"type\":\"SYMBOL\", \"class\":", class_symbol);
    writer_number(&dump->writer, ", \"frozen\":true, \"bytesize\":", symbol_length(symbol));
    if (dump->options.with_values)
        writer_string(&dump->writer, ", \"value\":", symbol_text(symbol), symbol_length(symbol));
    writer_number(&dump->writer, ", \"memsize\":", sizeof(struct symbol_entry) + symbol_length(symbol));
    writer_raw(&dump->writer, ", \"flags\":{\"wb_protected\":true}}\n");
}

static void dump_root_reference(struct hold_visitor *visitor, void *cell, struct hold hold)
{
    if (!cell_is_buffer(cell))
        dump_reference(cell, visitor);
    else if (hold.kind != HOLD_STACK)
        object_space_each_reference(cell, dump_reference, visitor);
}

static void dump_roots(struct dump *dump, const struct root_category *category)
{
    writer_text(&dump->writer, "{\"type\":\"ROOT\", \"root\":", category->name);
    category->each(&dump->roots);
    end_references(dump);
    writer_raw(&dump->writer, "}\n");
}

bool dump_heap(FILE *output, struct dump_options options)
{
    struct dump dump = {.roots.visit = dump_root_reference, .options = options, .writer.output = output};
    if (!options.only_traced) {
        for (const struct root_category *category = holds_root_categories(); category->name; category++)
            dump_roots(&dump, category);
        symbols_each(dump_symbol, &dump);
    }
    gc_each_cell(dump_if_wanted, &dump);
    return writer_finish(&dump.writer);
}

bool heap_dump_write(FILE *output, bool with_values)
{
    return dump_heap(output, (struct dump_options){.with_values = with_values});
}

bool dump_object(FILE *output, value object)
{
    struct dump dump = {.options.with_values = true, .writer.output = output};
    if (is_heap(object)) {
        dump_cell(&dump, header_of(object));
    } else if (is_symbol(object)) {
        writer_string(&dump.writer, "{\"type\":\"SYMBOL\", \"value\":", symbol_text(object), symbol_length(object));
        writer_raw(&dump.writer, "}");
    } else if (is_fixnum(object)) {
        fprintf(output, "%ld", fixnum_value(object));
    } else if (is_flonum(object)) {
        fprintf(output, "%#g", flonum_value(object));
    } else {
        fputs(is_nil(object) ? "null" : is_truthy(object) ? "true" : "false", output);
    }
    return writer_finish(&dump.writer);
}
