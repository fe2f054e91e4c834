/* The state of the running fiber, and the layout of its frames. This is for the threads, which switch that state, and
 * for the JIT, which builds the same frames. */
#ifndef PRONG_VM_INTERP_EXECUTION_H
#define PRONG_VM_INTERP_EXECUTION_H

#include "vm/interp/error.h"
#include "vm/interp/frame.h"

/* A place to which a raise jumps: a run of the interpreter, or error_protect. */
struct jump_point {
    void *buffer[5]; /* For __builtin_setjmp, which costs a fifth of the C library's. */
    struct jump_point *previous;
};

/* A `catch` in progress. They are listed innermost first. */
struct activation {
    struct activation *previous;
    value tag;
};

/* A recursion_guard in progress. They are listed innermost first, and also form a tree in which the bits of a hash code
 * choose the branches, so that a search does not take longer with each level of a deep structure. The outermost is the
 * root, and the innermost is always a leaf. */
struct recursion {
    struct recursion *previous;
    struct recursion **link; /* What points to it in the tree. */
    struct recursion *branches[2];
    value name;
    value object;
    value other;
};

/* With current_frame and frames_end, all that a switch of fiber or thread has to save. */
struct execution {
    value fiber;
    char *native_stack_limit; /* The lowest address that leaves room to raise. */
    struct jump_point *jump_point;
    struct activation *catches;
    struct recursion *recursions;
    struct recursion *recursion_tree;
    const struct code *root_code; /* The block that the fiber was started with. */
    value thrown;                 /* While a jump is on its way. */
    value errinfo;                /* What an extension has caught and not yet sent on or cleared, or 0. */
};

extern struct execution running;

/* Unwinding for a reason other than an exception. */
struct jump {
    struct header header;
    enum jump_kind {
        JUMP_BREAK,
        JUMP_RETURN,
        JUMP_THROW,
        JUMP_KILL
    } kind;
    const void *target; /* A frame, or the activation of a catch. */
    value result;
};

value jump_new(enum jump_kind kind, const void *target, value result);

static inline uint32_t operand_word(const uint16_t *place)
{
    uint32_t word;
    memcpy(&word, place, sizeof word);
    return word;
}

static inline const struct site *site_of(const struct frame *frame, const void *cache)
{
    return &frame->environment.code->sites[*(const uint32_t *)cache];
}

enum {
    /* Slots kept free between the registers and the frames, so that a call can add its receiver or a name. */
    STACK_SLACK = 8
};

enum {
    FRAME_FLAGS_SHIFT = offsetof(struct header, extra) * CHAR_BIT
};

static inline uint64_t frame_header_word(const struct code *code, unsigned flags)
{
    return code->frame_header | (uint64_t)flags << FRAME_FLAGS_SHIFT;
}

static inline value *frame_top(const struct frame *frame)
{
    return frame->environment.locals + frame->environment.header.shape;
}

static inline bool frame_fits(const struct frame *frame, const value *base, size_t registers)
{
    return (uintptr_t)(base + registers + STACK_SLACK) <= (uintptr_t)frame;
}

/* Pushes a frame that only holds registers. It shows in no backtrace until it is given a method or bytecode. */
static inline struct frame *frame_push(value *base, size_t registers, value block)
{
    struct frame *frame = current_frame - 1;
    if (UNLIKELY(!frame_fits(frame, base, registers)))
        error_raise_stack_overflow();
    frame->environment.header = (struct header){.shape = (uint32_t)registers};
    frame->environment.locals = base;
    frame->environment.code = NULL;
    frame->environment.method = NULL;
    frame->environment.block = block;
    current_frame = frame;
    return frame;
}

static inline void frame_resize(struct frame *frame, size_t registers)
{
    if (UNLIKELY(!frame_fits(frame, frame->environment.locals, registers)))
        error_raise_stack_overflow();
    frame->environment.header.shape = (uint32_t)registers;
}

/* Whether it runs bytecode, and has its parameters in place. */
static inline bool frame_is_running_code(const struct frame *frame)
{
    return frame->environment.code && !frame_has(frame, FRAME_BINDING);
}

static inline uint32_t frame_offset(const struct frame *frame)
{
    return (uint32_t)(frame->pc - frame->environment.code->instructions);
}

static inline bool environment_is_frame(const struct environment *environment)
{
    return environment->header.type == TYPE_NONE;
}

enum {
    BLOCK_HANDLE_TAG = 1 /* A literal block is passed as the address of the frame that owns it, plus this. */
};

static inline value block_handle_of(const struct frame *frame)
{
    return (value)frame | BLOCK_HANDLE_TAG;
}

static inline struct frame *block_owner(value handle)
{
    return (struct frame *)(handle - 1);
}

/* In place of a call's result: the callee's frame is the current one, ready to run. */
#define FRAME_IS_READY VALUE_UNDEFINED

/* For a frame that is ending: gives its twin on the heap its own copy of the locals. */
void frame_close(struct frame *frame);
void environment_trace(struct heap_environment *heap, struct gc_visitor *visitor);
void frames_trace(const struct frame *innermost, const struct frame *end, struct gc_visitor *visitor);
/* As backtrace_capture, for the frames of any fiber. */
value backtrace_capture_frames(const struct frame *innermost, const struct frame *end);

#endif
