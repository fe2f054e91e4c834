/* The methods of Regexp. */
#include "vm/core/regexp/internal.h"

/* About 290 years, which leaves room to add it to the clock. */
#define LONGEST_TIMEOUT_NS ((double)INT64_MAX)

static value text_operand(value operand)
{
    if (LIKELY(is_string(operand)))
        return operand;
    return is_symbol(operand) ? symbol_name(operand) : convert_to_string(operand);
}

static value no_match(void)
{
    frame_set_last_match(VALUE_NIL);
    return VALUE_NIL;
}

value regexp_match_index(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return no_match();
    value string = text_operand(argv[0]);
    value match = regexp_search(self, string, 0, false);
    if (is_nil(match))
        return match;
    const struct match *data = (struct match *)match;
    return fixnum(data->is_ascii ? data->offsets[0] : string_character_at_offset(string, data->offsets[0]));
}

/* The byte offset of a character index, which may count from the end; -1 if it is outside the string. */
static long start_offset(value string, value position, bool clamped)
{
    long index = convert_to_long(position);
    if (index < 0)
        index += string_character_count(string);
    if (index <= 0)
        return index < 0 ? -1 : 0;
    long offset = string_offset_of_character(string, index);
    return !clamped && offset == string_length(string) && index > string_character_count(string) ? -1 : offset;
}

value regexp_match(value self, int argc, const value *argv)
{
    regexp_get(self);
    if (is_nil(argv[0]))
        return no_match();
    value string = text_operand(argv[0]);
    value match = regexp_search(self, string, argc > 1 ? start_offset(string, argv[1], true) : 0, false);
    return !is_nil(match) && block_given() ? yield_value(match) : match;
}

value regexp_match_p(value self, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return VALUE_FALSE;
    value string = text_operand(argv[0]);
    long start = argc > 1 ? start_offset(string, argv[1], false) : 0;
    return boolean(start >= 0 && regexp_execute(regexp_get(self), string, 0, start, false));
}

static value regexp_case_equal(value self, int argc, const value *argv)
{
    value string = is_symbol(argv[0]) ? symbol_name(argv[0]) : try_convert_to_string(argv[0]);
    return boolean(!is_nil(is_nil(string) ? no_match() : regexp_search(self, string, 0, false)));
}

static value regexp_match_last_line(value self, int argc, const value *argv)
{
    value line = frame_last_line();
    return is_string(line) ? regexp_match_index(self, 1, &line) : no_match();
}

static uint64_t timeout_from(value seconds)
{
    if (is_undefined(seconds) || is_nil(seconds))
        return 0;
    double nanoseconds = convert_to_double(seconds) * NANOSECONDS_PER_SECOND;
    if (!(nanoseconds > 0))
        error_raise(error_argument, "invalid timeout: %V", seconds);
    return nanoseconds < 1 ? 1 : (uint64_t)(nanoseconds < LONGEST_TIMEOUT_NS ? nanoseconds : LONGEST_TIMEOUT_NS);
}

static value timeout_in_seconds(uint64_t nanoseconds)
{
    return nanoseconds ? float_new((double)nanoseconds / NANOSECONDS_PER_SECOND) : VALUE_NIL;
}

static int options_from(value argument)
{
    if (is_fixnum(argument))
        return (int)(fixnum_value(argument) & 0xff);
    value letters = try_convert_to_string(argument);
    if (is_nil(letters)) {
        if (is_truthy(argument) && argument != VALUE_TRUE)
            warn_verbose("expected true or false as ignorecase: %I", argument);
        return is_truthy(argument) ? REGEXP_IGNORE_CASE : 0;
    }
    int options = 0;
    for (long i = 0; i < string_length(letters); i++) {
        int option = regexp_option_of_letter(string_bytes(letters)[i]);
        if (!option)
            error_raise(error_argument, "unknown regexp option: %V", letters);
        options |= option;
    }
    return options;
}

static value regexp_construct(value self, int argc, const value *argv)
{
    value timeout;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("timeout")}, &timeout);
    arguments_check_count(argc, 1, 2);
    value options = argc > 1 ? argv[1] : VALUE_NIL;
    if (is_regexp(argv[0])) {
        const struct regexp *other = regexp_get(argv[0]);
        if (!is_nil(options))
            warn_always("flags ignored");
        regexp_set_pattern(self, other->source, other->options);
    } else {
        int flags = options_from(options);
        regexp_set_pattern(self, convert_to_string(argv[0]), flags);
    }
    regexp_get(self)->timeout_ns = timeout_from(timeout);
    return self;
}

