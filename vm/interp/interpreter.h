/* Running bytecode, and the slow paths that compiled code shares with the interpreter. */
#ifndef PRONG_VM_INTERP_INTERPRETER_H
#define PRONG_VM_INTERP_INTERPRETER_H

#include "vm/interp/cache.h"
#include "vm/interp/execution.h"

void interpreter_initialize(void);
/* Runs from current_frame's program counter until the frame `last` returns. Given `step`, it runs that instruction of
 * current_frame, and returns FRAME_IS_READY unless the instruction pushes `last`. */
value interpret(struct frame *last, const uint16_t *step);
/* Runs the current frame, which has not started, as machine code if it can. */
value interpreter_begin(struct frame *frame);
/* Runs one instruction of the current frame, which must not be a jump, with any call that it makes. */
void interpreter_step(const uint16_t *pc);

/* The machine code for a frame that is about to start, or NULL. */
static inline const void *jit_entry(struct frame *frame)
{
    struct heat *heat = frame->environment.code->heat;
    if (heat->frame_setup_length)
        return (const char *)heat->entry + heat->frame_setup_length;
    if (heat->countdown <= 0)
        return jit_warm(frame);
    heat->countdown -= JIT_CALL_WEIGHT;
    return NULL;
}

/* Call once the builtins are defined. */
void dispatch_find_intrinsics(void);
/* Looks the method up for the receiver in `base`. False if there is none that the site may always call. */
bool dispatch_fill(struct frame *frame, struct call_cache *cache, value *base, int count);

/* A switch for debugging and measuring: when off, every access to a class variable walks the ancestors. */
void variable_set_class_variable_caching(bool enabled);
/* A field's index in the cell, the complement of its index in the overflow vector, or PLACE_ABSENT. */
int32_t field_place(uint32_t shape, value name);

/* The new String that a literal evaluates to. */
value operation_copy_string(value literal, bool chilled);

#endif
