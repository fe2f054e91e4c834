/* The weak table of interned strings: open addressing with linear probing. A dead string stays in it until its cleanup,
 * so an equal one may be there beside it. */
#include "vm/data/encoding.h"

enum {
    /* Each shard grows by itself, so that no insertion rehashes a million strings. */
    SHARD_BITS = 9,
    /* Booting alone interns about a quarter as many. */
    INITIAL_CAPACITY = 8,
};

struct entry {
    uint64_t hash;
    value string;
};

struct shard {
    struct entry *entries;
    uint32_t capacity;
    uint32_t used;
};

static struct shard shards[1 << SHARD_BITS];

static struct shard *shard_for(uint64_t hash)
{
    return &shards[(hash >> 32) % COUNT_OF(shards)];
}

static size_t next_slot(const struct shard *shard, size_t slot)
{
    return (slot + 1) & (shard->capacity - 1);
}

static void place(struct shard *shard, struct entry entry)
{
    size_t slot = entry.hash & (shard->capacity - 1);
    while (shard->entries[slot].string)
        slot = next_slot(shard, slot);
    shard->entries[slot] = entry;
}

static void grow(struct shard *shard)
{
    struct shard before = *shard;
    uint32_t capacity = before.capacity ? before.capacity * 2 : INITIAL_CAPACITY;
    *shard = (struct shard){memory_allocate_zeroed(capacity, sizeof(struct entry)), capacity, before.used};
    for (size_t i = 0; i < before.capacity; i++) {
        if (before.entries[i].string)
            place(shard, before.entries[i]);
    }
    free(before.entries);
}

static value create_interned(const char *bytes, long length, int encoding, uint64_t hash)
{
    struct string *string =
        cell_new(TYPE_STRING, SHAPE_STRING, offsetof(struct string, embedded) + sizeof hash + length);
    string->header.flags = FLAG_FROZEN | STRING_INTERNED | encoding_scan(encoding, bytes, bytes + length);
    string->header.extra = encoding;
    memcpy(string->embedded, &hash, sizeof hash);
    string->bytes = (char *)string + offsetof(struct string, embedded) + sizeof hash;
    string->length = length;
    memcpy(string->bytes, bytes, length);
    gc_fix(string);
    gc_request_cleanup(string);
    return (value)string;
}

value string_intern(const char *bytes, long length, int encoding)
{
    if (length == 0)
        bytes = "";
    uint64_t hash = keyed_hash_bytes(bytes, length);
    struct shard *shard = shard_for(hash);
    if (shard->used * 3 >= shard->capacity * 2)
        grow(shard);
    const struct entry *entries = shard->entries;
    for (size_t slot = hash & (shard->capacity - 1); entries[slot].string; slot = next_slot(shard, slot)) {
        value string = entries[slot].string;
        if (entries[slot].hash == hash && string_length(string) == length && string_encoding(string) == encoding &&
            memcmp(string_bytes(string), bytes, length) == 0 && gc_is_live((void *)string))
            return string;
    }
    value string = create_interned(bytes, length, encoding, hash);
    place(shard, (struct entry){hash, string});
    shard->used++;
    return string;
}

void string_forget_interned(value string)
{
    struct shard *shard = shard_for(string_hash(string));
    struct entry *entries = shard->entries;
    size_t mask = shard->capacity - 1;
    size_t hole = string_hash(string) & mask;
    for (; entries[hole].string != string; hole = next_slot(shard, hole)) {
        if (!entries[hole].string)
            vm_panic("an interned string was changed");
    }
    /* Moves back each later entry whose probe passed over the hole. */
    for (size_t slot = next_slot(shard, hole); entries[slot].string; slot = next_slot(shard, slot)) {
        if (((slot - entries[slot].hash) & mask) >= ((slot - hole) & mask)) {
            entries[hole] = entries[slot];
            hole = slot;
        }
    }
    entries[hole].string = 0;
    shard->used--;
}
