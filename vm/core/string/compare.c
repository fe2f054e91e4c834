/* String's methods for equality, order and hashing. */
#include "vm/core/string/internal.h"

static value method_equal(value self, int argc, const value *argv)
{
    value other = argv[0];
    if (LIKELY(is_string(other)))
        return boolean(string_equal(self, other));
    return boolean(responds_to(other, SYM("to_str"), false) && values_equal(other, self));
}

static value method_eql_p(value self, int argc, const value *argv)
{
    return boolean(is_string(argv[0]) && string_equal(self, argv[0]));
}

static value method_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(string_hash(self));
}

static value method_compare(value self, int argc, const value *argv)
{
    value other = is_string(argv[0]) ? argv[0] : try_convert_to_string(argv[0]);
    if (is_nil(other))
        return values_compare_inversely(self, argv[0]);
    return fixnum(string_compare(self, other));
}

static const struct builtin methods[] = {
    {"==", method_equal, 1, 1, BUILTIN_LEAF},    {"===", method_equal, 1, 1, BUILTIN_LEAF},
    {"eql?", method_eql_p, 1, 1, BUILTIN_LEAF},  {"hash", method_hash, 0, 0, BUILTIN_LEAF},
    {"<=>", method_compare, 1, 1, BUILTIN_LEAF}, {0},
};

void string_compare_define(void)
{
    define_methods(class_string, methods);
}
