/* What the files of this folder share. Nothing writes into a shared vector; in a vector with one user, the slots
 * outside the array are clear. A frozen array never writes, so it shares its vector without being marked. */
#ifndef PRONG_VM_CORE_ARRAY_INTERNAL_H
#define PRONG_VM_CORE_ARRAY_INTERNAL_H

#include "vm/runtime.h"

/* Ruby's own limit, past which a size is an ArgumentError or IndexError rather than a lack of memory. */
#define ARRAY_LONGEST (LONG_MAX / (long)sizeof(value))

value array_allocate(value klass);
/* Checks that the array may be changed, and unshares its items. */
void array_modify(value array);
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

/* A new Array of the items in order of <=>, or of the block's results. */
value array_sorted(value array, value block);
/* The size function of an Enumerator that yields once for each item. */
value array_size(value self, int argc, const value *argv);

static inline value array_enumerator(value array)
{
    return enumerator_for_current_method(array, 0, NULL, array_size);
}

static inline void array_append_array(value array, value other)
{
    array_append_values(array, array_length(other), array_items(other));
}

/* values_equal, without a call where both are fixnums or both are symbols. */
static inline bool array_items_equal(value left, value right)
{
    if (left == right)
        return true;
    return !is_fixnum(left & right) && !(is_symbol(left) && is_symbol(right)) && values_equal(left, right);
}

static inline long smaller_of(long left, long right)
{
    return left < right ? left : right;
}

extern const struct builtin array_access_methods[], array_combination_methods[], array_comparison_methods[],
    array_edit_methods[], array_filter_methods[], array_order_methods[], array_random_methods[],
    array_reshape_methods[], array_search_methods[], array_set_methods[], array_text_methods[];
extern const struct builtin array_search_primitives[], array_sum_primitives[];

#endif
