/* The server's time. Every deadline is monotonic, so a jump of the wall clock changes nothing. */
#ifndef SERVER_MONOTONIC_H
#define SERVER_MONOTONIC_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define MICROSECOND_NS UINT64_C(1000)
#define MILLISECOND_NS (1000 * MICROSECOND_NS)
#define SECOND_NS (1000 * MILLISECOND_NS)

static inline struct timespec monotonic_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND_NS), (long)(nanoseconds % SECOND_NS)};
}

static inline struct timeval monotonic_timeval(uint64_t nanoseconds)
{
    return (struct timeval){(time_t)(nanoseconds / SECOND_NS), (long)(nanoseconds % SECOND_NS / MICROSECOND_NS)};
}

static inline uint64_t monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static inline double monotonic_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / (double)SECOND_NS;
}

#endif
