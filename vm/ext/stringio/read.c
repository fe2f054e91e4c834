/* Reading from a StringIO. */
#include <errno.h>

#include "vm/core/runtime.h"
#include "vm/core/string/string.h"
#include "vm/ext/stringio/stringio.h"

static value or_end_of_file(value result)
{
    if (is_nil(result))
        error_raise(error_end_of_file, "end of file reached");
    return result;
}

/* `length` bytes from `offset`, where there are that many. */
static value copy_out(const struct stringio_stream *stream, long offset, long length, int encoding)
{
    if (length <= 0)
        return string_with_capacity(0, encoding);
    value part = string_byte_slice(stream->string, offset, length);
    string_set_encoding(part, encoding);
    return part;
}

/* Keeps the buffer's encoding and its memory. */
static value copy_into(value buffer, const struct stringio_stream *stream, long offset, long length)
{
    string_check_mutable(buffer);
    if (length <= 0 || buffer == stream->string) {
        string_keep(buffer, length <= 0 ? 0 : offset, length <= 0 ? 0 : length);
        return buffer;
    }
    string_set_length(buffer, 0);
    string_append_bytes(buffer, string_bytes(stream->string) + offset, length);
    return buffer;
}

static value buffer_argument(int argc, const value *argv, int position)
{
    value buffer = argc > position && !is_nil(argv[position]) ? string_argument(argv[position]) : VALUE_NIL;
    if (!is_nil(buffer))
        string_check_mutable(buffer);
    return buffer;
}

static value method_read(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_readable(self);
    value buffer = buffer_argument(argc, argv, 1);
    bool whole = argc == 0 || is_nil(argv[0]);
    long wanted = whole ? LONG_MAX : convert_to_long(argv[0]);
    if (wanted < 0)
        error_raise(error_argument, "negative length %ld given", wanted);
    long length = smaller_of(wanted, stringio_remaining(stream));
    value result = is_nil(buffer) ? copy_out(stream, stream->position, length, ENCODING_BINARY)
                                  : copy_into(buffer, stream, stream->position, length);
    if (whole)
        string_set_encoding(result, !is_nil(buffer) && length > 0 ? string_encoding(stream->string)
                                                                  : stringio_encoding(stream));
    else if (wanted == 0 && stringio_remaining(stream) <= 0)
        return string_with_capacity(0, ENCODING_BINARY);
    stream->position += string_length(result);
    return !whole && wanted > 0 && length <= 0 ? VALUE_NIL : result;
}

static value method_pread(value self, int argc, const value *argv)
{
    long wanted = convert_to_long(argv[0]);
    if (wanted < 0)
        error_raise(error_argument, "negative string size (or size too big): %ld", wanted);
    if (wanted == 0)
        return argc > 2 && !is_nil(argv[2]) ? argv[2] : string_with_capacity(0, ENCODING_BINARY);
    long offset = convert_to_long(argv[1]);
    if (offset < 0)
        error_raise_errno(EINVAL, "pread: Invalid offset argument: %ld", offset);
    struct stringio_stream *stream = stringio_readable(self);
    value buffer = buffer_argument(argc, argv, 2);
    long length = smaller_of(wanted, stringio_size(stream) - offset);
    if (length <= 0)
        return or_end_of_file(VALUE_NIL);
    if (is_nil(buffer))
        return copy_out(stream, offset, length, ENCODING_BINARY);
    string_set_encoding(copy_into(buffer, stream, offset, length), ENCODING_BINARY);
    return buffer;
}

static value method_sysread(value self, int argc, const value *argv)
{
    return or_end_of_file(call_method(self, SYM("read"), forwarded_arguments(argc, argv)));
}

static value method_read_nonblock(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 2);
    value result = method_read(self, argc, argv);
    return !is_nil(options) && hash_get(options, SYM("exception")) == VALUE_FALSE ? result : or_end_of_file(result);
}

static value method_eof_p(value self, int argc, const value *argv)
{
    return boolean(stringio_remaining(stringio_readable(self)) <= 0);
}

/* Bytes and characters */

