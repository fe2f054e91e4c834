/* Finding a string or a pattern inside a string. */
#include "vm/core/regexp/regexp.h"
#include "vm/core/string/internal.h"

static inline void check_compatible(value string, value other)
{
    if (UNLIKELY(string_encoding(string) != string_encoding(other)))
        encoding_require_compatible(string, other);
}

enum {
    /* What a false start costs, and what memmem's set-up does, as the number of bytes it could search instead. */
    FALSE_START_COST = 16,
    MEMMEM_SETUP_COST = 128,
};

/* memchr on the first byte is fastest until that byte proves common. From then on memmem keeps the search linear. */
static inline const char *find_bytes(const char *text, const char *end, const char *needle, long length)
{
    long wasted = 0;
    for (const char *cursor = text; end - cursor >= length; cursor++) {
        if (wasted > cursor - text + MEMMEM_SETUP_COST)
            return memmem(cursor, end - cursor, needle, length);
        cursor = memchr(cursor, needle[0], end - cursor - length + 1);
        if (!cursor || length == 1 || memcmp(cursor, needle, length) == 0)
            return cursor;
        wasted += FALSE_START_COST + length;
    }
    return NULL;
}

long string_search(value string, value needle, long offset)
{
    check_compatible(string, needle);
    if (string_length(needle) == 0)
        return offset;
    if (string_is_broken(needle))
        return -1;
    const char *bytes = string_bytes(string);
    for (const char *cursor = bytes + offset;; cursor++) {
        cursor = find_bytes(cursor, string_end(string), string_bytes(needle), string_length(needle));
        if (!cursor)
            return -1;
        if (string_encoding(string) <= ENCODING_US_ASCII || string_is_boundary(string, cursor - bytes))
            return cursor - bytes;
    }
}

static long search_backwards(value string, value needle, long offset)
{
    check_compatible(string, needle);
    long length = string_length(needle);
    if (length == 0)
        return offset;
    if (string_is_broken(needle))
        return -1;
    const char *bytes = string_bytes(string);
    for (long limit = smaller_of(offset, string_length(string) - length) + 1; limit > 0;) {
        const char *found = memrchr(bytes, string_bytes(needle)[0], limit);
        if (!found)
            break;
        limit = found - bytes;
        if (memcmp(found, string_bytes(needle), length) == 0 && string_is_boundary(string, limit))
            return limit;
    }
    return -1;
}

/* `pattern` is a String or a Regexp. Gives the offset of the match or -1, and its end. */
static long find(value string, value pattern, long offset, bool backwards, long *end)
{
    long start = -1;
    if (is_string(pattern)) {
        start = backwards ? search_backwards(string, pattern, offset) : string_search(string, pattern, offset);
        *end = start + string_length(pattern);
        return start;
    }
    value match = regexp_search(pattern, string, offset, backwards);
    if (!is_nil(match))
        match_group_range(match, 0, &start, end);
    return start;
}

static inline value pattern_argument(value pattern)
{
    return is_string(pattern) || is_regexp(pattern) ? pattern : convert_to_string(pattern);
}

/* Where an index method starts, as a byte offset; -1 when that is outside the string. */
static long starting_offset(value string, long position, bool backwards, bool in_bytes)
{
    long length = string_length(string);
    if (position < 0)
        position += in_bytes ? length : string_character_count(string);
    if (position < 0)
        return -1;
    long offset = in_bytes ? position : string_advance(string, 0, position);
    if (offset < 0 || offset > length)
        return backwards ? length : -1;
    if (in_bytes)
        string_check_boundary(string, offset);
    return offset;
}

static inline value find_index(value string, int argc, const value *argv, bool backwards, bool in_bytes)
{
    long position = argc > 1 ? convert_to_long(argv[1]) : 0;
    value pattern = pattern_argument(argv[0]);
    long offset = backwards ? string_length(string) : 0;
    if (argc > 1)
        offset = starting_offset(string, position, backwards, in_bytes);
    if (offset < 0) {
        if (!is_string(pattern))
            frame_set_last_match(VALUE_NIL);
        return VALUE_NIL;
    }
    long end;
    long found = find(string, pattern, offset, backwards, &end);
    if (found < 0)
        return VALUE_NIL;
    return fixnum(in_bytes ? found : string_character_at_offset(string, found));
}

static value method_index(value self, int argc, const value *argv)
{
    return find_index(self, argc, argv, false, false);
}

static value method_rindex(value self, int argc, const value *argv)
{
    return find_index(self, argc, argv, true, false);
}

static value method_byteindex(value self, int argc, const value *argv)
{
    return find_index(self, argc, argv, false, true);
}

static value method_byterindex(value self, int argc, const value *argv)
{
    return find_index(self, argc, argv, true, true);
}

static value method_include_p(value self, int argc, const value *argv)
{
    return boolean(string_search(self, string_argument(argv[0]), 0) >= 0);
}

static value partition(value string, value separator, bool backwards)
{
    value pattern = is_string(separator) || is_regexp(separator) ? separator : try_convert_to_string(separator);
    if (is_nil(pattern))
        error_raise(error_type, "type mismatch: %T given", separator);
    long length = string_length(string);
    long end;
    long start = find(string, pattern, backwards ? length : 0, backwards, &end);
    bool found = start >= 0;
    if (!found)
        start = end = backwards ? 0 : length;
    value middle = found && is_string(pattern) ? string_copy(pattern) : string_byte_slice(string, start, end - start);
    return ARRAY(string_byte_slice(string, 0, start), middle, string_byte_slice(string, end, length - end));
}

static value method_partition(value self, int argc, const value *argv)
{
    return partition(self, argv[0], false);
}

static value method_rpartition(value self, int argc, const value *argv)
{
    return partition(self, argv[0], true);
}

bool string_starts_with(value string, value prefix)
{
    check_compatible(string, prefix);
    long length = string_length(prefix);
    return length <= string_length(string) && memcmp(string_bytes(string), string_bytes(prefix), length) == 0 &&
           string_is_boundary(string, length);
}

bool string_ends_with(value string, value suffix)
{
    check_compatible(string, suffix);
    long offset = string_length(string) - string_length(suffix);
    return offset >= 0 && memcmp(string_bytes(string) + offset, string_bytes(suffix), string_length(suffix)) == 0 &&
           string_is_boundary(string, offset);
}

/* A backward search from the start can match nowhere else. */
static bool starts_with_pattern(value string, value pattern)
{
    if (is_string(pattern))
        return string_starts_with(string, pattern);
    return !is_nil(regexp_search(pattern, string, 0, true));
}

value string_start_with(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++) {
        if (starts_with_pattern(self, pattern_argument(argv[i])))
            return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

value string_end_with(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++) {
        if (string_ends_with(self, string_argument(argv[i])))
            return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static const struct builtin methods[] = {
    {"index", method_index, 1, 2, BUILTIN_LEAF},
    {"rindex", method_rindex, 1, 2, 0},
    {"byteindex", method_byteindex, 1, 2, BUILTIN_LEAF},
    {"byterindex", method_byterindex, 1, 2, 0},
    {"include?", method_include_p, 1, 1, BUILTIN_LEAF},
    {"partition", method_partition, 1, 1, 0},
    {"rpartition", method_rpartition, 1, 1, 0},
    {"start_with?", string_start_with, 0, ANY_COUNT, BUILTIN_LEAF},
    {"end_with?", string_end_with, 0, ANY_COUNT, BUILTIN_LEAF},
    {0},
};

void string_search_define(void)
{
    define_methods(class_string, methods);
}
