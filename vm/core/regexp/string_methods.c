/* The methods of String and Symbol that match: =~, match, match? and scan. */
#include "vm/core/regexp/internal.h"
#include "vm/thread/long_loop.h"

value regexp_pattern_argument(value argument)
{
    if (is_regexp(argument) || is_string(argument))
        return argument;
    value string = try_convert_to_string(argument);
    if (is_nil(string))
        error_raise(error_type, "wrong argument type %K (expected Regexp)", argument);
    return string;
}

static value regexp_argument(value argument)
{
    value pattern = regexp_pattern_argument(argument);
    return is_string(pattern) ? regexp_new(pattern, 0) : pattern;
}

static value text_of(value self)
{
    return is_symbol(self) ? symbol_name(self) : self;
}

static value text_match_index(value self, int argc, const value *argv)
{
    value text = text_of(self);
    if (is_regexp(argv[0]))
        return regexp_match_index(argv[0], 1, &text);
    if (is_string(argv[0]))
        error_raise(error_type, "wrong argument type String (expected Regexp)");
    return CALL(argv[0], "=~", text);
}

static value text_match(value self, int argc, const value *argv)
{
    value regexp = regexp_argument(argv[0]);
    value arguments[] = {text_of(self), argv[argc - 1]};
    if (method_is_builtin(regexp, SYM("match")))
        return regexp_match(regexp, argc, arguments);
    value match = call_method(regexp, SYM("match"), (struct arguments){.count = argc, .values = arguments});
    return !is_nil(match) && block_given() ? yield_value(match) : match;
}

static value text_match_p(value self, int argc, const value *argv)
{
    return regexp_match_p(regexp_argument(argv[0]), argc, (value[]){text_of(self), argv[argc - 1]});
}

static value scanned_item(value match)
{
    return ((struct match *)match)->group_count == 1 ? match_group(match, 0) : match_groups(match, 1);
}

/* No Ruby code sees it meanwhile, so one MatchData serves every match. */
static value scan_to_array(value string, value pattern)
{
    value items = array_new(0);
    const long *offsets = regexp_find(pattern, string, 0);
    value match = offsets ? match_new(pattern, string, offsets) : VALUE_NIL;
    while (offsets) {
        struct match *data = (struct match *)match;
        memcpy(data->offsets, offsets, 2 * sizeof *offsets * data->group_count);
        array_push(items, scanned_item(match));
        long_loop_poll(data->offsets[1]);
        offsets = regexp_find(pattern, string, regexp_next_start(string, data->offsets));
    }
    frame_set_last_match(match);
    return items;
}

static value string_scan(value self, int argc, const value *argv)
{
    value pattern = regexp_pattern_argument(argv[0]);
    if (string_code_range(self) == CODE_RANGE_BROKEN)
        encoding_raise_invalid(string_encoding(self));
    if (!block_given())
        return scan_to_array(long_loop_snapshot(self), pattern);
    value subject = string_frozen(self);
    value match = VALUE_NIL;
    for (const long *offsets = regexp_find(pattern, subject, 0); offsets;) {
        match = match_new(pattern, subject, offsets);
        frame_set_last_match(match);
        yield_value(scanned_item(match));
        if (string_length(self) != string_length(subject))
            error_raise(error_runtime, "string modified");
        offsets = regexp_find(pattern, subject, regexp_next_start(subject, ((struct match *)match)->offsets));
    }
    frame_set_last_match(match);
    return self;
}

static const struct builtin text_methods[] = {
    {"=~", text_match_index, 1, 1, 0},
    {"match", text_match, 1, 2, 0},
    {"match?", text_match_p, 1, 2, BUILTIN_LEAF},
    {0},
};

void regexp_define_string_methods(void)
{
    define_methods(class_string, text_methods);
    define_methods(class_symbol, text_methods);
    define_methods(class_string, (const struct builtin[]){{"scan", string_scan, 1, 1, 0}, {0}});
    regexp_define_substitution();
}
