/* Warnings, which go through Warning.warn and so may run Ruby code. warn_always, warn_deprecated and warn_at are in
 * vm/data/upcalls.h. */
#ifndef PRONG_VM_INTERP_WARNING_H
#define PRONG_VM_INTERP_WARNING_H

#include "vm/data/value.h"

enum warning_category {
    WARNING_DEPRECATED,
    WARNING_EXPERIMENTAL,
    WARNING_PERFORMANCE,
    WARNING_STRICT_UNUSED_BLOCK,
    WARNING_CATEGORY_COUNT
};

struct warning_switches {
    value verbose;                        /* $VERBOSE */
    value debug;                          /* $DEBUG */
    bool enabled[WARNING_CATEGORY_COUNT]; /* Warning[] */
};

struct warning_switches *warning_switches(void);
/* Calls Warning.warn, whatever the switches say. `category` is a Symbol or nil. */
void warning_emit(value message, value category);
/* Prints only while $VERBOSE is true. */
void warn_verbose(const char *format, ...);

#endif
