/* The table behind a Hash: finding, adding and removing entries, and growing. */
#include "vm/data/array.h"
#include "vm/data/class.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash_layout.h"
#include "vm/data/string.h"

enum {
    ENTRY_SLOTS = sizeof(struct hash_entry) / sizeof(value),
    /* Up to this many entries, a search in order beats an index. */
    LARGEST_UNINDEXED = 8,
    /* The first vector of a hash that started empty: it fills a cell of 128 bytes. */
    FIRST_CAPACITY = 5,
    /* Rebuilding a smaller table takes well under the collector's pause target. */
    SMALLEST_STEPPED = 8192,
    /* A successor is built during the last eighth of the insertions that fill its predecessor. At this many entries
     * and index slots for each, it is complete with time to spare. */
    STEPPED_FRACTION = 8,
    ENTRIES_PER_STEP = 32,
    SLOTS_CLEARED_PER_STEP = 1024,
    /* Three slots for each must fit a vector. */
    LARGEST_CAPACITY = 1 << 30,
};

/* An index slot is 0 while unused. Otherwise its low bits are an entry's position plus one, or all ones where an
 * entry was removed, and the rest are bits of the code, which save most visits to entries that do not match. */
struct probe {
    uint32_t *slots;
    uint32_t mask;
    uint32_t at;
    uint32_t tag;
};

static inline struct probe probe_start(const struct hash *hash, value code)
{
    /* A `hash` method may answer anything, such as multiples of 1,024; the golden ratio spreads those. */
    uint64_t spread = code * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t mask = (UINT32_C(1) << hash->header.extra) - 1;
    return (struct probe){(uint32_t *)hash->index->data, mask, (uint32_t)(spread >> (64 - hash->header.extra)),
                          (uint32_t)spread & ~mask};
}

/* The next position whose entry may have the probe's code, or -1. */
static inline long probe_next(struct probe *probe)
{
    for (uint32_t slot; (slot = probe->slots[probe->at]) != 0;) {
        probe->at = (probe->at + 1) & probe->mask;
        if ((slot ^ probe->tag) < probe->mask)
            return (long)(slot & probe->mask) - 1;
    }
    return -1;
}

static inline void index_add(struct hash *hash, value code, uint32_t position)
{
    struct probe probe = probe_start(hash, code);
    while (probe.slots[probe.at] != 0 && probe.slots[probe.at] != probe.mask)
        probe.at = (probe.at + 1) & probe.mask;
    probe.slots[probe.at] = probe.tag | (position + 1);
}

static void index_remove(struct hash *hash, value code, uint32_t position)
{
    struct probe probe = probe_start(hash, code);
    while (probe.slots[probe.at] != (probe.tag | (position + 1)))
        probe.at = (probe.at + 1) & probe.mask;
    probe.slots[probe.at] = probe.mask;
}

static size_t index_size(const struct hash *hash)
{
    return sizeof(uint32_t) << hash->header.extra;
}

/* Finding */

static inline __attribute__((always_inline)) value code_for(const struct hash *hash, value key)
{
    if (!is_heap(key))
        return hash_code_to_integer(keyed_hash_word(key));
    if (UNLIKELY(hash_has((value)hash, HASH_BY_IDENTITY)))
        return hash_code_to_integer(object_identity_hash(key));
    return hash_code_to_integer(header_of(key)->shape == SHAPE_STRING ? string_hash(key) : hash_code_of(key));
}

static inline bool matches_only_itself(const struct hash *hash, value key)
{
    return hash_key_is_unique(key) || hash_has((value)hash, HASH_BY_IDENTITY);
}

static inline long scan_for_identical(const struct hash *hash, value key)
{
    for (long position = 0; position < hash->used; position++) {
        if (hash_entries(hash)[position].key == key)
            return position;
    }
    return -1;
}

static inline long probe_for_identical(const struct hash *hash, value key, value code)
{
    struct probe probe = probe_start(hash, code);
    long position = probe_next(&probe);
    while (position >= 0 && hash_entries(hash)[position].key != key)
        position = probe_next(&probe);
    return position;
}

