/* Converting, scrubbing and quoting strings. The encodings themselves are in vm/data/encoding.h. */
#ifndef PRONG_VM_CORE_ENCODING_ENCODING_H
#define PRONG_VM_CORE_ENCODING_ENCODING_H

#include "vm/core/regexp/syntax/charset.h"
#include "vm/data/encoding.h"

void encoding_initialize(void);

enum encoding_error {
    ENCODING_UNDEFINED_CONVERSION,
    ENCODING_INVALID_BYTE_SEQUENCE,
    ENCODING_CONVERTER_NOT_FOUND,
    ENCODING_ERROR_COUNT
};

/* Encoding::UndefinedConversionError and its kin. */
value encoding_error_class(enum encoding_error error);

/* The encoding as the regexp engines see it. NULL for UTF-8, and for an encoding of single bytes in which only ASCII
 * has classes and case. */
const struct charset *encoding_charset(int encoding);
/* Between the code of a character and Unicode's. Both give false where there is no counterpart. */
bool encoding_to_unicode(int encoding, const char *bytes, int length, uint32_t *codepoint);
int encoding_from_unicode(int encoding, uint32_t codepoint, char *output);

/* To that encoding, as String#encode with no options. */
value string_transcode(value string, int encoding);
/* The string in that encoding, or the string itself if it does not convert. */
value string_transcode_if_possible(value string, int encoding);
/* With each invalid run replaced by `replacement`, the block's result, or the default. Undefined if it is valid. */
value string_scrub(value string, value replacement, value block);

value string_dump(value string);
value string_inspect(value string);
bool encoding_is_printable(int encoding, uint32_t codepoint);
/* The encoding of what `inspect` returns. */
int encoding_for_inspect(void);

#endif
