/* String#sub and #gsub. */
#include "vm/core/regexp/internal.h"
#include "vm/thread/long_loop.h"

struct substitution {
    value self;
    value subject; /* A frozen copy of `self` if it is long, or Ruby code runs between matches. */
    value pattern;
    value template; /* Or nil. */
    value table;    /* Or nil. With neither, the block gives the replacement. */
    value result;
    bool has_references; /* The template has a backslash. */
};

static void append_slice(value result, value source, long start, long end)
{
    if (start < 0 || start >= end)
        return;
    if (LIKELY(string_encoding(source) == string_encoding(result)))
        string_append_bytes(result, string_bytes(source) + start, end - start);
    else
        string_append(result, string_byte_slice(source, start, end - start));
}

static void append_replacement(value result, value text)
{
    bool is_plain = string_encoding(text) == string_encoding(result) ||
                    (string_encoding(result) <= ENCODING_US_ASCII && string_code_range(text) == CODE_RANGE_ASCII);
    if (is_plain)
        string_append_bytes(result, string_bytes(text), string_length(text));
    else
        string_append(result, text);
}

/* The character at `*offset`, which it moves past; -1 at the end or for one that is invalid. */
static int32_t next_character(value text, long *offset)
{
    const char *at = string_bytes(text) + *offset;
    const char *end = string_bytes(text) + string_length(text);
    if (at == end)
        return -1;
    if (string_encoding(text) <= ENCODING_US_ASCII) {
        ++*offset;
        return (uint8_t)*at;
    }
    int length = encoding_character_length(string_encoding(text), at, end);
    *offset += length > 0 ? length : 1;
    return length > 0 ? (int32_t)encoding_decode(string_encoding(text), at, length) : -1;
}

/* After "\k". Returns -1 if no "<" follows. */
static int read_named_reference(value template, long *offset, const struct match *match)
{
    long start = *offset;
    if (next_character(template, &start) != '<')
        return -1;
    for (*offset = start; *offset < string_length(template);) {
        long end = *offset;
        if (next_character(template, offset) == '>')
            return match_named_group(match, string_byte_slice(template, start, end - start));
    }
    error_raise(error_runtime, "invalid group name reference format");
}

static int last_matched_group(const struct match *match)
{
    int group = match->group_count - 1;
    while (group > 0 && match->offsets[2 * group] < 0)
        group--;
    return group ? group : match->group_count;
}

/* After a backslash: the group that it refers to, which need not exist; or -1. */
static int referenced_group(int32_t character, value template, long *offset, const struct match *match)
{
    bool has_names = !is_string(match->pattern) && !is_nil(((struct regexp *)match->pattern)->names);
    if (character >= '1' && character <= '9')
        return has_names ? match->group_count : character - '0';
    if (character == '0' || character == '&')
        return 0;
    if (character == '+')
        return last_matched_group(match);
    return character == 'k' ? read_named_reference(template, offset, match) : -1;
}

static void expand_template(const struct substitution *job, const struct match *match)
{
    value template = job->template;
    long copied = 0;
    for (long offset = 0; offset < string_length(template);) {
        long backslash = offset;
        if (next_character(template, &offset) != '\\')
            continue;
        long after_backslash = offset;
        int32_t character = next_character(template, &offset);
        int group = referenced_group(character, template, &offset, match);
        if (group < 0 && character != '\\' && character != '`' && character != '\'')
            continue;
        append_slice(job->result, template, copied, character == '\\' ? after_backslash : backslash);
        copied = offset;
        if (character == '`')
            append_slice(job->result, job->subject, 0, match->offsets[0]);
        else if (character == '\'')
            append_slice(job->result, job->subject, match->offsets[1], string_length(job->subject));
        else if (group >= 0 && group < match->group_count)
            append_slice(job->result, job->subject, match->offsets[2 * group], match->offsets[2 * group + 1]);
    }
    append_slice(job->result, template, copied, string_length(template));
}

