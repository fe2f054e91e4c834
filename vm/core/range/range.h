/* Range's methods. Making a Range is in vm/interp/range.h. */
#ifndef PRONG_VM_CORE_RANGE_RANGE_H
#define PRONG_VM_CORE_RANGE_RANGE_H

#include "vm/data/value.h"

void range_initialize(void);

#endif
