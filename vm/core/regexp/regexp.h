/* What Regexp and MatchData offer String, Marshal, StringScanner and the other builtins.
 *
 * A Regexp is only parsed when it is made; each of its programs is compiled when first needed. A search gives offsets
 * that all searches share: copy them before calling Ruby code. */
#ifndef PRONG_VM_CORE_REGEXP_REGEXP_H
#define PRONG_VM_CORE_REGEXP_REGEXP_H

#include "vm/core/regexp/engine/program.h"
#include "vm/core/runtime.h"

/* A list of the programs for subjects that are neither UTF-8 nor plain bytes. */
struct charset_programs {
    struct charset_programs *next;
    const struct charset *charset;
    struct program *programs[PROGRAM_MODES];
};

struct regexp {
    struct native native;
    value source; /* A frozen String in the regexp's encoding; false until initialised. */
    value names;  /* An Array with the Symbol of each group from 1, or nil if they have no names. */
    value model;  /* The Regexp that owns its programs, or false if it does. */
    struct program *programs[PROGRAM_MODES];
    struct charset_programs *charset_programs; /* Only a Regexp with no model has any. */
    uint64_t timeout_ns;                       /* Or 0. */
    int group_count;                           /* With group 0. */
    uint8_t options;
    uint8_t encoding;
    bool is_ascii; /* It names no character outside ASCII, so it can read ASCII text as bytes. */
    bool is_linear;
};

extern const struct native_type regexp_type;

/* Raises TypeError unless it is an initialised Regexp. */
static inline struct regexp *regexp_get(value object)
{
    struct regexp *regexp = native_get(object, &regexp_type);
    if (UNLIKELY(!regexp->source))
        error_raise(error_type, "uninitialized Regexp");
    return regexp;
}

void regexp_initialize(void);
bool is_regexp(value object);
value regexp_allocate(value klass);
/* Gives an uninitialised Regexp its pattern, or raises RegexpError. */
void regexp_set_pattern(value object, value source, int options);
/* The last group of that name (a String or Symbol) that matched, else the last; or -1 if there is none. */
int regexp_named_group(const struct regexp *regexp, value name, const long *offsets);
/* An Array of Strings, without repeats. */
value regexp_names(const struct regexp *regexp);

/* Searching */

/* Searches from the byte `start`, as if the string began at the byte `base`. Returns the offsets of the groups in the
 * whole string, -1 for one that did not take part; or NULL. */
const long *regexp_execute(struct regexp *regexp, value string, long base, long start, bool anchored);
/* The same from `start` on, for a Regexp or for a String that stands for itself. */
const long *regexp_find(value pattern, value string, long start);
/* Where to search after a match: one character further if it was empty, so possibly past the end. */
long regexp_next_start(value string, const long *offsets);

/* Searches from a byte offset, forwards or backwards, sets `$~`, and returns the MatchData or nil. */
value regexp_search(value regexp, value string, long offset, bool backwards);

/* The group's byte range; false if it did not take part. */
bool match_group_range(value match, int group, long *start, long *end);

#endif
