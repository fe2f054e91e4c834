/* What Set and Enumerable#tally, which are written in Ruby over a Hash, need done in C. */
#include "vm/core/array/array.h"
#include "vm/core/hash/internal.h"

enum {
    /* Room for this many distinct items saves the first steps of growth, and wastes little if there are few. */
    LARGEST_FIRST_TABLE = 4096
};

/* Takes the Set's Hash and the item, and returns whether that was new. */
static value primitive_add(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    value table = convert_to_hash(argv[0]);
    if (hash_of(table)->iterations > 0 && hash_position(hash_of(table), argv[1]) < 0)
        error_raise(error_runtime, "can't add a new item into set during iteration");
    long size = hash_size(table);
    hash_set(table, argv[1], VALUE_TRUE);
    return boolean(hash_size(table) > size);
}

/* Takes the Set's Hash and an Array. */
static value primitive_add_all(value self, int argc, const value *argv)
{
    value table = convert_to_hash(argv[0]);
    value items = convert_to_array(argv[1]);
    if (hash_size(table) == 0 && !is_frozen(self) && !is_frozen(table))
        hash_reserve(hash_of(table),
                     array_length(items) < LARGEST_FIRST_TABLE ? array_length(items) : LARGEST_FIRST_TABLE);
    for (long i = 0; i < array_length(items); i++)
        primitive_add(self, 2, (value[]){table, array_at(items, i)});
    hash_shrink(hash_of(table));
    return self;
}

/* The keys of the first Hash that the second has too. */
static value primitive_common_keys(value self, int argc, const value *argv)
{
    value keys = hash_keys(convert_to_hash(argv[0]));
    value other = convert_to_hash(argv[1]);
    value common = array_new(array_length(keys));
    for (long i = 0; i < array_length(keys); i++) {
        if (hash_position(hash_of(other), array_at(keys, i)) >= 0)
            array_push(common, array_at(keys, i));
    }
    return common;
}

/* One step of Enumerable#tally: takes the counts and the item. */
static value primitive_count(value self, int argc, const value *argv)
{
    struct hash *counts = hash_of(argv[0]);
    long position = hash_position(counts, argv[1]);
    if (position < 0) {
        hash_set(argv[0], argv[1], fixnum(1));
        return VALUE_NIL;
    }
    value count = hash_entries(counts)[position].content;
    if (!is_integer(count))
        error_raise(error_type, "wrong argument type %T (expected Integer)", count);
    object_check_frozen(argv[0]);
    hash_store_at(counts, position, integer_add(count, fixnum(1)));
    return VALUE_NIL;
}

static value inspect_keys(value hash, value other, void *data, bool recursive)
{
    if (recursive)
        return string_from_text("...");
    value texts = hash_keys(hash);
    for (long i = 0; i < array_length(texts); i++)
        array_store(texts, i, value_inspect(array_at(texts, i)));
    return array_join(texts, string_from_text(", "));
}

static value primitive_inspect_keys(value self, int argc, const value *argv)
{
    return recursion_guard(SYM("inspect"), convert_to_hash(argv[0]), VALUE_UNDEFINED, inspect_keys, NULL);
}

/* In the body of the class. */
static value primitive_allocate_opaque(value self, int argc, const value *argv)
{
    class_set_allocator(self, object_allocate_opaque);
    return self;
}

static const struct builtin primitives[] = {
    {"set_allocate_opaque", primitive_allocate_opaque, 0, 0, 0},
    {"hash_add_for_set", primitive_add, 2, 2, BUILTIN_LEAF},
    {"hash_add_all_for_set", primitive_add_all, 2, 2, 0},
    {"hash_common_keys", primitive_common_keys, 2, 2, 0},
    {"hash_count", primitive_count, 2, 2, BUILTIN_LEAF},
    {"hash_inspect_keys", primitive_inspect_keys, 1, 1, 0},
    {0},
};

void hash_set_define(void)
{
    define_primitives(primitives);
}
