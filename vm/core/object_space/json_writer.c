#include "vm/core/object_space/json_writer.h"

#include <unistr.h>

static const char hexadecimal_digits[] = "0123456789abcdef";

void writer_overflow(struct writer *writer, const char *bytes, size_t length)
{
    writer->failed = writer->failed || fwrite(writer->buffer, 1, writer->used, writer->output) < writer->used ||
                     fwrite(bytes, 1, length, writer->output) < length;
    writer->used = 0;
}

void writer_digits(struct writer *writer, uint64_t number)
{
    char text[sizeof "18446744073709551615"];
    char *first = text + sizeof text;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    writer_bytes(writer, first, (size_t)(text + sizeof text - first));
}

void writer_hexadecimal(struct writer *writer, uintptr_t word)
{
    char text[sizeof "\"0xffffffffffffffff\""];
    char *first = text + sizeof text;
    *--first = '"';
    do
        *--first = hexadecimal_digits[word & 15];
    while (word >>= 4);
    *--first = 'x';
    *--first = '0';
    *--first = '"';
    writer_bytes(writer, first, (size_t)(text + sizeof text - first));
}

static void write_escape(struct writer *writer, uint8_t byte)
{
    if (byte >= 0x80)
        writer_raw(writer, "\\ufffd");
    else if (byte == '"' || byte == '\\')
        writer_bytes(writer, (char[]){'\\', (char)byte}, 2);
    else
        writer_bytes(writer,
                     (char[]){'\\', 'u', '0', '0', hexadecimal_digits[byte >> 4], hexadecimal_digits[byte & 15]}, 6);
}

/* The length of the character at `at`, or 0 if it needs an escape. */
static int plain_length(const uint8_t *at, const uint8_t *end)
{
    if (*at < 0x80)
        return *at >= ' ' && *at != '"' && *at != '\\' && *at != 0x7f;
    int length = u8_mblen(at, (size_t)(end - at));
    return length > 0 ? length : 0;
}

void writer_escaped(struct writer *writer, const char *text, size_t length)
{
    const uint8_t *end = (const uint8_t *)text + length;
    for (const uint8_t *at = (const uint8_t *)text; at < end;) {
        const uint8_t *start = at;
        for (int step; at < end && (step = plain_length(at, end));)
            at += step;
        writer_bytes(writer, (const char *)start, (size_t)(at - start));
        if (at < end)
            write_escape(writer, *at++);
    }
}

bool writer_finish(struct writer *writer)
{
    writer_overflow(writer, "", 0);
    return fflush(writer->output) == 0 && !writer->failed;
}
