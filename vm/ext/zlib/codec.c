/* Zlib::Deflate and Zlib::Inflate. */
#include "vm/ext/zlib/stream.h"

static int integer_option(int argc, const value *argv, int index, int fallback)
{
    return index < argc && !is_nil(argv[index]) ? convert_to_int(argv[index]) : fallback;
}

static struct zlib_stream *stream_to_open(value self, bool deflating)
{
    struct zlib_stream *stream = native_get(self, &zlib_stream_type);
    zlib_stream_close(stream);
    stream->deflating = deflating;
    stream->finished = false;
    return stream;
}

static value deflate_initialize(value self, int argc, const value *argv)
{
    int level = integer_option(argc, argv, 0, Z_DEFAULT_COMPRESSION);
    int window_bits = integer_option(argc, argv, 1, MAX_WBITS);
    int memory_level = integer_option(argc, argv, 2, ZLIB_DEFAULT_MEMORY_LEVEL);
    int strategy = integer_option(argc, argv, 3, Z_DEFAULT_STRATEGY);
    struct zlib_stream *stream = stream_to_open(self, true);
    zlib_check(deflateInit2(&stream->state, level, Z_DEFLATED, window_bits, memory_level, strategy), NULL);
    stream->ready = true;
    return self;
}

static value inflate_initialize(value self, int argc, const value *argv)
{
    int window_bits = integer_option(argc, argv, 0, MAX_WBITS);
    struct zlib_stream *stream = stream_to_open(self, false);
    zlib_check(inflateInit2(&stream->state, window_bits), NULL);
    stream->ready = true;
    return self;
}

static value codec_initialize_copy(value self, int argc, const value *argv)
{
    struct zlib_stream *source = zlib_stream_of(argv[0]);
    if (self == argv[0])
        return self;
    struct zlib_stream *stream = stream_to_open(self, source->deflating);
    zlib_check((source->deflating ? deflateCopy : inflateCopy)(&stream->state, &source->state), NULL);
    stream->ready = true;
    stream->finished = source->finished;
    stream->consumed = source->consumed;
    STORE(stream, stream->input, source->input);
    STORE(stream, stream->output, string_copy(zlib_stream_output(source)));
    return self;
}

/* A `data` of nil ends the stream. */
static struct zlib_stream *process(value self, value data, int flush)
{
    value string = is_nil(data) ? data : convert_to_string(data);
    struct zlib_stream *stream = zlib_stream_of(self);
    if (!is_nil(string))
        zlib_stream_feed(stream, string);
    zlib_stream_run(stream, is_nil(string) ? Z_FINISH : flush, block_given());
    return stream;
}

static value deflate_deflate(value self, int argc, const value *argv)
{
    return zlib_stream_take_output(process(self, argv[0], integer_option(argc, argv, 1, Z_NO_FLUSH)));
}

static value deflate_append(value self, int argc, const value *argv)
{
    return (value)process(self, argv[0], Z_NO_FLUSH);
}

static value deflate_flush(value self, int argc, const value *argv)
{
    int flush = integer_option(argc, argv, 0, Z_SYNC_FLUSH);
    zlib_stream_run(zlib_stream_of(self), flush, block_given());
    return zlib_stream_take_output(zlib_stream_of(self));
}

static value deflate_params(value self, int argc, const value *argv)
{
    const long room = 4096;
    int level = integer_option(argc, argv, 0, Z_DEFAULT_COMPRESSION);
    int strategy = integer_option(argc, argv, 1, Z_DEFAULT_STRATEGY);
    struct zlib_stream *stream = zlib_stream_of(self);
    int status;
    do {
        zlib_stream_prepare(stream, room);
        status = deflateParams(&stream->state, level, strategy);
        zlib_stream_commit(stream);
    } while (status == Z_BUF_ERROR && stream->state.avail_out == 0);
    zlib_check(status, NULL);
    return VALUE_NIL;
}

static value codec_set_dictionary(value self, int argc, const value *argv)
{
    value dictionary = convert_to_string(argv[0]);
    struct zlib_stream *stream = zlib_stream_of(self);
    zlib_check((stream->deflating ? deflateSetDictionary : inflateSetDictionary)(
                   &stream->state, (Bytef *)string_bytes(dictionary), string_length(dictionary)),
               NULL);

    return argv[0];
}

