/* The decoders of common columns, which read a result's bytes in place. Any other gets a String. */
#include "vm/core/numeric/numeric.h"
#include "vm/core/time/time.h"
#include <ctype.h>
#include <math.h>

#include "vm/ext/pg/pg.h"

/* The flags of PG::Coder. */
enum {
    TIMESTAMP_DB_LOCAL = 1,
    TIMESTAMP_APP_LOCAL = 2,
};

enum {
    FIXNUM_DIGITS = 18,
    YEAR_DIGITS = 7,
};

static value coder_class;
static value type_map_class;

static value decode_string(const struct pg_decoder *decoder, const struct pg_field *field)
{
    return string_new(field->bytes, field->length, field->encoding);
}

static value decode_bytes(const struct pg_decoder *decoder, const struct pg_field *field)
{
    return string_new(field->bytes, field->length, ENCODING_BINARY);
}

static value decode_in_ruby(const struct pg_decoder *decoder, const struct pg_field *field)
{
    value string = decoder->is_binary ? decode_bytes(decoder, field) : decode_string(decoder, field);
    return CALL(decoder->coder, "__decode", string, fixnum(field->row), fixnum(field->column),
                encoding_object(field->encoding));
}

static value decode_boolean(const struct pg_decoder *decoder, const struct pg_field *field)
{
    if (field->length == 0) {
        error_raise(error_type, "wrong data for text boolean converter in tuple %d field %d", field->row,
                    field->column);
    }
    return boolean(field->bytes[0] == 't');
}

static value decode_integer(const struct pg_decoder *decoder, const struct pg_field *field)
{
    const char *digits = field->bytes + (field->bytes[0] == '-');
    const char *next = digits;
    long number = 0;
    for (; isdigit((unsigned char)*next) && next < digits + FIXNUM_DIGITS; next++)
        number = number * 10 + (*next - '0');
    if (next != field->bytes + field->length)
        return integer_parse(field->bytes, field->length, 10, false);
    return fixnum(digits == field->bytes ? number : -number);
}

static value decode_float(const struct pg_decoder *decoder, const struct pg_field *field)
{
    bool negative = field->bytes[0] == '-';
    if (field->bytes[0] == 'N')
        return float_new(NAN);
    if (field->bytes[negative] == 'I')
        return float_new(negative ? -INFINITY : INFINITY);
    return float_parse(field->bytes, field->length, false);
}

static value decode_bytea(const struct pg_decoder *decoder, const struct pg_field *field)
{
    return pg_unescape_bytea(field->bytes);
}

/* Steps over `separator` and two digits, if they are next. */
static bool take_pair(const char **next, char separator, short *number)
{
    const unsigned char *text = (const unsigned char *)*next;
    if (text[0] != separator || !isdigit(text[1]) || !isdigit(text[2]))
        return false;
    *number = (short)((text[1] - '0') * 10 + (text[2] - '0'));
    *next += 3;
    return true;
}

static bool take_civil_time(const char **next, struct civil_time *civil)
{
    for (int i = 0; i < YEAR_DIGITS && isdigit((unsigned char)**next); i++)
        civil->year = civil->year * 10 + (*(*next)++ - '0');
    return civil->year > 0 && take_pair(next, '-', &civil->month) && take_pair(next, '-', &civil->day) &&
           take_pair(next, ' ', &civil->hour) && take_pair(next, ':', &civil->minute) &&
           take_pair(next, ':', &civil->second) && civil->month >= 1 && civil->month <= 12;
}

static long take_nanoseconds(const char **next)
{
    if ((*next)[0] != '.' || !isdigit((unsigned char)(*next)[1]))
        return 0;
    long nanoseconds = 0;
    long unit = NANOSECONDS_PER_SECOND;
    for ((*next)++; isdigit((unsigned char)**next); (*next)++) {
        unit /= 10;
        nanoseconds += unit * (**next - '0');
    }
    return nanoseconds;
}

static bool take_offset(const char **next, int *offset)
{
    int sign = **next == '-' ? -1 : 1;
    short hours = 0, minutes = 0, seconds = 0;
    if (!take_pair(next, sign < 0 ? '-' : '+', &hours))
        return false;
    if (take_pair(next, ':', &minutes))
        take_pair(next, ':', &seconds);
    *offset = sign * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE + seconds);
    return true;
}

/* "2024-02-29 13:14:15.678+05:30 BC", where the last three parts are optional. Anything else, such as "infinity", stays
 * a String. */
