/* Date._strptime: reads text by a pattern of strftime's directives, into a Hash of fragments. */
#include <strings.h>

#include "vm/core/numeric/numeric.h"
#include "vm/core/runtime.h"
#include "vm/core/time/calendar.h"

enum {
    UNSET = -1,
    /* A number of this many digits is always a fixnum. */
    FIXNUM_DIGITS = 18,
    ABBREVIATION_LENGTH = 3,
};

struct scanner {
    value text; /* Frozen. */
    const char *cursor;
    const char *end;
    value found;
    value century; /* Or nil. */
    int meridian;  /* The hours to add, or UNSET. */
};

static bool follow(struct scanner *scanner, const char *pattern, const char *end);

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static bool is_among(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

static bool take(struct scanner *scanner, char wanted)
{
    bool found = scanner->cursor < scanner->end && *scanner->cursor == wanted;
    scanner->cursor += found;
    return found;
}

/* In either case. */
static bool take_word(struct scanner *scanner, const char *word, long length)
{
    bool found = scanner->end - scanner->cursor >= length && strncasecmp(scanner->cursor, word, length) == 0;
    scanner->cursor += found ? length : 0;
    return found;
}

static bool skip_spaces(struct scanner *scanner)
{
    while (scanner->cursor < scanner->end && is_space(*scanner->cursor))
        scanner->cursor++;
    return true;
}

/* nil if there is no digit. */
static value take_unsigned(struct scanner *scanner, long most_digits)
{
    const char *start = scanner->cursor;
    unsigned long number = 0;
    while (scanner->cursor < scanner->end && scanner->cursor - start < most_digits && is_digit(*scanner->cursor))
        number = number * 10 + (*scanner->cursor++ - '0');
    long count = scanner->cursor - start;
    return count == 0               ? VALUE_NIL
           : count <= FIXNUM_DIGITS ? fixnum((long)number)
                                    : integer_parse(start, count, 10, false);
}

/* `*count` gets the number of digits. */
static value take_signed(struct scanner *scanner, long most_digits, long *count)
{
    bool is_negative = take(scanner, '-');
    if (!is_negative)
        take(scanner, '+');
    const char *start = scanner->cursor;
    value number = take_unsigned(scanner, most_digits);
    *count = scanner->cursor - start;
    return is_negative && !is_nil(number) ? integer_subtract(fixnum(0), number) : number;
}

static bool record(struct scanner *scanner, value key, value content)
{
    if (!is_nil(content))
        hash_set(scanner->found, key, content);
    return !is_nil(content);
}

static bool read_bounded(struct scanner *scanner, value key, long most_digits, long least, long greatest)
{
    value number = take_unsigned(scanner, most_digits);
    return !is_nil(number) && fixnum_value(number) >= least && fixnum_value(number) <= greatest &&
           record(scanner, key, number);
}

/* A space may stand for its leading zero. */
static bool read_padded(struct scanner *scanner, value key, long least, long greatest)
{
    return read_bounded(scanner, key, take(scanner, ' ') ? 1 : 2, least, greatest);
}

static bool read_short_year(struct scanner *scanner, value key)
{
    const long first_of_last_century = 69;
    if (!read_bounded(scanner, key, 2, 0, 99))
        return false;
    if (is_nil(scanner->century))
        scanner->century = fixnum(fixnum_value(hash_find(scanner->found, key)) >= first_of_last_century ? 19 : 20);
    return true;
}

static bool read_year(struct scanner *scanner, value key, long most_digits)
{
    long count;
    scanner->century = VALUE_NIL;
    return record(scanner, key, take_signed(scanner, most_digits, &count));
}

static bool read_name(struct scanner *scanner, value key, const char *const *names, int count, int first)
{
    for (int index = 0; index < count; index++) {
        if (take_word(scanner, names[index], (long)strlen(names[index])) ||
            take_word(scanner, names[index], ABBREVIATION_LENGTH))
            return record(scanner, key, fixnum(first + index));
    }
    return false;
}

static bool read_decimals(struct scanner *scanner, long most_digits)
{
    long count;
    value number = take_signed(scanner, most_digits, &count);
    return !is_nil(number) &&
           record(scanner, SYM("sec_fraction"), rational_new(number, CALL(fixnum(10), "**", fixnum(count))));
}

static bool read_meridian(struct scanner *scanner)
{
    scanner->meridian = take_word(scanner, "a", 1) ? 0 : take_word(scanner, "p", 1) ? 12 : UNSET;
    return scanner->meridian != UNSET && (take_word(scanner, "m", 1) || take_word(scanner, ".m.", 3));
}

static bool read_unix_time(struct scanner *scanner, bool in_milliseconds)
{
    long count;
    value number = take(scanner, '+') ? VALUE_NIL : take_signed(scanner, LONG_MAX, &count);
    return !is_nil(number) &&
           record(scanner, SYM("seconds"), in_milliseconds ? rational_new(number, fixnum(1000)) : number);
}

static bool read_zone(struct scanner *scanner)
{
    value zones = constant_get(constant_get(class_object, SYM("Date"), CONSTANT_OWN), SYM("Zones"), CONSTANT_OWN);
    value zone = CALL(zones, "at", scanner->text, fixnum(scanner->cursor - string_bytes(scanner->text)));
    if (!record(scanner, SYM("zone"), zone))
        return false;
    scanner->cursor += string_length(zone);
    hash_set(scanner->found, SYM("offset"), CALL(zones, "offset", zone));
    return true;
}

static const char *expansion(char conversion)
{
    static const char *const patterns[] = {
        ['c'] = "%a %b %e %H:%M:%S %Y",
        ['D'] = "%m/%d/%y",
        ['x'] = "%m/%d/%y",
        ['F'] = "%Y-%m-%d",
        ['R'] = "%H:%M",
        ['r'] = "%I:%M:%S %p",
        ['T'] = "%H:%M:%S",
        ['X'] = "%H:%M:%S",
        ['v'] = "%e-%b-%Y",
        ['+'] = "%a %b %e %H:%M:%S %Z %Y",
        ['n'] = " ",
        ['t'] = " ",
        ['%'] = "%",
    };
    return (unsigned char)conversion < COUNT_OF(patterns) ? patterns[(unsigned char)conversion] : NULL;
}

/* 1 if the text fits, 0 if not, and UNSET for no such conversion. A number that another follows at once takes only its
 * usual count of digits. */
static int read_directive(struct scanner *scanner, char conversion, bool number_follows)
{
    long count;
    switch (conversion) {
    case 'A':
    case 'a':
        return read_name(scanner, SYM("wday"), calendar_weekday_names(), 7, 0);
    case 'B':
    case 'b':
    case 'h':
        return read_name(scanner, SYM("mon"), calendar_month_names(), 12, 1);
    case 'C':
        scanner->century = take_signed(scanner, number_follows ? 2 : LONG_MAX, &count);
        return !is_nil(scanner->century);
    case 'Y':
    case 'G':
        return read_year(scanner, conversion == 'Y' ? SYM("year") : SYM("cwyear"), number_follows ? 4 : LONG_MAX);
    case 'y':
    case 'g':
        return read_short_year(scanner, conversion == 'y' ? SYM("year") : SYM("cwyear"));
    case 'd':
    case 'e':
        return read_padded(scanner, SYM("mday"), 1, 31);
    case 'H':
    case 'k':
        scanner->meridian = UNSET;
        return read_padded(scanner, SYM("hour"), 0, 24);
    case 'I':
    case 'l':
        return read_padded(scanner, SYM("hour"), 1, 12);
    case 'U':
    case 'W':
        return read_padded(scanner, conversion == 'U' ? SYM("wnum0") : SYM("wnum1"), 0, 53);
    case 'V':
        return read_bounded(scanner, SYM("cweek"), 2, 1, 53);
    case 'M':
        return read_bounded(scanner, SYM("min"), 2, 0, 59);
    case 'm':
        return read_bounded(scanner, SYM("mon"), 2, 1, 12);
    case 'S':
        return read_bounded(scanner, SYM("sec"), 2, 0, 60);
    case 'j':
        return read_bounded(scanner, SYM("yday"), 3, 1, 366);
    case 'u':
        return read_bounded(scanner, SYM("cwday"), 1, 1, 7);
    case 'w':
        return read_bounded(scanner, SYM("wday"), 1, 0, 6);
    case 'L':
    case 'N':
        return read_decimals(scanner, !number_follows ? LONG_MAX : conversion == 'L' ? 3 : 9);
    case 'P':
    case 'p':
        return read_meridian(scanner);
    case 's':
    case 'Q':
        return read_unix_time(scanner, conversion == 'Q');
    case 'Z':
    case 'z':
        return read_zone(scanner);
    default: {
        const char *pattern = expansion(conversion);
        return pattern ? follow(scanner, pattern, pattern + strlen(pattern)) : UNSET;
    }
    }
}

static bool starts_with_number(const char *pattern, const char *end)
{
    if (pattern == end || *pattern != '%')
        return pattern < end && is_digit(*pattern);
    pattern += end - pattern > 1 && is_among(pattern[1], "EO") ? 2 : 1;
    return pattern < end && is_among(*pattern, "CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy");
}

/* The conversion's character, past the flag and modifier that follow a percent sign. `flags` is before `end`. */
static const char *conversion_after(const char *flags, const char *end)
{
    const long most_colons = 3;
    const char *at = flags + (end - flags > 1 && is_among(*flags, "-0^#_"));
    if (end - at > 1 && is_among(at[1], *at == 'E' ? "cCxXyY" : *at == 'O' ? "deHImMSuUVwWy" : ""))
        return at + 1;
    const char *past = at;
    while (past < end && past - at < most_colons && *past == ':')
        past++;
    return past < end && *past == 'z' ? past : at;
}

static bool follow(struct scanner *scanner, const char *pattern, const char *end)
{
    while (pattern < end) {
        const char *next = pattern + 1;
        int fits = UNSET;
        if (*pattern == '%' && next < end) {
            next = conversion_after(next, end) + 1;
            fits = read_directive(scanner, next[-1], starts_with_number(next, end));
        } else if (is_space(*pattern)) {
            fits = skip_spaces(scanner);
        }
        for (; fits == UNSET && pattern < next; pattern++) {
            if (!take(scanner, *pattern))
                return false;
        }
        if (!fits)
            return false;
        pattern = next;
    }
    return true;
}

static void add_century(struct scanner *scanner, value key)
{
    value year = is_nil(scanner->century) ? VALUE_UNDEFINED : hash_find(scanner->found, key);
    if (!is_undefined(year))
        hash_set(scanner->found, key, integer_add(year, integer_multiply(scanner->century, fixnum(100))));
}

/* (text, pattern): nil when the text does not fit. */
static value strptime_fragments(value self, int argc, const value *argv)
{
    value text = string_frozen(convert_to_string(argv[0]));
    value pattern = string_frozen(convert_to_string(argv[1]));
    struct scanner scanner = {text,        string_bytes(text), string_bytes(text) + string_length(text),
                              hash_new(0), VALUE_NIL,          UNSET};
    if (!follow(&scanner, string_bytes(pattern), string_bytes(pattern) + string_length(pattern)))
        return VALUE_NIL;
    if (scanner.cursor < scanner.end)
        record(&scanner, SYM("leftover"),
               string_byte_slice(text, scanner.cursor - string_bytes(text), scanner.end - scanner.cursor));
    add_century(&scanner, SYM("cwyear"));
    add_century(&scanner, SYM("year"));
    value hour = scanner.meridian == UNSET ? VALUE_UNDEFINED : hash_find(scanner.found, SYM("hour"));
    if (!is_undefined(hour))
        record(&scanner, SYM("hour"), fixnum(fixnum_value(hour) % 12 + scanner.meridian));
    return scanner.found;
}

static const struct builtin functions[] = {{"fragments", strptime_fragments, 2, 2, 0}, {0}};

void date_strptime_initialize(void)
{
    define_singleton_methods(module_define(class_define(class_object, "Date", class_object), "Strptime"), functions);
}
