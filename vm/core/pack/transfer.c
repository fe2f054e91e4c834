/* Base64, uuencoding and quoted-printable. */
#include "vm/core/pack/pack.h"

static const char base64_alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static const char uu_alphabet[] = "`!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_";

static char *reserve(value output, long extra)
{
    string_reserve(output, extra);
    return string_bytes(output) + string_length(output);
}

static value finish(value output, const char *end)
{
    string_set_length(output, end - string_bytes(output));
    return output;
}

static char *encode_triples(char *out, const uint8_t *in, long length, const char *alphabet, char padding)
{
    for (; length >= 3; length -= 3, in += 3, out += 4) {
        uint32_t bits = in[0] << 16 | in[1] << 8 | in[2];
        out[0] = alphabet[bits >> 18];
        out[1] = alphabet[bits >> 12 & 63];
        out[2] = alphabet[bits >> 6 & 63];
        out[3] = alphabet[bits & 63];
    }
    if (length == 0)
        return out;
    encode_triples(out, (uint8_t[]){in[0], length > 1 ? in[1] : 0, 0}, 3, alphabet, padding);
    memset(out + length + 1, padding, 3 - length);
    return out + 4;
}

static void encode_lines(value output, value input, long line, bool is_uu)
{
    long length = string_length(input);
    char *out = reserve(output, (length / 3 + 1) * 4 + (length / line + 1) * 2);
    for (long offset = 0; offset < length; offset += line) {
        long count = length - offset < line ? length - offset : line;
        if (is_uu)
            *out++ = (char)(' ' + count);
        out = encode_triples(out, (uint8_t *)string_bytes(input) + offset, count, is_uu ? uu_alphabet : base64_alphabet,
                             is_uu ? '`' : '=');
        *out++ = '\n';
    }
    finish(output, out);
}

void pack_encode_base64(value output, value input, long line)
{
    long length = string_length(input);
    if (line > 0) {
        encode_lines(output, input, line < length ? line : length + 1, false);
        return;
    }
    char *out = reserve(output, (length / 3 + 1) * 4);
    finish(output, encode_triples(out, (uint8_t *)string_bytes(input), length, base64_alphabet, '='));
}

void pack_encode_uu(value output, value input, long line)
{
    encode_lines(output, input, line, true);
}

void pack_encode_quoted(value output, value input, long line)
{
    long length = string_length(input);
    /* A byte takes at most three characters, and two more to break the line. */
    char *out = reserve(output, 5 * length + 2);
    long column = 0;
    bool after_blank = false;
    for (long i = 0; i < length; i++) {
        uint8_t byte = string_bytes(input)[i];
        if (byte == '\n') {
            out = mempcpy(out, after_blank ? "=\n\n" : "\n", after_blank ? 3 : 1);
            column = 0;
        } else if (byte > '~' || byte == '=' || (byte < ' ' && byte != '\t')) {
            out = mempcpy(out, (char[]){'=', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}, 3);
            column += 3;
        } else {
            *out++ = (char)byte;
            column++;
        }
        after_blank = column <= line && (byte == ' ' || byte == '\t');
        if (column > line) {
            out = mempcpy(out, "=\n", 2);
            column = 0;
        }
    }
    finish(output, column > 0 ? mempcpy(out, "=\n", 2) : out);
}

static const int8_t *base64_values(void)
{
    static int8_t values[256];
    if (!values[0]) {
        memset(values, -1, sizeof values);
        for (int i = 0; i < 64; i++)
            values[(uint8_t)base64_alphabet[i]] = (int8_t)i;
    }
    return values;
}

/* Decodes whole groups of four for as long as they last. */
static char *decode_quads(char *out, const uint8_t **cursor, const uint8_t *end, const int8_t *values)
{
    const uint8_t *at = *cursor;
    for (; end - at >= 4 && (values[at[0]] | values[at[1]] | values[at[2]] | values[at[3]]) >= 0; at += 4) {
        uint32_t bits = values[at[0]] << 18 | values[at[1]] << 12 | values[at[2]] << 6 | values[at[3]];
        *out++ = (char)(bits >> 16);
        *out++ = (char)(bits >> 8);
        *out++ = (char)bits;
    }
    *cursor = at;
    return out;
}

