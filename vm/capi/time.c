/* Times and intervals. */
#include <sys/time.h>

#include "vm/capi/internal.h"
#include "vm/core/time/time.h"

enum {
    /* What rb_time_timespec_new takes in place of an offset. */
    OFFSET_OF_LOCAL_ZONE = INT_MAX,
    OFFSET_OF_UTC = INT_MAX - 1,
    NANOSECONDS_IN_MICROSECOND = 1000,
};

/* `units` may be negative, or come to more than a second. */
static struct instant instant_of(time_t seconds, long units, long units_per_second)
{
    return instant_add(instant_from_number(integer_from_long(seconds), 1),
                       instant_from_number(integer_from_long(units), units_per_second), 1);
}

CAPI value rb_time_new(time_t seconds, long microseconds)
{
    long per_second = NANOSECONDS_PER_SECOND / NANOSECONDS_IN_MICROSECOND;
    return time_new(class_time, instant_of(seconds, microseconds, per_second), LOCAL_ZONE);
}

CAPI value rb_time_nano_new(time_t seconds, long nanoseconds)
{
    return time_new(class_time, instant_of(seconds, nanoseconds, NANOSECONDS_PER_SECOND), LOCAL_ZONE);
}

CAPI value rb_time_timespec_new(const struct timespec *moment, int offset)
{
    struct zone zone = offset == OFFSET_OF_UTC ? UTC_ZONE : LOCAL_ZONE;
    if (offset > -SECONDS_PER_DAY && offset < SECONDS_PER_DAY)
        zone = zone_from_offset(fixnum(offset));
    else if (offset != OFFSET_OF_UTC && offset != OFFSET_OF_LOCAL_ZONE)
        error_raise(error_argument, "utc_offset out of range");
    return time_new(class_time, instant_of(moment->tv_sec, moment->tv_nsec, NANOSECONDS_PER_SECOND), zone);
}

CAPI value rb_time_num_new(value seconds, value offset)
{
    struct instant instant = instant_from_number(seconds, 1);
    return time_new(class_time, instant, is_nil(offset) ? LOCAL_ZONE : zone_from_argument(class_time, offset));
}

CAPI void rb_timespec_now(struct timespec *now)
{
    clock_gettime(CLOCK_REALTIME, now);
}

CAPI value rb_time_utc_offset(value time)
{
    return BUILTIN(time, "utc_offset");
}

static struct timespec timespec_from_double(double seconds)
{
    if (!(fabs(seconds) < 0x1p63))
        error_raise(error_range, "%f out of Time range", seconds);
    double whole;
    long nanoseconds = lround(modf(seconds, &whole) * NANOSECONDS_PER_SECOND);
    return (struct timespec){(time_t)whole + floor_divide(nanoseconds, NANOSECONDS_PER_SECOND),
                             floor_modulo(nanoseconds, NANOSECONDS_PER_SECOND)};
}

static struct timespec timespec_from_number(value number, const char *purpose)
{
    if (is_integer(number))
        return (struct timespec){convert_to_long(number), 0};
    if (is_float(number))
        return timespec_from_double(float_value(number));
    value parts = call_if_responds(number, SYM("divmod"), ARGUMENTS(fixnum(1)));
    parts = is_undefined(parts) ? VALUE_NIL : try_convert_to_array(parts);
    if (is_nil(parts))
        error_raise(error_type, "can't convert %T into %s", number, purpose);
    time_t seconds = convert_to_long(array_at(parts, 0));
    return (struct timespec){seconds, convert_to_long(CALL(array_at(parts, 1), "*", fixnum(NANOSECONDS_PER_SECOND)))};
}

CAPI struct timespec rb_time_timespec(value time)
{
    return is_time(time) ? time_to_timespec(time) : timespec_from_number(time, "time");
}

CAPI struct timespec rb_time_timespec_interval(value seconds)
{
    struct timespec interval = timespec_from_number(seconds, "time interval");
    if (interval.tv_sec < 0)
        error_raise(error_argument, "time interval must not be negative");
    return interval;
}

static struct timeval timeval_of(struct timespec moment)
{
    return (struct timeval){moment.tv_sec, moment.tv_nsec / NANOSECONDS_IN_MICROSECOND};
}

CAPI struct timeval rb_time_timeval(value time)
{
    return timeval_of(rb_time_timespec(time));
}

CAPI struct timeval rb_time_interval(value seconds)
{
    return timeval_of(rb_time_timespec_interval(seconds));
}
