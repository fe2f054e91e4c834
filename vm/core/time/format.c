#include "vm/core/time/format.h"

#include <ctype.h>
#include <errno.h>

/* A wider field is refused, so that a few bytes of pattern cannot ask for gigabytes. */
enum {
    WIDEST_FIELD = 1 << 16
};

struct directive {
    char conversion;
    char padding; /* 0 for the conversion's own. */
    bool unpadded;
    bool upper_case;
    bool changed_case;
    int colons;
    long width; /* 0 for the conversion's own. */
};

struct formatter {
    value output;
    const struct format_subject *subject;
};

static void expand(const struct formatter *formatter, const char *start, const char *end);

static char *extend(value output, long count)
{
    string_reserve(output, count);
    long length = string_length(output);
    string_set_length(output, length + count);
    return string_bytes(output) + length;
}

static void append_repeated(value output, char character, long count)
{
    if (count > 0)
        memset(extend(output, count), character, (size_t)count);
}

/* `sign` is a character or 0, and counts towards the width. */
static void append_digits(value output, char sign, unsigned long magnitude, long width, char padding)
{
    char digits[24];
    long count = 0;
    do {
        digits[sizeof digits - ++count] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    long needed = count + (sign != 0);
    long spare = width > needed ? width - needed : 0;
    char *place = extend(output, spare + needed);
    memset(place, padding, (size_t)(spare + needed - count));
    if (sign)
        place[padding == '0' ? 0 : spare] = sign;
    memcpy(place + spare + needed - count, digits + sizeof digits - count, (size_t)count);
}

static void append_number(value output, struct directive directive, long number, long width, char padding)
{
    width = directive.unpadded ? 0 : directive.width ? directive.width : width;
    append_digits(output, number < 0 ? '-' : 0, (unsigned long)labs(number), width,
                  directive.padding ? directive.padding : padding);
}

/* Pads the text that starts at `start`, and changes its case. */
static void finish_text(value output, long start, struct directive directive, int (*change_case)(int))
{
    long length = string_length(output) - start;
    if (directive.width > length) {
        long spare = directive.width - length;
        char *text = extend(output, spare) - length;
        memmove(text + spare, text, (size_t)length);
        memset(text, directive.padding ? directive.padding : ' ', (size_t)spare);
    }
    if (!directive.changed_case || !change_case)
        change_case = directive.upper_case ? toupper : NULL;
    for (long i = start; change_case && i < string_length(output); i++)
        string_bytes(output)[i] = (char)change_case((unsigned char)string_bytes(output)[i]);
}

static void append_text(value output, struct directive directive, const char *text, long length,
                        int (*change_case)(int))
{
    long start = string_length(output);
    string_append_bytes(output, text, length);
    if (directive.unpadded || length == 0)
        directive.width = 0;
    finish_text(output, start, directive, change_case);
}

void time_format_decimals(value output, struct instant instant, long count)
{
    long nanoseconds = instant.nanoseconds;
    for (long dropped = count; dropped < 9; dropped++)
        nanoseconds /= 10;
    append_digits(output, 0, (unsigned long)nanoseconds, count < 9 ? count : 9, '0');
    if (count <= 9)
        return;
    value rest = CALL(CALL(instant.finer, "*", CALL(fixnum(10), "**", fixnum(count - 9))), "floor");
    value digits = integer_to_string(rest, 10);
    append_repeated(output, '0', count - 9 - string_length(digits));
    string_append_bytes(output, string_bytes(digits), string_length(digits));
}

static void append_offset(const struct formatter *formatter, struct directive directive)
{
    long offset = labs(formatter->subject->offset);
    int parts = directive.colons == 2 ? 2 : 1;
    if (directive.colons == 3)
        parts = offset % SECONDS_PER_MINUTE ? 2 : offset % SECONDS_PER_HOUR ? 1 : 0;
    /* RFC 3339 writes UTC as -00:00 where the local offset is unknown. */
    bool negative = formatter->subject->offset < 0 || (formatter->subject->is_utc && directive.unpadded);
    long width = directive.width - parts * (directive.colons ? 3 : 2);
    long least = directive.unpadded && is_nil(formatter->subject->time) ? 2 : 3;
    append_digits(formatter->output, negative ? '-' : '+', (unsigned long)(offset / SECONDS_PER_HOUR),
                  width > least ? width : least, directive.padding == ' ' ? ' ' : '0');
    for (int part = 0; part < parts; part++) {
        append_repeated(formatter->output, ':', directive.colons > 0);
        append_digits(formatter->output, 0, (unsigned long)((part == 0 ? offset / SECONDS_PER_MINUTE : offset) % 60), 2,
                      '0');
    }
}

static bool append_numeric(value output, const struct civil_time *civil, struct directive directive)
{
    long number;
    long year;
    long width = 2;
    char conversion = directive.conversion;
    switch (conversion) {
    case 'Y':
    case 'G':
        number = civil->year;
        if (conversion == 'G')
            calendar_iso_week(civil, &number);
        width = number < 0 ? 5 : 4;
        break;
    case 'g':
        calendar_iso_week(civil, &year);
        number = floor_modulo(year, 100);
        break;
    case 'C':
        number = floor_divide(civil->year, 100);
        break;
    case 'y':
        number = floor_modulo(civil->year, 100);
        break;
    case 'm':
        number = civil->month;
        break;
    case 'd':
    case 'e':
        number = civil->day;
        break;
    case 'j':
        number = civil->year_day;
        width = 3;
        break;
    case 'H':
    case 'k':
        number = civil->hour;
        break;
    case 'I':
    case 'l':
        number = (civil->hour + 11) % 12 + 1;
        break;
    case 'M':
        number = civil->minute;
        break;
    case 'S':
        number = civil->second;
        break;
    case 'u':
    case 'w':
        number = conversion == 'u' && civil->weekday == 0 ? 7 : civil->weekday;
        width = 1;
        break;
    case 'U':
    case 'W':
        number = (civil->year_day + 6 - (civil->weekday + (conversion == 'W' ? 6 : 0)) % 7) / 7;
        break;
    case 'V':
        number = calendar_iso_week(civil, &year);
        break;
    default:
        return false;
    }
    append_number(output, directive, number, width,
                  conversion == 'e' || conversion == 'k' || conversion == 'l' ? ' ' : '0');
    return true;
}

static bool append_named(value output, const struct format_subject *subject, struct directive directive)
{
    const char *text;
    switch (directive.conversion) {
    case 'A':
    case 'a':
        text = calendar_weekday_names()[subject->civil.weekday];
        break;
    case 'B':
    case 'b':
    case 'h':
        text = calendar_month_names()[subject->civil.month - 1];
        break;
    case 'p':
        append_text(output, directive, subject->civil.hour < 12 ? "AM" : "PM", 2, tolower);
        return true;
    case 'P':
        append_text(output, directive, subject->civil.hour < 12 ? "am" : "pm", 2, toupper);
        return true;
    case 'n':
    case 't':
    case '%':
        append_text(output, directive,
                    directive.conversion == 'n'   ? "\n"
                    : directive.conversion == 't' ? "\t"
                                                  : "%",
                    1, NULL);
        return true;
    default:
        return false;
    }
    append_text(output, directive, text, directive.conversion < 'a' ? (long)strlen(text) : 3, toupper);
    return true;
}

/* The pattern that a conversion is short for, or NULL. */
static const char *composite_pattern(const struct format_subject *subject, char conversion)
{
    switch (conversion) {
    case 'c':
        return "%a %b %e %H:%M:%S %Y";
    case 'D':
    case 'x':
        return "%m/%d/%y";
    case 'F':
        return "%Y-%m-%d";
    case 'T':
    case 'X':
        return "%H:%M:%S";
    case 'R':
        return "%H:%M";
    case 'r':
        return "%I:%M:%S %p";
    case 'v':
        return "%e-%^b-%Y";
    case '+':
        return is_nil(subject->time) ? "%a %b %e %H:%M:%S %Z %Y" : NULL;
    case 'Z':
        return is_nil(subject->time) ? "%:z" : NULL;
    default:
        return NULL;
    }
}

static bool append_milliseconds_since_epoch(const struct formatter *formatter, struct directive directive)
{
    struct instant instant = formatter->subject->instant;
    if (!is_nil(formatter->subject->time))
        return false;
    if (labs(instant.seconds) >= LONG_MAX / 1000)
        error_raise(error_range, "date is too far from the present for %%Q");
    append_number(formatter->output, directive, instant.seconds * 1000 + instant.nanoseconds / 1000000, 1, '0');
    return true;
}

/* False for a conversion that does not exist. */
static bool append_directive(const struct formatter *formatter, struct directive directive)
{
    const struct format_subject *subject = formatter->subject;
    value output = formatter->output;
    const char *pattern = composite_pattern(subject, directive.conversion);
    if (pattern) {
        long start = string_length(output);
        expand(formatter, pattern, pattern + strlen(pattern));
        finish_text(output, start, directive, NULL);
        return true;
    }
    switch (directive.conversion) {
    case 'z':
        append_offset(formatter, directive);
        return true;
    case 'Z': {
        value name = zone_abbreviation(subject->time);
        append_text(output, directive, string_bytes(name), string_length(name), tolower);
        return true;
    }
    case 'L':
    case 'N':
        time_format_decimals(output, subject->instant,
                             directive.width               ? directive.width
                             : directive.conversion == 'L' ? 3
                                                           : 9);
        return true;
    case 's':
        append_number(output, directive, subject->instant.seconds, 1, '0');
        return true;
    case 'Q':
        return append_milliseconds_since_epoch(formatter, directive);
    default:
        return append_numeric(output, &subject->civil, directive) || append_named(output, subject, directive);
    }
}

static const char *parse_flags(const char *cursor, const char *end, struct directive *directive)
{
    for (; cursor < end; cursor++) {
        if (*cursor == '-') {
            directive->unpadded = true;
        } else if (*cursor == '^') {
            directive->upper_case = true;
        } else if (*cursor == '#') {
            directive->changed_case = true;
        } else if (*cursor == '_' || (*cursor == '0' && directive->width == 0)) {
            directive->padding = *cursor == '_' ? ' ' : '0';
        } else if (*cursor >= '0' && *cursor <= '9') {
            directive->width =
                directive->width > WIDEST_FIELD ? directive->width : directive->width * 10 + *cursor - '0';
        } else {
            break;
        }
    }
    return cursor;
}

/* Reads what follows the flags. Returns the end of it, or NULL if it is malformed. */
static const char *parse_conversion(const char *cursor, const char *end, struct directive *directive)
{
    for (; cursor < end && *cursor == ':'; cursor++)
        directive->colons++;
    /* The modifiers that ask for a locale's era or digits are accepted where POSIX has them, and change nothing. */
    if (end - cursor > 1 && cursor[1] && (*cursor == 'E' || *cursor == 'O') &&
        strchr(*cursor == 'E' ? "cCxXyY" : "deHkIlmMSuUVwWy", cursor[1]))
        cursor++;
    if (cursor == end || directive->colons > (*cursor == 'z' ? 3 : 0))
        return NULL;
    if (directive->width > WIDEST_FIELD)
        error_raise_errno(ERANGE, "a field of strftime is at most %d wide", WIDEST_FIELD);
    directive->conversion = *cursor;
    return cursor + 1;
}

static void expand(const struct formatter *formatter, const char *start, const char *end)
{
    for (const char *pattern = start; pattern < end;) {
        const char *text_end = pattern;
        while (text_end < end && *text_end != '%')
            text_end++;
        if (text_end > pattern)
            string_append_bytes(formatter->output, pattern, text_end - pattern);
        if (text_end == end)
            return;
        struct directive directive = {0};
        const char *after_flags = parse_flags(text_end + 1, end, &directive);
        if (after_flags == end && !is_nil(formatter->subject->time))
            error_raise(error_argument, "invalid format: %V",
                        string_new(start, end - start, string_encoding(formatter->output)));
        pattern = parse_conversion(after_flags, end, &directive);
        if (!pattern || !append_directive(formatter, directive)) {
            string_append_bytes(formatter->output, "%", 1);
            pattern = text_end + 1;
        }
    }
}

void time_format_append(value output, const struct format_subject *subject, const char *pattern)
{
    expand(&(struct formatter){output, subject}, pattern, pattern + strlen(pattern));
}

value time_format(const struct format_subject *subject, value pattern)
{
    /* A timezone object's methods could change a pattern that is not frozen. */
    pattern = string_frozen(convert_to_string(pattern));
    if (!encoding_is_ascii_compatible(string_encoding(pattern)))
        error_raise(error_argument, "format should have ASCII compatible encoding");
    value output = string_with_capacity(2 * string_length(pattern) + 16, string_encoding(pattern));
    expand(&(struct formatter){output, subject}, string_bytes(pattern), string_bytes(pattern) + string_length(pattern));
    return output;
}
