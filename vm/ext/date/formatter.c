/* Lends Time's strftime to Date, which is written in Ruby. */
#include "vm/core/time/format.h"

void date_formatter_initialize(void);

static short field(value number, long lowest, long highest)
{
    long checked = convert_to_long(number);
    if (checked < lowest || checked > highest)
        error_raise(error_argument, "field of a date out of range: %ld", checked);
    return (short)checked;
}

/* Takes the pattern, year, month, day, day of the year, exact seconds since the epoch and the offset. The
 * calendar is the caller's, which may be the Julian. */
static value formatter_format(value self, int argc, const value *argv)
{
    struct format_subject subject = {
        .instant = instant_from_number(argv[5], 1),
        .offset = convert_to_int(argv[6]),
        .time = VALUE_NIL,
    };
    subject.civil = calendar_from_seconds(subject.instant.seconds + subject.offset);
    subject.civil.year = convert_to_long(argv[1]);
    subject.civil.month = field(argv[2], 1, 12);
    subject.civil.day = field(argv[3], 1, 31);
    subject.civil.year_day = field(argv[4], 1, 366);
    return time_format(&subject, argv[0]);
}

static const struct builtin functions[] = {
    {"format", formatter_format, 7, 7, 0},
    {0},
};

void date_formatter_initialize(void)
{
    value date = class_define(class_object, "Date", class_object);
    class_set_allocator(date, object_allocate_opaque);
    define_singleton_methods(module_define(date, "Formatter"), functions);
}
