/* StringScanner: the methods that read its last match. */
#include "vm/ext/strscan/scanner.h"

static value group_text(const struct scanner *scanner, long group)
{
    group += group < 0 ? scanner->group_count : 0;
    if (group < 0 || group >= scanner->group_count)
        return VALUE_NIL;
    return scanner_slice(scanner, scanner_groups(scanner)[2 * group], scanner_groups(scanner)[2 * group + 1]);
}

static value referenced_text(const struct scanner *scanner, value reference)
{
    if (!scanner->group_count)
        return VALUE_NIL;
    if (!is_symbol(reference) && !is_string(reference))
        return group_text(scanner, convert_to_long(reference));
    int group =
        scanner->regexp ? regexp_named_group(regexp_get(scanner->regexp), reference, scanner_groups(scanner)) : -1;
    if (group < 0)
        error_raise(error_index, "undefined group name reference: %V", reference);
    return group_text(scanner, group);
}

static value scanner_element(value self, int argc, const value *argv)
{
    return referenced_text(scanner_get(self), argv[0]);
}

static value scanner_values_at(value self, int argc, const value *argv)
{
    if (!scanner_get(self)->group_count)
        return VALUE_NIL;
    value texts = array_new(argc);
    for (int i = 0; i < argc; i++)
        array_push(texts, referenced_text(scanner_get(self), argv[i]));
    return texts;
}

static value scanner_captures(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    if (!scanner->group_count)
        return VALUE_NIL;
    value texts = array_new(scanner->group_count - 1);
    for (int group = 1; group < scanner->group_count; group++)
        array_push(texts, group_text(scanner, group));
    return texts;
}

static value scanner_named_captures(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    value names = scanner->regexp ? regexp_names(regexp_get(scanner->regexp)) : array_new(0);
    value captures = hash_new(array_length(names));
    for (long i = 0; i < array_length(names); i++) {
        value name = array_at(names, i);
        hash_set(captures, string_new(string_bytes(name), string_length(name), ENCODING_BINARY),
                 referenced_text(scanner, name));
    }
    return captures;
}

static value scanner_size(value self, int argc, const value *argv)
{
    int count = scanner_get(self)->group_count;
    return count ? fixnum(count) : VALUE_NIL;
}

static value scanner_matched_p(value self, int argc, const value *argv)
{
    return boolean(scanner_get(self)->group_count);
}

static value scanner_matched(value self, int argc, const value *argv)
{
    return group_text(scanner_get(self), 0);
}

static value scanner_matched_size(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    return scanner->group_count ? fixnum(scanner->whole[1] - scanner->whole[0]) : VALUE_NIL;
}

static value scanner_pre_match(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    return scanner->group_count ? scanner_slice(scanner, 0, scanner->whole[0]) : VALUE_NIL;
}

static value scanner_post_match(value self, int argc, const value *argv)
{
    const struct scanner *scanner = scanner_get(self);
    return scanner->group_count ? scanner_slice(scanner, scanner->whole[1], LONG_MAX) : VALUE_NIL;
}

static const struct builtin methods[] = {
    {"[]", scanner_element, 1, 1, BUILTIN_LEAF},
    {"captures", scanner_captures, 0, 0, 0},
    {"matched", scanner_matched, 0, 0, BUILTIN_LEAF},
    {"matched?", scanner_matched_p, 0, 0, BUILTIN_LEAF},
    {"matched_size", scanner_matched_size, 0, 0, BUILTIN_LEAF},
    {"named_captures", scanner_named_captures, 0, 0, 0},
    {"post_match", scanner_post_match, 0, 0, 0},
    {"pre_match", scanner_pre_match, 0, 0, 0},
    {"size", scanner_size, 0, 0, 0},
    {"values_at", scanner_values_at, 0, ANY_COUNT, 0},
    {0},
};

void scanner_captures_define(value klass)
{
    define_methods(klass, methods);
}
