/* A Range as indexes. */
#ifndef PRONG_VM_CAPI_RANGE_H
#define PRONG_VM_CAPI_RANGE_H

#include "vm/capi/internal.h"

enum range_mode {
    RANGE_CLIPPED_OR_NIL,
    RANGE_UNCLIPPED, /* Raises RangeError only if it starts before the beginning. */
    RANGE_CLIPPED,   /* Raises if it starts outside. */
};

/* True, false for an object that is nothing like a Range, or nil. */
value rb_range_beg_len(value range, long *start, long *count, long length, int mode);

#endif
