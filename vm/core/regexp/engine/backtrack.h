/* Prong's own matcher, for what PCRE2 cannot do: recursion that keeps its captures, the absence operator, multibyte
 * encodings other than UTF-8, patterns past PCRE2's size limit, and matches on which PCRE2 backtracks too much. It
 * remembers the states that failed, so a pattern with no backreference, recursion or absence operator never takes
 * exponential time. */
#ifndef PRONG_VM_CORE_REGEXP_ENGINE_BACKTRACK_H
#define PRONG_VM_CORE_REGEXP_ENGINE_BACKTRACK_H

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "vm/core/regexp/engine/program.h"
#include "vm/core/regexp/syntax/pattern.h"

/* A slot holds a position, and gets its old one back on backtracking. The first slots are the groups' offsets. */
enum step_kind {
    STEP_CHARACTER, /* `operand` */
    STEP_FOLDED_CHARACTER,
    STEP_SET, /* Number `operand`. */
    STEP_ANY,
    STEP_NOT_NEWLINE,
    STEP_LINE_BREAK,
    STEP_GRAPHEME,
    STEP_ANCHOR,        /* Of the pattern_kind `operand`. */
    STEP_WORD_BOUNDARY, /* For set `operand`; negated if `target`. */
    STEP_JUMP,
    STEP_PREFER_NEXT, /* Else `target`. `operand` numbers the choice. */
    STEP_PREFER_TARGET,
    STEP_SAVE,           /* The position, in slot `operand`. */
    STEP_CAPTURE,        /* Group `target`, from the position in slot `operand`. */
    STEP_LEAVE_IF_EMPTY, /* To `target`, if the position is that in slot `operand`. */
    STEP_LEAVE_IF_IDLE,  /* The same since the mark in slot `operand`, unless a group has changed. */
    STEP_MARK,           /* Saves the height of the stack in slot `operand`, and the position in the next. */
    STEP_CUT,            /* Drops the choices since that mark; returns to its position if `target`. */
    STEP_BACK,           /* By `operand` characters. */
    STEP_BACKREFERENCE,  /* To one of the `operand` STEP_GROUP that follow; caseless if `target`. */
    STEP_GROUP,          /* Data: group `operand`, at recursion level `target` or ANY_LEVEL. */
    STEP_JUMP_UNLESS,    /* Group `operand` has matched. */
    STEP_CALL,           /* Subroutine `operand`. */
    STEP_RETURN,
    STEP_ABSENT_START, /* Slot `operand` is the last position up to which nothing forbidden was found. */
    STEP_ABSENT_FOUND,
    STEP_ABSENT_CHECK,
    STEP_FAIL,
    STEP_MATCH,
};

#define ANY_LEVEL INT32_MIN

struct step {
    enum step_kind kind;
    int32_t operand;
    int32_t target;
};

struct backtrack_set {
    struct pattern_bitmap bytes;
    pcre2_code *wide;                /* For the characters outside ASCII in Unicode. */
    const struct pattern_node *node; /* For those of a legacy multibyte encoding. */
};

/* A call saves the subroutine's slots, which a recursive one would overwrite. */
struct subroutine {
    int32_t entry;
    int32_t first_slot;
    int32_t slot_count;
};

struct backtracker {
    struct step *steps;
    struct backtrack_set *sets;
    struct subroutine *subroutines;    /* By group. */
    const struct charset *charset;     /* Or NULL. */
    struct pattern_bitmap first_bytes; /* A match that starts before the end starts with one of these. */
    int32_t step_count;
    int32_t set_count;
    int32_t group_count;
    int32_t slot_count;
    int32_t choice_count;
    bool is_unicode; /* With no charset, the subject is then UTF-8. */
    bool remembers_failures;
    bool has_levels;
};

/* NULL if it is too large. It writes to the tree's sets, and goes on using them if the charset is multibyte. */
struct backtracker *backtracker_create(struct pattern *pattern, bool is_unicode, const struct charset *charset);
void backtracker_free(struct backtracker *backtracker);
/* `*offsets` is read only at the end, since a search made during a pause may move the array. */
enum program_result backtracker_match(const struct backtracker *backtracker, const struct program_search *search,
                                      bool anchored, long *const *offsets);
/* Monotonic nanoseconds. */
uint64_t backtracker_clock(void);

#endif
