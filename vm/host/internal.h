/* What the files of the host's API share. */
#ifndef PRONG_VM_HOST_INTERNAL_H
#define PRONG_VM_HOST_INTERNAL_H

#include "vm/core/load/load.h"
#include "vm/core/runtime.h"
#include "vm/vm.h"

/* Every native library. */
const struct extension *extensions_list(void);

extern const struct gc_embedder vm_embedder;

static inline struct vm_bytes host_bytes(value object)
{
    return is_string(object) ? (struct vm_bytes){string_bytes(object), (size_t)string_length(object)}
                             : (struct vm_bytes){0};
}

#endif
