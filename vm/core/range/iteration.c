/* A Range as a sequence. vm/lib/core/range.rb has the loops over Integers. */
#include "vm/core/numeric/numeric.h"
#include "vm/core/range/internal.h"
#include "vm/core/runtime.h"

static _Noreturn void range_raise_not_iterable(value start)
{
    error_raise(error_type, "can't iterate from %T", start);
}

static bool is_of_integers(value range)
{
    return is_integer(range_begin(range)) && is_integer(range_end(range));
}

/* One past the last item, for a range that ends with an Integer. */
static value integer_limit(value range)
{
    return range_is_exclusive(range) ? range_end(range) : integer_add(range_end(range), fixnum(1));
}

static value integer_count(value range)
{
    value count = integer_subtract(integer_limit(range), range_begin(range));
    return integer_sign(count) < 0 ? fixnum(0) : count;
}

static value integers_from(value start, long count)
{
    value items = array_new(count);
    for (long index = 0; index < count; index++)
        array_push(items, integer_add(start, fixnum(index)));
    return items;
}

static value range_integer_limit(value self, int argc, const value *argv)
{
    return is_of_integers(self) ? integer_limit(self) : VALUE_NIL;
}

static value range_each_by_succ(value self, int argc, const value *argv)
{
    value item = range_begin(self);
    value end = range_end(self);
    if (!responds_to(item, SYM("succ"), false))
        range_raise_not_iterable(item);
    for (;; item = CALL(item, "succ")) {
        int order = is_nil(end) ? -1 : range_order(item, end);
        if (order > 0 || (order == 0 && range_is_exclusive(self)))
            return self;
        yield_value(item);
        if (order == 0)
            return self;
    }
}

static value range_size(value self, int argc, const value *argv)
{
    value begin = range_begin(self);
    value end = range_end(self);
    if (is_of_integers(self))
        return integer_count(self);
    if (is_integer(begin) && is_nil(end))
        return float_new(INFINITY);
    if (is_integer(begin) && is_numeric(end))
        return range_step_count(begin, end, fixnum(1), range_is_exclusive(self));
    if (!responds_to(begin, SYM("succ"), false))
        range_raise_not_iterable(begin);
    return VALUE_NIL;
}

static value range_count(value self, int argc, const value *argv)
{
    if (argc == 0 && !block_given()) {
        if (is_nil(range_begin(self)) || is_nil(range_end(self)))
            return float_new(INFINITY);
        if (is_of_integers(self))
            return integer_count(self);
    }
    return call_super(forwarded_arguments(argc, argv));
}

static bool iterates_plainly(value range)
{
    return is_of_integers(range) && method_is_builtin(range, SYM("each"));
}

static value range_to_a(value self, int argc, const value *argv)
{
    if (is_nil(range_end(self)))
        error_raise(error_range, "cannot convert endless range to an array");
    if (!iterates_plainly(self))
        return call_super(ARGUMENTS());
    return integers_from(range_begin(self), convert_to_long(integer_count(self)));
}

static value range_to_set(value self, int argc, const value *argv)
{
    if (is_nil(range_end(self)))
        error_raise(error_range, "cannot convert endless range to a set");
    return call_super(forwarded_arguments(argc, argv));
}

/* How many of the items a `first(wanted)` or `last(wanted)` takes. */
static long count_taken(value range, value wanted)
{
    long count = convert_to_long(wanted);
    if (count < 0)
        error_raise(error_argument, "negative array size (or size too big)");
    value available = integer_count(range);
    return is_fixnum(available) && fixnum_value(available) < count ? fixnum_value(available) : count;
}

static value range_first(value self, int argc, const value *argv)
{
    if (is_nil(range_begin(self)))
        error_raise(error_range, "cannot get the first element of beginless range");
    if (argc == 0)
        return range_begin(self);
    if (!iterates_plainly(self))
        return call_super(ARGUMENTS(argv[0]));
    return integers_from(range_begin(self), count_taken(self, argv[0]));
}

static value range_last(value self, int argc, const value *argv)
{
    if (is_nil(range_end(self)))
        error_raise(error_range, "cannot get the last element of endless range");
    if (argc == 0)
        return range_end(self);
    if (is_nil(range_begin(self)))
        return CALL(CALL(CALL(self, "reverse_each"), "first", argv[0]), "reverse");
    if (!iterates_plainly(self))
        return CALL(CALL(self, "to_a"), "last", argv[0]);
    long count = count_taken(self, argv[0]);
    return integers_from(integer_subtract(integer_limit(self), integer_from_long(count)), count);
}

static value range_sum(value self, int argc, const value *argv)
{
    value initial = argc > 0 ? argv[0] : fixnum(0);
    if (block_given() || !is_integer(initial) || !iterates_plainly(self))
        return call_super(forwarded_arguments(argc, argv));
    value first_and_last = integer_add(range_begin(self), integer_subtract(integer_limit(self), fixnum(1)));
    return integer_add(initial, integer_shift(integer_multiply(first_and_last, integer_count(self)), -1));
}

static const struct builtin methods[] = {
    {"size", range_size, 0, 0, 0},
    {"count", range_count, 0, ANY_COUNT, 0},
    {"to_a", range_to_a, 0, 0, 0},
    {"entries", range_to_a, 0, 0, 0},
    {"to_set", range_to_set, 0, ANY_COUNT, 0},
    {"first", range_first, 0, 1, 0},
    {"last", range_last, 0, 1, 0},
    {"sum", range_sum, 0, 1, 0},
    {0},
};

static value range_plain_limit(value self, int argc, const value *argv)
{
    return iterates_plainly(self) ? integer_limit(self) : VALUE_NIL;
}

static const struct builtin primitives[] = {
    {"range_integer_limit", range_integer_limit, 0, 0, BUILTIN_LEAF},
    {"range_plain_limit", range_plain_limit, 0, 0, BUILTIN_LEAF},
    {"range_each_by_succ", range_each_by_succ, 0, 0, 0},
    {"range_size", range_size, 0, 0, 0},
    {0},
};

void range_iteration_initialize(void)
{
    define_methods(class_range, methods);
    define_primitives(primitives);
}
