/* What the compiler's files share. One pass over Prism's tree fills one builder for each bytecode body.
 *
 * - Compiling may raise at any point. A body owns its arrays from the start, and the rest belongs to the compiler,
 *   which compile_source releases. Builders and regions live on the C stack, which keeps their bodies alive.
 * - Temporaries form a stack. compile_into releases those that a node took, so a node's own function never has to.
 * - A destination is a register, DISCARDED or RETURNED. A temporary given as one holds nothing yet, and may be used
 *   for partial results. A local is only ever written last. */
#ifndef PRONG_VM_COMPILE_COMPILER_H
#define PRONG_VM_COMPILE_COMPILER_H

/* This comes before Prism's header, whose allocator it replaces. */
#include "vm/compile/arena.h"

#include <prism.h>

#include "vm/compile/compile.h"
#include "vm/interp/instructions.h"

enum {
    SELF_REGISTER = 0,
    DISCARDED = -1, /* The value is not needed. */
    RETURNED = -2,  /* The frame ends with the value. */
    /* Longer lists are built piece by piece, so that a huge literal does not make a huge frame. */
    LONGEST_RUN = 128,
};

/* Any node, or NULL, as the base type. */
#define NODE(node) ((const pm_node_t *)(node))
/* AS(call, node) is a `const pm_call_node_t *`. */
#define AS(type, node) ((const pm_##type##_node_t *)(node))

/* What is known of one of the parser's constants. */
struct identifier {
    value symbol;    /* 0 until first needed. */
    uint32_t serial; /* Of the builder in which it was last found as a local, at `index`. */
    uint16_t index;
};

struct compiler {
    const struct compile_request *request;
    pm_options_t options;
    pm_parser_t parser;
    pm_node_t *tree;
    int encoding;
    struct identifier *identifiers;
    struct arena arena;
    uint32_t builder_count;
    /* A flip-flop needs a local, and locals are counted first. Looking for them would slow every file down, so the
     * first one met sets this, and the file is compiled again. */
    bool has_flip_flops;
    /* The line that was last looked up. */
    const uint8_t *line_start;
    const uint8_t *line_end;
    int line;
};

/* Starts zeroed. */
struct label {
    bool bound;
    uint32_t offset;
    uint32_t last_use; /* Until it is bound, the jumps to it form a chain through their operands. */
};

/* A construct that a jump can leave or aim at. */
struct region {
    enum region_kind {
        REGION_LOOP,
        REGION_PROTECTED, /* Code under a rescue. */
        REGION_ENSURED,   /* Code under an ensure. */
        REGION_HANDLING,  /* The clauses of a rescue, or an ensure body that runs while unwinding. */
    } kind;
    struct region *outer;
    /* The destination of a loop, or the register of what was thrown. */
    int reg;
    struct label *on_break;
    struct label *on_next;
    struct label *on_redo;
    struct label *on_retry;
    const pm_node_t *ensure_body;
    uint32_t start;        /* Of the range that is open. */
    uint32_t last_handler; /* 1 + its index. Until the target is known, the handlers form a chain through it. */
};

struct builder {
    struct compiler *compiler;
    struct builder *parent; /* Of a block. */
    struct code *code;
    const pm_node_t *parameters;
    const pm_node_t *body;
    uint32_t serial;
    bool is_lambda;
    bool shares_locals; /* The body of `for` or END, which the parser does not count as a scope. */
    bool reachable;
    enum {
        CAPTURE_UNKNOWN,
        CAPTURE_NONE,
        CAPTURE_POSSIBLE,
    } capture;
    int next_register;
    const uint8_t *position; /* In the source, of what is being compiled. */
    struct region *region;
    struct label body_start;
    struct flip_flop *flip_flops;
    struct {
        uint32_t instructions, literals, children, sites, handlers, lines, locals;
    } capacity;
};

/* A local variable: a register of the environment that is `depth` levels out. */
struct local {
    int depth;
    int index;
    bool is_block_parameter;
    bool may_be_unset; /* A parameter that eval or `super` may read before it has its default value. */
};

/* Arguments that have been evaluated into consecutive registers. */
struct argument_run {
    int first;
    int count;
    struct site site;
};

/* parse.c and diagnostics.c */

