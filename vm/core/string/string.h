/* Strings. The bytes are inside the string's own cell when they fit, and otherwise in a `struct bytes`, which
 * substrings and copies may share. They are not NUL-terminated. A pointer to them stays readable while a C local holds
 * it, but is stale after anything that can change the string, such as a call into Ruby. */
#ifndef PRONG_VM_CORE_STRING_STRING_H
#define PRONG_VM_CORE_STRING_STRING_H

#include "vm/object/object.h"

/* Indexes of the encodings that have fast paths. The rest follow. */
enum {
    ENCODING_BINARY,
    ENCODING_UTF_8,
    ENCODING_US_ASCII,
};

enum string_flags {
    STRING_EXTERNAL = 1 << 2, /* `buffer` is valid. */
    STRING_SHARED = 1 << 3,   /* Copy the bytes before writing. */
    STRING_CHILLED = 1 << 4,  /* A literal in a file with no frozen_string_literal comment. */
    STRING_INTERNED = 1 << 5,
    STRING_CODE_RANGE = 3 << 6,
};

enum code_range {
    CODE_RANGE_UNKNOWN = 0,
    CODE_RANGE_ASCII = 1 << 6,
    CODE_RANGE_VALID = 2 << 6,
    CODE_RANGE_BROKEN = 3 << 6,
};

struct string {
    struct header header; /* `extra` is the encoding. */
    char *bytes;
    long length;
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
    return header_of(string)->extra;
}

/* With NULL for `bytes` the contents are for the caller to fill in. */
value string_new(const char *bytes, long length, int encoding);
value string_from_text(const char *text); /* UTF-8 */
value string_with_capacity(long capacity, int encoding);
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

/* Checks that it may be changed, unshares its bytes and forgets its code range. */
void string_modify(value string);
/* The same, with room for `extra` more bytes. Write them, then call string_set_length. */
void string_reserve(value string, long extra);
void string_set_length(value string, long length);
void string_set_encoding(value string, int encoding);
void string_replace(value string, value source);
/* These two do not look at encodings. */
void string_append_bytes(value string, const char *bytes, long length);
void string_append_text(value string, const char *text);
/* String#<< of a String: raises Encoding::CompatibilityError. */
void string_append(value string, value other);
void string_append_codepoint(value string, uint32_t codepoint);
value string_plus(value left, value right);
/* The `interpolate` instruction: a new String. Each part is a String, a fixnum or a Symbol. */
value string_interpolate(int count, const value *parts);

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
    return digest_bytes(string_bytes(string), string_length(string));
}

/* Never CODE_RANGE_UNKNOWN. */
enum code_range string_code_range(value string);
long string_character_count(value string);
/* Between character indexes and byte offsets, clamped to the end. */
long string_offset_of_character(value string, long index);
long string_character_at_offset(value string, long offset);
value string_inspect(value string);
/* The string itself if it can join the results of other `inspect`s; else a copy with escapes in place of non-ASCII. */
value string_escape_foreign(value string);
value symbol_inspect(value symbol);
/* To that encoding, as String#encode with no options. */
value string_transcode(value string, int encoding);

const char *encoding_name(int encoding);
value encoding_object(int encoding);
/* -1 when there is none of that name. */
int encoding_find(const char *name, size_t length);
/* Takes an Encoding or a name; raises ArgumentError. */
int encoding_from_value(value encoding);
bool encoding_is_ascii_compatible(int encoding);
/* The length of the character at `bytes`, or -1 if it is invalid or cut short. */
int encoding_character_length(int encoding, const char *bytes, const char *end);
uint32_t encoding_decode(int encoding, const char *bytes, int length);
/* The encoding of the two strings joined, or -1; the second form raises Encoding::CompatibilityError. */
int encoding_compatible(value left, value right);
int encoding_require_compatible(value left, value right);
int encoding_default_external(void);
int encoding_default_internal(void); /* Or -1. */

/* Kernel#sprintf. */
value string_sprintf(value format, int argc, const value *argv);

#endif
