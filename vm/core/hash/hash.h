/* Hashes, in order of insertion. Any lookup may call the key's `hash` and `eql?`. A hash has no pointers into itself.
 */
#ifndef PRONG_VM_CORE_HASH_HASH_H
#define PRONG_VM_CORE_HASH_HASH_H

#include "vm/object/object.h"

enum hash_flags {
    HASH_RUBY2_KEYWORDS = 1 << 2,
    HASH_BY_IDENTITY = 1 << 3,
    HASH_DEFAULT_PROC = 1 << 4,
};

static inline bool is_hash(value v)
{
    return has_type(v, TYPE_HASH);
}

value hash_new(long capacity);
value hash_new_by_identity(void);
/* `count` is twice the number of pairs. */
value hash_from_pairs(long count, const value *keys_and_values);
/* A plain Hash with the same entries and way of comparing, and no default. */
value hash_copy(value hash);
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
void hash_clear(value hash);
value hash_keys(value hash);
/* Steps through the entries; `*cursor` starts at 0. Memory-safe whatever happens to the hash meanwhile.
 *     for (long cursor = 0; hash_next(hash, &cursor, &key, &content);) */
bool hash_next(value hash, long *cursor, value *key, value *content);
/* What a Hash computes for a key, calling `hash` where it must. */
uint64_t hash_code_of(value key);
/* The Integer that a `hash` method answers for a code, such that hash_code_of gives that code back. */
static inline value hash_code_to_integer(uint64_t code)
{
    return fixnum((long)code);
}

/* For the `hash` of a container: runs `compute`, unless the container leads to a cycle, whose code is fixed. */
uint64_t hash_code_of_container(value container, uint64_t (*compute)(value container));
/* Array#hash. */
uint64_t hash_code_of_array(value array);
void hash_trace(void *hash, struct gc_visitor *visitor);

#endif
