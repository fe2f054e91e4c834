/* Zones: the local one through libc, fixed offsets, and timezone objects such as TZInfo's. */
#include <ctype.h>

#include "vm/core/time/internal.h"

/* libc keeps a year in an int. Further out than this, it is asked about the same date in a nearer era. */
#define FARTHEST_LIBC_SECOND (1000L * DAYS_PER_ERA * SECONDS_PER_DAY)

static bool has_read_environment;
/* As in the right/ zones. CRuby then counts them in every Time, whatever its own zone. */
static bool counts_leap_seconds;

static struct tm local_fields(long seconds)
{
    struct tm fields = {.tm_zone = "UTC"};
    if (labs(seconds) > FARTHEST_LIBC_SECOND)
        seconds = seconds % (FARTHEST_LIBC_SECOND / 2) + (seconds < 0 ? -1 : 1) * (FARTHEST_LIBC_SECOND / 2);
    localtime_r(&(time_t){seconds}, &fields);
    return fields;
}

static struct civil_time civil_from_fields(struct tm fields)
{
    return (struct civil_time){
        .year = fields.tm_year + 1900L,
        .month = (short)(fields.tm_mon + 1),
        .day = (short)fields.tm_mday,
        .hour = (short)fields.tm_hour,
        .minute = (short)fields.tm_min,
        .second = (short)fields.tm_sec,
    };
}

/* How many came before that second. */
static long leap_seconds_before(long seconds)
{
    seconds = seconds < 0 ? 0 : seconds < FARTHEST_LIBC_SECOND ? seconds : FARTHEST_LIBC_SECOND;
    struct tm fields = local_fields(seconds);
    return seconds + fields.tm_gmtoff - calendar_to_seconds(civil_from_fields(fields));
}

/* tzset looks at the file system, so it is called only when TZ has changed. */
void time_follow_environment(void)
{
    static char *known;
    const char *current = getenv("TZ");
    if (has_read_environment && (current == known || (current && known && strcmp(current, known) == 0)))
        return;
    free(known);
    known = current ? strdup(current) : NULL;
    tzset();
    has_read_environment = true;
    counts_leap_seconds = leap_seconds_before(INT32_MAX) != 0;
}

static bool has_leap_seconds(void)
{
    if (UNLIKELY(!has_read_environment))
        time_follow_environment();
    return counts_leap_seconds;
}

bool zone_look_up_local(struct zone *zone, long seconds)
{
    time_follow_environment();
    struct tm fields = local_fields(seconds);
    zone->offset = (int)fields.tm_gmtoff;
    zone->name = string_intern(fields.tm_zone, (long)strlen(fields.tm_zone), ENCODING_US_ASCII);
    return fields.tm_isdst > 0;
}

/* A wall clock that was skipped is read with the offset from before the change. */
static long resolve_local(long wall, bool prefers_earlier)
{
    time_follow_environment();
    long before = local_fields(wall - SECONDS_PER_DAY).tm_gmtoff;
    long after = local_fields(wall + SECONDS_PER_DAY).tm_gmtoff;
    if (before == after || local_fields(wall - after).tm_gmtoff != after)
        return wall - before;
    return prefers_earlier && local_fields(wall - before).tm_gmtoff == before ? wall - before : wall - after;
}

static int checked_offset(long offset)
{
    if (offset <= -SECONDS_PER_DAY || offset >= SECONDS_PER_DAY)
        error_raise(error_argument, "utc_offset out of range");
    return (int)offset;
}

/* What a timezone object's answer shows on its clock, in seconds. */
static long wall_clock_of(value answer)
{
    if (is_time(answer))
        return time_get(answer)->instant.seconds + time_view(answer)->zone.offset;
    if (is_integer(answer) || !responds_to(answer, SYM("year"), false))
        return instant_from_number(CALL(answer, "to_i"), 1).seconds;
    value time = CALL(class_time, "utc", CALL(answer, "year"), CALL(answer, "mon"), CALL(answer, "mday"),
                      CALL(answer, "hour"), CALL(answer, "min"), CALL(answer, "sec"));
    return time_get(time)->instant.seconds;
}

static value utc_time_at(long seconds)
{
    return time_new(class_time, (struct instant){seconds, 0, fixnum(0)}, UTC_ZONE);
}

static value ask_timezone(value timezone, value method, long seconds)
{
    value answer = call_if_responds(timezone, method, ARGUMENTS(utc_time_at(seconds)));
    if (is_undefined(answer))
        error_raise(error_type, "can't convert %T into an exact number", timezone);
    return answer;
}

