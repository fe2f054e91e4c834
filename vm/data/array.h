/* Arrays. The items are inside the array's own cell when they fit, and otherwise somewhere inside a vector, which
 * slices and copies may share. `holder` is the cell that contains them, and so the one that takes the barrier. A
 * vector is traced whole: clear a slot that falls out of use. `items` and `length` are stale after any call into Ruby.
 *
 * Nothing writes into a shared vector. A frozen array never writes, so it shares its vector without being marked. */
#ifndef PRONG_VM_DATA_ARRAY_H
#define PRONG_VM_DATA_ARRAY_H

#include "vm/data/object.h"

enum array_flags {
    ARRAY_SHARED = 1 << 12,      /* Copy the items before writing. */
    ARRAY_UNPROTECTED = 1 << 24, /* Of a holder: an extension writes to its items with no barrier. */
};

enum {
    /* An array that starts empty is about to be filled, and most stay this short. */
    ARRAY_EMPTY_CAPACITY = 3
};

struct array {
    struct header header;
    value klass;
    long length;
    struct header *holder;
    value *items;
    value embedded[]; /* The first `length` are traced while the array is its own holder. */
};

/* Ruby's own limit, past which a size is an ArgumentError or IndexError rather than a lack of memory. */
#define ARRAY_LONGEST (LONG_MAX / (long)sizeof(value))

static inline bool is_array(value v)
{
    return has_type(v, TYPE_ARRAY);
}

static inline struct array *array_of(value v)
{
    return (struct array *)v;
}

static inline long array_length(value array)
{
    return array_of(array)->length;
}

static inline const value *array_items(value array)
{
    return array_of(array)->items;
}

/* nil outside 0 ... length. */
static inline value array_at(value array, long index)
{
    return (unsigned long)index < (unsigned long)array_length(array) ? array_items(array)[index] : VALUE_NIL;
}

/* ARRAY(a, b) */
#define ARRAY(...) array_from_values(sizeof((value[]){__VA_ARGS__}) / sizeof(value), (value[]){__VA_ARGS__})

value array_new(long capacity);
value array_from_values(long count, const value *values);
value array_copy(value array);
/* The range must be inside the array. */
value array_slice(value array, long start, long count);
/* The class's allocator. */
value array_allocate(value klass);

/* Changing an array. These raise FrozenError for a frozen one. */

void array_push(value array, value item);
void array_append_values(value array, long count, const value *values);
void array_unshift(value array, value item);
void array_store(value array, long index, value item); /* As Array#[]=. */
value array_pop(value array);
value array_shift(value array);
value array_delete_at(value array, long index);
void array_clear(value array);
/* Replaces `removed` items from `start` on, padding with nil if that is past the end. `values` may be its own. */
void array_splice(value array, long start, long removed, long count, const value *values);
/* Makes room for that many more items. */
void array_reserve(value array, long extra);
/* Pads with nil, or truncates. */
void array_resize(value array, long length);
void array_drop_front(value array, long count);
void array_replace(value array, value source);
/* The items for writing in place. Allocate nothing until the writes are done. */
value *array_write_range(value array, long start, long count);
void array_fill_range(value array, long start, long count, value item);

static inline void array_append_array(value array, value other)
{
    array_append_values(array, array_length(other), array_items(other));
}

#endif
