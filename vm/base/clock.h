/* The monotonic clock. Times and deadlines are its nanoseconds. It needs no GVL. */
#ifndef PRONG_VM_BASE_CLOCK_H
#define PRONG_VM_BASE_CLOCK_H

#include <stdint.h>

#define NO_DEADLINE UINT64_MAX
#define NANOSECONDS_PER_SECOND 1000000000

uint64_t clock_now(void);

#endif
