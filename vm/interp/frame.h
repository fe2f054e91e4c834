/* Frames, environments, blocks and Procs.
 *
 * Each fiber has one VM stack: registers grow up from its bottom, and frames down from its top. A frame starts with
 * its environment. When a Proc or a Binding needs an environment to outlive the frame, it gets a twin on the heap,
 * which points at the live registers until the frame ends and then takes a copy of them. From then on only the twin's
 * `block` and `implicit` count.
 *
 * A block handle is a value: NO_BLOCK, a Proc, a Symbol, or a tagged pointer to the frame whose pending call has a
 * literal block. The last is valid only until that call returns, and only in its fiber: to keep one, use block_to_proc.
 */
#ifndef PRONG_VM_INTERP_FRAME_H
#define PRONG_VM_INTERP_FRAME_H

#include "vm/interp/code.h"
#include "vm/interp/upcalls.h"

#define NO_BLOCK VALUE_FALSE

enum frame_flags {
    FRAME_ESCAPED = 1 << 0,     /* `twin` is valid. */
    FRAME_PROFILED = 1 << 1,    /* The JIT sees each instruction that is interpreted in it. */
    FRAME_CONSTRUCTOR = 1 << 2, /* Returns self. */
    FRAME_LAMBDA = 1 << 3,
    FRAME_KEYWORDS = 1 << 4,     /* Of a native method: its last argument is keywords. */
    FRAME_HAS_IMPLICIT = 1 << 5, /* `implicit` is valid. */
    FRAME_BINDING = 1 << 6,      /* Its arguments are still being moved into the parameters. */
    FRAME_ATOMIC = 1 << 7,       /* Of a builtin: no other thread runs until it returns. See long_loop_hold. */
};

/* `$~` and `$_`. Each is undefined until it is set. */
struct special_variables {
    value last_match;
    value last_line;
    value writers[2]; /* The fiber that set each one after the method had ended. Only ever compared. */
};

/* What a `def` takes from its surroundings. */
struct definition_defaults {
    value definee;                  /* Where it defines, or undefined. */
    bool defines_singleton_methods; /* On `definee`'s singleton class, which is made when first needed. */
    enum visibility visibility;
};

/* The variables that every environment has without declaring them. Few set any, so the cell is made on demand. Both
 * parts share it, because a second pointer would make every frame larger. */
struct implicit_variables {
    struct header header;
    struct special_variables special;
    struct definition_defaults definition;
};

struct environment {
    /* In a frame, `shape` is the number of registers and `type` is TYPE_NONE. `extra` holds the frame_flags. */
    struct header header;
    value *locals;
    struct code *code;         /* NULL for a native method. */
    struct environment *outer; /* Of a block or an eval. */
    struct method *method;     /* Of a method, or a block that define_method made one. */
    value block;
    struct implicit_variables *implicit;
};

struct frame {
    struct environment environment;
    const uint16_t *pc;      /* Just past the instruction being run. */
    struct code *block_code; /* The literal block of the pending call, and its Proc once one has been made. */
    value block_proc;
    struct heap_environment *twin;
};

struct heap_environment {
    struct environment environment;
    struct frame *frame; /* NULL once the frame has ended. */
    value fiber;         /* The owner of that frame. */
    value locals[];
};

struct arguments {
    int count;
    const value *values;
    bool keywords; /* The last value is a Hash of keywords. It is not changed. */
    value block;
};

/* The body of a Proc written in C. */
typedef value (*proc_function)(value data, struct arguments arguments);

enum proc_flags {
    PROC_LAMBDA = 1 << 24,
    PROC_FROM_METHOD = 1 << 25,
};

struct proc {
    struct object object;
    const struct native_type *type; /* For extensions, to which a Proc is typed data. */
    struct code *code;              /* NULL when written in C. */
    union {
        struct environment *environment;
        proc_function function;
    };
    value self;                /* In C, the function's data. */
    int16_t minimum_arguments; /* In C: only reported, never checked. */
    int16_t maximum_arguments;
};

/* The innermost frame of the running fiber. Its caller is at +1. */
extern struct frame *current_frame;
/* One past the outermost frame. */
extern struct frame *frames_end;

/* Compiled code calls a BUILTIN_LEAF method without first writing its frames to the VM stack. During such a call this
 * points to the call's place on the native stack, from which the frames can be rebuilt. Otherwise it is NULL. */
extern const uintptr_t *frames_deferred;

/* Call before looking at the frames, raising, calling Ruby code or giving up the GVL. */
static inline void frames_settle(void)
{
    if (UNLIKELY(frames_deferred))
        frames_settle_deferred(true);
}

static inline bool is_proc(value v)
{
    return has_type(v, TYPE_PROC);
}

static inline struct proc *proc_of(value v)
{
    return (struct proc *)v;
}

static inline bool frame_has(const struct frame *frame, enum frame_flags flag)
{
    return frame->environment.header.extra & flag;
}

/* nil for NO_BLOCK. Asking twice for the same literal block gives the same Proc while the call lasts. */
value block_to_proc(value block);
/* Whether the handle is a block written at the call, rather than an object passed with `&`. */
bool block_is_literal(value block);
/* The handle for `&object`: nil, a Symbol, a Proc, or whatever has to_proc. */
value block_from_object(value object);
int block_arity(value block);
value proc_new_native(proc_function function, value data, int minimum_arguments, int maximum_arguments);
/* Symbol#to_proc. */
value proc_from_symbol(value symbol);
/* A Proc of class `klass` with the same body. */
value proc_copy(value proc, value klass);
/* As Method#arity when `strict`, else as a plain Proc's. */
int code_arity(const struct code *code, bool strict);

/* The nearest frame that runs the application's Ruby code: neither native nor builtin. May be NULL. */
struct frame *frame_find_caller(void);
/* The method that an environment's code is lexically part of, or NULL. */
struct method *environment_method(const struct environment *environment);
/* The block that `yield` would call there. */
value environment_block(struct environment *environment);
/* The frame's environment on the heap. */
struct environment *frame_escape(struct frame *frame);
/* A heap environment inside `outer` with one local of that name, or none for 0: Binding#local_variable_set. */
struct environment *environment_extend(struct environment *outer, value name, value content);

/* `$~` and `$_` of the caller. */
value frame_last_match(void);
void frame_set_last_match(value match);
value frame_last_line(void);
void frame_set_last_line(value line);
/* What `private` with no arguments sets in the caller. The getter answers public unless the caller is a body of
 * `module`, as attr_reader and define_method need. */
enum visibility frame_default_visibility(value module);
void frame_set_default_visibility(enum visibility visibility);

#endif
