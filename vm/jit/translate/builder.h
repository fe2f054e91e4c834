/* Translation from bytecode to the IR, by abstract interpretation: it walks the instructions as the interpreter would,
 * but with IR nodes in the registers where the interpreter has values.
 *
 * A slot is one register of the VM's stack. For each the builder knows what types it may hold, which node has its
 * value, and whether memory has that value too. Stores, and the frames of inlined calls, are put off until a call needs
 * them; a side exit makes up for them from its snapshot. After a call, every slot is in memory only.
 *
 * An instruction must emit all its guards before it changes a live slot, because when a guard fails the interpreter
 * runs the whole instruction. That happens through a side exit or, where exits were frequent, through a step: a call to
 * the interpreter for that one instruction. A step is also the fallback for whatever has no translation. */
#ifndef PRONG_VM_JIT_TRANSLATE_BUILDER_H
#define PRONG_VM_JIT_TRANSLATE_BUILDER_H

#include "vm/data/hash_layout.h"
#include "vm/interp/cache.h"
#include "vm/interp/execution.h"
#include "vm/interp/layout.h"
#include "vm/jit/translate/translate.h"

/* What is known of a slot. A live one has its value in at least one of `tagged`, `unboxed` and memory. */
struct slot {
    struct node *tagged;  /* As a Ruby value, or NULL. */
    struct node *unboxed; /* As a double if it is a Float, or NULL. */
    uint32_t kind;        /* Of a heap object, or 0 if that is unknown. */
    uint8_t types;        /* The MAY_ bits. A dead slot has none. */
    bool is_stored;       /* The VM's stack has the value. */
    bool is_unfrozen;     /* A guard has checked that since the last call or poll. */
};

/* A field or a Struct's member that has been read or written since the last call, poll or merge. */
struct known_field {
    const struct node *object;
    int32_t place; /* As in cache.h. A Struct has no fields in its cell, so a member's is its index. */
    struct slot content;
};

enum {
    KNOWN_FIELDS = 6 /* Each may keep a machine register busy. */
};

/* The abstract state at the end of one path through the control flow. */
struct state {
    struct state *next;
    struct block *block;
    struct node *fresh; /* The latest allocation, while it needs no barrier. */
    uint32_t offset;    /* The instruction at which it waits to be merged. */
    int built_depth;    /* Frames down to this depth are in memory. */
    unsigned known_count;
    struct known_field known[KNOWN_FIELDS];
    struct slot slots[];
};

/* The analysis of a bytecode body: liveness, loops and size. A set of registers has bits for the first 64, and is taken
 * to hold all the rest. */
struct flow {
    struct flow *next;
    const struct code *code;
    uint64_t *live; /* By offset: the temporaries that are live there. */
    bool *is_loop_header;
    uint64_t handler_temporaries; /* Those that some rescue or ensure clause needs. */
    uint64_t locals_of_blocks;    /* The locals that its blocks assign. */
    unsigned size;                /* The instructions that have been seen to run. */
    unsigned calls;               /* Those of them that have gone into other Ruby code. */
    bool has_blocks;
    bool yields;
};

/* A frame being translated: the root, or an inlined call. */
struct inlined {
    struct frame_layout layout;
    uint16_t index;
    struct inlined *caller;
    struct inlined *outer; /* The frame that a block is written in, if that is being translated too. */
    /* Its block, if that is a fixed node. Otherwise this is NULL, and the frame has been built to hold the block. */
    struct node *block;
    const struct flow *flow;
    uint64_t path; /* A hash of the calls that lead here, which identifies the frame from pass to pass. */
    bool *is_visited;
    struct loop *loops;
    struct state *waiting; /* Paths that have jumped ahead, ascending by offset. */

    /* The instruction being translated. */
    uint32_t offset;
    uint32_t next_offset;
    const uint16_t *pc;
    struct observation *seen;
    struct code *literal_block;
    struct state *slow_paths; /* Those that need the interpreter to run it. */
};

enum {
    /* In 16-bit words. A longer body is never inlined, and its flow is worked out only once. */
    LONG_BODY = 1500,
    CALL_ROOM = 7, /* Slots above a frame, for an operator's call or an expanded splat. */
    SET_SIZE = 64,
};

