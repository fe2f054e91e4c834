/* String#split. */
#include "vm/core/regexp/regexp.h"
#include "vm/core/string/internal.h"
#include "vm/thread/long_loop.h"

struct splitter {
    value string; /* Frozen when it is long or there is a block, so that it stays as it was. */
    value fields; /* nil when they go to the block. */
    long limit;
    long count;
    long withheld_empty; /* Without a limit, empty fields count only once another follows. */
};

static value field_separator = VALUE_NIL;

static inline void deliver(struct splitter *splitter, long start, long end)
{
    collect_or_yield(splitter->fields, string_byte_slice(splitter->string, start, end - start));
    long_loop_poll(end);
}

static inline void add_field(struct splitter *splitter, long start, long end)
{
    if (start == end && splitter->limit == 0) {
        splitter->withheld_empty++;
        return;
    }
    for (; splitter->withheld_empty > 0; splitter->withheld_empty--)
        deliver(splitter, 0, 0);
    deliver(splitter, start, end);
}

static inline bool may_split_again(struct splitter *splitter)
{
    return splitter->limit <= 0 || ++splitter->count < splitter->limit;
}

/* The end of the run of blanks, or of other characters, at `offset`. */
static inline long skip_run(value string, long offset, bool blanks, bool bytewise)
{
    const char *bytes = string_bytes(string);
    long length = string_length(string);
    if (bytewise) {
        while (offset < length && is_ascii_space((uint8_t)bytes[offset]) == blanks)
            offset++;
        return offset;
    }
    const char *cursor = bytes + offset;
    while (offset < length &&
           is_ascii_space(encoding_next_codepoint(string_encoding(string), &cursor, bytes + length)) == blanks)
        offset = cursor - bytes;
    return offset;
}

/* Each of these returns where the last field starts. */

static long split_at_blanks(struct splitter *splitter)
{
    value string = splitter->string;
    bool bytewise = string_has_plain_ascii(string) && !string_is_broken(string);
    long start = skip_run(string, 0, true, bytewise);
    while (may_split_again(splitter)) {
        long end = skip_run(string, start, false, bytewise);
        if (end == string_length(string))
            break;
        add_field(splitter, start, end);
        start = skip_run(string, end, true, bytewise);
    }
    return start;
}

static long split_into_characters(struct splitter *splitter)
{
    long start = 0;
    while (start < string_length(splitter->string) && may_split_again(splitter)) {
        long end = string_advance(splitter->string, start, 1);
        add_field(splitter, start, end);
        start = end;
    }
    return start;
}

static long split_at_string(struct splitter *splitter, value separator)
{
    long start = 0;
    while (may_split_again(splitter)) {
        long end = string_search(splitter->string, separator, start);
        if (end < 0)
            break;
        add_field(splitter, start, end);
        start = end + string_length(separator);
    }
    return start;
}

static long split_at_pattern(struct splitter *splitter, value pattern)
{
    value string = splitter->string;
    int offset_count = 2 * regexp_get(pattern)->group_count;
    /* The block may search too, and searches share their offsets. */
    long *offsets = scratch_bytes(offset_count * sizeof *offsets);
    long field_start = 0;
    for (long offset = 0; offset <= string_length(string);) {
        const long *found = regexp_find(pattern, string, offset);
        if (!found)
            break;
        if (found[1] == field_start) {
            offset = regexp_next_start(string, found);
            continue;
        }
        if (!may_split_again(splitter))
            break;
        memcpy(offsets, found, offset_count * sizeof *offsets);
        add_field(splitter, field_start, offsets[0] < field_start ? field_start : offsets[0]);
        for (int i = 2; i < offset_count; i += 2) {
            if (offsets[i] >= 0)
                add_field(splitter, offsets[i], offsets[i + 1]);
        }
        field_start = offset = offsets[1];
    }
    return field_start;
}

static bool is_single_space(value separator)
{
    int encoding = string_encoding(separator);
    int unit = encoding_unit(encoding);
    return string_length(separator) == unit && encoding_decode(encoding, string_bytes(separator), unit) == ' ';
}

static long split_at(struct splitter *splitter, value separator)
{
    if (is_nil(separator))
        return split_at_blanks(splitter);
    if (!is_string(separator))
        return split_at_pattern(splitter, separator);
    string_require_valid(separator);
    if (is_single_space(separator))
        return split_at_blanks(splitter);
    string_require_valid(splitter->string);
    return string_length(separator) == 0 ? split_into_characters(splitter) : split_at_string(splitter, separator);
}

static value separator_argument(value separator)
{
    if (is_nil(separator)) {
        if (!is_nil(field_separator))
            warn_deprecated("$; is set to non-nil value");
        return field_separator;
    }
    if (is_string(separator) || is_regexp(separator))
        return separator;
    value converted = try_convert_to_string(separator);
    if (is_nil(converted))
        error_raise(error_type, "wrong argument type %K (expected Regexp)", separator);
    return converted;
}

static value method_split(value self, int argc, const value *argv)
{
    struct splitter splitter = {.limit = argc > 1 ? convert_to_int(argv[1]) : 0};
    value separator = splitter.limit == 1 ? VALUE_NIL : separator_argument(argc > 0 ? argv[0] : VALUE_NIL);
    splitter.fields = leaf_block_given() ? VALUE_NIL : array_new(0);
    splitter.string = leaf_block_given() ? string_frozen(self) : long_loop_snapshot(self);
    if ((leaf_block_given() || string_length(self) > LONG_LOOP_THRESHOLD) && is_string(separator))
        separator = string_frozen(separator);
    long length = string_length(splitter.string);
    if (length > 0)
        add_field(&splitter, splitter.limit == 1 ? 0 : split_at(&splitter, separator), length);
    return is_nil(splitter.fields) ? self : splitter.fields;
}

static void set_field_separator(value name, value separator)
{
    if (!is_nil(separator) && !is_regexp(separator)) {
        separator = try_convert_to_string(separator);
        if (is_nil(separator))
            error_raise(error_type, "value of %V must be String or Regexp", name);
    }
    if (!is_nil(separator))
        warn_deprecated("non-nil '$;' is deprecated");
    field_separator = separator;
}

static const struct builtin methods[] = {
    {"split", method_split, 0, 2, BUILTIN_LEAF},
    {0},
};

void string_split_define(void)
{
    define_methods(class_string, methods);
    global_define_stored("$;", &field_separator, set_field_separator);
    global_alias(SYM("$-F"), SYM("$;"));
}
