/* The intermediate representation (IR): a graph of basic blocks in SSA form. Its operations are those of a simple
 * machine, since translate/ has already turned Ruby's into them. It names no processor.
 *
 * - Basic blocks are listed so that a node comes after its inputs. Only a jump to a loop's header goes backwards.
 * - No node is live across a call other than a leaf call. The exceptions are the fixed nodes, which are in no block and
 *   are computed afresh at each use.
 * - Everything lives in one arena, which the next compilation reuses. Running out of it abandons the compilation. */
#ifndef PRONG_VM_JIT_IR_H
#define PRONG_VM_JIT_IR_H

#include "vm/jit/compiled.h"

/* In these comments, `variant`, `immediate`, `displacement` and `snapshot` are the node's fields. */
enum operation {
    /* The fixed nodes. */
    IR_CONSTANT, /* `immediate`. With `is_double`, that has the bits of a double. */
    IR_FRAMES,   /* The root frame's address, plus `immediate`. */
    IR_SLOTS,    /* The address of slot 0, plus `immediate`. */

    /* These have no effects. One that is unused is dropped, unless it has a side exit. */
    IR_PHI,
    /* Inputs: base, and optionally index. Reads `variant` bytes (1, 4 or 8) at base + `displacement` + index *
     * `immediate`, and zero-extends them. */
    IR_LOAD,
    IR_ARITHMETIC, /* `variant` is an enum arithmetic. With a `snapshot`, signed overflow takes the side exit. */
    IR_DOUBLE_ARITHMETIC,
    IR_INTEGER_TO_DOUBLE,
    IR_DOUBLE_TO_INTEGER, /* Truncates. A NaN, or a number out of range, must give INT64_MIN or INT64_MAX. */
    IR_UNBOX,             /* From a Float to a double. With a `snapshot`, any other value takes the side exit. */
    IR_BOX,               /* From a double to a Float, which may allocate. */
    IR_BOOLEAN,           /* A test's outcome, as Ruby's true or false. */

    /* These have effects. */
    IR_STORE,    /* Inputs: content, base, and optionally index. The address is as for a load. */
    IR_BARRIER,  /* Inputs: content, cell, base, and optionally index. The write barrier for the store that follows. */
    IR_ALLOCATE, /* A zeroed cell of `immediate` bytes. */
    IR_GUARD,    /* Takes the side exit unless its test holds. */
    IR_POLL,     /* Calls the exit stub if thread_poll_word is set. The stub may return. */
    /* Calls the C function at `immediate`, keeping what is live. If `variant` is set the function takes a builtin's
     * parameters: the first input as self, and the others as a count and an array. */
    IR_LEAF_CALL,
    /* Calls the C function at `immediate`, with up to four inputs. With `variant` it is an extension's, and if a poll
     * is then due the result goes through call_finish_foreign. */
    IR_CALL,
    /* Calls a bytecode body through the entry in its heat, which is at `immediate`, or if that is 0 is found from the
     * body. The inputs go in the callee's frame: header word, method, outer environment, block and, optionally for a
     * method, body. The callee's registers start at the slot `displacement`. */
    IR_CALL_CODE,

    /* These end a basic block. */
    IR_JUMP, /* Its inputs are the values for the target's phis. */
    IR_BRANCH,
    IR_EXIT,     /* An unconditional side exit. */
    IR_RETURN,   /* Pops the root frame, and returns the input. */
    IR_CONTINUE, /* Jumps to the compiled function whose address is the input, with the same root frame. */
    IR_SWITCH,   /* `immediate` points to an array of `displacement` basic blocks, and the input picks one. */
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
    ARITHMETIC_SHIFT_LEFT,  /* By 0 to 63 bits. */
    ARITHMETIC_SHIFT_RIGHT, /* The same, keeping the sign. */
    ARITHMETIC_SQUARE_ROOT, /* Of doubles only, and of the second input. */
};

