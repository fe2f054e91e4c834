/* The registry of assumptions: that the core classes' operators still mean what they did at boot. Breaking one points
 * its instructions at the ordinary call in the dispatch table, so a fast path never has to ask. */
#ifndef PRONG_VM_INTERP_ASSUMPTION_H
#define PRONG_VM_INTERP_ASSUMPTION_H

#include "vm/data/class.h"

enum assumption {
    ASSUME_ADD,
    ASSUME_SUBTRACT,
    ASSUME_MULTIPLY,
    ASSUME_DIVIDE,
    ASSUME_MODULO,
    ASSUME_BIT_AND,
    ASSUME_BIT_OR,
    ASSUME_SHIFT_LEFT,
    ASSUME_SHIFT_RIGHT,
    ASSUME_ORDER,
    ASSUME_COMPARE,
    ASSUME_EQUAL,
    ASSUME_CASE_EQUAL,
    ASSUME_INDEX,
    ASSUME_INDEX_SET,
    ASSUME_NEGATE,
    ASSUME_NIL,
    ASSUME_LENGTH,
    ASSUME_TO_STRING,
    ASSUME_SYMBOL_TO_PROC,
    ASSUME_BLOCK_GIVEN,
    ASSUME_PROC_CALL,
    ASSUMPTION_COUNT
};

extern uint32_t assumptions_broken;

static inline bool assumption_holds(enum assumption assumption)
{
    return LIKELY(!(assumptions_broken & (uint32_t)1 << assumption));
}

void assumptions_initialize(void);

#endif
