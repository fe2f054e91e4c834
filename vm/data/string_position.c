/* Between character indexes and byte offsets. Valid UTF-8 is counted many bytes at a time. */
#include "vm/data/core_classes.h"
#include "vm/data/encoding.h"

enum code_range string_code_range(value string)
{
    enum code_range range = string_known_code_range(string);
    if (range == CODE_RANGE_UNKNOWN) {
        range = encoding_scan(string_encoding(string), string_bytes(string), string_end(string));
        string_set_code_range(string, range);
    }
    return range;
}

void string_require_valid(value string)
{
    if (string_is_broken(string))
        encoding_raise_invalid(string_encoding(string));
}

static bool is_valid_utf8(value string)
{
    return encoding_form(string_encoding(string)) == FORM_UTF_8 && !string_is_broken(string);
}

typedef int8_t byte_lanes __attribute__((vector_size(16)));

enum {
    WORD_SIZE = sizeof(uint64_t),
    /* A block has fewer than 256 bytes, so that its count fits in one. */
    BLOCK_SIZE = 8 * sizeof(byte_lanes),
};

#define LOW_BITS UINT64_C(0x0101010101010101)

/* These count the bytes that are not continuations. Multiplying by LOW_BITS sums a word's bytes into its top one. */

static inline long count_starts_in_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, WORD_SIZE);
    return (long)(((~word >> 7 | word >> 6) & LOW_BITS) * LOW_BITS >> 56);
}

static inline long count_starts_in_block(const char *bytes)
{
    byte_lanes sums = {0};
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += sizeof sums) {
        byte_lanes lanes;
        memcpy(&lanes, bytes + offset, sizeof lanes);
        sums -= lanes > (int8_t)0xbf;
    }
    uint64_t halves[2];
    memcpy(halves, &sums, sizeof halves);
    return (long)((halves[0] + halves[1]) * LOW_BITS >> 56);
}

static long count_utf8(const char *bytes, const char *end)
{
    long count = 0;
    for (; end - bytes >= BLOCK_SIZE; bytes += BLOCK_SIZE)
        count += count_starts_in_block(bytes);
    for (; end - bytes >= WORD_SIZE; bytes += WORD_SIZE)
        count += count_starts_in_word(bytes);
    for (; bytes < end; bytes++)
        count += !is_utf8_continuation(*bytes);
    return count;
}

static const char *advance_utf8(const char *bytes, const char *end, long count)
{
    for (; count >= BLOCK_SIZE && end - bytes >= BLOCK_SIZE; bytes += BLOCK_SIZE)
        count -= count_starts_in_block(bytes);
    for (; count >= WORD_SIZE && end - bytes >= WORD_SIZE; bytes += WORD_SIZE)
        count -= count_starts_in_word(bytes);
    for (; bytes < end; bytes++) {
        if (!is_utf8_continuation(*bytes) && count-- == 0)
            return bytes;
    }
    return count == 0 ? end : NULL;
}

long string_character_at_offset(value string, long offset)
{
    offset = smaller_of(offset, string_length(string));
    if (string_is_single_byte(string))
        return offset;
    const char *cursor = string_bytes(string);
    const char *target = cursor + offset;
    if (is_valid_utf8(string))
        return count_utf8(cursor, target);
    int encoding = string_encoding(string);
    if (encoding_unit(encoding) == 4)
        return (offset + 3) / 4;
    long count = 0;
    for (; cursor < target; count++)
        cursor += encoding_step(encoding, cursor, string_end(string));
    return count;
}

long string_character_count(value string)
{
    if (LIKELY(string_known_code_range(string) == CODE_RANGE_ASCII))
        return string_length(string);
    return string_character_at_offset(string, string_length(string));
}

long string_advance(value string, long offset, long count)
{
    if (count > string_length(string) - offset)
        return -1;
    bool walks = string_is_worth_walking(string, count);
    if (count == 0 || (!walks && string_is_single_byte(string)))
        return offset + count;
    const char *cursor = string_bytes(string) + offset;
    const char *end = string_end(string);
    int encoding = string_encoding(string);
    if (!walks && is_valid_utf8(string)) {
        cursor = advance_utf8(cursor, end, count);
        return cursor ? cursor - string_bytes(string) : -1;
    }
    if (encoding_unit(encoding) == 4 && count * 4 <= end - cursor)
        return offset + count * 4;
    for (; count > 0 && cursor < end; count--)
        cursor += encoding_step(encoding, cursor, end);
    return count == 0 ? cursor - string_bytes(string) : -1;
}

long string_offset_of_character(value string, long index)
{
    long offset = string_advance(string, 0, index);
    return offset < 0 ? string_length(string) : offset;
}

static long start_of_character_at(value string, long offset)
{
    const char *bytes = string_bytes(string);
    if (string_known_code_range(string) == CODE_RANGE_ASCII ||
        (string_encoding(string) == ENCODING_UTF_8 && !is_utf8_continuation(bytes[offset])))
        return offset;
    return encoding_character_start(string_encoding(string), bytes, bytes + offset, string_end(string)) - bytes;
}

long string_previous_offset(value string, long offset)
{
    return start_of_character_at(string, offset - 1);
}

bool string_is_boundary(value string, long offset)
{
    return offset >= string_length(string) || start_of_character_at(string, offset) == offset;
}

void string_check_boundary(value string, long offset)
{
    if (!string_is_boundary(string, offset))
        error_raise(error_index, "offset %ld does not land on character boundary", offset);
}
