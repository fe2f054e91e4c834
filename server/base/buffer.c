#include "server/base/buffer.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    SMALLEST_CAPACITY = 256,
    /* Covers an ordinary head or a short response, and 10,000 idle connections stay cheap. */
    KEPT_CAPACITY = 2048,
};

static bool fail(struct buffer *buffer)
{
    /* With no room left, the inline append comes back here, where `failed` stops it. */
    buffer->capacity = buffer->end;
    buffer->failed = true;
    return false;
}

bool buffer_make_room(struct buffer *buffer, size_t length)
{
    if (buffer->failed) {
        return false;
    }
    size_t held = buffer_length(buffer);
    /* Sliding only when as much was consumed as remains keeps the cost per byte constant. */
    if (buffer->start > 0 && buffer->start >= held) {
        memmove(buffer->bytes, buffer->bytes + buffer->start, held);
        buffer->start = 0;
        buffer->end = held;
    }
    if (buffer->capacity - buffer->end > length) {
        return true;
    }
    size_t capacity = MAX(MAX(buffer->capacity * 2, buffer->end + length + 1), SMALLEST_CAPACITY);
    char *bytes = realloc(buffer->bytes, capacity);
    if (bytes == NULL) {
        return fail(buffer);
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    buffer->start += length;
    if (buffer->start == buffer->end && !buffer->failed) {
        buffer->start = 0;
        buffer->end = 0;
    }
}

void buffer_clear(struct buffer *buffer)
{
    if (buffer->capacity > KEPT_CAPACITY || buffer->failed) {
        buffer_free(buffer);
    }
    buffer->start = 0;
    buffer->end = 0;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
