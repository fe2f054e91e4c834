/* A zlib stream with the input it has not read and the output that nobody has taken. zlib's pointers into those are
 * set afresh for each bounded step, and other threads run only between steps, so sharing a stream is memory-safe. */
#ifndef PRONG_VM_EXT_ZLIB_STREAM_H
#define PRONG_VM_EXT_ZLIB_STREAM_H

#include <zlib.h>

#include "vm/core/runtime.h"

/* What deflateInit uses; zlib keeps the name in a private header. */
#define ZLIB_DEFAULT_MEMORY_LEVEL 8

struct zlib_stream {
    struct native native;
    z_stream state;
    bool ready;
    bool deflating;
    bool finished;
    value input; /* A frozen String, or false. */
    long consumed;
    value output;       /* A String, or false. */
    value dictionaries; /* A Hash by checksum, or false. */
};

extern const struct native_type zlib_stream_type;

/* Raises unless it is open. */
struct zlib_stream *zlib_stream_of(value object);
value zlib_stream_allocate(value klass);
void zlib_stream_close(struct zlib_stream *stream);
void zlib_stream_feed(struct zlib_stream *stream, value string);
/* Works through the input. With `yielding`, passes each full chunk of output to the block. */
void zlib_stream_run(struct zlib_stream *stream, int flush, bool yielding);
/* Points zlib at room for at least this much output; zlib_stream_commit then keeps what it wrote. */
void zlib_stream_prepare(struct zlib_stream *stream, long room);
void zlib_stream_commit(struct zlib_stream *stream);
value zlib_stream_output(struct zlib_stream *stream);
value zlib_stream_take_input(struct zlib_stream *stream);
/* With a block it gives nil, and yields the output once the stream has finished. */
value zlib_stream_take_output(struct zlib_stream *stream);
/* Raises for any status but Z_OK. */
void zlib_check(int status, const char *message);

void zlib_stream_initialize(value zlib, value klass);
void zlib_codec_initialize(value zlib, value stream_class);

#endif
