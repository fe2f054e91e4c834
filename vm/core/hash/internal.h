/* What the files of Hash's methods share. */
#ifndef PRONG_VM_CORE_HASH_INTERNAL_H
#define PRONG_VM_CORE_HASH_INTERNAL_H

#include "vm/core/runtime.h"
#include "vm/data/hash_layout.h"

/* iteration.c */

/* Gets a copy of the entry, and returns whether to go on. */
typedef bool (*hash_visitor)(value hash, struct hash_entry entry, long position, void *data);
/* Refuses new keys meanwhile. Returns whether it reached the end. */
bool hash_iterate(value hash, hash_visitor visitor, void *data);
value hash_enumerator(value hash);
/* Whether `position` still holds the entry, after a call into Ruby. */
bool hash_still_holds(value hash, long position, struct hash_entry entry);

/* Each defines the methods and primitives of one file. */
void hash_comparison_define(void);
void hash_filter_define(void);
void hash_inspect_define(void);
void hash_iteration_define(void);
void hash_lookup_define(void);
void hash_set_define(void);
void hash_transform_define(void);

#endif
