/* StringIO. Ruby code may change the string at any time, so the position may be past its end, and every method converts
 * its arguments before it looks at the bytes. */
#ifndef PRONG_VM_EXT_STRINGIO_STRINGIO_H
#define PRONG_VM_EXT_STRINGIO_STRINGIO_H

#include "vm/data/encoding.h"
#include "vm/interp/method_table.h"

enum stringio_access {
    STRINGIO_READ = 1 << 0,
    STRINGIO_WRITE = 1 << 1,
    STRINGIO_APPEND = 1 << 2,
    STRINGIO_TRUNCATE = 1 << 3,
};

/* What a StringIO shares with its copies. */
struct stringio_stream {
    struct native native;
    value string; /* Or nil, which reads as empty and discards what is written. */
    long position;
    long line_number;
    int encoding; /* -1 to follow the string's. */
    unsigned access;
};

struct stringio {
    struct native native;
    struct stringio_stream *stream; /* NULL until initialised. */
    unsigned open;                  /* The directions that this copy has not closed. */
};

struct stringio_mode {
    unsigned access; /* 0 when none was given. */
    int encoding;
    bool binary;
    bool text;
    bool reads_byte_order_mark;
};

/* Either may be nil. */
struct stringio_mode stringio_parse_mode(value given, value options);
/* Reads "bom|external:internal", or a part of it. */
void stringio_parse_encoding(struct stringio_mode *mode, const char *name);

struct stringio_stream *stringio_stream(value self);
/* These raise IOError unless it is open in that direction. */
struct stringio_stream *stringio_readable(value self);
struct stringio_stream *stringio_writable(value self);
void stringio_check_modifiable(const struct stringio_stream *stream);

static inline long stringio_size(const struct stringio_stream *stream)
{
    return is_nil(stream->string) ? 0 : string_length(stream->string);
}

/* Not positive at the end. */
static inline long stringio_remaining(const struct stringio_stream *stream)
{
    return stringio_size(stream) - stream->position;
}

static inline int stringio_encoding(const struct stringio_stream *stream)
{
    if (stream->encoding >= 0)
        return stream->encoding;
    return is_nil(stream->string) ? encoding_default_external() : string_encoding(stream->string);
}

void stringio_read_define(value klass);
void stringio_write_define(value klass);

#endif
