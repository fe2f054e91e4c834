/* Runs a regexp on a string: reconciles their encodings, and picks the program. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/regexp/internal.h"
#include "vm/core/regexp/syntax/pattern.h"

static value error_timeout;
static uint64_t default_timeout_ns;

/* Byte offsets in the subject; see regexp_execute and struct program_search. */
struct place {
    long base;
    long start;
    long origin;
    bool is_atomic; /* No other thread may run meanwhile. */
};

/* A search that lets other threads run. */
struct pausing_search {
    struct program_search search;
    value string;
    value snapshot; /* Holds the bytes being searched. */
    value thrown;
    uint64_t atomic_until;
};

enum {
    /* A search inside an atomic builtin, such as gsub!, keeps other threads out for this long, which is CRuby's time
     * slice. After that it gives way as CRuby's does, so that Timeout can end a catastrophic match. */
    LONGEST_ATOMIC_NS = 100000000
};

/* In place of offsets: another thread changed the subject. */
static long subject_changed[1];

static value run_poll(void *data)
{
    struct pausing_search *pausing = data;
    pausing->snapshot = pausing->snapshot ? pausing->snapshot : string_frozen(pausing->string);
    pausing->atomic_until = pausing->atomic_until ? pausing->atomic_until : clock_now() + LONGEST_ATOMIC_NS;
    if (clock_now() < pausing->atomic_until)
        thread_handle_poll_unless_atomic();
    else
        thread_handle_poll();
    return VALUE_NIL;
}

/* What is thrown waits until the engine has let go of its memory. A write to a long string moves it off the bytes that
 * it shares with the snapshot; a short one must be compared. */
static bool pause_search(const struct program_search *search)
{
    struct pausing_search *pausing = (struct pausing_search *)search;
    const char *bytes = string_bytes(pausing->string);
    error_protect(run_poll, pausing, &pausing->thrown);
    value string = pausing->string;
    value snapshot = pausing->snapshot;
    return !pausing->thrown && string_bytes(string) == bytes && string_length(string) == string_length(snapshot) &&
           string_encoding(string) == string_encoding(snapshot) &&
           (bytes == string_bytes(snapshot) || memcmp(bytes, string_bytes(snapshot), string_length(string)) == 0);
}

/* A subject that is no shorter, such as a buffer being filled, still has the offsets that the callers hold. */
static long *abandon_search(const struct pausing_search *pausing)
{
    if (pausing->thrown)
        error_rethrow(pausing->thrown);
    if (string_length(pausing->string) < string_length(pausing->snapshot) ||
        string_encoding(pausing->string) != string_encoding(pausing->snapshot))
        error_raise(error_runtime, "string modified");
    return subject_changed;
}

static void check_encodings(const struct regexp *regexp, value string, enum code_range range)
{
    int encoding = string_encoding(string);
    if (range == CODE_RANGE_BROKEN)
        encoding_raise_invalid(encoding);
    if (encoding == regexp->encoding)
        return;
    bool is_fixed = regexp->options & REGEXP_FIXED_ENCODING;
    if (!encoding_is_ascii_compatible(encoding) ||
        (is_fixed && (range != CODE_RANGE_ASCII || !encoding_is_ascii_compatible(regexp->encoding))))
        error_raise(error_encoding_compatibility, "incompatible encoding regexp match (%s regexp with %s string)",
                    encoding_display_name(regexp->encoding), encoding_display_name(encoding));
}

/* A pattern that is all ASCII may name a property that the subject's encoding lacks. */
static _Noreturn void raise_uncompiled(struct regexp *regexp, value input, unsigned options,
                                       const struct charset *charset)
{
    struct pattern pattern;
    bool parses = pattern_parse(&pattern, string_bytes(input), string_length(input), options, charset);
    pattern_release(&pattern);
    if (parses)
        error_raise(error_no_memory, "failed to allocate memory");
    error_raise(error_regexp, "%s: %I", pattern.error, (value)regexp);
}

static struct program *create_program(struct regexp *regexp, unsigned mode, const struct charset *charset)
{
    unsigned options;
    value input = regexp_parser_input(regexp->source, regexp->options, &options);
    struct program *program = program_create(string_bytes(input), string_length(input), options, mode, charset);
    if (!program)
        raise_uncompiled(regexp, input, options, charset);
    gc_account_external(program_size(program));
    return program;
}

