/* The table of all symbols. A collectable one is marked when a major collection meets its immediate. */
#include "gc/range.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/internal.h"

enum {
    SYMBOL_LIMIT = 1 << 25,
    /* Each shard of the buckets grows by itself, so that no insertion rehashes a million symbols. */
    SHARD_BITS = 9,
    INITIAL_BUCKETS = 32, /* Enough for the core library. */
    SWEPT_AT_ONCE = 64,
};

struct index_list {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

struct shard {
    uint32_t *buckets;
    uint32_t mask;
    uint32_t used;
};

struct symbol_entry *symbol_entries;
static struct gc_range entry_range;
static uint32_t symbols_used = 1;
static struct shard shards[1 << SHARD_BITS];
static struct index_list free_entries;
static struct index_list collectable_entries;
/* The collector has yet to sweep so many of those, from the start. */
static size_t unswept_count;
/* Symbol#name by index. A vector, so that a minor collection looks only at what changed. */
static struct vector *names;

extern struct static_symbol static_symbols_start[] __asm__("__start_prong_symbols");
extern struct static_symbol static_symbols_end[] __asm__("__stop_prong_symbols");

static void index_list_push(struct index_list *list, uint32_t index)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity * 2 + 64;
        uint32_t *items = realloc(list->items, capacity * sizeof *items);
        if (!items)
            vm_panic("out of memory for symbols");
        *list = (struct index_list){items, list->count, capacity};
    }
    list->items[list->count++] = index;
}

static value symbol_at(uint32_t index)
{
    return (value)index << 8 | 0x0c;
}

/* One that the marking did not meet, and that has not been swept yet, comes back to life. */
static value hand_out(uint32_t index)
{
    if (unswept_count > 0 && symbol_entries[index].collectable)
        symbol_entries[index].marked = true;
    return symbol_at(index);
}

/* ASCII text is one symbol whatever its encoding. */
static struct symbol_entry describe(const char *text, size_t length, int encoding)
{
    if (encoding_skip_ascii(text, text + length) == text + length &&
        (encoding <= ENCODING_US_ASCII || length == 0 || encoding_is_ascii_compatible(encoding)))
        encoding = ENCODING_US_ASCII;
    if (length > UINT32_MAX)
        error_raise(error_argument, "symbol too long");
    return (struct symbol_entry){text, (uint32_t)length, (uint32_t)keyed_hash_bytes(text, length),
                                 .encoding = encoding};
}

static struct shard *shard_of(const struct symbol_entry *key)
{
    return &shards[key->hash >> (32 - SHARD_BITS)];
}

static uint32_t *find_bucket(const struct symbol_entry *key)
{
    const struct shard *shard = shard_of(key);
    for (size_t i = key->hash;; i++) {
        uint32_t *bucket = &shard->buckets[i & shard->mask];
        const struct symbol_entry *entry = &symbol_entries[*bucket];
        if (!*bucket || (entry->hash == key->hash && entry->length == key->length && entry->encoding == key->encoding &&
                         memcmp(entry->text, key->text, key->length) == 0))
            return bucket;
    }
}

static void grow_shard(struct shard *shard)
{
    struct shard before = *shard;
    shard->buckets = memory_allocate_zeroed(((size_t)before.mask + 1) * 2, sizeof(uint32_t));
    shard->mask = before.mask * 2 + 1;
    for (size_t i = 0; i <= before.mask; i++) {
        if (before.buckets[i])
            *find_bucket(&symbol_entries[before.buckets[i]]) = before.buckets[i];
    }
    free(before.buckets);
}

static void remove_from_buckets(const struct symbol_entry *entry)
{
    uint32_t *buckets = shard_of(entry)->buckets;
    size_t mask = shard_of(entry)->mask;
    size_t hole = (size_t)(find_bucket(entry) - buckets);
    for (size_t i = (hole + 1) & mask; buckets[i]; i = (i + 1) & mask) {
        if (((i - symbol_entries[buckets[i]].hash) & mask) >= ((i - hole) & mask)) {
            buckets[hole] = buckets[i];
            hole = i;
        }
    }
    buckets[hole] = 0;
    shard_of(entry)->used--;
}

static value add(struct symbol_entry entry, bool copy_text)
{
    if (symbols_used == SYMBOL_LIMIT && free_entries.count == 0)
        error_raise(error_runtime, "symbol table overflow");
    if (free_entries.count == 0 && !gc_range_extend(&entry_range, (symbols_used + 1) * sizeof *symbol_entries))
        error_raise_no_memory();
    struct shard *shard = shard_of(&entry);
    if (shard->used * 2 > shard->mask)
        grow_shard(shard);
    if (copy_text) {
        char *text = memory_allocate((size_t)entry.length + 1);
        memcpy(text, entry.text, entry.length);
        text[entry.length] = '\0';
        entry.text = text;
    }
    uint32_t index = free_entries.count > 0 ? free_entries.items[--free_entries.count] : symbols_used++;
    entry.method_version = symbol_entries[index].method_version + 1;
    symbol_entries[index] = entry;
    *find_bucket(&entry) = index;
    shard->used++;
    return symbol_at(index);
}

static value intern(const char *text, size_t length, int encoding, bool copy_text)
{
    struct symbol_entry key = describe(length ? text : "", length, encoding);
    uint32_t index = *find_bucket(&key);
    if (!index)
        return add(key, copy_text);
    symbol_make_permanent(symbol_at(index));
    /* Source code spells it, so it is no secret. */
    if (symbol_entries[index].dynamic)
        symbol_entries[index].dynamic = false;
    return symbol_at(index);
}