/* Zeroed memory that lasts as long as the compiler. */
void *compiler_allocate(struct compiler *compiler, size_t size);
int compiler_line(struct compiler *compiler, const uint8_t *position);
value compiler_symbol(struct compiler *compiler, pm_constant_id_t id);
void diagnostics_report(struct compiler *compiler);
/* A SyntaxError at the builder's position. */
_Noreturn void diagnostics_raise(struct builder *builder, const char *message);

static inline value name_of(struct builder *builder, pm_constant_id_t id)
{
    value symbol = builder->compiler->identifiers[id].symbol;
    return symbol ? symbol : compiler_symbol(builder->compiler, id);
}

/* emitter.c */

/* The operands are as in instructions.h: a `value` for v, a `struct label *` for j, and otherwise an int. */
void emit(struct builder *builder, enum opcode opcode, ...);
void emit_move(struct builder *builder, int source, int destination);
void emit_value(struct builder *builder, value constant, int destination);
/* Polls if it goes backwards. */
void emit_jump(struct builder *builder, struct label *label);
void label_bind(struct builder *builder, struct label *label);
int register_new(struct builder *builder);
/* The first of `count` new temporaries. */
int register_run(struct builder *builder, int count);
/* The destination, or a new temporary for DISCARDED. */
int register_for(struct builder *builder, int destination);
/* The topmost temporary, to start a run with: the destination if it is that, or else a new one. */
int register_on_top(struct builder *builder, int destination);
int builder_add_literal(struct builder *builder, value literal);
int builder_add_site(struct builder *builder, struct site site);
int builder_add_named_site(struct builder *builder, value name, unsigned flags);
int builder_add_child(struct builder *builder, struct code *child);
int builder_add_handler(struct builder *builder, struct handler handler);
int builder_add_local(struct builder *builder, value name);
/* Trims the code's arrays and links it. */
struct code *builder_finish(struct builder *builder);

static inline bool is_local_register(const struct builder *builder, int reg)
{
    return reg >= 0 && reg < builder->code->local_count;
}

/* expressions.c. A NULL node is nil. */

void compile_into(struct builder *builder, const pm_node_t *node, int destination);
/* Into a new temporary. */
int compile_temporary(struct builder *builder, const pm_node_t *node);
/* A register with the value, which may be self's or a local's. */
int compile_operand(struct builder *builder, const pm_node_t *node);
/* The same, and still right once `later` has been evaluated. */
int compile_operand_before(struct builder *builder, const pm_node_t *node, const pm_node_t *later);
/* The one expression inside any parentheses. */
const pm_node_t *node_unwrap(const pm_node_t *node);

/* effects.c */

/* Whether evaluating it certainly changes nothing. */
bool effects_are_absent(const pm_node_t *node);
bool effects_may_change_locals(struct builder *builder, const pm_node_t *node);

/* literals.c and collections.c */

/* The one object that the node always gives, or undefined. */
value literal_constant(struct builder *builder, const pm_node_t *node);
/* The frozen text of a string node. */
value literal_string(struct builder *builder, const pm_node_t *node);
void compile_literal(struct builder *builder, const pm_node_t *node, int destination);
/* A frozen Array if every element is a constant or a plain string, which is frozen too; otherwise nil. */
value literal_frozen_array(struct builder *builder, const pm_node_list_t *elements);
void compile_list(struct builder *builder, pm_node_t *const *elements, size_t count, int destination);
void compile_pairs(struct builder *builder, const pm_node_list_t *elements, int destination);
/* The operand of `*` or `**`, which may be anonymous. */
int compile_splatted(struct builder *builder, const pm_node_t *node);

/* variables.c */

int local_declare(struct builder *builder, pm_constant_id_t id);
struct local local_find(struct builder *builder, pm_constant_id_t id, uint32_t depth);
struct local local_from_read(struct builder *builder, const pm_node_t *node);
/* `*`, `**` or `&`. */
struct local local_find_anonymous(struct builder *builder, value name);
void local_load(struct builder *builder, struct local local, int destination);
int local_operand(struct builder *builder, struct local local);
void local_store(struct builder *builder, struct local local, int source);
/* The method whose body this is part of, and how many environments out it is; NULL outside a method. */
const struct code *builder_enclosing_method(const struct builder *builder, int *depth);
/* The module left of `::`; `parent` is NULL for the top level. */
int compile_constant_owner(struct builder *builder, const pm_node_t *parent, const pm_node_t *later);
void compile_variable(struct builder *builder, const pm_node_t *node, int destination);