static value regexp_initialize_copy(value self, int argc, const value *argv)
{
    const struct regexp *original = regexp_get(argv[0]);
    if (self == argv[0])
        return self;
    regexp_set_pattern(self, original->source, original->options);
    regexp_get(self)->timeout_ns = original->timeout_ns;
    return self;
}

/* /a/n equals /a/. */
static int compared_options(const struct regexp *regexp)
{
    return regexp->options & ~REGEXP_NO_ENCODING;
}

static value regexp_equal(value self, int argc, const value *argv)
{
    if (self == argv[0] || !is_regexp(argv[0]))
        return boolean(self == argv[0]);
    const struct regexp *left = regexp_get(self);
    const struct regexp *right = regexp_get(argv[0]);
    return boolean(compared_options(left) == compared_options(right) && left->encoding == right->encoding &&
                   string_equal(left->source, right->source));
}

static value regexp_hash(value self, int argc, const value *argv)
{
    const struct regexp *regexp = regexp_get(self);
    return hash_code_to_integer(keyed_hash_combine(string_hash(regexp->source), compared_options(regexp)));
}

static value regexp_source(value self, int argc, const value *argv)
{
    return string_copy(regexp_get(self)->source);
}

static value regexp_options(value self, int argc, const value *argv)
{
    return fixnum(regexp_get(self)->options);
}

static value regexp_casefold_p(value self, int argc, const value *argv)
{
    return boolean(regexp_get(self)->options & REGEXP_IGNORE_CASE);
}

static value regexp_fixed_encoding_p(value self, int argc, const value *argv)
{
    return boolean(((struct regexp *)self)->options & REGEXP_FIXED_ENCODING);
}

static value regexp_encoding(value self, int argc, const value *argv)
{
    return encoding_object(((struct regexp *)self)->encoding);
}

static value regexp_timeout(value self, int argc, const value *argv)
{
    return timeout_in_seconds(regexp_get(self)->timeout_ns);
}

static value regexp_inspect(value self, int argc, const value *argv)
{
    const struct regexp *regexp = (struct regexp *)self;
    return regexp->source ? regexp_describe(regexp->source, regexp->options) : value_default_to_s(self);
}

static value regexp_to_text(value self, int argc, const value *argv)
{
    return regexp_to_s(self);
}

static value regexp_name_list(value self, int argc, const value *argv)
{
    return regexp_names(regexp_get(self));
}

static value regexp_named_captures(value self, int argc, const value *argv)
{
    const struct regexp *regexp = regexp_get(self);
    value groups = hash_new(0);
    for (int number = 1; !is_nil(regexp->names) && number < regexp->group_count; number++) {
        value name = symbol_name(array_at(regexp->names, number - 1));
        if (is_undefined(hash_find(groups, name)))
            hash_set(groups, name, array_new(1));
        array_push(hash_find(groups, name), fixnum(number));
    }
    return groups;
}

static value class_escape(value self, int argc, const value *argv)
{
    return regexp_quote(text_operand(argv[0]));
}

static value class_last_match(value self, int argc, const value *argv)
{
    value match = frame_last_match();
    return argc == 0 || is_nil(match) ? match : match_group(match, match_group_number(match, argv[0]));
}

static value class_try_convert(value self, int argc, const value *argv)
{
    return try_convert_to_class(argv[0], class_regexp, SYM("to_regexp"));
}

static value class_linear_time_p(value self, int argc, const value *argv)
{
    return boolean(regexp_get(regexp_construct(regexp_allocate(class_regexp), argc, argv))->is_linear);
}

static value class_timeout(value self, int argc, const value *argv)
{
    return timeout_in_seconds(regexp_default_timeout());
}

static value class_set_timeout(value self, int argc, const value *argv)
{
    regexp_set_default_timeout(timeout_from(argv[0]));
    return argv[0];
}

struct union_encoding {
    int fixed; /* Or -1. */
    bool has_ascii;
};

static void add_to_union(struct union_encoding *state, int encoding, bool is_fixed)
{
    if (is_fixed && state->fixed >= 0 && state->fixed != encoding)
        error_raise(error_argument, "incompatible encodings: %s and %s", encoding_name(state->fixed),
                    encoding_name(encoding));
    state->fixed = is_fixed ? encoding : state->fixed;
    state->has_ascii |= !is_fixed;
    if (state->has_ascii && state->fixed >= 0 && !encoding_is_ascii_compatible(state->fixed))
        error_raise(error_argument, "ASCII incompatible encoding: %s", encoding_name(state->fixed));
}

