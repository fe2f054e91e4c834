/* Comparing whole arrays. The guard against cycles is costly, so it starts at the first item that could hold one. */
#include "vm/core/array/internal.h"

struct comparison {
    long index;
    bool strict;
};

static bool is_leaf(value item)
{
    return !is_heap(item) || header_of(item)->shape == SHAPE_STRING;
}

static bool items_match(value left, value right, bool strict)
{
    return strict ? left == right || values_eql(left, right) : array_items_equal(left, right);
}

static value match_rest(value self, value other, void *data, bool recursive)
{
    struct comparison *comparison = data;
    if (recursive)
        return VALUE_TRUE;
    for (long i = comparison->index; i < array_length(self); i++) {
        if (!items_match(array_at(self, i), array_at(other, i), comparison->strict))
            return VALUE_FALSE;
    }
    return boolean(array_length(self) == array_length(other));
}

static value arrays_match(value self, value other, bool strict)
{
    if (self == other)
        return VALUE_TRUE;
    if (array_length(self) != array_length(other))
        return VALUE_FALSE;
    if (array_items(self) == array_items(other))
        return VALUE_TRUE;
    for (long i = 0; i < array_length(self); i++) {
        value left = array_items(self)[i];
        value right = array_at(other, i);
        if (left == right)
            continue;
        if (!is_leaf(left))
            return recursion_guard(strict ? SYM("eql?") : SYM("=="), self, other, match_rest,
                                   &(struct comparison){i, strict});
        if (!items_match(left, right, strict))
            return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static value array_equal(value self, int argc, const value *argv)
{
    if (is_array(argv[0]))
        return arrays_match(self, argv[0], false);
    return boolean(responds_to(argv[0], SYM("to_ary"), false) && values_equal(argv[0], self));
}

static value array_eql(value self, int argc, const value *argv)
{
    return is_array(argv[0]) ? arrays_match(self, argv[0], true) : VALUE_FALSE;
}

static value compare_items(value left, value right)
{
    if (is_fixnum(left & right))
        return fixnum(((long)left > (long)right) - ((long)left < (long)right));
    if (shape_of(left) == SHAPE_STRING && is_string(right))
        return fixnum(string_compare(left, right));
    return CALL(left, "<=>", right);
}

/* `data` is NULL until the guard is in place, and then points to the index to go on from. */
static value compare_rest(value self, value other, void *data, bool recursive)
{
    for (long i = data ? *(long *)data : 0; !recursive && i < array_length(self) && i < array_length(other); i++) {
        value left = array_items(self)[i];
        if (!data && !is_leaf(left))
            return recursion_guard(SYM("<=>"), self, other, compare_rest, &i);
        value result = compare_items(left, array_items(other)[i]);
        if (result != fixnum(0))
            return result;
    }
    return compare_items(fixnum(array_length(self)), fixnum(array_length(other)));
}

static value array_compare(value self, int argc, const value *argv)
{
    value other = try_convert_to_array(argv[0]);
    if (is_nil(other))
        return VALUE_NIL;
    return self == other ? fixnum(0) : compare_rest(self, other, NULL, false);
}

static value array_hash(value self, int argc, const value *argv)
{
    return hash_code_to_integer(hash_code_of_array(self));
}

static const struct builtin methods[] = {
    {"==", array_equal, 1, 1, 0},
    {"eql?", array_eql, 1, 1, 0},
    {"<=>", array_compare, 1, 1, 0},
    {"hash", array_hash, 0, 0, 0},
    {0},
};

void array_comparison_define(void)
{
    define_methods(class_array, methods);
}
