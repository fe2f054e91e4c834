/* What the interpreter's files share. */
#ifndef PRONG_VM_INTERP_INTERNAL_H
#define PRONG_VM_INTERP_INTERNAL_H

#include "vm/interp/cache.h"
#include "vm/interp/instructions.h"
#include "vm/interp/reflection.h"

/* interpret.c */
void interpreter_disable_fast_path(enum opcode opcode);

/* unwind.c */
/* As interpreter_begin, but it also handles what is thrown in the frame. */
value interpreter_run(struct frame *entry);
_Noreturn void unwind_break(struct frame *frame, value result);
_Noreturn void unwind_return(struct frame *frame, value result);

/* error.c */

/* code.c */
struct scope *scope_top(void);

/* frame.c */
/* The frame in the running fiber that an environment belongs to, or NULL. */
struct frame *environment_frame(struct environment *environment);
struct environment *environment_on_heap(struct code *code, struct environment *outer, value self);
value environment_block_parameter(struct environment *environment, unsigned index);
/* The first gives NULL where there are none, and the second makes them. */
struct implicit_variables *environment_find_implicit(struct environment *environment);
struct implicit_variables *environment_implicit(struct environment *environment);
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
 * returns FRAME_IS_READY. */
value invoke_method(struct call *call, struct method *method);
value invoke_missing(struct call *call, value name, enum missing_reason reason);
value invoke_public(struct call *call, value name);
/* With undefined for `self` the block keeps its own. */
value invoke_block(struct call *call, value block, value self);
/* Pushes a frame for a bytecode body with no parameters. */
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

/* variable.c */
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
void variable_check_namespace(value object);

/* definition.c */
value definition_method(struct frame *frame, struct code *code);
value definition_singleton_method(struct frame *frame, value object, struct code *code);
value definition_open_class(struct frame *frame, value name, value outer, value superclass, unsigned flags);
value definition_open_module(struct frame *frame, value name, value outer, unsigned flags);
void definition_push_body(struct frame *frame, value module, struct code *body);

/* operation.c */
value operation_splat(value source, bool must_be_new);
value operation_to_hash(value source);
void operation_destructure(value source, unsigned leading, bool has_rest, unsigned trailing, value *targets);
bool operation_match(unsigned flags, value pattern, value subject);
value operation_new_regexp(int count, const value *parts, int options);
/* Undefined when the subject needs the `when` tests, nil when no entry matches. */
value operation_jump_table(value table, value subject);

#endif