static const char *next_bytes(const struct stringio_stream *stream)
{
    return string_bytes(stream->string) + stream->position;
}

static value method_getbyte(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_readable(self);
    return stringio_remaining(stream) > 0 ? fixnum((uint8_t)string_bytes(stream->string)[stream->position++])
                                          : VALUE_NIL;
}

static value method_getc(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_readable(self);
    if (stringio_remaining(stream) <= 0)
        return VALUE_NIL;
    int length = encoding_step(stringio_encoding(stream), next_bytes(stream), string_end(stream->string));
    stream->position += length;
    return copy_out(stream, stream->position - length, length, stringio_encoding(stream));
}

static value next_codepoint(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_readable(self);
    if (stringio_remaining(stream) <= 0)
        return VALUE_NIL;
    const char *cursor = next_bytes(stream);
    uint32_t codepoint = encoding_next_codepoint(stringio_encoding(stream), &cursor, string_end(stream->string));
    stream->position = cursor - string_bytes(stream->string);
    return fixnum(codepoint);
}

static value yield_each(value self, native_function next)
{
    if (!block_given())
        return enumerator_for_current_method(self, 0, NULL, NULL);
    for (value item; !is_nil(item = next(self, 0, NULL));)
        yield_value(item);
    return self;
}

static value method_each_byte(value self, int argc, const value *argv)
{
    return yield_each(self, method_getbyte);
}

static value method_each_char(value self, int argc, const value *argv)
{
    return yield_each(self, method_getc);
}

static value method_each_codepoint(value self, int argc, const value *argv)
{
    return yield_each(self, next_codepoint);
}

static value method_readbyte(value self, int argc, const value *argv)
{
    return or_end_of_file(CALL(self, "getbyte"));
}

static value method_readchar(value self, int argc, const value *argv)
{
    return or_end_of_file(CALL(self, "getc"));
}

/* Lines */

struct line_request {
    value separator; /* nil for all the rest. */
    long limit;      /* Negative for none. */
    bool chomp;
};

static struct line_request line_request_from(value self, int argc, const value *argv)
{
    value options = keywords_take(&argc, argv);
    arguments_check_count(argc, 0, 2);
    struct line_request request = {string_record_separator(), -1, false};
    request.chomp = !is_nil(options) && is_truthy(hash_get(options, SYM("chomp")));
    if (argc == 2) {
        request.separator = is_nil(argv[0]) ? VALUE_NIL : string_argument(argv[0]);
        request.limit = is_nil(argv[1]) ? -1 : convert_to_long(argv[1]);
    } else if (argc == 1) {
        value separator = try_convert_to_string(argv[0]);
        if (is_nil(separator) && !is_nil(argv[0]))
            request.limit = convert_to_long(argv[0]);
        else
            request.separator = separator;
    }
    const struct stringio_stream *stream = stringio_stream(self);
    if (!is_nil(request.separator) && !is_nil(stream->string))
        request.separator = string_separator_for(request.separator, stringio_encoding(stream));
    return request;
}

/* A line's text is from `start` to `end`, and its separator from there to `next`. */
struct line {
    const char *start;
    const char *end;
    const char *next;
};

static int newline_at(const char *cursor, const char *end)
{
    int length = cursor < end && *cursor == '\r' ? 2 : 1;
    return end - cursor >= length && cursor[length - 1] == '\n' ? length : 0;
}

static struct line find_paragraph(const char *start, const char *end)
{
    while (start < end && *start == '\n')
        start++;
    for (const char *cursor = start; (cursor = memchr(cursor, '\n', end - cursor)); cursor++) {
        if (!newline_at(cursor + 1, end))
            continue;
        const char *next = cursor;
        while (newline_at(next, end))
            next += newline_at(next, end);
        return (struct line){start, cursor[-1] == '\r' ? cursor - 1 : cursor, next};
    }
    return (struct line){start, end, end};
}

