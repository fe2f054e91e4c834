#include "vm/core/regexp/engine/program.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "vm/core/regexp/engine/backtrack.h"
#include "vm/core/regexp/engine/straight.h"
#include "vm/core/regexp/engine/translate.h"

enum {
    /* Generating machine code costs about as much as interpreting this many bytes of subjects. */
    WORK_BEFORE_JIT = 2048,
    WORK_OF_A_CALL = 256,
    /* The JIT's stack grows in place between these sizes, and keeps the pages that it has touched. */
    SMALLEST_JIT_STACK = 32 << 10,
    LARGEST_JIT_STACK = 8 << 20,
    INTERPRETER_HEAP_KIB = 1024,
    /* PCRE2 counts its steps afresh at each starting position, so a search gets fewer than an anchored match. */
    ANCHORED_STEP_LIMIT = 500000,
    SEARCH_STEP_LIMIT = 10000,
    /* Nor does it count the bytes that a simple repeat runs over, which from every position is quadratic. So a long
     * subject is searched in stretches of starting positions, each good for this many bytes at worst... */
    STRETCH_WORK = 1 << 24,
    SHORTEST_STRETCH = 256,
    LONGEST_UNWATCHED_SUBJECT = 1 << 12,
    /* ...and is handed to the backtracker once it has taken longer than that would. */
    BACKTRACKER_NS_PER_BYTE = 50,
    SHORTEST_PATIENCE_NS = 1000000,
    /* In a longer subject PCRE2 finds where to start sooner, with vector instructions. */
    LONGEST_GLANCE = 48,
    LONGEST_CHARACTER = 6, /* Bytes, in CESU-8. */
};

struct program {
    pcre2_code *code; /* NULL if only the backtracker can run it. */
    pcre2_match_context *context;
    struct backtracker *backtracker;
    struct pattern *pattern;           /* The backtracker's, if it needs it. */
    const struct charset *charset;     /* Or NULL. */
    struct straight *straight;         /* Or NULL. */
    struct pattern_bitmap first_bytes; /* A match that starts before the end starts with one of these. */
    int32_t *owners;                   /* See struct translation. NULL when PCRE2's groups are Ruby's. */
    int32_t capture_count;
    int32_t group_count;
    long distance_from_end; /* A match starts at most this many bytes before the end of the subject. */
    long work;              /* Until the JIT has been tried. */
    bool has_machine_code;
    bool has_search_start;
    bool is_anchored;
    bool needs_a_byte;
    bool is_watched; /* A long search goes in stretches. */
    unsigned mode;
    unsigned options;
    size_t source_length;
    char source[];
};

static struct {
    pcre2_match_context *anchored_context;
    pcre2_match_context *search_context;
    pcre2_match_data *data;
    long *captures; /* Inside `data`: PCRE2's unset offset reads as -1. */
    long *groups;
    int32_t capacity;
} shared;

/* A translation calls out at a character that PCRE2 may misjudge. As at a limit, the backtracker takes over. */
static int give_up(pcre2_callout_block *block, void *data)
{
    return PCRE2_ERROR_MATCHLIMIT;
}

static pcre2_match_context *context_new(pcre2_jit_stack *stack, uint32_t step_limit)
{
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (context) {
        pcre2_jit_stack_assign(context, NULL, stack);
        pcre2_set_callout(context, give_up, NULL);
        pcre2_set_match_limit(context, step_limit);
        pcre2_set_heap_limit(context, INTERPRETER_HEAP_KIB);
    }
    return context;
}

static bool reserve_shared(int32_t group_count)
{
    if (!shared.search_context) {
        pcre2_jit_stack *stack = pcre2_jit_stack_create(SMALLEST_JIT_STACK, LARGEST_JIT_STACK, NULL);
        shared.anchored_context = context_new(stack, ANCHORED_STEP_LIMIT);
        shared.search_context = context_new(stack, SEARCH_STEP_LIMIT);
    }
    if (group_count < shared.capacity)
        return true;
    int32_t capacity = group_count + 1;
    long *groups = realloc(shared.groups, 2 * sizeof *groups * capacity);
    shared.groups = groups ? groups : shared.groups;
    pcre2_match_data *data = groups ? pcre2_match_data_create(capacity, NULL) : NULL;
    if (!data)
        return false;
    pcre2_match_data_free(shared.data);
    shared.data = data;
    shared.captures = (long *)pcre2_get_ovector_pointer(data);
    shared.capacity = capacity;
    return true;
}