static bool is_strict_ending(const uint8_t *at, const uint8_t *end, const int8_t *values)
{
    if (end - at != 4 || at[3] != '=' || (values[at[0]] | values[at[1]]) < 0)
        return at == end;
    return at[2] == '=' ? (values[at[1]] & 15) == 0 : values[at[2]] >= 0 && (values[at[2]] & 3) == 0;
}

value pack_decode_base64(const char *start, const char *stop, bool strict)
{
    const int8_t *values = base64_values();
    const uint8_t *at = (const uint8_t *)start;
    const uint8_t *end = (const uint8_t *)stop;
    value output = string_with_capacity((end - at) / 4 * 3 + 3, ENCODING_BINARY);
    char *out = decode_quads(string_bytes(output), &at, end, values);
    if (strict && !is_strict_ending(at, end, values))
        error_raise(error_argument, "invalid base64");
    uint32_t bits = 0;
    for (int count = 0; at < end && (*at != '=' || count < 2);) {
        int8_t digit = values[*at++];
        if (digit >= 0) {
            bits = bits << 6 | digit;
            if (++count > 1)
                *out++ = (char)(bits >> (8 - 2 * count));
            count %= 4;
        }
        if (count == 0)
            out = decode_quads(out, &at, end, values);
    }
    return finish(output, out);
}

static uint32_t next_uu_digit(const char **cursor, const char *end)
{
    if (*cursor == end || **cursor == '\r' || **cursor == '\n' || (uint8_t)(**cursor) >= 'a')
        return 0;
    return (*(*cursor)++ - ' ') & 63;
}

value pack_decode_uu(const char **cursor, const char *end)
{
    const char *at = *cursor;
    value output = string_new("", 0, ENCODING_BINARY);
    long room = (end - at) * 3 / 4;
    while (at < end && (uint8_t)*at > ' ' && (uint8_t)*at < 'a') {
        long count = (*at++ - ' ') & 63;
        for (count = count < room ? count : room; count > 0 && at < end; count -= 3) {
            uint32_t bits = 0;
            for (int i = 0; i < 4; i++)
                bits = bits << 6 | next_uu_digit(&at, end);
            string_append_bytes(output, (char[]){(char)(bits >> 16), (char)(bits >> 8), (char)bits},
                                count < 3 ? count : 3);
            room -= count < 3 ? count : 3;
        }
        /* A checksum may come before the line's end. */
        at += at < end && *at != '\r' && *at != '\n';
        at += at < end && *at == '\r';
        at += at < end && *at == '\n';
    }
    *cursor = at;
    return output;
}

static int hex_value(const char *at, const char *end)
{
    const char *digits = "0123456789abcdef0123456789ABCDEF";
    const char *digit = at < end ? memchr(digits, *at, 32) : NULL;
    return digit ? (int)(digit - digits) % 16 : -1;
}

/* What follows a malformed escape is kept as it is. */
value pack_decode_quoted(const char *at, const char *end)
{
    value output = string_with_capacity(end - at, ENCODING_BINARY);
    char *out = string_bytes(output);
    while (at < end) {
        if (*at != '=') {
            *out++ = *at++;
        } else if (end - at > 1 && at[1] == '\n') {
            at += 2;
        } else if (end - at > 2 && at[1] == '\r' && at[2] == '\n') {
            at += 3;
        } else if (hex_value(at + 1, end) >= 0 && hex_value(at + 2, end) >= 0) {
            *out++ = (char)(hex_value(at + 1, end) << 4 | hex_value(at + 2, end));
            at += 3;
        } else {
            break;
        }
    }
    finish(output, mempcpy(out, at, end - at));
    return output;
}
