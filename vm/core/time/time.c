/* The class Time, and the readers of its fields. */
#include "vm/core/time/internal.h"

static void trace_time(void *native, struct gc_visitor *visitor)
{
    struct time *time = native;
    gc_visit(visitor, &time->instant.finer);
    gc_visit(visitor, &time->zone.name);
}

static const struct native_type time_type = {.name = "Time", .trace = trace_time};

bool is_time(value object)
{
    return is_native(object, &time_type);
}

struct time *time_get(value object)
{
    struct time *time = native_get(object, &time_type);
    if (UNLIKELY(time->zone.kind == ZONE_UNSET))
        error_raise(error_type, "uninitialized %T", object);
    return time;
}

struct time *time_view(value object)
{
    struct time *time = time_get(object);
    if (time->has_view)
        return time;
    if (time->zone.kind == ZONE_LOCAL) {
        time->is_daylight_saving = zone_look_up_local(&time->zone, time->instant.seconds);
        gc_barrier(time);
    }
    time->civil = zone_wall_clock(time->zone, time->instant);
    time->has_view = true;
    return time;
}

value time_allocate(value klass)
{
    return (value)native_new(klass, &time_type, sizeof(struct time));
}

void time_set(value object, struct instant instant, struct zone zone)
{
    struct time *time = native_get(object, &time_type);
    gc_barrier(time);
    time->instant = instant;
    time->zone = zone;
    time->has_view = false;
    time->is_daylight_saving = false;
}

value time_new(value klass, struct instant instant, struct zone zone)
{
    value time = time_allocate(klass);
    time_set(time, instant, zone_at(zone, instant.seconds));
    return time;
}

value time_from_timespec(struct timespec moment)
{
    return time_new(class_time, (struct instant){moment.tv_sec, moment.tv_nsec, fixnum(0)}, LOCAL_ZONE);
}

struct timespec time_to_timespec(value object)
{
    if (!is_time(object) && !is_kind_of(object, class_numeric))
        error_raise(error_type, "can't convert %T into time", object);
    struct instant instant = is_time(object) ? time_get(object)->instant : instant_from_number(object, 1);
    return (struct timespec){instant.seconds, instant.nanoseconds};
}

static value time_initialize_copy(value self, int argc, const value *argv)
{
    const struct time *source = time_get(argv[0]);
    struct time *time = native_get(self, &time_type);
    object_check_frozen(self);
    struct native own = time->native;
    *time = *source;
    time->native = own;
    gc_barrier(time);
    return self;
}

#define DEFINE_READER(name, expression) \
    static value time_##name(value self, int argc, const value *argv) \
    { \
        return expression; \
    }

DEFINE_READER(year, fixnum(time_view(self)->civil.year))
DEFINE_READER(month, fixnum(time_view(self)->civil.month))
DEFINE_READER(day, fixnum(time_view(self)->civil.day))
DEFINE_READER(hour, fixnum(time_view(self)->civil.hour))
DEFINE_READER(minute, fixnum(time_view(self)->civil.minute))
DEFINE_READER(second, fixnum(time_view(self)->civil.second))
DEFINE_READER(weekday, fixnum(time_view(self)->civil.weekday))
DEFINE_READER(year_day, fixnum(time_view(self)->civil.year_day))
DEFINE_READER(is_sunday, boolean(time_view(self)->civil.weekday == 0))
DEFINE_READER(is_monday, boolean(time_view(self)->civil.weekday == 1))
DEFINE_READER(is_tuesday, boolean(time_view(self)->civil.weekday == 2))
DEFINE_READER(is_wednesday, boolean(time_view(self)->civil.weekday == 3))
DEFINE_READER(is_thursday, boolean(time_view(self)->civil.weekday == 4))
DEFINE_READER(is_friday, boolean(time_view(self)->civil.weekday == 5))
DEFINE_READER(is_saturday, boolean(time_view(self)->civil.weekday == 6))
DEFINE_READER(offset, zone_exact_offset(time_view(self)->zone))
DEFINE_READER(is_utc, boolean(time_get(self)->zone.kind == ZONE_UTC))
DEFINE_READER(is_daylight_saving, boolean(zone_is_daylight_saving(self)))
DEFINE_READER(to_i, fixnum(time_get(self)->instant.seconds))
DEFINE_READER(to_f, float_new(instant_to_double(time_get(self)->instant)))
DEFINE_READER(to_r, CALL(instant_to_exact(time_get(self)->instant), "to_r"))
DEFINE_READER(microsecond, fixnum(time_get(self)->instant.nanoseconds / 1000))
DEFINE_READER(nanosecond, fixnum(time_get(self)->instant.nanoseconds))
DEFINE_READER(subsecond, instant_subsecond(time_get(self)->instant))

