/* A queue of bytes. */
#include "vm/core/io/internal.h"

enum {
    /* A stream that only ever carries a line or two should stay small. */
    SMALLEST_CAPACITY = 256,
    /* A buffer that one long line has stretched past this is given back once it is empty. */
    LARGEST_IDLE_CAPACITY = 4 * IO_CHUNK_SIZE,
};

/* Leaves room for `before` bytes in front of the contents and `after` behind them. */
static void make_room(struct io_buffer *buffer, long before, long after)
{
    long needed = before + buffer->length + after;
    if (needed + buffer->length > buffer->capacity) {
        buffer->capacity = needed + buffer->length + SMALLEST_CAPACITY;
        buffer->bytes = memory_resize(buffer->bytes, buffer->capacity);
    }
    memmove(buffer->bytes + before, io_buffer_bytes(buffer), buffer->length);
    buffer->start = before;
}

void io_buffer_append(struct io_buffer *buffer, const char *bytes, long length)
{
    if (length == 0)
        return;
    if (buffer->start + buffer->length + length > buffer->capacity)
        make_room(buffer, 0, length);
    memcpy(io_buffer_bytes(buffer) + buffer->length, bytes, length);
    buffer->length += length;
}

void io_buffer_prepend(struct io_buffer *buffer, const char *bytes, long length)
{
    if (length == 0)
        return;
    if (buffer->start < length)
        make_room(buffer, length + buffer->length, 0);
    buffer->start -= length;
    buffer->length += length;
    memcpy(io_buffer_bytes(buffer), bytes, length);
}

void io_buffer_drop(struct io_buffer *buffer, long length)
{
    buffer->start += length;
    buffer->length -= length;
    if (buffer->length > 0)
        return;
    buffer->start = 0;
    if (buffer->capacity > LARGEST_IDLE_CAPACITY)
        io_buffer_free(buffer);
}

void io_buffer_free(struct io_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct io_buffer){0};
}
