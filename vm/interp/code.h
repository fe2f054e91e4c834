/* Bytecode bodies: what the compiler hands to the interpreter. Each file, method, class body and block has one.
 *
 * The compiler fills a `struct code` from code_new, with arrays from memory_allocate that the body then owns, and
 * calls code_link. It never changes afterwards. A body belongs to one lexical scope: running it under a second scope
 * makes a copy with caches of its own, so no cache has to check the scope.
 *
 * Registers: 0 is self. The parameters follow in the order of `struct parameters`, then the other locals, then the
 * temporaries. Locals start as nil and temporaries as garbage. Inner blocks and bindings reach locals only. */
#ifndef PRONG_VM_INTERP_CODE_H
#define PRONG_VM_INTERP_CODE_H

#include "vm/data/class.h"
#include "vm/interp/instructions.h"

enum code_kind {
    CODE_TOP,
    CODE_METHOD,
    CODE_CLASS,
    CODE_BLOCK,
    CODE_EVAL, /* Like a block, its outer environment is the binding's. */
};

/* An optional or keyword parameter that was not given starts undefined: see jump_if_given. So does the block
 * parameter: see get_block_parameter. A destructuring parameter is one unnamed register, unpacked by the body.
 * `...` is a rest parameter named `*` with `forwards_all` and `ruby2_keywords`, and a block parameter named `&`. */
struct parameters {
    uint16_t required;
    uint16_t optional;
    bool has_rest;
    uint16_t post;
    uint16_t required_keywords; /* These come first. A keyword is called as its register is. */
    uint16_t optional_keywords;
    bool has_keyword_rest;
    bool has_block;
    bool rejects_keywords; /* **nil */
    bool trailing_comma;   /* |a,| */
    bool forwards_all;
    bool ruby2_keywords;
};

/* Matches while the instruction being run starts in [start, end). Listed innermost first. */
struct handler {
    enum handler_kind {
        HANDLER_RESCUE, /* An exception goes to `reg`, and control to `target`. */
        HANDLER_ENSURE, /* The same for anything that unwinds; the handler ends by rethrowing `reg`. */
        HANDLER_ACTIVE, /* Catches nothing: in this range `$!` is `reg`, if that holds an exception. */
    } kind;
    uint32_t start;
    uint32_t end;
    uint32_t target;
    uint16_t reg;
};

enum call_flags {
    CALL_SELF = 1 << 0,     /* No receiver, or `self`: private methods may be called. */
    CALL_VARIABLE = 1 << 1, /* A bare name, so that a miss is a NameError. */
    /* The last positional register is an Array (see splat) that is spread. It is not changed. */
    CALL_SPLAT = 1 << 2,
    /* One more register, last, is a Hash of keywords, which is dropped if empty. It is not changed. */
    CALL_KEYWORD_HASH = 1 << 3,
    CALL_IMPLICIT_SUPER = 1 << 4,   /* A bare `super`; the compiler passes the parameters. */
    CALL_BLOCK_HANDLE = 1 << 5,     /* The passed block comes from pass_block_parameter, and needs no to_proc. */
    SITE_NIL_IF_UNDEFINED = 1 << 6, /* Of a class variable that `||=` reads. */
    CALL_BUILTIN = 1 << 7,          /* Finds its method by method_find_builtin, so redefinitions do not reach it. */
    CALL_DYNAMIC = 1 << 8,          /* Only while a builtin is compiled: this site is not to get CALL_BUILTIN. */
};

/* What a SITE operand describes. Every such operand has a site of its own. For a variable or constant only `name`
 * is set; for `super` and `yield` there is no name. */
struct site {
    value name;
    uint16_t flags;
    /* The last so many argument registers are the values of distinct keywords, whose names are the literals from
     * `first_keyword` on. Never together with CALL_SPLAT or CALL_KEYWORD_HASH. */
    uint16_t keyword_count;
    uint32_t first_keyword;
};

/* Instructions from `offset` on belong to `line`. Ascending by offset. */
struct line_entry {
    uint32_t offset;
    int32_t line;
};

