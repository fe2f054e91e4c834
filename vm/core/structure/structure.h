/* Struct and Data. */
#ifndef PRONG_VM_CORE_STRUCTURE_STRUCTURE_H
#define PRONG_VM_CORE_STRUCTURE_STRUCTURE_H

#include "vm/data/value.h"

void structure_initialize(void);

#endif
