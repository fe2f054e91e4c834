/* Range#bsearch. Floats are searched through integers that have the same order, so it takes at most 64 steps. */
#include "vm/core/numeric/numeric.h"
#include "vm/core/range/internal.h"
#include "vm/core/runtime.h"

struct search {
    bool over_floats;
    value found;
    bool finished;
};

static value ordinal_of(double number)
{
    double magnitude = fabs(number);
    long bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return integer_from_long(number < 0 ? -bits : bits);
}

static value float_at(value ordinal)
{
    uint64_t bits = integer_low_bits(integer_absolute(ordinal));
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return float_new(integer_sign(ordinal) < 0 ? -magnitude : magnitude);
}

/* Asks the block, and returns whether the answer is at or before this position. */
static bool probe(struct search *search, value position)
{
    value item = search->over_floats ? float_at(position) : position;
    value verdict = yield_value(item);
    if (verdict == VALUE_TRUE)
        search->found = item;
    if (verdict == VALUE_TRUE || !is_truthy(verdict))
        return verdict == VALUE_TRUE;
    if (!is_numeric(verdict))
        error_raise(error_type, "wrong argument type %T (must be numeric, true, false or nil)", verdict);
    int order = values_compare(verdict, fixnum(0));
    if (order == 0) {
        search->found = item;
        search->finished = true;
    }
    return order < 0;
}

static value bisect(struct search *search, value low, value high, bool exclusive)
{
    low = integer_subtract(low, fixnum(1));
    if (!exclusive)
        high = integer_add(high, fixnum(1));
    while (!search->finished && integer_compare(integer_add(low, fixnum(1)), high) < 0) {
        value middle = integer_shift(integer_add(low, high), -1);
        if (probe(search, middle))
            high = middle;
        else
            low = middle;
    }
    return search->found;
}

/* Doubles its distance from the one end until it has passed the answer. */
static value find_far_end(struct search *search, value end, int direction)
{
    for (value distance = fixnum(direction);; distance = integer_shift(distance, 1)) {
        value position = integer_add(end, distance);
        if (probe(search, position) == (direction > 0) || search->finished)
            return position;
    }
}

static value range_bsearch(value self, int argc, const value *argv)
{
    value begin = range_begin(self);
    value end = range_end(self);
    struct search search = {.over_floats = is_float(begin) || is_float(end), .found = VALUE_NIL};
    bool over_integers = (is_integer(begin) && (is_integer(end) || is_nil(end))) || (is_nil(begin) && is_integer(end));
    if (!search.over_floats && !over_integers)
        error_raise(error_type, "can't do binary search for %T", begin);
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    if (search.over_floats) {
        begin = ordinal_of(is_nil(begin) ? -INFINITY : float_value(conversion_to_float(begin)));
        end = ordinal_of(is_nil(end) ? INFINITY : float_value(conversion_to_float(end)));
    } else if (is_nil(end)) {
        return bisect(&search, begin, find_far_end(&search, begin, 1), false);
    } else if (is_nil(begin)) {
        begin = find_far_end(&search, end, -1);
    }
    return bisect(&search, begin, end, range_is_exclusive(self));
}

static const struct builtin methods[] = {{"bsearch", range_bsearch, 0, 0, 0}, {0}};

void range_search_initialize(void)
{
    define_methods(class_range, methods);
}
