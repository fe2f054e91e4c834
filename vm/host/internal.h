/* What the files of the host's API share. */
#ifndef PRONG_VM_HOST_INTERNAL_H
#define PRONG_VM_HOST_INTERNAL_H

#include "vm/core/load/load.h"

/* Every native library. */
const struct extension *extensions_list(void);

extern const struct gc_embedder vm_embedder;

#endif
