/* Hash's methods. The table itself is in vm/data/hash.h. */
#ifndef PRONG_VM_CORE_HASH_HASH_H
#define PRONG_VM_CORE_HASH_HASH_H

#include "vm/data/value.h"

void hash_initialize(void);

#endif
