/* Strings. The bytes are inside the string's own cell when they fit, and otherwise in a `struct bytes`, which
 * substrings and copies may share. A NUL always follows them, since extensions count on it, so only a part that reaches
 * the end is ever shared. A pointer to them stays readable while a C local holds it, but is stale after anything that
 * can change the string, such as a call into Ruby.
 *
 * A code range, once recorded, is exact: whoever writes bytes corrects or forgets it. */
#ifndef PRONG_VM_DATA_STRING_H
#define PRONG_VM_DATA_STRING_H

#include "vm/base/keyed_hash.h"
#include "vm/data/object.h"

/* Indexes of the encodings that have fast paths. The rest follow. */
enum {
    ENCODING_BINARY,
    ENCODING_UTF_8,
    ENCODING_US_ASCII,
};

enum string_flags {
    STRING_SHARED = 1 << 12,       /* Copy the bytes before writing. */
    STRING_HAS_POINTER = 1 << 13,  /* Always set. It tells an extension to find the bytes through `bytes`. */
    STRING_CHILLED = 1 << 14,      /* A literal in a file with no frozen_string_literal comment. */
    STRING_EXTERNAL = 1 << 16,     /* `buffer` is valid. */
    STRING_BEING_FILLED = 1 << 18, /* An extension may write past the length, over the NUL, until it sets the length. */
    STRING_CODE_RANGE = 3 << 20,
    STRING_ENCODING_SHIFT = 22,
    STRING_ENCODING = 127 << STRING_ENCODING_SHIFT,
    STRING_INTERNED = 1 << 29,
};

enum code_range {
    CODE_RANGE_UNKNOWN = 0,
    CODE_RANGE_ASCII = 1 << 20,
    CODE_RANGE_VALID = 2 << 20,
    CODE_RANGE_BROKEN = 3 << 20,
};

struct string {
    struct header header;
    value klass;
    long length;
    char *bytes;
    union {
        struct bytes *buffer;
        char embedded[sizeof(value)]; /* Runs on to the end of the cell. */
    };
};

static inline bool is_string(value v)
{
    return has_type(v, TYPE_STRING);
}

static inline struct string *string_of(value v)
{
    return (struct string *)v;
}

static inline char *string_bytes(value string)
{
    return string_of(string)->bytes;
}

/* In bytes. */
static inline long string_length(value string)
{
    return string_of(string)->length;
}

static inline int string_encoding(value string)
{
    return (int)(header_of(string)->flags & STRING_ENCODING) >> STRING_ENCODING_SHIFT;
}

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

/* Making a string */

/* With NULL for `bytes` the contents are for the caller to fill in. */
value string_new(const char *bytes, long length, int encoding);
value string_from_text(const char *text); /* UTF-8 */
value string_with_capacity(long capacity, int encoding);
value string_plus(value left, value right);
/* The `interpolate` instruction: a new String. Each part is a String, a fixnum or a Symbol. */
value string_interpolate(int count, const value *parts);
/* Symbol#to_s. */
value string_from_symbol(value symbol);
value string_allocate(value klass);
/* A plain mutable String with the same bytes and encoding. */
value string_copy(value string);
/* The string itself if it is frozen, else a frozen copy. */
value string_frozen(value string);
/* The one frozen string with these bytes and encoding: String#-@ and literals. It never moves. */
value string_intern(const char *bytes, long length, int encoding);
/* The collector's cleanup of a dead STRING_INTERNED string. */
void string_forget_interned(value string);
/* Before the heap is sealed: fills in what reading or copying the string would otherwise write to its cell. */
void string_prepare_for_sharing(value string);
/* The byte range must be inside the string. */
value string_byte_slice(value string, long offset, long length);

/* A US-ASCII string of bytes that are all ASCII. Knowing that saves a scan when it is appended to another. */
static inline value ascii_string(const char *start, const char *end)
{
    value string = string_new(start, end - start, ENCODING_US_ASCII);
    header_of(string)->flags |= CODE_RANGE_ASCII;
    return string;
}

/* Changing a string */

/* Raises FrozenError for a frozen string. A chilled one becomes an ordinary string, perhaps with a warning. */
void string_refuse_or_thaw(value string);

static inline void string_check_mutable(value string)
{
    if (UNLIKELY(header_of(string)->flags & (FLAG_FROZEN | STRING_CHILLED)))
        string_refuse_or_thaw(string);
}

/* Checks that it may be changed, unshares its bytes and forgets its code range. */
void string_modify(value string);
/* The same, with room for `extra` more bytes. Write them, then call string_set_length. */
void string_reserve(value string, long extra);
void string_set_length(value string, long length);
/* How long it can grow where it is. */
long string_capacity(value string);
void string_set_encoding(value string, int encoding);
void string_replace(value string, value source);
/* string_replace from a string that nobody will use again. */
void string_take(value string, value source);
/* The result of a `!` method, where `changed` is the new contents or undefined. */
value string_take_if_changed(value string, value changed);
/* Cuts a string down to a range of its bytes, without copying a buffer. */
void string_keep(value string, long offset, long length);
/* Replaces a range of bytes with those of `other`, whatever its encoding. */
void string_splice(value string, long offset, long length, value other);
/* These two do not look at encodings. */
void string_append_bytes(value string, const char *bytes, long length);
void string_append_text(value string, const char *text);
/* String#<< of a String: raises Encoding::CompatibilityError. */
void string_append(value string, value other);
void string_append_codepoint(value string, uint32_t codepoint);

/* Reading and comparing */

/* NUL-terminated bytes, valid while a C local points to them. Converts by to_str; ArgumentError for a NUL inside. */
const char *string_to_text(value string);
bool string_equal(value left, value right);
int string_compare(value left, value right);

/* Leaving out the encoding saves a scan, and at most one string per encoding can collide for it. An interned string
 * keeps its hash just before its bytes. */
static inline uint64_t string_hash(value string)
{
    if (header_of(string)->flags & STRING_INTERNED)
        return *(const uint64_t *)string_of(string)->embedded;
    return keyed_hash_bytes(string_bytes(string), string_length(string));
}

/* Characters */

/* Never CODE_RANGE_UNKNOWN. */
enum code_range string_code_range(value string);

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

void string_require_valid(value string);
long string_character_count(value string);
/* Between character indexes and byte offsets, clamped to the end. */
long string_offset_of_character(value string, long index);
long string_character_at_offset(value string, long offset);
/* The offset that is `count` characters after `offset`, or -1 if that is past the end. */
long string_advance(value string, long offset, long count);
/* The start of the character that ends at `offset`, which is not 0. */
long string_previous_offset(value string, long offset);
bool string_is_boundary(value string, long offset);
void string_check_boundary(value string, long offset);

#endif
