/* Reading an extension's file before it is loaded, to learn whether it can run. */
#ifndef PRONG_VM_CAPI_BINARY_H
#define PRONG_VM_CAPI_BINARY_H

#include "vm/data/value.h"

struct binary_report {
    value refusal;       /* A String that says why it cannot be loaded, or nil. */
    value unimplemented; /* An Array of the names that it imports and that would raise. */
};

struct binary_report binary_examine(value path);

#endif
