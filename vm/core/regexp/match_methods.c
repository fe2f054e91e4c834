/* The methods of MatchData. */
#include "vm/core/regexp/internal.h"

static value match_names_of(const struct match *match)
{
    return is_string(match->pattern) ? VALUE_NIL : ((struct regexp *)match->pattern)->names;
}

static value match_data_regexp(value self, int argc, const value *argv)
{
    return (value)match_regexp(match_get(self));
}

static value match_data_string(value self, int argc, const value *argv)
{
    return match_string(match_get(self));
}

static value match_data_names(value self, int argc, const value *argv)
{
    return regexp_names(match_regexp(match_get(self)));
}

static value match_data_size(value self, int argc, const value *argv)
{
    return fixnum(match_get(self)->group_count);
}

static value match_data_to_a(value self, int argc, const value *argv)
{
    return match_groups(self, 0);
}

static value match_data_captures(value self, int argc, const value *argv)
{
    return match_groups(self, 1);
}

static value match_data_to_s(value self, int argc, const value *argv)
{
    return match_group(self, 0);
}

static value match_data_pre_match(value self, int argc, const value *argv)
{
    return match_group(self, GROUP_BEFORE);
}

static value match_data_post_match(value self, int argc, const value *argv)
{
    return match_group(self, GROUP_AFTER);
}

static value match_data_element(value self, int argc, const value *argv)
{
    if (argc == 2 && !is_nil(argv[1]))
        return CALL(match_groups(self, 0), "[]", argv[0], argv[1]);
    if (is_fixnum(argv[0]) || is_symbol(argv[0]) || is_string(argv[0]))
        return match_group(self, match_group_number(self, argv[0]));
    return CALL(match_groups(self, 0), "[]", argv[0]);
}

static value match_data_values_at(value self, int argc, const value *argv)
{
    value result = array_new(argc);
    for (int i = 0; i < argc; i++) {
        if (is_range(argv[i])) {
            value part = CALL(match_groups(self, 0), "values_at", argv[i]);
            array_append_values(result, array_length(part), array_items(part));
        } else {
            array_push(result, match_group(self, match_group_number(self, argv[i])));
        }
    }
    return result;
}

static int checked_group(value self, value reference)
{
    const struct match *match = match_get(self);
    if (is_symbol(reference) || is_string(reference))
        return match_named_group(match, reference);
    int group = convert_to_int(reference);
    if (group < 0 || group >= match->group_count)
        error_raise(error_index, "index %d out of matches", group);
    return group;
}

enum side {
    BEGIN,
    END
};

static value byte_offset(value self, int group, enum side side)
{
    long offset = match_get(self)->offsets[2 * group + side];
    return offset < 0 ? VALUE_NIL : fixnum(offset);
}

static value character_offset(value self, int group, enum side side)
{
    struct match *match = match_get(self);
    value offset = byte_offset(self, group, side);
    if (is_nil(offset) || match->is_ascii)
        return offset;
    return fixnum(string_character_at_offset(match_string(match), fixnum_value(offset)));
}

static value match_data_begin(value self, int argc, const value *argv)
{
    return character_offset(self, checked_group(self, argv[0]), BEGIN);
}

static value match_data_end(value self, int argc, const value *argv)
{
    return character_offset(self, checked_group(self, argv[0]), END);
}

static value match_data_offset(value self, int argc, const value *argv)
{
    int group = checked_group(self, argv[0]);
    return ARRAY(character_offset(self, group, BEGIN), character_offset(self, group, END));
}

static value match_data_bytebegin(value self, int argc, const value *argv)
{
    return byte_offset(self, checked_group(self, argv[0]), BEGIN);
}

static value match_data_byteend(value self, int argc, const value *argv)
{
    return byte_offset(self, checked_group(self, argv[0]), END);
}

static value match_data_byteoffset(value self, int argc, const value *argv)
{
    int group = checked_group(self, argv[0]);
    return ARRAY(byte_offset(self, group, BEGIN), byte_offset(self, group, END));
}

static value match_data_match(value self, int argc, const value *argv)
{
    return match_group(self, checked_group(self, argv[0]));
}

static value match_data_match_length(value self, int argc, const value *argv)
{
    value text = match_data_match(self, argc, argv);
    return is_nil(text) ? text : fixnum(string_character_count(text));
}

static value named_captures(value self, bool as_symbols)
{
    const struct match *match = match_get(self);
    value names = match_names_of(match);
    value captures = hash_new(0);
    for (long i = 0; !is_nil(names) && i < array_length(names); i++) {
        value name = array_at(names, i);
        hash_set(captures, as_symbols ? name : symbol_name(name), match_group(self, match_named_group(match, name)));
    }
    return captures;
}

static value match_data_named_captures(value self, int argc, const value *argv)
{
    value as_symbols;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("symbolize_names")}, &as_symbols);
    arguments_check_count(argc, 0, 0);
    return named_captures(self, !is_undefined(as_symbols) && is_truthy(as_symbols));
}

