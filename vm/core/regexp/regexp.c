/* The Regexp object: its source, encoding and group names. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/regexp/internal.h"
#include "vm/core/regexp/syntax/pattern.h"

#define SYNTAX_OPTIONS (REGEXP_IGNORE_CASE | REGEXP_EXTENDED | REGEXP_MULTILINE)
#define NOT_FIXED (-1)

static void regexp_trace(void *native, struct gc_visitor *visitor)
{
    struct regexp *regexp = native;
    gc_visit(visitor, &regexp->source);
    gc_visit(visitor, &regexp->names);
    gc_visit(visitor, &regexp->model);
}

static void regexp_cleanup(void *native)
{
    struct regexp *regexp = native;
    for (int mode = 0; mode < PROGRAM_MODES && !regexp->model; mode++)
        program_free(regexp->programs[mode]);
    while (regexp->charset_programs) {
        struct charset_programs *first = regexp->charset_programs;
        regexp->charset_programs = first->next;
        for (int mode = 0; mode < PROGRAM_MODES; mode++)
            program_free(first->programs[mode]);
        free(first);
    }
}

static size_t programs_size(struct program *const *programs)
{
    size_t size = 0;
    for (int mode = 0; mode < PROGRAM_MODES; mode++)
        size += programs[mode] ? program_size(programs[mode]) : 0;
    return size;
}

static size_t regexp_external_size(const void *native)
{
    const struct regexp *regexp = native;
    size_t size = regexp->model ? 0 : programs_size(regexp->programs);
    for (const struct charset_programs *list = regexp->charset_programs; list; list = list->next)
        size += programs_size(list->programs);
    return size;
}

const struct native_type regexp_type = {.name = "Regexp",
                                        .cell_type = TYPE_REGEXP,
                                        .trace = regexp_trace,
                                        .cleanup = regexp_cleanup,
                                        .external_size = regexp_external_size};

bool is_regexp(value object)
{
    return is_native(object, &regexp_type);
}

value regexp_allocate(value klass)
{
    return (value)native_new(klass, &regexp_type, sizeof(struct regexp));
}

static _Noreturn void raise_invalid(const char *complaint, value source, int options)
{
    value message = message_format("%s: ", complaint);
    value description = regexp_describe(source, options);
    string_append_bytes(message, string_bytes(description), string_length(description));
    error_raise_exception(error_new(error_regexp, message));
}

value regexp_parser_input(value source, int options, unsigned *pattern_options)
{
    int encoding = string_encoding(source);
    *pattern_options = (options & SYNTAX_OPTIONS) | (encoding_is_unicode(encoding) ? PATTERN_UTF_8 : 0);
    if (!encoding_is_unicode(encoding) || encoding_form(encoding) == FORM_UTF_8)
        return source;
    return string_transcode(source, ENCODING_UTF_8);
}

/* What is kept of a parse. The names point into the parser's input. */
struct summary {
    int group_count;
    bool has_non_ascii;
    bool has_unicode_escape;
    bool has_property;
    bool is_linear;
    value names;
};

static value group_names(const struct pattern *pattern, value input, int encoding)
{
    value names = array_new(pattern->group_count);
    for (int number = 1; number <= pattern->group_count; number++) {
        const struct pattern_group *group = &pattern->groups[number];
        value name = string_new(group->name, group->name_length, string_encoding(input));
        if (string_encoding(input) != encoding && encoding_is_ascii_compatible(encoding))
            name = string_transcode(name, encoding);
        array_push(names, symbol_from_string(name));
    }
    return names;
}

static struct summary summarize(value source, int options)
{
    unsigned pattern_options;
    value input = regexp_parser_input(source, options, &pattern_options);
    struct pattern pattern;
    if (!pattern_parse(&pattern, string_bytes(input), string_length(input), pattern_options,
                       encoding_charset(string_encoding(source)))) {
        pattern_release(&pattern);
        raise_invalid(pattern.error, source, options);
    }
    struct summary summary = {
        .group_count = pattern.group_count + 1,
        .has_non_ascii = pattern.has_non_ascii,
        .has_unicode_escape = pattern.has_unicode_escape,
        .has_property = pattern.has_property,
        .is_linear = !pattern.has_backreference && !pattern.has_recursion,
        .names = pattern.has_names ? group_names(&pattern, input, string_encoding(source)) : VALUE_NIL,
    };
    pattern_release(&pattern);
    return summary;
}

