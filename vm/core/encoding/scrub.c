/* Replacing invalid bytes. */
#include "vm/core/encoding/internal.h"

static value checked_replacement(value string, value replacement)
{
    replacement = string_argument(replacement);
    int encoding = string_encoding(string);
    if (string_is_broken(replacement))
        error_raise(error_argument, "replacement must be valid byte sequence '%I' (%s)", replacement,
                    encoding_name(string_encoding(replacement)));
    if (string_is_ascii(replacement) ? encoding_unit(encoding) != 1 : string_encoding(replacement) != encoding)
        encoding_raise_incompatible(encoding, string_encoding(replacement));
    return replacement;
}

static void append_replacement(value result, value invalid_source, long offset, long length, value replacement,
                               value block)
{
    if (is_nil(replacement) && block != NO_BLOCK)
        replacement = checked_replacement(
            result, block_call(block, ARGUMENTS(string_byte_slice(invalid_source, offset, length))));
    if (is_nil(replacement))
        string_append_codepoint(result, encoding_is_unicode(string_encoding(result)) ? UNICODE_REPLACEMENT : '?');
    else
        string_append_bytes(result, string_bytes(replacement), string_length(replacement));
}

value string_scrub(value string, value replacement, value block)
{
    if (!is_nil(replacement) && block != NO_BLOCK)
        error_raise(error_argument, "both of block and replacement given");
    if (!string_is_broken(string))
        return VALUE_UNDEFINED;
    string = string_frozen(string);
    if (!is_nil(replacement))
        replacement = checked_replacement(string, replacement);
    int encoding = string_encoding(string);
    value result = string_with_capacity(string_length(string), encoding);
    const char *start = string_bytes(string);
    const char *end = string_end(string);
    const char *copied = start;
    for (const char *cursor = start; cursor < end;) {
        if (!(*cursor & 0x80) && encoding_unit(encoding) == 1) {
            cursor = encoding_skip_ascii(cursor, end);
            continue;
        }
        int length = encoding_measure(encoding, cursor, end);
        if (length < 0) {
            length =
                length == CHARACTER_INCOMPLETE ? (int)(end - cursor) : encoding_invalid_length(encoding, cursor, end);
            string_append_bytes(result, copied, cursor - copied);
            append_replacement(result, string, cursor - start, length, replacement, block);
            copied = cursor + length;
        }
        cursor += length;
    }
    string_append_bytes(result, copied, end - copied);
    return result;
}

static value method_scrub(value self, int argc, const value *argv)
{
    value result = string_scrub(self, argc > 0 ? argv[0] : VALUE_NIL, current_block());
    return is_undefined(result) ? string_copy(self) : result;
}

static value method_scrub_bang(value self, int argc, const value *argv)
{
    value result = string_scrub(self, argc > 0 ? argv[0] : VALUE_NIL, current_block());
    if (!is_undefined(result))
        string_take(self, result);
    return self;
}

static const struct builtin methods[] = {
    {"scrub", method_scrub, 0, 1, 0},
    {"scrub!", method_scrub_bang, 0, 1, 0},
    {0},
};

void string_scrub_define(void)
{
    define_methods(class_string, methods);
}
