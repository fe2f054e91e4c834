/* The layout of a Hash, for Hash's own methods and the JIT. Other code goes through hash.h.
 *
 * - Entries lie in a vector in order of insertion. Deleting one leaves a hole, and no holes are closed during an
 *   iteration, so a position stays valid throughout one.
 * - A table of few entries is searched in order. A larger one has an index, at most half full, probed linearly.
 * - A very large table builds its successor a little at each insertion, and repeats in it the changes to entries that
 *   have been copied. Readers never look at the successor. */
#ifndef PRONG_VM_DATA_HASH_LAYOUT_H
#define PRONG_VM_DATA_HASH_LAYOUT_H

#include "vm/data/hash.h"
#include "vm/data/number.h"

struct hash_entry {
    value code; /* A fixnum, which the collector skips; 0 in a hole. */
    value key;  /* Undefined in a hole. */
    value content;
};

struct hash {
    struct header header; /* `extra` is the base 2 logarithm of the index's length. */
    value klass;
    struct vector *entries;
    struct bytes *index;
    value fallback; /* The default value, or with HASH_DEFAULT_PROC the Proc. */
    long size;
    struct hash_successor *successor;
    uint32_t used;  /* Entries and holes. */
    uint32_t first; /* Everything before it is a hole, which keeps Hash#shift O(1). */
    uint32_t capacity;
    uint32_t iterations; /* In progress. Not kept once frozen, so that iterating leaves a sealed page clean. */
};

/* The table that will replace a very large one. */
struct hash_successor {
    struct native native;
    struct hash table; /* Not a cell: only its table is used. */
    uint32_t cleared;  /* The slots of its index that are ready for use. */
    uint32_t progress; /* The position in its predecessor up to which it has copied. */
};

static inline struct hash *hash_of(value v)
{
    return (struct hash *)v;
}

static inline struct hash_entry *hash_entries(const struct hash *hash)
{
    return (struct hash_entry *)hash->entries->slots;
}

/* Whether no other object is eql? to it. Of the immediates only 0.0 has a twin, which is -0.0. */
static inline bool hash_key_is_unique(value key)
{
    return !is_heap(key) && key != flonum_encode(FLONUM_ZERO_STAND_IN);
}

/* The first entry at or after a position, or -1. */
static inline long hash_seek(const struct hash *hash, long position)
{
    for (position = position < hash->first ? hash->first : position; position < hash->used; position++) {
        if (hash_entries(hash)[position].code)
            return position;
    }
    return -1;
}

/* None of these checks that the hash may be changed. */

value hash_allocate(value klass);
/* An empty plain Hash that compares keys as `model` does. */
value hash_new_like(value model, long capacity);
void hash_reserve(struct hash *hash, long extra);
/* Gives back the room of a table that is mostly holes. */
void hash_shrink(struct hash *hash);
/* The key's position, or -1. */
long hash_position(struct hash *hash, value key);
void hash_store_at(struct hash *hash, long position, value content);
void hash_remove_at(struct hash *hash, long position);
/* Computes every hash code afresh, for the given way of comparing. */
void hash_recode(value hash, bool by_identity);
/* An Array of its keys, or of its values. */
value hash_column(value hash, bool of_keys);
void hash_set_fallback(value hash, value fallback, bool is_default_proc);
void hash_check_not_iterating(value hash, const char *complaint);

#endif