/* The encoding that the pattern's own characters require, or NOT_FIXED. */
static int required_encoding(const struct summary *summary, value source, int options)
{
    int encoding = string_encoding(source);
    if (!encoding_is_ascii_compatible(encoding))
        return encoding;
    if (summary->has_unicode_escape && summary->has_non_ascii && encoding != ENCODING_UTF_8)
        raise_invalid("escaped non ASCII character in UTF-8 regexp", source, options);
    if (summary->has_unicode_escape)
        return ENCODING_UTF_8;
    if (encoding == ENCODING_US_ASCII)
        return summary->has_non_ascii ? ENCODING_BINARY : NOT_FIXED;
    bool is_plain = !summary->has_non_ascii && string_code_range(source) == CODE_RANGE_ASCII;
    return !is_plain || summary->has_property ? encoding : NOT_FIXED;
}

static value with_encoding(value string, int encoding)
{
    if (string_encoding(string) == encoding && is_frozen(string) && shape_of(string) == SHAPE_STRING)
        return string;
    return object_freeze(string_new(string_bytes(string), string_length(string), encoding));
}

static value checked_source(value source, int options)
{
    if (encoding_is_dummy(string_encoding(source)))
        raise_invalid("can't make regexp with dummy encoding", source, options);
    if (string_code_range(source) == CODE_RANGE_BROKEN)
        raise_invalid("invalid multibyte character", source, options);
    if (!(options & REGEXP_NO_ENCODING) || string_encoding(source) == ENCODING_BINARY)
        return source;
    if (string_code_range(source) != CODE_RANGE_ASCII)
        raise_invalid("/.../n has a non escaped non ASCII character in non ASCII-8BIT script", source, options);
    return with_encoding(source, ENCODING_BINARY);
}

static void parse_pattern(struct regexp *regexp, value source, int options)
{
    struct summary summary = summarize(source, options);
    int encoding = required_encoding(&summary, source, options);
    bool is_declared = options & (REGEXP_FIXED_ENCODING | REGEXP_NO_ENCODING);
    if (encoding == NOT_FIXED)
        encoding = options & REGEXP_FIXED_ENCODING ? string_encoding(source) : ENCODING_US_ASCII;
    else if (is_declared && encoding != string_encoding(source) && string_encoding(source) != ENCODING_US_ASCII)
        raise_invalid("incompatible character encoding", source, options);
    else
        options |= REGEXP_FIXED_ENCODING;
    regexp->options = options & (SYNTAX_OPTIONS | REGEXP_FIXED_ENCODING | REGEXP_NO_ENCODING);
    regexp->encoding = encoding;
    regexp->group_count = summary.group_count;
    regexp->is_ascii = !summary.has_non_ascii && !summary.has_unicode_escape;
    regexp->is_linear = summary.is_linear;
    STORE(regexp, regexp->names, summary.names);
    STORE(regexp, regexp->source, with_encoding(source, encoding));
}

void regexp_set_pattern(value object, value source, int options)
{
    struct regexp *regexp = native_get(object, &regexp_type);
    object_check_frozen(object);
    source = checked_source(source, options);
    if (regexp->source)
        error_raise(error_type, "already initialized regexp");
    if (regexp_reuse_recent(regexp, source, options))
        return;
    parse_pattern(regexp, source, options);
    regexp_note_recent(regexp, source, options);
}

value regexp_new(value source, int options)
{
    value regexp = regexp_allocate(class_regexp);
    regexp_set_pattern(regexp, source, options);
    return regexp;
}

value regexp_new_literal(value source, int options)
{
    return object_freeze(regexp_new(source, options));
}

int regexp_named_group(const struct regexp *regexp, value name, const long *offsets)
{
    int found = -1;
    if (is_nil(regexp->names))
        return found;
    name = is_string(name) ? symbol_find(name) : name;
    const value *names = array_items(regexp->names);
    for (long number = regexp->group_count - 1; number > 0; number--) {
        if (LIKELY(names[number - 1] != name))
            continue;
        if (offsets[2 * number] >= 0)
            return (int)number;
        found = found < 0 ? (int)number : found;
    }
    return found;
}

value regexp_names(const struct regexp *regexp)
{
    value names = array_new(0);
    value seen = hash_new(0);
    for (long i = 0; !is_nil(regexp->names) && i < array_length(regexp->names); i++) {
        value name = array_at(regexp->names, i);
        if (is_undefined(hash_find(seen, name)))
            array_push(names, string_copy(symbol_name(name)));
        hash_set(seen, name, VALUE_TRUE);
    }
    return names;
}
