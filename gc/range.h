/* Ranges of addresses, for a heap or a table that must grow without moving. Only one thread may use them at a time.
 *
 * The usual way is to reserve the whole range with the kernel, but a reservation counts against `ulimit -v`. So a
 * range is only a choice of addresses, far from where the kernel puts anything, and the part in use is mapped as it
 * grows. Only that part counts against `ulimit -v`, `ulimit -d` or strict overcommit. */
#ifndef PRONG_GC_RANGE_H
#define PRONG_GC_RANGE_H

#include <stdbool.h>
#include <stddef.h>

struct gc_range {
    char *start;
    size_t size;
    size_t mapped;
};

/* Returns its start. Ranges are whole MiB, and each follows the one claimed before it. */
void *gc_range_claim(struct gc_range *range, size_t size);

/* Makes the first bytes usable, and zero if they are new. False past the end, or if the system refuses. */
bool gc_range_extend(struct gc_range *range, size_t size);

/* Unmaps what lies past the first bytes. */
void gc_range_shrink(struct gc_range *range, size_t size);

/* Unmaps it all. The addresses can be claimed again if it was the last. */
void gc_range_release(struct gc_range *range);

/* Whether the address is in any range. */
bool gc_range_holds(const void *address);

#endif
