/* Reading lines. A line stays in the input buffer until it is whole, so an interrupted read loses nothing. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/io/internal.h"
#include "vm/core/string/string.h"

enum {
    /* How far past its limit a line may run to complete a character. CRuby's figure. */
    LIMIT_GRACE = 16,
};

struct line_format {
    value separator; /* In the external encoding; nil reads everything. */
    long unit;       /* A separator starts at a multiple of this. */
    long limit;
    bool is_paragraph;
    bool chomp;
};

static void adopt_separator(struct line_format *format, const struct io *io, value separator)
{
    int internal = io->encodings.internal;
    separator = string_separator_for(separator, internal == NO_ENCODING ? io_external_encoding(io) : internal);
    format->is_paragraph = string_length(separator) == 0;
    if (format->is_paragraph)
        separator = string_from_text("\n\n");
    int external = io_external_encoding(io);
    if (!encoding_is_ascii_compatible(external)) {
        format->unit = string_length(string_transcode(string_from_text("\n"), external));
        separator = string_transcode(separator, external);
    } else if (io->encodings.internal != NO_ENCODING) {
        separator = string_transcode(separator, external);
    }
    format->separator = separator;
}

static struct line_format parse_format(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 2);
    value separator = separators_current()->input;
    value limit = io_argument(argc, argv, 1);
    if (argc == 2) {
        separator = is_nil(argv[0]) ? VALUE_NIL : convert_to_string(argv[0]);
    } else if (argc == 1) {
        value string = is_nil(argv[0]) ? VALUE_NIL : try_convert_to_string(argv[0]);
        if (is_nil(string) && !is_nil(argv[0]))
            limit = argv[0];
        else
            separator = string;
    }
    long count = is_nil(limit) ? -1 : convert_to_long(limit);
    struct line_format format = {VALUE_NIL, 1, count < 0 ? LONG_MAX : count, false,
                                 is_truthy(io_option(options, SYM("chomp")))};
    if (!is_nil(separator))
        adopt_separator(&format, io_initialized(self), separator);
    return format;
}

/* The offset just past the first separator in from ... to of the input, or -1. */
static long find_separator(const struct io *io, const struct line_format *format, long from, long to)
{
    const char *bytes = io_buffer_bytes(&io->input);
    const char *separator = string_bytes(format->separator);
    long length = string_length(format->separator);
    while (to - from >= length) {
        const char *found = length == 1 ? memchr(bytes + from, *separator, to - from)
                                        : memmem(bytes + from, to - from, separator, length);
        if (!found)
            break;
        if (format->unit == 1 || (found - bytes) % format->unit == 0)
            return found - bytes + length;
        from = found - bytes + 1;
    }
    return -1;
}

/* Extends a line that its limit has cut until it no longer ends inside a character. */
static long complete_character(struct io *io, long length)
{
    int encoding = io_external_encoding(io);
    long longest = length + LIMIT_GRACE;
    for (long start = 0; start < length && length <= io->input.length;) {
        const char *bytes = io_buffer_bytes(&io->input);
        if (encoding_measure(encoding, bytes + start, bytes + length) != CHARACTER_INCOMPLETE)
            start += encoding_step(encoding, bytes + start, bytes + length);
        else if (length < longest && io_fill_to(io, length + 1))
            length++;
        else
            break;
    }
    return length;
}

/* Buffers the next line, and returns its length. */
static long buffer_line(struct io *io, const struct line_format *format, bool *is_terminated)
{
    for (long searched = 0;;) {
        long end = io->input.length < format->limit ? io->input.length : format->limit;
        if (!is_nil(format->separator) && end > 0) {
            long found = find_separator(io, format, searched, end);
            *is_terminated = found >= 0;
            if (*is_terminated)
                return found;
            searched = end > string_length(format->separator) ? end - string_length(format->separator) : 0;
        }
        if (end == format->limit)
            return complete_character(io, end);
        uint64_t changes = io->input_changes;
        if (!io_fill(io))
            return io->input.length;
        if (changes != io->input_changes)
            searched = 0;
    }
}

static void skip_blank_lines(struct io *io, const struct line_format *format)
{
    while (io_fill_to(io, format->unit) &&
           memcmp(io_buffer_bytes(&io->input), string_bytes(format->separator), format->unit) == 0)
        io_skip(io, format->unit);
}

static long chomped_length(const struct io *io, const struct line_format *format, long length)
{
    long separator_length = string_length(format->separator);
    bool is_newline = separator_length == 1 && *string_bytes(format->separator) == '\n';
    if (is_newline && length > 1 && io_buffer_bytes(&io->input)[length - 2] == '\r')
        return length - 2;
    return length - separator_length;
}

static value read_line(value self, const struct line_format *format)
{
    struct io *io = io_readable(self);
    if (format->limit == 0)
        return io_decode(io, io_take(io, 0));
    if (format->is_paragraph)
        skip_blank_lines(io, format);
    bool is_terminated = false;
    long length = buffer_line(io, format, &is_terminated);
    if (length == 0)
        return VALUE_NIL;
    long kept = is_terminated && format->chomp ? chomped_length(io, format, length) : length;
    value line = io_take(io, kept);
    if (kept < length)
        io_skip(io, length - kept);
    if (format->is_paragraph)
        skip_blank_lines(io, format);
    if (is_terminated || length < format->limit)
        io_set_last_line_number(++io->line_number);
    return io_decode(io, line);
}

static value io_gets(value self, int argc, const value *argv)
{
    struct line_format format = parse_format(self, argc, argv);
    value line = read_line(self, &format);
    frame_set_last_line(line);
    return line;
}

static value io_read_line(value self, int argc, const value *argv)
{
    value line = io_gets(self, argc, argv);
    if (is_nil(line))
        io_raise_end();
    return line;
}

static value io_each_line(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    struct line_format format = parse_format(self, argc, argv);
    if (format.limit == 0)
        error_raise(error_argument, "invalid limit: 0 for each_line");
    for (value line; !is_nil(line = read_line(self, &format));)
        yield_value(line);
    return self;
}

static value io_read_lines(value self, int argc, const value *argv)
{
    struct line_format format = parse_format(self, argc, argv);
    if (format.limit == 0)
        error_raise(error_argument, "invalid limit: 0 for readlines");
    value lines = array_new(0);
    for (value line; !is_nil(line = read_line(self, &format)); thread_poll())
        array_push(lines, line);
    return lines;
}

static value io_line_number(value self, int argc, const value *argv)
{
    return fixnum(io_readable(self)->line_number);
}

static value io_set_line_number(value self, int argc, const value *argv)
{
    io_readable(self)->line_number = convert_to_int(argv[0]);
    return argv[0];
}

static const struct builtin methods[] = {
    {"gets", io_gets, 0, 3, 0},          {"readline", io_read_line, 0, 3, 0},      {"each_line", io_each_line, 0, 3, 0},
    {"each", io_each_line, 0, 3, 0},     {"readlines", io_read_lines, 0, 3, 0},    {"to_a", io_read_lines, 0, 3, 0},
    {"lineno", io_line_number, 0, 0, 0}, {"lineno=", io_set_line_number, 1, 1, 0}, {0},
};

void io_define_lines(void)
{
    define_methods(class_io, methods);
}
