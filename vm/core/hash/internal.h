/* What the files of Hash's methods share. */
#ifndef PRONG_VM_CORE_HASH_INTERNAL_H
#define PRONG_VM_CORE_HASH_INTERNAL_H

#include "vm/core/hash/hash.h"
#include "vm/core/runtime.h"
#include "vm/data/hash_layout.h"

/* iteration.c */

value hash_enumerator(value hash);

/* Each defines the methods and primitives of one file. */
void hash_comparison_define(void);
void hash_filter_define(void);
void hash_inspect_define(void);
void hash_iteration_define(void);
void hash_lookup_define(void);
void hash_set_define(void);
void hash_transform_define(void);

#endif
