/* Years are counted from 1 March here, so that the leap day comes last and the months' lengths follow a formula. */
#include "vm/core/time/calendar.h"

enum {
    DAYS_FROM_YEAR_ZERO_TO_EPOCH = 719468,
    EPOCH_WEEKDAY = 4,
};

const char *const *calendar_month_names(void)
{
    static const char *const names[] = {"January", "February", "March",     "April",   "May",      "June",
                                        "July",    "August",   "September", "October", "November", "December"};
    return names;
}

const char *const *calendar_weekday_names(void)
{
    static const char *const names[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
    return names;
}

static int days_in_year(long year)
{
    return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static long days_since_epoch(long year, int month, int day)
{
    year -= month <= 2;
    long era = floor_divide(year, 400);
    long year_of_era = year - era * 400;
    long day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    long day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    return era * DAYS_PER_ERA + day_of_era - DAYS_FROM_YEAR_ZERO_TO_EPOCH;
}

struct civil_time calendar_from_seconds(long seconds)
{
    long days = floor_divide(seconds, SECONDS_PER_DAY);
    long second_of_day = seconds - days * SECONDS_PER_DAY;
    long era = floor_divide(days + DAYS_FROM_YEAR_ZERO_TO_EPOCH, DAYS_PER_ERA);
    long day_of_era = days + DAYS_FROM_YEAR_ZERO_TO_EPOCH - era * DAYS_PER_ERA;
    long year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
    long day_of_year = day_of_era - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
    long months_from_march = (5 * day_of_year + 2) / 153;
    long year = era * 400 + year_of_era + (months_from_march >= 10);
    return (struct civil_time){
        .year = year,
        .month = (short)((months_from_march + 2) % 12 + 1),
        .day = (short)(day_of_year - (153 * months_from_march + 2) / 5 + 1),
        .hour = (short)(second_of_day / SECONDS_PER_HOUR),
        .minute = (short)(second_of_day / SECONDS_PER_MINUTE % 60),
        .second = (short)(second_of_day % SECONDS_PER_MINUTE),
        .weekday = (short)floor_modulo(days + EPOCH_WEEKDAY, 7),
        .year_day = (short)(days - days_since_epoch(year, 1, 1) + 1),
    };
}

long calendar_to_seconds(struct civil_time civil)
{
    return days_since_epoch(civil.year, civil.month, civil.day) * SECONDS_PER_DAY + civil.hour * SECONDS_PER_HOUR +
           civil.minute * SECONDS_PER_MINUTE + civil.second;
}

int calendar_iso_week(const struct civil_time *civil, long *year)
{
    /* A week belongs to the year of its Thursday. */
    int thursday = civil->year_day - (civil->weekday + 6) % 7 + 3;
    *year = civil->year;
    if (thursday < 1)
        thursday += days_in_year(--*year);
    else if (thursday > days_in_year(*year))
        thursday -= days_in_year((*year)++);
    return (thursday + 6) / 7;
}
