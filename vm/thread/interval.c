/* From a Ruby time interval to a deadline. */
#include <math.h>

#include "vm/base/clock.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/number.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/thread/internal.h"

/* A longer wait, some 30 years, has no deadline. */
#define LONGEST_INTERVAL_SECONDS 1e9

static double interval_seconds(value interval)
{
    if (is_integer(interval) || is_float(interval))
        return convert_to_double(interval);
    value parts =
        is_string(interval) ? VALUE_UNDEFINED : call_if_responds(interval, SYM("divmod"), ARGUMENTS(fixnum(1)));
    if (!is_array(parts))
        error_raise(error_type, "can't convert %T into time interval", interval);
    return convert_to_double(array_at(parts, 0)) + convert_to_double(array_at(parts, 1));
}

uint64_t deadline_from_interval(value interval)
{
    if (is_nil(interval))
        return NO_DEADLINE;
    double seconds = interval_seconds(interval);
    if (isnan(seconds))
        error_raise(error_float_domain, "NaN");
    if (seconds < 0)
        error_raise(error_argument, "time interval must not be negative");
    return seconds > LONGEST_INTERVAL_SECONDS ? NO_DEADLINE
                                              : clock_now() + (uint64_t)(seconds * NANOSECONDS_PER_SECOND);
}
