/* What the files that turn nodes into x86-64 code share.
 *
 * The native stack of a compiled function, from the top down: its return address, its spilled values, whatever a leaf
 * call has pushed, and the return address of any call that it is making. An anchor is the stack pointer just before
 * that call. If the call is to a stub, the stub saves the registers just below the return address. */
#ifndef PRONG_VM_JIT_X86_EMIT_H
#define PRONG_VM_JIT_X86_EMIT_H

#include "vm/jit/callouts.h"
#include "vm/jit/codegen.h"
#include "vm/jit/x86/assembler.h"

enum {
    /* A stub saves registers by number in this many words. The odd one aligns the stack. */
    STUB_FRAME_WORDS = REGISTER_COUNT + 1,
    /* A leaf call's backend_data has the set of registers that it has pushed, and above that the number of words that
     * it has pushed after them. */
    PUSHED_ARGUMENTS_SHIFT = 32,
};

/* operands.c */
/* Says that the stack pointer has moved down by that many words, so that spilled values are still found. */
void x86_note_pushed(int words);
/* An abandoned compilation may have stopped in the middle of a leaf call. */
void x86_forget_pushed(void);
struct operand x86_location(unsigned location);
/* A constant goes through `scratch`. A double one uses RAX too. */
struct operand x86_operand_of(const struct node *node, unsigned scratch);
unsigned x86_in_register(const struct node *node, unsigned scratch);
void x86_load(unsigned number, const struct node *node);
void x86_store(struct operand target, const struct node *node);
bool x86_is_immediate(const struct node *node);
/* It may use RCX for the base, and RDX for an index. */
struct operand x86_in_memory(const struct node *base, const struct node *index, unsigned scale, int32_t offset);
/* The register in which to compute a node; and moving the result from there to the node's location. */
unsigned x86_target(const struct node *node);
void x86_finish(const struct node *node, unsigned number);

/* emit.c */
void x86_emit_prologue(struct compiled_function *compiled);
void x86_emit_node(const struct node *node);

/* conditions.c */
void x86_emit_test(const struct node *node, bool outcome, struct label *target);
void x86_emit_boolean(const struct node *node);

/* numbers.c */
void x86_emit_arithmetic(unsigned target, enum arithmetic kind, const struct node *left, const struct node *right);
void x86_emit_number(const struct node *node);

/* calls.c */
void x86_emit_exit(void);
/* Calls `function` with RAX, RCX and the anchor, and keeps the registers that are live on the path. */
void x86_emit_preserving_call(const struct cold_path *path, const void *function);
void x86_emit_leaf_call(const struct node *node);
void x86_emit_c_call(const struct node *node);
void x86_emit_code_call(const struct node *node);

/* stubs.c */
enum stub {
    STUB_EXIT,           /* Calls deoptimize_at. */
    STUB_PRESERVE_WORDS, /* Calls the function in RDX, and keeps the word registers. */
    STUB_PRESERVE_ALL,   /* The same, and keeps the doubles too. */
    STUB_FINISH_FRAME,   /* Returns through callout_finish_frame. */
    STUB_STACK_OVERFLOW,
    STUB_DECLINE, /* Hands the root frame to the interpreter as it is. */
    STUB_COUNT
};

const void *x86_assemble_stubs(void);
const void *x86_stub(enum stub stub);
/* Fills in a callee's frame from the registers that its caller has set. */
void x86_store_frame(void);

#endif
