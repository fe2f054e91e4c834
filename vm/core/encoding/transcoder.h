/* The engine under String#encode and Encoding::Converter. It goes a character at a time through Unicode, and keeps no
 * input of its own: what it cannot use yet, it leaves. Its values must be where the collector sees them. */
#ifndef PRONG_VM_CORE_ENCODING_TRANSCODER_H
#define PRONG_VM_CORE_ENCODING_TRANSCODER_H

#include "vm/core/encoding/jis.h"

/* The constants of Encoding::Converter. */
#define TRANSCODER_FLAGS(X) \
    X(INVALID_MASK, 0xf) \
    X(INVALID_REPLACE, 0x2) \
    X(UNDEF_MASK, 0xf0) \
    X(UNDEF_REPLACE, 0x20) \
    X(UNDEF_HEX_CHARREF, 0x30) \
    X(UNIVERSAL_NEWLINE_DECORATOR, 0x100) \
    X(CRLF_NEWLINE_DECORATOR, 0x1000) \
    X(CR_NEWLINE_DECORATOR, 0x2000) \
    X(LF_NEWLINE_DECORATOR, 0x4000) \
    X(XML_TEXT_DECORATOR, 0x8000) \
    X(XML_ATTR_CONTENT_DECORATOR, 0x10000) \
    X(PARTIAL_INPUT, 0x20000) \
    X(AFTER_OUTPUT, 0x40000) \
    X(XML_ATTR_QUOTE_DECORATOR, 0x100000)

#define DECLARE_TRANSCODER_FLAG(name, bits) TRANSCODER_##name = bits,
enum transcoder_flags {
    TRANSCODER_FLAGS(DECLARE_TRANSCODER_FLAG) TRANSCODER_DECORATORS = 0x11f100
};
#undef DECLARE_TRANSCODER_FLAG

enum transcoder_status {
    TRANSCODER_SOURCE_EMPTY,
    TRANSCODER_FINISHED,
    TRANSCODER_DESTINATION_FULL,
    /* The rest are errors. */
    TRANSCODER_INVALID,
    TRANSCODER_INCOMPLETE,
    TRANSCODER_UNDEFINED,
};

struct transcoder_error {
    int source; /* Of the step that failed, so these may be encodings on the way. */
    int destination;
    char bytes[2 * CHARACTER_MAXIMUM_LENGTH]; /* The bytes at fault, then those that showed it and are still unread. */
    int length;
    int unread_length;
};

struct transcoder {
    int source; /* Both are -1 when it only decorates. */
    int destination;
    unsigned flags;
    value replacement; /* A frozen String, or nil for the default. */
    value fallback;    /* Or nil. */
    int source_form;   /* The byte order of UTF-16 or UTF-32, once a mark has given it. */
    int destination_form;
    struct jis_state source_shift;
    struct jis_state destination_shift;
    bool started;
    bool after_carriage_return;
    struct transcoder_error error;
};

bool transcoder_supports(int encoding);
/* The encoding that follows `encoding` on the way to the destination, as CRuby would go. */
int transcoder_next_step(const struct transcoder *transcoder, int encoding);
/* Sets the flags, the replacement and the fallback from a Hash or nil. */
void transcoder_read_options(struct transcoder *transcoder, value options);
_Noreturn void transcoder_raise_not_found(value source_name, value destination_name, unsigned flags);
/* The names of the decorators, as an Array. */
value transcoder_decorator_names(unsigned flags);
/* Appends to `output` until the input ends, an error is met, or `output` is longer than `limit`. `*cursor` ends up
 * after the bytes at fault. With `final`, no more input follows. */
enum transcoder_status transcoder_run(struct transcoder *transcoder, const char **cursor, const char *end, value output,
                                      long limit, bool final);
/* Appends text in any encoding without decorating it. False if the destination lacks one of its characters. */
bool transcoder_insert(struct transcoder *transcoder, value text, value output);
value transcoder_replacement(const struct transcoder *transcoder);
/* The exception for the error that transcoder_run has just reported. */
value transcoder_exception(const struct transcoder *transcoder, enum transcoder_status status);
void transcoder_define_errors(void);

#endif
