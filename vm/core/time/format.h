/* strftime, for Time and for Date. It does not depend on the locale. */
#ifndef PRONG_VM_CORE_TIME_FORMAT_H
#define PRONG_VM_CORE_TIME_FORMAT_H

#include "vm/core/time/internal.h"

struct format_subject {
    struct civil_time civil;
    struct instant instant;
    int offset;
    bool is_utc;
    /* nil for a Date, which has %Q and %+ too, and whose %Z is its offset. */
    value time;
};

/* `pattern` is converted by to_str, and gives the result its encoding. */
value time_format(const struct format_subject *subject, value pattern);
void time_format_append(value output, const struct format_subject *subject, const char *pattern);
/* That many digits of the part of a second, truncated. */
void time_format_decimals(value output, struct instant instant, long count);

#endif
