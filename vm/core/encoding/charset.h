/* Where CRuby's tables of characters differ from iconv's. A code is a character's bytes read as a big-endian number. */
#ifndef PRONG_VM_CORE_ENCODING_CHARSET_H
#define PRONG_VM_CORE_ENCODING_CHARSET_H

#include "vm/core/encoding/internal.h"

enum {
    /* Never a result, since ASCII is not looked up. IBM037's NUL is handled with ASCII's. */
    CHARSET_NO_CODE = 0,
};

enum charset_direction {
    CHARSET_TO_UNICODE,
    CHARSET_FROM_UNICODE,
};

/* Whether `given` has a correction. If so, `*result` gets it, which may be CHARSET_NO_CODE. */
bool charset_correct(int encoding, enum charset_direction direction, uint32_t given, uint32_t *result);

#endif