enum verdict {
    KEY_DIFFERS,
    KEY_MATCHES,
    TABLE_CHANGED,
};

static __attribute__((noinline)) enum verdict judge_by_eql(struct hash *hash, long position, value key)
{
    const struct vector *entries = hash->entries;
    value held = hash_entries(hash)[position].key;
    bool matches = values_eql(key, held);
    if (hash->entries != entries || hash_entries(hash)[position].key != held)
        return TABLE_CHANGED;
    return matches ? KEY_MATCHES : KEY_DIFFERS;
}

static inline enum verdict judge(struct hash *hash, long position, value key, value code)
{
    const struct hash_entry *entry = &hash_entries(hash)[position];
    if (entry->code != code)
        return KEY_DIFFERS;
    if (entry->key == key)
        return KEY_MATCHES;
    if (shape_of(key) == SHAPE_STRING && is_string(entry->key))
        return string_equal(key, entry->key) ? KEY_MATCHES : KEY_DIFFERS;
    return judge_by_eql(hash, position, key);
}

static __attribute__((noinline)) long search_by_equality(struct hash *hash, value key, value code)
{
    enum verdict verdict;
    long position;
    do {
        verdict = KEY_DIFFERS;
        position = -1;
        if (hash->index) {
            struct probe probe = probe_start(hash, code);
            while (verdict == KEY_DIFFERS && (position = probe_next(&probe)) >= 0)
                verdict = judge(hash, position, key, code);
        } else {
            while (verdict == KEY_DIFFERS && ++position < hash->used)
                verdict = judge(hash, position, key, code);
        }
    } while (UNLIKELY(verdict == TABLE_CHANGED));
    return verdict == KEY_MATCHES ? position : -1;
}

/* The first entry with this code, or -1. All but always, no other entry has it. */
static inline __attribute__((always_inline)) long find_code(const struct hash *hash, value code)
{
    const struct hash_entry *entries = hash_entries(hash);
    if (!hash->index) {
        for (long position = 0; position < hash->used; position++) {
            if (entries[position].code == code)
                return position;
        }
        return -1;
    }
    struct probe probe = probe_start(hash, code);
    long position = probe_next(&probe);
    while (position >= 0 && entries[position].code != code)
        position = probe_next(&probe);
    return position;
}

static inline __attribute__((always_inline)) long search(struct hash *hash, value key, value code)
{
    long position = hash->size > 0 ? find_code(hash, code) : -1;
    if (position < 0 || hash_entries(hash)[position].key == key)
        return position;
    if (matches_only_itself(hash, key))
        return hash->index ? probe_for_identical(hash, key, code) : scan_for_identical(hash, key);
    value held = hash_entries(hash)[position].key;
    if (shape_of(key) == SHAPE_STRING && is_string(held) && string_equal(key, held))
        return position;
    return search_by_equality(hash, key, code);
}

static inline __attribute__((always_inline)) long find_position(struct hash *hash, value key)
{
    if (!hash->index && (matches_only_itself(hash, key) || hash->size == 0))
        return scan_for_identical(hash, key);
    return search(hash, key, code_for(hash, key));
}

long hash_position(struct hash *hash, value key)
{
    return find_position(hash, key);
}

value hash_find(value hash, value key)
{
    long position = find_position(hash_of(hash), key);
    return position < 0 ? VALUE_UNDEFINED : hash_entries(hash_of(hash))[position].content;
}

value hash_get(value hash, value key)
{
    long position = find_position(hash_of(hash), key);
    if (position >= 0)
        return hash_entries(hash_of(hash))[position].content;
    return hash_default_for(hash, key);
}

/* Growing */

static inline struct hash *new_cell(uint32_t shape)
{
    struct hash *hash = object_cell_new(TYPE_HASH | HASH_HAS_TABLE, shape, sizeof *hash);
    hash->fallback = VALUE_NIL;
    return hash;
}

