/* Adding to, comparing and rounding Times. */
#include "vm/core/time/internal.h"

static value in_same_zone(value time, struct instant instant)
{
    return time_new(class_time, instant, time_get(time)->zone);
}

static value time_plus(value self, int argc, const value *argv)
{
    if (is_time(argv[0]))
        error_raise(error_type, "time + time?");
    return in_same_zone(self, instant_add(time_get(self)->instant, instant_from_number(argv[0], 1), 1));
}

static value time_minus(value self, int argc, const value *argv)
{
    if (is_time(argv[0]))
        return float_new(instant_to_double(instant_add(time_get(self)->instant, time_get(argv[0])->instant, -1)));
    return in_same_zone(self, instant_add(time_get(self)->instant, instant_from_number(argv[0], 1), -1));
}

static value time_compare(value self, int argc, const value *argv)
{
    if (is_time(argv[0]))
        return fixnum(instant_compare(time_get(self)->instant, time_get(argv[0])->instant));
    return values_compare_inversely(self, argv[0]);
}

static value time_eql(value self, int argc, const value *argv)
{
    return boolean(is_time(argv[0]) && instant_compare(time_get(self)->instant, time_get(argv[0])->instant) == 0);
}

static value time_hash(value self, int argc, const value *argv)
{
    struct instant instant = time_get(self)->instant;
    return hash_code_to_integer(keyed_hash_combine((uint64_t)instant.seconds, (uint64_t)instant.nanoseconds));
}

/* `method` rounds the exact part of a second, which is never negative, to a number of digits. */
static value rounded(value time, value method, int argc, const value *argv)
{
    struct instant instant = time_get(time)->instant;
    value digits = argc == 0 || is_nil(argv[0]) ? fixnum(0) : convert_to_integer(argv[0]);
    if (integer_compare(digits, fixnum(0)) < 0)
        error_raise(error_argument, "negative ndigits given");
    value part = call_method(instant_subsecond(instant), method, ARGUMENTS(digits));
    struct instant whole = {instant.seconds, 0, fixnum(0)};
    return in_same_zone(time, instant_add(whole, instant_from_number(part, 1), 1));
}

static value time_round(value self, int argc, const value *argv)
{
    return rounded(self, SYM("round"), argc, argv);
}

static value time_floor(value self, int argc, const value *argv)
{
    return rounded(self, SYM("floor"), argc, argv);
}

static value time_ceil(value self, int argc, const value *argv)
{
    return rounded(self, SYM("ceil"), argc, argv);
}

static const struct builtin methods[] = {
    {"+", time_plus, 1, 1, 0},      {"-", time_minus, 1, 1, 0},   {"<=>", time_compare, 1, 1, 0},
    {"eql?", time_eql, 1, 1, 0},    {"hash", time_hash, 0, 0, 0}, {"round", time_round, 0, 1, 0},
    {"floor", time_floor, 0, 1, 0}, {"ceil", time_ceil, 0, 1, 0}, {0},
};

void time_arithmetic_define(void)
{
    define_methods(class_time, methods);
}
