/* The syntax tree of a Ruby regexp. Nothing under syntax/ or engine/ depends on the VM.
 *
 * A pattern owns its nodes, points into its source, and may not be copied. Options are resolved into the nodes, so a
 * plain or option group leaves no trace. A tree that parsed is valid, and no deeper than PATTERN_DEPTH_LIMIT allows. */
#ifndef PRONG_VM_CORE_REGEXP_SYNTAX_PATTERN_H
#define PRONG_VM_CORE_REGEXP_SYNTAX_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vm/core/regexp/syntax/charset.h"

enum pattern_options {
    PATTERN_IGNORE_CASE = 1,
    PATTERN_EXTENDED = 2,
    PATTERN_MULTILINE = 4,
    PATTERN_UTF_8 = 8, /* The source is valid UTF-8. Otherwise it is in its charset, or bytes. */
};

enum {
    PATTERN_DEPTH_LIMIT = 200,     /* Of nesting. Every pass recurses, and must fit a fiber's stack. */
    PATTERN_REPEAT_LIMIT = 100000, /* As in CRuby. */
    PATTERN_GROUP_LIMIT = 32767,   /* As in CRuby. */
    PATTERN_UNBOUNDED = INT32_MAX,
    PATTERN_ERROR_SIZE = 160,
    PATTERN_INLINE_MEMORY = 4096, /* Holds the tree of most patterns, which then need no malloc. */
};

enum pattern_kind {
    PATTERN_SEQUENCE,
    PATTERN_ALTERNATION,
    PATTERN_CHARACTER, /* `low` */
    PATTERN_REPEAT,    /* `low` to `high` times; `lazy` */
    PATTERN_GROUP,     /* Captures as number `low`. */
    PATTERN_ATOMIC,
    PATTERN_LOOK_AHEAD,
    PATTERN_LOOK_BEHIND, /* Each alternative of the child has a fixed length. */
    PATTERN_ABSENT,
    PATTERN_BACKREFERENCE, /* To one of `references`. */
    PATTERN_CONDITION,     /* On `references`, with two children. */
    PATTERN_CALL,          /* Of group `low`. */
    PATTERN_ANY,
    PATTERN_NOT_NEWLINE,
    PATTERN_LINE_BREAK,
    PATTERN_GRAPHEME,
    PATTERN_LINE_START,
    PATTERN_LINE_END,
    PATTERN_TEXT_START,
    PATTERN_TEXT_END,
    PATTERN_LAST_LINE_END,
    PATTERN_SEARCH_START,
    PATTERN_WORD_BOUNDARY, /* The child is the set of word characters. */
    PATTERN_KEEP,
    /* Sets of characters. The outermost is a union or an intersection, and only its `caseless` counts. */
    PATTERN_UNION,
    PATTERN_INTERSECTION,
    PATTERN_RANGE,    /* `low` to `high` */
    PATTERN_PROPERTY, /* `property` */
};

struct pattern_property {
    /* As they are written inside a class of PCRE2. One of the two may be NULL. */
    const char *items;
    const char *complement;
    uint64_t ascii[2];
    /* The names, separated by spaces, of the properties whose changes since Unicode 14 apply to it; or NULL. */
    const char *sources;
};

struct pattern_node {
    uint8_t kind;
    bool caseless;
    bool negated;
    bool lazy;
    bool has_level; /* A backreference to recursion level `low`. */
    int32_t low;
    int32_t high;
    struct pattern_node *child;
    struct pattern_node *next;
    union {
        const int32_t *references; /* Group numbers, last first, ending with 0. */
        const struct pattern_property *property;
        const char *name; /* Of a call, with `high` bytes; or NULL. */
    };
};

struct pattern_group {
    struct pattern_node *node;
    const char *name; /* Or NULL. */
    int32_t name_length;
    bool is_called;
    bool is_recursive;
};

struct pattern {
    struct pattern_node *root;
    struct pattern_group *groups;  /* Group 0 is the whole pattern. */
    const struct charset *charset; /* Of a legacy encoding, or NULL. */
    int32_t group_count;           /* Without group 0. */
    bool has_names;
    bool has_non_ascii;      /* Written out, or as escaped bytes. */
    bool has_unicode_escape; /* Of a character outside ASCII. */
    bool has_property;
    bool has_caseless;
    bool has_backreference;
    bool has_search_start;
    bool has_call;
    bool has_recursion;
    char error[PATTERN_ERROR_SIZE];
    struct pattern_chunk *chunks;
    char *cursor;
    char *limit;
    _Alignas(8) char memory[PATTERN_INLINE_MEMORY];
};

/* On failure, `error` has CRuby's message. Release the pattern either way. */
bool pattern_parse(struct pattern *pattern, const char *source, size_t length, unsigned options,
                   const struct charset *charset);
void pattern_release(struct pattern *pattern);

/* Spells out the case folding that the engines do not do themselves. False if memory runs out. */
bool pattern_expand_case(struct pattern *pattern, bool is_unicode);
/* The one character that stands for all the cases of this one. `charset` may be NULL. */
int32_t pattern_fold(const struct charset *charset, bool is_unicode, int32_t character);

static inline bool pattern_is_one_character(const struct pattern_node *node)
{
    return node->kind == PATTERN_CHARACTER || node->kind == PATTERN_ANY || node->kind == PATTERN_NOT_NEWLINE ||
           node->kind >= PATTERN_UNION;
}

/* Whether \A or \G keeps a match from starting after the place where the search does. */
bool pattern_starts_at_search_start(const struct pattern *pattern);
/* The most characters between the start of a match and the end of the text, or PATTERN_UNBOUNDED. */
long pattern_distance_from_end(const struct pattern *pattern);
bool pattern_may_be_empty(const struct pattern_node *node);
/* Outside look-arounds. */
bool pattern_has_capture(const struct pattern_node *node);
/* The number of characters that the node always matches, or -1. */
long pattern_fixed_length(const struct pattern *pattern, const struct pattern_node *node);

/* Of the groups that share a name, a condition tests the first. */
static inline int32_t pattern_condition_group(const struct pattern_node *condition)
{
    const int32_t *number = condition->references;
    while (number[1])
        number++;
    return *number;
}

struct pattern_bitmap {
    uint64_t words[4];
};

static inline bool pattern_bitmap_has(const struct pattern_bitmap *bitmap, unsigned byte)
{
    return (bitmap->words[byte / 64] >> (byte % 64)) & 1;
}

/* The members of a set in a text of single bytes, of which only the ASCII ones have properties or case. */
struct pattern_bitmap pattern_set_bitmap(const struct pattern_node *set);
/* The same for one character outside ASCII, however large its code. */
bool pattern_set_has(const struct pattern_node *set, int32_t character);

#endif
