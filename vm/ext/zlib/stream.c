/* Zlib::ZStream: the buffering that compression and decompression share. */
#include "vm/ext/zlib/stream.h"

#include <malloc.h>

enum {
    /* The size of the pieces given to a block. As the input of one step, it is under a millisecond of work. */
    CHUNK_SIZE = 16384,
    /* The most output of one step, which a small input could otherwise make enormous. */
    LARGEST_ROOM = 1 << 18,
    SMALLEST_ROOM = 512,
    TABLE_SIZE = 1 << 16,
    /* Enough for two compressors. */
    SPARE_TABLE_LIMIT = 8,
};

static const struct {
    int status;
    const char *name;
} error_names[] = {
    {Z_STREAM_END, "StreamEnd"},       {Z_NEED_DICT, "NeedDict"}, {Z_DATA_ERROR, "DataError"},
    {Z_STREAM_ERROR, "StreamError"},   {Z_MEM_ERROR, "MemError"}, {Z_BUF_ERROR, "BufError"},
    {Z_VERSION_ERROR, "VersionError"},
};

static value error_base;
static value error_classes[COUNT_OF(error_names)];

void zlib_check(int status, const char *message)
{
    if (status == Z_OK)
        return;
    value klass = error_base;
    for (size_t index = 0; index < COUNT_OF(error_names); index++) {
        if (error_names[index].status == status)
            klass = error_classes[index];
    }
    error_raise(klass, "%s", message ? message : zError(status));
}

static void trace(void *native, struct gc_visitor *visitor)
{
    struct zlib_stream *stream = native;
    gc_visit(visitor, &stream->input);
    gc_visit(visitor, &stream->output);
    gc_visit(visitor, &stream->dictionaries);
}

void zlib_stream_close(struct zlib_stream *stream)
{
    if (stream->ready)
        (stream->deflating ? deflateEnd : inflateEnd)(&stream->state);
    stream->ready = false;
}

static void cleanup(void *native)
{
    zlib_stream_close(native);
}

const struct native_type zlib_stream_type = {.name = "Zlib::ZStream", .trace = trace, .cleanup = cleanup};

/* A compressor holds four tables of 64 KiB, and a server makes one for each response. A few tables are kept for the
 * next, because malloc would give their pages back to the kernel each time, which triples the cost of a small body.
 * New memory counts towards the next collection, which frees the streams that nobody closed. */
static void *spare_tables[SPARE_TABLE_LIMIT];
static int spare_table_count;

static void *allocate_counted(void *opaque, uInt count, uInt size)
{
    if ((size_t)count * size == TABLE_SIZE && spare_table_count > 0)
        return spare_tables[--spare_table_count];
    return memory_allocate((size_t)count * size);
}

static void release(void *opaque, void *memory)
{
    if (malloc_usable_size(memory) / TABLE_SIZE == 1 && spare_table_count < SPARE_TABLE_LIMIT)
        spare_tables[spare_table_count++] = memory;
    else
        free(memory);
}

value zlib_stream_allocate(value klass)
{
    struct zlib_stream *stream = native_new(klass, &zlib_stream_type, sizeof *stream);
    stream->state.zalloc = allocate_counted;
    stream->state.zfree = release;
    return (value)stream;
}

struct zlib_stream *zlib_stream_of(value object)
{
    struct zlib_stream *stream = native_get(object, &zlib_stream_type);
    if (!stream->ready)
        error_raise(error_base, "stream is not ready");
    return stream;
}

static long unread_length(const struct zlib_stream *stream)
{
    return stream->input ? string_length(stream->input) - stream->consumed : 0;
}

value zlib_stream_take_input(struct zlib_stream *stream)
{
    long length = unread_length(stream);
    value rest = string_new(length ? string_bytes(stream->input) + stream->consumed : "", length, ENCODING_BINARY);
    STORE(stream, stream->input, VALUE_FALSE);
    return rest;
}

