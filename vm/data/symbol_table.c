/* Tables keyed by symbol. The entries are dense and in order; a large table has an open-addressed index after them,
 * in the same allocation. A removed entry keeps its place in both until the table next grows.
 *
 * This is not a word_table, because Ruby lists constants and class variables in the order of their definition, and
 * most of these tables are so small that they need no index. */
#include "vm/data/internal.h"

enum {
    LARGEST_UNINDEXED = 8, /* Two cache lines, which are as quick to search as an index. */
    SMALLEST_CAPACITY = 2,
};

static uint32_t *index_of(const struct symbol_table *table)
{
    return (uint32_t *)(table->entries + table->capacity);
}

static uint32_t first_bucket(const struct symbol_table *table, value name)
{
    return (uint32_t)((uint64_t)(symbol_index(name) * 0x9e3779b1U) * ((uint64_t)table->capacity * 2) >> 32);
}

static struct symbol_table_entry *find(const struct symbol_table *table, value name)
{
    if (table->capacity <= LARGEST_UNINDEXED) {
        for (uint32_t i = 0; i < table->used; i++) {
            if (table->entries[i].name == name)
                return &table->entries[i];
        }
        return NULL;
    }
    const uint32_t *index = index_of(table);
    for (uint32_t i = first_bucket(table, name); index[i]; i = (i + 1) & (table->capacity * 2 - 1)) {
        if (table->entries[index[i] - 1].name == name)
            return &table->entries[index[i] - 1];
    }
    return NULL;
}

static void append(struct symbol_table *table, struct symbol_table_entry entry)
{
    table->entries[table->used++] = entry;
    if (table->capacity <= LARGEST_UNINDEXED)
        return;
    uint32_t *index = index_of(table);
    uint32_t i = first_bucket(table, entry.name);
    while (index[i])
        i = (i + 1) & (table->capacity * 2 - 1);
    index[i] = table->used;
}

static void grow(struct symbol_table *table)
{
    size_t live = 0;
    SYMBOL_TABLE_EACH (table, entry)
        live++;
    uint32_t capacity = SMALLEST_CAPACITY;
    while (capacity <= live + live / 2)
        capacity *= 2;
    size_t index_size = capacity > LARGEST_UNINDEXED ? 2 * sizeof(uint32_t) : 0;
    struct symbol_table larger = {memory_allocate_zeroed(capacity, sizeof *table->entries + index_size), 0, capacity};
    SYMBOL_TABLE_EACH (table, entry)
        append(&larger, *entry);
    free(table->entries);
    *table = larger;
}

uintptr_t symbol_table_get(const struct symbol_table *table, value name)
{
    const struct symbol_table_entry *entry = find(table, name);
    return entry ? entry->content : 0;
}

void symbol_table_set(struct symbol_table *table, value name, uintptr_t content)
{
    struct symbol_table_entry *entry = find(table, name);
    if (entry) {
        entry->content = content;
        return;
    }
    symbol_make_permanent(name);
    if (table->used == table->capacity)
        grow(table);
    append(table, (struct symbol_table_entry){name, content});
}

uintptr_t symbol_table_remove(struct symbol_table *table, value name)
{
    struct symbol_table_entry *entry = find(table, name);
    if (!entry)
        return 0;
    uintptr_t content = entry->content;
    *entry = (struct symbol_table_entry){0};
    return content;
}

void symbol_table_free(struct symbol_table *table)
{
    free(table->entries);
    *table = (struct symbol_table){0};
}
