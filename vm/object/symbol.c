/* The table of all symbols. A collectable one is marked when a major collection meets its immediate. */
#include "vm/core/string/encoding.h"
#include "vm/object/internal.h"

enum {
    SYMBOL_LIMIT = 1 << 25,
    INITIAL_BUCKETS = 8192, /* Enough for the core library. */
};

struct index_list {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

struct symbol_entry *symbol_entries;
static uint32_t symbols_used = 1;
static uint32_t *buckets;
static size_t bucket_count;
static struct index_list free_entries;
static struct index_list collectable_entries;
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

/* ASCII text is one symbol whatever its encoding. */
static struct symbol_entry describe(const char *text, size_t length, int encoding)
{
    if (encoding_skip_ascii(text, text + length) == text + length &&
        (encoding <= ENCODING_US_ASCII || encoding_is_ascii_compatible(encoding)))
        encoding = ENCODING_US_ASCII;
    if (length > UINT32_MAX)
        error_raise(error_argument, "symbol too long");
    return (struct symbol_entry){text, (uint32_t)length, (uint32_t)digest_bytes(text, length), .encoding = encoding};
}

static uint32_t *find_bucket(const struct symbol_entry *key)
{
    for (size_t i = key->hash;; i++) {
        uint32_t *bucket = &buckets[i & (bucket_count - 1)];
        const struct symbol_entry *entry = &symbol_entries[*bucket];
        if (!*bucket || (entry->hash == key->hash && entry->length == key->length && entry->encoding == key->encoding &&
                         memcmp(entry->text, key->text, key->length) == 0))
            return bucket;
    }
}

static void rebuild_buckets(size_t count)
{
    uint32_t *fresh = memory_allocate_zeroed(count, sizeof *fresh);
    free(buckets);
    buckets = fresh;
    bucket_count = count;
    for (uint32_t index = 1; index < symbols_used; index++) {
        if (symbol_entries[index].text)
            *find_bucket(&symbol_entries[index]) = index;
    }
}

static void remove_from_buckets(const struct symbol_entry *entry)
{
    size_t mask = bucket_count - 1;
    size_t hole = (size_t)(find_bucket(entry) - buckets);
    for (size_t i = (hole + 1) & mask; buckets[i]; i = (i + 1) & mask) {
        if (((i - symbol_entries[buckets[i]].hash) & mask) >= ((i - hole) & mask)) {
            buckets[hole] = buckets[i];
            hole = i;
        }
    }
    buckets[hole] = 0;
}

static value add(struct symbol_entry entry, bool copy_text)
{
    if (symbols_used == SYMBOL_LIMIT && free_entries.count == 0)
        error_raise(error_runtime, "symbol table overflow");
    if ((size_t)symbols_used * 2 > bucket_count)
        rebuild_buckets(bucket_count * 2);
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
    return index ? symbol_at(index) : VALUE_UNDEFINED;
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
        return symbol_at(index);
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

value symbol_name(value symbol)
{
    uint32_t index = symbol_index(symbol);
    if (names && index < vector_capacity(names) && names->slots[index])
        return names->slots[index];
    volatile value kept_alive = symbol;
    if (!names || index >= vector_capacity(names)) {
        struct vector *larger = vector_new((size_t)symbols_used * 2);
        if (names)
            memcpy(larger->slots, names->slots, vector_capacity(names) * sizeof(value));
        names = larger;
    }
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
            callback(symbol_at(index), data);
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

void symbols_sweep(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < collectable_entries.count; i++) {
        uint32_t index = collectable_entries.items[i];
        struct symbol_entry *entry = &symbol_entries[index];
        if (!entry->collectable)
            continue;
        if (entry->marked) {
            entry->marked = false;
            collectable_entries.items[kept++] = index;
            continue;
        }
        remove_from_buckets(entry);
        free((char *)entry->text);
        *entry = (struct symbol_entry){.method_version = entry->method_version};
        if (names && index < vector_capacity(names))
            names->slots[index] = VALUE_FALSE;
        index_list_push(&free_entries, index);
    }
    collectable_entries.count = kept;
}

void symbols_initialize(void)
{
    symbol_entries = memory_reserve(SYMBOL_LIMIT * sizeof *symbol_entries);
    rebuild_buckets(INITIAL_BUCKETS);
    gc_add_root(&names);
    for (struct static_symbol *entry = static_symbols_start; entry < static_symbols_end; entry++) {
        if (entry->text)
            entry->symbol = intern(entry->text, strlen(entry->text), ENCODING_UTF_8, false);
    }
}
