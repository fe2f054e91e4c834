/* Enumerable's and Enumerator's primitives. */
#ifndef PRONG_VM_CORE_ENUMERABLE_ENUMERABLE_H
#define PRONG_VM_CORE_ENUMERABLE_ENUMERABLE_H

#include "vm/data/value.h"

void enumerable_initialize(void);

#endif
