/* Finding a string's code range, many bytes at a time where the encoding allows. */
#include "vm/data/encoding.h"

/* The compiler turns a loop over a block into vector instructions. Where the processor may have wider ones, it makes a
 * version for those too, and the loader picks. */
#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

enum {
    BLOCK_SIZE = 64,
    /* A byte of UTF-8 is judged by this many before it. */
    LOOK_BACK = 3,
};

const char *encoding_skip_ascii(const char *bytes, const char *end)
{
    const uint64_t high_bits = 0x8080808080808080;
    uint64_t words[4];
    for (; end - bytes >= (long)sizeof words; bytes += sizeof words) {
        memcpy(words, bytes, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & high_bits)
            break;
    }
    for (; end - bytes >= (long)sizeof *words; bytes += sizeof *words) {
        memcpy(words, bytes, sizeof *words);
        if (words[0] & high_bits)
            break;
    }
    while (bytes < end && !(*bytes & 0x80))
        bytes++;
    return bytes;
}

/* A byte must be a continuation exactly when a lead before it asks for one. The narrower ranges of second bytes rule
 * out overlong forms, surrogates, and what is past Unicode's end. It has no branches, so that it can be vectorised. */
static inline uint8_t is_misplaced(const uint8_t *at)
{
    uint8_t byte = at[0];
    uint8_t previous = at[-1];
    uint8_t is_expected = (previous >= 0xc0) | (at[-2] >= 0xe0) | (at[-3] >= 0xf0);
    return (is_expected ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0) | (byte > 0xf4) |
           ((previous == 0xe0) & (byte < 0xa0)) | ((previous == 0xed) & (byte >= 0xa0)) |
           ((previous == 0xf0) & (byte < 0x90)) | ((previous == 0xf4) & (byte >= 0x90));
}

WIDEST_VECTORS static bool has_misplaced_byte(const uint8_t *bytes, long block_count)
{
    for (; block_count > 0; block_count--, bytes += BLOCK_SIZE) {
        uint8_t found = 0;
        for (int i = 0; i < BLOCK_SIZE; i++)
            found |= is_misplaced(bytes + i);
        if (found)
            return true;
    }
    return false;
}

/* Judges `length` bytes, of which the first `context` are only there to be looked back at, as if zeros lay around. */
static bool has_misplaced_byte_at_edge(const char *bytes, long context, long length)
{
    uint8_t padded[LOOK_BACK + BLOCK_SIZE] = {0};
    memcpy(padded + LOOK_BACK - context, bytes, length);
    return has_misplaced_byte(padded + LOOK_BACK, 1);
}

/* The last block is never full, so a zero follows a character that is cut short. */
static bool is_valid_utf8(const char *bytes, long length)
{
    if (has_misplaced_byte_at_edge(bytes, 0, smaller_of(length, BLOCK_SIZE)))
        return false;
    if (length < BLOCK_SIZE)
        return true;
    long tail = length % BLOCK_SIZE;
    return !has_misplaced_byte((const uint8_t *)bytes + BLOCK_SIZE, length / BLOCK_SIZE - 1) &&
           !has_misplaced_byte_at_edge(bytes + length - tail - LOOK_BACK, LOOK_BACK, tail + LOOK_BACK);
}

enum code_range encoding_scan(int encoding, const char *bytes, const char *end)
{
    if (encoding <= ENCODING_US_ASCII || encoding_is_ascii_compatible(encoding)) {
        bytes = encoding_skip_ascii(bytes, end);
        if (bytes == end)
            return CODE_RANGE_ASCII;
    }
    enum encoding_form form = encoding_form(encoding);
    if (form == FORM_UTF_8)
        return is_valid_utf8(bytes, end - bytes) ? CODE_RANGE_VALID : CODE_RANGE_BROKEN;
    if (form == FORM_SINGLE_BYTE || form == FORM_DUMMY)
        return CODE_RANGE_VALID;
    while (bytes < end) {
        int length = encoding_measure(encoding, bytes, end);
        if (length < 0)
            return CODE_RANGE_BROKEN;
        bytes += length;
    }
    return CODE_RANGE_VALID;
}
