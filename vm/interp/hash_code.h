/* The hash codes of containers, which may call their items' `hash`. hash_code_of is in vm/data/upcalls.h. */
#ifndef PRONG_VM_INTERP_HASH_CODE_H
#define PRONG_VM_INTERP_HASH_CODE_H

#include "vm/data/value.h"

/* For the `hash` of a container: runs `compute`, unless the container leads to a cycle, whose code is fixed. */
uint64_t hash_code_of_container(value container, uint64_t (*compute)(value container));
/* Array#hash. */
uint64_t hash_code_of_array(value array);

#endif
