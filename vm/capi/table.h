/* What the files of st_table share. */
#ifndef PRONG_VM_CAPI_TABLE_H
#define PRONG_VM_CAPI_TABLE_H

#include "vm/capi/internal.h"

/* st_hash_type */
struct table_type {
    int (*compare)(uintptr_t left, uintptr_t right); /* 0 when they are equal. */
    size_t (*hash)(uintptr_t key);
};

/* What the callbacks of st_foreach, rb_hash_foreach and the like answer. */
enum table_step {
    TABLE_CONTINUE,
    TABLE_STOP,
    TABLE_DELETE,
    TABLE_CHECK,
    TABLE_REPLACE,
};

struct table *rb_st_init_table_with_size(const struct table_type *type, size_t size);

#endif
