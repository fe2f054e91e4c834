/* The table behind WeakMap and WeakKeyMap.
 *
 * - A weak reference is a heap object's id under a tag that no value has, or an immediate itself. The collector sees
 *   only immediates, and no reference can outlive its object and name another.
 * - A row whose key or content has died is never handed out. It is removed by a later insertion, or by the slices that
 *   follow each major collection, so any poll point may renumber the rows.
 * - Nothing but weak_table_prune takes long: the table grows a bucket at a time, and its vector by moving pages.
 *
 * This is not a word_table, because the collector has to trace a WeakKeyMap's contents, so the rows are in the heap.
 * A search also calls `eql?`, which may change the table. */
#ifndef PRONG_VM_CORE_OBJECT_SPACE_WEAK_TABLE_H
#define PRONG_VM_CORE_OBJECT_SPACE_WEAK_TABLE_H

#include "vm/base/list.h"
#include "vm/data/object.h"

struct weak_table {
    struct native native;
    bool by_identity; /* Then its contents are weak too. */
    struct vector *rows;
    uint32_t count;
    uint32_t bucket_count;
    uint32_t cursor;       /* Insertions go round the rows, downwards. */
    uint32_t changes;      /* Shows that `eql?` has added or removed rows. */
    uint64_t pruned_after; /* The count of major collections at the latest weak_table_prune. */
    struct list_node listed;
};

extern const struct native_type weak_table_type;

struct weak_table *weak_table_new(value klass, bool by_identity);
/* The row of a live key, or -1. It may call the key's `hash` and `eql?`. */
long weak_table_find(struct weak_table *table, value key);
/* Each is undefined once it has died. */
value weak_table_key(const struct weak_table *table, long row);
value weak_table_content(const struct weak_table *table, long row);
void weak_table_set(struct weak_table *table, value key, value content);
void weak_table_remove(struct weak_table *table, long row);
void weak_table_clear(struct weak_table *table);
/* Removes the dead rows. In a large table it leaves those that have died since the latest major collection. */
void weak_table_prune(struct weak_table *table);

bool weak_tables_need_pruning(void);
void weak_tables_prune_slice(void);

/* weak_map.c */
void weak_maps_define(void);

#endif
