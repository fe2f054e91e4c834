/* The compiler's SSA form. Its operations are close to the machine's: translate/ has already turned Ruby into them.
 *
 * - Blocks are listed so that a node comes after its inputs. Only a jump to a loop's header goes backwards.
 * - No node is used across a call other than a leaf call, except the constants, which are in no block.
 * - Everything lives in one arena, which the next compilation reuses. Running out of it abandons the compilation. */
#ifndef PRONG_VM_JIT_IR_H
#define PRONG_VM_JIT_IR_H

#include <setjmp.h>

#include "vm/jit/unit.h"

enum operation {
    IR_CONSTANT, /* immediate; with `is_double`, its bits. */
    IR_FRAMES,   /* The root frame's address, plus immediate. */
    IR_SLOTS,    /* The address of the root's registers, plus immediate. */
    /* Those that are dropped when unused, unless they can exit. */
    IR_PHI,
    IR_LOAD,       /* variant bytes at base + displacement [+ index * immediate], zero-extended. */
    IR_ARITHMETIC, /* variant. With a snapshot it exits on overflow. */
    IR_DOUBLE_ARITHMETIC,
    IR_INTEGER_TO_DOUBLE,
    IR_DOUBLE_TO_INTEGER,
    IR_UNBOX, /* With a snapshot it exits unless given a Float. */
    IR_BOX,
    IR_BOOLEAN, /* A test's result, as true or false. */
    /* Those with effects. */
    IR_STORE,    /* content, base [, index]; as a load. */
    IR_BARRIER,  /* content, cell, base [, index]: before a store there. */
    IR_ALLOCATE, /* immediate bytes. */
    IR_GUARD,    /* Exits unless the test holds. */
    IR_POLL,
    IR_LEAF_CALL, /* The function at immediate. With a method, it takes self and the others as an array. */
    IR_CALL,      /* The function at immediate. */
    IR_CALL_CODE, /* header, method, outer, block, code; the callee's registers start at the slot `displacement`. */
    /* Those that end a block. */
    IR_JUMP, /* The inputs of the target's phis. */
    IR_BRANCH,
    IR_EXIT,
    IR_RETURN,
    IR_CONTINUE, /* In the unit at that address. */
    IR_SWITCH,   /* immediate points to as many blocks as displacement says, and the input picks one. */
};

enum arithmetic {
    ARITHMETIC_ADD,
    ARITHMETIC_SUBTRACT,
    ARITHMETIC_MULTIPLY,
    ARITHMETIC_DIVIDE, /* Floored, as is the next. An integer divisor must be positive. */
    ARITHMETIC_MODULO,
    ARITHMETIC_AND,
    ARITHMETIC_OR,
    ARITHMETIC_XOR,
    ARITHMETIC_SHIFT_LEFT,
    ARITHMETIC_SHIFT_RIGHT,
    ARITHMETIC_SQUARE_ROOT, /* Of doubles only, and of the second input. */
};

/* Numbered as the processor does. The lowest bit negates. */
enum condition {
    IS_OVERFLOW = 0,
    IS_BELOW = 2,
    IS_ABOVE_OR_EQUAL,
    IS_EQUAL,
    IS_NOT_EQUAL,
    IS_BELOW_OR_EQUAL,
    IS_ABOVE,
    IS_UNORDERED = 10,
    IS_LESS = 12,
    IS_GREATER_OR_EQUAL,
    IS_LESS_OR_EQUAL,
    IS_GREATER,
};

enum test_kind {
    TEST_COMPARE,        /* left, condition, right */
    TEST_COMPARE_DOUBLE, /* The condition is IS_ABOVE, IS_ABOVE_OR_EQUAL or IS_EQUAL. False for a NaN. */
    TEST_BITS,           /* Whether left has any of the bits in immediate. */
    TEST_HEAP,
    TEST_FLOAT,
    TEST_SYMBOL,
    TEST_OVERFLOW, /* Of the arithmetic in immediate. */
    /* These read memory. */
    TEST_SHAPE,     /* left, which may be anything, is on the heap with the shape in immediate. */
    TEST_TYPE,      /* The same for a value_type. */
    TEST_WORD,      /* The 32 bits at left + displacement equal immediate. */
    TEST_BYTE_BITS, /* The byte there has any of the bits in immediate. */
    TEST_COUNTDOWN, /* Takes one from the 32 bits there, and holds while they are positive. */
};

