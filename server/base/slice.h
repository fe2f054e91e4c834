/* A run of bytes that someone else owns. It need not end in NUL. */
#ifndef SERVER_HTTP_SLICE_H
#define SERVER_HTTP_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

struct slice {
    const char *bytes;
    size_t length;
};

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline bool slice_equals(struct slice slice, const char *text)
{
    return slice.length == strlen(text) && memcmp(slice.bytes, text, strlen(text)) == 0;
}

static inline char slice_fold(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline bool slice_equals_folded(struct slice slice, const char *text)
{
    if (slice.length != strlen(text)) {
        return false;
    }
    if (memcmp(slice.bytes, text, strlen(text)) == 0) {
        return true;
    }
    size_t same = 0;
    while (same < slice.length && slice_fold(slice.bytes[same]) == slice_fold(text[same])) {
        same++;
    }
    return same == slice.length;
}

/* Removes the first `length` bytes from `slice`, and returns them. */
static inline struct slice slice_take(struct slice *slice, size_t length)
{
    struct slice front = {slice->bytes, length};
    slice->bytes += length;
    slice->length -= length;
    return front;
}

/* The position of `byte`, or else the slice's length. */
static inline size_t slice_find(struct slice slice, char byte)
{
    const char *found = memchr(slice.bytes, byte, slice.length);
    return found != NULL ? (size_t)(found - slice.bytes) : slice.length;
}

/* Removes everything up to and including `separator`, and returns what came before it. */
static inline struct slice slice_split(struct slice *slice, char separator)
{
    struct slice front = slice_take(slice, slice_find(*slice, separator));
    slice_take(slice, slice->length > 0 ? 1 : 0);
    return front;
}

static inline bool slice_skip(struct slice *slice, char byte)
{
    bool found = slice->length > 0 && slice->bytes[0] == byte;
    slice_take(slice, found ? 1 : 0);
    return found;
}

static inline struct slice slice_trim(struct slice slice)
{
    while (slice_skip(&slice, ' ') || slice_skip(&slice, '\t')) {
    }
    while (slice.length > 0 && (slice.bytes[slice.length - 1] == ' ' || slice.bytes[slice.length - 1] == '\t')) {
        slice.length--;
    }
    return slice;
}

#endif
