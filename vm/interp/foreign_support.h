/* What only extension binaries need of methods, blocks and global variables. */
#ifndef PRONG_VM_INTERP_FOREIGN_SUPPORT_H
#define PRONG_VM_INTERP_FOREIGN_SUPPORT_H

#include "vm/data/lookup.h"

static inline bool method_is_implemented(const struct method *method)
{
    return !(method->header.flags & METHOD_NOT_IMPLEMENTED);
}

/* method_undefine with no hook, whether or not there is such a method. */
void method_block(value module, value name);

/* `break`, as if the block that called the running native method had said it. */
_Noreturn void unwind_break_from_caller(value result);

/* Makes `*copy` a root, and keeps it equal to a variable that global_define_stored defined. */
void global_mirror(value name, value *copy);

#endif
