/* A Time in Marshal's format: eight bytes of the UTC wall clock, and the rest in hidden fields of that String. */
#include <endian.h>

#include "vm/core/time/internal.h"

enum {
    PACKED_SIZE = 8,
    FIRST_YEAR = 1900,
    LAST_YEAR = FIRST_YEAR + 0xffff,
    /* Marshal writes a small length as this much more. */
    LENGTH_BIAS = 5,
};

#define WALL_CLOCK_FORMAT (UINT32_C(1) << 31)
#define IS_UTC (UINT32_C(1) << 30)

/* How far the year is beyond what the eight bytes can hold. */
static void append_excess_years(value packed, unsigned long excess)
{
    char bytes[1 + sizeof excess];
    long length = 1;
    for (; excess > 0; excess >>= 8)
        bytes[length++] = (char)(excess & 0xff);
    bytes[0] = (char)(length - 1 + LENGTH_BIAS);
    string_append_bytes(packed, bytes, length);
}

static long read_excess_years(value packed)
{
    long excess = 0;
    for (long i = string_length(packed) - 1; i > PACKED_SIZE; i--) {
        excess = excess << 8 | (unsigned char)string_bytes(packed)[i];
        if (excess > TIME_FARTHEST_YEAR)
            error_raise(error_range, "time is too far from the present: years have at most 11 digits");
    }
    return excess;
}

static void dump_nanoseconds(value packed, struct instant instant)
{
    long whole = instant.nanoseconds % 1000;
    value exact = CALL(instant.finer, "+", fixnum(whole));
    if (exact != fixnum(0)) {
        field_set(packed, SYM("nano_num"), CALL(exact, "numerator"));
        field_set(packed, SYM("nano_den"), CALL(exact, "denominator"));
    }
    if (whole != 0) {
        char digits[] = {(char)(whole / 100 << 4 | whole / 10 % 10), (char)(whole % 10 << 4)};
        field_set(packed, SYM("submicro"), string_new(digits, digits[1] ? 2 : 1, ENCODING_BINARY));
    }
}

static value time_dump(value self, int argc, const value *argv)
{
    const struct time *time = time_view(self);
    struct civil_time utc = zone_wall_clock(UTC_ZONE, time->instant);
    long year = utc.year < FIRST_YEAR ? FIRST_YEAR : utc.year > LAST_YEAR ? LAST_YEAR : utc.year;
    uint32_t words[] = {
        htole32(WALL_CLOCK_FORMAT | (time->zone.kind == ZONE_UTC ? IS_UTC : 0) | (uint32_t)(year - FIRST_YEAR) << 14 |
                (uint32_t)((utc.month - 1) << 10 | utc.day << 5 | utc.hour)),
        htole32((uint32_t)utc.minute << 26 | (uint32_t)utc.second << 20 | (uint32_t)(time->instant.nanoseconds / 1000)),
    };
    value packed = string_new((const char *)words, PACKED_SIZE, ENCODING_BINARY);
    if (year != utc.year)
        append_excess_years(packed, (unsigned long)labs(utc.year - year));
    field_copy_all(packed, self);
    dump_nanoseconds(packed, time->instant);
    if (time->zone.kind != ZONE_UTC)
        field_set(packed, SYM("offset"), zone_exact_offset(time->zone));
    value zone = time->zone.kind == ZONE_OBJECT ? CALL(time->zone.name, "name") : time->zone.name;
    if (time->zone.kind == ZONE_FRACTIONAL)
        zone = VALUE_NIL;
    field_set(packed, SYM("zone"), time->zone.kind == ZONE_UTC ? zone_abbreviation(self) : zone);
    return packed;
}

static struct instant unpack_instant(value packed, uint32_t high, uint32_t low)
{
    struct instant instant = {high, 0, fixnum(0)};
    if (high & WALL_CLOCK_FORMAT) {
        long year = FIRST_YEAR + (high >> 14 & 0xffff);
        long month = high >> 10 & 0xf;
        year += year == FIRST_YEAR ? -read_excess_years(packed) : read_excess_years(packed);
        struct civil_time utc = {
            .year = year + month / 12,
            .month = (short)(month % 12 + 1),
            .day = (short)(high >> 5 & 0x1f),
            .hour = (short)(high & 0x1f),
            .minute = (short)(low >> 26),
            .second = (short)(low >> 20 & 0x3f),
        };
        instant = zone_resolve_wall_clock(&UTC_ZONE, utc, instant, false);
        low &= 0xfffff;
    }
    instant = instant_add(instant, instant_from_number(fixnum(low), 1000000), 1);
    value numerator = field_get(packed, SYM("nano_num"));
    value denominator = field_get(packed, SYM("nano_den"));
    if (!is_integer(numerator) || !is_integer(denominator))
        return instant;
    return instant_add(instant, instant_from_number(rational_new(numerator, denominator), NANOSECONDS_PER_SECOND), 1);
}

/* Times that share a zone's name are dumped with links to it. */
static value interned(value name)
{
    return string_intern(string_bytes(name), string_length(name), string_encoding(name));
}

static struct zone unpack_zone(value klass, value packed)
{
    value offset = field_get(packed, SYM("offset"));
    value name = field_get(packed, SYM("zone"));
    if (is_rational(offset))
        return zone_from_offset(offset);
    if (!is_fixnum(offset) || labs(fixnum_value(offset)) >= SECONDS_PER_DAY)
        return LOCAL_ZONE;
    value timezone = is_string(name) ? zone_find(klass, name) : VALUE_NIL;
    if (!is_nil(timezone))
        return (struct zone){ZONE_OBJECT, (int)fixnum_value(offset), timezone};
    return (struct zone){ZONE_FIXED, (int)fixnum_value(offset), is_string(name) ? interned(name) : VALUE_NIL};
}

static value time_load(value self, int argc, const value *argv)
{
    value packed = convert_to_string(argv[0]);
    uint32_t words[2];
    if (string_length(packed) < PACKED_SIZE)
        error_raise(error_type, "marshaled time format differ");
    memcpy(words, string_bytes(packed), sizeof words);
    uint32_t high = le32toh(words[0]);
    struct instant instant = unpack_instant(packed, high, le32toh(words[1]));
    value time = time_allocate(self);
    time_set(time, instant, (high & WALL_CLOCK_FORMAT) && (high & IS_UTC) ? UTC_ZONE : unpack_zone(self, packed));
    value names = field_names(packed, false);
    for (long i = 0; i < array_length(names); i++)
        field_set(time, array_at(names, i), field_get(packed, array_at(names, i)));
    return time;
}

static const struct builtin methods[] = {
    {"_dump", time_dump, 0, 1, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin singleton_methods[] = {
    {"_load", time_load, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void time_marshal_define(void)
{
    define_methods(class_time, methods);
    define_singleton_methods(class_time, singleton_methods);
}
