/* A libFuzzer target for the regexp parser and its engines. An input is a byte of pattern_options, a pattern, a tab
 * and a subject. Offsets must lie in the subject, and the engines must agree on where a match of bytes is. */
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "vm/core/regexp/engine/backtrack.h"

enum {
    TIMEOUT_NS = 20000000,
    LONGEST_SUBJECT = 64,
    /* More than PCRE2's interpreter gets before the JIT takes over, so that both are compared. */
    RUNS = 10,
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_offsets(const long *offsets, int group_count, long length)
{
    for (int i = 0; i <= 2 * group_count; i += 2)
        require((i > 0 && offsets[i] == -1) ||
                (offsets[i] >= 0 && offsets[i] <= offsets[i + 1] && offsets[i + 1] <= length));
}

static void compare(struct pattern *pattern, struct program *program, const struct program_search *search, bool utf8)
{
    struct backtracker *backtracker = backtracker_create(pattern, utf8, NULL);
    long *expected = calloc(2 * (pattern->group_count + 1), sizeof *expected);
    enum program_result outcome =
        backtracker ? backtracker_match(backtracker, search, false, &(long *){expected}) : PROGRAM_TOO_LARGE;
    for (int run = 0; run < RUNS && outcome <= PROGRAM_NO_MATCH; run++) {
        long *offsets;
        struct program_search copy = *search;
        enum program_result result =
            run == 0 ? program_glance(program, search->subject, 0, 0, search->length, &offsets) : PROGRAM_UNDECIDED;
        result = result == PROGRAM_UNDECIDED ? program_match(program, &copy, &offsets) : result;
        if (result == PROGRAM_MATCH)
            check_offsets(offsets, pattern->group_count, search->length);
        if (result > PROGRAM_NO_MATCH)
            break;
        /* The two libraries may know different versions of Unicode. */
        require(utf8 || (result == outcome && (result == PROGRAM_NO_MATCH || offsets[1] == expected[1])));
    }
    free(expected);
    backtracker_free(backtracker);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *tab = size > 1 ? memchr(data + 1, '\t', size - 1) : NULL;
    if (!tab)
        return 0;
    unsigned options = data[0] & (PATTERN_IGNORE_CASE | PATTERN_EXTENDED | PATTERN_MULTILINE | PATTERN_UTF_8);
    const char *source = (const char *)data + 1;
    size_t length = tab - data - 1;
    struct program_search search = {(const char *)tab + 1, data + size - tab - 1, 0, 0, TIMEOUT_NS, NULL, NULL};
    bool utf8 = options & PATTERN_UTF_8;
    if (search.length > LONGEST_SUBJECT || (utf8 && u8_check(data + 1, size - 1)))
        return 0;
    struct pattern pattern;
    if (pattern_parse(&pattern, source, length, options, NULL) && (utf8 || !pattern.has_unicode_escape)) {
        struct program *program = program_create(source, length, options, utf8 ? PROGRAM_UNICODE : 0, NULL);
        require(program);
        compare(&pattern, program, &search, utf8);
        program_free(program);
    }
    pattern_release(&pattern);
    return 0;
}
