#ifndef PRONG_VM_JIT_DRIVER_INTERNAL_H
#define PRONG_VM_JIT_DRIVER_INTERNAL_H

#include "vm/jit/translate/translate.h"

/* Compiles and installs the entry point's function. The arguments are as for translate_function. */
enum compilation driver_compile(const struct frame *frame, struct entry_point *entry, bool prunes);

#endif