static value inflate_add_dictionary(value self, int argc, const value *argv)
{
    value dictionary = string_frozen(convert_to_string(argv[0]));
    struct zlib_stream *stream = zlib_stream_of(self);
    if (!stream->dictionaries)
        STORE(stream, stream->dictionaries, hash_new(0));
    uLong checksum = adler32_z(1, (Bytef *)string_bytes(dictionary), string_length(dictionary));
    hash_set(stream->dictionaries, fixnum((long)checksum), dictionary);
    return VALUE_NIL;
}

/* Whatever follows the end of the compressed data becomes output as it is. */
static void pass_through(struct zlib_stream *stream)
{
    if (!stream->finished || !stream->input)
        return;
    value rest = zlib_stream_take_input(stream);
    string_append_bytes(zlib_stream_output(stream), string_bytes(rest), string_length(rest));
}

static value inflate_inflate(value self, int argc, const value *argv)
{
    value buffer;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("buffer")}, &buffer);
    arguments_check_count(argc, 1, 1);
    if (!is_undefined(buffer) && !is_nil(buffer) && !is_string(buffer))
        error_raise(error_type, "buffer keyword must be a string");
    bool only_passing = zlib_stream_of(self)->finished && !is_nil(argv[0]);
    struct zlib_stream *stream = process(self, argv[0], Z_NO_FLUSH);
    value output = only_passing ? string_new("", 0, ENCODING_BINARY) : zlib_stream_take_output(stream);
    pass_through(stream);
    if (!is_string(buffer) || is_nil(output))
        return output;
    string_set_encoding(output, string_encoding(buffer));
    string_replace(buffer, output);
    return buffer;
}

static value inflate_append(value self, int argc, const value *argv)
{
    pass_through(process(self, argv[0], Z_NO_FLUSH));
    return self;
}

static value inflate_sync(value self, int argc, const value *argv)
{
    value string = convert_to_string(argv[0]);
    struct zlib_stream *stream = zlib_stream_of(self);
    zlib_stream_feed(stream, string);
    int status;
    do {
        zlib_stream_prepare(stream, 0);
        status = inflateSync(&stream->state);
        zlib_stream_commit(stream);
    } while (status == Z_DATA_ERROR && stream->input);
    return boolean(status == Z_OK);
}

static value inflate_is_at_sync_point(value self, int argc, const value *argv)
{
    return boolean(inflateSyncPoint(&zlib_stream_of(self)->state) == 1);
}

static const struct builtin deflate_methods[] = {
    {"initialize", deflate_initialize, 0, 4, BUILTIN_PRIVATE},
    {"initialize_copy", codec_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"deflate", deflate_deflate, 1, 2, 0},
    {"<<", deflate_append, 1, 1, 0},
    {"flush", deflate_flush, 0, 1, 0},
    {"params", deflate_params, 2, 2, 0},
    {"set_dictionary", codec_set_dictionary, 1, 1, 0},
    {0},
};

static const struct builtin inflate_methods[] = {
    {"initialize", inflate_initialize, 0, 1, BUILTIN_PRIVATE},
    {"initialize_copy", codec_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"inflate", inflate_inflate, 1, 2, 0},
    {"<<", inflate_append, 1, 1, 0},
    {"sync", inflate_sync, 1, 1, 0},
    {"sync_point?", inflate_is_at_sync_point, 0, 0, 0},
    {"set_dictionary", codec_set_dictionary, 1, 1, 0},
    {"add_dictionary", inflate_add_dictionary, 1, 1, 0},
    {0},
};

void zlib_codec_initialize(value zlib, value stream_class)
{
    value deflater = class_define(zlib, "Deflate", stream_class);
    value inflater = class_define(zlib, "Inflate", stream_class);
    class_set_allocator(deflater, zlib_stream_allocate);
    class_set_allocator(inflater, zlib_stream_allocate);
    define_methods(deflater, deflate_methods);
    define_methods(inflater, inflate_methods);
}
