/* Hashes, and Sets, whose members are the keys of one. */
#include "vm/core/hash/hash.h"
#include "vm/capi/internal.h"
#include "vm/capi/table.h"

CAPI value rb_hash_new(void)
{
    return hash_new(0);
}

CAPI value rb_hash_new_capa(long capacity)
{
    if (capacity < 0)
        error_raise(error_runtime, "st_table too big");
    return hash_new(capacity);
}

CAPI value rb_ident_hash_new(void)
{
    return hash_new_by_identity();
}

CAPI value rb_hash_dup(value hash)
{
    return hash_duplicate(hash);
}

CAPI value rb_check_hash_type(value object)
{
    return try_convert_to_hash(object);
}

CAPI value rb_Hash(value object)
{
    return BUILTIN(main_object, "Hash", object);
}

CAPI value rb_hash(value object)
{
    return hash_code_to_integer(hash_code_of(object));
}

CAPI value rb_hash_size(value hash)
{
    return fixnum(hash_size(hash));
}

CAPI size_t rb_hash_size_num(value hash)
{
    return (size_t)hash_size(hash);
}

CAPI value rb_hash_aref(value hash, value key)
{
    return hash_get(hash, key);
}

CAPI value rb_hash_lookup2(value hash, value key, value fallback)
{
    value content = hash_find(hash, key);
    return is_undefined(content) ? fallback : content;
}

CAPI value rb_hash_lookup(value hash, value key)
{
    return rb_hash_lookup2(hash, key, VALUE_NIL);
}

CAPI value rb_hash_fetch(value hash, value key)
{
    return capi_call_builtin(hash, SYM("fetch"), (struct arguments){1, &key, false, current_block()});
}

CAPI value rb_hash_aset(value hash, value key, value content)
{
    hash_set(hash, key, content);
    return content;
}

CAPI void rb_hash_bulk_insert(long count, const value *keys_and_values, value hash)
{
    if (count > 0 && hash_size(hash) == 0 && hash_of(hash)->iterations == 0)
        hash_reserve(hash_of(hash), count / 2);
    for (long i = 0; i + 1 < count; i += 2)
        hash_set(hash, keys_and_values[i], keys_and_values[i + 1]);
}

CAPI void rb_hash_bulk_insert_into_st_table(long count, const value *keys_and_values, value hash)
{
    rb_hash_bulk_insert(count, keys_and_values, hash);
}

CAPI value rb_hash_delete(value hash, value key)
{
    value content = hash_delete(hash, key);
    return is_undefined(content) ? VALUE_NIL : content;
}

CAPI value rb_hash_delete_if(value hash)
{
    return capi_call_builtin(hash, SYM("delete_if"), (struct arguments){.block = current_block()});
}

CAPI value rb_hash_clear(value hash)
{
    hash_clear(hash);
    return hash;
}

CAPI value rb_hash_freeze(value hash)
{
    return object_freeze(hash);
}

CAPI value rb_hash_set_ifnone(value hash, value fallback)
{
    hash_set_fallback(hash, fallback, hash_has(hash, HASH_DEFAULT_PROC) && is_proc(fallback));
    return hash;
}

CAPI value rb_hash_update_by(value hash, value other, value (*merge)(value key, value old, value new))
{
    object_check_frozen(hash);
    other = convert_to_hash(other);
    value key, content;
    for (long cursor = 0; hash_next(other, &cursor, &key, &content);) {
        value old = merge ? hash_find(hash, key) : VALUE_UNDEFINED;
        hash_set(hash, key, is_undefined(old) ? content : merge(key, old, content));
    }
    return hash;
}

CAPI value rb_env_clear(void)
{
    return BUILTIN(capi_find_constant("ENV"), "clear");
}

struct visit {
    int (*pair)(value key, value content, value data); /* NULL for a Set. */
    int (*member)(value key, value data);
    value data;
};

static bool visit_entry(value hash, struct hash_entry entry, long position, void *data)
{
    const struct visit *visit = data;
    int step = visit->pair ? visit->pair(entry.key, entry.content, visit->data) : visit->member(entry.key, visit->data);
    if (step == TABLE_DELETE && hash_still_holds(hash, position, entry))
        hash_remove_at(hash_of(hash), position);
    return step != TABLE_STOP;
}

CAPI void rb_hash_foreach(value hash, int (*function)(value, value, value), value data)
{
    hash_iterate(hash, visit_entry, &(struct visit){.pair = function, .data = data});
}

/* Sets */

static value members_of(value set)
{
    return convert_to_hash(field_get(set, SYM("@hash")));
}

CAPI value rb_set_new(void)
{
    return object_new(capi_find_constant("Set"), 0, NULL);
}

CAPI value rb_set_new_capa(size_t capacity)
{
    value set = rb_set_new();
    hash_reserve(hash_of(members_of(set)), (long)capacity);
    return set;
}

CAPI size_t rb_set_size(value set)
{
    return (size_t)hash_size(members_of(set));
}

CAPI bool rb_set_lookup(value set, value item)
{
    return !is_undefined(hash_find(members_of(set), item));
}

CAPI bool rb_set_add(value set, value item)
{
    object_check_frozen(set);
    size_t size = rb_set_size(set);
    hash_set(members_of(set), item, VALUE_TRUE);
    return rb_set_size(set) > size;
}

CAPI bool rb_set_delete(value set, value item)
{
    object_check_frozen(set);
    return !is_undefined(hash_delete(members_of(set), item));
}

CAPI value rb_set_clear(value set)
{
    object_check_frozen(set);
    hash_clear(members_of(set));
    return set;
}

CAPI void rb_set_foreach(value set, int (*function)(value, value), value data)
{
    hash_iterate(members_of(set), visit_entry, &(struct visit){.member = function, .data = data});
}
