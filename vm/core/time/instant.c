/* Exact arithmetic on points and spans of time. Whole nanoseconds need no allocation. */
#include <math.h>

#include "vm/core/time/internal.h"

static bool is_exact(value number)
{
    return is_integer(number) || class_of(number) == class_rational;
}

static value simplified(value exact)
{
    return is_integer(exact) || CALL(exact, "denominator") != fixnum(1) ? exact : CALL(exact, "numerator");
}

value instant_exact_number(value object)
{
    if (is_exact(object))
        return simplified(object);
    if (!is_nil(object) && !is_string(object)) {
        /* Having to_int as well is what tells a number from a Time or a String. */
        value exact = call_if_responds(object, SYM("to_r"), ARGUMENTS());
        if (is_undefined(exact))
            exact = try_convert_to_integer(object);
        else if (!responds_to(object, SYM("to_int"), false))
            exact = VALUE_NIL;
        if (is_exact(exact))
            return simplified(exact);
    }
    error_raise(error_type, "can't convert %T into an exact number", object);
}

static _Noreturn void raise_out_of_range(void)
{
    error_raise(error_range, "time is too far from the present: years have at most 11 digits");
}

static struct instant from_units(long units, long units_per_second)
{
    long nanoseconds = floor_modulo(units, units_per_second) * (NANOSECONDS_PER_SECOND / units_per_second);
    return (struct instant){floor_divide(units, units_per_second), nanoseconds, fixnum(0)};
}

/* Halves, quarters and so on down to this part of a second are whole numbers of nanoseconds. */
enum {
    FINEST_BINARY_FRACTION = 512
};

struct instant instant_from_number(value number, long units_per_second)
{
    if (is_fixnum(number))
        return from_units(fixnum_value(number), units_per_second);
    if (is_float(number) && units_per_second == 1) {
        double parts = float_value(number) * FINEST_BINARY_FRACTION;
        if (fabs(parts) < (double)FIXNUM_MAX && parts == floor(parts))
            return from_units((long)parts, FINEST_BINARY_FRACTION);
    }
    value exact = instant_exact_number(number);
    value denominator = CALL(exact, "denominator");
    value scaled = integer_multiply(CALL(exact, "numerator"), fixnum(NANOSECONDS_PER_SECOND / units_per_second));
    value nanoseconds = integer_divide(scaled, denominator);
    value rest = integer_modulo(scaled, denominator);
    value seconds = integer_divide(nanoseconds, fixnum(NANOSECONDS_PER_SECOND));
    if (!is_fixnum(seconds))
        raise_out_of_range();
    return (struct instant){fixnum_value(seconds),
                            fixnum_value(integer_modulo(nanoseconds, fixnum(NANOSECONDS_PER_SECOND))),
                            rest == fixnum(0) ? rest : rational_new(rest, denominator)};
}

struct instant instant_add(struct instant left, struct instant right, int sign)
{
    long nanoseconds = left.nanoseconds + sign * right.nanoseconds;
    value finer = left.finer;
    if (right.finer != fixnum(0)) {
        finer = sign > 0 ? CALL(finer, "+", right.finer) : CALL(finer, "-", right.finer);
        value carry = CALL(finer, "floor");
        finer = simplified(CALL(finer, "-", carry));
        nanoseconds += convert_to_long(carry);
    }
    long seconds = left.seconds + sign * right.seconds + floor_divide(nanoseconds, NANOSECONDS_PER_SECOND);
    if (seconds > TIME_FARTHEST_SECOND || seconds < -TIME_FARTHEST_SECOND)
        raise_out_of_range();
    return (struct instant){seconds, floor_modulo(nanoseconds, NANOSECONDS_PER_SECOND), finer};
}

int instant_compare(struct instant left, struct instant right)
{
    if (left.seconds != right.seconds)
        return left.seconds < right.seconds ? -1 : 1;
    if (left.nanoseconds != right.nanoseconds)
        return left.nanoseconds < right.nanoseconds ? -1 : 1;
    return left.finer == right.finer ? 0 : values_compare(left.finer, right.finer);
}

value instant_to_exact(struct instant instant)
{
    if (instant.nanoseconds == 0 && instant.finer == fixnum(0))
        return fixnum(instant.seconds);
    value whole = integer_multiply(fixnum(instant.seconds), fixnum(NANOSECONDS_PER_SECOND));
    whole = integer_add(whole, fixnum(instant.nanoseconds));
    if (instant.finer == fixnum(0))
        return rational_new(whole, fixnum(NANOSECONDS_PER_SECOND));
    return CALL(CALL(instant.finer, "+", whole), "/", fixnum(NANOSECONDS_PER_SECOND));
}

value instant_subsecond(struct instant instant)
{
    instant.seconds = 0;
    return instant_to_exact(instant);
}

double instant_to_double(struct instant instant)
{
    long nanoseconds;
    if (instant.nanoseconds == 0 && instant.finer == fixnum(0))
        return (double)instant.seconds;
    if (instant.finer != fixnum(0) || __builtin_mul_overflow(instant.seconds, NANOSECONDS_PER_SECOND, &nanoseconds))
        return convert_to_double(instant_to_exact(instant));
    /* A long double holds any count of nanoseconds exactly. */
    return (double)(((long double)nanoseconds + instant.nanoseconds) / NANOSECONDS_PER_SECOND);
}

struct instant instant_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (struct instant){now.tv_sec, now.tv_nsec, fixnum(0)};
}
