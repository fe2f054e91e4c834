/* Times, for the other builtins. Seconds count from the Unix epoch and leave out leap seconds, unless
 * TZ names a zone that has them. */
#ifndef PRONG_VM_CORE_TIME_TIME_H
#define PRONG_VM_CORE_TIME_TIME_H

#include <time.h>

#include "vm/core/time/calendar.h"
#include "vm/data/value.h"

struct instant {
    long seconds;
    long nanoseconds; /* 0 ... 1e9 */
    value finer;      /* A Rational part of a nanosecond, below one, or the fixnum 0. */
};

enum zone_kind {
    ZONE_UNSET, /* Allocated, and not initialised. */
    ZONE_LOCAL,
    ZONE_UTC,
    ZONE_FIXED,
    ZONE_FRACTIONAL, /* Fixed, and not whole seconds. `name` is the exact offset, and `offset` that rounded. */
    ZONE_OBJECT,
};

struct zone {
    enum zone_kind kind;
    int offset; /* Of a local zone or a timezone object, valid with the view. */
    value name; /* A frozen String, the timezone object, or nil. */
};

#define UTC_ZONE ((struct zone){ZONE_UTC, 0, VALUE_NIL})
#define LOCAL_ZONE ((struct zone){ZONE_LOCAL, 0, VALUE_NIL})

void time_initialize(void);
bool is_time(value object);
/* A Time in the local zone. */
value time_from_timespec(struct timespec moment);
/* Takes a Time or a number of seconds. */
struct timespec time_to_timespec(value object);
/* Call it when TZ may have changed. */
void time_follow_environment(void);
/* A Time of that class. It works out the offset of a timezone object. */
value time_new(value klass, struct instant instant, struct zone zone);

/* `number` counts units of which that many make a second, and is first made an Integer or a Rational. */
struct instant instant_from_number(value number, long units_per_second);

/* The instant at which the zone's clocks show `wall` and the part of a second in `fraction`. Where they do twice, the
 * second unless `prefers_earlier`. */
struct instant zone_resolve_wall_clock(struct zone *zone, struct civil_time wall, struct instant fraction,
                                       bool prefers_earlier);

/* `sign` is 1 or -1. */
struct instant instant_add(struct instant left, struct instant right, int sign);

/* Takes what the `in:` keyword does. `klass` may have a find_timezone for names that are not offsets. */
struct zone zone_from_argument(value klass, value argument);
/* Takes an Integer or a Rational. */
struct zone zone_from_offset(value seconds);

#endif
