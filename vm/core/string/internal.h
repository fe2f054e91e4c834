/* What the files of String share. A code range, once recorded, is exact: whoever writes bytes corrects or forgets it.
 */
#ifndef PRONG_VM_CORE_STRING_INTERNAL_H
#define PRONG_VM_CORE_STRING_INTERNAL_H

#include "vm/core/string/encoding.h"
#include "vm/runtime.h"

static inline char *string_end(value string)
{
    return string_bytes(string) + string_length(string);
}

static inline bool string_has(value string, enum string_flags flag)
{
    return header_of(string)->flags & flag;
}

static inline enum code_range string_known_code_range(value string)
{
    return header_of(string)->flags & STRING_CODE_RANGE;
}

static inline void string_set_code_range(value string, enum code_range range)
{
    header_of(string)->flags = (header_of(string)->flags & ~STRING_CODE_RANGE) | range;
}

static inline enum code_range code_range_of(value string)
{
    enum code_range range = string_known_code_range(string);
    return LIKELY(range) ? range : string_code_range(string);
}

static inline bool string_is_ascii(value string)
{
    return code_range_of(string) == CODE_RANGE_ASCII;
}

static inline bool string_is_broken(value string)
{
    return code_range_of(string) == CODE_RANGE_BROKEN;
}

/* Whether each character is one byte. */
static inline bool string_is_single_byte(value string)
{
    return string_known_code_range(string) == CODE_RANGE_ASCII || encoding_is_single_byte(string_encoding(string)) ||
           string_is_ascii(string);
}

/* Whether stepping over a few characters beats finding the code range. Without this, a loop that takes characters off
 * the front of a long string would scan all the rest each time. */
static inline bool string_is_worth_walking(value string, long count)
{
    enum {
        FEW_CHARACTERS = 32,
        LONG_STRING = 1024,
    };
    return string_known_code_range(string) == CODE_RANGE_UNKNOWN && count <= FEW_CHARACTERS &&
           string_length(string) > LONG_STRING;
}

/* Whether a byte below 128 is always that ASCII character, wherever it is. */
static inline bool string_has_plain_ascii(value string)
{
    enum encoding_form form = encoding_form(string_encoding(string));
    return form <= FORM_CESU_8 || (form >= FORM_EUC && form <= FORM_EMACS_MULE) || string_is_ascii(string);
}

static inline value string_argument(value object)
{
    return LIKELY(is_string(object)) ? object : convert_to_string(object);
}

static inline long smaller_of(long left, long right)
{
    return left < right ? left : right;
}

static inline bool is_ascii_space(uint32_t character)
{
    return character == ' ' || character - '\t' <= '\r' - '\t';
}

static inline bool is_ascii_digit(uint32_t character)
{
    return character - '0' < 10;
}

static inline bool is_ascii_upper(uint32_t character)
{
    return character - 'A' < 26;
}

static inline bool is_ascii_lower(uint32_t character)
{
    return character - 'a' < 26;
}

static inline bool is_ascii_letter(uint32_t character)
{
    return is_ascii_lower(character | 0x20);
}

static inline bool is_ascii_printable(uint32_t character)
{
    return character >= ' ' && character <= '~';
}

void string_refuse_or_thaw(value string);

static inline void string_check_mutable(value string)
{
    if (UNLIKELY(header_of(string)->flags & (FLAG_FROZEN | STRING_CHILLED)))
        string_refuse_or_thaw(string);
}

/* For methods that collect into an Array, or yield when given nil. */
static inline void collect_or_yield(value collection, value item)
{
    if (is_nil(collection))
        yield_value(item);
    else
        array_push(collection, item);
}

/* storage.c */
value string_allocate(value klass);
/* Symbol#to_s. */
value string_from_symbol(value symbol);
/* Cuts a string down to a range of its bytes, without copying a buffer. */
void string_keep(value string, long offset, long length);
/* Replaces a range of bytes with those of `other`, whatever its encoding. */
void string_splice(value string, long offset, long length, value other);
/* string_replace from a string that nobody will use again. */
void string_take(value string, value source);
/* The result of a `!` method, where `changed` is the new contents or undefined. */
value string_take_if_changed(value string, value changed);

/* position.c */
bool string_is_boundary(value string, long offset);
void string_check_boundary(value string, long offset);
/* The offset that is `count` characters after `offset`, or -1 if that is past the end. */
long string_advance(value string, long offset, long count);
/* The start of the character that ends at `offset`, which is not 0. */
long string_previous_offset(value string, long offset);
void string_require_valid(value string);

/* search.c: the byte offset of the first match from `offset` on that starts a character, or -1. */
long string_search(value string, value needle, long offset);
bool string_starts_with(value string, value prefix);
bool string_ends_with(value string, value suffix);

/* iterate.c: `$/`. */
value string_record_separator(void);
/* The separator as a stream in that encoding looks for it. Raises ArgumentError if it is of another. */
value string_separator_for(value separator, int encoding);
/* The length of the ASCII character that ends at `offset`, or 0 if it is another. */
int string_ascii_before(value string, long offset, char character);

/* translate.c: a set of characters, as `count`, `delete` and `strip` take them. */
struct character_set {
    bool small[256];
    int count;
    struct character_list *lists;
};

void character_set_build(struct character_set *set, value string, int argc, const value *argv);
bool character_set_includes(const struct character_set *set, uint32_t codepoint);

/* encode.c: the string in that encoding, or the string itself if it does not convert. */
value string_transcode_if_possible(value string, int encoding);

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
value string_dump(value string);
value string_to_symbol(value string);
void string_require_ascii_compatible(value string);
bool encoding_is_printable(int encoding, uint32_t codepoint);
/* The encoding of what `inspect` returns. */
int encoding_for_inspect(void);
/* With each invalid run replaced by `replacement`, the block's result, or the default. Undefined if it is valid. */
value string_scrub(value string, value replacement, value block);

#define STRING_PARTS(X) \
    X(encoding_class) \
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
    X(string_encode) \
    X(encoding_converter) \
    X(string_scrub) \
    X(string_unicode) \
    X(symbol_class)

#define DECLARE_STRING_PART(name) void name##_define(void);
STRING_PARTS(DECLARE_STRING_PART)
#undef DECLARE_STRING_PART

#endif
