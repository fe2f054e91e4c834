/* What the files of this folder share. Nothing writes into a shared vector; in a vector with one user, the slots
 * outside the array are clear. A frozen array never writes, so it shares its vector without being marked. */
#ifndef PRONG_VM_CORE_ARRAY_INTERNAL_H
#define PRONG_VM_CORE_ARRAY_INTERNAL_H

#include "vm/core/runtime.h"

/* A new Array of the items in order of <=>, or of the block's results. */
value array_sorted(value array, value block);
/* The size function of an Enumerator that yields once for each item. */
value array_size(value self, int argc, const value *argv);

static inline value array_enumerator(value array)
{
    return enumerator_for_current_method(array, 0, NULL, array_size);
}

extern const struct builtin array_access_methods[], array_combination_methods[], array_comparison_methods[],
    array_edit_methods[], array_filter_methods[], array_order_methods[], array_random_methods[],
    array_reshape_methods[], array_search_methods[], array_set_methods[], array_text_methods[];
extern const struct builtin array_search_primitives[], array_sum_primitives[];

#endif
