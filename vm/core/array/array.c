/* The class Array: making one, converting one, and what its methods in Ruby call. */
#include "vm/core/array/array.h"

#include "vm/core/array/internal.h"

value array_size(value self, int argc, const value *argv)
{
    return fixnum(array_length(self));
}

static value array_is_empty(value self, int argc, const value *argv)
{
    return boolean(array_length(self) == 0);
}

/* Array#initialize, up to its loop. Takes the number of arguments, then both. Returns how many items the block is to
 * give. */
static value primitive_construct(value self, int argc, const value *argv)
{
    long count = fixnum_value(argv[0]);
    object_check_frozen(self);
    if (count == 0) {
        array_clear(self);
        if (block_given())
            warn_verbose("given block not used");
        return fixnum(0);
    }
    value source = count == 1 && !is_fixnum(argv[1]) ? try_convert_to_array(argv[1]) : VALUE_NIL;
    if (!is_nil(source)) {
        array_replace(self, source);
        return fixnum(0);
    }
    long length = convert_to_long(argv[1]);
    if (length < 0)
        error_raise(error_argument, "negative array size");
    if (length > ARRAY_LONGEST)
        error_raise(error_argument, "array size too big");
    array_clear(self);
    array_reserve(self, length);
    if (block_given()) {
        if (count == 2)
            warn_always("block supersedes default value argument");
        return fixnum(length);
    }
    array_of(self)->length = length;
    array_fill_range(self, 0, length, count == 2 ? argv[2] : VALUE_NIL);
    return fixnum(0);
}

static value array_replace_method(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    array_replace(self, convert_to_array(argv[0]));
    return self;
}

static value array_itself(value self, int argc, const value *argv)
{
    return self;
}

static value array_to_a(value self, int argc, const value *argv)
{
    return class_of(self) == class_array ? self : array_copy(self);
}

static value primitive_hash_of_same_capacity(value self, int argc, const value *argv)
{
    return hash_new(array_length(self));
}

/* One step of to_h: takes the result so far, the pair, and its index. */
static value primitive_add_pair(value self, int argc, const value *argv)
{
    value pair = is_array(argv[1]) ? argv[1] : try_convert_to_array(argv[1]);
    if (is_nil(pair))
        error_raise(error_type, "wrong element type %T at %V (expected array)", argv[1], argv[2]);
    if (array_length(pair) != 2)
        error_raise(error_argument, "wrong array length at %V (expected 2, was %ld)", argv[2], array_length(pair));
    hash_set(argv[0], array_at(pair, 0), array_at(pair, 1));
    return argv[0];
}

static value array_freeze(value self, int argc, const value *argv)
{
    return object_freeze(self);
}

static value array_of_arguments(value self, int argc, const value *argv)
{
    value array = array_allocate(self);
    array_append_values(array, argc, argv);
    return array;
}

static value array_try_convert(value self, int argc, const value *argv)
{
    return try_convert_to_array(argv[0]);
}

static value primitive_enumerator(value self, int argc, const value *argv)
{
    return array_enumerator(self);
}

static value primitive_same_capacity(value self, int argc, const value *argv)
{
    return array_new(array_length(self));
}

static value primitive_store(value self, int argc, const value *argv)
{
    array_store(self, fixnum_value(argv[0]), argv[1]);
    return self;
}

static value primitive_check_frozen(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    return self;
}

static const struct builtin methods[] = {
    {"initialize_copy", array_replace_method, 1, 1, BUILTIN_PRIVATE},
    {"replace", array_replace_method, 1, 1, BUILTIN_LEAF},
    {"length", array_size, 0, 0, BUILTIN_LEAF},
    {"size", array_size, 0, 0, BUILTIN_LEAF},
    {"empty?", array_is_empty, 0, 0, BUILTIN_LEAF},
    {"to_a", array_to_a, 0, 0, BUILTIN_LEAF},
    {"to_ary", array_itself, 0, 0, BUILTIN_LEAF},
    {"deconstruct", array_itself, 0, 0, BUILTIN_LEAF},
    {"freeze", array_freeze, 0, 0, 0},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"[]", array_of_arguments, 0, ANY_COUNT, BUILTIN_LEAF},
    {"try_convert", array_try_convert, 1, 1, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"array_construct", primitive_construct, 3, 3, 0},
    {"array_hash_of_same_capacity", primitive_hash_of_same_capacity, 0, 0, BUILTIN_LEAF},
    {"array_add_pair", primitive_add_pair, 3, 3, BUILTIN_LEAF},
    {"array_enumerator", primitive_enumerator, 0, 0, 0},
    {"array_same_capacity", primitive_same_capacity, 0, 0, BUILTIN_LEAF},
    {"array_store", primitive_store, 2, 2, BUILTIN_LEAF},
    {"array_check_frozen", primitive_check_frozen, 0, 0, BUILTIN_LEAF},
    {0},
};

void array_initialize(void)
{
    class_set_allocator(class_array, array_allocate);
    module_include(class_array, module_enumerable);
    define_methods(class_array, methods);
    array_access_define();
    array_combination_define();
    array_comparison_define();
    array_edit_define();
    array_filter_define();
    array_order_define();
    array_random_define();
    array_reshape_define();
    array_search_define();
    array_set_operations_define();
    array_sum_define();
    array_text_define();
    define_singleton_methods(class_array, singleton_methods);
    define_primitives(primitives);
}
