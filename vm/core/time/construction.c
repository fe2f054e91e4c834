/* Time.now, .at, .new, .utc and .local. */
#include "vm/core/numeric/numeric.h"
#include "vm/core/regexp/regexp.h"
#include "vm/core/time/internal.h"

enum {
    DEFAULT_PRECISION = 9
};

static value from_text(value object)
{
    return is_string(object) ? CALL(module_kernel, "Integer", object, fixnum(10)) : object;
}

/* Ruby keeps each field in a few bits, and names the field only for a number that fits them. */
static short checked_field(long number, int lowest, int highest, const char *name)
{
    if (number < 0 || number >= 1 << (32 - __builtin_clz((unsigned)highest)))
        error_raise(error_argument, "argument out of range");
    if (number < lowest || number > highest)
        error_raise(error_argument, "%s out of range", name);
    return (short)number;
}

static short field(value argument, int lowest, int highest, const char *name)
{
    return checked_field(is_nil(argument) ? lowest : convert_to_int(from_text(argument)), lowest, highest, name);
}

static short month_field(value argument)
{
    value name = is_heap(argument) ? try_convert_to_string(argument) : VALUE_NIL;
    for (short month = 1; month <= 12 && !is_nil(name) && string_length(name) == 3; month++) {
        if (strncasecmp(string_bytes(name), calendar_month_names()[month - 1], 3) == 0)
            return month;
    }
    return field(is_nil(name) ? argument : name, 1, 12, "mon");
}

static long year_field(value argument)
{
    value year = convert_to_integer(from_text(argument));
    if (!is_fixnum(year) || labs(fixnum_value(year)) > TIME_FARTHEST_YEAR)
        error_raise(error_range, "year %V is too far from the present: years have at most 11 digits", year);
    return fixnum_value(year);
}

struct wall_clock {
    value year, month, day, hour, minute, second, microsecond;
    bool prefers_earlier;
    long nanoseconds; /* Where there is no finer part, to spare a Rational. */
};

static struct wall_clock wall_clock_from(int argc, const value *argv)
{
    value parts[7];
    for (int i = 0; i < 7; i++)
        parts[i] = i < argc ? argv[i] : VALUE_NIL;
    return (struct wall_clock){parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], false, 0};
}

static void set_from_wall_clock(value time, struct wall_clock clock, struct zone zone)
{
    struct civil_time civil = {.year = year_field(clock.year)};
    civil.month = month_field(clock.month);
    civil.day = field(clock.day, 1, 31, "mday");
    civil.hour = field(clock.hour, 0, 24, "argument");
    civil.minute = field(clock.minute, 0, 59, "min");
    struct instant instant = instant_from_number(is_nil(clock.second) ? fixnum(0) : from_text(clock.second), 1);
    civil.second = checked_field(instant.seconds, 0, 60, "sec");
    if (civil.hour == 24 && (civil.minute > 0 || civil.second > 0))
        error_raise(error_argument, "%s out of range", civil.minute > 0 ? "min" : "sec");
    if (!is_nil(clock.microsecond)) {
        instant = instant_from_number(from_text(clock.microsecond), 1000000);
        if (instant.seconds != 0)
            error_raise(error_argument, "subsecx out of range");
    }
    instant.nanoseconds += clock.nanoseconds;
    instant = zone_resolve_wall_clock(&zone, civil, instant, clock.prefers_earlier);
    time_set(time, instant, zone);
    time_view(time);
}

static value from_parts(value klass, int argc, const value *argv, struct zone zone)
{
    struct wall_clock clock = wall_clock_from(argc == 8 ? 6 : argc, argv);
    if (argc == 10)
        clock =
            (struct wall_clock){argv[5], argv[4], argv[3], argv[2], argv[1], argv[0], VALUE_NIL, is_truthy(argv[8]), 0};
    else
        arguments_check_count(argc, 1, 8);
    value time = time_allocate(klass);
    set_from_wall_clock(time, clock, zone);
    return time;
}

static value time_from_utc_parts(value self, int argc, const value *argv)
{
    return from_parts(self, argc, argv, UTC_ZONE);
}

static value time_from_local_parts(value self, int argc, const value *argv)
{
    return from_parts(self, argc, argv, LOCAL_ZONE);
}

/* The groups are the year, month, day, hour, minute, second, its decimals, and the zone. */
static value match_time_text(value text)
{
    static value pattern;
    if (!encoding_is_ascii_compatible(string_encoding(text)))
        error_raise(error_argument, "time string should have ASCII compatible encoding");
    if (!pattern) {
        gc_add_root(&pattern);
        pattern = regexp_new_literal(string_from_text("\\A([-+]?\\d{4,})(?:-(\\d\\d)-(\\d\\d)(?:T|\\s++)"
                                                      "(\\d\\d):(\\d\\d):(\\d\\d)(?:\\.(\\d++))?"
                                                      "(?:\\s*+([^\\s\\d.]\\S*+))?)?\\z"),
                                     0);
    }
    value previous = frame_last_match();
    value match = regexp_search(pattern, text, 0, false);
    frame_set_last_match(previous);
    if (is_nil(match))
        error_raise(error_argument, "can't parse: %I", text);
    return match;
}

