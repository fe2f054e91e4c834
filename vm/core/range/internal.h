/* What the files of Range share. A Range's ends never change once it is initialised. */
#ifndef PRONG_VM_CORE_RANGE_INTERNAL_H
#define PRONG_VM_CORE_RANGE_INTERNAL_H

#include "vm/core/numeric/internal.h"

static inline value range_begin(value range)
{
    return range_of(range)->begin;
}

static inline value range_end(value range)
{
    return range_of(range)->end;
}

static inline bool range_is_exclusive(value range)
{
    return is_truthy(range_of(range)->exclusive);
}

/* -1, 0 or 1 by <=>, and UNORDERED, which is greater than those, where that gives nil. */
int range_order(value left, value right);
_Noreturn void range_raise_not_iterable(value start);
/* How many numbers stepping gives: an Integer, or Infinity. */
value range_step_count(value begin, value end, value step, bool exclusive);

void range_bounds_initialize(void);
void range_iteration_initialize(void);
void range_search_initialize(void);
void range_step_initialize(void);

#endif
