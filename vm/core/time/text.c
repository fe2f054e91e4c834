/* The ways in which a Time prints itself. */
#include "vm/core/time/format.h"

/* Enough for all of them without growing. */
enum {
    USUAL_LENGTH = 40
};

static struct format_subject subject_of(value object)
{
    const struct time *time = time_view(object);
    return (struct format_subject){time->civil, time->instant, time->zone.offset, time->zone.kind == ZONE_UTC, object};
}

static value ascii_text(const struct format_subject *subject, const char *pattern)
{
    value output = string_with_capacity(USUAL_LENGTH, ENCODING_US_ASCII);
    time_format_append(output, subject, pattern);
    return output;
}

static value time_strftime(value self, int argc, const value *argv)
{
    struct format_subject subject = subject_of(self);
    return time_format(&subject, argv[0]);
}

static value time_to_s(value self, int argc, const value *argv)
{
    struct format_subject subject = subject_of(self);
    return ascii_text(&subject, subject.is_utc ? "%F %T UTC" : "%F %T %z");
}

static value time_asctime(value self, int argc, const value *argv)
{
    struct format_subject subject = subject_of(self);
    return ascii_text(&subject, "%c");
}

static value time_inspect(value self, int argc, const value *argv)
{
    struct format_subject subject = subject_of(self);
    value output = ascii_text(&subject, "%F %T");
    if (subject.instant.finer != fixnum(0)) {
        string_append(output, message_format(" %V", instant_subsecond(subject.instant)));
    } else if (subject.instant.nanoseconds != 0) {
        long count = 9;
        for (long rest = subject.instant.nanoseconds; rest % 10 == 0; rest /= 10)
            count--;
        string_append_text(output, ".");
        time_format_decimals(output, subject.instant, count);
    }
    time_format_append(output, &subject, subject.is_utc ? " UTC" : " %z");
    if (subject.offset % SECONDS_PER_MINUTE != 0)
        string_append(output, message_format("%02d", abs(subject.offset) % SECONDS_PER_MINUTE));
    return output;
}

static value time_xmlschema(value self, int argc, const value *argv)
{
    struct format_subject subject = subject_of(self);
    int digits = argc > 0 ? convert_to_int(argv[0]) : 0;
    value output = ascii_text(&subject, "%FT%T");
    if (digits > 0) {
        string_append_text(output, ".");
        time_format_decimals(output, subject.instant, digits);
    }
    time_format_append(output, &subject, subject.is_utc ? "Z" : "%:z");
    return output;
}

static const struct builtin methods[] = {
    {"strftime", time_strftime, 1, 1, 0}, {"to_s", time_to_s, 0, 0, 0},
    {"inspect", time_inspect, 0, 0, 0},   {"asctime", time_asctime, 0, 0, 0},
    {"ctime", time_asctime, 0, 0, 0},     {"xmlschema", time_xmlschema, 0, 1, 0},
    {"iso8601", time_xmlschema, 0, 1, 0}, {0},
};

void time_text_define(void)
{
    define_methods(class_time, methods);
}