static void compile_for_pcre2(struct program *program, const struct pattern *pattern)
{
    struct translation translation;
    uint32_t flags = PCRE2_MULTILINE | PCRE2_DOTALL | (program->mode & PROGRAM_UNICODE ? PCRE2_UTF : 0) |
                     (program->is_anchored ? PCRE2_ANCHORED : PCRE2_USE_OFFSET_LIMIT);
    int error;
    PCRE2_SIZE offset;
    bool is_exact = translation_create(&translation, pattern, program->mode & PROGRAM_UNICODE);
    /* PCRE2 10.42 wrongly makes the first repeat of /b*(?>(?:ac)?)b/ possessive, and its JIT skips starting
     * positions at which /(?>[^a]+?)\Sb/ would match. */
    flags |= translation.has_atomic_group ? PCRE2_NO_AUTO_POSSESS | PCRE2_NO_START_OPTIMIZE : 0;
    if (is_exact)
        program->code = pcre2_compile((PCRE2_SPTR)translation.text, translation.length, flags, &error, &offset, NULL);
    if (program->code) {
        program->capture_count = translation.capture_count;
        program->owners = pattern->has_call ? translation.owners : NULL;
        translation.owners = pattern->has_call ? NULL : translation.owners;
    }
    translation_release(&translation);
}

static struct pattern_bitmap find_first_bytes(const pcre2_code *code)
{
    const uint8_t *bitmap = NULL;
    uint32_t has_first = 0;
    uint32_t first = 0;
    pcre2_pattern_info(code, PCRE2_INFO_FIRSTBITMAP, &bitmap);
    pcre2_pattern_info(code, PCRE2_INFO_FIRSTCODETYPE, &has_first);
    pcre2_pattern_info(code, PCRE2_INFO_FIRSTCODEUNIT, &first);
    struct pattern_bitmap bytes = {0};
    if (bitmap) {
        for (unsigned i = 0; i < sizeof bytes; i++)
            bytes.words[i / 8] |= (uint64_t)bitmap[i] << (i % 8 * 8);
    } else if (has_first == 1 && first < 0x80) {
        /* PCRE2 does not tell whether it is caseless. A letter's two cases are in one word. */
        bool is_letter = (first | 0x20) - 'a' < 26;
        bytes.words[first / 64] = (uint64_t)1 << (first % 64) | (uint64_t)is_letter << ((first ^ 0x20) % 64);
    } else {
        memset(&bytes, 0xff, sizeof bytes);
    }
    return bytes;
}

static bool compile(struct program *program, struct pattern *pattern)
{
    bool is_unicode = program->mode & PROGRAM_UNICODE;
    bool is_multibyte = charset_is_multibyte(program->charset);
    program->is_anchored = (program->mode & PROGRAM_ANCHORED) || pattern_starts_at_search_start(pattern);
    /* The straight matcher gives up where case outside ASCII matters, so in UTF-8 it can use the pattern as written. */
    if (!program->charset)
        program->straight = straight_create(pattern, is_unicode);
    if (!pattern_expand_case(pattern, is_unicode))
        return false;
    if (program->charset && !is_multibyte)
        program->straight = straight_create(pattern, false);
    if (!is_multibyte)
        compile_for_pcre2(program, pattern);
    long distance = pattern->has_search_start ? PATTERN_UNBOUNDED : pattern_distance_from_end(pattern);
    long character_size = is_unicode || is_multibyte ? LONGEST_CHARACTER : 1;
    program->distance_from_end = distance == PATTERN_UNBOUNDED ? LONG_MAX : distance * character_size;
    return true;
}

struct program *program_create(const char *source, size_t length, unsigned options, unsigned mode,
                               const struct charset *charset)
{
    struct pattern pattern;
    struct program *program =
        pattern_parse(&pattern, source, length, options, charset) ? malloc(sizeof *program + length) : NULL;
    if (program) {
        *program = (struct program){
            .charset = charset,
            .group_count = pattern.group_count,
            .capture_count = pattern.group_count,
            .mode = mode,
            .options = options,
            .source_length = length,
        };
        memcpy(program->source, source, length);
    }
    bool is_compiled = program && compile(program, &pattern);
    pattern_release(&pattern);
    if (!is_compiled || !reserve_shared(program->capture_count)) {
        program_free(program);
        return NULL;
    }
    uint32_t flags = 0;
    pcre2_pattern_info(program->code, PCRE2_INFO_ALLOPTIONS, &flags);
    program->context = flags & PCRE2_ANCHORED ? shared.anchored_context : shared.search_context;
    program->has_search_start = pattern.has_search_start;
    program->first_bytes = find_first_bytes(program->code);
    uint32_t least_length = 0;
    pcre2_pattern_info(program->code, PCRE2_INFO_MINLENGTH, &least_length);
    program->needs_a_byte = least_length > 0;
    program->is_anchored |= (flags & PCRE2_ANCHORED) != 0;
    program->is_watched = !program->is_anchored && !pattern.has_search_start;
    return program;
}

