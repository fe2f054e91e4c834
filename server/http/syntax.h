/* The pieces of HTTP's grammar (RFC 9110) that requests and responses share. */
#ifndef SERVER_HTTP_SYNTAX_H
#define SERVER_HTTP_SYNTAX_H

#include "server/base/slice.h"

#include <stdint.h>

enum http_class {
    HTTP_TOKEN = 1,  /* Methods and header names. */
    HTTP_VALUE = 2,  /* Anything but control characters, with tabs allowed. */
    HTTP_TARGET = 4, /* Anything but spaces and control characters: browsers send raw UTF-8, brackets and bars. */
    HTTP_HOST = 8,
    HTTP_DIGIT = 16,
    HTTP_HEX = 32,
};

extern const uint8_t http_classes[256];

/* The length of the longest prefix whose bytes are all in a class. */
static inline size_t http_span_of(struct slice slice, enum http_class class)
{
    size_t length = 0;
    while (length < slice.length && (http_classes[(unsigned char)slice.bytes[length]] & class) != 0) {
        length++;
    }
    return length;
}

/* Whether sixteen bytes are sure to be of HTTP_VALUE. A tab is left for the table to judge. */
static inline bool http_is_plain_block(const char *bytes)
{
    uint8_t __attribute__((vector_size(16))) block;
    uint64_t halves[2];
    memcpy(&block, bytes, sizeof block);
    block = (__typeof__(block))((block < ' ') | (block == 0x7f));
    memcpy(halves, &block, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

static inline bool http_is_all(struct slice slice, enum http_class class)
{
    const size_t block_size = 16;
    if (class == HTTP_VALUE && slice.length >= block_size &&
        http_is_plain_block(slice.bytes + slice.length - block_size)) {
        slice.length -= block_size;
        /* A block may run on into the part that has been judged. */
        while (slice.length > 0 && http_is_plain_block(slice.bytes)) {
            slice_take(&slice, slice.length < block_size ? slice.length : block_size);
        }
    }
    return http_span_of(slice, class) == slice.length;
}

/* Reads digits only, at least one. A number too large for 64 bits comes out as UINT64_MAX. */
bool http_parse_number(struct slice digits, unsigned base, uint64_t *number);

/* Whether a comma-separated list holds a token, in any case. */
bool http_list_has(struct slice list, const char *token);

/* Splits HOST[:PORT], and checks both. An IPv6 host keeps its brackets. */
bool http_split_authority(struct slice authority, struct slice *host, struct slice *port);

#endif
