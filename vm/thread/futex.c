/* The clock, and sleeping on a word. */
#include <linux/futex.h>
#include <math.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "vm/thread/internal.h"

/* A longer wait, some 30 years, has no deadline. */
#define LONGEST_INTERVAL_SECONDS 1e9

uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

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

void futex_wait(atomic_uint *word, unsigned expected, uint64_t deadline)
{
    struct timespec until = {(time_t)(deadline / NANOSECONDS_PER_SECOND), (long)(deadline % NANOSECONDS_PER_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == NO_DEADLINE ? NULL : &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
