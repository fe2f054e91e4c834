/* Writing JSON to a FILE through a buffer, without printf: a dump has millions of lines. */
#ifndef PRONG_VM_CORE_OBJECT_SPACE_JSON_WRITER_H
#define PRONG_VM_CORE_OBJECT_SPACE_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    WRITER_CAPACITY = 8192 /* Small enough for a fiber's stack. */
};

struct writer {
    FILE *output;
    bool failed;
    size_t used;
    char buffer[WRITER_CAPACITY];
};

void writer_overflow(struct writer *writer, const char *bytes, size_t length);

static inline void writer_bytes(struct writer *writer, const char *bytes, size_t length)
{
    if (length > WRITER_CAPACITY - writer->used) {
        writer_overflow(writer, bytes, length);
        return;
    }
    memcpy(writer->buffer + writer->used, bytes, length);
    writer->used += length;
}

static inline void writer_raw(struct writer *writer, const char *text)
{
    writer_bytes(writer, text, strlen(text));
}

void writer_digits(struct writer *writer, uint64_t number);
void writer_hexadecimal(struct writer *writer, uintptr_t word);
/* The inside of a JSON string. Bytes that are not UTF-8 become U+FFFD. */
void writer_escaped(struct writer *writer, const char *text, size_t length);
/* Returns whether everything was written. */
bool writer_finish(struct writer *writer);

/* Each of these writes `before` as it is, and then a JSON value. */

static inline void writer_number(struct writer *writer, const char *before, uint64_t number)
{
    writer_raw(writer, before);
    writer_digits(writer, number);
}

static inline void writer_address(struct writer *writer, const char *before, uintptr_t word)
{
    writer_raw(writer, before);
    writer_hexadecimal(writer, word);
}

static inline void writer_string(struct writer *writer, const char *before, const char *text, size_t length)
{
    writer_raw(writer, before);
    writer_raw(writer, "\"");
    writer_escaped(writer, text, length);
    writer_raw(writer, "\"");
}

static inline void writer_text(struct writer *writer, const char *before, const char *text)
{
    writer_string(writer, before, text, strlen(text));
}

#endif