static struct program *compile_program(struct regexp *regexp, unsigned mode)
{
    struct regexp *model = (struct regexp *)regexp->model;
    if (model)
        return regexp->programs[mode] = model->programs[mode] ? model->programs[mode] : compile_program(model, mode);
    return regexp->programs[mode] = create_program(regexp, mode, NULL);
}

static struct program *program_for_charset(struct regexp *regexp, unsigned mode, const struct charset *charset)
{
    struct regexp *owner = regexp->model ? (struct regexp *)regexp->model : regexp;
    struct charset_programs *list = owner->charset_programs;
    while (list && list->charset != charset)
        list = list->next;
    if (!list) {
        list = memory_allocate_zeroed(1, sizeof *list);
        list->charset = charset;
        list->next = owner->charset_programs;
        owner->charset_programs = list;
    }
    if (!list->programs[mode])
        list->programs[mode] = create_program(owner, mode, charset);
    return list->programs[mode];
}

static inline struct program *program_for(struct regexp *regexp, unsigned mode)
{
    return LIKELY(regexp->programs[mode]) ? regexp->programs[mode] : compile_program(regexp, mode);
}

static inline __attribute__((always_inline)) long *run_program(struct regexp *regexp, struct program *program,
                                                               value string, struct place place)
{
    long base = place.base;
    struct pausing_search pausing = {.string = string};
    pausing.search = (struct program_search){
        .subject = string_bytes(string) + base,
        .length = string_length(string) - base,
        .start = place.start - base,
        .origin = place.origin - base,
        .timeout_ns = regexp->timeout_ns ? regexp->timeout_ns : default_timeout_ns,
        .pause_request = place.is_atomic ? NULL : &thread_poll_word,
        .pause = pause_search,
    };
    long *offsets;
    enum program_result result = program_match(program, &pausing.search, &offsets);
    if (result == PROGRAM_NO_MATCH)
        return NULL;
    if (UNLIKELY(result == PROGRAM_ABANDONED))
        return abandon_search(&pausing);
    if (UNLIKELY(result == PROGRAM_LIMIT_REACHED))
        error_raise(error_timeout, "regexp match timeout");
    if (UNLIKELY(result == PROGRAM_TOO_LARGE))
        error_raise(error_regexp, "pattern too large once its repeats are written out: %I", (value)regexp);
    for (int i = 0; base && i < 2 * regexp->group_count; i++)
        offsets[i] += offsets[i] < 0 ? 0 : base;
    return offsets;
}

static inline __attribute__((always_inline)) long *run(struct regexp *regexp, unsigned mode, value string,
                                                       struct place place)
{
    return run_program(regexp, program_for(regexp, mode), string, place);
}

static const long *run_in_charset(struct regexp *regexp, unsigned mode, const struct charset *charset, value string,
                                  struct place place)
{
    mode |= charset->classes ? 0 : PROGRAM_UNICODE;
    return run_program(regexp, program_for_charset(regexp, mode, charset), string, place);
}

static long next_utf8_boundary(value string, long offset)
{
    while (offset < string_length(string) && is_utf8_continuation(string_bytes(string)[offset]))
        offset++;
    return offset;
}

static const long *run_in_utf8(struct regexp *regexp, unsigned mode, value string, struct place place)
{
    long boundary = next_utf8_boundary(string, place.start);
    if (boundary != place.start && (mode & PROGRAM_ANCHORED))
        return regexp->is_ascii ? run(regexp, mode, string, place) : NULL;
    return run(regexp, mode | PROGRAM_UNICODE, string,
               (struct place){next_utf8_boundary(string, place.base), boundary, place.origin, place.is_atomic});
}

static inline const long *execute_once(struct regexp *regexp, unsigned mode, value string, struct place place)
{
    enum code_range range = header_of(string)->flags & STRING_CODE_RANGE;
    range = range ? range : string_code_range(string);
    bool is_common = string_encoding(string) <= ENCODING_US_ASCII && regexp->encoding <= ENCODING_US_ASCII;
    if (LIKELY(is_common && range == CODE_RANGE_ASCII && regexp->is_ascii))
        return run(regexp, mode, string, place);
    check_encodings(regexp, string, range);
    int encoding = regexp->options & REGEXP_FIXED_ENCODING ? regexp->encoding : string_encoding(string);
    if (encoding_form(encoding) == FORM_UTF_8)
        return run_in_utf8(regexp, mode, string, place);
    const struct charset *charset = range == CODE_RANGE_ASCII && regexp->is_ascii ? NULL : encoding_charset(encoding);
    return charset ? run_in_charset(regexp, mode, charset, string, place) : run(regexp, mode, string, place);
}

