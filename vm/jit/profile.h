/* Profiles: what the interpreter has seen a bytecode body do. The compiler speculates that it will go on doing so. */
#ifndef PRONG_VM_JIT_PROFILE_H
#define PRONG_VM_JIT_PROFILE_H

#include "vm/jit/jit.h"

/* A set of these says what a value may be. */
enum {
    MAY_FIXNUM = 1 << 0,
    MAY_FLOAT = 1 << 1,
    MAY_NIL = 1 << 2,
    MAY_TRUE = 1 << 3,
    MAY_FALSE = 1 << 4,
    MAY_SYMBOL = 1 << 5,
    MAY_HEAP = 1 << 6, /* Other than a Float. */
    MAY_UNDEFINED = 1 << 7,
    MAY_BOOLEAN = MAY_TRUE | MAY_FALSE,
    MAY_FALSY = MAY_NIL | MAY_FALSE,
    MAY_ANYTHING = 0xff,
};

/* A value's kind is what a type guard checks. It is the value's shape, which gives both its class and the places of its
 * fields. Big and small integers have one shape but need different code, so a big one's kind has this bit too. */
enum {
    KIND_BIG = 1 << 30
};

uint8_t profile_types_of(value v);
uint32_t profile_kind_of(value v);

/* What was seen at one instruction. A profile has 32 bits for each 16 bits of bytecode, so an instruction's offset is
 * also the index of its observation, and the room beside its operands holds `kinds`. */
struct observation {
    uint8_t argument_types; /* Of a call's first argument, or of its block where that matters more. */
    uint8_t splat_length;   /* 0 until a splat is seen, then its length plus one, or UINT8_MAX if that has varied. */
    uint8_t failures;       /* How badly its guards have fared. */
    bool was_run : 1;
    bool is_megamorphic : 1; /* It has had more kinds of receiver than `kinds` holds. */
    bool is_entry : 1;       /* It has an entry_point. */
    bool is_continued : 1;   /* A compiled function reached its size limit here, and goes on in another. */
    bool needs_frames : 1;   /* A leaf call here raised or ran Ruby code, so it must be an ordinary call. */
    bool keeps_guards : 1;   /* Guards that were hoisted out of the loop that starts here have failed. */
    uint32_t kinds[];        /* Of its receivers, until a zero or the instruction's end. */
};

enum {
    /* From this many failures on, an instruction gets a slow path in place of its side exits. */
    FAILURES_TO_GIVE_UP = 2
};

/* An instruction at which machine code can be entered: the first of the body, a loop's header (for on-stack
 * replacement), or one where a compiled function reached its size limit. */
struct entry_point {
    const uint8_t *start; /* NULL while it has no valid compiled function. */
    struct entry_point *next;
    struct loop_hint *hints; /* What a postponed compilation has learnt so far; see translate/loops.c. */
    uint32_t offset;
    uint8_t passes;        /* How many times that compilation has built its graph. */
    uint16_t visits;       /* By the interpreter, since it was last compiled. */
    uint8_t invalidations; /* How many of its compiled functions have been discarded. */
};

/* All that the JIT keeps about one bytecode body. It is made when the body becomes warm, and freed with the body. */
struct jit_record {
    struct entry_point method_entry; /* The head of the list of entry points. */
    struct observation *observations;
    struct compiled_function *functions; /* Valid or not. */
    struct flow *flow;                   /* A long body's liveness, kept because it is slow to work out. */
};

/* These two find or make their result, and return NULL only when there is no memory for it. */
struct jit_record *profile_record(struct code *code);
struct entry_point *profile_entry_point(const struct code *code, uint32_t offset);
/* Records the operands of the instruction at `pc`, which is about to run. */
void profile_observe(struct observation *seen, const struct frame *frame, const uint16_t *pc);
unsigned profile_kind_count(const struct observation *seen, enum opcode opcode);

static inline struct observation *profile_at(const struct code *code, uint32_t offset)
{
    return code->heat->record->observations + offset;
}

#endif
