#ifndef PRONG_VM_INTERP_RAISE_HOOK_H
#define PRONG_VM_INTERP_RAISE_HOOK_H

#include "vm/data/value.h"

/* The hook sees each exception as it is raised, before any frame is left. There is room for one; NULL removes it. */
void error_set_raise_hook(void (*hook)(value exception));

#endif
