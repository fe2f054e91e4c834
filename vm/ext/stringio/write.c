/* Writing to a StringIO, and pushing bytes back into it. */
#include <errno.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/io/io.h"
#include "vm/ext/stringio/stringio.h"

static void extend_with_zeros(value string, long length)
{
    long missing = length - string_length(string);
    if (missing <= 0)
        return;
    string_reserve(string, missing);
    memset(string_end(string), 0, missing);
    string_set_length(string, length);
}

/* Puts `text` in place of the bytes from `start` to `end`, which may both be past the string's end. */
static void overwrite(struct stringio_stream *stream, long start, long end, value text)
{
    stringio_check_modifiable(stream);
    value string = stream->string;
    string_check_mutable(string);
    text = text == string ? string_copy(text) : text;
    extend_with_zeros(string, start);
    string_splice(string, start, smaller_of(end, string_length(string)) - start, text);
}

/* Text that does not convert is written as it is, if its encoding says nothing of the bytes past ASCII. */
static value in_stream_encoding(const struct stringio_stream *stream, value text)
{
    int encoding = stringio_encoding(stream);
    int own = string_encoding(text);
    if (own == encoding || encoding == ENCODING_BINARY || encoding == ENCODING_US_ASCII || is_nil(stream->string))
        return text;
    if (string_is_ascii(text) && encoding_is_ascii_compatible(encoding) && encoding == string_encoding(stream->string))
        return text;
    value converted = string_transcode_if_possible(text, encoding);
    if (converted == text && own != ENCODING_BINARY && own != ENCODING_US_ASCII && string_length(text) > 0)
        encoding_raise_incompatible(encoding, own);
    return converted;
}

/* As String#<<, so an ASCII string takes the encoding of the first other text. Binary text counts as the stream's. */
static void append(const struct stringio_stream *stream, value text)
{
    int encoding = stringio_encoding(stream);
    if (string_encoding(text) == encoding || (encoding != ENCODING_BINARY && string_encoding(text) != ENCODING_BINARY))
        string_append(stream->string, text);
    else if (encoding == string_encoding(stream->string))
        string_append_bytes(stream->string, string_bytes(text), string_length(text));
    else
        string_append(stream->string, string_new(string_bytes(text), string_length(text), encoding));
}

static long write_bytes(struct stringio_stream *stream, value text)
{
    long length = string_length(text);
    if (length == 0 || is_nil(stream->string))
        return 0;
    if (stream->access & STRINGIO_APPEND)
        stream->position = stringio_size(stream);
    if (stream->position > LONG_MAX - length)
        error_raise(error_argument, "string size too big");
    if (stringio_remaining(stream) == 0) {
        stringio_check_modifiable(stream);
        append(stream, text);
    } else {
        overwrite(stream, stream->position, stream->position + length, text);
    }
    stream->position += length;
    return length;
}

static value method_write(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_writable(self);
    long total = 0;
    for (int i = 0; i < argc; i++)
        total += write_bytes(stream, in_stream_encoding(stream, is_string(argv[i]) ? argv[i] : value_to_s(argv[i])));
    return fixnum(total);
}

/* These go through `write`, which a subclass may override. */

static value method_syswrite(value self, int argc, const value *argv)
{
    keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 1);
    return CALL(self, "write", argv[0]);
}

static value method_append(value self, int argc, const value *argv)
{
    CALL(self, "write", argv[0]);
    return self;
}

static value method_puts(value self, int argc, const value *argv)
{
    io_puts(self, argc, argv);
    return VALUE_NIL;
}

static value low_byte_of(value number)
{
    return string_new(&(char){(char)integer_low_bits(convert_to_integer(number))}, 1, ENCODING_BINARY);
}

static value method_putc(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_writable(self);
    value text = is_string(argv[0]) ? string_byte_slice(argv[0], 0, string_offset_of_character(argv[0], 1))
                                    : low_byte_of(argv[0]);
    write_bytes(stream, in_stream_encoding(stream, text));
    return argv[0];
}

static value method_truncate(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_writable(self);
    long length = convert_to_long(argv[0]);
    if (length < 0)
        error_raise_errno(EINVAL, "negative length");
    value string = stream->string;
    if (!is_nil(string)) {
        string_check_mutable(string);
        extend_with_zeros(string, length);
        string_keep(string, 0, length);
    }
    return fixnum(0);
}

/* Pushed-back bytes take the place of those before the position, and the string grows if they do not fit. */
static value push_back(struct stringio_stream *stream, value text)
{
    if (is_nil(stream->string) || string_length(text) == 0)
        return VALUE_NIL;
    long start = stream->position - smaller_of(stream->position, string_length(text));
    overwrite(stream, start, stream->position, text);
    stream->position = start;
    return VALUE_NIL;
}

static value method_ungetbyte(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_readable(self);
    stringio_check_modifiable(stream);
    if (is_nil(argv[0]))
        return VALUE_NIL;
    return push_back(stream, is_integer(argv[0]) ? low_byte_of(argv[0]) : string_argument(argv[0]));
}

static value method_ungetc(value self, int argc, const value *argv)
{
    struct stringio_stream *stream = stringio_readable(self);
    stringio_check_modifiable(stream);
    if (is_nil(argv[0]))
        return VALUE_NIL;
    int encoding = is_nil(stream->string) ? ENCODING_BINARY : string_encoding(stream->string);
    if (!is_integer(argv[0])) {
        value text = string_argument(argv[0]);
        return push_back(stream, encoding == ENCODING_BINARY ? text : string_transcode_if_possible(text, encoding));
    }
    value character = string_with_capacity(0, encoding);
    string_append_codepoint(character, convert_to_int(argv[0]));
    return push_back(stream, character);
}

static const struct builtin methods[] = {
    {"write", method_write, 0, ANY_COUNT, 0},     {"syswrite", method_syswrite, 1, 1, 0},
    {"write_nonblock", method_syswrite, 1, 2, 0}, {"<<", method_append, 1, 1, 0},
    {"print", io_print, 0, ANY_COUNT, 0},         {"printf", io_printf, 0, ANY_COUNT, 0},
    {"puts", method_puts, 0, ANY_COUNT, 0},       {"putc", method_putc, 1, 1, 0},
    {"truncate", method_truncate, 1, 1, 0},       {"ungetbyte", method_ungetbyte, 1, 1, 0},
    {"ungetc", method_ungetc, 1, 1, 0},           {0},
};

void stringio_write_define(value klass)
{
    define_methods(klass, methods);
}
