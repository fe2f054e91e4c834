/* Ranges of addresses, for a heap or a table that grows without moving. One thread uses them at a time.
 *
 * A range is not reserved with the kernel. It lies far from where the kernel puts anything, and only the part in use is
 * mapped, so only that part counts against `ulimit -v`, `ulimit -d` or strict overcommit. */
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

#endif
