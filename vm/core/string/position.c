/* Between character indexes and byte offsets. Valid UTF-8 is counted a word at a time. */
#include "vm/core/string/internal.h"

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

enum {
    WORD_SIZE = sizeof(uint64_t),
    BLOCK_WORDS = 8,
    BLOCK_SIZE = BLOCK_WORDS * WORD_SIZE,
};

/* The number of bytes that are not continuations. Each byte of `sums` counts those in its column. */
static inline long count_utf8_starts(const char *bytes, int words)
{
    const uint64_t low_bits = 0x0101010101010101;
    uint64_t sums = 0;
    for (int i = 0; i < words; i++, bytes += WORD_SIZE) {
        uint64_t word;
        memcpy(&word, bytes, WORD_SIZE);
        sums += (~word >> 7 | word >> 6) & low_bits;
    }
    return (long)(sums * low_bits >> 56);
}

static long count_utf8(const char *bytes, const char *end)
{
    long count = 0;
    for (; end - bytes >= BLOCK_SIZE; bytes += BLOCK_SIZE)
        count += count_utf8_starts(bytes, BLOCK_WORDS);
    for (; end - bytes >= WORD_SIZE; bytes += WORD_SIZE)
        count += count_utf8_starts(bytes, 1);
    for (; bytes < end; bytes++)
        count += !is_utf8_continuation(*bytes);
    return count;
}

static const char *advance_utf8(const char *bytes, const char *end, long count)
{
    for (; count >= BLOCK_SIZE && end - bytes >= BLOCK_SIZE; bytes += BLOCK_SIZE)
        count -= count_utf8_starts(bytes, BLOCK_WORDS);
    for (; count >= WORD_SIZE && end - bytes >= WORD_SIZE; bytes += WORD_SIZE)
        count -= count_utf8_starts(bytes, 1);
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
    if (count == 0 || string_is_single_byte(string))
        return offset + count;
    const char *cursor = string_bytes(string) + offset;
    const char *end = string_end(string);
    int encoding = string_encoding(string);
    if (is_valid_utf8(string)) {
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