/* A successor clears its index a little at a time, so no long slice of collecting could hide beside that. */
static struct bytes *new_index(size_t size)
{
    struct bytes *index = gc_allocate_unfilled_leaf(sizeof *index + size);
    index->header = (struct header){.flags = TYPE_BYTES};
    return index;
}

/* Gives a hash that has no table an empty one. Its index, if it gets one, is for the caller to clear. */
static void allocate_table(struct hash *hash, long capacity)
{
    if (capacity > LARGEST_CAPACITY)
        error_raise(error_argument, "hash size too big");
    if (capacity > LARGEST_UNINDEXED) {
        hash->header.extra = (uint8_t)(65 - __builtin_clzl((unsigned long)capacity - 1));
        STORE(hash, hash->index, new_index(index_size(hash)));
    }
    STORE(hash, hash->entries, vector_new_empty((size_t)capacity * ENTRY_SLOTS));
    hash->capacity = (uint32_t)capacity;
}

static void take_table(struct hash *hash, const struct hash *donor)
{
    gc_barrier(hash);
    hash->header.extra = donor->header.extra;
    hash->entries = donor->entries;
    hash->index = donor->index;
    hash->successor = NULL;
    hash->size = donor->size;
    hash->used = donor->used;
    hash->first = donor->first;
    hash->capacity = donor->capacity;
}

/* There must be room. */
static inline __attribute__((always_inline)) void place(struct hash *hash, struct hash_entry entry)
{
    struct hash_entry *slot = &hash_entries(hash)[hash->used];
    gc_barrier_range(hash->entries, slot, sizeof entry);
    slot->code = entry.code;
    slot->key = entry.key;
    slot->content = entry.content;
    if (hash->index)
        index_add(hash, entry.code, hash->used);
    hash->used++;
    hash->size++;
}

static void copy_entries(struct hash *target, const struct hash *source, uint32_t start, uint32_t end)
{
    for (uint32_t position = start; position < end; position++) {
        if (hash_entries(source)[position].code)
            place(target, hash_entries(source)[position]);
    }
}

static long capacity_for(long count)
{
    if (count <= LARGEST_UNINDEXED)
        return count <= FIRST_CAPACITY ? FIRST_CAPACITY : LARGEST_UNINDEXED;
    return count > LARGEST_CAPACITY ? count : 1L << (64 - __builtin_clzl((unsigned long)count - 1));
}

/* A table that is sized in advance should take that many entries without starting on a successor. */
static long capacity_to_hold(long count)
{
    return count < SMALLEST_STEPPED || count > LARGEST_CAPACITY / 2 ? count
                                                                    : count + count / (STEPPED_FRACTION - 1) + 1;
}

static void rebuild(struct hash *hash, long capacity)
{
    /* On the C stack, which the collector scans, so that a failure to allocate leaves the hash as it was. */
    struct hash rebuilt = {0};
    allocate_table(&rebuilt, capacity);
    if (rebuilt.index)
        memset(rebuilt.index->data, 0, index_size(&rebuilt));
    copy_entries(&rebuilt, hash, hash->first, hash->used);
    take_table(hash, &rebuilt);
}

static void trace_successor(void *native, struct gc_visitor *visitor)
{
    hash_trace(&((struct hash_successor *)native)->table, visitor);
}

static const struct native_type successor_type = {.name = "Hash successor", .trace = trace_successor};

static struct hash_successor *new_successor(const struct hash *hash)
{
    struct hash table = {0};
    allocate_table(&table, capacity_for((long)hash->size + hash->capacity / 4));
    struct hash_successor *successor = native_new(VALUE_NIL, &successor_type, sizeof *successor);
    successor->table = table;
    gc_barrier(successor);
    return successor;
}

