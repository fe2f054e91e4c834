/* Symbols are immediates, and serve as the names of methods, constants and variables. One interned from C or used as
 * such a name lives for ever; one made by symbol_from_string is collected when no value mentions it. */
#ifndef PRONG_VM_DATA_SYMBOL_H
#define PRONG_VM_DATA_SYMBOL_H

#include "vm/data/value.h"

struct static_symbol {
    value symbol;
    const char *text;
};

/* The symbol for a string literal, at the cost of one load: all of them are interned at boot. */
#define SYM(literal) \
    (__extension__({ \
        static struct static_symbol interned \
            __attribute__((section("prong_symbols"), used, aligned(16))) = {0, literal}; \
        interned.symbol; \
    }))

/* `text` is UTF-8. */
value symbol_intern(const char *text);
value symbol_intern_bytes(const char *bytes, size_t length, int encoding);
/* The string must be valid in its encoding. */
value symbol_from_string(value string);
/* The symbol if it exists already, else undefined. */
value symbol_find(value string);
void symbol_make_permanent(value symbol);
/* Whether symbol_from_string made it, in which case its text may be application data. */
bool symbol_is_dynamic(value symbol);

/* NUL-terminated, and valid for as long as the symbol lives. */
const char *symbol_text(value symbol);
size_t symbol_length(value symbol);
int symbol_encoding(value symbol);
/* The frozen string of Symbol#name. */
value symbol_name(value symbol);
/* An Array of every symbol. */
value symbol_all(void);

/* A table from symbols to words, in order of insertion. All zero is an empty table. The owner traces the contents. */
struct symbol_table {
    struct symbol_table_entry {
        value name; /* 0 where an entry was removed. */
        uintptr_t content;
    } * entries;
    uint32_t used;
    uint32_t capacity;
};

/* Returns 0 when there is no entry, so a content is never 0. */
uintptr_t symbol_table_get(const struct symbol_table *table, value name);
void symbol_table_set(struct symbol_table *table, value name, uintptr_t content);
uintptr_t symbol_table_remove(struct symbol_table *table, value name);
void symbol_table_free(struct symbol_table *table);

/* The body may not add to the table. */
#define SYMBOL_TABLE_EACH(table, entry) \
    for (struct symbol_table_entry *entry = (table)->entries, *entry##_end = entry ? entry + (table)->used : NULL; \
         entry != entry##_end; entry++) \
        if (entry->name)

struct symbol_entry {
    const char *text; /* NULL in a free entry. */
    uint32_t length;
    uint32_t hash;
    uint32_t method_version;  /* Changes whenever a method of this name does. */
    uint32_t method_watchers; /* The inline caches to clear then. */
    uint32_t constant_watchers;
    uint8_t encoding;
    bool dynamic;
    bool collectable;
    bool marked : 1;
    bool is_spared : 1; /* The last marking did not meet it: see symbols_delay_sweeping. */
};

extern struct symbol_entry *symbol_entries;

static inline uint32_t symbol_index(value symbol)
{
    return (uint32_t)(symbol >> 8);
}

static inline struct symbol_entry *symbol_entry_of(value symbol)
{
    return &symbol_entries[symbol_index(symbol)];
}

void symbols_initialize(void);
void symbol_mark(uintptr_t word);
/* From now on a symbol goes only when two markings in a row have missed it. An extension stores a symbol with no
 * barrier, taking it for an immediate that lives for ever, so one marking can miss a symbol that it moved meanwhile. */
void symbols_delay_sweeping(void);
void symbols_begin_sweep(void);
bool symbols_sweep_further(void);
void symbols_make_all_permanent(void);
/* These three allocate nothing. */
bool symbol_exists(value symbol);
value symbol_find_bytes(const char *bytes, size_t length, int encoding);
void symbols_each(void (*callback)(value symbol, void *data), void *data);

static inline value symbol_at(uintptr_t index)
{
    return index << 8 | SYMBOL_TAG;
}

#endif
