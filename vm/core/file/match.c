/* File.fnmatch, and the expansion of braces. Only the latest star is ever retried, so matching takes at worst the
 * product of the two lengths. */
#include "vm/core/file/internal.h"
#include "vm/core/io/io.h"

struct matcher {
    const char *pattern_end;
    const char *path_end;
    int encoding;
    int flags;
};

static uint32_t fold(const struct matcher *matcher, uint32_t character)
{
    return matcher->flags & MATCH_CASE_FOLD && character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character;
}

static uint32_t take_character(const struct matcher *matcher, const char **cursor, const char *end)
{
    const char *start = *cursor;
    int length = (unsigned char)*start < 0x80 ? 1 : encoding_character_length(matcher->encoding, start, end);
    *cursor += length > 1 ? length : 1;
    return length > 1 ? encoding_decode(matcher->encoding, start, length) : (unsigned char)*start;
}

static const char *after_escape(const struct matcher *matcher, const char *pattern)
{
    bool escapes = !(matcher->flags & MATCH_NO_ESCAPE) && matcher->pattern_end - pattern > 1 && *pattern == '\\';
    return pattern + escapes;
}

static uint32_t take_literal(const struct matcher *matcher, const char **pattern)
{
    *pattern = after_escape(matcher, *pattern);
    return take_character(matcher, pattern, matcher->pattern_end);
}

/* `*pattern` is just past the bracket. */
static bool take_set(const struct matcher *matcher, const char **pattern, uint32_t character)
{
    const char *end = matcher->pattern_end;
    bool is_negated = *pattern < end && (**pattern == '!' || **pattern == '^');
    bool is_member = false;
    for (*pattern += is_negated; *pattern < end && **pattern != ']';) {
        uint32_t low = take_literal(matcher, pattern);
        uint32_t high = low;
        if (end - *pattern > 1 && (*pattern)[0] == '-' && (*pattern)[1] != ']') {
            ++*pattern;
            high = take_literal(matcher, pattern);
        }
        uint32_t folded = fold(matcher, character);
        is_member |=
            character == low || character == high || (folded >= fold(matcher, low) && folded <= fold(matcher, high));
    }
    return *pattern < end && *(*pattern)++ == ']' && is_member != is_negated;
}

static bool ends_name(const struct matcher *matcher, const char *cursor, const char *end)
{
    return cursor == end || (matcher->flags & MATCH_PATHNAME && *cursor == '/');
}

static bool take_match(const struct matcher *matcher, const char **pattern, const char **path)
{
    uint32_t character = take_character(matcher, path, matcher->path_end);
    if (**pattern != '?' && **pattern != '[')
        return fold(matcher, take_literal(matcher, pattern)) == fold(matcher, character);
    return *(*pattern)++ == '?' || take_set(matcher, pattern, character);
}

static bool is_hidden(const struct matcher *matcher, const char *path)
{
    return !(matcher->flags & MATCH_DOT) && path < matcher->path_end && *path == '.';
}

/* Matches up to the next separator, or to the end without MATCH_PATHNAME, and advances both cursors. */
static bool match_name(const struct matcher *matcher, const char **pattern, const char **path)
{
    if (is_hidden(matcher, *path) && (*pattern == matcher->pattern_end || *after_escape(matcher, *pattern) != '.'))
        return false;
    const char *star_pattern = NULL;
    const char *star_path = NULL;
    for (;;) {
        if (*pattern < matcher->pattern_end && **pattern == '*') {
            star_pattern = ++*pattern;
            star_path = *path;
            continue;
        }
        bool pattern_is_done = ends_name(matcher, after_escape(matcher, *pattern), matcher->pattern_end);
        if (ends_name(matcher, *path, matcher->path_end)) {
            *pattern = after_escape(matcher, *pattern);
            return pattern_is_done;
        }
        if (!pattern_is_done && take_match(matcher, pattern, path))
            continue;
        if (!star_pattern)
            return false;
        take_character(matcher, &star_path, matcher->path_end);
        *pattern = star_pattern;
        *path = star_path;
    }
}

