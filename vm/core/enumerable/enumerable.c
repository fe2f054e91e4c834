/* What Enumerable and Enumerator, which are written in Ruby, need from C. */
#include "vm/core/enumerable/enumerable.h"

#include "vm/core/array/array.h"
#include "vm/core/regexp/regexp.h"
#include "vm/interp/execution.h"

static value kernel_to_enum(value self, int argc, const value *argv)
{
    bool is_named = argc > (keywords_given() ? 1 : 0);
    value name = is_named ? convert_to_symbol(argv[0]) : SYM("each");
    return enumerator_new(self, name, forwarded_arguments(argc - is_named, argv + is_named),
                          block_to_proc(current_block()));
}

static value collection_size(value self, int argc, const value *argv)
{
    value size = call_if_responds(self, SYM("size"), ARGUMENTS());
    return is_undefined(size) ? VALUE_NIL : size;
}

static value sized_enumerator(value self, int argc, const value *argv)
{
    return enumerator_for_current_method(self, argc, argv, collection_size);
}

static value arity_of_block(value self, int argc, const value *argv)
{
    return fixnum(block_arity(current_block()));
}

/* The class that defines the object's `each`, if the VM defined it; otherwise nil. */
static value builtin_each_owner(value object)
{
    const struct method *each = method_find(dispatch_class_of(object), SYM("each"));
    return each && each->builtin && each->original_name == SYM("each") ? (value)each->owner : VALUE_NIL;
}

static value is_plain_array(value self, int argc, const value *argv)
{
    return boolean(is_array(self) && builtin_each_owner(self) == class_array);
}

static value is_plain_regexp(value self, int argc, const value *argv)
{
    return boolean(is_regexp(argv[0]) && method_is_builtin(argv[0], SYM("===")));
}

/* NULL for a lambda, and for a block that is not written in Ruby. */
static const struct code *code_of_lenient_block(void)
{
    value block = current_block();
    if (is_fixnum(block))
        return block_owner(block)->block_code;
    return is_proc(block) && !(header_of(block)->flags & PROC_LAMBDA) ? proc_of(block)->code : NULL;
}

/* Whether `each` never yields several values, or the block would take them out of an Array again. */
static value may_pack(value self, int argc, const value *argv)
{
    const struct code *code = code_of_lenient_block();
    if (code && code->simple_arity > 1)
        return VALUE_TRUE;
    value owner = builtin_each_owner(self);
    return boolean(owner == class_array || owner == class_hash || owner == class_range);
}

static value block_takes_first(value self, int argc, const value *argv)
{
    const struct code *code = code_of_lenient_block();
    return boolean(code && code->simple_arity == 1 && !code->spreads_argument);
}

/* One step of flat_map: takes the result so far, and what the block gave. */
static value append_flat(value self, int argc, const value *argv)
{
    value items = is_array(argv[1]) ? argv[1] : try_convert_to_array(argv[1]);
    if (is_nil(items))
        array_push(argv[0], argv[1]);
    else
        array_append_values(argv[0], array_length(items), array_items(items));
    return argv[0];
}

static value to_long(value self, int argc, const value *argv)
{
    return integer_from_long(convert_to_long(argv[0]));
}

static value to_integer(value self, int argc, const value *argv)
{
    return convert_to_integer(argv[0]);
}

static value compare(value self, int argc, const value *argv)
{
    return fixnum(argc == 2 ? values_compare(argv[0], argv[1]) : comparison_result(argv[2], argv[0], argv[1]));
}

static value equal(value self, int argc, const value *argv)
{
    return boolean(values_equal(argv[0], argv[1]));
}

static value sort_by_keys(value self, int argc, const value *argv)
{
    return array_sorted_by_keys(argv[0], argv[1]);
}

static value inspect_parts(value object, value other, void *data, bool recursive)
{
    return recursive ? message_format("#<%T: ...>", object) : CALL(object, "__inspect_source");
}

static value guarded_inspect(value self, int argc, const value *argv)
{
    return recursion_guard(SYM("inspect"), self, VALUE_UNDEFINED, inspect_parts, NULL);
}

static value set_stop_result(value self, int argc, const value *argv)
{
    field_set(argv[0], SYM("result"), argv[1]);
    return argv[1];
}

static const struct builtin kernel_methods[] = {
    {"to_enum", kernel_to_enum, 0, ANY_COUNT, 0},
    {"enum_for", kernel_to_enum, 0, ANY_COUNT, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"enumerable_enumerator", sized_enumerator, 0, ANY_COUNT, 0},
    {"enumerable_size", collection_size, 0, 0, 0},
    {"enumerable_block_arity", arity_of_block, 0, 0, 0},
    {"enumerable_is_plain_array", is_plain_array, 0, 0, BUILTIN_LEAF},
    {"enumerable_is_plain_regexp", is_plain_regexp, 1, 1, BUILTIN_LEAF},
    {"enumerable_may_pack", may_pack, 0, 0, 0},
    {"enumerable_block_takes_first", block_takes_first, 0, 0, 0},
    {"enumerable_append_flat", append_flat, 2, 2, BUILTIN_LEAF},
    {"enumerable_long", to_long, 1, 1, BUILTIN_LEAF},
    {"enumerable_integer", to_integer, 1, 1, 0},
    {"enumerable_compare", compare, 2, 3, BUILTIN_LEAF},
    {"enumerable_equal", equal, 2, 2, BUILTIN_LEAF},
    {"enumerable_sort_by_keys", sort_by_keys, 2, 2, 0},
    {"enumerator_set_result", set_stop_result, 2, 2, 0},
    {"enumerator_inspect", guarded_inspect, 0, 0, 0},
    {0},
};

void enumerable_initialize(void)
{
    module_include(class_enumerator, module_enumerable);
    define_methods(module_kernel, kernel_methods);
    define_primitives(primitives);
}
