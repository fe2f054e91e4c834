/* For a processor that has no back end. With no region for machine code, the JIT stays off. */
#include "vm/jit/backend.h"

const struct backend *jit_backend(void)
{
    static const struct backend none;
    return &none;
}