static value time_zone(value self, int argc, const value *argv)
{
    struct zone zone = time_view(self)->zone;
    if (zone.kind == ZONE_UTC)
        return string_new("UTC", 3, ENCODING_US_ASCII);
    if (zone.kind == ZONE_FRACTIONAL)
        return VALUE_NIL;
    return is_string(zone.name) ? string_copy(zone.name) : zone.name;
}

static value time_to_a(value self, int argc, const value *argv)
{
    static const native_function readers[] = {
        time_second,  time_minute,   time_hour,
        time_day,     time_month,    time_year,
        time_weekday, time_year_day, time_is_daylight_saving,
        time_zone,
    };
    value result = array_new(COUNT_OF(readers));
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        array_push(result, readers[i](self, 0, NULL));
    return result;
}

static value time_deconstruct_keys(value self, int argc, const value *argv)
{
    const struct {
        value key;
        native_function reader;
    } parts[] = {
        {SYM("year"), time_year},        {SYM("month"), time_month},
        {SYM("day"), time_day},          {SYM("yday"), time_year_day},
        {SYM("wday"), time_weekday},     {SYM("hour"), time_hour},
        {SYM("min"), time_minute},       {SYM("sec"), time_second},
        {SYM("subsec"), time_subsecond}, {SYM("dst"), time_is_daylight_saving},
        {SYM("zone"), time_zone},
    };
    value keys = argv[0];
    if (!is_nil(keys) && !is_array(keys))
        error_raise(error_type, "wrong argument type %T (expected Array or nil)", keys);
    value result = hash_new(0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (is_nil(keys) || array_includes(keys, parts[i].key))
            hash_set(result, parts[i].key, parts[i].reader(self, 0, NULL));
    }
    if (!is_nil(keys) && array_includes(keys, SYM("mon")))
        hash_set(result, SYM("mon"), time_month(self, 0, NULL));
    return result;
}

static const struct builtin methods[] = {
    {"initialize_copy", time_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"year", time_year, 0, 0, 0},
    {"month", time_month, 0, 0, 0},
    {"mon", time_month, 0, 0, 0},
    {"day", time_day, 0, 0, 0},
    {"mday", time_day, 0, 0, 0},
    {"hour", time_hour, 0, 0, 0},
    {"min", time_minute, 0, 0, 0},
    {"sec", time_second, 0, 0, 0},
    {"wday", time_weekday, 0, 0, 0},
    {"yday", time_year_day, 0, 0, 0},
    {"sunday?", time_is_sunday, 0, 0, 0},
    {"monday?", time_is_monday, 0, 0, 0},
    {"tuesday?", time_is_tuesday, 0, 0, 0},
    {"wednesday?", time_is_wednesday, 0, 0, 0},
    {"thursday?", time_is_thursday, 0, 0, 0},
    {"friday?", time_is_friday, 0, 0, 0},
    {"saturday?", time_is_saturday, 0, 0, 0},
    {"utc_offset", time_offset, 0, 0, 0},
    {"gmt_offset", time_offset, 0, 0, 0},
    {"gmtoff", time_offset, 0, 0, 0},
    {"utc?", time_is_utc, 0, 0, 0},
    {"gmt?", time_is_utc, 0, 0, 0},
    {"dst?", time_is_daylight_saving, 0, 0, 0},
    {"isdst", time_is_daylight_saving, 0, 0, 0},
    {"zone", time_zone, 0, 0, 0},
    {"to_i", time_to_i, 0, 0, BUILTIN_LEAF},
    {"tv_sec", time_to_i, 0, 0, 0},
    {"to_f", time_to_f, 0, 0, BUILTIN_LEAF},
    {"to_r", time_to_r, 0, 0, 0},
    {"usec", time_microsecond, 0, 0, 0},
    {"tv_usec", time_microsecond, 0, 0, 0},
    {"nsec", time_nanosecond, 0, 0, 0},
    {"tv_nsec", time_nanosecond, 0, 0, 0},
    {"subsec", time_subsecond, 0, 0, 0},
    {"to_a", time_to_a, 0, 0, 0},
    {"deconstruct_keys", time_deconstruct_keys, 1, 1, 0},
    {0},
};

void time_initialize(void)
{
    class_set_allocator(class_time, time_allocate);
    module_include(class_time, module_comparable);
    define_methods(class_time, methods);
    time_arithmetic_define();
    time_construction_define();
    time_marshal_define();
    time_text_define();
    time_zone_define();
}
