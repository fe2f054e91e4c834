/* What the parser and the engines need to know of an encoding other than UTF-8 and binary. Text in such an encoding is
 * matched in place. In a legacy encoding, a character is known by its own code, so ranges follow the encoding's order.
 */
#ifndef PRONG_VM_CORE_REGEXP_SYNTAX_CHARSET_H
#define PRONG_VM_CORE_REGEXP_SYNTAX_CHARSET_H

#include <stdbool.h>
#include <stdint.h>

/* The members outside ASCII of a legacy encoding's named sets. Each is NULL or a list of codes and ranges in hex, such
 * as "AA C0-D6". A script that is NULL does not exist in the encoding. */
struct charset_classes {
    const char *alpha, *upper, *lower, *word, *space, *blank, *cntrl, *punct, *graph, *print;
    const char *hiragana, *katakana, *han, *latin, *greek, *cyrillic;
    const char *cases; /* Ranges of capitals, each with the small letter of its first: "C0-D6:E0". */
    int32_t sharp_s;   /* The character that folds to "ss", or 0. */
};

enum {
    CHARSET_INCOMPLETE = -2
};

struct charset {
    const struct charset_classes *classes; /* NULL for a form of Unicode. */
    int encoding;
    int shortest_character; /* In bytes. If it is 1, a character that starts with an ASCII byte is that byte. */
    /* These two are NULL if each byte is a character. `read` gives a length, CHARSET_INCOMPLETE, or -1 for invalid
     * bytes. */
    int (*read)(int encoding, const uint8_t *at, const uint8_t *end, int32_t *character);
    /* The start of the character that ends at `at`. */
    const uint8_t *(*previous)(int encoding, const uint8_t *text, const uint8_t *at);
};

static inline bool charset_is_multibyte(const struct charset *charset)
{
    return charset && charset->read;
}

struct charset_range {
    int32_t low;
    int32_t high;
    int32_t small; /* In `cases`. */
};

/* Reads the next item of such a list, and moves past it. False at its end. */
bool charset_next_range(const char **list, struct charset_range *range);
bool charset_includes(const char *list, int32_t character);

#endif
