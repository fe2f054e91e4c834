/* From bytecode to the SSA form, by running it abstractly.
 *
 * A slot is one register of the VM's stack. The builder knows for each what it may hold, which nodes have that, and
 * whether memory has it too. Stores and frames are put off until a call needs them; an exit makes up for them from its
 * snapshot. After a call every slot is in memory only.
 *
 * An instruction states all that it requires before it changes a live slot, because a requirement that fails has the
 * interpreter run the whole instruction: by an exit, or, where exits were frequent, by a call to it for one step. */
#ifndef PRONG_VM_JIT_TRANSLATE_BUILDER_H
#define PRONG_VM_JIT_TRANSLATE_BUILDER_H

#include "vm/data/hash_layout.h"
#include "vm/interp/cache.h"
#include "vm/interp/execution.h"
#include "vm/jit/ir.h"

struct slot {
    struct node *tagged;
    struct node *unboxed; /* Of a Float. */
    uint32_t kind;        /* Of a heap object, or 0. */
    uint8_t types;        /* None in a dead slot. */
    bool is_stored;
    bool is_unfrozen;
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

/* Where one path has got to. */
struct state {
    struct state *next;
    struct block *block;
    struct node *fresh; /* The latest allocation, while it needs no barrier. */
    uint32_t offset;    /* While it waits to be merged. */
    int built_depth;
    unsigned known_count;
    struct known_field known[KNOWN_FIELDS];
    struct slot slots[];
};

/* What the instructions of a code say by themselves. Sets of registers hold the first 64; the rest count as in. */
struct flow {
    struct flow *next;
    const struct code *code;
    uint64_t *live; /* By offset: the temporaries that are live there. */
    bool *is_loop_header;
    uint64_t handler_temporaries;
    uint64_t locals_of_blocks; /* Those that its blocks assign. */
    unsigned size;             /* The instructions that have been seen to run. */
    unsigned calls;            /* Those of them that have gone into other Ruby code. */
    bool has_blocks;
    bool yields;
};

struct inlined {
    struct frame_layout layout;
    uint16_t index;
    struct inlined *caller;
    struct inlined *outer; /* The frame that a block is written in, if that is in the unit. */
    /* Its block where that is fixed. Otherwise the frame has been built, and has it. */
    struct node *block;
    const struct flow *flow;
    uint64_t path; /* The same for the same inlining in every pass. */
    bool *is_visited;
    struct loop *loops;
    struct state *waiting; /* Ascending by offset. */

