/* st_table: a table of words in C memory, in order of insertion. It needs no GVL, and has no lock of its own.
 *
 * Entries lie in an array, where deleting one leaves a hole. An index, at most half full, is probed linearly. A
 * callback may change the table, so whoever calls one finds its place again by the entry's serial number. */
#include "vm/capi/table.h"

#include "vm/capi/internal.h"

enum {
    SMALLEST_CAPACITY = 8
};

struct entry {
    size_t code; /* 0 in a hole. */
    size_t serial;
    uintptr_t key;
    uintptr_t content;
};

/* Extensions read `type` and `count` for themselves. */
struct table {
    size_t last_serial;
    const struct table_type *type;
    size_t count;
    size_t capacity; /* 0 or a power of two. */
    size_t first;    /* Everything before it is a hole. */
    size_t used;
    struct entry *entries; /* The index follows them. Each of its slots is a position plus one, or 0. */
};

typedef int (*visit_function)(uintptr_t key, uintptr_t content, uintptr_t data, int error);
typedef int (*update_function)(uintptr_t *key, uintptr_t *content, uintptr_t data, int exists);

static void *allocate_zeroed(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        vm_panic("no memory for an extension's table");
    return memory;
}

static size_t storage_size(size_t capacity)
{
    return capacity * (sizeof(struct entry) + 2 * sizeof(size_t));
}

static size_t *index_slot(const struct table *table, size_t probe)
{
    return (size_t *)(table->entries + table->capacity) + (probe & (2 * table->capacity - 1));
}

/* An extension's hash function may leave the low bits alike, as an address does. */
static size_t code_of(const struct table *table, uintptr_t key)
{
    size_t code = table->type->hash(key) * 0x9e3779b97f4a7c15;
    return (code ^ code >> 32) | (size_t)1 << 63;
}

static struct entry *find(const struct table *table, uintptr_t key, size_t code)
{
    for (size_t probe = code; table->count > 0 && *index_slot(table, probe); probe++) {
        struct entry *entry = &table->entries[*index_slot(table, probe) - 1];
        if (entry->code != code)
            continue;
        size_t last_serial = table->last_serial;
        bool is_equal = entry->key == key || table->type->compare(key, entry->key) == 0;
        if (table->last_serial != last_serial)
            probe = code - 1; /* The comparison added to the table, which may have moved. */
        else if (is_equal && entry->code)
            return entry;
    }
    return NULL;
}

static void append(struct table *table, struct entry entry)
{
    size_t probe = entry.code;
    while (*index_slot(table, probe))
        probe++;
    table->entries[table->used++] = entry;
    *index_slot(table, probe) = table->used;
}

/* Gives the table new storage for that many entries, and copies its own there. The old storage is left alone. */
static void move_entries(struct table *table, size_t wanted)
{
    struct table old = *table;
    for (table->capacity = SMALLEST_CAPACITY; table->capacity < wanted;)
        table->capacity *= 2;
    table->entries = allocate_zeroed(storage_size(table->capacity));
    table->first = table->used = 0;
    for (size_t i = old.first; i < old.used; i++) {
        if (old.entries[i].code)
            append(table, old.entries[i]);
    }
}

static void add(struct table *table, uintptr_t key, uintptr_t content, size_t code)
{
    if (table->used == table->capacity) {
        struct entry *old = table->entries;
        move_entries(table, 2 * table->count);
        free(old);
    }
    append(table, (struct entry){code, ++table->last_serial, key, content});
    table->count++;
}

static void erase(struct table *table, struct entry *entry)
{
    entry->code = 0;
    table->count--;
    while (table->first < table->used && !table->entries[table->first].code)
        table->first++;
}

