/* Regexp and MatchData, for the files of this folder, String, Marshal and StringScanner.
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

/* The subject is `string`, which is frozen; or, while that is false, the bytes that follow the offsets. */
struct match {
    struct native native;
    value pattern; /* A Regexp, or the String that was searched for. */
    value string;
    int group_count;
    uint8_t encoding;
    uint8_t inline_length;
    bool is_ascii;
    long offsets[];
};

extern const struct native_type regexp_type;
extern const struct native_type match_type;

/* regexp.c */

/* Raises TypeError unless it is an initialised Regexp. */
static inline struct regexp *regexp_get(value object)
{
    struct regexp *regexp = native_get(object, &regexp_type);
    if (UNLIKELY(!regexp->source))
        error_raise(error_type, "uninitialized Regexp");
    return regexp;
}

value regexp_allocate(value klass);
/* Gives an uninitialised Regexp its pattern, or raises RegexpError. */
void regexp_set_pattern(value object, value source, int options);
value regexp_new(value source, int options);
/* The source in a form that the parser reads, and the pattern_options to read it with. */
value regexp_parser_input(value source, int options, unsigned *pattern_options);
/* The last group of that name (a String or Symbol) that matched, else the last; or -1 if there is none. */
int regexp_named_group(const struct regexp *regexp, value name, const long *offsets);
/* An Array of Strings, without repeats. */
value regexp_names(const struct regexp *regexp);

/* reuse.c */

/* Makes an uninitialised Regexp like a recent one that was given this source and these options, if there is one. */
bool regexp_reuse_recent(struct regexp *regexp, value source, int options);
void regexp_note_recent(struct regexp *regexp, value source, int options);

/* text.c */

/* Of "m", "i" or "x"; otherwise 0. */
int regexp_option_of_letter(char letter);
value regexp_quote(value string);
value regexp_to_s(value regexp);
/* "/source/flags" */
value regexp_describe(value source, int options);

/* search.c */

/* Searches from the byte `start`, as if the string began at the byte `base`. Returns the offsets of the groups in the
 * whole string, -1 for one that did not take part; or NULL. */
const long *regexp_execute(struct regexp *regexp, value string, long base, long start, bool anchored);
/* The same from `start` on, for a Regexp or for a String that stands for itself. */
const long *regexp_find(value pattern, value string, long start);
/* Where to search after a match: one character further if it was empty, so possibly past the end. */
long regexp_next_start(value string, const long *offsets);
/* Regexp.timeout in nanoseconds, or 0. */
uint64_t regexp_default_timeout(void);
void regexp_set_default_timeout(uint64_t nanoseconds);
void regexp_define_timeout_error(void);

/* match.c */

/* For match_group. */
enum match_special_group {
    GROUP_BEFORE = -1,
    GROUP_AFTER = -2,
    GROUP_LAST = -3,
};

value match_new(value pattern, value string, const long *offsets);
struct match *match_get(value object);
struct regexp *match_regexp(struct match *match);
value match_string(struct match *match);
/* Raises IndexError for an unknown name. */
int match_named_group(const struct match *match, value name);
/* An Array of the groups from `first` on. */
value match_groups(value match, int first);

void match_define_globals(void);
void match_define_methods(void);
void regexp_define_string_methods(void);

/* Regexp#=~, #match and #match?, which String and Symbol share. */
value regexp_match_index(value self, int argc, const value *argv);
value regexp_match(value self, int argc, const value *argv);
value regexp_match_p(value self, int argc, const value *argv);

/* substitute.c: String#sub, #sub!, #gsub and #gsub!. */
void regexp_define_substitution(void);
/* The first argument of those and of String#scan: a Regexp or a String. */
value regexp_pattern_argument(value argument);

bool is_regexp(value object);

/* Searches from a byte offset, forwards or backwards, sets `$~`, and returns the MatchData or nil. */
value regexp_search(value regexp, value string, long offset, bool backwards);

/* The group's byte range; false if it did not take part. */
bool match_group_range(value match, int group, long *start, long *end);

void regexp_initialize(void);

#endif