static void replace_match(const struct substitution *job, value match)
{
    if (job->has_references) {
        expand_template(job, (struct match *)match);
        return;
    }
    value text = job->template;
    if (is_nil(text)) {
        long length = string_length(job->self);
        frame_set_last_match(match);
        text = is_nil(job->table) ? yield_value(match_group(match, 0)) : hash_get(job->table, match_group(match, 0));
        text = is_string(text) ? text : value_to_s(text);
        if (string_length(job->self) != length)
            error_raise(error_runtime, "string modified");
    }
    append_replacement(job->result, text);
}

static struct substitution prepare(value self, int argc, const value *argv)
{
    struct substitution job = {.self = self, .subject = self, .template = VALUE_NIL, .table = VALUE_NIL};
    if (argc == 2) {
        job.table = is_string(argv[1]) ? VALUE_NIL : try_convert_to_hash(argv[1]);
        job.template = is_nil(job.table) ? convert_to_string(argv[1]) : VALUE_NIL;
    }
    job.pattern = regexp_pattern_argument(argv[0]);
    job.has_references = !is_nil(job.template) && memchr(string_bytes(job.template), '\\', string_length(job.template));
    return job;
}

/* The new text, or nil if nothing matched. With a template no Ruby code runs, so one MatchData serves every match. */
static value substitute(value self, int argc, const value *argv, bool repeats)
{
    struct substitution job = prepare(self, argc, argv);
    job.subject = repeats ? long_loop_snapshot(self) : self;
    const long *offsets = regexp_find(job.pattern, job.subject, 0);
    value match = VALUE_NIL;
    long copied = 0;
    job.result = offsets ? string_with_capacity(string_length(job.subject), string_encoding(job.subject)) : VALUE_NIL;
    job.subject = offsets && is_nil(job.template) ? string_frozen(job.subject) : job.subject;
    while (offsets) {
        if (is_nil(match) || is_nil(job.template))
            match = match_new(job.pattern, job.subject, offsets);
        else
            memcpy(((struct match *)match)->offsets, offsets,
                   2 * sizeof *offsets * ((struct match *)match)->group_count);
        offsets = ((struct match *)match)->offsets;
        append_slice(job.result, job.subject, copied, offsets[0]);
        replace_match(&job, match);
        copied = offsets[1];
        long_loop_poll(repeats ? copied : 0);
        offsets = repeats ? regexp_find(job.pattern, job.subject, regexp_next_start(job.subject, offsets)) : NULL;
    }
    if (!is_nil(match))
        append_slice(job.result, job.subject, copied, string_length(job.subject));
    frame_set_last_match(match);
    return job.result;
}

static value substitute_copy(value self, int argc, const value *argv, bool repeats)
{
    value result = substitute(self, argc, argv, repeats);
    return is_nil(result) ? string_copy(self) : result;
}

static value substitute_in_place(value self, int argc, const value *argv, bool repeats)
{
    object_check_frozen(self);
    value before = repeats && !leaf_block_given() ? long_loop_snapshot(self) : self;
    value result = substitute(self, argc, argv, repeats);
    if (is_nil(result))
        return result;
    /* Only a very slow match lets another thread in. */
    if (before != self && !string_equal(before, self))
        error_raise(error_runtime, "string modified");
    string_replace(self, result);
    return self;
}

static value string_sub(value self, int argc, const value *argv)
{
    arguments_check_count(argc, block_given() ? 1 : 2, 2);
    return substitute_copy(self, argc, argv, false);
}

static value string_sub_in_place(value self, int argc, const value *argv)
{
    arguments_check_count(argc, block_given() ? 1 : 2, 2);
    return substitute_in_place(self, argc, argv, false);
}

static value string_gsub(value self, int argc, const value *argv)
{
    if (argc == 1 && !block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    return substitute_copy(self, argc, argv, true);
}

static value string_gsub_in_place(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    if (argc == 1 && !block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    return substitute_in_place(self, argc, argv, true);
}

static const struct builtin methods[] = {
    {"gsub", string_gsub, 1, 2, 0},
    {"gsub!", string_gsub_in_place, 1, 2, 0},
    {"sub", string_sub, 1, 2, 0},
    {"sub!", string_sub_in_place, 1, 2, 0},
    {0},
};

void regexp_define_substitution(void)
{
    define_methods(class_string, methods);
}