struct test {
    enum test_kind kind;
    enum condition condition;
    bool is_negated;
    int32_t displacement;
    int64_t immediate;
    struct node *left;
    struct node *right;
};

/* A place in the machine code, which may be jumped to before it is known. */
struct label {
    uint32_t position; /* 0 until it is bound. */
    uint32_t last_use;
};

struct snapshot_entry {
    struct node *node;
    uint16_t slot;
    bool is_shape;
};

/* The interpreter's state at the start of an instruction: the slots that are not in memory. */
struct snapshot {
    struct point point;
    struct label exit;
    struct snapshot_entry *entries;
};

struct node {
    uint8_t operation;
    uint8_t variant;
    uint8_t condition;
    bool is_negated : 1;
    bool is_double : 1;
    bool is_needed : 1;
    uint16_t input_count;
    uint16_t location;
    int32_t displacement;
    /* The positions over which it is live, and the cost of keeping it on the stack. */
    uint32_t start;
    uint32_t end;
    uint32_t weight;
    int64_t immediate;
    struct snapshot *snapshot;
    struct node *next;
    struct node *inputs[];
};

struct block {
    struct node *first; /* Its phis come first. */
    struct node *last;
    struct block *targets[2]; /* Of a branch: where the test holds, and where it does not. */
    struct block *next;
    struct label label;
    uint32_t start;
    uint32_t loop_end; /* Of a loop's header: the position of the last jump back. */
    bool is_placed;
    bool is_reached;
    bool is_skipped; /* It needs no code of its own. */
};

/* A list in the arena. */
struct ir_list {
    char *items;
    uint32_t count;
    uint32_t capacity;
};

struct name_dependency {
    enum dependency_kind kind;
    value name;
    uint32_t shape;
};

extern struct graph {
    struct block *first;
    struct block *last;
    uint32_t node_count;
    uint32_t slot_count;
    uint32_t deepest_frame;
    uint32_t spill_count;
    bool makes_calls;
    struct ir_list frames;       /* struct frame_layout */
    struct ir_list constants;    /* value: those that snapshots name */
    struct ir_list dependencies; /* struct name_dependency */
} graph;

/* Memory */
extern jmp_buf ir_abandoned;
/* Zeroed. The lasting kind survives ir_begin_graph. */
void *ir_allocate(size_t size);
void *ir_allocate_lasting(size_t size);
void *ir_list_add(struct ir_list *list, size_t item_size);
void ir_begin_compilation(void);
void ir_begin_graph(void);
void ir_trim(void);

/* Building */
struct block *ir_block(void);
void ir_place(struct block *block);
struct node *ir_append(struct block *block, enum operation operation, unsigned count, struct node *const *inputs);
struct node *ir_append_test(struct block *block, enum operation operation, struct test test);
struct test ir_test_of(const struct node *node);
struct node *ir_word(intptr_t word);
struct node *ir_address(enum operation origin, intptr_t displacement);
struct node *ir_double(double number);
/* A constant that may be a cell, which then never moves. */
struct node *ir_reference(const void *cell);
void ir_depend(enum dependency_kind kind, value name, uint32_t shape);
/* 1 or 0 where the inputs decide it, else -1. */
int ir_decide(const struct test *test);

static inline bool ir_is_constant(const struct node *node)
{
    return node && node->operation == IR_CONSTANT;
}

/* Whether it can be made afresh wherever it is needed. */
static inline bool ir_is_fixed(const struct node *node)
{
    return node && node->operation <= IR_SLOTS;
}

/* registers.c: drops what is not needed, and gives every other value one location for all its life. */
void registers_allocate(void);

#endif
