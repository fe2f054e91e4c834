/* The module ObjectSpace: walking the heap, and finalizers. */
#include "vm/base/statistics.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/object_space/internal.h"
#include "vm/core/object_space/weak_table.h"
#include "vm/core/runtime.h"

struct search {
    value module;
    value found;
};

/* The metaclass of a metaclass is there only for method lookup, until Ruby code asks for it and it gets its own. */
static bool is_hidden_metaclass(value object)
{
    if (!is_singleton_class(object) || !is_singleton_class(module_of(object)->attached))
        return false;
    return dispatch_class_of(object)->attached != object;
}

static void collect_instance(void *cell, void *data)
{
    const struct search *search = data;
    if (cell_is_visible(cell) && (value)cell != search->found && !is_hidden_metaclass((value)cell) &&
        is_kind_of((value)cell, search->module))
        array_push(search->found, (value)cell);
}

static value each_object(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    struct search search = {argc > 0 ? argv[0] : class_basic_object, array_new(0)};
    if (!is_module(search.module))
        error_raise(error_type, "class or module required");
    gc_each_cell(collect_instance, &search);
    for (long i = 0; i < array_length(search.found); i++)
        yield_value(array_at(search.found, i));
    return fixnum(array_length(search.found));
}

value figures_prepare(int argc, const value *argv)
{
    if (argc == 0 || is_nil(argv[0]))
        return hash_new(0);
    if (!is_hash(argv[0]))
        error_raise(error_type, "non-hash given");
    value key, content;
    for (long cursor = 0; hash_next(argv[0], &cursor, &key, &content);)
        hash_set(argv[0], key, fixnum(0));
    return argv[0];
}

value figures_by_type(value hash, const uint64_t *figures)
{
#define ADD_FIGURE(name) \
    if (figures[DUMP_##name]) \
        hash_set(hash, SYM("T_" #name), integer_from_unsigned(figures[DUMP_##name]));
    DUMP_TYPES(ADD_FIGURE)
    return hash;
}

static void count_cell(void *cell, void *counts)
{
    ((uint64_t *)counts)[dump_type_of(cell)]++;
}

/* A buffer takes a slot, so it counts here, as T_IMEMO. */
static value count_objects(value self, int argc, const value *argv)
{
    value result = figures_prepare(argc, argv);
    uint64_t counts[DUMP_TYPE_COUNT] = {0};
    gc_each_cell(count_cell, counts);
    uint64_t slots = 0;
    for (size_t i = 0; i < GC_STATISTICS_ROWS; i++)
        slots += vm_statistics->gc.size_classes[i].slots;
    uint64_t unused = slots;
    for (size_t type = 0; type < DUMP_TYPE_COUNT; type++)
        unused -= counts[type];
    hash_set(result, SYM("TOTAL"), integer_from_unsigned(slots));
    hash_set(result, SYM("FREE"), integer_from_unsigned(unused));
    return figures_by_type(result, counts);
}

/* Undefined when no immediate has the id. */
static value immediate_with_id(value id)
{
    value word = integer_low_bits(id);
    bool is_valid = is_fixnum(word) || is_flonum(word) || word == VALUE_TRUE || word == VALUE_FALSE ||
                    (is_symbol(word) && symbol_exists(word));
    value candidate = is_valid ? word : VALUE_NIL;
    return integer_compare(object_id(candidate), id) == 0 ? candidate : VALUE_UNDEFINED;
}

static value id_to_object(value self, int argc, const value *argv)
{
    warn_deprecated("ObjectSpace._id2ref is deprecated");
    value id = convert_to_integer(argv[0]);
    value object = object_find_by_id(id);
    object = is_heap(object) && cell_is_visible((void *)object) ? object : immediate_with_id(id);
    if (is_undefined(object))
        error_raise(error_range, "%V is not the id of a live object", id);
    return object;
}

static bool is_bound_to(value callable, value object)
{
    if (is_native(callable, &method_object_type))
        return ((struct method_object *)callable)->receiver == object;
    return callable == object || (is_proc(callable) && proc_of(callable)->self == object);
}

static value define_finalizer(value self, int argc, const value *argv)
{
    value finalizer = argc > 1 ? argv[1] : block_to_proc(current_block());
    if (!is_heap(argv[0]))
        error_raise(error_argument, "cannot define finalizer for %T", argv[0]);
    object_check_frozen(argv[0]);
    if (argc == 1 && is_nil(finalizer))
        error_raise(error_argument, "tried to create Proc object without a block");
    if (!responds_to(finalizer, SYM("call"), true))
        error_raise(error_argument, "wrong type argument %T (should be callable)", finalizer);
    if (is_bound_to(finalizer, argv[0]))
        warn_always("finalizer references object to be finalized");
    object_add_finalizer(argv[0], finalizer);
    return ARRAY(fixnum(0), finalizer);
}

static value undefine_finalizer(value self, int argc, const value *argv)
{
    object_check_frozen(argv[0]);
    object_remove_finalizers(argv[0]);
    return argv[0];
}

static const struct builtin functions[] = {
    {"each_object", each_object, 0, 1, 0},
    {"count_objects", count_objects, 0, 1, 0},
    {"_id2ref", id_to_object, 1, 1, 0},
    {"define_finalizer", define_finalizer, 1, 2, 0},
    {"undefine_finalizer", undefine_finalizer, 1, 1, 0},
    {0},
};

void object_space_initialize(void)
{
    gc_module_define();
    collection_records_define();
    define_module_functions(module_define(class_object, "ObjectSpace"), functions);
    weak_maps_define();
}