static void free_pattern(struct program *program)
{
    if (program->pattern)
        pattern_release(program->pattern);
    free(program->pattern);
    program->pattern = NULL;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    pcre2_code_free(program->code);
    backtracker_free(program->backtracker);
    free_pattern(program);
    free(program->straight);
    free(program->owners);
    free(program);
}

size_t program_size(const struct program *program)
{
    size_t code_size = 0;
    size_t machine_code_size = 0;
    pcre2_pattern_info(program->code, PCRE2_INFO_SIZE, &code_size);
    pcre2_pattern_info(program->code, PCRE2_INFO_JITSIZE, &machine_code_size);
    size_t steps_size = program->backtracker ? program->backtracker->step_count * sizeof(struct step) : 0;
    steps_size += program->pattern ? sizeof *program->pattern : 0;
    steps_size += program->straight ? straight_size(program->straight) : 0;
    return sizeof *program + program->source_length + code_size + machine_code_size + steps_size;
}

static inline int run_pcre2(struct program *program, const struct program_search *search)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)search->subject;
    if (program->has_machine_code)
        return pcre2_jit_match(program->code, subject, search->length, search->start, 0, shared.data, program->context);
    if (program->work < WORK_BEFORE_JIT) {
        program->work += WORK_OF_A_CALL + search->length - search->start;
        if (program->work >= WORK_BEFORE_JIT)
            program->has_machine_code = pcre2_jit_compile(program->code, PCRE2_JIT_COMPLETE) == 0;
    }
    return pcre2_match(program->code, subject, search->length, search->start, PCRE2_NO_UTF_CHECK, shared.data,
                       program->context);
}

static int run_in_stretches(struct program *program, const struct program_search *whole)
{
    struct program_search search = *whole;
    long rest = search.length - search.start;
    long stretch = STRETCH_WORK / rest + SHORTEST_STRETCH;
    uint64_t patience = SHORTEST_PATIENCE_NS + (uint64_t)rest * BACKTRACKER_NS_PER_BYTE;
    uint64_t spent = 0;
    uint64_t resumed = 0;
    for (;;) {
        long next = search.start + stretch;
        while (next < search.length && (program->mode & PROGRAM_UNICODE) && (search.subject[next] & 0xc0) == 0x80)
            next++;
        pcre2_set_offset_limit(program->context, next < search.length ? (PCRE2_SIZE)next : PCRE2_UNSET);
        int count = run_pcre2(program, &search);
        pcre2_set_offset_limit(program->context, PCRE2_UNSET);
        if (count != PCRE2_ERROR_NOMATCH || next >= search.length)
            return count;
        uint64_t now = backtracker_clock();
        spent += resumed ? now - resumed : 0;
        resumed = now;
        if (spent > (search.timeout_ns && search.timeout_ns < patience ? search.timeout_ns : patience))
            return PCRE2_ERROR_MATCHLIMIT;
        if (program_should_pause(whole)) {
            if (!whole->pause(whole))
                return PCRE2_ERROR_CALLOUT;
            resumed = backtracker_clock();
        }
        search.start = next;
    }
}

/* Of a group's copies, the one that ends furthest on was the last to match. */
static long *merge_copies(const struct program *program)
{
    memset(shared.groups, -1, 2 * sizeof(long) * (program->group_count + 1));
    for (int32_t number = 0; number <= program->capture_count; number++) {
        const long *copy = &shared.captures[2 * number];
        long *group = &shared.groups[number ? 2 * program->owners[number] : 0];
        if (copy[1] > group[1] || (copy[1] == group[1] && copy[0] > group[0]))
            memcpy(group, copy, 2 * sizeof *copy);
    }
    return shared.groups;
}

static void compile_for_backtracker(struct program *program)
{
    bool is_unicode = program->mode & PROGRAM_UNICODE;
    struct pattern *pattern = program->pattern = malloc(sizeof *pattern);
    if (pattern &&
        pattern_parse(pattern, program->source, program->source_length, program->options, program->charset) &&
        pattern_expand_case(pattern, is_unicode))
        program->backtracker = backtracker_create(pattern, is_unicode, program->charset);
    if (!program->backtracker || !charset_is_multibyte(program->charset))
        free_pattern(program);
}

