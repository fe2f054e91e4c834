/* The compiler's front end, which turns bytecode and its profile into ir_graph. */
#ifndef PRONG_VM_JIT_TRANSLATE_TRANSLATE_H
#define PRONG_VM_JIT_TRANSLATE_TRANSLATE_H

#include "vm/jit/ir.h"

enum compilation {
    COMPILATION_FAILED,
    COMPILATION_POSTPONED, /* It has had its share of time for now. Ask again later. */
    COMPILATION_DONE,
};

/* Builds the graph for `compiled->entry`. `frame` is running that bytecode body. With `prunes`, an instruction that has
 * never run becomes a side exit. A loop can take several passes, and none but the first starts after the deadline. */
enum compilation translate_function(struct compiled_function *compiled, const struct frame *frame, bool prunes,
                                    uint64_t deadline);
/* Frees what a postponed translation has kept for its next pass. */
void translate_forget_hints(struct entry_point *entry);

#endif