struct zone zone_at(struct zone zone, long seconds)
{
    if (zone.kind == ZONE_OBJECT)
        zone.offset = checked_offset(wall_clock_of(ask_timezone(zone.name, SYM("utc_to_local"), seconds)) - seconds);
    else if (zone.kind == ZONE_FIXED)
        zone.name = VALUE_NIL;
    return zone;
}

value zone_exact_offset(struct zone zone)
{
    return zone.kind == ZONE_FRACTIONAL ? zone.name : fixnum(zone.offset);
}

struct zone zone_from_offset(value seconds)
{
    value whole = is_fixnum(seconds) ? seconds : CALL(seconds, "truncate");
    int offset = checked_offset(is_fixnum(whole) ? fixnum_value(whole) : LONG_MAX);
    if (values_equal(seconds, whole))
        return (struct zone){ZONE_FIXED, offset, VALUE_NIL};
    return (struct zone){ZONE_FRACTIONAL, convert_to_int(CALL(seconds, "round")), seconds};
}

struct civil_time zone_wall_clock(struct zone zone, struct instant instant)
{
    long wall = zone.kind == ZONE_FRACTIONAL ? instant_add(instant, instant_from_number(zone.name, 1), 1).seconds
                                             : instant.seconds + zone.offset;
    if (LIKELY(!has_leap_seconds()))
        return calendar_from_seconds(wall);
    long leaps = leap_seconds_before(instant.seconds + 1);
    struct civil_time civil = calendar_from_seconds(wall - leaps);
    civil.second = (short)(civil.second + leaps - leap_seconds_before(instant.seconds));
    return civil;
}

/* The second, not counting leap seconds, at which the zone's clocks show `wall`. */
static long resolve_second(struct zone *zone, long wall, bool prefers_earlier)
{
    if (zone->kind == ZONE_LOCAL)
        return resolve_local(wall, prefers_earlier);
    if (zone->kind == ZONE_OBJECT) {
        value answer = ask_timezone(zone->name, SYM("local_to_utc"), wall);
        long seconds = is_time(answer) ? time_get(answer)->instant.seconds : wall_clock_of(answer);
        zone->offset = checked_offset(wall - seconds);
    }
    return zone->kind == ZONE_FRACTIONAL ? wall : wall - zone->offset;
}

struct instant zone_resolve_wall_clock(struct zone *zone, struct civil_time wall, struct instant fraction,
                                       bool prefers_earlier)
{
    struct instant instant = fraction;
    instant.seconds = resolve_second(zone, calendar_to_seconds(wall), prefers_earlier);
    if (UNLIKELY(zone->kind == ZONE_FRACTIONAL))
        instant = instant_add(instant, instant_from_number(zone->name, 1), -1);
    if (UNLIKELY(has_leap_seconds())) {
        /* Second 60 is the one after 59, whether that is a leap second or not. */
        long named = instant.seconds - (wall.second == SECONDS_PER_MINUTE);
        instant.seconds += leap_seconds_before(named + leap_seconds_before(named) + 1);
    }
    return instant;
}

static int two_digits(const char *text)
{
    return isdigit((unsigned char)text[0]) && isdigit((unsigned char)text[1]) ? (text[0] - '0') * 10 + text[1] - '0'
                                                                              : -1;
}

/* "+HH", "+HHMM", "+HH:MM", "+HHMMSS" or "+HH:MM:SS". */
static bool parse_signed_offset(const char *text, long length, struct zone *zone)
{
    long stride = length > 3 && text[3] == ':' ? 3 : 2;
    if (length < 3 || (text[0] != '+' && text[0] != '-') || (length - 3) % stride != 0 || length > 3 + 2 * stride)
        return false;
    int hours = two_digits(text + 1);
    int minutes = length > 3 ? two_digits(text + 1 + stride) : 0;
    int seconds = length > 3 + stride ? two_digits(text + 1 + 2 * stride) : 0;
    if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 59 || (length == 9 && text[6] != ':'))
        return false;
    int offset = checked_offset(hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE + seconds);
    *zone = text[0] == '-' && offset == 0 ? UTC_ZONE
                                          : (struct zone){ZONE_FIXED, text[0] == '-' ? -offset : offset, VALUE_NIL};
    return true;
}

