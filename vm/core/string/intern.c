/* The weak table of interned strings: open addressing with linear probing. A dead string stays in it until its cleanup,
 * so an equal one may be there beside it. */
#include "vm/core/string/internal.h"

/* Booting alone interns about half as many. */
enum {
    INITIAL_CAPACITY = 2048
};

struct entry {
    uint64_t hash;
    value string;
};

static struct entry *entries;
static size_t capacity;
static size_t used;

static size_t next_slot(size_t slot)
{
    return (slot + 1) & (capacity - 1);
}

static void place(struct entry entry)
{
    size_t slot = entry.hash & (capacity - 1);
    while (entries[slot].string)
        slot = next_slot(slot);
    entries[slot] = entry;
}

static void grow(void)
{
    struct entry *old_entries = entries;
    size_t old_capacity = capacity;
    capacity = capacity ? capacity * 2 : INITIAL_CAPACITY;
    entries = memory_allocate_zeroed(capacity, sizeof *entries);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old_entries[i].string)
            place(old_entries[i]);
    }
    free(old_entries);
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
    if (used * 3 >= capacity * 2)
        grow();
    uint64_t hash = digest_bytes(bytes, length);
    for (size_t slot = hash & (capacity - 1); entries[slot].string; slot = next_slot(slot)) {
        value string = entries[slot].string;
        if (entries[slot].hash == hash && string_length(string) == length && string_encoding(string) == encoding &&
            memcmp(string_bytes(string), bytes, length) == 0 && gc_is_live((void *)string))
            return string;
    }
    value string = create_interned(bytes, length, encoding, hash);
    place((struct entry){hash, string});
    used++;
    return string;
}

void string_forget_interned(value string)
{
    size_t mask = capacity - 1;
    size_t hole = string_hash(string) & mask;
    for (; entries[hole].string != string; hole = next_slot(hole)) {
        if (!entries[hole].string)
            vm_panic("an interned string was changed");
    }
    /* Moves back each later entry whose probe passed over the hole. */
    for (size_t slot = next_slot(hole); entries[slot].string; slot = next_slot(slot)) {
        if (((slot - entries[slot].hash) & mask) >= ((slot - hole) & mask)) {
            entries[hole] = entries[slot];
            hole = slot;
        }
    }
    entries[hole].string = 0;
    used--;
}
