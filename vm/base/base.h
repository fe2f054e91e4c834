/* What all of the VM uses: the C library's basic headers, branch hints, and the abort. */
#ifndef PRONG_VM_BASE_BASE_H
#define PRONG_VM_BASE_BASE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Aborts on a broken invariant. */
_Noreturn void vm_panic(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline long smaller_of(long left, long right)
{
    return left < right ? left : right;
}

#endif
