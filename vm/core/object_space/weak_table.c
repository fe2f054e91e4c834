/* Weak tables: dense rows, chained from buckets that split one at a time (linear hashing). */
#include "vm/core/object_space/weak_table.h"

#include "vm/base/statistics.h"
#include "vm/core/runtime.h"
#include "vm/data/annex.h"

enum {
    WEAK_TAG = 0x1c,
    WEAK_TAG_BITS = 8,
    NO_ROW = -1,
    FIRST_CAPACITY = 3, /* It fills a cell of 128 bytes. */
    /* More than the one row that is added, so that the dead stay a fraction of the whole. */
    ROWS_PRUNED_PER_INSERTION = 2,
    ROWS_BETWEEN_CLOCK_READS = 128,
    /* Going through this many rows takes well under the collector's pause target. */
    LARGEST_SMALL_TABLE = 2048,
    /* A small table that uses less than this fraction of its buckets is rebuilt. */
    SPARSE_FRACTION = 8,
    /* Ids that differ only in so many low bits get neighbouring buckets: they tend to be added and to die together. */
    NEIGHBOURING_ID_BITS = 9,
    ID_UNUSED_BITS = 3,
};

/* The numbers are fixnums, so that storing one needs no barrier. */
struct row {
    value key;
    value content;
    value code;
    value next;
    value bucket; /* The first row of the bucket that has this row's number. It is no part of the entry. */
};

static struct list_node tables = {&tables, &tables};
static struct {
    uint64_t after_majors;
    struct list_node *table;
    uint32_t row;
} pass = {.table = &tables};

static value weaken(value object)
{
    return is_heap(object) ? (value)fixnum_value(object_id(object)) << WEAK_TAG_BITS | WEAK_TAG : object;
}

static value strengthen(value reference)
{
    return (uint8_t)reference == WEAK_TAG ? object_find_by_id(fixnum((long)(reference >> WEAK_TAG_BITS))) : reference;
}

static struct row *row_at(const struct weak_table *table, long row)
{
    return (struct row *)table->rows->slots + row;
}

value weak_table_key(const struct weak_table *table, long row)
{
    return strengthen(row_at(table, row)->key);
}

value weak_table_content(const struct weak_table *table, long row)
{
    return strengthen(row_at(table, row)->content);
}

/* Buckets */

static value *bucket_for(const struct weak_table *table, value code)
{
    uint64_t mask = UINT64_MAX >> __builtin_clzll(table->bucket_count);
    uint64_t index = (uint64_t)fixnum_value(code) & mask;
    return &row_at(table, (long)(index < table->bucket_count ? index : index & mask >> 1))->bucket;
}

static void link_row(struct weak_table *table, long row)
{
    value *bucket = bucket_for(table, row_at(table, row)->code);
    row_at(table, row)->next = *bucket;
    *bucket = fixnum(row);
}

static value *link_to(const struct weak_table *table, long row)
{
    value *link = bucket_for(table, row_at(table, row)->code);
    while (*link != fixnum(row))
        link = &row_at(table, fixnum_value(*link))->next;
    return link;
}

static void add_bucket(struct weak_table *table)
{
    uint32_t added = table->bucket_count++;
    row_at(table, added)->bucket = fixnum(NO_ROW);
    if (added == 0)
        return;
    struct row *shared = row_at(table, added ^ (UINT32_C(1) << (31 - __builtin_clz(added))));
    long row = fixnum_value(shared->bucket);
    shared->bucket = fixnum(NO_ROW);
    for (long next; row != NO_ROW; row = next) {
        next = fixnum_value(row_at(table, row)->next);
        link_row(table, row);
    }
}

/* Rows */

static void write_entry(struct weak_table *table, long row, const struct row *entry)
{
    gc_barrier_range(table->rows, row_at(table, row), offsetof(struct row, code));
    memcpy(row_at(table, row), entry, offsetof(struct row, bucket));
}

static struct vector *new_rows(size_t capacity)
{
    return vector_new_empty(capacity * sizeof(struct row) / sizeof(value));
}

static void make_room(struct weak_table *table)
{
    size_t size = table->count * sizeof(struct row);
    if (table->rows && size + sizeof(struct row) <= vector_capacity(table->rows) * sizeof(value))
        return;
    struct vector *rows = new_rows(table->rows ? 2 * (size_t)table->count : FIRST_CAPACITY);
    if (table->rows && !gc_move_vector(rows, table->rows, 0)) {
        memcpy(rows->slots, table->rows->slots, size);
        gc_barrier_range(rows, rows->slots, size);
    }
    STORE(table, table->rows, rows);
}

/* There must be room. */
static void append(struct weak_table *table, const struct row *entry)
{
    if (table->count == table->bucket_count)
        add_bucket(table);
    write_entry(table, table->count, entry);
    link_row(table, table->count++);
    table->changes++;
}

void weak_table_remove(struct weak_table *table, long row)
{
    *link_to(table, row) = row_at(table, row)->next;
    long last = --table->count;
    if (row != last) {
        *link_to(table, last) = fixnum(row);
        write_entry(table, row, row_at(table, last));
    }
    row_at(table, last)->key = VALUE_FALSE;
    row_at(table, last)->content = VALUE_FALSE;
    table->changes++;
}

void weak_table_clear(struct weak_table *table)
{
    table->rows = NULL;
    table->count = 0;
    table->bucket_count = 0;
    table->changes++;
}

/* Pruning. It goes downwards, so that the row which fills a gap has been seen already. */

static void prune_row(struct weak_table *table, long row)
{
    const struct row *entry = row_at(table, row);
    if (is_undefined(strengthen(entry->key)) ||
        (entry->content != entry->key && is_undefined(strengthen(entry->content))))
        weak_table_remove(table, row);
}

