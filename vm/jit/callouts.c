#include "vm/jit/callouts.h"

#include "vm/data/number.h"
#include "vm/interp/interpreter.h"

void *callout_allocate(size_t size, uintptr_t unused, const uintptr_t *anchor)
{
    frames_deferred = anchor;
    void *cell = gc_allocate_slowly(GC_SPACE_TRACED, size);
    frames_deferred = NULL;
    return cell;
}

value callout_box(uint64_t bits, uintptr_t unused, const uintptr_t *anchor)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    frames_deferred = anchor;
    value boxed = float_new(number);
    frames_deferred = NULL;
    return boxed;
}

void callout_log_write(void *cell, const void *slot, const uintptr_t *anchor)
{
    gc_log_write(cell, slot, sizeof(value));
}

value callout_interpret_call(struct frame *frame)
{
    struct environment *environment = &frame->environment;
    /* A caller passes only a block's body. A method's is found from the method. */
    if (!environment->outer)
        environment->code = environment->method->body.code;
    const struct code *code = environment->code;
    if (UNLIKELY(!frame_fits(frame, environment->locals, code->register_count)))
        error_raise_stack_overflow();
    for (unsigned i = 1 + parameters_register_count(&code->parameters); i < code->local_count; i++)
        environment->locals[i] = VALUE_NIL;
    frame->pc = code->instructions;
    current_frame = frame;
    return interpreter_begin(frame);
}

value callout_interpret_rest(struct frame *root)
{
    return interpret(root, NULL);
}

value callout_finish_frame(struct frame *frame, value result)
{
    if (frame_has(frame, FRAME_ESCAPED))
        frame_close(frame);
    return frame_has(frame, FRAME_CONSTRUCTOR) ? frame->environment.locals[0] : result;
}

_Noreturn void callout_overflow_stack(struct frame *frame)
{
    current_frame = frame + 1;
    error_raise_stack_overflow();
}