_Static_assert((int)CALL_ROOM <= (int)STACK_SLACK, "the stack must have room for a call above any frame");

/* The translation under way. Nearly every line of this folder uses it. */
extern struct ir_builder {
    struct state *state; /* NULL where no path leads. */
    struct inlined *frame;
    const struct compiled_function *compiled;
    const struct frame *live_root; /* The running frame that became hot. */
    struct snapshot *snapshot;     /* The latest, while it still describes the state. */
    struct state *spare_states;
    struct flow *flows;
    unsigned slot_capacity;
    unsigned call_count;
    bool needs_another_pass;
    bool prunes; /* An instruction that has never run becomes a side exit. */
} ir_builder;

static inline struct slot *slot_at(unsigned index)
{
    return &ir_builder.state->slots[index];
}

/* The slot of the register operand at that position in the instruction. */
static inline unsigned operand_slot(unsigned position)
{
    return ir_builder.frame->layout.base + ir_builder.frame->pc[position];
}

static inline unsigned slot_top(const struct inlined *frame)
{
    return frame->layout.base + frame->layout.code->register_count;
}

static inline uint64_t set_member(unsigned index)
{
    return index < SET_SIZE ? (uint64_t)1 << index : 0;
}

static inline bool set_has(uint64_t set, unsigned index)
{
    return index >= SET_SIZE || (set & set_member(index));
}

static inline void *current_cache(void)
{
    return cache_arena + operand_word(ir_builder.frame->pc + 1);
}

static inline const struct site *current_site(void)
{
    return &ir_builder.frame->layout.code->sites[*(const uint32_t *)current_cache()];
}

static inline value current_literal(unsigned position)
{
    return ir_builder.frame->layout.code->literals[operand_word(ir_builder.frame->pc + position)];
}

/* flow.c */
const struct flow *flow_of(const struct code *code);
/* The registers that the instruction assigns: `count` from the one returned. */
unsigned flow_assigned(const uint16_t *pc, unsigned *count);

/* nodes.c */
#define NODE(operation, ...) \
    ir_append(ir_builder.state->block, operation, COUNT_OF(((struct node *[]){__VA_ARGS__})), \
              (struct node *[]){__VA_ARGS__})
#define FIELD_OF(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)

struct node *node_load(struct node *base, size_t offset, size_t size);
void node_store(struct node *base, size_t offset, size_t size, struct node *content);
struct node *node_arithmetic(enum arithmetic kind, struct node *left, struct node *right);
struct node *node_untag(struct node *fixnum);
struct node *node_tag(struct node *number);
/* Reads part of a header, and shifts it so that its lowest bit is at the position `lowest`. */
struct node *node_load_bits(struct node *cell, struct cell_bits bits, int lowest);
void node_store_bits(struct node *cell, struct cell_bits bits, uint32_t number);
struct node *node_allocate(const struct cell_template *template);
/* Stores a slot's content at base + offset, or with a fixnum index at base[index], with the barrier of `cell`. */
void node_write(struct node *cell, struct node *base, size_t offset, struct node *index, unsigned content);
struct node *node_load_item(struct node *items, struct node *index);
struct test node_test_compare(struct node *left, enum condition condition, struct node *right);
struct test node_test_bits(struct node *cell, struct cell_bits bits);
struct test slot_test_truthy(unsigned index);
struct test node_test_not(struct test test);

/* slots.c */
struct slot slot_constant(value constant);
struct slot slot_of(struct node *tagged, uint8_t types);
struct slot slot_of_double(struct node *number);
struct slot slot_of_test(struct test test);
struct node *slot_tagged(unsigned index);
/* The slot must be known to hold a Float. */
struct node *slot_unboxed(unsigned index);
/* Its content, for putting in another slot. */
struct slot slot_copy(unsigned index);
/* Whether it is a Float that has no cell, and so has no identity to lose by being kept unboxed. */
bool slot_is_plain_number(const struct slot *slot);
/* 0 when it is not known. */
uint32_t slot_kind(unsigned index);
bool slot_is_constant(unsigned index, value *constant);
uint8_t slot_types_of_kind(uint32_t kind);
struct module *slot_class_of_kind(uint32_t kind);
/* Narrows what is known of the slot, and of those that hold the same value. */
void slot_learn(unsigned index, uint8_t types, uint32_t kind);
/* Call it when some object of that kind may have changed its shape. A kind of 0 means any object. */
void slots_forget_kind(uint32_t kind);
void slot_store(unsigned index);
/* Marks as dead the current frame's temporaries that are not in the set. */
void slots_keep_live(uint64_t temporaries);
void slots_clear(unsigned first, unsigned end);
/* Sets the instruction's destination. */
void slot_produce(struct slot result);

