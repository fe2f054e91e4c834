/* Hash codes under a key that is chosen at boot, so that clients cannot choose collisions. */
#ifndef PRONG_VM_BASE_KEYED_HASH_H
#define PRONG_VM_BASE_KEYED_HASH_H

#include "vm/base/base.h"

void keyed_hash_choose_key(void);
uint64_t keyed_hash_bytes(const void *bytes, size_t length);
uint64_t keyed_hash_word(uint64_t word);
uint64_t keyed_hash_combine(uint64_t first, uint64_t second);

#endif