static value union_part(struct union_encoding *state, value pattern)
{
    value regexp = class_try_convert(class_regexp, 1, &pattern);
    if (!is_nil(regexp)) {
        add_to_union(state, regexp_get(regexp)->encoding, regexp_get(regexp)->options & REGEXP_FIXED_ENCODING);
        return regexp_to_s(regexp);
    }
    value text = text_operand(pattern);
    add_to_union(state, string_encoding(text),
                 !encoding_is_ascii_compatible(string_encoding(text)) || string_code_range(text) != CODE_RANGE_ASCII);
    return regexp_quote(text);
}

static value class_union(value self, int argc, const value *argv)
{
    value patterns = argc == 1 ? try_convert_to_array(argv[0]) : VALUE_NIL;
    patterns = is_nil(patterns) ? array_from_values(argc, argv) : patterns;
    if (array_length(patterns) == 0)
        return regexp_new(string_from_text("(?!)"), 0);
    value only = array_length(patterns) == 1 ? class_try_convert(self, 1, (value[]){array_at(patterns, 0)}) : VALUE_NIL;
    if (!is_nil(only))
        return only;
    struct union_encoding state = {.fixed = -1};
    value source = string_new("", 0, ENCODING_BINARY);
    for (long i = 0; i < array_length(patterns); i++) {
        value part = union_part(&state, array_at(patterns, i));
        string_set_encoding(source, state.fixed < 0 ? ENCODING_BINARY : state.fixed);
        if (i > 0)
            string_append_codepoint(source, '|');
        string_append_bytes(source, string_bytes(part), string_length(part));
    }
    return regexp_new(source, 0);
}

static const struct builtin methods[] = {
    {"==", regexp_equal, 1, 1, 0},
    {"===", regexp_case_equal, 1, 1, 0},
    {"=~", regexp_match_index, 1, 1, 0},
    {"casefold?", regexp_casefold_p, 0, 0, 0},
    {"encoding", regexp_encoding, 0, 0, 0},
    {"eql?", regexp_equal, 1, 1, 0},
    {"fixed_encoding?", regexp_fixed_encoding_p, 0, 0, 0},
    {"hash", regexp_hash, 0, 0, 0},
    {"initialize", regexp_construct, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"initialize_copy", regexp_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"inspect", regexp_inspect, 0, 0, 0},
    {"match", regexp_match, 1, 2, 0},
    {"match?", regexp_match_p, 1, 2, BUILTIN_LEAF},
    {"named_captures", regexp_named_captures, 0, 0, 0},
    {"names", regexp_name_list, 0, 0, 0},
    {"options", regexp_options, 0, 0, 0},
    {"source", regexp_source, 0, 0, BUILTIN_LEAF},
    {"timeout", regexp_timeout, 0, 0, 0},
    {"to_s", regexp_to_text, 0, 0, 0},
    {"~", regexp_match_last_line, 0, 0, 0},
    {0},
};

static value class_compile(value self, int argc, const value *argv)
{
    value regexp = object_allocate(self);
    call_method(regexp, SYM("initialize"), forwarded_arguments(argc, argv));
    return regexp;
}

static const struct builtin class_methods[] = {
    {"compile", class_compile, 0, ANY_COUNT, 0}, {"escape", class_escape, 1, 1, BUILTIN_LEAF},
    {"last_match", class_last_match, 0, 1, 0},   {"linear_time?", class_linear_time_p, 0, ANY_COUNT, 0},
    {"quote", class_escape, 1, 1, BUILTIN_LEAF}, {"timeout", class_timeout, 0, 0, 0},
    {"timeout=", class_set_timeout, 1, 1, 0},    {"try_convert", class_try_convert, 1, 1, 0},
    {"union", class_union, 0, ANY_COUNT, 0},     {0},
};

void regexp_initialize(void)
{
    class_set_allocator(class_regexp, regexp_allocate);
    regexp_define_timeout_error();
    constant_define(class_regexp, "IGNORECASE", fixnum(REGEXP_IGNORE_CASE));
    constant_define(class_regexp, "EXTENDED", fixnum(REGEXP_EXTENDED));
    constant_define(class_regexp, "MULTILINE", fixnum(REGEXP_MULTILINE));
    constant_define(class_regexp, "FIXEDENCODING", fixnum(REGEXP_FIXED_ENCODING));
    constant_define(class_regexp, "NOENCODING", fixnum(REGEXP_NO_ENCODING));
    define_methods(class_regexp, methods);
    define_singleton_methods(class_regexp, class_methods);
    match_define_methods();
    match_define_globals();
    regexp_define_string_methods();
}
