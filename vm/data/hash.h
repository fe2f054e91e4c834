/* Hashes, in order of insertion. Any lookup may call the key's `hash` and `eql?`, and so run Ruby code. A hash has no
 * pointers into itself. Its layout is in hash_layout.h. */
#ifndef PRONG_VM_DATA_HASH_H
#define PRONG_VM_DATA_HASH_H

#include "vm/data/object.h"

enum hash_flags {
    HASH_RUBY2_KEYWORDS = 1 << 12,
    HASH_BY_IDENTITY = 1 << 13,
    HASH_DEFAULT_PROC = 1 << 14,
    HASH_HAS_TABLE = 1 << 15, /* Always set. It tells an extension in Rust to read the size where it is. */
};

static inline bool is_hash(value v)
{
    return has_type(v, TYPE_HASH);
}

static inline bool hash_has(value hash, enum hash_flags flag)
{
    return header_of(hash)->flags & flag;
}

static inline void hash_set_flag(value hash, enum hash_flags flag, bool state)
{
    header_of(hash)->flags = (header_of(hash)->flags & ~flag) | (state ? flag : 0);
}

value hash_new(long capacity);
value hash_new_by_identity(void);
/* `count` is twice the number of pairs. */
value hash_from_pairs(long count, const value *keys_and_values);
/* A plain Hash with the same entries and way of comparing, and no default. */
value hash_copy(value hash);
/* A new hash of the same class, with the same entries, way of comparing and default. */
value hash_duplicate(value hash);

long hash_size(value hash);
/* Undefined when the key is absent. */
value hash_find(value hash, value key);
/* Hash#[]. */
value hash_get(value hash, value key);
/* Hash#[]=. */
void hash_set(value hash, value key, value content);
/* Adds the very key, with true for its content, unless it is there already. Returns whether it was added. */
bool hash_add_member(value hash, value key);
/* The old content, or undefined. */
value hash_delete(value hash, value key);
void hash_update(value hash, value other);
/* Copies the entries, the way of comparing and the default. */
void hash_replace(value hash, value source);
void hash_clear(value hash);
value hash_keys(value hash);
/* Steps through the entries; `*cursor` starts at 0. Memory-safe whatever happens to the hash meanwhile.
 *     for (long cursor = 0; hash_next(hash, &cursor, &key, &content);) */
bool hash_next(value hash, long *cursor, value *key, value *content);

/* For the collector. */
void hash_trace(void *hash, struct gc_visitor *visitor);

/* What a `hash` method answers so that hash_code_of gives this hash code back. */
static inline value hash_code_to_integer(uint64_t code)
{
    return fixnum((long)code);
}

#endif
