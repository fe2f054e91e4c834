/* Calling Ruby from C. Every function here may raise, collect and switch threads. */
#ifndef PRONG_VM_INTERP_CALL_H
#define PRONG_VM_INTERP_CALL_H

#include "vm/interp/frame.h"

/* Positional arguments: ARGUMENTS(a, b), or ARGUMENTS(). */
#define ARGUMENTS(...) \
    ((struct arguments){.count = (int)(sizeof((value[]){0, ##__VA_ARGS__}) / sizeof(value)) - 1, \
                        .values = (value[]){0, ##__VA_ARGS__} + 1})

/* CALL(receiver, "name", arguments...) */
#define CALL(receiver, name, ...) call_method(receiver, SYM(name), ARGUMENTS(__VA_ARGS__))

/* Ignores visibility, and falls back to method_missing. */
value call_method(value receiver, value name, struct arguments arguments);
value call_public(value receiver, value name, struct arguments arguments);
/* Undefined when the receiver does not respond, by the protocol of implicit conversions. */
value call_if_responds(value receiver, value name, struct arguments arguments);
value call_resolved(struct method *method, value receiver, struct arguments arguments);
/* `super` from the running native method. */
value call_super(struct arguments arguments);
/* Allocates and calls `initialize` with positional arguments. */
value object_new(value klass, int argc, const value *argv);
/* Honours an overridden respond_to? and respond_to_missing?. */
bool responds_to(value object, value name, bool include_private);
/* BasicObject#method_missing: the NameError or NoMethodError for the latest failed call. */
_Noreturn void call_raise_missing(value receiver, int argc, const value *argv);
/* Module#const_missing. */
_Noreturn void constant_raise_missing(value module, value name);

/* `block` is any handle, so also a Proc. Raises LocalJumpError for NO_BLOCK. */
value block_call(value block, struct arguments arguments);
/* instance_exec and class_exec: with another self, and `def` defining on self's singleton class or on self. */
value block_instance_exec(value block, value self, struct arguments arguments);
value block_module_exec(value block, value module, struct arguments arguments);

/* The block and arguments of the running native method */

static inline value current_block(void)
{
    frames_settle();
    return current_frame->environment.block;
}

static inline bool block_given(void)
{
    return current_block() != NO_BLOCK;
}

/* block_given for a BUILTIN_LEAF method. Compiled code leaves out the frame only of a call with no block, and
 * block_given would make that call site push a frame from then on. */
static inline bool leaf_block_given(void)
{
    return !frames_deferred && block_given();
}

static inline bool keywords_given(void)
{
    return !frames_deferred && frame_has(current_frame, FRAME_KEYWORDS);
}

/* Its own arguments, keywords and block, to pass on. `argv` may be a tail of them. */
static inline struct arguments forwarded_arguments(int argc, const value *argv)
{
    return (struct arguments){argc, argv, argc > 0 && keywords_given(), current_block()};
}

/* Polls as an extension's method returns that result. Its frame is still there, so a profile charges it for its time.
 */
value call_finish_foreign(value result);

value yield_value(value argument);
value yield_values(int argc, const value *argv);

/* If keywords were given, takes them off `*argc` and returns their Hash, which the method may keep; else nil. */
static inline value keywords_take(int *argc, const value *argv)
{
    return *argc > 0 && keywords_given() ? argv[--*argc] : VALUE_NIL;
}

/* Looks up `count` symbols in a Hash or nil; an absent one gives undefined. Raises ArgumentError for any other key. */
void keywords_extract(value keywords, int count, const value *names, value *results);
void arguments_check_count(int argc, int minimum, int maximum);

/* Running files, evals and refinements */

/* Runs a CODE_TOP, or a CODE_EVAL compiled inside `*environment` as eval_in_environment does. `wrapper` is the module
 * of `load(path, true)`, or nil. */
value eval_top_code(struct code *code, value wrapper);
value eval_code_in_environment(struct code *code, struct environment **environment);
/* Runs a CODE_EVAL with another self, on which `def` defines: singleton methods if `singleton`. */
value eval_code_under(struct code *code, struct environment *outer, value self, bool singleton);
/* A new empty top-level environment, for TOPLEVEL_BINDING. */
struct environment *eval_top_environment(void);

/* Module#refine's block, run with `refinements` (an Array) in effect, and `using` for the rest of the caller. */
value refinement_run_block(value block, value refinement, value refinements);
void refinement_activate(value refinements);

#endif