static void build_successor_further(struct hash *hash)
{
    if (!hash->successor)
        STORE(hash, hash->successor, new_successor(hash));
    struct hash_successor *successor = hash->successor;
    struct hash *table = &successor->table;
    if (successor->cleared < index_size(table) / sizeof(uint32_t)) {
        memset((uint32_t *)table->index->data + successor->cleared, 0, SLOTS_CLEARED_PER_STEP * sizeof(uint32_t));
        successor->cleared += SLOTS_CLEARED_PER_STEP;
        return;
    }
    uint32_t start = successor->progress;
    successor->progress = hash->used - start > ENTRIES_PER_STEP ? start + ENTRIES_PER_STEP : hash->used;
    copy_entries(table, hash, start, successor->progress);
    if (successor->progress == hash->used)
        take_table(hash, table);
}

/* Where the successor has its copy of the entry, or -1. */
static inline long position_in_successor(const struct hash *hash, long position)
{
    if (LIKELY(!hash->successor) || position >= hash->successor->progress)
        return -1;
    const struct hash_entry *entry = &hash_entries(hash)[position];
    struct probe probe = probe_start(&hash->successor->table, entry->code);
    for (long copy; (copy = probe_next(&probe)) >= 0;) {
        const struct hash_entry *candidate = &hash_entries(&hash->successor->table)[copy];
        if (candidate->key == entry->key && candidate->code == entry->code)
            return copy;
    }
    return -1;
}

void hash_reserve(struct hash *hash, long extra)
{
    if (extra > hash->capacity - hash->used && hash->iterations == 0)
        rebuild(hash, hash->size == 0 ? capacity_to_hold(extra) : capacity_for(hash->size + hash->size / 4 + extra));
}

void hash_shrink(struct hash *hash)
{
    if (hash->index && hash->size < hash->capacity / 8 && hash->iterations == 0 && !is_frozen((value)hash))
        rebuild(hash, capacity_for(2L * hash->size));
}

static __attribute__((noinline)) void grow_for_one(struct hash *hash)
{
    if (hash->capacity == 0) {
        allocate_table(hash, FIRST_CAPACITY);
        return;
    }
    if (hash->capacity >= SMALLEST_STEPPED && hash->capacity - hash->used < hash->capacity / STEPPED_FRACTION)
        build_successor_further(hash);
    if (hash->used == hash->capacity)
        rebuild(hash, capacity_for((long)hash->size + hash->size / 4 + 1));
}

/* Inlined, because an entry that is passed through memory stalls the load that follows its stores. */
static inline __attribute__((always_inline)) void append(struct hash *hash, struct hash_entry entry)
{
    if (UNLIKELY(hash->used == hash->capacity || hash->capacity >= SMALLEST_STEPPED))
        grow_for_one(hash);
    place(hash, entry);
}

/* Adds an entry whose key is known to be absent. */
static void hash_append(struct hash *hash, struct hash_entry entry)
{
    append(hash, entry);
}

/* Changing */

static __attribute__((noinline)) void store_in_successor(struct hash *hash, long position, value content)
{
    long copy = position_in_successor(hash, position);
    if (copy >= 0)
        STORE(hash->successor->table.entries, hash_entries(&hash->successor->table)[copy].content, content);
}

static inline void store_at(struct hash *hash, long position, value content)
{
    if (UNLIKELY(hash->successor))
        store_in_successor(hash, position, content);
    STORE(hash->entries, hash_entries(hash)[position].content, content);
}

void hash_store_at(struct hash *hash, long position, value content)
{
    store_at(hash, position, content);
}

void hash_remove_at(struct hash *hash, long position)
{
    long copy = position_in_successor(hash, position);
    if (UNLIKELY(copy >= 0))
        hash_remove_at(&hash->successor->table, copy);
    struct hash_entry *entries = hash_entries(hash);
    if (hash->index)
        index_remove(hash, entries[position].code, (uint32_t)position);
    entries[position] = (struct hash_entry){.key = VALUE_UNDEFINED};
    hash->size--;
    while (hash->first < hash->used && !entries[hash->first].code)
        hash->first++;
    if (hash->index)
        return;
    while (hash->used > 0 && !entries[hash->used - 1].code)
        hash->used--;
    if (hash->used == 0)
        hash->first = 0;
}

