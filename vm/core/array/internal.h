/* What the files of Array's methods share. vm/data/array.h has the rules for an array's storage. */
#ifndef PRONG_VM_CORE_ARRAY_INTERNAL_H
#define PRONG_VM_CORE_ARRAY_INTERNAL_H

#include "vm/core/runtime.h"

/* The size function of an Enumerator that yields once for each item. */
value array_size(value self, int argc, const value *argv);

static inline value array_enumerator(value array)
{
    return enumerator_for_current_method(array, 0, NULL, array_size);
}

/* Each defines the methods and primitives of one file. */
void array_access_define(void);
void array_combination_define(void);
void array_comparison_define(void);
void array_edit_define(void);
void array_filter_define(void);
void array_order_define(void);
void array_random_define(void);
void array_reshape_define(void);
void array_search_define(void);
void array_set_operations_define(void);
void array_sum_define(void);
void array_text_define(void);

#endif
