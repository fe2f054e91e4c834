/* The module ObjectSpace: walking the heap, finalizers, and the ids that weak maps are made of. */
#include "vm/core/object_space/object_space.h"

#include "vm/boot.h"

const char *object_space_type_name(const struct header *cell)
{
    static const char *const names[] = {
        [TYPE_NONE] = "NONE",    [TYPE_STRING] = "STRING", [TYPE_ARRAY] = "ARRAY",   [TYPE_HASH] = "HASH",
        [TYPE_FLOAT] = "FLOAT",  [TYPE_BIGNUM] = "BIGNUM", [TYPE_OBJECT] = "OBJECT", [TYPE_MODULE] = "MODULE",
        [TYPE_RANGE] = "STRUCT", [TYPE_STRUCT] = "STRUCT", [TYPE_PROC] = "DATA",     [TYPE_NATIVE] = "DATA",
    };
    if (cell->type == TYPE_NATIVE && ((const struct native *)cell)->type->dump_type)
        return ((const struct native *)cell)->type->dump_type;
    if (is_class((value)cell))
        return "CLASS";
    return cell->type < COUNT_OF(names) ? names[cell->type] : "IMEMO";
}

static bool is_visible(const struct header *cell)
{
    return cell->type != TYPE_NONE && cell->type <= TYPE_NATIVE && cell->shape != SHAPE_NONE;
}

struct search {
    value module;
    value found;
};

static void collect_instance(void *cell, void *data)
{
    const struct search *search = data;
    if (is_visible(cell) && (value)cell != search->found && is_kind_of((value)cell, search->module))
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

static void add_count(value counts, value key, long amount)
{
    value count = hash_find(counts, key);
    hash_set(counts, key, fixnum(amount + (is_undefined(count) ? 0 : fixnum_value(count))));
}

static void count_cell(void *cell, void *data)
{
    char key[32];
    snprintf(key, sizeof key, "T_%s", object_space_type_name(cell));
    add_count(*(value *)data, symbol_intern(key), 1);
    add_count(*(value *)data, SYM("TOTAL"), 1);
}

static value count_objects(value self, int argc, const value *argv)
{
    if (argc > 0 && !is_hash(argv[0]))
        error_raise(error_type, "non-hash given");
    const struct gc_statistics *statistics = gc_current_statistics();
    long unused = 0;
    for (size_t i = 0; i < GC_STATISTICS_ROWS; i++) {
        const struct gc_size_class_statistics *row = &statistics->size_classes[i];
        unused += (long)(row->slots - (row->allocated_cells - row->freed_cells));
    }
    value counts = hash_from_pairs(4, (value[]){SYM("TOTAL"), fixnum(unused), SYM("FREE"), fixnum(unused)});
    gc_each_cell(count_cell, &counts);
    if (argc > 0)
        hash_update(argv[0], counts);
    return argc > 0 ? argv[0] : counts;
}

static value define_finalizer(value self, int argc, const value *argv)
{
    value finalizer = argc > 1 ? argv[1] : block_to_proc(current_block());
    object_check_frozen(argv[0]);
    if (argc == 1 && is_nil(finalizer))
        error_raise(error_argument, "tried to create Proc object without a block");
    if (!responds_to(finalizer, SYM("call"), true))
        error_raise(error_argument, "wrong type argument %T (should be callable)", finalizer);
    if (finalizer == argv[0] || (is_proc(finalizer) && proc_of(finalizer)->self == argv[0]))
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

/* A weak reference is a heap object's id, or an immediate inside an Array. */
static value weak_reference(value self, int argc, const value *argv)
{
    return is_heap(argv[0]) ? object_id(argv[0]) : ARRAY(argv[0]);
}

/* The object, or the second argument once it is dead. */
static value weak_target(value self, int argc, const value *argv)
{
    value object = is_array(argv[0]) ? array_at(argv[0], 0) : object_find_by_id(argv[0]);
    return is_undefined(object) ? argv[1] : object;
}

/* [next cursor, key, content] of the first entry of a Hash from a cursor on, or nil. Pruning goes round with it. */
static value weak_next_entry(value self, int argc, const value *argv)
{
    long cursor = fixnum_value(argv[1]);
    value key, content;
    return hash_next(argv[0], &cursor, &key, &content) ? ARRAY(fixnum(cursor), key, content) : VALUE_NIL;
}

static const struct builtin functions[] = {
    {"each_object", each_object, 0, 1, 0},
    {"count_objects", count_objects, 0, 1, 0},
    {"define_finalizer", define_finalizer, 1, 2, 0},
    {"undefine_finalizer", undefine_finalizer, 1, 1, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"weak_reference", weak_reference, 1, 1, 0},
    {"weak_next_entry", weak_next_entry, 2, 2, 0},
    {"weak_target", weak_target, 2, 2, 0},
    {0},
};

void object_space_initialize(void)
{
    gc_module_define();
    define_module_functions(module_define(class_object, "ObjectSpace"), functions);
    define_primitives(primitives);
}
