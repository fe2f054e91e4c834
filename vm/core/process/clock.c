/* Clocks, and the time that processes have used. */
#include <sys/resource.h>
#include <time.h>

#include "vm/core/process/internal.h"
#include "vm/core/process/process.h"

enum {
    THOUSAND = 1000,
    MILLION = 1000000,
    BILLION = 1000000000,
};

static const struct named_number clocks[] = {
    {"CLOCK_REALTIME", CLOCK_REALTIME},
    {"CLOCK_MONOTONIC", CLOCK_MONOTONIC},
    {"CLOCK_PROCESS_CPUTIME_ID", CLOCK_PROCESS_CPUTIME_ID},
    {"CLOCK_THREAD_CPUTIME_ID", CLOCK_THREAD_CPUTIME_ID},
    {"CLOCK_MONOTONIC_RAW", CLOCK_MONOTONIC_RAW},
    {"CLOCK_REALTIME_COARSE", CLOCK_REALTIME_COARSE},
    {"CLOCK_MONOTONIC_COARSE", CLOCK_MONOTONIC_COARSE},
    {"CLOCK_BOOTTIME", CLOCK_BOOTTIME},
    {"CLOCK_REALTIME_ALARM", CLOCK_REALTIME_ALARM},
    {"CLOCK_BOOTTIME_ALARM", CLOCK_BOOTTIME_ALARM},
    {"CLOCK_TAI", CLOCK_TAI},
    {0},
};

/* Ruby's names for clocks that it makes from older calls. Here each is the true clock at that call's resolution. */
static const struct {
    const char *name;
    clockid_t id;
    long resolution;
} emulated_clocks[] = {
    {"GETTIMEOFDAY_BASED_CLOCK_REALTIME", CLOCK_REALTIME, THOUSAND},
    {"TIME_BASED_CLOCK_REALTIME", CLOCK_REALTIME, BILLION},
    {"TIMES_BASED_CLOCK_MONOTONIC", CLOCK_MONOTONIC, 10 * MILLION},
    {"GETRUSAGE_BASED_CLOCK_PROCESS_CPUTIME_ID", CLOCK_PROCESS_CPUTIME_ID, THOUSAND},
    {"TIMES_BASED_CLOCK_PROCESS_CPUTIME_ID", CLOCK_PROCESS_CPUTIME_ID, 10 * MILLION},
    {"CLOCK_BASED_CLOCK_PROCESS_CPUTIME_ID", CLOCK_PROCESS_CPUTIME_ID, THOUSAND},
};

/* Sets `*resolution` only for an emulated clock. */
static clockid_t clock_from_value(value clock, long *resolution)
{
    if (LIKELY(!is_symbol(clock)))
        return is_fixnum(clock) && labs(fixnum_value(clock)) <= INT_MAX ? (clockid_t)fixnum_value(clock)
                                                                        : convert_to_int(clock);
    for (const struct named_number *row = clocks; row->name; row++) {
        if (strcmp(row->name, symbol_text(clock)) == 0)
            return (clockid_t)row->number;
    }
    for (size_t i = 0; i < COUNT_OF(emulated_clocks); i++) {
        if (strcmp(emulated_clocks[i].name, symbol_text(clock)) == 0) {
            *resolution = emulated_clocks[i].resolution;
            return emulated_clocks[i].id;
        }
    }
    error_raise_errno(EINVAL, "clock_gettime(%I)", clock);
}

static value in_unit(struct timespec time, value unit)
{
    long nanoseconds = time.tv_sec * BILLION + time.tv_nsec;
    if (is_nil(unit) || unit == SYM("float_second"))
        return float_new((double)nanoseconds / BILLION);
    if (unit == SYM("nanosecond"))
        return integer_from_long(nanoseconds);
    if (unit == SYM("microsecond"))
        return fixnum(nanoseconds / THOUSAND);
    if (unit == SYM("millisecond"))
        return fixnum(nanoseconds / MILLION);
    if (unit == SYM("second"))
        return fixnum(time.tv_sec);
    if (unit == SYM("float_millisecond"))
        return float_new((double)nanoseconds / MILLION);
    if (unit == SYM("float_microsecond"))
        return float_new((double)nanoseconds / THOUSAND);
    error_raise(error_argument, "unexpected unit: %V", unit);
}

static value process_clock_time(value self, int argc, const value *argv)
{
    long resolution = 0;
    struct timespec time;
    if (UNLIKELY(clock_gettime(clock_from_value(argv[0], &resolution), &time) < 0))
        error_raise_errno(errno, "clock_gettime(%I)", argv[0]);
    if (UNLIKELY(resolution))
        time.tv_nsec -= time.tv_nsec % resolution;
    return in_unit(time, argc > 1 ? argv[1] : VALUE_NIL);
}

static value process_clock_resolution(value self, int argc, const value *argv)
{
    long resolution = 0;
    struct timespec time;
    if (clock_getres(clock_from_value(argv[0], &resolution), &time) < 0)
        error_raise_errno(errno, "clock_getres(%I)", argv[0]);
    if (resolution)
        time = (struct timespec){resolution / BILLION, resolution % BILLION};
    if (argc > 1 && argv[1] == SYM("hertz"))
        return float_new(1 / float_value(in_unit(time, VALUE_NIL)));
    return in_unit(time, argc > 1 ? argv[1] : VALUE_NIL);
}

static value seconds(struct timeval time)
{
    return float_new((double)time.tv_sec + (double)time.tv_usec / MILLION);
}

static value process_times(value self, int argc, const value *argv)
{
    struct rusage own;
    struct rusage children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return CALL(constant_get(module_process, SYM("Tms"), CONSTANT_OWN), "new", seconds(own.ru_utime),
                seconds(own.ru_stime), seconds(children.ru_utime), seconds(children.ru_stime));
}

static const struct builtin functions[] = {
    {"clock_gettime", process_clock_time, 1, 2, 0},
    {"clock_getres", process_clock_resolution, 1, 2, 0},
    {"times", process_times, 0, 0, 0},
    {0},
};

void process_define_clock(void)
{
    define_module_functions(module_process, functions);
    process_define_constants(module_process, clocks);
}