/* One level of lexical nesting, for constants and class variables. The top level has Object and no parent. */
struct scope {
    struct header header;
    struct module *module;
    struct scope *parent;
    bool is_instance_eval; /* The receiver's class is searched straight after the singleton class. */
    value refinements;     /* An Array of the refinements in effect, latest first, or nil. */
};

/* How often a body has run, and its machine code if it has any. These records lie together, apart from the bodies, so
 * that counting calls in a forked worker copies few shared pages. */
struct heat {
    const void *entry; /* For calls from compiled code. */
    int32_t countdown; /* Until the body has run often enough for the JIT to look at it. */
    /* 0 while it is not compiled. Otherwise the bytes at `entry` that fill in the frame, which the interpreter skips.
     */
    uint8_t frame_setup_length;
    bool is_exposed; /* A Binding can reach its locals. */
    union {
        struct jit_record *record;
        struct heat *next_free;
    };
};

struct code {
    struct header header;

    /* What every call reads, together. The compiler sets the first four. Instructions are counted in 16-bit units. */
    uint16_t *instructions;
    value *literals;
    uint16_t local_count;    /* Including self. */
    uint16_t register_count; /* Including the locals. */
    int32_t simple_arity;    /* The number of parameters if all are required and positional, else -1. */
    uint64_t frame_header;

    /* Set by code_link and the interpreter. */
    bool spreads_argument; /* As a block, it unpacks a lone Array. */
    /* A builtin's block whose one parameter is called `packed` gets several yielded values as an Array. */
    bool packs_arguments;
    uint8_t yielded_counts; /* By bit: how many values it can be yielded with nothing to rearrange. */
    uint32_t resume_offset; /* Of a block: where its parent goes on after the call that it is attached to. */
    struct heat *heat;
    struct scope *scope;

    /* Set by the compiler. */
    struct code **children;
    struct parameters parameters;
    enum code_kind kind;
    bool builtin;   /* Transparent to `$~` and `binding`, and shown in backtraces at its caller's line. */
    bool is_atomic; /* Of a builtin: see vm/thread/atomic.c. */
    uint32_t instruction_length;
    uint32_t literal_count;
    uint32_t child_count;
    uint32_t site_count;
    uint32_t handler_count;
    uint32_t line_count;
    struct site *sites;
    struct handler *handlers;
    struct line_entry *lines;
    value *local_names;   /* By register; 0 for self and unnamed ones. Anonymous parameters are `*`, `**` and `&`. */
    value name;           /* A symbol: the method's, or `<main>`, `<class:Name>`. A block has its parent's. */
    uint16_t block_depth; /* How many blocks deep it is inside that body. */
    value path;
    value real_path; /* nil for eval. */
    int32_t first_line;
    int source_encoding;
};

/* A zeroed body, which never moves. It is traced by its counts, so set an array before its count, and call gc_barrier
 * on the body after storing references. */
struct code *code_new(enum code_kind kind);
/* Gives the sites their caches and rewrites the SITE operands. The children must have been linked. */
void code_link(struct code *code);
/* The body, or a copy of it, that belongs to that scope. */
struct code *code_bind(struct code *code, struct scope *scope);
struct scope *scope_new(struct module *module, struct scope *parent, value refinements);
int code_line_at(const struct code *code, uint32_t offset);
/* A listing of the body and its children, as a String. */
value code_disassemble(const struct code *code);
/* For the collector. */
void code_trace(struct code *code, struct gc_visitor *visitor);
void code_cleanup(struct code *code);

static inline unsigned parameters_register_count(const struct parameters *parameters)
{
    return parameters->required + parameters->optional + parameters->has_rest + parameters->post +
           parameters->required_keywords + parameters->optional_keywords + parameters->has_keyword_rest +
           parameters->has_block;
}

enum {
    JIT_CALL_WEIGHT = 16, /* What a call takes off a countdown. An iteration of a loop takes 1. */
};

#endif
