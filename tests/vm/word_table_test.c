/* The table of words, against a plain array, under seeded random changes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>

#include "gc/gc.h"
#include "vm/base/word_table.h"

enum {
    KEYS = 200,
    SEEDS = 10,
    STEPS = 4000,
    STEPS_PER_PHASE = 1000,
};

/* This program has no collector. It notes what the table would tell one. */
static size_t largest_allocation;

void gc_account_external(size_t bytes)
{
    if (bytes > largest_allocation)
        largest_allocation = bytes;
}

static uint32_t scattered(uintptr_t key)
{
    return (uint32_t)(key * 0x9e3779b97f4a7c15 >> 32);
}

static uint32_t all_alike(uintptr_t key)
{
    return 0;
}

/* Every run of entries starts in the last few slots, and wraps round to the first. */
static uint32_t near_the_end(uintptr_t key)
{
    return UINT32_MAX - key % 5;
}

static uint32_t (*hash_key)(uintptr_t key);

static uint32_t hash_of_entry(const struct word_table_entry *entry)
{
    return hash_key(entry->key);
}

static bool has_key(const struct word_table_entry *entry, const void *key)
{
    return entry->key == *(const uintptr_t *)key;
}

static struct word_table_entry *find(const struct word_table *table, uintptr_t key)
{
    return word_table_find(table, hash_key(key), has_key, &key);
}

static void add(struct word_table *table, uintptr_t key, uintptr_t content)
{
    assert_true(word_table_reserve(table, hash_of_entry));
    word_table_add(table, hash_key(key), (struct word_table_entry){key, content});
}

/* The model has each key's content, or 0 if the key is absent. */
static void assert_same(const struct word_table *table, const uintptr_t *model)
{
    uint32_t count = 0;
    for (uintptr_t key = 1; key <= KEYS; key++) {
        const struct word_table_entry *entry = find(table, key);
        assert_int_equal(entry ? entry->content : 0, model[key]);
        count += model[key] != 0;
    }
    assert_int_equal(table->count, count);
}

/* Phases that mostly add take turns with phases that mostly remove. */
static void change_at_random(unsigned seed)
{
    struct word_table table = {0};
    uintptr_t model[KEYS + 1] = {0};
    for (uintptr_t step = 1; step <= STEPS; step++) {
        uintptr_t key = 1 + rand_r(&seed) % KEYS;
        bool adds = rand_r(&seed) % 10 < (step / STEPS_PER_PHASE % 2 ? 1 : 9);
        struct word_table_entry *entry = find(&table, key);
        assert_int_equal(entry ? entry->content : 0, model[key]);
        if (entry)
            word_table_remove(&table, entry, hash_of_entry);
        if (adds)
            add(&table, key, step);
        model[key] = adds ? step : 0;
        if (step % 50 == 0)
            assert_same(&table, model);
    }
    word_table_free(&table);
    assert_same(&table, (uintptr_t[KEYS + 1]){0});
}

static void agrees_with_an_array_whatever_the_hash(void **state)
{
    uint32_t (*const hashes[])(uintptr_t key) = {scattered, all_alike, near_the_end};
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        hash_key = hashes[i];
        for (unsigned seed = 1; seed <= SEEDS; seed++)
            change_at_random(seed);
    }
}

static void keeps_equal_keys_side_by_side(void **state)
{
    hash_key = scattered;
    struct word_table table = {0};
    for (int bit = 0; bit < 30; bit++)
        add(&table, 7, (uintptr_t)1 << bit);
    uintptr_t seen = 0;
    for (struct word_table_entry *entry; (entry = find(&table, 7));) {
        seen += entry->content;
        word_table_remove(&table, entry, hash_of_entry);
    }
    assert_int_equal(seen, (1 << 30) - 1);
    word_table_free(&table);
}

static void finds_in_memory_that_cannot_be_written(void **state)
{
    hash_key = scattered;
    struct word_table table = {0};
    uintptr_t model[KEYS + 1] = {0};
    for (uintptr_t key = 1; key <= KEYS; key += 2) {
        model[key] = key;
        add(&table, key, key);
    }
    size_t slots_size = table.capacity * sizeof *table.slots;
    size_t size = sizeof table + slots_size;
    struct word_table *sealed = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(sealed, MAP_FAILED);
    *sealed = table;
    sealed->slots = memcpy(sealed + 1, table.slots, slots_size);
    assert_int_equal(mprotect(sealed, size, PROT_READ), 0);
    assert_same(sealed, model);
    munmap(sealed, size);
    word_table_free(&table);
}

static void a_million_entries_in_shards_grow_in_small_steps(void **state)
{
    static struct word_table_shards shards;
    const uintptr_t million = 1000000;
    hash_key = scattered;
    largest_allocation = 0;
    for (uintptr_t key = 1; key <= million; key++)
        add(word_table_shard(&shards, scattered(key)), key, ~key);
    assert_in_range(largest_allocation, 1, 64 * 1024);
    for (uintptr_t key = 1; key <= million; key++)
        assert_int_equal(find(word_table_shard(&shards, scattered(key)), key)->content, ~key);
    for (size_t i = 0; i < COUNT_OF(shards.tables); i++)
        word_table_free(&shards.tables[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array_whatever_the_hash),
        cmocka_unit_test(keeps_equal_keys_side_by_side),
        cmocka_unit_test(finds_in_memory_that_cannot_be_written),
        cmocka_unit_test(a_million_entries_in_shards_grow_in_small_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
