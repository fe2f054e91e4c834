/* The version of Unicode that CRuby has, on top of libraries that may know only Unicode 14. "Recent" means added since
 * then. The tables hold answers, not reversals of the libraries' answers, so a library that knows more does no harm.
 * Nothing here depends on the VM. */
#ifndef PRONG_VM_CORE_UNICODE_UNICODE_H
#define PRONG_VM_CORE_UNICODE_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A list of these is in order, and ends with one whose `last` is 0. So do the other tables. */
struct unicode_range {
    uint32_t first;
    uint32_t last;
};

/* Capitals, with the small letter of the first. */
struct unicode_case {
    uint32_t first;
    uint32_t last;
    uint32_t small;
};

/* How a property differs from what PCRE2 says of it in Unicode 14. */
struct unicode_change {
    const char *names;                   /* In lower case with no punctuation, and separated by spaces. */
    bool is_old;                         /* If not, `added` is all of it. */
    const struct unicode_range *added;   /* Or NULL. */
    const struct unicode_range *removed; /* Or NULL. */
    const struct unicode_range *revised; /* Those of both that Unicode 14 had assigned; or NULL. */
};

extern const struct unicode_case unicode_recent_cases[];

/* properties.c */
bool unicode_is_recent(uint32_t codepoint);
/* NULL if the property has not changed. */
const struct unicode_change *unicode_change_of(const char *name, size_t length);
bool unicode_is_printable(uint32_t codepoint);
bool unicode_is_alphabetic(uint32_t codepoint);
bool unicode_is_digit(uint32_t codepoint);
/* Upper or title case. */
bool unicode_is_capital(uint32_t codepoint);
/* The mappings of one character to one. */
uint32_t unicode_to_lower(uint32_t codepoint);
uint32_t unicode_to_upper(uint32_t codepoint);
uint32_t unicode_to_title(uint32_t codepoint);

/* grapheme.c: what the rules need to know of the cluster so far. Zero before its first character. */
struct unicode_cluster {
    uint8_t last;
    bool is_picture;   /* A picture, then only extenders and perhaps a joiner. */
    bool is_consonant; /* An Indic consonant, then only extenders and linkers. */
    bool is_linked;    /* With a linker among those. */
    bool is_half_flag;
};

/* Adds the character and returns true, unless it starts the next cluster. */
bool unicode_cluster_add(struct unicode_cluster *cluster, uint32_t codepoint);

/* normalize.c */
enum {
    UNICODE_LONGEST_DECOMPOSITION = 18
};

/* Writes the character's full decomposition, and returns its length. */
size_t unicode_decompose(uint32_t codepoint, bool compatibly, uint64_t *output);
/* Puts the marks of a decomposed text in order. The sort uses the top bits of the items, and clears them again. */
void unicode_order_marks(uint64_t *text, size_t length);
/* Composes an ordered text in place, and returns its new length. */
size_t unicode_compose(uint64_t *text, size_t length);

#endif
