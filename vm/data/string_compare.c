/* Equality and order of strings, by their bytes. */
#include "vm/data/encoding.h"

/* Whether equal bytes mean equal text. */
static bool are_comparable(value left, value right)
{
    return string_length(left) == 0 || string_length(right) == 0 ||
           (string_is_ascii(left) && encoding_is_ascii_compatible(string_encoding(right))) ||
           (string_is_ascii(right) && encoding_is_ascii_compatible(string_encoding(left)));
}

static inline uint64_t difference_at(const char *left, const char *right, long offset, size_t size)
{
    uint64_t first = 0;
    uint64_t second = 0;
    memcpy(&first, left + offset, size);
    memcpy(&second, right + offset, size);
    return first ^ second;
}

/* Keys are short, and two overlapping loads beat a call. */
static inline bool bytes_equal(const char *left, const char *right, long length)
{
    if (length > 16)
        return left == right || memcmp(left, right, length) == 0;
    if (length >= 8)
        return !(difference_at(left, right, 0, 8) | difference_at(left, right, length - 8, 8));
    if (length >= 4)
        return !(difference_at(left, right, 0, 4) | difference_at(left, right, length - 4, 4));
    return length == 0 ||
           (left[0] == right[0] && left[length / 2] == right[length / 2] && left[length - 1] == right[length - 1]);
}

bool string_equal(value left, value right)
{
    if (left == right)
        return true;
    long length = string_length(left);
    if (length != string_length(right) || !bytes_equal(string_bytes(left), string_bytes(right), length))
        return false;
    return LIKELY(string_encoding(left) == string_encoding(right)) || are_comparable(left, right);
}

int string_compare(value left, value right)
{
    long left_length = string_length(left);
    long right_length = string_length(right);
    bool share_bytes = string_bytes(left) == string_bytes(right);
    int order =
        share_bytes ? 0 : memcmp(string_bytes(left), string_bytes(right), smaller_of(left_length, right_length));
    if (order != 0)
        return order < 0 ? -1 : 1;
    if (left_length != right_length)
        return left_length < right_length ? -1 : 1;
    if (string_encoding(left) == string_encoding(right) || are_comparable(left, right))
        return 0;
    return string_encoding(left) < string_encoding(right) ? -1 : 1;
}