/* paths.c */
struct state *state_new(void);
void state_release(struct state *state);
struct state *state_copy(void);
/* Goes on where the test holds, and returns the path where it does not. */
struct state *state_split(struct test test);
/* Makes that path the current one. */
void state_resume(struct state *state);
/* Ends the current path's basic block with that operation. */
void state_end(enum operation operation, unsigned count, struct node *const *inputs);
/* Describes the state at the start of the current instruction. */
struct snapshot *state_snapshot(enum point_kind kind, enum exit_reason reason);
void state_exit(enum exit_reason reason);
void state_poll(void);

/* guards.c */
/* False where the guards of the current instruction have failed too often. */
bool guard_is_speculating(void);
/* A guard that always has a side exit. */
void guard_exit_unless(struct test test, enum exit_reason reason);
/* The usual guard: it has a side exit while speculating, and otherwise a slow path. The rest are built on it. */
void guard_that(struct test test, enum exit_reason reason);
struct test slot_test_kind(unsigned index, uint32_t kind);
void guard_kind(unsigned index, uint32_t kind, enum exit_reason reason);
void guard_unfrozen(unsigned index);
/* Fixnum arithmetic that must not overflow. */
struct node *guard_arithmetic(enum arithmetic kind, struct node *left, struct node *right);
/* The slot's Float, or its Integer as one, according to `types`. */
struct node *guard_double(unsigned index, uint8_t types);
/* Translates the rest of the instruction once for each kind of value seen in the slot. */
void guard_dispatch(unsigned index, void (*translate)(uint32_t kind, const void *data), const void *data);

/* merge.c */
/* Ends the current path at an instruction of the current frame. */
void merge_at(uint32_t offset);
/* Goes on with all the paths of a list. */
void merge_paths(struct state *paths);
bool merge_is_due(void);
/* Goes on with the frame's first waiting instruction. False when none waits. */
bool merge_next(void);
/* Ends the current path with a jump to `target`, having made its slots what `wanted` describes. */
void merge_into(struct block *target, const struct state *wanted);
struct node *merge_phi(struct block *block, bool is_double);
bool node_is_same(const struct node *left, const struct node *right);

/* loops.c */
void loop_find_headers(void);
bool loop_starts_at(uint32_t offset);
/* Whether the instruction may be inside a loop of this compiled function. */
bool loop_is_open(void);
/* Starts a loop's header at the current instruction. */
void loop_enter(void);
/* Ends the current path with a jump back, to an instruction that has been translated already. */
void loop_close(uint32_t offset);

/* frames.c */
struct node *node_frame_address(int depth);
struct node *node_frame_handle(int depth);
int node_frame_depth(const struct node *handle);
struct inlined *inlined_at(int depth);
struct inlined *inlined_new(struct frame_layout layout);
/* Writes the inlined frames down to that depth to memory. */
void state_build_frames(int depth);
/* Kills the temporaries that only the instruction needed, apart from the slots from `base` to `end`. */
void state_drop_operands(unsigned base, unsigned end);
/* Writes all the frames, and the slots below `end`, to memory. */
void state_store_all(unsigned end);
/* Puts all the state in memory for a call whose arguments are the slots from `base` to `end`. */
void state_prepare_call(unsigned base, unsigned end);
/* An ordinary call, for which the state must be in memory. */
struct node *node_call(enum operation operation, const void *function, unsigned count, struct node *const *inputs);
/* Ends the frames up to and with `last`, whose caller gets the slot's content, or with `is_break` goes on after it. */
void translate_leave(struct inlined *last, unsigned result, bool is_break);
/* Ends the path with a jump to the compiled function that starts at that instruction of the root. */
void translate_continue_at(uint32_t offset);
/* Has the interpreter run the instruction. */
void translate_by_step(void);
/* The same, where all the state is in memory already. */
void translate_stored_step(void);
/* A leaf call. It may allocate. If it raises or runs Ruby code, the compiled function is invalidated. */
struct node *node_call_leaf(const void *function, unsigned count, struct node *const *inputs);
/* The same for a function like a builtin's, whose self and arguments are the inputs. */
struct node *node_call_leaf_builtin(native_function function, unsigned count, struct node *const *inputs);
/* Calls a function that does all that is left of the instruction, and produces its result. */
void translate_by_call(const void *function, unsigned count, struct node *const *inputs, struct slot result);