void zlib_stream_feed(struct zlib_stream *stream, value string)
{
    if (unread_length(stream) > 0) {
        value joined = zlib_stream_take_input(stream);
        string_append_bytes(joined, string_bytes(string), string_length(string));
        string = joined;
    }
    STORE(stream, stream->input, string_frozen(string));
    stream->consumed = 0;
}

value zlib_stream_output(struct zlib_stream *stream)
{
    if (!stream->output)
        STORE(stream, stream->output, string_new("", 0, ENCODING_BINARY));
    return stream->output;
}

static value detach_output(struct zlib_stream *stream)
{
    value output = zlib_stream_output(stream);
    STORE(stream, stream->output, VALUE_FALSE);
    return output;
}

value zlib_stream_take_output(struct zlib_stream *stream)
{
    if (!block_given())
        return detach_output(stream);
    if (stream->finished)
        yield_value(detach_output(stream));
    return VALUE_NIL;
}

void zlib_stream_prepare(struct zlib_stream *stream, long room)
{
    value output = zlib_stream_output(stream);
    string_reserve(output, room);
    long length = unread_length(stream);
    stream->state.next_out = (Bytef *)string_bytes(output) + string_length(output);
    stream->state.avail_out = room;
    stream->state.next_in = length ? (Bytef *)string_bytes(stream->input) + stream->consumed : NULL;
    stream->state.avail_in = length < CHUNK_SIZE ? length : CHUNK_SIZE;
}

void zlib_stream_commit(struct zlib_stream *stream)
{
    string_set_length(stream->output, (char *)stream->state.next_out - string_bytes(stream->output));
    if (stream->state.next_in)
        stream->consumed = (char *)stream->state.next_in - string_bytes(stream->input);
    if (unread_length(stream) == 0)
        STORE(stream, stream->input, VALUE_FALSE);
}

static long room_for_step(struct zlib_stream *stream, bool yielding)
{
    long length = string_length(zlib_stream_output(stream));
    if (yielding)
        return CHUNK_SIZE - length;
    long room = length + SMALLEST_ROOM + (stream->deflating ? 0 : unread_length(stream));
    return room < LARGEST_ROOM ? room : LARGEST_ROOM;
}

static int step(struct zlib_stream *stream, int flush, bool yielding)
{
    zlib_stream_prepare(stream, room_for_step(stream, yielding));
    if (unread_length(stream) > CHUNK_SIZE || !stream->deflating)
        flush = Z_NO_FLUSH;
    int status = (stream->deflating ? deflate : inflate)(&stream->state, flush);
    zlib_stream_commit(stream);
    if (status != Z_NEED_DICT || !stream->dictionaries)
        return status;
    value dictionary = hash_find(stream->dictionaries, fixnum((long)stream->state.adler));
    if (is_undefined(dictionary))
        return status;
    zlib_check(inflateSetDictionary(&stream->state, (Bytef *)string_bytes(dictionary), string_length(dictionary)),
               NULL);
    return step(stream, flush, yielding);
}

void zlib_stream_run(struct zlib_stream *stream, int flush, bool yielding)
{
    if (stream->finished && stream->deflating && unread_length(stream) > 0) {
        zlib_stream_take_input(stream);
        zlib_check(Z_STREAM_ERROR, NULL);
    }
    while (!zlib_stream_of((value)stream)->finished) {
        if (yielding && string_length(zlib_stream_output(stream)) >= CHUNK_SIZE) {
            yield_value(detach_output(stream));
            continue;
        }
        int status = step(stream, flush, yielding);
        stream->finished = status == Z_STREAM_END;
        if (status != Z_BUF_ERROR && status != Z_STREAM_END)
            zlib_check(status, stream->state.msg);
        if (!stream->finished && stream->state.avail_out > 0 && unread_length(stream) == 0) {
            zlib_check(flush == Z_FINISH ? Z_BUF_ERROR : Z_OK, NULL);
            return;
        }
        thread_poll();
    }
}