static value decode_timestamp(const struct pg_decoder *decoder, const struct pg_field *field)
{
    const char *next = field->bytes;
    struct civil_time civil = {0};
    if (!take_civil_time(&next, &civil))
        return decode_string(decoder, field);
    struct instant instant = {.nanoseconds = take_nanoseconds(&next), .finer = fixnum(0)};
    struct zone zone = {ZONE_FIXED, 0, VALUE_NIL};
    bool has_offset = take_offset(&next, &zone.offset);
    if (strcmp(next, " BC") == 0)
        civil.year = 1 - civil.year;
    else if (*next)
        return decode_string(decoder, field);
    if (abs(zone.offset) >= SECONDS_PER_DAY)
        return decode_string(decoder, field);
    instant.seconds = calendar_to_seconds(civil) - zone.offset;
    if (has_offset)
        return time_new(class_time, instant, zone);
    if (decoder->flags & TIMESTAMP_DB_LOCAL)
        instant = zone_resolve_wall_clock(&LOCAL_ZONE, civil, instant, true);
    return time_new(class_time, instant, decoder->flags & TIMESTAMP_APP_LOCAL ? LOCAL_ZONE : UTC_ZONE);
}

static int flags_of(value coder)
{
    value flags = field_get(coder, SYM("@flags"));
    return is_fixnum(flags) ? (int)fixnum_value(flags) : 0;
}

/* decode(string, row = -1, column = -1) */
static value decode_argument(pg_decode_function function, value coder, int argc, const value *argv)
{
    if (is_nil(argv[0]))
        return VALUE_NIL;
    int row = argc == 3 ? convert_to_int(argv[1]) : -1;
    int column = argc == 3 ? convert_to_int(argv[2]) : -1;
    value string = convert_to_string(argv[0]);
    const char *bytes = function == decode_string ? string_bytes(string) : string_to_text(string);
    struct pg_field field = {bytes, string_length(string), string_encoding(string), row, column};
    return function(&(struct pg_decoder){function, coder, flags_of(coder), false}, &field);
}

#define TEXT_DECODERS(X) \
    X("Boolean", decode_boolean) \
    X("Bytea", decode_bytea) \
    X("Float", decode_float) \
    X("Integer", decode_integer) \
    X("String", decode_string) \
    X("Timestamp", decode_timestamp)

#define METHOD(name, function) \
    static value function##_method(value self, int argc, const value *argv) \
    { \
        return decode_argument(function, self, argc, argv); \
    }
TEXT_DECODERS(METHOD)

#define ROW(name, function) {name, function, {{"decode", function##_method, 1, 3, 0}, {0}}},
static const struct {
    const char *name;
    pg_decode_function function;
    struct builtin methods[2];
} text_decoders[] = {TEXT_DECODERS(ROW)};

static pg_decode_function function_for(value coder)
{
    const struct method *method = method_find(dispatch_class_of(coder), SYM("decode"));
    for (size_t i = 0; method && method->kind == METHOD_NATIVE && i < COUNT_OF(text_decoders); i++) {
        if (method->body.function == text_decoders[i].methods[0].function)
            return text_decoders[i].function;
    }
    return is_kind_of(coder, type_map_class) ? NULL : decode_in_ruby;
}

struct pg_decoder pg_decoder_for(value coder, bool is_binary)
{
    if (is_nil(coder))
        return (struct pg_decoder){is_binary ? decode_bytes : decode_string, coder, 0, is_binary};
    return (struct pg_decoder){function_for(coder), coder, flags_of(coder), is_binary};
}

/* A coder is an encoder or a decoder: neither PG::Coder nor one of its direct subclasses. */
static value allocate_coder(value klass)
{
    if (klass == coder_class || (value)module_of(klass)->superclass == coder_class)
        error_raise(error_type, "PG::Coder cannot be instantiated directly");
    return object_allocate_plain(klass);
}

void pg_decoders_initialize(void)
{
    type_map_class = class_define(pg_module, "TypeMap", class_object);
    coder_class = class_define(pg_module, "Coder", class_object);
    class_set_allocator(coder_class, allocate_coder);
    constant_define(coder_class, "TIMESTAMP_DB_LOCAL", fixnum(TIMESTAMP_DB_LOCAL));
    constant_define(coder_class, "TIMESTAMP_APP_LOCAL", fixnum(TIMESTAMP_APP_LOCAL));
    value simple = class_define(pg_module, "SimpleDecoder", class_define(pg_module, "SimpleCoder", coder_class));
    value holder = module_define(pg_module, "TextDecoder");
    for (size_t i = 0; i < COUNT_OF(text_decoders); i++)
        define_methods(class_define(holder, text_decoders[i].name, simple), text_decoders[i].methods);
}