/* translate.c */
/* Translates the instructions of ir_builder.frame, until no path is left in it. */
void translate_frame(void);

/* branches.c, variables.c, fields.c, values.c: false for an instruction that is not theirs. */
bool translate_branch(enum opcode opcode);
bool translate_variable(enum opcode opcode);
bool translate_field(enum opcode opcode);
bool translate_value(enum opcode opcode);
uint32_t translate_jump_target(void);
void translate_jump_table(void);
/* The block that `yield` would call. */
struct node *translate_method_block(void);
void translate_field_read(unsigned object, uint32_t kind, value name);
/* False, having done nothing, where it needs a call. */
bool translate_field_write(unsigned object, uint32_t kind, value name, unsigned content);
void translate_member(unsigned index, size_t member, bool writes);
struct slot translate_new_object(uint32_t shape);
/* The contents must be in their tagged form. */
struct slot translate_new_array(unsigned count, const struct slot *contents);
/* The first node is not used, and `count` is of the others. */
struct slot translate_new_hash(unsigned count, struct node **self_and_pairs);
/* Guards for an Array whose length stands in that relation to `count`, and puts so many of its items in `items`. */
void translate_spread(unsigned array, unsigned count, enum condition condition, struct slot *items);

/* A call being translated. The receiver is in the slot `base`, and the arguments follow. */
struct invocation {
    const struct site *site;
    unsigned base;
    unsigned count;
    struct node *block;
    const struct inlined *outer; /* Of a literal block that is being called. */
    uint32_t kind;
    uint8_t skipped; /* Slots before the arguments: the name that `send` takes. */
    uint8_t frame_flags;
    bool is_expanded; /* Its arguments came from a splat. */
    bool negates;     /* It is an `==` that `!=` makes. */
};

/* calls.c */
bool translate_call(enum opcode opcode);
struct method *translate_find_method(uint32_t kind, value name);

/* megamorphic.c: false, having done nothing, unless the arguments are plain. */
bool megamorphic_call(const struct invocation *call);
bool megamorphic_send(const struct invocation *call);
bool megamorphic_yield(const struct invocation *call, struct node *symbol);

/* splat.c: false, having done nothing, unless it can move the arguments to plain ones above the frame. */
bool splat_expand(struct invocation *call);

/* blocks.c */
void translate_yield(void);
void translate_proc_call(const struct invocation *call);

/* inline.c */
/* Binds the arguments, then inlines or calls the body. False, having done nothing, if they cannot be bound here. */
bool translate_inline_or_call(const struct invocation *call, struct frame_layout callee, bool is_strict);

/* arguments.c */
enum {
    MOST_PARAMETERS = 32
};

bool translate_can_bind(const struct invocation *call, const struct code *code, bool is_strict);
void translate_bind(const struct invocation *call, const struct code *code, bool is_strict, struct slot *bound);

/* intrinsics.c: false, having done nothing, unless the call has a translation of its own. */
bool intrinsic_translate(const struct invocation *call, const struct method *method);
/* What the first argument is expected to be. */
uint8_t intrinsic_argument_types(const struct invocation *call);
/* Produces a comparison's result. */
void intrinsic_answer(const struct invocation *call, struct test test);
bool translate_index_by_string(void);

/* A builtin method whose commonest case is translated into IR, in place of a call. */
struct intrinsic {
    uint32_t kind;     /* Of the receiver, or 0 for any. */
    const char *owner; /* With any receiver: the module that defines it. */
    const char *name;
    unsigned count;
    bool (*translate)(const struct invocation *call, int variant);
    int variant;
};

/* Each table ends with a row that has no name. */
const struct intrinsic *intrinsic_numbers(void);
const struct intrinsic *intrinsic_collections(void);

#endif
