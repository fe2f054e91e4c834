/* Comparing whole hashes, whatever the order of their entries. */
#include "vm/core/hash/internal.h"

/* `data` points to whether values must be eql?. A pair of hashes that is already being compared counts as equal. */
static value entries_are_in(value self, value other, void *data, bool recursive)
{
    value key, content;
    for (long cursor = 0; !recursive && hash_next(self, &cursor, &key, &content);) {
        value found = hash_find(other, key);
        if (is_undefined(found) || !(*(bool *)data ? values_eql(content, found) : values_equal(content, found)))
            return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static value hashes_match(value self, value other, bool strict)
{
    if (self == other)
        return VALUE_TRUE;
    if (!is_hash(other)) {
        if (!responds_to(other, SYM("to_hash"), false))
            return VALUE_FALSE;
        return boolean(strict ? values_eql(other, self) : values_equal(other, self));
    }
    if (hash_size(self) != hash_size(other))
        return VALUE_FALSE;
    if (hash_size(self) == 0)
        return VALUE_TRUE;
    if (hash_has(self, HASH_BY_IDENTITY) != hash_has(other, HASH_BY_IDENTITY))
        return VALUE_FALSE;
    return recursion_guard(strict ? SYM("eql?") : SYM("=="), self, other, entries_are_in, &strict);
}

static value hash_equal(value self, int argc, const value *argv)
{
    return hashes_match(self, argv[0], false);
}

static value hash_eql(value self, int argc, const value *argv)
{
    return hashes_match(self, argv[0], true);
}

static value is_subset(value part, value whole, bool proper)
{
    if (hash_size(part) + proper > hash_size(whole))
        return VALUE_FALSE;
    return entries_are_in(part, whole, &(bool){false}, false);
}

static value hash_less(value self, int argc, const value *argv)
{
    return is_subset(self, convert_to_hash(argv[0]), true);
}

static value hash_less_or_equal(value self, int argc, const value *argv)
{
    return is_subset(self, convert_to_hash(argv[0]), false);
}

static value hash_greater(value self, int argc, const value *argv)
{
    return is_subset(convert_to_hash(argv[0]), self, true);
}

static value hash_greater_or_equal(value self, int argc, const value *argv)
{
    return is_subset(convert_to_hash(argv[0]), self, false);
}

static uint64_t combine_entries(value hash)
{
    uint64_t total = 0;
    value key, content;
    for (long cursor = 0; hash_next(hash, &cursor, &key, &content);) {
        uint64_t key_code = hash_code_of(key);
        total += keyed_hash_combine(key_code, hash_code_of(content));
    }
    return keyed_hash_combine(total, (uint64_t)hash_size(hash));
}

static value hash_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(hash_code_of_container(self, combine_entries));
}

static const struct builtin methods[] = {
    {"==", hash_equal, 1, 1, 0},  {"eql?", hash_eql, 1, 1, 0},
    {"<", hash_less, 1, 1, 0},    {"<=", hash_less_or_equal, 1, 1, 0},
    {">", hash_greater, 1, 1, 0}, {">=", hash_greater_or_equal, 1, 1, 0},
    {"hash", hash_hash, 0, 0, 0}, {0},
};

void hash_comparison_define(void)
{
    define_methods(class_hash, methods);
}
