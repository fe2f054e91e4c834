/* What the interpreter's files share with each other, with the threads and with the object model. */
#ifndef PRONG_VM_INTERP_INTERNAL_H
#define PRONG_VM_INTERP_INTERNAL_H

#include "vm/interp/cache.h"
#include "vm/interp/instructions.h"
#include "vm/interp/reflection.h"
#include "vm/object/internal.h"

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

/* Instructions */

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

/* interpret.c */
void interpreter_initialize(void);
/* Runs from current_frame's program counter until the frame `last` returns. Given `step`, it runs that instruction of
 * current_frame, and returns FRAME_IS_READY unless the instruction pushes `last`. */
value interpret(struct frame *last, const uint16_t *step);
/* Runs the current frame, which has not started, as machine code if it can. */
value interpreter_begin(struct frame *frame);
/* Runs one instruction of the current frame, which must not be a jump, with any call that it makes. */
void interpreter_step(const uint16_t *pc);
void interpreter_disable_fast_path(enum opcode opcode);

/* unwind.c */
/* The same as interpreter_begin, and handles what is thrown in the frame. */
value interpreter_run(struct frame *entry);
value jump_new(enum jump_kind kind, const void *target, value result);
_Noreturn void unwind_break(struct frame *frame, value result);
_Noreturn void unwind_return(struct frame *frame, value result);

/* error.c */
void errors_initialize(void);
_Noreturn void error_raise_no_memory(void);
_Noreturn void error_raise_stack_overflow(void);
_Noreturn void error_raise_local_jump(const char *message, value reason, value result);

/* backtrace.c */
value backtrace_capture_frames(const struct frame *innermost, const struct frame *end);

/* code.c */
void code_trace(struct code *code, struct gc_visitor *visitor);
void code_cleanup(struct code *code);
/* The code, or a copy of it, that belongs to that scope. */
struct code *code_bind(struct code *code, struct scope *scope);
struct scope *scope_new(struct module *module, struct scope *parent, value refinements);
struct scope *scope_top(void);

/* Frames */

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

/* Pushes a frame that only holds registers. It shows in no backtrace until it is given a method or a code. */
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

static inline value block_handle_of(const struct frame *frame)
{
    return (value)frame | 1;
}

static inline struct frame *block_owner(value handle)
{
    return (struct frame *)(handle - 1);
}

/* frame.c */
/* Gives an escaped frame's twin its own copy of the locals. */
void frame_close(struct frame *frame);
/* The frame in the running fiber that an environment belongs to, or NULL. */
struct frame *environment_frame(struct environment *environment);
struct environment *environment_on_heap(struct code *code, struct environment *outer, value self);
void environment_trace(struct heap_environment *heap, struct gc_visitor *visitor);
void frames_trace(const struct frame *innermost, const struct frame *end, struct gc_visitor *visitor);
value environment_block_parameter(struct environment *environment, unsigned index);
/* The first gives NULL where there are none, and the second makes them. */
struct extras *environment_find_extras(struct environment *environment);
struct extras *environment_extras(struct environment *environment);
enum visibility environment_initial_visibility(const struct environment *environment);

/* definee.c */
void frame_set_definee(struct frame *frame, value definee, bool singleton);
enum visibility environment_visibility(struct environment *environment);

/* proc.c */
value proc_new(struct code *code, struct frame *frame, unsigned flags);
/* The symbol of a Proc made by Symbol#to_proc, else 0. */
value proc_symbol(const struct proc *proc);

/* Calls */

/* A call in progress. The receiver and the arguments are the registers of `frame`, which is the current one. */
struct call {
    struct frame *frame;
    int count;
    /* Keywords are either the last `keyword_count` arguments, with these names, or a last Hash. */
    int keyword_count;
    const value *keyword_names;
    bool has_keyword_hash;
    bool owns_keyword_hash;
    uint8_t frame_flags;
};

enum missing_reason {
    MISSING_METHOD,
    MISSING_VARIABLE,
    MISSING_PRIVATE,
    MISSING_PROTECTED,
    MISSING_SUPER
};

/* invoke.c. Each of these either pops the frame and returns the result, or makes it the callee's, ready to run, and
 * returns undefined. */
