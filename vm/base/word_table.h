/* A hash table from words to words, in malloc'd memory: open addressing with linear probing. The caller says how keys
 * hash and which are equal, so a key may be an integer, a pointer or a value.
 *
 * - All zero is an empty table. A key is never 0. Entries have no order, and equal keys may be added side by side.
 * - Finding writes nothing, so a forked worker that only reads a table goes on sharing its pages.
 * - Nothing here raises or collects. The collector does not see the words: their owner traces or removes them.
 * - Reserving and removing move entries, so a pointer to one is good only until then. */
#ifndef PRONG_VM_BASE_WORD_TABLE_H
#define PRONG_VM_BASE_WORD_TABLE_H

#include "vm/base/base.h"

struct word_table_entry {
    uintptr_t key; /* 0 in an unused slot. */
    uintptr_t content;
};

struct word_table {
    struct word_table_entry *slots;
    uint32_t capacity; /* 0, or a power of two. */
    uint32_t count;
};

/* The hash under which an entry was added. The table asks for it when it moves the entry. Its low bits choose the slot,
 * so they must be well mixed. */
typedef uint32_t word_table_hasher(const struct word_table_entry *entry);
/* Whether this is the entry that a search wants. It may not change the table. */
typedef bool word_table_matcher(const struct word_table_entry *entry, const void *wanted);

/* NULL if no entry matches. It is inline so that the compiler can inline `matches` too. */
static inline struct word_table_entry *word_table_find(const struct word_table *table, uint32_t hash,
                                                       word_table_matcher *matches, const void *wanted)
{
    if (table->count == 0)
        return NULL;
    uint32_t mask = table->capacity - 1;
    for (uint32_t slot = hash & mask; table->slots[slot].key; slot = (slot + 1) & mask) {
        if (matches(&table->slots[slot], wanted))
            return &table->slots[slot];
    }
    return NULL;
}

/* Makes room for one more entry, so that adding it cannot fail. False, with no change, when memory has run out. */
bool word_table_reserve(struct word_table *table, word_table_hasher *hash_of);
/* Takes the room that word_table_reserve made. */
void word_table_add(struct word_table *table, uint32_t hash, struct word_table_entry entry);
void word_table_remove(struct word_table *table, struct word_table_entry *entry, word_table_hasher *hash_of);
/* Leaves it empty. */
void word_table_free(struct word_table *table);

/* A table grows by moving all of its entries at once, which would be a long pause for a million. Whatever may grow so
 * large is split by the high bits of the hash into shards, each of which grows by itself. */

enum {
    WORD_TABLE_SHARD_BITS = 9
};

struct word_table_shards {
    struct word_table tables[1 << WORD_TABLE_SHARD_BITS];
};

static inline struct word_table *word_table_shard(struct word_table_shards *shards, uint32_t hash)
{
    return &shards->tables[hash >> (32 - WORD_TABLE_SHARD_BITS)];
}

#endif