static __attribute__((noinline)) const long *execute_atomically(struct regexp *regexp, unsigned mode, value string,
                                                                struct place place)
{
    place.is_atomic = true;
    return execute_once(regexp, mode, string, place);
}

static inline const long *execute(struct regexp *regexp, unsigned mode, value string, struct place place)
{
    const long *offsets = execute_once(regexp, mode, string, place);
    return UNLIKELY(offsets == subject_changed) ? execute_atomically(regexp, mode, string, place) : offsets;
}

static __attribute__((noinline)) const long *execute_fully(struct regexp *regexp, value string, long base, long start,
                                                           bool anchored)
{
    return execute(regexp, anchored ? PROGRAM_ANCHORED : 0, string, (struct place){base, start, start, false});
}

/* The mode that `execute` would pick with no further ado, where that is plain to see; otherwise -1. */
static inline int evident_mode(const struct regexp *regexp, value string, long base, long start)
{
    enum code_range range = header_of(string)->flags & STRING_CODE_RANGE;
    int encoding = string_encoding(string);
    if (encoding > ENCODING_US_ASCII || regexp->encoding > ENCODING_US_ASCII)
        return -1;
    if (range == CODE_RANGE_ASCII && regexp->is_ascii)
        return 0;
    if (range == CODE_RANGE_BROKEN || ((regexp->options & REGEXP_FIXED_ENCODING) && regexp->encoding != encoding))
        return -1;
    if (encoding != ENCODING_UTF_8)
        return 0;
    bool is_on_characters = next_utf8_boundary(string, start) == start && next_utf8_boundary(string, base) == base;
    return is_on_characters ? PROGRAM_UNICODE : -1;
}

static __attribute__((noinline)) const long *execute_in_mode(struct regexp *regexp, unsigned mode, value string,
                                                             long base, long start)
{
    const long *offsets = run(regexp, mode, string, (struct place){base, start, start, false});
    if (LIKELY(offsets != subject_changed))
        return offsets;
    return execute_atomically(regexp, mode & PROGRAM_ANCHORED, string, (struct place){base, start, start, true});
}

const long *regexp_execute(struct regexp *regexp, value string, long base, long start, bool anchored)
{
    if (UNLIKELY(!(header_of(string)->flags & STRING_CODE_RANGE)))
        string_code_range(string);
    int mode = evident_mode(regexp, string, base, start);
    if (UNLIKELY(mode < 0))
        return execute_fully(regexp, string, base, start, anchored);
    mode |= anchored ? PROGRAM_ANCHORED : 0;
    long *offsets;
    enum program_result result =
        program_glance(program_for(regexp, mode), string_bytes(string), base, start, string_length(string), &offsets);
    if (result == PROGRAM_UNDECIDED)
        return execute_in_mode(regexp, mode, string, base, start);
    return result == PROGRAM_MATCH ? offsets : NULL;
}

static int character_length_at(value string, long offset)
{
    const char *bytes = string_bytes(string);
    if (offset >= string_length(string) || string_code_range(string) == CODE_RANGE_ASCII)
        return 1;
    return encoding_step(string_encoding(string), bytes + offset, bytes + string_length(string));
}

long regexp_next_start(value string, const long *offsets)
{
    return offsets[1] > offsets[0] ? offsets[1] : offsets[1] + character_length_at(string, offsets[1]);
}

/* A match of bytes counts only where a character starts. In valid UTF-8 no other can occur. */
static const long *find_text(value text, value string, long start)
{
    static long offsets[2];
    if (string_encoding(text) != string_encoding(string))
        encoding_require_compatible(string, text);
    if (string_code_range(text) == CODE_RANGE_BROKEN)
        error_raise(error_regexp, "invalid multibyte character: %V", regexp_describe(text, 0));
    const char *bytes = string_bytes(string);
    for (long boundary = start; boundary <= string_length(string);) {
        const char *found =
            memmem(bytes + boundary, string_length(string) - boundary, string_bytes(text), string_length(text));
        if (!found)
            break;
        offsets[0] = found - bytes;
        offsets[1] = offsets[0] + string_length(text);
        if (string_encoding(string) <= ENCODING_US_ASCII || encoding_is_single_byte(string_encoding(string)))
            return offsets;
        while (boundary < offsets[0])
            boundary += character_length_at(string, boundary);
        if (boundary == offsets[0])
            return offsets;
    }
    return NULL;
}

