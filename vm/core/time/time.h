/* Times, for the other builtins. Seconds count from the Unix epoch and leave out leap seconds, unless
 * TZ names a zone that has them. */
#ifndef PRONG_VM_CORE_TIME_TIME_H
#define PRONG_VM_CORE_TIME_TIME_H

#include <time.h>

#include "vm/object/value.h"

bool is_time(value object);
/* A Time in the local zone. */
value time_from_timespec(struct timespec moment);
/* Takes a Time or a number of seconds. */
struct timespec time_to_timespec(value object);
/* Call it when TZ may have changed. */
void time_follow_environment(void);

#endif