static inline void check_may_add(const struct hash *hash)
{
    if (UNLIKELY(hash->iterations > 0))
        error_raise(error_runtime, "can't add a new key into hash during iteration");
}

static void add_absent(struct hash *hash, value code, value key, value content)
{
    check_may_add(hash);
    if (!is_frozen(key) && is_string(key) && !hash_has((value)hash, HASH_BY_IDENTITY) && class_of(key) == class_string)
        key = string_frozen(key);
    append(hash, (struct hash_entry){code, key, content});
}

static inline __attribute__((always_inline)) void set_with_code(struct hash *hash, value code, value key, value content)
{
    long position = search(hash, key, code);
    if (position >= 0)
        store_at(hash, position, content);
    else
        add_absent(hash, code, key, content);
}

void hash_set(value hash, value key, value content)
{
    object_check_frozen(hash);
    set_with_code(hash_of(hash), code_for(hash_of(hash), key), key, content);
}

bool hash_add_member(value self, value key)
{
    struct hash *hash = hash_of(self);
    value code = code_for(hash, key);
    if (search(hash, key, code) >= 0)
        return false;
    check_may_add(hash);
    append(hash, (struct hash_entry){code, key, VALUE_TRUE});
    return true;
}

value hash_delete(value self, value key)
{
    struct hash *hash = hash_of(self);
    object_check_frozen(self);
    long position = find_position(hash, key);
    if (position < 0)
        return VALUE_UNDEFINED;
    value content = hash_entries(hash)[position].content;
    hash_remove_at(hash, position);
    return content;
}

void hash_clear(value hash)
{
    object_check_frozen(hash);
    take_table(hash_of(hash), &(struct hash){0});
}

void hash_recode(value self, bool by_identity)
{
    struct hash *recoded = hash_of(hash_new(hash_size(self)));
    hash_set_flag((value)recoded, HASH_BY_IDENTITY, by_identity);
    value key, content;
    for (long cursor = 0; hash_next(self, &cursor, &key, &content);) {
        struct hash_entry entry = {code_for(recoded, key), key, content};
        long position = search(recoded, key, entry.code);
        if (position >= 0)
            hash_store_at(recoded, position, content);
        else
            hash_append(recoded, entry);
    }
    take_table(hash_of(self), recoded);
    hash_set_flag(self, HASH_BY_IDENTITY, by_identity);
}

/* Making */

value hash_allocate(value klass)
{
    return (value)new_cell(shape_for_class(klass));
}

value hash_new(long capacity)
{
    struct hash *hash = new_cell(SHAPE_HASH);
    if (capacity > 0)
        allocate_table(hash, capacity_to_hold(capacity));
    if (hash->index)
        memset(hash->index->data, 0, index_size(hash));
    return (value)hash;
}

value hash_new_like(value model, long capacity)
{
    value hash = hash_new(capacity);
    hash_set_flag(hash, HASH_BY_IDENTITY, hash_has(model, HASH_BY_IDENTITY));
    return hash;
}

value hash_new_by_identity(void)
{
    value hash = hash_new(0);
    hash_set_flag(hash, HASH_BY_IDENTITY, true);
    return hash;
}

value hash_from_pairs(long count, const value *keys_and_values)
{
    struct hash *hash = hash_of(hash_new(count / 2));
    for (long i = 0; i < count; i += 2) {
        value code = code_for(hash, keys_and_values[i]);
        set_with_code(hash, code, keys_and_values[i], keys_and_values[i + 1]);
    }
    return (value)hash;
}

/* Gives `copy`, which has no table, one like that of `source`. */
static void duplicate_table(struct hash *copy, const struct hash *source)
{
    /* A copy is usually made to be added to, so it gets all the entries that its index has room for. */
    allocate_table(copy, capacity_for(source->capacity));
    memcpy(hash_entries(copy), hash_entries(source), source->used * sizeof(struct hash_entry));
    gc_barrier_range(copy->entries, hash_entries(copy), source->used * sizeof(struct hash_entry));
    if (copy->index)
        memcpy(copy->index->data, source->index->data, index_size(source));
    copy->size = source->size;
    copy->used = source->used;
    copy->first = source->first;
}

