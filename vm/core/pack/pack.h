/* Array#pack and String#unpack. A conversion may call Ruby code and an unpacking may yield, so a template and the
 * packed bytes are read from frozen copies. */
#ifndef PRONG_VM_CORE_PACK_PACK_H
#define PRONG_VM_CORE_PACK_PACK_H

#include "vm/core/runtime.h"

void pack_initialize(void);

/* template.c */

struct pack_template {
    value text;
    long offset;
    const char *operation; /* For errors. */
};

enum pack_number {
    PACK_NO_NUMBER,
    PACK_SIGNED,
    PACK_UNSIGNED,
    PACK_FLOAT,
};

struct pack_directive {
    char letter;
    bool has_star;
    bool has_count;
    long count; /* 1 if none is written. */
    /* Of a number of fixed size. */
    enum pack_number number;
    int size;
    bool is_big_endian;
};

struct pack_template pack_template_new(value text, const char *operation);
/* False at the end. */
bool pack_template_next(struct pack_template *template, struct pack_directive *directive);

/* transfer.c: the encodings of bytes as text. The encoders append; `line` is in bytes of input, or of output for
 * quoted-printable. The decoders return a new binary String. */

void pack_encode_base64(value output, value input, long line); /* With a line of 0, no newline at all. */
void pack_encode_uu(value output, value input, long line);
void pack_encode_quoted(value output, value input, long line);
value pack_decode_base64(const char *at, const char *end, bool strict);
value pack_decode_uu(const char **cursor, const char *end);
value pack_decode_quoted(const char *at, const char *end);

/* unpack.c */

void unpack_define(void);

/* The hidden field of a packed String that keeps alive what its pointers point to. */
#define PACK_POINTEES SYM("pointees")

#endif
