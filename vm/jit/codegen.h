/* The part of code generation that is the same for every processor. It drives the back end, which calls back here. */
#ifndef PRONG_VM_JIT_CODEGEN_H
#define PRONG_VM_JIT_CODEGEN_H

#include "vm/jit/backend.h"

/* codegen.c */
/* Assembles ir_graph, whose registers have been allocated, and sets the function's size. */
void codegen_function(struct compiled_function *compiled);
/* The registers whose values outlast the node being assembled. It is known only for a node that may call. */
uint64_t codegen_live_registers(void);
/* Where a jump to that basic block is to go. */
struct label *codegen_label_of(struct block *block);
/* The free bytes that the prologue must find on the VM's stack, between slot 0 and the root frame. */
size_t codegen_stack_needed(void);

/* moves.c */
struct move {
    unsigned location;
    const struct node *node;
};

/* Makes the moves as if all at once. `spare` is a word register that none of them reads or writes. */
void moves_perform(struct move *moves, unsigned count, unsigned spare);

/* points.c */
/* The rare case of a node. It is assembled after all the basic blocks, to keep the common code dense. */
struct cold_path {
    struct cold_path *next;
    void (*emit)(struct cold_path *path); /* Called with `start` bound, and followed by a jump to `back`. */
    const struct node *node;
    uint64_t live_registers;
    struct label start;
    struct label other_start; /* For `emit` to bind, if it has a second case. */
    struct label back;
};

void points_begin(void);
struct cold_path *points_defer(const struct node *node, void (*emit)(struct cold_path *path));
/* The label of the node's side exit. Nodes with the same snapshot share one. */
struct label *points_exit_label(const struct node *node);
/* Records a deoptimization point for the call that has just been assembled. */
struct deopt_point *points_add(const struct snapshot *snapshot);
/* The registers that deoptimizing from the snapshot reads. */
uint64_t points_registers_of(const struct snapshot *snapshot);
/* Assembles the cold paths, and then the side exits. */
void points_emit_deferred(void);

#endif