static bool is_sparse(const struct hash *hash)
{
    return hash->size < hash->capacity / 4;
}

/* Gives `target` a copy of the entries of `source`, and its way of comparing. */
static void hash_copy_table(struct hash *target, const struct hash *source)
{
    struct hash copy = {0};
    hash_set_flag((value)target, HASH_BY_IDENTITY, hash_has((value)source, HASH_BY_IDENTITY));
    if (source->size > 0 && is_sparse(source)) {
        take_table(&copy, source);
        rebuild(&copy, capacity_for(source->size));
    } else if (source->size > 0) {
        duplicate_table(&copy, source);
    }
    take_table(target, &copy);
}

void hash_update(value self, value other)
{
    struct hash *hash = hash_of(self);
    const struct hash *source = hash_of(other);
    bool codes_agree = hash_has(self, HASH_BY_IDENTITY) == hash_has(other, HASH_BY_IDENTITY);
    object_check_frozen(self);
    if (hash->capacity == 0 && hash->iterations == 0 && codes_agree) {
        hash_copy_table(hash, source);
        return;
    }
    for (long position = 0; (position = hash_seek(source, position)) >= 0; position++) {
        struct hash_entry entry = hash_entries(source)[position];
        if (!codes_agree)
            entry.code = code_for(hash, entry.key);
        set_with_code(hash, entry.code, entry.key, entry.content);
    }
}

value hash_copy(value hash)
{
    struct hash *copy = new_cell(SHAPE_HASH);
    const struct hash *source = hash_of(hash);
    if (source->size > 0 && !is_sparse(source) && !hash_has(hash, HASH_BY_IDENTITY))
        duplicate_table(copy, source);
    else
        hash_copy_table(copy, source);
    return (value)copy;
}

long hash_size(value hash)
{
    return hash_of(hash)->size;
}

bool hash_next(value self, long *cursor, value *key, value *content)
{
    const struct hash *hash = hash_of(self);
    long position = hash_seek(hash, *cursor);
    if (position < 0)
        return false;
    *key = hash_entries(hash)[position].key;
    *content = hash_entries(hash)[position].content;
    *cursor = position + 1;
    return true;
}

value hash_column(value self, bool of_keys)
{
    const struct hash *hash = hash_of(self);
    struct array *result = array_of(array_new(hash->size));
    value *output = result->items;
    for (uint32_t position = hash->first, end = hash->used; position < end; position++) {
        const struct hash_entry *entry = &hash_entries(hash)[position];
        if (entry->code)
            *output++ = of_keys ? entry->key : entry->content;
    }
    result->length = hash->size;
    return (value)result;
}

value hash_keys(value hash)
{
    return hash_column(hash, true);
}

void hash_set_fallback(value hash, value fallback, bool is_default_proc)
{
    hash_set_flag(hash, HASH_DEFAULT_PROC, is_default_proc);
    STORE(hash, hash_of(hash)->fallback, fallback);
}

void hash_check_not_iterating(value hash, const char *complaint)
{
    object_check_frozen(hash);
    if (hash_of(hash)->iterations > 0)
        error_raise(error_runtime, "%s", complaint);
}

void hash_replace(value hash, value source)
{
    hash_copy_table(hash_of(hash), hash_of(source));
    hash_set_fallback(hash, hash_of(source)->fallback, hash_has(source, HASH_DEFAULT_PROC));
}

value hash_duplicate(value hash)
{
    if (header_of(hash)->shape == SHAPE_HASH && is_nil(hash_of(hash)->fallback))
        return hash_copy(hash);
    value copy = hash_allocate(class_of(hash));
    hash_replace(copy, hash);
    return copy;
}

void hash_trace(void *cell, struct gc_visitor *visitor)
{
    struct hash *hash = cell;
    gc_visit(visitor, &hash->entries);
    gc_visit(visitor, &hash->index);
    gc_visit(visitor, &hash->fallback);
    gc_visit(visitor, &hash->successor);
}