    /* The instruction being translated. */
    uint32_t offset;
    uint32_t next_offset;
    const uint16_t *pc;
    struct observation *seen;
    struct code *literal_block;
    struct state *slow_paths;
};

enum {
    /* In 16-bit units. A longer code is never inlined, and its flow is worked out only once. */
    LONG_CODE = 1500,
    CALL_ROOM = 7, /* Slots above a frame, for an operator's call or an expanded splat. */
    SET_SIZE = 64,
};

_Static_assert((int)CALL_ROOM <= (int)STACK_SLACK, "the stack must have room for a call above any frame");

extern struct builder {
    struct state *state; /* NULL where no path leads. */
    struct inlined *frame;
    const struct unit *unit;
    const struct frame *live_root;
    struct snapshot *snapshot;
    struct state *spare_states;
    struct flow *flows;
    unsigned slot_capacity;
    unsigned call_count;
    bool needs_another_pass;
    bool prunes; /* Code that has never run becomes an exit. */
} builder;

static inline struct slot *slot_at(unsigned index)
{
    return &builder.state->slots[index];
}

/* The slot of the register operand at that position in the instruction. */
static inline unsigned operand_slot(unsigned position)
{
    return builder.frame->layout.base + builder.frame->pc[position];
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
    return cache_arena + operand_word(builder.frame->pc + 1);
}

static inline const struct site *current_site(void)
{
    return &builder.frame->layout.code->sites[*(const uint32_t *)current_cache()];
}

static inline value current_literal(unsigned position)
{
    return builder.frame->layout.code->literals[operand_word(builder.frame->pc + position)];
}

/* flow.c */
const struct flow *flow_of(const struct code *code);
/* The registers that the instruction assigns: `count` from the one returned. */
unsigned flow_assigned(const uint16_t *pc, unsigned *count);

/* nodes.c */
#define NODE(operation, ...) \
    ir_append(builder.state->block, operation, COUNT_OF(((struct node *[]){__VA_ARGS__})), \
              (struct node *[]){__VA_ARGS__})
#define FIELD_OF(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)

struct node *node_load(struct node *base, size_t offset, size_t size);
void node_store(struct node *base, size_t offset, size_t size, struct node *content);
struct node *node_arithmetic(enum arithmetic kind, struct node *left, struct node *right);
struct node *node_untag(struct node *fixnum);
struct node *node_tag(struct node *number);
/* The header word of a new cell. */
struct node *node_header(enum value_type type, uint32_t shape);
struct node *node_allocate(size_t size, struct node *header);
/* Stores a slot's content at base + offset, or with a fixnum index at base[index], with the barrier of `cell`. */
void node_write(struct node *cell, struct node *base, size_t offset, struct node *index, unsigned content);
struct node *node_load_item(struct node *items, struct node *index);
struct test test_compare(struct node *left, enum condition condition, struct node *right);
struct test test_flags(struct node *cell, unsigned flags);
struct test test_truthy(unsigned index);
struct test test_not(struct test test);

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
/* Whether it is a Float that cannot be an object yet, and so loses no identity by staying unboxed. */
bool slot_is_plain_number(const struct slot *slot);
/* 0 when it is not known. */
uint32_t slot_kind(unsigned index);
bool slot_is_constant(unsigned index, value *constant);
uint8_t kind_types(uint32_t kind);
struct module *kind_class(uint32_t kind);
/* Narrows what is known of the slot, and of those that hold the same value. */
void slot_learn(unsigned index, uint8_t types, uint32_t kind);
/* After some object of that kind, or with 0 of any, may have changed its shape. */
void slots_forget_kind(uint32_t kind);
void slot_store(unsigned index);
void slots_keep_live(uint64_t temporaries);
void slots_clear(unsigned first, unsigned end);
/* Sets the instruction's destination. */
void produce(struct slot result);

/* paths.c */
struct state *state_new(void);
void state_release(struct state *state);
struct state *state_copy(void);
/* Goes on where the test holds, and returns the path where it does not. */
struct state *state_split(struct test test);
void state_resume(struct state *state);
void state_end(enum operation operation, unsigned count, struct node *const *inputs);
/* Of the start of the instruction. */
struct snapshot *state_snapshot(enum point_kind kind, enum exit_reason reason);
void state_exit(enum exit_reason reason);
void state_poll(void);
bool is_speculating(void);
void guard(struct test test, enum exit_reason reason);
void require(struct test test, enum exit_reason reason);
struct test test_kind(unsigned index, uint32_t kind);
void require_kind(unsigned index, uint32_t kind, enum exit_reason reason);
void require_unfrozen(unsigned index);
/* Fixnum arithmetic that must not overflow. */
struct node *require_arithmetic(enum arithmetic kind, struct node *left, struct node *right);
/* The slot's Float, or its Integer as one, according to `types`. */
struct node *require_double(unsigned index, uint8_t types);
/* Translates the rest of the instruction once for each kind of value seen in the slot. */
void dispatch_on(unsigned index, void (*translate)(uint32_t kind, const void *data), const void *data);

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
bool nodes_are_same(const struct node *left, const struct node *right);

/* loops.c */
void loops_find_headers(void);
bool loop_starts_at(uint32_t offset);
/* Whether the instruction may be inside a loop of the unit. */
bool loop_is_open(void);
void loop_enter(void);
/* Ends the current path at an instruction that has been translated already. */
void loop_close(uint32_t offset);

/* frames.c */
struct node *frame_address(int depth);
struct node *frame_handle(int depth);
int frame_depth_of(const struct node *handle);
struct inlined *frame_at(int depth);
struct inlined *frame_new(struct frame_layout layout);
void frames_build(int depth);
/* Kills the temporaries that only the instruction needed, apart from the slots from `base` to `end`. */
void frames_drop_operands(unsigned base, unsigned end);
void frames_store_all(unsigned end);
/* Puts all the state in memory for a call whose arguments are the slots from `base` to `end`. */
void frames_before_call(unsigned base, unsigned end);
struct node *frames_call(enum operation operation, const void *function, unsigned count, struct node *const *inputs);
/* Ends the frames up to and with `last`, whose caller gets the slot's content, or with `is_break` goes on after it. */
void frames_leave(struct inlined *last, unsigned result, bool is_break);
/* Ends the path by going on in the unit that starts at that instruction of the root. */
void frames_continue_at(uint32_t offset);
/* Has the interpreter run the instruction. */
void translate_by_step(void);
/* The same, where all the state is in memory already. */
void frames_step(void);
/* A leaf call. It may allocate, and may do more at the cost of the unit. */
struct node *call_leaf(const void *function, unsigned count, struct node *const *inputs);
/* The same for a function like a builtin's, whose self and arguments are the inputs. */
struct node *call_leaf_builtin(native_function function, unsigned count, struct node *const *inputs);
/* Calls a function that does all that is left of the instruction, and produces its result. */
void call_helper(const void *function, unsigned count, struct node *const *inputs, struct slot result);

/* translate.c */
void translate_frame(void);

/* branches.c, variables.c, fields.c, values.c: false for an instruction that is not theirs. */
bool translate_branch(enum opcode opcode);
bool translate_variable(enum opcode opcode);
bool translate_field(enum opcode opcode);
bool translate_value(enum opcode opcode);
uint32_t jump_target(void);
void translate_jump_table(void);
/* The block that `yield` would call. */
struct node *variable_method_block(void);
void field_read(unsigned object, uint32_t kind, value name);
/* False, having done nothing, where it needs a call. */
bool field_write(unsigned object, uint32_t kind, value name, unsigned content);
void field_access_member(unsigned index, size_t member, bool writes);
struct slot value_new_object(uint32_t shape);
/* The contents must be in their tagged form. */
struct slot value_new_array(unsigned count, const struct slot *contents);
/* The first node is not used, and `count` is of the others. */
struct slot value_new_hash(unsigned count, struct node **self_and_pairs);
/* Requires an Array whose length stands in that relation to `count`, and puts so many of its items in `items`. */
void value_spread(unsigned array, unsigned count, enum condition condition, struct slot *items);

/* The receiver is in the slot `base`, and the arguments follow. */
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
struct method *call_find_method(uint32_t kind, value name);

/* megamorphic.c: false, having done nothing, unless the arguments are plain. */
bool megamorphic_call(const struct invocation *call);
bool megamorphic_send(const struct invocation *call);
bool megamorphic_yield(const struct invocation *call, struct node *symbol);

/* splat.c: false, having done nothing, unless it can move the arguments to plain ones above the frame. */
bool splat_expand(struct invocation *call);

/* blocks.c */
void translate_yield(void);
void block_invoke_proc(const struct invocation *call);

/* inline.c */
/* Binds the arguments, then inlines or calls the code. False, having done nothing, if they cannot be bound here. */
bool inline_or_call(const struct invocation *call, struct frame_layout callee, bool is_strict);

/* arguments.c */
enum {
    MOST_PARAMETERS = 32
};

bool arguments_can_bind(const struct invocation *call, const struct code *code, bool is_strict);
void arguments_bind(const struct invocation *call, const struct code *code, bool is_strict, struct slot *bound);

/* intrinsics.c: false, having done nothing, unless the call has a translation of its own. */
bool intrinsic_translate(const struct invocation *call, const struct method *method);
/* What the first argument is expected to be. */
uint8_t intrinsic_argument_types(const struct invocation *call);
/* Produces a comparison's result. */
void intrinsic_answer(const struct invocation *call, struct test test);
bool collection_index_by_string(void);

struct intrinsic {
    uint32_t kind;     /* Of the receiver, or 0 for any. */
    const char *owner; /* With any receiver: the module that defines it. */
    const char *name;
    unsigned count;
    bool (*translate)(const struct invocation *call, int variant);
    int variant;
};

extern const struct intrinsic number_intrinsics[];
extern const struct intrinsic collection_intrinsics[];

#endif