static enum program_result run_backtracker(struct program *program, const struct program_search *search)
{
    if (!program->backtracker)
        compile_for_backtracker(program);
    if (!program->backtracker)
        return program->code ? PROGRAM_LIMIT_REACHED : PROGRAM_TOO_LARGE;
    enum program_result result = backtracker_match(program->backtracker, search, program->is_anchored, &shared.groups);
    /* \K inside a look-around can put the start anywhere. */
    if (result == PROGRAM_MATCH && (shared.groups[0] > shared.groups[1] || shared.groups[0] < search->start))
        shared.groups[0] = shared.groups[0] < search->start ? search->start : shared.groups[1];
    return result;
}

/* The first character at which a pattern that is tied to the end of the subject could start. */
static long earliest_start(const struct program *program, const struct program_search *search)
{
    const struct charset *charset = program->charset;
    const uint8_t *subject = (const uint8_t *)search->subject;
    long start = search->length - program->distance_from_end;
    if (charset_is_multibyte(charset)) {
        const uint8_t *at = subject + search->length;
        while (at > subject + start)
            at = charset->previous(charset->encoding, subject + search->start, at);
        return at - subject;
    }
    while ((program->mode & PROGRAM_UNICODE) && start < search->length && (subject[start] & 0xc0) == 0x80)
        start++;
    return start;
}

enum program_result program_match(struct program *program, struct program_search *search, long **offsets)
{
    if (search->length - search->start > program->distance_from_end) {
        if (program->is_anchored)
            return PROGRAM_NO_MATCH;
        search->start = earliest_start(program, search);
    }
    int count = PCRE2_ERROR_MATCHLIMIT;
    bool is_long = program->is_watched && search->length - search->start > LONGEST_UNWATCHED_SUBJECT;
    if (program->code && !(program->has_search_start && search->origin != search->start))
        count = is_long ? run_in_stretches(program, search) : run_pcre2(program, search);
    if (count == PCRE2_ERROR_NOMATCH)
        return PROGRAM_NO_MATCH;
    if (count == PCRE2_ERROR_CALLOUT)
        return PROGRAM_ABANDONED;
    if (count < 0) {
        enum program_result result = run_backtracker(program, search);
        *offsets = shared.groups;
        return result;
    }
    if (count <= program->capture_count)
        memset(shared.captures + 2 * count, -1, 2 * sizeof(long) * (program->capture_count + 1 - count));
    *offsets = program->owners ? merge_copies(program) : shared.captures;
    return PROGRAM_MATCH;
}

static inline bool may_start_at(const struct program *program, const char *subject, long position)
{
    return pattern_bitmap_has(&program->first_bytes, (uint8_t)subject[position]);
}

static inline enum program_result glance_at(const struct program *program, const char *subject, long base, long start,
                                            long length)
{
    if (!program->straight)
        return PROGRAM_UNDECIDED;
    return straight_match(program->straight, (const uint8_t *)subject, base, start, length, shared.groups);
}

static __attribute__((noinline)) enum program_result glance_along(const struct program *program, const char *subject,
                                                                  long base, long start, long length)
{
    bool utf8 = program->mode & PROGRAM_UNICODE;
    for (; start < length; start++) {
        if (!may_start_at(program, subject, start) || (utf8 && (subject[start] & 0xc0) == 0x80))
            continue;
        enum program_result result = glance_at(program, subject, base, start, length);
        if (result != PROGRAM_NO_MATCH)
            return result;
    }
    return program->needs_a_byte ? PROGRAM_NO_MATCH : glance_at(program, subject, base, length, length);
}

enum program_result program_glance(const struct program *program, const char *subject, long base, long start,
                                   long length, long **offsets)
{
    *offsets = shared.groups;
    if (!program->is_anchored)
        return length - start > LONGEST_GLANCE ? PROGRAM_UNDECIDED
                                               : glance_along(program, subject, base, start, length);
    if (start < length && !may_start_at(program, subject, start))
        return PROGRAM_NO_MATCH;
    return glance_at(program, subject, base, start, length);
}

long program_previous_start(const struct program *program, const char *subject, long position)
{
    while (position >= 0 && !may_start_at(program, subject, position))
        position--;
    return position;
}

long program_last_start(const struct program *program, const char *subject, long length)
{
    uint32_t has_required = 0;
    uint32_t required = 0;
    pcre2_pattern_info(program->code, PCRE2_INFO_LASTCODETYPE, &has_required);
    pcre2_pattern_info(program->code, PCRE2_INFO_LASTCODEUNIT, &required);
    /* As for a first byte, PCRE2 does not tell whether it is caseless. */
    while (has_required && required < 0x80 && length > 0 && ((uint8_t)subject[length - 1] | 0x20U) != (required | 0x20))
        length--;
    return length - 1;
}
