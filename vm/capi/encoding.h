/* `rb_encoding`, which is Onigmo's description of an encoding. Extensions read its fields and call its functions. There
 * is one for each encoding, and it lives for ever. */
#ifndef PRONG_VM_CAPI_ENCODING_H
#define PRONG_VM_CAPI_ENCODING_H

#include "vm/capi/internal.h"

typedef const struct onig_encoding rb_encoding;

struct onig_encoding {
    /* The character's length; -1 if it is invalid; or -1 less the number of bytes that are missing. */
    int (*measure)(const char *bytes, const char *end, rb_encoding *encoding);
    const char *name;
    int longest_character;
    int shortest_character;
    int (*is_newline)(const char *bytes, const char *end, rb_encoding *encoding);
    uint32_t (*decode)(const char *bytes, const char *end, rb_encoding *encoding);
    int (*encoded_length)(uint32_t code, rb_encoding *encoding);
    int (*encode)(uint32_t code, char *output, rb_encoding *encoding);
    int (*fold_case)(unsigned flags, const char **cursor, const char *end, char *output, rb_encoding *encoding);
    void (*only_for_onigmo[3])(void);
    int (*has_class)(uint32_t code, unsigned character_class, rb_encoding *encoding);
    void (*list_class)(void);
    const char *(*character_start)(const char *start, const char *position, const char *end, rb_encoding *encoding);
    void (*also_for_onigmo[2])(void);
    int index;
    unsigned is_unicode;
};

/* Runs once, before the first extension is loaded. */
void capi_encodings_prepare(void);
/* NULL for a number that is no encoding's. */
rb_encoding *capi_encoding(int index);

/* NULL stands for the binary encoding. */
static inline int capi_encoding_index(rb_encoding *encoding)
{
    return encoding ? encoding->index : ENCODING_BINARY;
}

/* Of a String, Symbol, Regexp, IO or Encoding; otherwise -1. */
int capi_encoding_of(value object);
/* The string in another encoding, or the string itself where it does not convert. */
value capi_convert_if_possible(value string, int source, int destination, int flags, value options);

#endif