static value digits_value(value digits)
{
    return is_nil(digits) ? digits : integer_parse(string_bytes(digits), string_length(digits), 10, false);
}

static void set_from_text(value time, value text, value zone, long precision)
{
    value match = match_time_text(text);
    value parts[6];
    for (int i = 0; i < 6; i++)
        parts[i] = digits_value(match_group(match, i + 1));
    struct wall_clock clock = wall_clock_from(6, parts);
    value decimals = match_group(match, 7);
    if (!is_nil(decimals) && precision != 0) {
        long count = precision > 0 && precision < string_length(decimals) ? precision : string_length(decimals);
        value number = integer_parse(string_bytes(decimals), count, 10, false);
        if (count > DEFAULT_PRECISION) {
            clock.second = CALL(rational_new(number, CALL(fixnum(10), "**", fixnum(count))), "+", clock.second);
        } else {
            for (clock.nanoseconds = fixnum_value(number); count < DEFAULT_PRECISION; count++)
                clock.nanoseconds *= 10;
        }
    }
    value own_zone = match_group(match, 8);
    set_from_wall_clock(time, clock, zone_from_argument(class_of(time), is_nil(own_zone) ? zone : own_zone));
}

static value time_construct(value self, int argc, const value *argv)
{
    value options[2];
    keywords_extract(keywords_take(&argc, argv), 2, (value[]){SYM("in"), SYM("precision")}, options);
    arguments_check_count(argc, 0, 7);
    object_check_frozen(self);
    value zone = is_undefined(options[0]) ? VALUE_NIL : options[0];
    if (argc == 7 && !is_nil(argv[6])) {
        if (!is_nil(zone))
            error_raise(error_argument, "timezone argument given as positional and keyword arguments");
        zone = argv[6];
    }
    if (argc == 0) {
        struct instant now = instant_now();
        time_set(self, now, zone_at(zone_from_argument(class_of(self), zone), now.seconds));
    } else if (argc == 1 && is_string(argv[0])) {
        value precision = is_undefined(options[1]) ? fixnum(DEFAULT_PRECISION) : options[1];
        set_from_text(self, argv[0], zone, is_nil(precision) ? -1 : convert_to_long(precision));
    } else {
        struct wall_clock clock = wall_clock_from(argc < 6 ? argc : 6, argv);
        bool names_season = zone == SYM("std") || zone == SYM("dst");
        clock.prefers_earlier = zone == SYM("dst");
        set_from_wall_clock(self, clock, names_season ? LOCAL_ZONE : zone_from_argument(class_of(self), zone));
    }
    return self;
}

static value zone_option(int *argc, const value *argv)
{
    value keywords = keywords_take(argc, argv);
    value zone = VALUE_UNDEFINED;
    if (!is_nil(keywords))
        keywords_extract(keywords, 1, (value[]){SYM("in")}, &zone);
    return is_undefined(zone) ? VALUE_NIL : zone;
}

static value time_now(value self, int argc, const value *argv)
{
    value zone = zone_option(&argc, argv);
    arguments_check_count(argc, 0, 0);
    return time_new(self, instant_now(), zone_from_argument(self, zone));
}

static long units_per_second(value unit)
{
    if (unit == SYM("millisecond"))
        return 1000;
    if (unit == SYM("usec") || unit == SYM("microsecond"))
        return 1000000;
    if (unit == SYM("nsec") || unit == SYM("nanosecond"))
        return NANOSECONDS_PER_SECOND;
    error_raise(error_argument, "unexpected unit: %V", unit);
}

static value time_at(value self, int argc, const value *argv)
{
    value zone = zone_option(&argc, argv);
    arguments_check_count(argc, 1, 3);
    if (argc == 1 && is_time(argv[0])) {
        const struct time *source = time_get(argv[0]);
        return time_new(self, source->instant, is_nil(zone) ? source->zone : zone_from_argument(self, zone));
    }
    struct instant instant = instant_from_number(argv[0], 1);
    if (argc > 1)
        instant =
            instant_add(instant, instant_from_number(argv[1], units_per_second(argc > 2 ? argv[2] : SYM("usec"))), 1);
    return time_new(self, instant, zone_from_argument(self, zone));
}

static const struct builtin methods[] = {
    {"initialize", time_construct, 0, 8, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"now", time_now, 0, 1, 0},
    {"at", time_at, 1, 4, 0},
    {"utc", time_from_utc_parts, 0, ANY_COUNT, 0},
    {"gm", time_from_utc_parts, 0, ANY_COUNT, 0},
    {"local", time_from_local_parts, 0, ANY_COUNT, 0},
    {"mktime", time_from_local_parts, 0, ANY_COUNT, 0},
    {0},
};

void time_construction_define(void)
{
    define_methods(class_time, methods);
    define_singleton_methods(class_time, singleton_methods);
}
