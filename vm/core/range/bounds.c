/* What a Range can answer from its two ends: membership, overlap, least and greatest. */
#include "vm/core/numeric/numeric.h"
#include "vm/core/range/internal.h"
#include "vm/core/runtime.h"

int range_order(value left, value right)
{
    if (is_fixnum(left & right))
        return ((long)left > (long)right) - ((long)left < (long)right);
    value order = CALL(left, "<=>", right);
    return is_nil(order) ? UNORDERED : comparison_result(order, left, right);
}

/* Whether `item` is not past the range's end. */
static bool reaches(value range, value item)
{
    return is_nil(range_end(range)) || range_order(item, range_end(range)) <= (range_is_exclusive(range) ? -1 : 0);
}

static bool are_fixnums(value range, value item)
{
    return is_fixnum(range_begin(range) & range_end(range) & item);
}

static inline bool covers(value range, value item)
{
    if (are_fixnums(range, item))
        return (long)range_begin(range) <= (long)item &&
               fixnum_value(item) + range_is_exclusive(range) <= fixnum_value(range_end(range));
    return (is_nil(range_begin(range)) || range_order(range_begin(range), item) <= 0) && reaches(range, item);
}

static value range_case_equal(value self, int argc, const value *argv)
{
    return boolean(covers(self, argv[0]));
}

static bool is_empty(value range)
{
    return !is_nil(range_begin(range)) && !reaches(range, range_begin(range));
}

static value call_max(void *range)
{
    return CALL(*(value *)range, "max");
}

static bool covers_range(value outer, value inner)
{
    value end = range_end(outer);
    if ((!is_nil(end) && is_nil(range_end(inner))) || (!is_nil(range_begin(outer)) && is_nil(range_begin(inner))))
        return false;
    if (is_empty(inner) || (!is_nil(range_begin(inner)) && !covers(outer, range_begin(inner))))
        return false;
    if (is_nil(end))
        return !is_nil(range_end(inner)) || !range_is_exclusive(outer) || range_is_exclusive(inner);
    int order = range_order(end, range_end(inner));
    if (order == UNORDERED)
        return false;
    if (range_is_exclusive(outer) == range_is_exclusive(inner))
        return order >= 0;
    if (range_is_exclusive(outer))
        return order > 0;
    if (order >= 0)
        return true;
    value exception;
    value greatest = error_rescue(call_max, &inner, error_type, &exception);
    return is_nil(exception) && !is_nil(greatest) && range_order(end, greatest) >= 0;
}

static value range_cover(value self, int argc, const value *argv)
{
    return boolean(is_range(argv[0]) ? covers_range(self, argv[0]) : covers(self, argv[0]));
}

static bool is_on_a_line(value end)
{
    return is_numeric(end) || is_kind_of(end, class_time) || !is_nil(try_convert_to_integer(end));
}

static bool is_one_ascii_character(value string)
{
    return string_length(string) == 1 && string_code_range(string) == CODE_RANGE_ASCII;
}

static value range_include(value self, int argc, const value *argv)
{
    value begin = range_begin(self);
    value end = range_end(self);
    if (is_fixnum(begin) || is_on_a_line(begin) || is_on_a_line(end))
        return boolean(covers(self, argv[0]));
    if (is_nil(begin) && is_nil(end) && is_on_a_line(argv[0]))
        return VALUE_TRUE;
    if (is_nil(begin) || is_nil(end))
        error_raise(error_type, "cannot determine inclusion in beginless/endless ranges");
    if (!is_string(begin) || !is_string(end))
        return call_super(ARGUMENTS(argv[0]));
    value item = try_convert_to_string(argv[0]);
    if (is_nil(item))
        return VALUE_FALSE;
    if (is_one_ascii_character(begin) && is_one_ascii_character(end))
        return boolean(is_one_ascii_character(item) && covers(self, item));
    return call_super(ARGUMENTS(item));
}

static bool starts_in_time(value range, value other)
{
    return is_nil(range_begin(other)) || reaches(range, range_begin(other));
}

static value range_overlap(value self, int argc, const value *argv)
{
    value other = argv[0];
    if (!is_range(other))
        error_raise(error_type, "wrong argument type %T (expected Range)", other);
    if (!starts_in_time(self, other) || !starts_in_time(other, self))
        return VALUE_FALSE;
    value (*sides[])(value) = {range_begin, range_end};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        value mine = sides[side](self);
        value theirs = sides[side](other);
        if (!is_nil(mine) && !is_nil(theirs) && range_order(mine, theirs) == UNORDERED)
            return VALUE_FALSE;
    }
    return boolean(!is_empty(self) && !is_empty(other));
}

static value range_min(value self, int argc, const value *argv)
{
    if (is_nil(range_begin(self)))
        error_raise(error_range, "cannot get the minimum of beginless range");
    if (block_given() && is_nil(range_end(self)))
        error_raise(error_range, "cannot get the minimum of endless range with custom comparison method");
    if (block_given())
        return call_super(forwarded_arguments(argc, argv));
    if (argc > 0)
        return CALL(self, "first", argv[0]);
    int order = is_nil(range_end(self)) ? -1 : values_compare(range_begin(self), range_end(self));
    return order > 0 || (order == 0 && range_is_exclusive(self)) ? VALUE_NIL : range_begin(self);
}

static value range_max(value self, int argc, const value *argv)
{
    value begin = range_begin(self);
    value end = range_end(self);
    if (is_nil(end))
        error_raise(error_range, "cannot get the maximum of endless range");
    if (argc > 0 && !is_nil(argv[0]) && !block_given() && is_integer(end) && (is_nil(begin) || is_integer(begin)))
        return CALL(CALL(self, "reverse_each"), "first", argv[0]);
    if (block_given() || argc > 0 || (range_is_exclusive(self) && !is_numeric(end))) {
        if (is_nil(begin) && (argc == 0 || block_given()))
            error_raise(error_range, "cannot get the maximum of beginless range with custom comparison method");
        return call_super(forwarded_arguments(argc, argv));
    }
    int order = is_nil(begin) ? -1 : values_compare(begin, end);
    if (order > 0 || !range_is_exclusive(self))
        return order > 0 ? VALUE_NIL : end;
    if (!is_integer(end))
        error_raise(error_type, "cannot exclude non Integer end value");
    if (order == 0)
        return VALUE_NIL;
    if (!is_integer(begin) && !is_nil(begin))
        error_raise(error_type, "cannot exclude end value with non Integer begin value");
    return integer_subtract(end, fixnum(1));
}

static value range_minmax(value self, int argc, const value *argv)
{
    if (block_given())
        return call_super(forwarded_arguments(argc, argv));
    value least = CALL(self, "min");
    return ARRAY(least, CALL(self, "max"));
}

static const struct builtin methods[] = {
    {"===", range_case_equal, 1, 1, BUILTIN_LEAF},
    {"cover?", range_cover, 1, 1, BUILTIN_LEAF},
    {"include?", range_include, 1, 1, BUILTIN_LEAF},
    {"member?", range_include, 1, 1, BUILTIN_LEAF},
    {"overlap?", range_overlap, 1, 1, 0},
    {"min", range_min, 0, 1, 0},
    {"max", range_max, 0, 1, 0},
    {"minmax", range_minmax, 0, 0, 0},
    {0},
};

void range_bounds_initialize(void)
{
    define_methods(class_range, methods);
}