/* The position of the first entry or hole with at least that serial number. `guess` is where it was. */
static size_t position_of(const struct table *table, size_t serial, size_t guess)
{
    if (guess < table->used && table->entries[guess].serial == serial)
        return guess;
    size_t low = 0;
    for (size_t high = table->used; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->entries[middle].serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct entry *entry_if_kept(const struct table *table, size_t serial, size_t guess)
{
    size_t position = position_of(table, serial, guess);
    bool is_kept = position < table->used && table->entries[position].serial == serial && table->entries[position].code;
    return is_kept ? &table->entries[position] : NULL;
}

/* Making and freeing */

CAPI struct table *rb_st_init_table(const struct table_type *type)
{
    struct table *table = allocate_zeroed(sizeof *table);
    table->type = type;
    return table;
}

CAPI struct table *rb_st_init_table_with_size(const struct table_type *type, size_t size)
{
    if (size > UINT32_MAX)
        error_raise(error_runtime, "st_table too big");
    struct table *table = rb_st_init_table(type);
    if (size > 0)
        move_entries(table, size);
    return table;
}

CAPI struct table *rb_st_copy(const struct table *table)
{
    struct table *copy = rb_st_init_table(table->type);
    *copy = *table;
    move_entries(copy, copy->count);
    return copy;
}

CAPI void rb_st_clear(struct table *table)
{
    free(table->entries);
    *table = (struct table){.last_serial = table->last_serial + 1, .type = table->type};
}

CAPI void rb_st_free_table(struct table *table)
{
    free(table->entries);
    free(table);
}

CAPI size_t rb_st_table_size(const struct table *table)
{
    return table->count;
}

CAPI size_t rb_st_memsize(const struct table *table)
{
    return sizeof *table + storage_size(table->capacity);
}

/* One entry */

static bool read_entry(const struct entry *entry, uintptr_t *key, uintptr_t *content)
{
    if (entry && key)
        *key = entry->key;
    if (entry && content)
        *content = entry->content;
    return entry != NULL;
}

CAPI int rb_st_lookup(const struct table *table, uintptr_t key, uintptr_t *content)
{
    return read_entry(find(table, key, code_of(table, key)), NULL, content);
}

CAPI int rb_st_get_key(const struct table *table, uintptr_t key, uintptr_t *found)
{
    return read_entry(find(table, key, code_of(table, key)), found, NULL);
}

CAPI int rb_st_insert2(struct table *table, uintptr_t key, uintptr_t content, uintptr_t (*copy_key)(uintptr_t))
{
    size_t code = code_of(table, key);
    struct entry *entry = find(table, key, code);
    if (entry)
        entry->content = content;
    else
        add(table, copy_key ? copy_key(key) : key, content, code);
    return entry != NULL;
}

CAPI int rb_st_insert(struct table *table, uintptr_t key, uintptr_t content)
{
    return rb_st_insert2(table, key, content, NULL);
}

CAPI void rb_st_add_direct(struct table *table, uintptr_t key, uintptr_t content)
{
    add(table, key, content, code_of(table, key));
}

static bool take(struct table *table, struct entry *entry, uintptr_t *key, uintptr_t *content)
{
    if (read_entry(entry, key, content))
        erase(table, entry);
    else if (content)
        *content = 0;
    return entry != NULL;
}

CAPI int rb_st_delete(struct table *table, uintptr_t *key, uintptr_t *content)
{
    return take(table, find(table, *key, code_of(table, *key)), key, content);
}

CAPI int rb_st_shift(struct table *table, uintptr_t *key, uintptr_t *content)
{
    return take(table, table->count > 0 ? &table->entries[table->first] : NULL, key, content);
}

/* Any deletion is safe during an iteration, and leaves nothing to clean up. */
CAPI int rb_st_delete_safe(struct table *table, uintptr_t *key, uintptr_t *content, uintptr_t never)
{
    return rb_st_delete(table, key, content);
}

CAPI void rb_st_cleanup_safe(struct table *table, uintptr_t never)
{
}

CAPI int rb_st_update(struct table *table, uintptr_t key, update_function update, uintptr_t data)
{
    size_t code = code_of(table, key);
    struct entry *entry = find(table, key, code);
    struct entry changed = entry ? *entry : (struct entry){.key = key};
    size_t position = entry ? (size_t)(entry - table->entries) : 0;
    bool exists = entry != NULL;
    int step = update(&changed.key, &changed.content, data, exists);
    entry = exists ? entry_if_kept(table, changed.serial, position) : NULL;
    if (step == TABLE_CONTINUE && entry)
        *entry = changed;
    else if (step == TABLE_CONTINUE)
        add(table, changed.key, changed.content, code);
    else if (step == TABLE_DELETE && entry)
        erase(table, entry);
    return exists;
}

/* Every entry */

CAPI int rb_st_foreach_with_replace(struct table *table, visit_function visit, update_function replace, uintptr_t data)
{
    for (size_t position = table->first; position < table->used;) {
        struct entry seen = table->entries[position];
        int step = seen.code ? visit(seen.key, seen.content, data, false) : TABLE_CONTINUE;
        bool replaces = step == TABLE_REPLACE && replace;
        if (replaces)
            step = replace(&seen.key, &seen.content, data, true);
        struct entry *entry = entry_if_kept(table, seen.serial, position);
        if (entry && replaces)
            *entry = seen;
        if (entry && step == TABLE_DELETE)
            erase(table, entry);
        if (step == TABLE_STOP || step == TABLE_CHECK)
            break;
        position = position_of(table, seen.serial + 1, position + 1);
    }
    return 0;
}

/* Its callback takes one argument less, which the calling convention lets it ignore. */
CAPI int rb_st_foreach(struct table *table, visit_function visit, uintptr_t data)
{
    return rb_st_foreach_with_replace(table, visit, NULL, data);
}

CAPI void rb_st_foreach_safe(struct table *table, visit_function visit, uintptr_t data)
{
    rb_st_foreach(table, visit, data);
}

struct checked_visit {
    visit_function visit;
    uintptr_t data;
};

static int visit_checked(uintptr_t key, uintptr_t content, uintptr_t data, int error)
{
    const struct checked_visit *checked = (const struct checked_visit *)data;
    int step = checked->visit(key, content, checked->data, error);
    return step == TABLE_CHECK ? TABLE_CONTINUE : step;
}

CAPI int rb_st_foreach_check(struct table *table, visit_function visit, uintptr_t data, uintptr_t never)
{
    return rb_st_foreach(table, visit_checked, (uintptr_t) & (struct checked_visit){visit, data});
}

static size_t copy_column(const struct table *table, bool of_keys, uintptr_t *words, size_t limit)
{
    size_t count = 0;
    for (size_t i = table->first; i < table->used && count < limit; i++) {
        if (table->entries[i].code)
            words[count++] = of_keys ? table->entries[i].key : table->entries[i].content;
    }
    return count;
}

CAPI size_t rb_st_keys(const struct table *table, uintptr_t *keys, size_t limit)
{
    return copy_column(table, true, keys, limit);
}

CAPI size_t rb_st_keys_check(const struct table *table, uintptr_t *keys, size_t limit, uintptr_t never)
{
    return copy_column(table, true, keys, limit);
}

CAPI size_t rb_st_values(const struct table *table, uintptr_t *contents, size_t limit)
{
    return copy_column(table, false, contents, limit);
}

CAPI size_t rb_st_values_check(const struct table *table, uintptr_t *contents, size_t limit, uintptr_t never)
{
    return copy_column(table, false, contents, limit);
}

static void mark(const struct table *table, bool marks_keys, bool marks_contents)
{
    struct gc_visitor *visitor = foreign_visitor();
    if (!table || !visitor)
        return;
    for (size_t i = table->first; i < table->used; i++) {
        struct entry entry = table->entries[i];
        if (entry.code && marks_keys)
            gc_visit(visitor, &entry.key);
        if (entry.code && marks_contents)
            gc_visit(visitor, &entry.content);
    }
}

CAPI void rb_mark_tbl(const struct table *table)
{
    mark(table, false, true);
}

CAPI void rb_mark_tbl_no_pin(const struct table *table)
{
    mark(table, false, true);
}

CAPI void rb_mark_set(const struct table *table)
{
    mark(table, true, false);
}

CAPI void rb_mark_hash(const struct table *table)
{
    mark(table, true, true);
}
