/* The table of all symbols. A collectable one is marked when a major collection meets its immediate. */
#include "gc/range.h"
#include "vm/base/pile.h"
#include "vm/base/word_table.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"
#include "vm/data/internal.h"

enum {
    SYMBOL_LIMIT = 1 << 25,
    SWEPT_AT_ONCE = 64,
};

struct symbol_entry *symbol_entries;
static struct gc_range entry_range;
static uint32_t symbols_used = 1;
/* From each symbol's index to the hash of its text. */
static struct word_table_shards by_text;
static struct pile free_entries;
static struct pile collectable_entries;
/* The collector has yet to sweep so many of those, from the start. */
static size_t unswept_count;
static bool delays_sweeping;
/* Symbol#name by index. A vector, so that a minor collection looks only at what changed. */
static struct vector *names;

extern struct static_symbol static_symbols_start[] __asm__("__start_prong_symbols");
extern struct static_symbol static_symbols_end[] __asm__("__stop_prong_symbols");

static void push_index(struct pile *indexes, uint32_t index)
{
    uint32_t *place = pile_add(indexes, sizeof index);
    if (!place)
        vm_panic("out of memory for symbols");
    *place = index;
}

static uint32_t pop_index(struct pile *indexes)
{
    return *(uint32_t *)pile_take(indexes, sizeof(uint32_t));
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

static uint32_t hash_of_slot(const struct word_table_entry *slot)
{
    return (uint32_t)slot->content;
}

static inline bool has_same_text(const struct word_table_entry *slot, const void *wanted)
{
    const struct symbol_entry *key = wanted;
    const struct symbol_entry *entry = &symbol_entries[slot->key];
    return slot->content == key->hash && entry->length == key->length && entry->encoding == key->encoding &&
           memcmp(entry->text, key->text, key->length) == 0;
}

static inline struct word_table_entry *find_slot(const struct symbol_entry *key)
{
    return word_table_find(word_table_shard(&by_text, key->hash), key->hash, has_same_text, key);
}

/* 0 if there is no such symbol. */
static uint32_t find_index(const struct symbol_entry *key)
{
    const struct word_table_entry *slot = find_slot(key);
    return slot ? (uint32_t)slot->key : 0;
}

static value add(struct symbol_entry entry, bool copy_text)
{
    if (symbols_used == SYMBOL_LIMIT && free_entries.count == 0)
        error_raise(error_runtime, "symbol table overflow");
    if (free_entries.count == 0 && !gc_range_extend(&entry_range, (symbols_used + 1) * sizeof *symbol_entries))
        error_raise_no_memory();
    struct word_table *table = word_table_shard(&by_text, entry.hash);
    if (!word_table_reserve(table, hash_of_slot))
        error_raise_no_memory();
    if (copy_text) {
        char *text = memory_allocate((size_t)entry.length + 1);
        memcpy(text, entry.text, entry.length);
        text[entry.length] = '\0';
        entry.text = text;
    }
    uint32_t index = free_entries.count > 0 ? pop_index(&free_entries) : symbols_used++;
    entry.method_version = symbol_entries[index].method_version + 1;
    symbol_entries[index] = entry;
    word_table_add(table, entry.hash, (struct word_table_entry){index, entry.hash});
    return symbol_at(index);
}

static value intern(const char *text, size_t length, int encoding, bool copy_text)
{
    struct symbol_entry key = describe(length ? text : "", length, encoding);
    uint32_t index = find_index(&key);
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
    uint32_t index = find_index(&key);
    return index ? hand_out(index) : VALUE_UNDEFINED;
}

value symbol_find(value string)
{
    return symbol_find_bytes(string_bytes(string), (size_t)string_length(string), string_encoding(string));
}

value symbol_from_string(value string)
{
    struct symbol_entry key = describe_string(string);
    uint32_t index = find_index(&key);
    if (index)
        return hand_out(index);
    key.dynamic = true;
    key.collectable = true;
    /* Volatile, so that the collector finds the immediate and not just its index. */
    volatile value symbol = add(key, true);
    push_index(&collectable_entries, symbol_index(symbol));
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
        symbol_make_permanent(symbol_at(pop_index(&collectable_entries)));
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
    word_table_remove(word_table_shard(&by_text, entry->hash), find_slot(entry), hash_of_slot);
    free((char *)entry->text);
    *entry = (struct symbol_entry){.method_version = entry->method_version};
    if (names && index < vector_capacity(names))
        names->slots[index] = VALUE_FALSE;
    push_index(&free_entries, index);
}

void symbols_delay_sweeping(void)
{
    delays_sweeping = true;
}

void symbols_begin_sweep(void)
{
    unswept_count = collectable_entries.count;
}

bool symbols_sweep_further(void)
{
    for (int i = 0; i < SWEPT_AT_ONCE && unswept_count > 0; i++) {
        uint32_t *item = (uint32_t *)collectable_entries.items + --unswept_count;
        struct symbol_entry *entry = &symbol_entries[*item];
        if (entry->collectable && (entry->marked || (delays_sweeping && !entry->is_spared))) {
            entry->is_spared = !entry->marked;
            entry->marked = false;
            continue;
        }
        if (entry->collectable)
            free_entry(*item);
        *item = pop_index(&collectable_entries);
    }
    return unswept_count > 0;
}

void symbols_initialize(void)
{
    symbol_entries = gc_range_claim(&entry_range, SYMBOL_LIMIT * sizeof *symbol_entries);
    gc_add_root(&names);
    /* Extensions write the ID of an operator of one character as that character, so those symbols have its code. */
    for (unsigned char character = 1; character <= SCHAR_MAX; character++)
        symbol_intern_bytes((char *)&character, 1, ENCODING_US_ASCII);
    for (struct static_symbol *entry = static_symbols_start; entry < static_symbols_end; entry++) {
        if (entry->text)
            entry->symbol = intern(entry->text, strlen(entry->text), ENCODING_UTF_8, false);
    }
}