enum condition {
    IS_EQUAL,
    IS_NOT_EQUAL,
    /* Signed. */
    IS_LESS,
    IS_LESS_OR_EQUAL,
    IS_GREATER,
    IS_GREATER_OR_EQUAL,
    /* Unsigned. */
    IS_BELOW,
    IS_BELOW_OR_EQUAL,
    IS_ABOVE,
};

enum test_kind {
    TEST_COMPARE,        /* Whether `left` stands in `condition` to `right`. */
    TEST_COMPARE_DOUBLE, /* The same for doubles, with IS_EQUAL or a signed condition. It is false for a NaN. */
    TEST_BITS,           /* Whether `left` has any of the bits in `immediate`, which is a sign-extended 32 bits. */
    TEST_HEAP,           /* These three are is_heap, is_float and is_symbol. */
    TEST_FLOAT,
    TEST_SYMBOL,
    TEST_OVERFLOW, /* Whether the enum arithmetic in `immediate` would overflow. */
    /* The rest read memory that may change, so they cannot be moved. */
    TEST_SHAPE,       /* Whether `left`, which may be any value, is a cell with the shape in `immediate`. */
    TEST_CELL_SHAPE,  /* The same, where it is known to be a cell. */
    TEST_TYPE,        /* Whether `left`, which may be any value, is a cell with the value_type in `immediate`. */
    TEST_WORD,        /* Whether the 32 bits at `left` + `displacement` equal `immediate`. */
    TEST_MEMORY_BITS, /* Whether they have any of the bits in `immediate`. */
    TEST_COUNTDOWN,   /* Subtracts one from them, and holds if they are still positive. */
};

/* The condition of a guard, a branch or an IR_BOOLEAN. */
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
    uint32_t last_use; /* For the back end, to find the jumps to it. Not 0 once there is one, until it is bound. */
};

struct snapshot_entry {
    struct node *node;
    uint16_t slot;
    bool is_shape;
};

/* The interpreter's state at the start of an instruction: the nodes that hold the slots that are not in memory. Code
 * generation turns it into a deoptimization point. */
struct snapshot {
    struct deopt_point point;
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

/* A basic block. */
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
    bool is_skipped; /* It only jumps on or exits, so jumps to it go straight there. */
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

/* The function being compiled. Nearly every line of the compiler uses it, and only one compilation runs at a time. */
extern struct ir_graph {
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
    struct ir_list points;       /* struct deopt_point */
    struct ir_list sources;      /* struct slot_source */
} ir_graph;

/* Memory */
/* Empties the arena and calls `compile`. ir_abandon returns from here at once. */
void ir_run_compilation(void (*compile)(void *data), void *data);
_Noreturn void ir_abandon(void);
/* Both give zeroed memory. The lasting kind survives ir_begin_graph, and so is kept from pass to pass. */
void *ir_allocate(size_t size);
void *ir_allocate_lasting(size_t size);
void *ir_list_add(struct ir_list *list, size_t item_size);
void ir_begin_graph(void);
void ir_trim(void);

/* Building */
struct block *ir_block(void);
/* Puts the block at the end of the graph's list, unless it is in it already. */
void ir_place(struct block *block);
struct node *ir_append(struct block *block, enum operation operation, unsigned count, struct node *const *inputs);
struct node *ir_append_test(struct block *block, enum operation operation, struct test test);
struct test ir_test_of(const struct node *node);
struct node *ir_word(intptr_t word);
struct node *ir_address(enum operation origin, intptr_t displacement);
struct node *ir_double(double number);
/* A constant that may be a cell. The cell is pinned, since machine code will hold its address. */
struct node *ir_reference(const void *cell);
void ir_depend(enum dependency_kind kind, value name, uint32_t shape);
/* The test's outcome, 1 or 0, if it is known at compile time; otherwise -1. */
int ir_decide(const struct test *test);

static inline bool ir_is_constant(const struct node *node)
{
    return node && node->operation == IR_CONSTANT;
}

/* Whether it needs no location, because it can be computed wherever it is used. */
static inline bool ir_is_fixed(const struct node *node)
{
    return node && node->operation <= IR_SLOTS;
}

/* registers.c: drops what is not needed, and gives every other value one location for all its life. */
void registers_allocate(void);

#endif
