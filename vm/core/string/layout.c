/* Padding and reversing. */
#include "vm/core/string/internal.h"

static void append_padding(value result, value pad, long count)
{
    if (string_length(pad) == 1) {
        string_reserve(result, count);
        memset(string_end(result), *string_bytes(pad), count);
        string_set_length(result, string_length(result) + count);
        return;
    }
    long pad_count = string_character_count(pad);
    for (; count >= pad_count; count -= pad_count)
        string_append_bytes(result, string_bytes(pad), string_length(pad));
    string_append_bytes(result, string_bytes(pad), string_offset_of_character(pad, count));
}

static value space_in(int encoding)
{
    char space[CHARACTER_MAXIMUM_LENGTH];
    return string_new(space, encoding_encode(encoding, ' ', space), encoding);
}

/* `left_halves` is how many halves of the padding go on the left. */
static value justify(value self, int argc, const value *argv, int left_halves)
{
    long width = convert_to_long(argv[0]);
    value pad = argc > 1 ? string_argument(argv[1]) : space_in(string_encoding(self));
    int encoding = encoding_require_compatible(self, pad);
    if (string_length(pad) == 0)
        error_raise(error_argument, "zero width padding");
    long count = string_character_count(self);
    if (width <= count)
        return string_copy(self);
    long missing = width - count;
    long left = left_halves == 2 ? missing : missing / 2 * left_halves;
    long capacity;
    if (__builtin_mul_overflow(missing / string_character_count(pad), string_length(pad), &capacity) ||
        __builtin_add_overflow(capacity, string_length(self), &capacity))
        error_raise(error_argument, "argument too big");
    value result = string_with_capacity(capacity, encoding);
    append_padding(result, pad, left);
    string_append_bytes(result, string_bytes(self), string_length(self));
    append_padding(result, pad, missing - left);
    return result;
}

static value method_ljust(value self, int argc, const value *argv)
{
    return justify(self, argc, argv, 0);
}

static value method_center(value self, int argc, const value *argv)
{
    return justify(self, argc, argv, 1);
}

static value method_rjust(value self, int argc, const value *argv)
{
    return justify(self, argc, argv, 2);
}

static void reverse_bytes(const char *cursor, const char *end, char *output)
{
    for (uint64_t word; end - cursor >= (long)sizeof word; cursor += sizeof word) {
        memcpy(&word, cursor, sizeof word);
        word = __builtin_bswap64(word);
        output -= sizeof word;
        memcpy(output, &word, sizeof word);
    }
    while (cursor < end)
        *--output = *cursor++;
}

static void reverse_characters(int encoding, const char *cursor, const char *end, char *output)
{
    while (cursor < end) {
        int length = encoding == ENCODING_UTF_8 && !(*cursor & 0x80) ? 1 : encoding_step(encoding, cursor, end);
        for (int i = length - 1; i >= 0; i--)
            *--output = cursor[i];
        cursor += length;
    }
}

static value method_reverse(value self, int argc, const value *argv)
{
    value result = string_new(NULL, string_length(self), string_encoding(self));
    if (string_is_single_byte(self))
        reverse_bytes(string_bytes(self), string_end(self), string_end(result));
    else
        reverse_characters(string_encoding(self), string_bytes(self), string_end(self), string_end(result));
    if (!string_is_broken(self))
        string_set_code_range(result, code_range_of(self));
    return result;
}

static value method_reverse_bang(value self, int argc, const value *argv)
{
    return string_take_if_changed(self, method_reverse(self, 0, NULL));
}

static const struct builtin methods[] = {
    {"ljust", method_ljust, 1, 2, BUILTIN_LEAF}, {"center", method_center, 1, 2, BUILTIN_LEAF},
    {"rjust", method_rjust, 1, 2, BUILTIN_LEAF}, {"reverse", method_reverse, 0, 0, BUILTIN_LEAF},
    {"reverse!", method_reverse_bang, 0, 0, 0},  {0},
};

void string_layout_define(void)
{
    define_methods(class_string, methods);
}
