/* Removing things from the ends of a string. Each method finds the part to keep; its two forms share that. */
#include "vm/core/string/internal.h"
#include "vm/core/string/string.h"

struct kept {
    long start;
    long end;
};

typedef struct kept (*trimmer)(value string, int argc, const value *argv);

static inline bool is_strippable(uint32_t character, const struct character_set *set)
{
    return set ? character_set_includes(set, character) : character == 0 || is_ascii_space(character);
}

static inline long skip_leading(value string, const struct character_set *set)
{
    const char *start = string_bytes(string);
    const char *end = string_end(string);
    bool single_byte = string_is_single_byte(string);
    for (const char *cursor = start; cursor < end;) {
        const char *character = cursor;
        uint32_t codepoint =
            single_byte ? (uint8_t)*cursor++ : encoding_next_codepoint(string_encoding(string), &cursor, end);
        if (!is_strippable(codepoint, set))
            return character - start;
    }
    return end - start;
}

static inline long skip_trailing(value string, long start, const struct character_set *set)
{
    int encoding = string_encoding(string);
    if (encoding_is_dummy(encoding))
        error_raise(error_encoding_compatibility, "incompatible encoding with this operation: %s",
                    encoding_name(encoding));
    if (string_is_broken(string))
        error_raise(error_encoding_compatibility, "invalid byte sequence in %s", encoding_name(encoding));
    const char *bytes = string_bytes(string);
    bool single_byte = string_is_single_byte(string);
    long end = string_length(string);
    while (end > start) {
        long last = single_byte ? end - 1 : string_previous_offset(string, end);
        if (!is_strippable(
                single_byte ? (uint8_t)bytes[last] : encoding_decode(encoding, bytes + last, (int)(end - last)), set))
            break;
        end = last;
    }
    return end;
}

static inline struct kept strip_ends(value string, int argc, const value *argv, bool leading, bool trailing)
{
    struct character_set selected;
    const struct character_set *set = argc > 0 ? &selected : NULL;
    if (argc > 0)
        character_set_build(&selected, string, argc, argv);
    long start = leading ? skip_leading(string, set) : 0;
    return (struct kept){start, trailing ? skip_trailing(string, start, set) : string_length(string)};
}

static struct kept trim_strip(value string, int argc, const value *argv)
{
    return strip_ends(string, argc, argv, true, true);
}

static struct kept trim_lstrip(value string, int argc, const value *argv)
{
    return strip_ends(string, argc, argv, true, false);
}

static struct kept trim_rstrip(value string, int argc, const value *argv)
{
    return strip_ends(string, argc, argv, false, true);
}

/* Before the "\n" or "\r\n" that ends at `end`, if one does. */
static long before_newline(value string, long end)
{
    int newline = string_ascii_before(string, end, '\n');
    return newline ? end - newline - string_ascii_before(string, end - newline, '\r') : end;
}

static bool ends_with_valid(value string, value suffix)
{
    return string_ends_with(string, suffix) && !string_is_broken(suffix);
}

static struct kept trim_chomp(value string, int argc, const value *argv)
{
    value separator = argc > 0 ? argv[0] : string_record_separator();
    if (is_nil(separator))
        return (struct kept){0, string_length(string)};
    separator = string_argument(separator);
    long end = string_length(string);
    if (string_length(separator) == 0) {
        while (before_newline(string, end) != end)
            end = before_newline(string, end);
    } else if (string_ascii_before(separator, string_length(separator), '\n') == string_length(separator)) {
        long before = before_newline(string, end);
        end = before != end ? before : end - string_ascii_before(string, end, '\r');
    } else if (end >= string_length(separator) && ends_with_valid(string, separator)) {
        end -= string_length(separator);
    }
    return (struct kept){0, end};
}

static struct kept trim_chop(value string, int argc, const value *argv)
{
    long length = string_length(string);
    long end = before_newline(string, length);
    return (struct kept){0, end == length && length > 0 ? string_previous_offset(string, length) : end};
}

static struct kept trim_delete_prefix(value string, int argc, const value *argv)
{
    value prefix = string_argument(argv[0]);
    return (struct kept){string_starts_with(string, prefix) ? string_length(prefix) : 0, string_length(string)};
}

static struct kept trim_delete_suffix(value string, int argc, const value *argv)
{
    value suffix = string_argument(argv[0]);
    return (struct kept){0, string_length(string) - (ends_with_valid(string, suffix) ? string_length(suffix) : 0)};
}

static inline value trimmed_copy(trimmer trim, value self, int argc, const value *argv)
{
    struct kept kept = trim(self, argc, argv);
    return string_byte_slice(self, kept.start, kept.end - kept.start);
}

static inline value trim_in_place(trimmer trim, value self, int argc, const value *argv)
{
    string_check_mutable(self);
    struct kept kept = trim(self, argc, argv);
    if (kept.end - kept.start == string_length(self))
        return VALUE_NIL;
    string_check_mutable(self);
    string_keep(self, kept.start, kept.end - kept.start);
    return self;
}

/* Name, and the least and most arguments. */
#define TRIMMERS(X) \
    X(strip, 0, ANY_COUNT) \
    X(lstrip, 0, ANY_COUNT) \
    X(rstrip, 0, ANY_COUNT) \
    X(chomp, 0, 1) \
    X(chop, 0, 0) \
    X(delete_prefix, 1, 1) \
    X(delete_suffix, 1, 1)

#define DEFINE_BOTH_FORMS(name, minimum, maximum) \
    static value method_##name(value self, int argc, const value *argv) \
    { \
        return trimmed_copy(trim_##name, self, argc, argv); \
    } \
    static value method_##name##_bang(value self, int argc, const value *argv) \
    { \
        return trim_in_place(trim_##name, self, argc, argv); \
    }
TRIMMERS(DEFINE_BOTH_FORMS)

#define ROWS(name, minimum, maximum) \
    {#name, method_##name, minimum, maximum, BUILTIN_LEAF}, {#name "!", method_##name##_bang, minimum, maximum, 0},
static const struct builtin methods[] = {TRIMMERS(ROWS){0}};

void string_trim_define(void)
{
    define_methods(class_string, methods);
}