value symbol_intern_bytes(const char *bytes, size_t length, int encoding)
{
    return intern(bytes, length, encoding, true);
}

value symbol_intern(const char *text)
{
    return intern(text, strlen(text), ENCODING_UTF_8, true);
}

static struct symbol_entry describe_string(value string)
{
    return describe(string_bytes(string), (size_t)string_length(string), string_encoding(string));
}

value symbol_find_bytes(const char *bytes, size_t length, int encoding)
{
    struct symbol_entry key = describe(bytes, length, encoding);
    uint32_t index = *find_bucket(&key);
    return index ? hand_out(index) : VALUE_UNDEFINED;
}

value symbol_find(value string)
{
    return symbol_find_bytes(string_bytes(string), (size_t)string_length(string), string_encoding(string));
}

value symbol_from_string(value string)
{
    struct symbol_entry key = describe_string(string);
    uint32_t index = *find_bucket(&key);
    if (index)
        return hand_out(index);
    key.dynamic = true;
    key.collectable = true;
    /* Volatile, so that the collector finds the immediate and not just its index. */
    volatile value symbol = add(key, true);
    index_list_push(&collectable_entries, symbol_index(symbol));
    /* The name grows old, so a stream of new symbols brings on the major collection that frees them. */
    symbol_name(symbol);
    return symbol;
}

void symbol_make_permanent(value symbol)
{
    if (symbol_entry_of(symbol)->collectable)
        symbol_entry_of(symbol)->collectable = false;
}

void symbols_make_all_permanent(void)
{
    unswept_count = 0;
    while (collectable_entries.count > 0)
        symbol_make_permanent(symbol_at(collectable_entries.items[--collectable_entries.count]));
}

bool symbol_is_dynamic(value symbol)
{
    return symbol_entry_of(symbol)->dynamic;
}

const char *symbol_text(value symbol)
{
    return symbol_entry_of(symbol)->text;
}

size_t symbol_length(value symbol)
{
    return symbol_entry_of(symbol)->length;
}

int symbol_encoding(value symbol)
{
    return symbol_entry_of(symbol)->encoding;
}

static void grow_names(void)
{
    struct vector *larger = vector_new_empty((size_t)symbols_used * 2);
    if (names && !gc_move_vector(larger, names, 0)) {
        memcpy(larger->slots, names->slots, vector_capacity(names) * sizeof(value));
        gc_barrier_range(larger, larger->slots, vector_capacity(names) * sizeof(value));
    }
    names = larger;
}

value symbol_name(value symbol)
{
    uint32_t index = symbol_index(symbol);
    if (names && index < vector_capacity(names) && names->slots[index])
        return names->slots[index];
    volatile value kept_alive = symbol;
    if (!names || index >= vector_capacity(names))
        grow_names();
    value name = string_intern(symbol_text(symbol), (long)symbol_length(symbol), symbol_encoding(symbol));
    STORE(names, names->slots[symbol_index(kept_alive)], name);
    return name;
}

bool symbol_exists(value symbol)
{
    return symbol >> 8 < symbols_used && symbol_entry_of(symbol)->text;
}

void symbols_each(void (*callback)(value symbol, void *data), void *data)
{
    for (uint32_t index = 1; index < symbols_used; index++) {
        if (symbol_entries[index].text)
            callback(hand_out(index), data);
    }
}

static void push_symbol(value symbol, void *all)
{
    array_push(*(value *)all, symbol);
}

value symbol_all(void)
{
    value all = array_new(symbols_used);
    symbols_each(push_symbol, &all);
    return all;
}

void symbol_mark(uintptr_t word)
{
    if (is_symbol(word) && word >> 8 < symbols_used && symbol_entry_of(word)->collectable)
        symbol_entry_of(word)->marked = true;
}

static void free_entry(uint32_t index)
{
    struct symbol_entry *entry = &symbol_entries[index];
    remove_from_buckets(entry);
    free((char *)entry->text);
    *entry = (struct symbol_entry){.method_version = entry->method_version};
    if (names && index < vector_capacity(names))
        names->slots[index] = VALUE_FALSE;
    index_list_push(&free_entries, index);
}

void symbols_begin_sweep(void)
{
    unswept_count = collectable_entries.count;
}

bool symbols_sweep_further(void)
{
    for (int i = 0; i < SWEPT_AT_ONCE && unswept_count > 0; i++) {
        uint32_t *item = &collectable_entries.items[--unswept_count];
        struct symbol_entry *entry = &symbol_entries[*item];
        if (entry->collectable && entry->marked) {
            entry->marked = false;
            continue;
        }
        if (entry->collectable)
            free_entry(*item);
        *item = collectable_entries.items[--collectable_entries.count];
    }
    return unswept_count > 0;
}

void symbols_initialize(void)
{
    symbol_entries = gc_range_claim(&entry_range, SYMBOL_LIMIT * sizeof *symbol_entries);
    for (size_t i = 0; i < COUNT_OF(shards); i++)
        shards[i] = (struct shard){memory_allocate_zeroed(INITIAL_BUCKETS, sizeof(uint32_t)), INITIAL_BUCKETS - 1, 0};
    gc_add_root(&names);
    for (struct static_symbol *entry = static_symbols_start; entry < static_symbols_end; entry++) {
        if (entry->text)
            entry->symbol = intern(entry->text, strlen(entry->text), ENCODING_UTF_8, false);
    }
}
