/* Keeping some of the entries. */
#include "vm/core/hash/internal.h"

struct filter {
    bool keeps_accepted;
    value result;
};

static bool is_kept(const struct filter *filter, struct hash_entry entry)
{
    return is_truthy(yield_values(2, (value[]){entry.key, entry.content})) == filter->keeps_accepted;
}

static bool remove_unless_kept(value hash, struct hash_entry entry, long position, void *data)
{
    struct filter *filter = data;
    if (is_kept(filter, entry))
        return true;
    object_check_frozen(hash);
    if (hash_still_holds(hash, position, entry))
        hash_remove_at(hash_of(hash), position);
    filter->result = hash;
    return true;
}

static value filter_in_place(value hash, bool keeps_accepted, value if_unchanged)
{
    if (!block_given())
        return hash_enumerator(hash);
    object_check_frozen(hash);
    struct filter filter = {keeps_accepted, if_unchanged};
    hash_iterate(hash, remove_unless_kept, &filter);
    if (filter.result == hash)
        hash_shrink(hash_of(hash));
    return filter.result;
}

static value hash_select_in_place(value self, int argc, const value *argv)
{
    return filter_in_place(self, true, VALUE_NIL);
}

static value hash_keep_if(value self, int argc, const value *argv)
{
    return filter_in_place(self, true, self);
}

static value hash_reject_in_place(value self, int argc, const value *argv)
{
    return filter_in_place(self, false, VALUE_NIL);
}

static value hash_delete_if(value self, int argc, const value *argv)
{
    return filter_in_place(self, false, self);
}

static value hash_compact_in_place(value self, int argc, const value *argv)
{
    long size = hash_size(self);
    value key, content;
    object_check_frozen(self);
    for (long cursor = 0; hash_next(self, &cursor, &key, &content);) {
        if (is_nil(content))
            hash_remove_at(hash_of(self), cursor - 1);
    }
    return hash_size(self) == size ? VALUE_NIL : self;
}

static value hash_compact(value self, int argc, const value *argv)
{
    value result = hash_new(0);
    hash_replace(result, self);
    hash_compact_in_place(result, 0, NULL);
    return result;
}

static value hash_slice(value self, int argc, const value *argv)
{
    value result = hash_new_like(self, argc < hash_size(self) ? argc : hash_size(self));
    for (int i = 0; i < argc; i++) {
        value content = hash_find(self, argv[i]);
        if (!is_undefined(content))
            hash_set(result, argv[i], content);
    }
    return result;
}

static value hash_except(value self, int argc, const value *argv)
{
    value result = hash_copy(self);
    for (int i = 0; i < argc; i++)
        hash_delete(result, argv[i]);
    return result;
}

static const struct builtin methods[] = {
    {"select!", hash_select_in_place, 0, 0, 0},
    {"filter!", hash_select_in_place, 0, 0, 0},
    {"keep_if", hash_keep_if, 0, 0, 0},
    {"reject!", hash_reject_in_place, 0, 0, 0},
    {"delete_if", hash_delete_if, 0, 0, 0},
    {"compact", hash_compact, 0, 0, 0},
    {"compact!", hash_compact_in_place, 0, 0, 0},
    {"slice", hash_slice, 0, ANY_COUNT, BUILTIN_LEAF},
    {"except", hash_except, 0, ANY_COUNT, BUILTIN_LEAF},
    {0},
};

void hash_filter_define(void)
{
    define_methods(class_hash, methods);
}
