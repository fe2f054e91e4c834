/* Reading keys and values. */
#include "vm/core/array/array.h"
#include "vm/core/hash/internal.h"

/* A KeyError's message shows at most this many characters of the key. */
enum {
    LONGEST_SHOWN_KEY = 65
};

static value hash_reference(value self, int argc, const value *argv)
{
    return hash_get(self, argv[0]);
}

static value inspect_key(void *data)
{
    return value_inspect(*(value *)data);
}

static _Noreturn void raise_missing_key(value hash, value key)
{
    value failure;
    value shown = error_rescue(inspect_key, &key, error_standard, &failure);
    if (!is_nil(failure))
        shown = value_default_to_s(key);
    if (string_character_count(shown) > LONGEST_SHOWN_KEY)
        shown = message_format("%V...",
                               string_byte_slice(shown, 0, string_offset_of_character(shown, LONGEST_SHOWN_KEY - 3)));
    value error = error_new(error_key, message_format("key not found: %V", shown));
    field_set(error, SYM("receiver"), hash);
    field_set(error, SYM("key"), key);
    error_raise_exception(error);
}

static value hash_fetch(value self, int argc, const value *argv)
{
    if (argc == 2 && leaf_block_given())
        warn_always("block supersedes default value argument");
    value content = hash_find(self, argv[0]);
    if (!is_undefined(content))
        return content;
    if (leaf_block_given())
        return yield_value(argv[0]);
    if (argc == 1)
        raise_missing_key(self, argv[0]);
    return argv[1];
}

static value hash_fetch_values(value self, int argc, const value *argv)
{
    value result = array_new(argc);
    for (int i = 0; i < argc; i++)
        array_push(result, hash_fetch(self, 1, argv + i));
    return result;
}

static value hash_values_at(value self, int argc, const value *argv)
{
    value result = array_new(argc);
    for (int i = 0; i < argc; i++)
        array_push(result, hash_get(self, argv[i]));
    return result;
}

static value hash_dig(value self, int argc, const value *argv)
{
    return array_dig_into(hash_get(self, argv[0]), argc - 1, argv + 1);
}

static value hash_has_key(value self, int argc, const value *argv)
{
    return boolean(hash_position(hash_of(self), argv[0]) >= 0);
}

static bool find_by_content(value hash, value wanted, value *key, value *content)
{
    for (long cursor = 0; hash_next(hash, &cursor, key, content);) {
        if (values_equal(*content, wanted))
            return true;
    }
    return false;
}

static value hash_has_value(value self, int argc, const value *argv)
{
    value key, content;
    return boolean(find_by_content(self, argv[0], &key, &content));
}

static value hash_key(value self, int argc, const value *argv)
{
    value key, content;
    return find_by_content(self, argv[0], &key, &content) ? key : VALUE_NIL;
}

static value hash_rassoc(value self, int argc, const value *argv)
{
    value key, content;
    return find_by_content(self, argv[0], &key, &content) ? ARRAY(key, content) : VALUE_NIL;
}

static value hash_assoc(value self, int argc, const value *argv)
{
    value key, content;
    long position = hash_position(hash_of(self), argv[0]);
    if (position >= 0 && hash_next(self, &position, &key, &content))
        return ARRAY(key, content);
    for (long cursor = 0; hash_next(self, &cursor, &key, &content);) {
        if (values_equal(argv[0], key))
            return ARRAY(key, content);
    }
    return VALUE_NIL;
}

static value hash_keys_method(value self, int argc, const value *argv)
{
    return hash_column(self, true);
}

static value hash_values(value self, int argc, const value *argv)
{
    return hash_column(self, false);
}

static value hash_to_a(value self, int argc, const value *argv)
{
    value pairs = array_new(hash_size(self));
    value key, content;
    for (long cursor = 0; hash_next(self, &cursor, &key, &content);)
        array_push(pairs, ARRAY(key, content));
    return pairs;
}

static value hash_flatten(value self, int argc, const value *argv)
{
    int depth = argc > 0 ? convert_to_int(argv[0]) : 1;
    return CALL(hash_to_a(self, 0, NULL), "flatten", fixnum(depth));
}

static value look_up_argument(value hash, struct arguments arguments)
{
    arguments_check_count(arguments.count, 1, 1);
    return hash_get(hash, arguments.values[0]);
}

static value hash_to_proc(value self, int argc, const value *argv)
{
    value proc = proc_new_native(look_up_argument, self, 1, 1);
    header_of(proc)->flags |= PROC_LAMBDA;
    return proc;
}

static bool pattern_rejects(value hash, struct hash_entry entry, long position, void *data)
{
    return !values_case_equal(*(value *)data, ARRAY(entry.key, entry.content));
}

static value primitive_has_match(value self, int argc, const value *argv)
{
    if (block_given())
        warn_always("given block not used");
    return boolean(!hash_iterate(self, pattern_rejects, &(value){argv[0]}));
}

static const struct builtin primitives[] = {
    {"hash_has_match", primitive_has_match, 1, 1, 0},
    {0},
};

static const struct builtin methods[] = {
    {"[]", hash_reference, 1, 1, BUILTIN_LEAF},
    {"fetch", hash_fetch, 1, 2, BUILTIN_LEAF},
    {"fetch_values", hash_fetch_values, 0, ANY_COUNT, 0},
    {"values_at", hash_values_at, 0, ANY_COUNT, 0},
    {"dig", hash_dig, 1, ANY_COUNT, BUILTIN_LEAF},
    {"key?", hash_has_key, 1, 1, BUILTIN_LEAF},
    {"has_key?", hash_has_key, 1, 1, BUILTIN_LEAF},
    {"include?", hash_has_key, 1, 1, BUILTIN_LEAF},
    {"member?", hash_has_key, 1, 1, BUILTIN_LEAF},
    {"value?", hash_has_value, 1, 1, 0},
    {"has_value?", hash_has_value, 1, 1, 0},
    {"key", hash_key, 1, 1, 0},
    {"assoc", hash_assoc, 1, 1, 0},
    {"rassoc", hash_rassoc, 1, 1, 0},
    {"keys", hash_keys_method, 0, 0, BUILTIN_LEAF},
    {"values", hash_values, 0, 0, BUILTIN_LEAF},
    {"to_a", hash_to_a, 0, 0, 0},
    {"flatten", hash_flatten, 0, 1, 0},
    {"to_proc", hash_to_proc, 0, 0, 0},
    {0},
};

void hash_lookup_define(void)
{
    define_primitives(primitives);
    define_methods(class_hash, methods);
}