static bool match_path(const struct matcher *matcher, const char *pattern, const char *path)
{
    const char *stars_pattern = NULL;
    const char *stars_path = NULL;
    for (;;) {
        while (matcher->flags & MATCH_PATHNAME && matcher->pattern_end - pattern >= 3 && !memcmp(pattern, "**/", 3)) {
            pattern += 3;
            stars_pattern = pattern;
            stars_path = path;
        }
        if (match_name(matcher, &pattern, &path)) {
            if (pattern == matcher->pattern_end && path == matcher->path_end)
                return true;
            if (pattern < matcher->pattern_end && path < matcher->path_end) {
                pattern++;
                path++;
                continue;
            }
        }
        if (!stars_pattern || is_hidden(matcher, stars_path))
            return false;
        stars_path = memchr(stars_path, '/', matcher->path_end - stars_path);
        if (!stars_path)
            return false;
        pattern = stars_pattern;
        path = ++stars_path;
    }
}

static bool matches(value pattern, value path, int flags)
{
    int encoding = encoding_compatible(pattern, path);
    struct matcher matcher = {string_bytes(pattern) + string_length(pattern), string_bytes(path) + string_length(path),
                              encoding, flags};
    return encoding >= 0 && match_path(&matcher, string_bytes(pattern), string_bytes(path));
}

/* The first byte of `stops` from `offset` on that is outside any braces opened on the way, or -1. */
static long find_outside_braces(value pattern, long offset, const char *stops, int flags)
{
    const char *bytes = string_bytes(pattern);
    for (long depth = 0; offset < string_length(pattern); offset++) {
        if (depth == 0 && strchr(stops, bytes[offset]))
            return offset;
        if (bytes[offset] == '\\' && !(flags & MATCH_NO_ESCAPE))
            offset++;
        else if (bytes[offset] == '{' || (bytes[offset] == '}' && depth > 0))
            depth += bytes[offset] == '{' ? 1 : -1;
    }
    return -1;
}

static void expand_braces(value pattern, int flags, value results)
{
    stack_check();
    thread_poll();
    long open = find_outside_braces(pattern, 0, "{", flags);
    if (open < 0) {
        array_push(results, pattern);
        return;
    }
    long close = find_outside_braces(pattern, open + 1, "}", flags);
    for (long start = open + 1; start <= close;) {
        long end = find_outside_braces(pattern, start, ",}", flags);
        value choice = string_new(string_bytes(pattern), open, string_encoding(pattern));
        string_append_bytes(choice, string_bytes(pattern) + start, end - start);
        string_append_bytes(choice, string_bytes(pattern) + close + 1, string_length(pattern) - close - 1);
        expand_braces(choice, flags, results);
        start = end + 1;
    }
}

/* file_expand_braces(pattern, flags) */
static value file_expand_braces(value self, int argc, const value *argv)
{
    value results = array_new(1);
    expand_braces(string_copy(convert_to_path(argv[0])), convert_to_int(argv[1]), results);
    return results;
}

static value file_matches(value self, int argc, const value *argv)
{
    int flags = argc > 2 ? convert_to_int(argv[2]) : 0;
    value pattern = convert_to_path(convert_to_string(argv[0]));
    value path = convert_to_path(argv[1]);
    if (!(flags & MATCH_BRACES))
        return boolean(matches(pattern, path, flags));
    value choices = file_expand_braces(self, 2, (value[]){pattern, fixnum(flags)});
    for (long i = 0; i < array_length(choices); i++) {
        if (matches(array_at(choices, i), path, flags))
            return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static const struct builtin class_methods[] = {
    {"fnmatch", file_matches, 2, 3, 0},
    {"fnmatch?", file_matches, 2, 3, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"file_expand_braces", file_expand_braces, 2, 2, 0},
    {0},
};

void file_define_match(void)
{
    define_singleton_methods(class_file, class_methods);
    define_primitives(primitives);
}
