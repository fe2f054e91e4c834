/* What Array's methods offer the other classes. */
#ifndef PRONG_VM_CORE_ARRAY_ARRAY_H
#define PRONG_VM_CORE_ARRAY_ARRAY_H

#include "vm/data/value.h"

void array_initialize(void);

value array_join(value array, value separator);

/* The rest of a `dig`, once its first key has given `object`. */
value array_dig_into(value object, int argc, const value *argv);

/* A new Array of the items, in the order of their keys by <=>. Both Arrays are the caller's own, and equally long. */
value array_sorted_by_keys(value items, value keys);

#endif
