/*
 * A queue of bytes, contiguous in memory. All zeroes is an empty one. Running out of memory sets `failed` and drops
 * that append and all later ones, so a writer checks once, before it uses the contents.
 */
#ifndef SERVER_BASE_BUFFER_H
#define SERVER_BASE_BUFFER_H

#include "server/base/slice.h"

#include <stdint.h>

struct buffer {
    char *bytes;
    size_t start;
    size_t end;
    size_t capacity;
    bool failed;
};

bool buffer_make_room(struct buffer *buffer, size_t length);
void buffer_consume(struct buffer *buffer, size_t length);

/* Empties the buffer. A small allocation is kept for the next request. */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

static inline size_t buffer_length(const struct buffer *buffer)
{
    return buffer->end - buffer->start;
}

static inline struct slice buffer_contents(const struct buffer *buffer)
{
    return (struct slice){buffer->bytes != NULL ? buffer->bytes + buffer->start : "", buffer_length(buffer)};
}

static inline void buffer_append(struct buffer *buffer, struct slice slice)
{
    if (buffer->capacity - buffer->end > slice.length || buffer_make_room(buffer, slice.length)) {
        memcpy(buffer->bytes + buffer->end, slice.bytes, slice.length);
        buffer->end += slice.length;
    }
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, slice_of(text));
}

/* Inline, so that a constant base costs no division. */
static inline void buffer_append_number(struct buffer *buffer, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number > 0);
    buffer_append(buffer, (struct slice){digits + first, sizeof digits - first});
}

#endif
