/* What the files that turn nodes into machine code share. A node's result never has the register of one of its inputs,
 * except of the first of a load or of arithmetic that cannot exit. */
#ifndef PRONG_VM_JIT_X86_EMIT_H
#define PRONG_VM_JIT_X86_EMIT_H

#include "vm/jit/x86/assembler.h"

/* The rare case of a node, assembled after the common ones. */
struct cold_path {
    struct cold_path *next;
    void (*emit)(struct cold_path *path);
    const struct node *node;
    uint32_t live_registers;
    struct label start;
    struct label other_start;
    struct label back;
};

extern struct emitter {
    struct unit *unit;
    uint32_t pushed_words;   /* Below the spilled values, while a leaf call is being set up. */
    uint32_t live_registers; /* Those whose values outlast the node being assembled. */
    struct cold_path *cold_paths;
    struct ir_list exits;   /* struct snapshot * */
    struct ir_list points;  /* struct point */
    struct ir_list sources; /* struct slot_source */
} emitter;

struct move {
    unsigned location;
    const struct node *node;
};

/* operands.c */
struct operand operand_at_location(unsigned location);
/* A constant goes through `scratch`. A double one uses RAX too. */
struct operand operand_of(const struct node *node, unsigned scratch);
unsigned operand_in_register(const struct node *node, unsigned scratch);
void operand_load(unsigned number, const struct node *node);
void operand_store(struct operand target, const struct node *node);
bool operand_is_immediate(const struct node *node);
/* It uses RCX, and RDX for an index. */
struct operand operand_in_memory(const struct node *base, const struct node *index, unsigned scale, int32_t offset);
/* Where to compute the node, and then putting it in its place. */
unsigned operand_target(const struct node *node);
void operand_finish(const struct node *node, unsigned number);
/* All at once. `spare` is a word register that is none of their locations. */
void operands_move(struct move *moves, unsigned count, unsigned spare);

/* points.c */
struct cold_path *points_defer(const struct node *node, void (*emit)(struct cold_path *path));
struct label *points_exit_label(const struct node *node);
/* Describes the return address of the call just assembled. */
struct point *points_add(const struct snapshot *snapshot);
void points_emit_deferred(void);

/* conditions.c: jumps when the node's test comes out as `outcome`. */
void emit_test(const struct node *node, bool outcome, struct label *target);
void emit_boolean(const struct node *node);

/* numbers.c */
void emit_arithmetic_into(unsigned target, enum arithmetic kind, const struct node *left, const struct node *right);
void emit_number(const struct node *node);

/* calls.c */
uint32_t emit_registers_of(const struct snapshot *snapshot);
void emit_preserving_call(const struct cold_path *path, const void *function);
void emit_leaf_call(const struct node *node);
void emit_c_call(const struct node *node);
void emit_code_call(const struct node *node);

/* stubs.c */
void stubs_store_frame(void);

#endif
