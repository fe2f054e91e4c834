/* The heap dump: one JSON object a line, with CRuby's spacing and order of fields, which tools match with regexps.
 *
 * A buffer is not an object of its own. Its bytes count in its owner's "memsize", and a vector's references are its
 * owner's. Nothing here allocates or runs Ruby code. */
#include <unistr.h>

#include "vm/core/object_space/object_space.h"
#include "vm/object/internal.h"

struct walk {
    struct gc_visitor visitor;
    FILE *output; /* NULL when only measuring. */
    const void *klass;
    size_t references;
    size_t buffer_bytes;
};

static bool is_buffer(const struct header *cell)
{
    return cell->type == TYPE_VECTOR || cell->type == TYPE_BYTES;
}

static void visit_cell(struct gc_visitor *visitor, void *cell)
{
    struct walk *walk = (struct walk *)visitor;
    if (is_buffer(cell)) {
        walk->buffer_bytes += gc_cell_size(cell);
        gc_trace_cell(cell, visitor);
    } else if (cell != walk->klass && walk->output) {
        fprintf(walk->output, "%s\"%p\"", walk->references++ ? ", " : ", \"references\":[", cell);
    }
}

static void visit_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    visit_cell(visitor, (void *)*slot);
}

static struct walk walk_for(FILE *output, const void *klass)
{
    return (struct walk){.visitor = {.edge = visit_edge, .pinned = visit_cell}, .output = output, .klass = klass};
}

static size_t own_size(const struct header *cell)
{
    const struct native *native = (const struct native *)cell;
    bool has_more = cell->type == TYPE_NATIVE && native->type->external_size;
    return gc_cell_size(cell) + (has_more ? native->type->external_size(native) : 0);
}

size_t object_space_memory_size(value object)
{
    if (!is_heap(object))
        return 0;
    struct walk walk = walk_for(NULL, NULL);
    gc_trace_cell((void *)object, &walk.visitor);
    return own_size(header_of(object)) + walk.buffer_bytes;
}

void dump_json_text(FILE *output, const char *text, size_t length)
{
    const uint8_t *end = (const uint8_t *)text + length;
    putc('"', output);
    for (const uint8_t *at = (const uint8_t *)text; at < end;) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, at, (size_t)(end - at));
        if (size < 0)
            fputs("\\ufffd", output);
        else if (character == '"' || character == '\\')
            fprintf(output, "\\%c", (int)character);
        else if (character < ' ' || character == 0x7f)
            fprintf(output, "\\u%04x", character);
        else
            fwrite(at, 1, (size_t)size, output);
        at += size < 0 ? 1 : size;
    }
    putc('"', output);
}

static void dump_text_field(FILE *output, const char *key, value string)
{
    if (!is_string(string))
        return;
    fprintf(output, ", \"%s\":", key);
    dump_json_text(output, string_bytes(string), (size_t)string_length(string));
}

static void dump_string(FILE *output, value string, bool with_values)
{
    uint8_t flags = header_of(string)->flags;
    fputs(flags & STRING_EXTERNAL ? "" : ", \"embedded\":true", output);
    fputs(flags & STRING_INTERNED ? ", \"fstring\":true" : "", output);
    fprintf(output, ", \"bytesize\":%ld", string_length(string));
    if (with_values && !u8_check((const uint8_t *)string_bytes(string), (size_t)string_length(string)))
        dump_text_field(output, "value", string);
    fprintf(output, ", \"encoding\":\"%s\"", encoding_name(string_encoding(string)));
}

static void dump_module(FILE *output, const struct module *module)
{
    if (module->superclass)
        fprintf(output, ", \"superclass\":\"%p\"", (void *)module->superclass);
    dump_text_field(output, "name", module->name);
    if (module_has(module, MODULE_SINGLETON))
        fputs(", \"singleton\":true", output);
}

static void dump_details(FILE *output, struct header *cell, bool with_values)
{
    static const char *const internal_names[] = {
        [TYPE_CODE] = "iseq",  [TYPE_METHOD] = "ment", [TYPE_ENVIRONMENT] = "env",
        [TYPE_SCOPE] = "cref", [TYPE_EXTRAS] = "svar", [TYPE_JUMP] = "throw_data",
    };
    value object = (value)cell;
    if (cell->type == TYPE_STRING)
        dump_string(output, object, with_values);
    else if (cell->type == TYPE_ARRAY)
        fprintf(output, ", \"length\":%ld%s", array_length(object),
                array_of(object)->holder == cell ? ", \"embedded\":true" : "");
    else if (cell->type == TYPE_HASH)
        fprintf(output, ", \"size\":%ld", hash_size(object));
    else if (cell->type == TYPE_MODULE)
        dump_module(output, module_of(object));
    else if (cell->type == TYPE_OBJECT)
        fprintf(output, ", \"ivars\":%u", shapes[cell->shape].field_count);
    else if (cell->type == TYPE_PROC || cell->type == TYPE_NATIVE)
        fprintf(output, ", \"struct\":\"%s\"", cell->type == TYPE_PROC ? "proc" : ((struct native *)cell)->type->name);
    else if (cell->type >= TYPE_CODE)
        fprintf(output, ", \"imemo_type\":\"%s\"", internal_names[cell->type]);
}

void dump_cell(FILE *output, void *cell, bool with_values)
{
    struct header *header = cell;
    const struct module *klass = header->type <= TYPE_NATIVE ? shapes[header->shape].klass : NULL;
    fprintf(output, "{\"address\":\"%p\", \"type\":\"%s\"", cell, object_space_type_name(header));
    if (klass)
        fprintf(output, ", \"shape_id\":%u", header->shape);
    fprintf(output, ", \"slot_size\":%zu", gc_cell_size(cell));
    if (klass)
        fprintf(output, ", \"class\":\"%p\"%s", (const void *)klass, is_frozen((value)cell) ? ", \"frozen\":true" : "");
    dump_details(output, header, with_values);

    struct walk walk = walk_for(output, klass);
    gc_trace_cell(cell, &walk.visitor);
    bool is_old = gc_age(cell) == GC_OLD_AGE;
    fprintf(output, "%s, \"memsize\":%zu, \"flags\":{\"wb_protected\":true%s%s%s}}\n", walk.references ? "]" : "",
            own_size(header) + walk.buffer_bytes, is_old ? ", \"old\":true, \"uncollectible\":true" : "",
            header->gc_bits & GC_BIT_FIXED ? ", \"pinned\":true" : "", gc_is_sealed(cell) ? ", \"sealed\":true" : "");
}

struct dump {
    FILE *output;
    bool with_values;
};

static void dump_unless_buffer(void *cell, void *data)
{
    const struct dump *dump = data;
    if (!is_buffer(cell) && ((struct header *)cell)->type != TYPE_NONE && !ferror(dump->output))
        dump_cell(dump->output, cell, dump->with_values);
}

bool vm_dump_heap(FILE *output, bool with_values)
{
    struct walk walk = walk_for(output, NULL);
    fputs("{\"type\":\"ROOT\", \"root\":\"vm\"", output);
    gc_trace_roots(&walk.visitor);
    fputs(walk.references ? "]}\n" : "}\n", output);
    gc_each_cell(dump_unless_buffer, &(struct dump){output, with_values});
    return fflush(output) == 0 && !ferror(output);
}
