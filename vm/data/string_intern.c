/* The weak table of interned strings, from each string to its hash. A dead string stays in it until its cleanup, so an
 * equal one may be there beside it. */
#include "vm/base/word_table.h"
#include "vm/data/encoding.h"

struct wanted_text {
    const char *bytes;
    long length;
    int encoding;
    uint64_t hash;
};

static struct word_table_shards interned;

static uint32_t hash_of_entry(const struct word_table_entry *entry)
{
    return (uint32_t)entry->content;
}

static inline bool is_live_with_text(const struct word_table_entry *entry, const void *wanted)
{
    const struct wanted_text *text = wanted;
    value string = entry->key;
    return entry->content == text->hash && string_length(string) == text->length &&
           string_encoding(string) == text->encoding && memcmp(string_bytes(string), text->bytes, text->length) == 0 &&
           gc_is_live((void *)string);
}

static bool is_same_string(const struct word_table_entry *entry, const void *string)
{
    return entry->key == (value)string;
}

static value create_interned(const char *bytes, long length, int encoding, uint64_t hash)
{
    struct string *string = object_cell_new(TYPE_STRING | STRING_HAS_POINTER | encoding << STRING_ENCODING_SHIFT,
                                            SHAPE_STRING, offsetof(struct string, embedded) + sizeof hash + length + 1);
    string->header.flags |= FLAG_FROZEN | STRING_INTERNED | encoding_scan(encoding, bytes, bytes + length);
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
    struct word_table *table = word_table_shard(&interned, (uint32_t)hash);
    const struct word_table_entry *found =
        word_table_find(table, (uint32_t)hash, is_live_with_text, &(struct wanted_text){bytes, length, encoding, hash});
    if (found)
        return found->key;
    if (!word_table_reserve(table, hash_of_entry))
        error_raise_no_memory();
    value string = create_interned(bytes, length, encoding, hash);
    word_table_add(table, (uint32_t)hash, (struct word_table_entry){string, hash});
    return string;
}

void string_forget_interned(value string)
{
    uint32_t hash = (uint32_t)string_hash(string);
    struct word_table *table = word_table_shard(&interned, hash);
    struct word_table_entry *entry = word_table_find(table, hash, is_same_string, (const void *)string);
    if (!entry)
        vm_panic("an interned string was changed");
    word_table_remove(table, entry, hash_of_entry);
}
