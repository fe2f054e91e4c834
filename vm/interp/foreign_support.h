/* What only extension binaries need of methods and global variables. */
#ifndef PRONG_VM_INTERP_FOREIGN_SUPPORT_H
#define PRONG_VM_INTERP_FOREIGN_SUPPORT_H

#include "vm/data/class.h"

/* In a method's header: it only raises NotImplementedError, so respond_to? denies that it exists. */
#define METHOD_NOT_IMPLEMENTED (1U << 24)

static inline bool method_is_implemented(const struct method *method)
{
    return !(method->header.flags & METHOD_NOT_IMPLEMENTED);
}

/* method_undefine with no hook, whether or not there is such a method. */
void method_block(value module, value name);

/* Makes `*copy` a root, and keeps it equal to a variable that global_define_stored defined. */
void global_mirror(value name, value *copy);

#endif
