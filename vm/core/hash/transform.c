/* Merging hashes, and mapping their keys and values. */
#include "vm/core/hash/internal.h"

static bool merge_by_block(value source, struct hash_entry entry, long position, void *data)
{
    value target = *(value *)data;
    long found = hash_position(hash_of(target), entry.key);
    if (found >= 0) {
        struct hash_entry held = hash_entries(hash_of(target))[found];
        entry.content = yield_values(3, (value[]){held.key, held.content, entry.content});
    }
    hash_set(target, entry.key, entry.content);
    return true;
}

static value hash_merge_in_place(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    for (int i = 0; i < argc; i++) {
        value source = convert_to_hash(argv[i]);
        if (block_given())
            hash_iterate(source, merge_by_block, &self);
        else
            hash_update(self, source);
    }
    return self;
}

static value hash_merge(value self, int argc, const value *argv)
{
    value result = hash_duplicate(self);
    return hash_merge_in_place(result, argc, argv);
}

static bool map_value(value hash, struct hash_entry entry, long position, void *data)
{
    value content = yield_value(entry.content);
    object_check_frozen(hash);
    if (hash_still_holds(hash, position, entry))
        hash_store_at(hash_of(hash), position, content);
    return true;
}

static value hash_transform_values_in_place(value self, int argc, const value *argv)
{
    if (!block_given())
        return hash_enumerator(self);
    object_check_frozen(self);
    hash_iterate(self, map_value, NULL);
    return self;
}

/* `renames` is a Hash or nil. */
static value mapped_key(value key, value renames)
{
    value renamed = is_nil(renames) ? VALUE_UNDEFINED : hash_find(renames, key);
    if (!is_undefined(renamed))
        return renamed;
    return block_given() ? yield_value(key) : key;
}

struct key_mapping {
    value renames;
    value result;
};

static bool add_under_mapped_key(value hash, struct hash_entry entry, long position, void *data)
{
    const struct key_mapping *mapping = data;
    hash_set(mapping->result, mapped_key(entry.key, mapping->renames), entry.content);
    return true;
}

static value hash_transform_keys(value self, int argc, const value *argv)
{
    if (argc == 0 && !block_given())
        return hash_enumerator(self);
    struct key_mapping mapping = {argc > 0 ? convert_to_hash(argv[0]) : VALUE_NIL, hash_new(hash_size(self))};
    hash_iterate(self, add_under_mapped_key, &mapping);
    return mapping.result;
}

static value hash_transform_keys_in_place(value self, int argc, const value *argv)
{
    if (argc == 0 && !block_given())
        return hash_enumerator(self);
    value renames = argc > 0 ? convert_to_hash(argv[0]) : VALUE_NIL;
    object_check_frozen(self);
    value original = hash_copy(self);
    value new_keys = hash_new_like(self, hash_size(self));
    value key, content;
    for (long cursor = 0; hash_next(original, &cursor, &key, &content);) {
        value new_key = mapped_key(key, renames);
        if (is_undefined(hash_find(new_keys, key)))
            hash_delete(self, key);
        hash_set(self, new_key, content);
        hash_add_member(new_keys, new_key);
    }
    return self;
}

/* One step of to_h with a block: takes the result so far, and what the block gave. */
static value primitive_add_pair(value self, int argc, const value *argv)
{
    value pair = is_array(argv[1]) ? argv[1] : try_convert_to_array(argv[1]);
    if (is_nil(pair))
        error_raise(error_type, "wrong element type %T (expected array)", argv[1]);
    if (array_length(pair) != 2)
        error_raise(error_argument, "element has wrong array length (expected 2, was %ld)", array_length(pair));
    hash_set(argv[0], array_at(pair, 0), array_at(pair, 1));
    return argv[0];
}

static value primitive_same_capacity(value self, int argc, const value *argv)
{
    return hash_new(hash_size(self));
}

static value primitive_plain(value self, int argc, const value *argv)
{
    if (class_of(self) == class_hash)
        return self;
    value result = hash_new(0);
    hash_replace(result, self);
    return result;
}

static value hash_invert(value self, int argc, const value *argv)
{
    value result = hash_new(hash_size(self));
    value key, content;
    for (long cursor = 0; hash_next(self, &cursor, &key, &content);)
        hash_set(result, content, key);
    return result;
}

static const struct builtin methods[] = {
    {"merge", hash_merge, 0, ANY_COUNT, 0},
    {"merge!", hash_merge_in_place, 0, ANY_COUNT, 0},
    {"update", hash_merge_in_place, 0, ANY_COUNT, 0},
    {"transform_values!", hash_transform_values_in_place, 0, 0, 0},
    {"transform_keys", hash_transform_keys, 0, 1, 0},
    {"transform_keys!", hash_transform_keys_in_place, 0, 1, 0},
    {"invert", hash_invert, 0, 0, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"hash_add_pair", primitive_add_pair, 2, 2, BUILTIN_LEAF},
    {"hash_same_capacity", primitive_same_capacity, 0, 0, BUILTIN_LEAF},
    {"hash_plain", primitive_plain, 0, 0, BUILTIN_LEAF},
    {0},
};

void hash_transform_define(void)
{
    define_methods(class_hash, methods);
    define_primitives(primitives);
}