static value match_data_deconstruct_keys(value self, int argc, const value *argv)
{
    value keys = argv[0];
    value all = named_captures(self, true);
    if (is_nil(keys))
        return all;
    if (!is_array(keys))
        error_raise(error_type, "wrong argument type %T (expected Array)", keys);
    value result = hash_new(0);
    for (long i = 0; array_length(keys) <= hash_size(all) && i < array_length(keys); i++) {
        value key = array_at(keys, i);
        if (!is_symbol(key))
            error_raise(error_type, "wrong argument type %T (expected Symbol)", key);
        value text = hash_find(all, key);
        if (is_undefined(text))
            break;
        hash_set(result, key, text);
    }
    return result;
}

static value match_data_inspect(value self, int argc, const value *argv)
{
    const struct match *match = match_get(self);
    value names = match_names_of(match);
    value text = message_format("#<%T %I", self, match_group(self, 0));
    for (int group = 1; group < match->group_count; group++) {
        value label = is_nil(names) ? fixnum(group) : array_at(names, group - 1);
        string_append(text, message_format(" %V:%I", label, match_group(self, group)));
    }
    string_append_text(text, ">");
    return text;
}

static value match_data_equal(value self, int argc, const value *argv)
{
    if (!is_native(argv[0], &match_type))
        return VALUE_FALSE;
    struct match *left = match_get(self);
    struct match *right = match_get(argv[0]);
    return boolean(left->group_count == right->group_count &&
                   memcmp(left->offsets, right->offsets, 2 * sizeof(long) * left->group_count) == 0 &&
                   string_equal(match_string(left), match_string(right)) &&
                   values_equal((value)match_regexp(left), (value)match_regexp(right)));
}

static value match_data_hash(value self, int argc, const value *argv)
{
    struct match *match = match_get(self);
    uint64_t digest = keyed_hash_combine(string_hash(match_string(match)), string_hash(match_regexp(match)->source));
    digest = keyed_hash_combine(digest, keyed_hash_bytes(match->offsets, 2 * sizeof(long) * match->group_count));
    return hash_code_to_integer(digest);
}

/* A MatchData's size depends on its groups, so it cannot be allocated first and filled in later. */
static value match_data_dup(value self, int argc, const value *argv)
{
    struct match *match = match_get(self);
    value copy = match_new(match->pattern, match_string(match), match->offsets);
    field_copy_all(copy, self);
    return copy;
}

static value match_data_clone(value self, int argc, const value *argv)
{
    value freeze;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("freeze")}, &freeze);
    arguments_check_count(argc, 0, 0);
    value copy = match_data_dup(self, 0, NULL);
    singleton_class_copy(copy, self);
    return freeze == VALUE_TRUE || (freeze != VALUE_FALSE && is_frozen(self)) ? object_freeze(copy) : copy;
}

static const struct builtin methods[] = {
    {"==", match_data_equal, 1, 1, 0},
    {"[]", match_data_element, 1, 2, BUILTIN_LEAF},
    {"begin", match_data_begin, 1, 1, BUILTIN_LEAF},
    {"bytebegin", match_data_bytebegin, 1, 1, 0},
    {"byteend", match_data_byteend, 1, 1, 0},
    {"byteoffset", match_data_byteoffset, 1, 1, 0},
    {"captures", match_data_captures, 0, 0, BUILTIN_LEAF},
    {"clone", match_data_clone, 0, 1, 0},
    {"deconstruct", match_data_captures, 0, 0, 0},
    {"deconstruct_keys", match_data_deconstruct_keys, 1, 1, 0},
    {"dup", match_data_dup, 0, 0, 0},
    {"end", match_data_end, 1, 1, BUILTIN_LEAF},
    {"eql?", match_data_equal, 1, 1, 0},
    {"hash", match_data_hash, 0, 0, 0},
    {"inspect", match_data_inspect, 0, 0, 0},
    {"length", match_data_size, 0, 0, BUILTIN_LEAF},
    {"match", match_data_match, 1, 1, 0},
    {"match_length", match_data_match_length, 1, 1, 0},
    {"named_captures", match_data_named_captures, 0, 1, 0},
    {"names", match_data_names, 0, 0, 0},
    {"offset", match_data_offset, 1, 1, 0},
    {"post_match", match_data_post_match, 0, 0, BUILTIN_LEAF},
    {"pre_match", match_data_pre_match, 0, 0, BUILTIN_LEAF},
    {"regexp", match_data_regexp, 0, 0, 0},
    {"size", match_data_size, 0, 0, BUILTIN_LEAF},
    {"string", match_data_string, 0, 0, 0},
    {"to_a", match_data_to_a, 0, 0, BUILTIN_LEAF},
    {"to_s", match_data_to_s, 0, 0, BUILTIN_LEAF},
    {"values_at", match_data_values_at, 0, ANY_COUNT, 0},
    {0},
};

static void undefine_class_method(value name)
{
    method_add(singleton_class_of(class_match_data), name, method_new(METHOD_UNDEFINED), VISIBILITY_PUBLIC);
}

void match_define_methods(void)
{
    class_set_allocator(class_match_data, NULL);
    undefine_class_method(SYM("new"));
    undefine_class_method(SYM("allocate"));
    define_methods(class_match_data, methods);
}
