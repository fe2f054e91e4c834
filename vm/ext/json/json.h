/* The native half of the json gem. The gem's Ruby half defines the errors and is always loaded first. */
#ifndef PRONG_VM_EXT_JSON_JSON_H
#define PRONG_VM_EXT_JSON_JSON_H

#include <endian.h>
#include <string.h>

#include "vm/core/load/load.h"
#include "vm/core/runtime.h"

enum {
    JSON_DEFAULT_MAX_NESTING = 100
};

/* The option allow_duplicate_key. */
enum json_duplicates {
    JSON_DUPLICATES_WARN,
    JSON_DUPLICATES_ALLOW,
    JSON_DUPLICATES_RAISE,
};

/* Loads the Ruby half. */
static inline value json_module_load(void)
{
    feature_require(string_from_text("json/common"));
    return module_define(class_object, "JSON");
}

static inline value json_module(void)
{
    return constant_get(class_object, SYM("JSON"), CONSTANT_OWN);
}

static inline value json_constant(value name)
{
    return constant_get(json_module(), name, CONSTANT_OWN);
}

/* Whether the Ruby half is that release or a later one. prong/installed_gems.rb lists the releases that it may be. */
static inline bool json_is_since(const char *release)
{
    return strverscmp(string_to_text(convert_to_string(json_constant(SYM("VERSION")))), release) >= 0;
}

/* Eight bytes at a time. In a result, the lowest bit set is the top bit of the first byte found. */
#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

static inline uint64_t json_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline uint64_t json_find_below(uint64_t word, uint8_t limit)
{
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* Quotes, backslashes and control characters. */
static inline uint64_t json_find_special(uint64_t word)
{
    return json_find_below(word, ' ') | json_find_below(word ^ EACH_BYTE('"'), 1) |
           json_find_below(word ^ EACH_BYTE('\\'), 1);
}

static inline bool json_is_special(uint8_t byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

/* parse.c */

struct json_parse_options {
    value on_load;        /* Or false. */
    value decimal_class;  /* Or false. */
    value decimal_method; /* Of `decimal_class`. */
    int max_nesting;      /* Or 0. */
    enum json_duplicates duplicates;
    bool allow_nan;
    bool allow_trailing_comma;
    bool allow_control_characters;
    bool allow_invalid_escape;
    bool symbolize_names;
    bool freeze;
};

value json_parse(value source, const struct json_parse_options *options);

/* generate.c */

enum json_spacing {
    JSON_INDENT,
    JSON_SPACE,
    JSON_SPACE_BEFORE,
    JSON_OBJECT_NEWLINE,
    JSON_ARRAY_NEWLINE,
    JSON_SPACINGS,
};

struct json_generate_options {
    value spacings[JSON_SPACINGS]; /* Frozen Strings, or false for none. */
    value as_json;                 /* Or false. */
    long max_nesting;              /* Or 0. */
    long depth;
    long buffer_length; /* Output for an IO is written in pieces of about this size. */
    enum json_duplicates duplicates;
    bool allow_nan;
    bool ascii_only;
    bool script_safe;
    bool strict;
};

struct json_generation {
    struct json_generate_options options;
    value state;          /* The State that the options came from, or nil. */
    value output;         /* An IO, or nil to return a String. */
    bool ignores_to_json; /* Of the outermost object, because that is the method running. */
};

value json_generate(value object, const struct json_generation *generation);

/* state.c */

/* A State for a `to_json` method: like the generation's own, at that depth. */
value json_state_for(const struct json_generation *generation, value reusable, long depth);
/* Whether the object's `to_json` is the one that only quotes its `to_s`. */
bool json_has_default_to_json(value object);

#endif
