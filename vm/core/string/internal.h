/* What the files of String's and Symbol's methods share. vm/data/string.h has the rules for a string's storage. */
#ifndef PRONG_VM_CORE_STRING_INTERNAL_H
#define PRONG_VM_CORE_STRING_INTERNAL_H

#include "vm/core/runtime.h"
#include "vm/data/encoding.h"

/* search.c: the byte offset of the first match from `offset` on that starts a character, or -1. */
long string_search(value string, value needle, long offset);
bool string_starts_with(value string, value prefix);
bool string_ends_with(value string, value suffix);

/* translate.c: a set of characters, as `count`, `delete` and `strip` take them. */
struct character_set {
    bool small[256];
    int count;
    struct character_list *lists;
};

void character_set_build(struct character_set *set, value string, int argc, const value *argv);
bool character_set_includes(const struct character_set *set, uint32_t codepoint);

/* Methods that Symbol borrows. */
value string_element(value self, int argc, const value *argv);
value string_start_with(value self, int argc, const value *argv);
value string_end_with(value self, int argc, const value *argv);
value string_upcase(value self, int argc, const value *argv);
value string_downcase(value self, int argc, const value *argv);
value string_capitalize(value self, int argc, const value *argv);
value string_swapcase(value self, int argc, const value *argv);
value string_casecmp(value self, int argc, const value *argv);
value string_casecmp_p(value self, int argc, const value *argv);
value string_successor(value string);
value string_to_symbol(value string);

#define STRING_PARTS(X) \
    X(string_class) \
    X(string_compare) \
    X(string_slice) \
    X(string_search) \
    X(string_split) \
    X(string_iterate) \
    X(string_trim) \
    X(string_layout) \
    X(string_case) \
    X(string_translate) \
    X(string_successor) \
    X(string_inspect) \
    X(string_undump) \
    X(string_unicode) \
    X(symbol_class)

#define DECLARE_STRING_PART(name) void name##_define(void);
STRING_PARTS(DECLARE_STRING_PART)
#undef DECLARE_STRING_PART

#endif
