/* The layout of a Time, for the files of this folder. Its instant never changes once set. Its view, which is the
 * wall clock and the zone's details, is worked out on first use, and even in a frozen Time. */
#ifndef PRONG_VM_CORE_TIME_INTERNAL_H
#define PRONG_VM_CORE_TIME_INTERNAL_H

#include "vm/core/runtime.h"
#include "vm/core/time/calendar.h"
#include "vm/core/time/time.h"

/* Keeps every count of seconds a fixnum, and the sum of any two a long. It allows years of eleven digits. */
#define TIME_FARTHEST_SECOND FIXNUM_MAX
#define TIME_FARTHEST_YEAR 99999999999L

struct time {
    struct native native;
    struct instant instant;
    struct zone zone;
    struct civil_time civil;
    bool has_view;
    bool is_daylight_saving;
};

/* time.c */

/* The struct of an initialised Time, or a TypeError. */
struct time *time_get(value object);
/* The same, with its view worked out. */
struct time *time_view(value object);
value time_allocate(value klass);
/* `zone.offset` must be right unless the zone is local. */
void time_set(value object, struct instant instant, struct zone zone);

/* instant.c. An exact number is an Integer or a Rational. */

value instant_exact_number(value object);
int instant_compare(struct instant left, struct instant right);
value instant_subsecond(struct instant instant);
value instant_to_exact(struct instant instant);
double instant_to_double(struct instant instant);
struct instant instant_now(void);

/* zone.c */

value zone_exact_offset(struct zone zone);
/* The timezone object that the class has for the name, or nil. */
value zone_find(value klass, value name);
/* Fills in the offset and name of a local zone at that second, and returns whether it is daylight saving time. */
bool zone_look_up_local(struct zone *zone, long seconds);
/* The zone, with the offset that its timezone object has at that second. */
struct zone zone_at(struct zone zone, long seconds);
/* What the zone's clocks show at that instant. */
struct civil_time zone_wall_clock(struct zone zone, struct instant instant);
value zone_abbreviation(value time);
bool zone_is_daylight_saving(value time);

/* Each defines the methods and primitives of one file. */
void time_arithmetic_define(void);
void time_construction_define(void);
void time_marshal_define(void);
void time_text_define(void);
void time_zone_define(void);

#endif
