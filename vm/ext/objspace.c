/* The native half of objspace. */
#include <errno.h>
#include <unistd.h>

#include "vm/core/object_space/object_space.h"

static value memsize_of(value self, int argc, const value *argv)
{
    return integer_from_unsigned(object_space_memory_size(argv[0]));
}

struct reach {
    struct gc_visitor visitor;
    value found;
};

static void reach_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    const struct header *cell = header_of(*slot);
    if (cell->type == TYPE_VECTOR)
        gc_trace_cell((void *)cell, visitor);
    else if (cell->type <= TYPE_NATIVE && cell->shape != SHAPE_NONE)
        hash_set(((struct reach *)visitor)->found, *slot, VALUE_TRUE);
}

static value reachable_objects_from(value self, int argc, const value *argv)
{
    if (!is_heap(argv[0]))
        return VALUE_NIL;
    struct reach reach = {{.edge = reach_edge}, hash_new_by_identity()};
    hash_set(reach.found, (value)dispatch_class_of(argv[0]), VALUE_TRUE);
    bool was_disabled = gc_settings.disabled;
    gc_settings.disabled = true;
    gc_trace_cell((void *)argv[0], &reach.visitor);
    gc_settings.disabled = was_disabled;
    return hash_keys(reach.found);
}

static void dump_immediate(FILE *output, value object)
{
    if (is_symbol(object)) {
        fputs("{\"type\":\"SYMBOL\", \"value\":", output);
        dump_json_text(output, symbol_text(object), symbol_length(object));
        fputs("}", output);
    } else if (is_fixnum(object)) {
        fprintf(output, "%ld", fixnum_value(object));
    } else if (is_flonum(object)) {
        fprintf(output, "%#g", flonum_value(object));
    } else {
        fputs(is_nil(object) ? "null" : is_truthy(object) ? "true" : "false", output);
    }
}

/* With no argument, the whole heap. */
static value dump_to_string(value self, int argc, const value *argv)
{
    char *text;
    size_t length;
    FILE *output = open_memstream(&text, &length);
    if (!output)
        error_raise_errno(errno, "open_memstream");
    if (argc == 0)
        vm_dump_heap(output, true);
    else if (is_heap(argv[0]))
        dump_cell(output, (void *)argv[0], true);
    else
        dump_immediate(output, argv[0]);
    fclose(output);
    value string = string_new(text, (long)length, ENCODING_UTF_8);
    free(text);
    return string;
}

static value dump_to_descriptor(value self, int argc, const value *argv)
{
    int descriptor = dup(convert_to_int(argv[0]));
    FILE *output = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = output && vm_dump_heap(output, true);
    int error = errno;
    if (output)
        fclose(output);
    else if (descriptor >= 0)
        close(descriptor);
    if (!written)
        error_raise_errno(error, "ObjectSpace.dump_all");
    return VALUE_NIL;
}

void objspace_initialize(void);

void objspace_initialize(void)
{
    static const struct builtin functions[] = {
        {"memsize_of", memsize_of, 1, 1, 0},
        {"reachable_objects_from", reachable_objects_from, 1, 1, 0},
        {0},
    };
    static const struct builtin dumpers[] = {
        {"dump_to_string", dump_to_string, 0, 1, BUILTIN_PRIVATE},
        {"dump_to_descriptor", dump_to_descriptor, 1, 1, BUILTIN_PRIVATE},
        {0},
    };
    value module = module_define(class_object, "ObjectSpace");
    define_module_functions(module, functions);
    define_singleton_methods(module, dumpers);
}