#define FRAME_IS_READY VALUE_UNDEFINED
value invoke_method(struct call *call, struct method *method);
value invoke_missing(struct call *call, value name, enum missing_reason reason);
value invoke_public(struct call *call, value name);
/* With undefined for `self` the block keeps its own. */
value invoke_block(struct call *call, value block, value self);
/* Pushes a frame for a code with no parameters. */
struct frame *frame_push_body(struct code *code, value self, struct environment *outer);

/* arguments.c */
/* Pushes the frame of a call from an instruction, and spreads its splat. */
struct call call_begin(const struct site *site, value *base, int count, value block);
/* Leaves any keywords in a last Hash that the callee may keep. */
void call_gather_keywords(struct call *call);
/* Makes the frame run `code`, with the arguments moved into its parameters. */
void call_bind(struct call *call, struct code *code, bool strict);

/* Whether `count` positional arguments, in place, need only the other parameters filled in after them. */
static inline bool call_can_pad(const struct code *code, int count)
{
    const struct parameters *parameters = &code->parameters;
    return count >= parameters->required && count <= parameters->required + parameters->optional && !parameters->post &&
           !parameters->required_keywords;
}

/* Does that, and returns the number of parameters. */
int call_pad(const struct code *code, value *base, int count, value block);

/* dispatch.c: what an instruction does when its cache cannot answer. */
/* Call once the builtins are defined. */
void dispatch_find_intrinsics(void);
/* Looks the method up for the receiver in `base`. False if there is none that the site may always call. */
bool dispatch_fill(struct frame *frame, struct call_cache *cache, value *base, int count);
/* With NULL for `method` it looks it up, and checks its visibility. */
value dispatch_call(struct frame *frame, const struct call_cache *cache, struct method *method, value *base, int count,
                    value block);
/* NULL when there is none: dispatch_super then calls method_missing. */
struct method *dispatch_find_super(struct frame *frame, struct call_cache *cache, int count);
value dispatch_super(struct frame *frame, const struct call_cache *cache, value *base, int count, value block);
value dispatch_yield(struct frame *frame, const struct call_cache *cache, value *base, int count, value block);
value dispatch_to_string(struct frame *frame, value object);
bool method_is_callable_from(const struct method *method, value self);

/* missing.c */
void missing_set_reason(enum missing_reason reason);

/* refinement.c: method_find, as seen from a scope. */

/* variable.c */
int32_t field_place(uint32_t shape, value name);
value variable_get_field(struct frame *frame, struct field_cache *cache);
bool variable_has_field(struct frame *frame, struct field_cache *cache);
void variable_set_field(struct frame *frame, struct field_cache *cache, value content);
value variable_get_class_variable(struct frame *frame, struct variable_cache *cache);
void variable_set_class_variable(struct frame *frame, struct variable_cache *cache, value content);
struct global *variable_find_global(struct frame *frame, struct variable_cache *cache);
value variable_get_constant(struct frame *frame, struct variable_cache *cache);
value variable_get_constant_in(struct frame *frame, struct variable_cache *cache, value module);
void variable_set_constant_in(value module, value name, value content);
bool variable_is_defined(struct frame *frame, enum defined_kind kind, value name, value subject);
void check_is_namespace(value object);

/* definition.c */
value definition_method(struct frame *frame, struct code *code);
value definition_singleton_method(struct frame *frame, value object, struct code *code);
value definition_open_class(struct frame *frame, value name, value outer, value superclass, unsigned flags);
value definition_open_module(struct frame *frame, value name, value outer, unsigned flags);
void definition_push_body(struct frame *frame, value module, struct code *body);

/* operation.c */
value operation_splat(value source, bool must_be_new);
value operation_copy_string(value literal, bool chilled);
value operation_to_hash(value source);
void operation_destructure(value source, unsigned leading, bool has_rest, unsigned trailing, value *targets);
bool operation_match(unsigned flags, value pattern, value subject);
value operation_new_regexp(int count, const value *parts, int options);
/* Undefined when the subject needs the `when` tests, nil when no entry matches. */
value operation_jump_table(value table, value subject);

#endif