/* assignment.c */

void compile_assignment(struct builder *builder, const pm_node_t *node, int destination);
/* Assigns a register to a target node. */
void compile_store(struct builder *builder, const pm_node_t *target, int source);
bool node_is_assignment(const pm_node_t *node);

/* arguments.c and calls.c */

/* Into new temporaries. `block` is the call's block node or NULL. */
struct argument_run compile_arguments(struct builder *builder, pm_node_t *const *nodes, size_t count,
                                      const pm_node_t *block);
/* What a bare `super` passes. */
struct argument_run compile_implicit_arguments(struct builder *builder);
void compile_call(struct builder *builder, const pm_call_node_t *node, int destination);
/* The same, with the receiver already evaluated. */
void compile_call_on(struct builder *builder, const pm_call_node_t *node, int receiver, int destination);
void compile_super(struct builder *builder, const pm_node_t *node, int destination);
void compile_yield(struct builder *builder, const pm_yield_node_t *node, int destination);
/* Calls a method with arguments that are in any registers, and leaves those as they are. */
void emit_call(struct builder *builder, struct site site, int receiver, int count, const int *arguments,
               int destination);
/* `receiver.name(argument)`. The receiver's register must outlast the argument's evaluation. */
void compile_binary_call(struct builder *builder, struct site site, int receiver, const pm_node_t *argument,
                         int destination);

/* conditions.c, loops.c and exceptions.c */

/* Jumps if the node's truth is `sense`, and otherwise falls through. */
void compile_branch(struct builder *builder, const pm_node_t *node, bool sense, struct label *target);
void compile_conditional(struct builder *builder, const pm_node_t *node, int destination);
void compile_logical(struct builder *builder, const pm_node_t *node, int destination);
/* true or false, for a node that only compile_branch knows. */
void compile_truth(struct builder *builder, const pm_node_t *node, int destination);
void compile_case(struct builder *builder, const pm_case_node_t *node, int destination);
void flip_flops_declare(struct builder *builder);
void compile_loop(struct builder *builder, const pm_node_t *node, int destination);
void compile_for(struct builder *builder, const pm_for_node_t *node, int destination);
void compile_jump(struct builder *builder, const pm_node_t *node);
void compile_begin(struct builder *builder, const pm_begin_node_t *node, int destination);
void compile_rescue_modifier(struct builder *builder, const pm_rescue_modifier_node_t *node, int destination);
void region_enter(struct builder *builder, struct region *region);
void region_leave(struct builder *builder, struct region *region);
/* What is thrown in the region, which has been left, comes to the next instruction. */
void region_bind_handler(struct builder *builder, struct region *region);
bool regions_have_ensure(const struct builder *builder, const struct region *until);
/* Runs the ensure bodies inside `until` (NULL for all), then jumps to `target`, or if that is NULL returns `result`. */
void regions_exit(struct builder *builder, struct region *until, struct label *target, int result);

/* parameters.c and definitions.c */

void parameters_declare(struct builder *builder);
/* Default values and destructuring. */
void parameters_compile(struct builder *builder);
struct code *compile_program(struct compiler *compiler);
/* These give the index of the child. */
int compile_block(struct builder *builder, const pm_block_node_t *node);
int compile_for_body(struct builder *builder, const pm_for_node_t *node);
void compile_definition(struct builder *builder, const pm_node_t *node, int destination);

/* defined.c and patterns.c */

/* Falls through if the node is defined, and returns the word for what it is. */
const char *compile_defined_test(struct builder *builder, const pm_node_t *node, struct label *undefined);
void compile_defined(struct builder *builder, const pm_node_t *node, int destination);
void compile_case_match(struct builder *builder, const pm_case_match_node_t *node, int destination);
void compile_match_required(struct builder *builder, const pm_match_required_node_t *node, int destination);
/* Falls through if the subject matches. */
void compile_match_predicate(struct builder *builder, const pm_match_predicate_node_t *node, struct label *mismatch);

#endif
