/* What the files of Range share. A Range's ends never change once it is initialised. */
#ifndef PRONG_VM_CORE_RANGE_INTERNAL_H
#define PRONG_VM_CORE_RANGE_INTERNAL_H

#include "vm/data/value.h"

/* -1, 0 or 1 by <=>, and UNORDERED, which is greater than those, where that gives nil. */
int range_order(value left, value right);
/* How many numbers stepping gives: an Integer, or Infinity. */
value range_step_count(value begin, value end, value step, bool exclusive);

void range_bounds_initialize(void);
void range_iteration_initialize(void);
void range_search_initialize(void);
void range_step_initialize(void);

#endif
