/* Hash's methods. The table itself is in vm/data/hash.h. */
#ifndef PRONG_VM_CORE_HASH_HASH_H
#define PRONG_VM_CORE_HASH_HASH_H

#include "vm/data/hash_layout.h"

void hash_initialize(void);

/* Gets a copy of the entry, and returns whether to go on. */
typedef bool (*hash_visitor)(value hash, struct hash_entry entry, long position, void *data);
/* Refuses new keys meanwhile. Returns whether it reached the end. */
bool hash_iterate(value hash, hash_visitor visitor, void *data);
/* Whether `position` still holds the entry, after a call into Ruby. */
bool hash_still_holds(value hash, long position, struct hash_entry entry);

#endif
