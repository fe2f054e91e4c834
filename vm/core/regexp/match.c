/* The MatchData object, and the global variables that read the last one. */
#include "vm/core/regexp/internal.h"

/* A subject that may change is copied into the MatchData up to this size, which saves allocating a String for it.
 * A longer one shares its bytes with a frozen copy. */
enum {
    LONGEST_INLINE_SUBJECT = 128
};

static void match_trace(void *native, struct gc_visitor *visitor)
{
    struct match *match = native;
    gc_visit(visitor, &match->pattern);
    gc_visit(visitor, &match->string);
}

const struct native_type match_type = {.name = "MatchData", .cell_type = TYPE_MATCH, .trace = match_trace};

static char *inline_subject(struct match *match)
{
    return (char *)&match->offsets[2 * match->group_count];
}

value match_new(value pattern, value string, const long *offsets)
{
    int group_count = is_string(pattern) ? 1 : ((struct regexp *)pattern)->group_count;
    bool is_inline = !is_frozen(string) && string_length(string) <= LONGEST_INLINE_SUBJECT;
    long inline_length = is_inline ? string_length(string) : 0;
    value subject = is_inline ? VALUE_FALSE : string_frozen(string);
    pattern = is_string(pattern) ? string_frozen(pattern) : pattern;
    size_t offsets_size = 2 * sizeof *offsets * group_count;
    struct match *match = native_new(class_match_data, &match_type, sizeof *match + offsets_size + inline_length);
    match->pattern = pattern;
    match->string = subject;
    match->group_count = group_count;
    match->encoding = string_encoding(string);
    match->inline_length = inline_length;
    match->is_ascii = (header_of(string)->flags & STRING_CODE_RANGE) == CODE_RANGE_ASCII;
    memcpy(match->offsets, offsets, offsets_size);
    if (is_inline)
        memcpy(inline_subject(match), string_bytes(string), inline_length);
    return (value)match;
}

struct match *match_get(value object)
{
    return native_get(object, &match_type);
}

struct regexp *match_regexp(struct match *match)
{
    if (is_string(match->pattern))
        STORE(match, match->pattern, regexp_new(regexp_quote(match->pattern), 0));
    return (struct regexp *)match->pattern;
}

value match_string(struct match *match)
{
    if (!match->string)
        STORE(match, match->string,
              object_freeze(string_new(inline_subject(match), match->inline_length, match->encoding)));
    return match->string;
}

static value slice(struct match *match, long start, long end)
{
    if (start < 0)
        return VALUE_NIL;
    if (match->string)
        return string_byte_slice(match->string, start, end - start);
    value text = string_new(inline_subject(match) + start, end - start, match->encoding);
    if (match->is_ascii)
        header_of(text)->flags |= CODE_RANGE_ASCII;
    return text;
}

value match_group(value object, int group)
{
    if (is_nil(object))
        return VALUE_NIL;
    struct match *match = match_get(object);
    if (group == GROUP_BEFORE)
        return slice(match, 0, match->offsets[0]);
    if (group == GROUP_AFTER)
        return slice(match, match->offsets[1], match->string ? string_length(match->string) : match->inline_length);
    if (group == GROUP_LAST) {
        for (group = match->group_count - 1; group > 0 && match->offsets[2 * group] < 0;)
            group--;
        group = group ? group : match->group_count;
    }
    if (group < 0 || group >= match->group_count)
        return VALUE_NIL;
    return slice(match, match->offsets[2 * group], match->offsets[2 * group + 1]);
}

bool match_group_range(value object, int group, long *start, long *end)
{
    const struct match *match = match_get(object);
    if (group < 0 || group >= match->group_count)
        return false;
    *start = match->offsets[2 * group];
    *end = match->offsets[2 * group + 1];
    return *start >= 0;
}

int match_named_group(const struct match *match, value name)
{
    int group =
        is_string(match->pattern) ? -1 : regexp_named_group((struct regexp *)match->pattern, name, match->offsets);
    if (group < 0)
        error_raise(error_index, "undefined group name reference: %V", name);
    return group;
}

/* A negative index that reaches group 0 or further back gives the number after the last group. */
int match_group_number(value object, value reference)
{
    const struct match *match = match_get(object);
    if (is_symbol(reference) || is_string(reference))
        return match_named_group(match, reference);
    int group = convert_to_int(reference);
    if (group >= 0)
        return group;
    return group + match->group_count > 0 ? group + match->group_count : match->group_count;
}

value match_groups(value object, int first)
{
    int count = match_get(object)->group_count;
    value groups = array_new(count - first);
    for (int group = first; group < count; group++)
        array_push(groups, match_group(object, group));
    return groups;
}

static value get_last_match(value name)
{
    return frame_last_match();
}

static void set_last_match(value name, value match)
{
    if (!is_nil(match) && !is_native(match, &match_type))
        error_raise(error_type, "wrong argument type %K (expected MatchData)", match);
    frame_set_last_match(match);
}

static value get_matched_text(value name)
{
    return match_group(frame_last_match(), 0);
}

static value get_text_before(value name)
{
    return match_group(frame_last_match(), GROUP_BEFORE);
}

static value get_text_after(value name)
{
    return match_group(frame_last_match(), GROUP_AFTER);
}

static value get_last_group(value name)
{
    return match_group(frame_last_match(), GROUP_LAST);
}

static value get_ignore_case(value name)
{
    warn_deprecated("variable $= is no longer effective");
    return VALUE_FALSE;
}

static void set_ignore_case(value name, value content)
{
    warn_deprecated("variable $= is no longer effective; ignored");
}

void match_define_globals(void)
{
    global_define("$~", get_last_match, set_last_match);
    global_define("$&", get_matched_text, NULL);
    global_define("$`", get_text_before, NULL);
    global_define("$'", get_text_after, NULL);
    global_define("$+", get_last_group, NULL);
    global_define("$=", get_ignore_case, set_ignore_case);
}
