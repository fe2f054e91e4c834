/* What Set, which is written in Ruby over a Hash, needs done in C. */
#include "vm/core/hash/internal.h"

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
    for (long i = 0; i < array_length(items); i++)
        primitive_add(self, 2, (value[]){table, array_at(items, i)});
    return self;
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

const struct builtin hash_set_primitives[] = {
    {"hash_add_for_set", primitive_add, 2, 2, 0},
    {"hash_add_all_for_set", primitive_add_all, 2, 2, 0},
    {"hash_inspect_keys", primitive_inspect_keys, 1, 1, 0},
    {0},
};
