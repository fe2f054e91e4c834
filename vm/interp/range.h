/* Making a Range, and using one as indexes. Both may call Ruby code. The layout is in vm/data/object.h. */
#ifndef PRONG_VM_INTERP_RANGE_H
#define PRONG_VM_INTERP_RANGE_H

#include "vm/data/object.h"

static inline value range_begin(value range)
{
    return range_of(range)->begin;
}

static inline value range_end(value range)
{
    return range_of(range)->end;
}

static inline bool range_is_exclusive(value range)
{
    return is_truthy(range_of(range)->exclusive);
}

value range_new(value begin, value end, bool exclusive);
value range_allocate(value klass);
/* Raises ArgumentError unless they can be compared. */
void range_check_ends(value begin, value end);

/* Resolves a Range against a sequence of `length`, clipped to it. False if it starts outside. */
bool range_resolve(value range, long length, long *start, long *count);
/* For assignment: not clipped, and raises RangeError if it starts before the beginning. */
void range_resolve_unclipped(value range, long length, long *start, long *count);

#endif