static bool parse_offset(value string, struct zone *zone)
{
    static const char military_letters[] = "YXWVUTSRQPONZABCDEFGHIKLM";
    const char *text = string_bytes(string);
    long length = string_length(string);
    if (!encoding_is_ascii_compatible(string_encoding(string)))
        return false;
    const char *letter = length == 1 ? memchr(military_letters, text[0], sizeof military_letters - 1) : NULL;
    if ((letter && *letter == 'Z') || (length == 3 && strncasecmp(text, "UTC", 3) == 0))
        *zone = UTC_ZONE;
    else if (letter)
        *zone = (struct zone){ZONE_FIXED, (int)(letter - military_letters - 12) * SECONDS_PER_HOUR, VALUE_NIL};
    else
        return parse_signed_offset(text, length, zone);
    return true;
}

value zone_find(value klass, value name)
{
    value timezone = call_if_responds(klass, SYM("find_timezone"), ARGUMENTS(name));
    return is_undefined(timezone) ? VALUE_NIL : timezone;
}

struct zone zone_from_argument(value klass, value argument)
{
    if (is_nil(argument))
        return LOCAL_ZONE;
    if (is_heap(argument) && !is_string(argument) &&
        (responds_to(argument, SYM("utc_to_local"), false) || responds_to(argument, SYM("local_to_utc"), false)))
        return (struct zone){ZONE_OBJECT, 0, argument};
    value name = try_convert_to_string(argument);
    if (is_nil(name))
        return zone_from_offset(instant_exact_number(argument));
    struct zone zone;
    if (parse_offset(name, &zone))
        return zone;
    value timezone = zone_find(klass, name);
    if (is_nil(timezone))
        error_raise(error_argument,
                    "\"+HH:MM\", \"-HH:MM\", \"UTC\" or \"A\"..\"I\",\"K\"..\"Z\" expected for utc_offset: %V", name);
    return (struct zone){ZONE_OBJECT, 0, timezone};
}

value zone_abbreviation(value object)
{
    const struct time *time = time_view(object);
    value name = time->zone.kind == ZONE_FRACTIONAL ? VALUE_NIL : time->zone.name;
    if (time->zone.kind == ZONE_UTC)
        return symbol_name(SYM("UTC"));
    if (time->zone.kind == ZONE_OBJECT) {
        value moment = utc_time_at(time->instant.seconds);
        name = call_if_responds(time->zone.name, SYM("abbr"), ARGUMENTS(moment));
        if (is_undefined(name))
            name = call_if_responds(time->zone.name, SYM("strftime"), ARGUMENTS(string_from_text("%Z"), moment));
        if (is_undefined(name))
            name = call_if_responds(time->zone.name, SYM("name"), ARGUMENTS());
    }
    return value_to_s(is_undefined(name) ? VALUE_NIL : name);
}

bool zone_is_daylight_saving(value object)
{
    const struct time *time = time_view(object);
    if (time->zone.kind != ZONE_OBJECT)
        return time->is_daylight_saving;
    value answer = call_if_responds(time->zone.name, SYM("dst?"), ARGUMENTS(utc_time_at(time->instant.seconds)));
    return !is_undefined(answer) && is_truthy(answer);
}

static void move_to_zone(value time, struct zone zone)
{
    struct instant instant = time_get(time)->instant;
    object_check_frozen(time);
    time_set(time, instant, zone_at(zone, instant.seconds));
    time_view(time);
}

static value time_localtime(value self, int argc, const value *argv)
{
    enum zone_kind kind = time_get(self)->zone.kind;
    if (argc > 0 && !is_nil(argv[0]))
        move_to_zone(self, zone_from_argument(class_of(self), argv[0]));
    else if (kind != ZONE_LOCAL && kind != ZONE_OBJECT)
        move_to_zone(self, LOCAL_ZONE);
    time_view(self);
    return self;
}

static value time_getlocal(value self, int argc, const value *argv)
{
    value klass = class_of(self);
    value time = time_new(klass, time_get(self)->instant, zone_from_argument(klass, argc > 0 ? argv[0] : VALUE_NIL));
    time_view(time);
    return time;
}

static value time_utc(value self, int argc, const value *argv)
{
    if (time_get(self)->zone.kind != ZONE_UTC)
        move_to_zone(self, UTC_ZONE);
    return self;
}

static value time_getutc(value self, int argc, const value *argv)
{
    return time_new(class_of(self), time_get(self)->instant, UTC_ZONE);
}

static const struct builtin methods[] = {
    {"localtime", time_localtime, 0, 1, 0},
    {"getlocal", time_getlocal, 0, 1, 0},
    {"utc", time_utc, 0, 0, 0},
    {"gmtime", time_utc, 0, 0, 0},
    {"getutc", time_getutc, 0, 0, 0},
    {"getgm", time_getutc, 0, 0, 0},
    {0},
};

void time_zone_define(void)
{
    define_methods(class_time, methods);
}