static void prune_a_little(struct weak_table *table)
{
    for (int i = 0; i < ROWS_PRUNED_PER_INSERTION && table->count > 0; i++) {
        if (table->cursor == 0 || table->cursor > table->count)
            table->cursor = table->count;
        prune_row(table, --table->cursor);
    }
}

static void shrink_if_sparse(struct weak_table *table)
{
    if (table->count > LARGEST_SMALL_TABLE || table->count >= table->bucket_count / SPARSE_FRACTION)
        return;
    struct vector *rows = new_rows((size_t)table->count + FIRST_CAPACITY);
    struct weak_table before = *table;
    weak_table_clear(table);
    STORE(table, table->rows, rows);
    for (long row = 0; row < before.count; row++)
        append(table, row_at(&before, row));
}

static uint64_t majors_marked(void)
{
    return vm_statistics->gc.major_count - gc_is_marking();
}

void weak_table_prune(struct weak_table *table)
{
    if (table->count > LARGEST_SMALL_TABLE && table->pruned_after == majors_marked())
        return;
    for (long row = (long)table->count - 1; row >= 0; row--)
        prune_row(table, row);
    if (table->count > LARGEST_SMALL_TABLE)
        table->pruned_after = majors_marked();
}

static void pass_to(struct list_node *table)
{
    pass.table = table;
    pass.row = UINT32_MAX;
}

bool weak_tables_need_pruning(void)
{
    return pass.table != &tables || (pass.after_majors != majors_marked() && !list_is_empty(&tables));
}

static void pass_further(void)
{
    struct weak_table *table = LIST_OWNER(pass.table, struct weak_table, listed);
    /* The rows of one that is dead but not yet swept may be gone. */
    uint32_t count = gc_is_live(table) ? table->count : 0;
    pass.row = pass.row < count ? pass.row : count;
    if (pass.row > 0) {
        prune_row(table, --pass.row);
        return;
    }
    pass_to(pass.table->next);
    if (gc_is_live(table) && table->count == 0 && table->rows)
        weak_table_clear(table);
}

void weak_tables_prune_slice(void)
{
    if (!weak_tables_need_pruning())
        return;
    if (pass.table == &tables) {
        pass.after_majors = majors_marked();
        pass_to(tables.next);
    }
    uint64_t deadline = clock_now() + gc_settings.pause_target_ns / 4;
    for (size_t done = 1; pass.table != &tables; done++) {
        pass_further();
        if (done % ROWS_BETWEEN_CLOCK_READS == 0 && clock_now() > deadline)
            break;
    }
}

/* Finding and adding */

static value code_of_reference(value reference)
{
    if ((uint8_t)reference != WEAK_TAG)
        return fixnum((long)keyed_hash_word(reference));
    uint64_t id = reference >> WEAK_TAG_BITS;
    return fixnum((long)((id >> ID_UNUSED_BITS) + keyed_hash_word(id >> NEIGHBOURING_ID_BITS)));
}

static value code_of_key(value key)
{
    return fixnum((long)keyed_hash_word(hash_code_of(key)));
}

static long first_row(const struct weak_table *table, value code)
{
    return table->count > 0 ? fixnum_value(*bucket_for(table, code)) : NO_ROW;
}

static long find_identical(const struct weak_table *table, value reference, value code)
{
    long row = first_row(table, code);
    while (row != NO_ROW && row_at(table, row)->key != reference)
        row = fixnum_value(row_at(table, row)->next);
    return row;
}

static long find_equal(const struct weak_table *table, value key, value code)
{
    long row = first_row(table, code);
    while (row != NO_ROW) {
        uint32_t changes = table->changes;
        value held = row_at(table, row)->code == code ? weak_table_key(table, row) : VALUE_UNDEFINED;
        bool matches = !is_undefined(held) && (held == key || values_eql(key, held));
        if (table->changes != changes)
            row = first_row(table, code);
        else if (matches)
            break;
        else
            row = fixnum_value(row_at(table, row)->next);
    }
    return row;
}

long weak_table_find(struct weak_table *table, value key)
{
    if (!table->by_identity)
        return find_equal(table, key, code_of_key(key));
    /* Asking must not give the key an id. */
    if (is_heap(key) && !annex_existing_id(key))
        return NO_ROW;
    value reference = weaken(key);
    return find_identical(table, reference, code_of_reference(reference));
}

void weak_table_set(struct weak_table *table, value key, value content)
{
    struct row entry = {.key = weaken(key), .content = table->by_identity ? weaken(content) : content};
    entry.code = table->by_identity ? code_of_reference(entry.key) : code_of_key(key);
    long row = table->by_identity ? find_identical(table, entry.key, entry.code) : find_equal(table, key, entry.code);
    if (row != NO_ROW) {
        entry.next = row_at(table, row)->next;
        write_entry(table, row, &entry);
        return;
    }
    prune_a_little(table);
    shrink_if_sparse(table);
    make_room(table);
    append(table, &entry);
}

static void trace_table(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct weak_table *)native)->rows);
}

static void clean_up_table(void *native)
{
    struct weak_table *table = native;
    if (pass.table == &table->listed)
        pass_to(pass.table->next);
    list_remove(&table->listed);
}

const struct native_type weak_table_type = {.name = "weak map", .trace = trace_table, .cleanup = clean_up_table};

struct weak_table *weak_table_new(value klass, bool by_identity)
{
    struct weak_table *table = native_new(klass, &weak_table_type, sizeof *table);
    table->by_identity = by_identity;
    list_append(&tables, &table->listed);
    return table;
}
