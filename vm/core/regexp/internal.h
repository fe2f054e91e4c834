/* What the files of Regexp and MatchData share. */
#ifndef PRONG_VM_CORE_REGEXP_INTERNAL_H
#define PRONG_VM_CORE_REGEXP_INTERNAL_H

#include "vm/core/regexp/regexp.h"

/* regexp.c */

value regexp_new(value source, int options);
/* The source in a form that the parser reads, and the pattern_options to read it with. */
value regexp_parser_input(value source, int options, unsigned *pattern_options);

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

/* Regexp.timeout in nanoseconds, or 0. */
uint64_t regexp_default_timeout(void);
void regexp_set_default_timeout(uint64_t nanoseconds);

/* match.c */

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

extern const struct native_type match_type;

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

/* The methods */

/* Regexp#=~, #match and #match?, which String and Symbol share. */
value regexp_match_index(value self, int argc, const value *argv);
value regexp_match(value self, int argc, const value *argv);
value regexp_match_p(value self, int argc, const value *argv);
/* The first argument of String#sub, #gsub and #scan: a Regexp or a String. */
value regexp_pattern_argument(value argument);

void match_define_globals(void);
void match_define_methods(void);
void regexp_define_string_methods(void);
void regexp_define_substitution(void);
void regexp_define_timeout_error(void);

#endif