const long *regexp_find(value pattern, value string, long start)
{
    if (start > string_length(string))
        return NULL;
    return is_string(pattern) ? find_text(pattern, string, start)
                              : regexp_execute(regexp_get(pattern), string, 0, start, false);
}

/* The program that knows which bytes a match in the string can have, or NULL. */
static const struct program *program_for_skipping(struct regexp *regexp, value string)
{
    bool is_ascii = string_code_range(string) == CODE_RANGE_ASCII;
    if (is_ascii ? !regexp->is_ascii : encoding_form(string_encoding(string)) != FORM_UTF_8)
        return NULL;
    return program_for(regexp, PROGRAM_ANCHORED | (is_ascii ? 0 : PROGRAM_UNICODE));
}

/* The start of the last character before `position` at which a match might begin, or -1. */
static long previous_start(struct regexp *regexp, value string, long position)
{
    const char *bytes = string_bytes(string);
    int encoding = string_encoding(string);
    const struct program *program = program_for_skipping(regexp, string);
    const struct charset *charset = program ? NULL : encoding_charset(encoding);
    if (charset_is_multibyte(charset) && position > 0)
        return (const char *)charset->previous(encoding, (const uint8_t *)bytes, (const uint8_t *)bytes + position) -
               bytes;
    position = program ? program_previous_start(program, bytes, position - 1) : position - 1;
    if (position < 0 || string_code_range(string) == CODE_RANGE_ASCII)
        return position;
    return encoding_character_start(encoding, bytes, bytes + position, bytes + string_length(string)) - bytes;
}

/* Each attempt may read to the end, so a search that fails for long skips what lacks a byte that every match needs. */
static long skip_hopeless_starts(struct regexp *regexp, value string, long position)
{
    const struct program *program = program_for_skipping(regexp, string);
    long last = program ? program_last_start(program, string_bytes(string), string_length(string)) : position;
    return last < position ? last + 1 : position;
}

static const long *find_backwards(struct regexp *regexp, value string, long origin, bool is_atomic)
{
    const long attempts_before_skipping = 256;
    struct pausing_search pausing = {.string = string};
    long attempts = 0;
    for (long start = origin; start >= 0; start = previous_start(regexp, string, start)) {
        const long *offsets = execute(regexp, PROGRAM_ANCHORED, string, (struct place){0, start, origin, is_atomic});
        if (offsets)
            return offsets;
        if (++attempts == attempts_before_skipping)
            start = skip_hopeless_starts(regexp, string, start);
        bool is_asked_to_pause = !is_atomic && atomic_load_explicit(&thread_poll_word, memory_order_relaxed);
        if (attempts > attempts_before_skipping && is_asked_to_pause && !pause_search(&pausing.search)) {
            abandon_search(&pausing);
            return find_backwards(regexp, string, origin, true);
        }
    }
    return NULL;
}

value regexp_search(value object, value string, long offset, bool backwards)
{
    struct regexp *regexp = regexp_get(object);
    const long *offsets = NULL;
    if (UNLIKELY(regexp->options & REGEXP_NO_ENCODING) && !(regexp->options & REGEXP_FIXED_ENCODING) &&
        string_encoding(string) != ENCODING_BINARY && string_code_range(string) == CODE_RANGE_VALID)
        warn_always("historical binary regexp match /.../n against %s string", encoding_name(string_encoding(string)));
    if (offset >= 0 && offset <= string_length(string))
        offsets = backwards ? find_backwards(regexp, string, offset, false)
                            : regexp_execute(regexp, string, 0, offset, false);
    value match = offsets ? match_new(object, string, offsets) : VALUE_NIL;
    frame_set_last_match(match);
    return match;
}

uint64_t regexp_default_timeout(void)
{
    return default_timeout_ns;
}

void regexp_set_default_timeout(uint64_t nanoseconds)
{
    default_timeout_ns = nanoseconds;
}

void regexp_define_timeout_error(void)
{
    error_timeout = class_define(class_regexp, "TimeoutError", error_regexp);
}
