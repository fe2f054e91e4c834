/* The C functions that a back end's stubs and cold paths call. backend.h explains anchors. */
#ifndef PRONG_VM_JIT_CALLOUTS_H
#define PRONG_VM_JIT_CALLOUTS_H

#include "vm/jit/backend.h"

/* A compiled function, stopped at a deoptimization point. */
struct stop {
    struct compiled_function *compiled;
    struct deopt_point *point;
    struct frame *root;
    struct machine_state machine;
};

/* deoptimize.c */

/* For a side exit, a poll, or a return to a patched place, where `result` is what the call gave. Returns false if the
 * machine code can go on. Otherwise the interpreter's frames are whole: the caller is to drop the compiled function
 * from the native stack, and have the interpreter finish `stop->root`. */
bool deoptimize_at(const uintptr_t *anchor, value result, struct stop *stop);

/* callouts.c */

/* The rare cases of IR_ALLOCATE, IR_BOX and IR_BARRIER. They have the same parameters so that one stub can call all. */
void *callout_allocate(size_t size, uintptr_t unused, const uintptr_t *anchor);
value callout_box(uint64_t bits, uintptr_t unused, const uintptr_t *anchor);
void callout_log_write(void *cell, const void *slot, const uintptr_t *anchor);

/* These stand in for the rest of a compiled function, and return its frame's result. */

/* Runs a body that is not compiled, in the frame that a compiled caller has filled in. */
value callout_interpret_call(struct frame *frame);
/* Goes on in the current frame, until `root` returns. */
value callout_interpret_rest(struct frame *root);
/* Ends a frame that has one of the FRAME_FLAGS_TO_FINISH. */
value callout_finish_frame(struct frame *frame, value result);
_Noreturn void callout_overflow_stack(struct frame *frame);

enum {
    FRAME_FLAGS_TO_FINISH = FRAME_ESCAPED | FRAME_CONSTRUCTOR
};

#endif
