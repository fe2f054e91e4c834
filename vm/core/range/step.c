/* Stepping, for Numeric#step, Range#step and Enumerator::ArithmeticSequence. An end of nil is never reached. */
#include <float.h>

#include "vm/core/numeric/numeric.h"
#include "vm/core/range/internal.h"
#include "vm/core/runtime.h"

struct float_steps {
    double begin;
    double end;
    double step;
    bool exclusive;
};

static bool involves_floats(value begin, value end, value step)
{
    return is_float(begin) || is_float(end) || is_float(step);
}

static struct float_steps float_steps_of(value begin, value end, value step, bool exclusive)
{
    double unit = convert_to_double(step);
    return (struct float_steps){convert_to_double(begin),
                                is_nil(end) ? copysign(INFINITY, unit) : convert_to_double(end), unit, exclusive};
}

/* The quotient is allowed the rounding error of its operands, so that 1.0.step(2.0, 0.1) reaches 2.0. */
static double count_float_steps(struct float_steps steps)
{
    if (steps.step == 0)
        return INFINITY;
    if (isinf(steps.step))
        return steps.step > 0 ? steps.begin <= steps.end : steps.begin >= steps.end;
    double count = (steps.end - steps.begin) / steps.step;
    double error =
        (fabs(steps.begin) + fabs(steps.end) + fabs(steps.end - steps.begin)) / fabs(steps.step) * DBL_EPSILON;
    error = fmin(error, 0.5);
    if (count < 0 || (count == 0 && steps.exclusive))
        return 0;
    if (!steps.exclusive)
        return floor(count + error) + 1;
    count = count < 1 ? 1 : floor(count - error) + 1;
    double next = count * steps.step + steps.begin;
    return count + (steps.step > 0 ? next < steps.end : next > steps.end);
}

static void step_floats(struct float_steps steps)
{
    double count = count_float_steps(steps);
    for (long index = 0; (double)index < count; index++) {
        double item = isinf(steps.step) ? steps.begin : (double)index * steps.step + steps.begin;
        bool overshot = steps.step > 0 ? item > steps.end : steps.step < 0 && item < steps.end;
        yield_value(float_new(overshot && !steps.exclusive ? steps.end : item));
    }
}

value range_step_count(value begin, value end, value step, bool exclusive)
{
    if (is_nil(end) || numeric_is_zero(step))
        return float_new(INFINITY);
    if (involves_floats(begin, end, step)) {
        double count = count_float_steps(float_steps_of(begin, end, step, exclusive));
        return isinf(count) ? float_new(count) : integer_from_double(count);
    }
    value steps = CALL(CALL(end, "-", begin), "div", step);
    if (numeric_is_negative(steps))
        return fixnum(0);
    if (exclusive && values_equal(CALL(begin, "+", CALL(steps, "*", step)), end))
        return steps;
    return CALL(steps, "+", fixnum(1));
}

/* Yields while the items are on the `side` of the end that they started on. */
static void step_by_adding(value range, value step, int side)
{
    for (value item = range_begin(range);; item = CALL(item, "+", step)) {
        int order = is_nil(range_end(range)) ? side : range_order(item, range_end(range));
        if (order == 0 && !range_is_exclusive(range))
            yield_value(item);
        if (order != side)
            return;
        yield_value(item);
    }
}

static value range_step_floats(value self, int argc, const value *argv)
{
    if (!involves_floats(argv[0], argv[1], argv[2]))
        return VALUE_FALSE;
    step_floats(float_steps_of(argv[0], argv[1], argv[2], is_truthy(argv[3])));
    return VALUE_TRUE;
}

static value range_step_count_primitive(value self, int argc, const value *argv)
{
    return range_step_count(argv[0], argv[1], argv[2], is_truthy(argv[3]));
}

/* For ends such as Times. A step that leads away from the end gives nothing. */
static value range_step_objects(value self, int argc, const value *argv)
{
    value begin = range_begin(self);
    int side = is_nil(range_end(self)) ? -1 : range_order(begin, range_end(self));
    if (side == 0 && !range_is_exclusive(self))
        yield_value(begin);
    else if (is_nil(range_end(self)) || (abs(side) == 1 && range_order(begin, CALL(begin, "+", argv[0])) == side))
        step_by_adding(self, argv[0], side);
    return self;
}

static value range_arithmetic_sequence(value self, int argc, const value *argv)
{
    return object_new(constant_get(class_enumerator, SYM("ArithmeticSequence"), CONSTANT_OWN), argc, argv);
}

static const struct builtin primitives[] = {
    {"range_step_floats", range_step_floats, 4, 4, 0},
    {"range_step_count", range_step_count_primitive, 4, 4, 0},
    {"range_step_objects", range_step_objects, 1, 1, 0},
    {"range_arithmetic_sequence", range_arithmetic_sequence, 2, 2, 0},
    {0},
};

void range_step_initialize(void)
{
    define_primitives(primitives);
}