static struct line find_line(const char *start, const char *end, value separator)
{
    if (is_nil(separator))
        return (struct line){start, end, end};
    long length = string_length(separator);
    if (length == 0)
        return find_paragraph(start, end);
    const char *found = memmem(start, end - start, string_bytes(separator), length);
    if (!found)
        return (struct line){start, end, end};
    bool has_carriage_return = length == 1 && *found == '\n' && found > start && found[-1] == '\r';
    return (struct line){start, found - has_carriage_return, found + length};
}

static value read_line(value self, struct line_request request)
{
    struct stringio_stream *stream = stringio_readable(self);
    int encoding = stringio_encoding(stream);
    if (request.limit == 0)
        return string_with_capacity(0, encoding);
    if (stringio_remaining(stream) <= 0)
        return VALUE_NIL;
    const char *bytes = string_bytes(stream->string);
    const char *start = next_bytes(stream);
    const char *end = string_end(stream->string);
    if (request.limit > 0 && request.limit < end - start) {
        const char *last = encoding_character_start(encoding, start, start + request.limit - 1, end);
        end = last + encoding_step(encoding, last, end);
    }
    struct line line = find_line(start, end, request.separator);
    if (line.start == line.next)
        return VALUE_NIL;
    stream->position = line.next - bytes;
    stream->line_number++;
    return copy_out(stream, line.start - bytes, (request.chomp ? line.end : line.next) - line.start, encoding);
}

static value method_gets(value self, int argc, const value *argv)
{
    stringio_readable(self);
    value line = read_line(self, line_request_from(self, argc, argv));
    frame_set_last_line(line);
    return line;
}

static value method_readline(value self, int argc, const value *argv)
{
    return or_end_of_file(call_method(self, SYM("gets"), forwarded_arguments(argc, argv)));
}

static void each_line(value self, struct line_request request, value lines)
{
    if (request.limit == 0)
        error_raise(error_argument, "invalid limit: 0 for %s", is_nil(lines) ? "each_line" : "readlines");
    for (value line; !is_nil(line = read_line(self, request));)
        collect_or_yield(lines, line);
}

static value method_each_line(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    each_line(self, line_request_from(self, argc, argv), VALUE_NIL);
    return self;
}

static value method_readlines(value self, int argc, const value *argv)
{
    value lines = array_new(0);
    each_line(self, line_request_from(self, argc, argv), lines);
    return lines;
}

/* What io/console gives a terminal, so that a StringIO can stand in for one. */

static value method_getch(value self, int argc, const value *argv)
{
    return CALL(self, "getc");
}

static value method_getpass(value self, int argc, const value *argv)
{
    if (argc > 0 && !is_nil(argv[0]))
        CALL(self, "write", string_argument(argv[0]));
    value line = CALL(self, "gets");
    CALL(self, "puts");
    return is_nil(line) ? line : CALL(line, "chomp");
}

static const struct builtin methods[] = {
    {"read", method_read, 0, 2, 0},
    {"pread", method_pread, 2, 3, 0},
    {"sysread", method_sysread, 0, 2, 0},
    {"readpartial", method_sysread, 0, 2, 0},
    {"read_nonblock", method_read_nonblock, 1, 3, 0},
    {"eof?", method_eof_p, 0, 0, 0},
    {"eof", method_eof_p, 0, 0, 0},
    {"getbyte", method_getbyte, 0, 0, 0},
    {"getc", method_getc, 0, 0, 0},
    {"readbyte", method_readbyte, 0, 0, 0},
    {"readchar", method_readchar, 0, 0, 0},
    {"each_byte", method_each_byte, 0, 0, 0},
    {"each_char", method_each_char, 0, 0, 0},
    {"each_codepoint", method_each_codepoint, 0, 0, 0},
    {"gets", method_gets, 0, 3, 0},
    {"readline", method_readline, 0, 3, 0},
    {"each", method_each_line, 0, 3, 0},
    {"each_line", method_each_line, 0, 3, 0},
    {"readlines", method_readlines, 0, 3, 0},
    {"getch", method_getch, 0, 1, 0},
    {"getpass", method_getpass, 0, 1, 0},
    {0},
};

void stringio_read_define(value klass)
{
    define_methods(klass, methods);
}