static value stream_finish(value self, int argc, const value *argv)
{
    zlib_stream_run(zlib_stream_of(self), Z_FINISH, block_given());
    return zlib_stream_take_output(zlib_stream_of(self));
}

static value stream_flush_next_in(value self, int argc, const value *argv)
{
    return zlib_stream_take_input(native_get(self, &zlib_stream_type));
}

static value stream_flush_next_out(value self, int argc, const value *argv)
{
    return zlib_stream_take_output(native_get(self, &zlib_stream_type));
}

static value stream_reset(value self, int argc, const value *argv)
{
    struct zlib_stream *stream = zlib_stream_of(self);
    zlib_check((stream->deflating ? deflateReset : inflateReset)(&stream->state), NULL);
    stream->finished = false;
    STORE(stream, stream->input, VALUE_FALSE);
    STORE(stream, stream->output, VALUE_FALSE);
    return VALUE_NIL;
}

static value stream_close(value self, int argc, const value *argv)
{
    zlib_stream_close(zlib_stream_of(self));
    return VALUE_NIL;
}

static value stream_is_closed(value self, int argc, const value *argv)
{
    return boolean(!((struct zlib_stream *)native_get(self, &zlib_stream_type))->ready);
}

static value stream_is_finished(value self, int argc, const value *argv)
{
    return boolean(zlib_stream_of(self)->finished);
}

static value stream_available_in(value self, int argc, const value *argv)
{
    return fixnum(unread_length(native_get(self, &zlib_stream_type)));
}

static value stream_available_out(value self, int argc, const value *argv)
{
    struct zlib_stream *stream = native_get(self, &zlib_stream_type);
    return fixnum(stream->output ? stream->state.avail_out : 0);
}

static value stream_set_available_out(value self, int argc, const value *argv)
{
    int room = convert_to_int(argv[0]);
    if (room < 0)
        error_raise(error_argument, "negative buffer size");
    zlib_stream_prepare(zlib_stream_of(self), room);
    return argv[0];
}

static value stream_total_in(value self, int argc, const value *argv)
{
    return integer_from_unsigned(zlib_stream_of(self)->state.total_in);
}

static value stream_total_out(value self, int argc, const value *argv)
{
    return integer_from_unsigned(zlib_stream_of(self)->state.total_out);
}

static value stream_data_type(value self, int argc, const value *argv)
{
    return fixnum(zlib_stream_of(self)->state.data_type);
}

static value stream_adler(value self, int argc, const value *argv)
{
    return integer_from_unsigned(zlib_stream_of(self)->state.adler);
}

static const struct builtin methods[] = {
    {"finish", stream_finish, 0, 0, 0},
    {"flush_next_in", stream_flush_next_in, 0, 0, 0},
    {"flush_next_out", stream_flush_next_out, 0, 0, 0},
    {"reset", stream_reset, 0, 0, 0},
    {"close", stream_close, 0, 0, 0},
    {"end", stream_close, 0, 0, 0},
    {"closed?", stream_is_closed, 0, 0, 0},
    {"ended?", stream_is_closed, 0, 0, 0},
    {"finished?", stream_is_finished, 0, 0, 0},
    {"stream_end?", stream_is_finished, 0, 0, 0},
    {"avail_in", stream_available_in, 0, 0, 0},
    {"avail_out", stream_available_out, 0, 0, 0},
    {"avail_out=", stream_set_available_out, 1, 1, 0},
    {"total_in", stream_total_in, 0, 0, 0},
    {"total_out", stream_total_out, 0, 0, 0},
    {"data_type", stream_data_type, 0, 0, 0},
    {"adler", stream_adler, 0, 0, 0},
    {0},
};

void zlib_stream_initialize(value zlib, value klass)
{
    error_base = class_define(zlib, "Error", error_standard);
    for (size_t index = 0; index < COUNT_OF(error_names); index++)
        error_classes[index] = class_define(zlib, error_names[index].name, error_base);
    class_define(zlib, "InProgressError", error_base);
    class_set_allocator(klass, NULL);
    define_methods(klass, methods);
}
