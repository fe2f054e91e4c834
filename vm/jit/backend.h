/* What a processor's back end provides. The build links exactly one folder that defines jit_backend: x86/, or none/.
 *
 * A back end only chooses and encodes instructions. Translation, register allocation, the order of basic blocks,
 * parallel moves, the deoptimization tables and deoptimization itself are shared. It works from:
 *
 * - ir.h, which defines each operation;
 * - codegen.h, for cold paths, side exits and deoptimization points;
 * - callouts.h, the C functions that its code calls;
 * - gc/fast_path.h, vm/data/layout.h and vm/interp/layout.h, for how cells and frames are laid out.
 *
 * Its calling convention, its scratch registers and the layout of its native stack are its own affair. When its code
 * calls out at a deoptimization point it supplies an anchor: a pointer into the native stack, which only the back end
 * can interpret. A leaf call keeps its anchor in frames_deferred. */
#ifndef PRONG_VM_JIT_BACKEND_H
#define PRONG_VM_JIT_BACKEND_H

#include "vm/jit/ir.h"

/* Where the values of a compiled function are while it is stopped at a deoptimization point. */
struct machine_state {
    const uintptr_t *registers; /* By location. */
    const uintptr_t *spills;    /* By location, less FIRST_SPILL. */
};

struct backend {
    /* The memory for all machine code, aligned to a page; NULL if the processor has no back end. The back end places
     * and sizes it so that its instructions reach what they need. It starts with the stubs, the code that all compiled
     * functions share. The first stub is the entry of every bytecode body that is not compiled. */
    uint8_t *region;
    size_t region_size;
    size_t stubs_size;

    /* The registers that the allocator may hand out, as sets of locations. A node's result never gets the register of
     * one of its inputs, except of the first input of a load or of arithmetic that cannot exit. */
    uint64_t word_registers;
    uint64_t double_registers;
    /* Two registers outside those sets, which `move` leaves alone. They break cycles of moves. */
    unsigned spare_word;
    unsigned spare_double;

    /* Assembling. The code goes to a buffer of the back end's, which calls ir_abandon if that is full. */

    /* Starts afresh and assembles the stubs. Returns what jit_run is to be, once they are copied to `region`. */
    const void *(*assemble_stubs)(void);
    /* Starts afresh, assembles the prologue, and sets the function's stack_size and frame_setup_length. */
    void (*begin)(struct compiled_function *compiled);
    /* The number of bytes so far. */
    uint32_t (*position)(void);
    void (*bind)(struct label *label);
    void (*jump)(struct label *label);
    /* Copies a node's value to a location. */
    void (*move)(unsigned location, const struct node *node);
    /* Any operation but IR_PHI, IR_GUARD, IR_JUMP, IR_BRANCH and IR_EXIT, which codegen.c makes of the others here. */
    void (*emit_node)(const struct node *node);
    /* Jumps to `target` if the node's test comes out as `outcome`. */
    void (*emit_test)(const struct node *node, bool outcome, struct label *target);
    /* Calls the stub that saves the registers and calls deoptimize_at. */
    void (*emit_exit)(void);
    void (*finish)(void);
    /* Writes the code to its place in the region, which is writable, and flushes any instruction cache. */
    void (*copy)(uint8_t *destination);

    /* Deoptimizing */

    /* Overwrites the code to which a call will return with a call to that same stub. The place is writable. */
    void (*patch)(uint8_t *place);
    /* How far past `place` the call that `patch` wrote returns to. */
    unsigned patch_length;
    /* The address in compiled code to which the call with that anchor returns. */
    const uint8_t *(*return_address)(const uintptr_t *anchor);
    /* `scratch` has FIRST_SPILL words, in which it may gather the registers. */
    struct machine_state (*locate)(const uintptr_t *anchor, const struct deopt_point *point, uintptr_t *scratch);
};

const struct backend *jit_backend(void);

#endif
