/* The proleptic Gregorian calendar. It knows nothing of Ruby or of zones. */
#ifndef PRONG_VM_CORE_TIME_CALENDAR_H
#define PRONG_VM_CORE_TIME_CALENDAR_H

#include <stdbool.h>

enum {
    SECONDS_PER_MINUTE = 60,
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    /* The calendar repeats itself, weekdays included, every 400 years. */
    DAYS_PER_ERA = 146097,
};

/* What a clock and a calendar on the wall show. */
struct civil_time {
    long year;
    short month; /* From 1. */
    short day;
    short hour;
    short minute;
    short second;
    short weekday;  /* From 0, which is Sunday. */
    short year_day; /* From 1. */
};

static inline long floor_divide(long dividend, long divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline long floor_modulo(long dividend, long divisor)
{
    return (dividend % divisor + divisor) % divisor;
}

/* In English: twelve from January, and seven from Sunday. */
const char *const *calendar_month_names(void);
const char *const *calendar_weekday_names(void);
struct civil_time calendar_from_seconds(long seconds);
/* Ignores the weekday and the day of the year. A day past the end of its month runs on into the next. */
long calendar_to_seconds(struct civil_time civil);
/* The week by ISO 8601, and the year that it belongs to. */
int calendar_iso_week(const struct civil_time *civil, long *year);

#endif
