/* Adding to a table of words, growing it, and removing from it. */
#include "vm/base/word_table.h"
#include "gc/gc.h"

enum {
    FIRST_CAPACITY = 8, /* Two cache lines. */
};

void word_table_add(struct word_table *table, uint32_t hash, struct word_table_entry entry)
{
    uint32_t mask = table->capacity - 1;
    uint32_t slot = hash & mask;
    while (table->slots[slot].key)
        slot = (slot + 1) & mask;
    table->slots[slot] = entry;
    table->count++;
}

bool word_table_reserve(struct word_table *table, word_table_hasher *hash_of)
{
    /* Searches grow long quickly once two thirds of the slots are in use. */
    if ((uint64_t)table->count * 3 < (uint64_t)table->capacity * 2)
        return true;
    if (table->capacity > UINT32_MAX / 2)
        return false;
    struct word_table larger = {.capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    gc_account_external(larger.capacity * sizeof *larger.slots);
    for (uint32_t slot = 0; slot < table->capacity; slot++) {
        if (table->slots[slot].key)
            word_table_add(&larger, hash_of(&table->slots[slot]), table->slots[slot]);
    }
    free(table->slots);
    *table = larger;
    return true;
}

/* A search stops at an unused slot, so each later entry whose search would pass over the hole is moved back into it. */
void word_table_remove(struct word_table *table, struct word_table_entry *entry, word_table_hasher *hash_of)
{
    struct word_table_entry *slots = table->slots;
    uint32_t mask = table->capacity - 1;
    uint32_t hole = (uint32_t)(entry - slots);
    for (uint32_t slot = (hole + 1) & mask; slots[slot].key; slot = (slot + 1) & mask) {
        if (((slot - hash_of(&slots[slot])) & mask) >= ((slot - hole) & mask)) {
            slots[hole] = slots[slot];
            hole = slot;
        }
    }
    slots[hole] = (struct word_table_entry){0};
    table->count--;
}

void word_table_free(struct word_table *table)
{
    free(table->slots);
    *table = (struct word_table){0};
}
