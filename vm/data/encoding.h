/* What is known of each encoding, and stepping through its characters. An encoding is an index into a constant table.
 * Only the measuring functions accept invalid bytes; the others take a character that was measured. */
#ifndef PRONG_VM_DATA_ENCODING_H
#define PRONG_VM_DATA_ENCODING_H

#include "vm/data/string.h"

/* The encodings that the code mentions, after those of string.h. */
enum {
    ENCODING_UTF_16BE = ENCODING_US_ASCII + 1,
    ENCODING_UTF_16LE,
    ENCODING_UTF_32BE,
    ENCODING_UTF_32LE,
    ENCODING_UTF_16,
    ENCODING_UTF_32,
    ENCODING_UTF_8_MAC,
    ENCODING_EUC_JP,
    ENCODING_ISO_8859_1,
    ENCODING_ISO_2022_JP,
    ENCODING_STATELESS_ISO_2022_JP,
    ENCODING_SHIFT_JIS,
    ENCODING_CP51932,
    ENCODING_CP50220,
    ENCODING_CP50221,
    ENCODING_CP950,
    ENCODING_WINDOWS_31J,
    ENCODING_FIRST_UNCONVERTED = 78,
    ENCODING_COUNT = 103,
};

/* How bytes make characters. */
enum encoding_form {
    FORM_SINGLE_BYTE,
    FORM_ASCII,
    FORM_DUMMY,
    FORM_UTF_8,
    FORM_CESU_8,
    FORM_UTF_16BE,
    FORM_UTF_16LE,
    FORM_UTF_32BE,
    FORM_UTF_32LE,
    FORM_EUC,
    FORM_EUC_JP,
    FORM_EUC_TW,
    FORM_EMACS_MULE,
    FORM_SHIFT_JIS,
    FORM_BIG5,
    FORM_CP949,
    FORM_GBK,
    FORM_GB18030,
};

struct encoding_description {
    const char *name;
    const char *aliases;    /* Separated by spaces. */
    const char *iconv_name; /* The table that its characters are looked up in, or NULL. */
    enum encoding_form form;
};

extern const struct encoding_description encoding_descriptions[ENCODING_COUNT];

enum {
    CHARACTER_INVALID = -1,
    CHARACTER_INCOMPLETE = -2,
    CHARACTER_MAXIMUM_LENGTH = 6,
    UNICODE_MAXIMUM = 0x10ffff,
    UNICODE_REPLACEMENT = 0xfffd,
};

static inline enum encoding_form encoding_form(int encoding)
{
    return encoding_descriptions[encoding].form;
}

static inline bool encoding_is_dummy(int encoding)
{
    return encoding_form(encoding) == FORM_DUMMY;
}

static inline bool encoding_is_single_byte(int encoding)
{
    return encoding_form(encoding) <= FORM_DUMMY;
}

static inline bool encoding_is_unicode(int encoding)
{
    return encoding_form(encoding) >= FORM_UTF_8 && encoding_form(encoding) <= FORM_UTF_32LE;
}

/* The length of its shortest character. */
static inline int encoding_unit(int encoding)
{
    enum encoding_form form = encoding_form(encoding);
    if (form < FORM_UTF_16BE || form > FORM_UTF_32LE)
        return 1;
    return form <= FORM_UTF_16LE ? 2 : 4;
}

static inline bool is_utf8_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static inline bool is_surrogate(uint32_t codepoint)
{
    return codepoint >= 0xd800 && codepoint <= 0xdfff;
}

bool encoding_is_ascii_compatible(int encoding);

/* Characters */

/* The length of the character at `bytes`, which is before `end`; or CHARACTER_INVALID or CHARACTER_INCOMPLETE. */
int encoding_measure(int encoding, const char *bytes, const char *end);
/* The same, but an invalid unit counts as a character. */
int encoding_step(int encoding, const char *bytes, const char *end);
/* The length of the longest run at `bytes` that could begin a character, where the whole is invalid. */
int encoding_invalid_length(int encoding, const char *bytes, const char *end);
/* The length of the character at `bytes`, or -1 if it is invalid or cut short. */
int encoding_character_length(int encoding, const char *bytes, const char *end);
uint32_t encoding_decode(int encoding, const char *bytes, int length);
/* The start of the character that `position` is in. */
const char *encoding_character_start(int encoding, const char *start, const char *position, const char *end);
/* Decodes the character at `*cursor` and steps past it. Raises ArgumentError if it is invalid. */
uint32_t encoding_next_codepoint(int encoding, const char **cursor, const char *end);
/* Writes at most CHARACTER_MAXIMUM_LENGTH bytes and returns their number, or 0 if there is no such character. */
int encoding_encode(int encoding, uint32_t codepoint, char *output);
/* From one of Unicode's forms to another, as far as the input is valid and `output` has room. Both cursors move. */
void encoding_convert_unicode(int source, const char **cursor, const char *end, int destination, char **output,
                              long room);
/* The first byte that is not ASCII, or `end`. */
const char *encoding_skip_ascii(const char *bytes, const char *end);
enum code_range encoding_scan(int encoding, const char *bytes, const char *end);

/* Names and Encoding objects */

const char *encoding_name(int encoding);
/* The name as messages give it: "BINARY (ASCII-8BIT)". */
const char *encoding_display_name(int encoding);
/* By a name or an alias; -1 when there is none. */
int encoding_find(const char *name, size_t length);
/* The same, but not by those of ENCODING_ALIASES. */
int encoding_find_in_table(const char *name, size_t length);
/* Takes an Encoding or a name; raises ArgumentError. */
int encoding_from_value(value encoding);
/* As encoding_from_value, but -1 for "internal" while there is no such default. */
int encoding_find_or_raise(value encoding);
/* As encoding_from_value, but -1 for an unknown name. */
int encoding_try_from_value(value encoding);
bool is_encoding(value object);
value encoding_object(int encoding);
/* Of an Encoding object. */
int encoding_index_of(value encoding);
/* Once for each encoding, at boot. The caller keeps the object alive. */
value encoding_create_object(int encoding);

/* The default encodings */

/* The names that stand for whichever encoding is a default at present. */
#define ENCODING_ALIASES "locale", "external", "filesystem", "internal"

struct encoding_defaults {
    int locale;
    int external;
    int internal; /* Or -1. */
};

struct encoding_defaults *encoding_defaults(void);
int encoding_default_external(void);
int encoding_default_internal(void); /* Or -1. */

/* The encodings of strings */

extern value error_encoding_compatibility;
/* The encoding of the two strings joined, or -1; the second form raises Encoding::CompatibilityError. */
int encoding_compatible(value left, value right);
int encoding_require_compatible(value left, value right);
_Noreturn void encoding_raise_incompatible(int left, int right);
_Noreturn void encoding_raise_invalid(int encoding);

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

#endif
