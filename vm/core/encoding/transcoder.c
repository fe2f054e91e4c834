/* Reading, decorating and writing characters, for transcoder.h. */
#include "vm/core/encoding/transcoder.h"

#include <stdio.h>
#include <uninorm.h>

#define NO_CODEPOINT JIS_NO_CHARACTER
/* The character has no counterpart in a later step, and the transcoder's error says which. */
#define UNDEFINED_CODEPOINT (NO_CODEPOINT - 1)

enum {
    BYTE_ORDER_MARK = 0xfeff,
    /* Added to a code of jis.h, to make a "code point" that does not stand for one of Unicode's. */
    JIS_CODE = 1 << 24,
    /* CRuby does not write the last plane in UTF8-MAC. */
    MAC_LIMIT = 0x100000,
    /* Enough to hide the cost of appending it. */
    RUN_BUFFER_SIZE = 1024,
    /* Past a character's length and the values of encoding_measure. */
    CHARACTER_UNDEFINED = -3,
};

struct reading {
    int length; /* Or one of the CHARACTER_ values. */
    uint32_t codepoint;
};

static bool has_byte_order_mark(int encoding)
{
    return encoding == ENCODING_UTF_16 || encoding == ENCODING_UTF_32;
}

static int big_endian_form(int encoding)
{
    return encoding == ENCODING_UTF_16 ? ENCODING_UTF_16BE : ENCODING_UTF_32BE;
}

bool transcoder_supports(int encoding)
{
    return encoding < ENCODING_FIRST_UNCONVERTED && encoding != ENCODING_STATELESS_ISO_2022_JP;
}

static bool skips_unicode(const struct transcoder *transcoder)
{
    return jis_base(transcoder->source) >= 0 && jis_base(transcoder->source) == jis_base(transcoder->destination);
}

/* The converters form a tree with UTF-8 at its root. */
static int parent_of(const struct transcoder *transcoder, int encoding)
{
    if (encoding == ENCODING_ISO_2022_JP)
        return ENCODING_STATELESS_ISO_2022_JP;
    if (jis_base(encoding) < 0 || jis_base(encoding) == encoding)
        return ENCODING_UTF_8;
    return encoding != ENCODING_SHIFT_JIS || skips_unicode(transcoder) ? jis_base(encoding) : ENCODING_UTF_8;
}

int transcoder_next_step(const struct transcoder *transcoder, int encoding)
{
    for (int step = transcoder->destination; step != ENCODING_UTF_8; step = parent_of(transcoder, step)) {
        if (parent_of(transcoder, step) == encoding)
            return step;
    }
    return parent_of(transcoder, encoding);
}

/* Reading */

/* As encoding_measure, but CRuby's converters of Big5 take more first bytes than its strings do, and that of CP949 one
 * fewer. */
static inline int measure_plain(int encoding, const char *cursor, const char *end)
{
    uint8_t first = *cursor;
    if (encoding_form(encoding) == FORM_CP949 && first == 0x80)
        return CHARACTER_INVALID;
    if (encoding_form(encoding) != FORM_BIG5 || first <= 0x80 || first > 0xa0)
        return encoding_measure(encoding, cursor, end);
    long length = smaller_of(end - cursor, 2);
    char usual[] = {'\xa1', cursor[length - 1]};
    return encoding_measure(encoding, usual, usual + length);
}

static struct reading read_plain(int encoding, const char *cursor, const char *end)
{
    struct reading reading = {measure_plain(encoding, cursor, end), 0};
    if (reading.length > 0 && !encoding_to_unicode(encoding, cursor, reading.length, &reading.codepoint))
        reading.length = CHARACTER_UNDEFINED;
    return reading;
}

static struct reading read_byte_order_mark(struct transcoder *transcoder, const char *cursor, const char *end)
{
    int big_endian = big_endian_form(transcoder->source);
    int unit = encoding_unit(big_endian);
    if (end - cursor < unit)
        return (struct reading){CHARACTER_INCOMPLETE, 0};
    for (int form = big_endian; form <= big_endian + 1; form++) {
        if (encoding_decode(form, cursor, unit) == BYTE_ORDER_MARK) {
            transcoder->source_form = form;
            return (struct reading){unit, NO_CODEPOINT};
        }
    }
    return (struct reading){CHARACTER_INVALID, 0};
}

static void record_undefined(struct transcoder *transcoder, int encoding, uint32_t code)
{
    struct transcoder_error *error = &transcoder->error;
    *error = (struct transcoder_error){.source = encoding, .destination = transcoder_next_step(transcoder, encoding)};
    error->length = encoding_encode(encoding, code, error->bytes);
}

static struct reading read_tabled(struct transcoder *transcoder, int encoding, uint32_t code, int length)
{
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    struct reading reading = {length, 0};
    if (!encoding_to_unicode(encoding, bytes, encoding_encode(encoding, code, bytes), &reading.codepoint)) {
        record_undefined(transcoder, encoding, code);
        reading.codepoint = UNDEFINED_CODEPOINT;
    }
    return reading;
}

static struct reading read_jis(struct transcoder *transcoder, const char *cursor, const char *end)
{
    int source = transcoder->source;
    if ((source == ENCODING_SHIFT_JIS || source == ENCODING_EUC_JP) && !skips_unicode(transcoder))
        return read_plain(source, cursor, end);
    uint32_t code = 0;
    int length = jis_read(source, &transcoder->source_shift, cursor, end, &code);
    if (length == 2 && code == 0)
        return (struct reading){CHARACTER_UNDEFINED, 0};
    if (length < 0 || code < 0x80 || code == JIS_NO_CHARACTER)
        return (struct reading){length, code};
    return skips_unicode(transcoder) ? (struct reading){length, JIS_CODE + code}
                                     : read_tabled(transcoder, jis_base(source), code, length);
}

/* UTF8-MAC is UTF-8 with accents apart from their letters. Apple's table leaves these whole: some Greek, symbols,
 * compatibility ideographs, and what is newer than Unicode 3.2. */
static bool stays_whole(uint32_t codepoint)
{
    static const uint16_t greek[] = {0x390,  0x3b0,  0x1f71, 0x1f73, 0x1f75, 0x1f77, 0x1f79, 0x1f7b, 0x1f7d,
                                     0x1fbb, 0x1fc9, 0x1fcb, 0x1fdb, 0x1feb, 0x1fee, 0x1ff9, 0x1ffb};
    for (size_t i = 0; i < COUNT_OF(greek); i++) {
        if (codepoint == greek[i])
            return true;
    }
    return codepoint >> 8 == 0x1b || codepoint >> 12 == 2 || (codepoint >= 0xf900 && codepoint <= 0xfaff) ||
           codepoint > 0xffff;
}

static struct reading read_composed(const char *cursor, const char *end)
{
    struct reading reading = read_plain(ENCODING_UTF_8, cursor, end);
    while (reading.length > 0 && cursor + reading.length < end) {
        struct reading next = read_plain(ENCODING_UTF_8, cursor + reading.length, end);
        uint32_t composed = next.length > 0 ? uc_composition(reading.codepoint, next.codepoint) : 0;
        if (!composed || stays_whole(composed))
            break;
        reading = (struct reading){reading.length + next.length, composed};
    }
    return reading;
}

static inline struct reading read_character(struct transcoder *transcoder, const char *cursor, const char *end)
{
    switch (transcoder->source) {
    case -1:
        return (struct reading){1, (uint8_t)*cursor};
    case ENCODING_UTF_16:
    case ENCODING_UTF_32:
        return transcoder->source_form ? read_plain(transcoder->source_form, cursor, end)
                                       : read_byte_order_mark(transcoder, cursor, end);
    case ENCODING_EUC_JP:
    case ENCODING_ISO_2022_JP ... ENCODING_CP50221:
        return read_jis(transcoder, cursor, end);
    case ENCODING_UTF_8_MAC:
        return read_composed(cursor, end);
    default:
        return read_plain(transcoder->source, cursor, end);
    }
}

/* Writing */

static bool write_plain(int encoding, uint32_t codepoint, value output)
{
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    int length = encoding_from_unicode(encoding, codepoint, bytes);
    string_append_bytes(output, bytes, length);
    return length > 0;
}

/* The code in the destination's base, or JIS_NO_CHARACTER. */
static uint32_t jis_code_of(const struct transcoder *transcoder, uint32_t codepoint)
{
    if (codepoint >= JIS_CODE)
        return codepoint - JIS_CODE;
    int base = jis_base(transcoder->destination);
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    int length = encoding_from_unicode(base, codepoint, bytes);
    return length > 0 ? encoding_decode(base, bytes, length) : JIS_NO_CHARACTER;
}

static bool write_jis(struct transcoder *transcoder, uint32_t codepoint, value output)
{
    int destination = transcoder->destination;
    if (codepoint < JIS_CODE && (destination == ENCODING_SHIFT_JIS || destination == jis_base(destination)))
        return write_plain(destination, codepoint, output);
    uint32_t code = jis_code_of(transcoder, codepoint);
    return code != JIS_NO_CHARACTER && jis_write(destination, &transcoder->destination_shift, code, output);
}

static bool write_decomposed(uint32_t codepoint, value output)
{
    uint32_t parts[UC_DECOMPOSITION_MAX_LENGTH];
    int count = uc_canonical_decomposition(codepoint, parts);
    for (int i = 0; i < count; i++)
        write_decomposed(parts[i], output);
    return count > 0 || write_plain(ENCODING_UTF_8, codepoint, output);
}

static inline bool write_character(struct transcoder *transcoder, uint32_t codepoint, value output)
{
    switch (transcoder->destination) {
    case -1:
        return write_plain(ENCODING_ISO_8859_1, codepoint, output);
    case ENCODING_UTF_16:
    case ENCODING_UTF_32:
        if (!transcoder->destination_form) {
            transcoder->destination_form = big_endian_form(transcoder->destination);
            write_plain(transcoder->destination_form, BYTE_ORDER_MARK, output);
        }
        return write_plain(transcoder->destination_form, codepoint, output);
    case ENCODING_EUC_JP:
    case ENCODING_ISO_2022_JP ... ENCODING_CP50221:
        return write_jis(transcoder, codepoint, output);
    case ENCODING_UTF_8_MAC:
        if (codepoint >= MAC_LIMIT)
            return false;
        return stays_whole(codepoint) ? write_plain(ENCODING_UTF_8, codepoint, output)
                                      : write_decomposed(codepoint, output);
    default:
        return write_plain(transcoder->destination, codepoint, output);
    }
}

static void write_text(struct transcoder *transcoder, const char *text, value output)
{
    for (; *text; text++)
        write_character(transcoder, *text, output);
}

bool transcoder_insert(struct transcoder *transcoder, value text, value output)
{
    int encoding = string_encoding(text);
    if (transcoder->destination < 0 || (encoding == transcoder->destination && !encoding_is_dummy(encoding))) {
        string_append_bytes(output, string_bytes(text), string_length(text));
        return true;
    }
    for (const char *cursor = string_bytes(text); cursor < string_end(text);) {
        struct reading reading = read_plain(encoding, cursor, string_end(text));
        if (reading.length < 0 || !write_character(transcoder, reading.codepoint, output))
            return false;
        cursor += reading.length;
    }
    return true;
}

/* What the decorators put in a character's place, or NULL. */
static const char *decoration_for(struct transcoder *transcoder, uint32_t codepoint)
{
    unsigned flags = transcoder->flags;
    bool attribute = flags & TRANSCODER_XML_ATTR_CONTENT_DECORATOR;
    bool xml = attribute || (flags & TRANSCODER_XML_TEXT_DECORATOR);
    bool ends_pair = transcoder->after_carriage_return;
    transcoder->after_carriage_return =
        codepoint == '\r' && (flags & (TRANSCODER_UNIVERSAL_NEWLINE_DECORATOR | TRANSCODER_LF_NEWLINE_DECORATOR));
    switch (codepoint) {
    case '\r':
        return transcoder->after_carriage_return ? "\n" : NULL;
    case '\n':
        if (ends_pair)
            return "";
        return flags & TRANSCODER_CRLF_NEWLINE_DECORATOR ? "\r\n"
               : flags & TRANSCODER_CR_NEWLINE_DECORATOR ? "\r"
                                                         : NULL;
    case '&':
        return xml ? "&amp;" : NULL;
    case '<':
        return xml ? "&lt;" : NULL;
    case '>':
        return xml ? "&gt;" : NULL;
    case '"':
        return attribute ? "&quot;" : NULL;
    case '\'':
        return attribute ? "&apos;" : NULL;
    default:
        return NULL;
    }
}

static inline bool write_decorated(struct transcoder *transcoder, uint32_t codepoint, value output)
{
    const char *decoration = transcoder->flags & TRANSCODER_DECORATORS ? decoration_for(transcoder, codepoint) : NULL;
    if (!decoration)
        return write_character(transcoder, codepoint, output);
    write_text(transcoder, decoration, output);
    return true;
}

/* Errors */

/* As encoding_measure, where the source may have state. */
static int measure_source(const struct transcoder *transcoder, int encoding, const char *cursor, const char *end)
{
    struct jis_state state = transcoder->source_shift;
    uint32_t code;
    return jis_base(encoding) < 0 ? measure_plain(encoding, cursor, end)
                                  : jis_read(encoding, &state, cursor, end, &code);
}

static enum transcoder_status record_read_error(struct transcoder *transcoder, int fault, const char *cursor,
                                                const char *end)
{
    int encoding = transcoder->source;
    if (has_byte_order_mark(encoding))
        encoding = transcoder->source_form ? transcoder->source_form : big_endian_form(encoding);
    struct transcoder_error *error = &transcoder->error;
    *error = (struct transcoder_error){.source = transcoder->source};
    error->destination = transcoder_next_step(transcoder, transcoder->source);
    if (fault == CHARACTER_INCOMPLETE) {
        error->length = (int)(end - cursor);
    } else if (fault == CHARACTER_UNDEFINED) {
        error->length = measure_plain(encoding, cursor, end);
    } else {
        int unit = encoding_unit(encoding);
        error->length = (int)smaller_of(unit, end - cursor);
        while (error->length + unit <= end - cursor &&
               measure_source(transcoder, encoding, cursor, cursor + error->length + unit) == CHARACTER_INCOMPLETE)
            error->length += unit;
        if (measure_source(transcoder, encoding, cursor, cursor + error->length) == CHARACTER_INCOMPLETE)
            error->unread_length =
                (int)smaller_of(encoding_form(encoding) == FORM_UTF_16LE ? 2 : 1, end - cursor - error->length);
    }
    memcpy(error->bytes, cursor, error->length + error->unread_length);
    return fault == CHARACTER_INCOMPLETE ? TRANSCODER_INCOMPLETE
           : fault == CHARACTER_INVALID  ? TRANSCODER_INVALID
                                         : TRANSCODER_UNDEFINED;
}

static void record_write_error(struct transcoder *transcoder, uint32_t codepoint)
{
    int base = jis_base(transcoder->destination);
    bool reaches_base = base >= 0 && (transcoder->destination != ENCODING_SHIFT_JIS || codepoint >= JIS_CODE) &&
                        jis_code_of(transcoder, codepoint) != JIS_NO_CHARACTER;
    if (reaches_base)
        record_undefined(transcoder, base, jis_code_of(transcoder, codepoint));
    else
        record_undefined(transcoder, ENCODING_UTF_8, codepoint);
}

value transcoder_replacement(const struct transcoder *transcoder)
{
    if (!is_nil(transcoder->replacement))
        return transcoder->replacement;
    int destination = transcoder->destination;
    if (destination >= 0 && (encoding_is_unicode(destination) || has_byte_order_mark(destination)))
        return string_intern("\xef\xbf\xbd", 3, ENCODING_UTF_8);
    return string_intern("?", 1, ENCODING_US_ASCII);
}

static bool try_fallback(struct transcoder *transcoder, value output)
{
    value fallback = transcoder->fallback;
    value character = string_new(transcoder->error.bytes, transcoder->error.length, transcoder->error.source);
    value text = is_hash(fallback) ? hash_get(fallback, character) : CALL(fallback, "[]", character);
    if (is_nil(text))
        return false;
    if (!transcoder_insert(transcoder, string_argument(text), output))
        error_raise(error_argument, "too big fallback string");
    return true;
}

/* Does what the options ask for with an error. False if they leave it an error. */
static bool recover(struct transcoder *transcoder, enum transcoder_status status, value output)
{
    const struct transcoder_error *error = &transcoder->error;
    unsigned action =
        transcoder->flags & (status == TRANSCODER_UNDEFINED ? TRANSCODER_UNDEF_MASK : TRANSCODER_INVALID_MASK);
    uint32_t codepoint;
    if (action == TRANSCODER_UNDEF_HEX_CHARREF &&
        encoding_to_unicode(error->source, error->bytes, error->length, &codepoint)) {
        char reference[sizeof "&#xFFFFFFFF;"];
        snprintf(reference, sizeof reference, "&#x%X;", codepoint);
        write_text(transcoder, reference, output);
        return true;
    }
    if (action == TRANSCODER_UNDEF_REPLACE || action == TRANSCODER_INVALID_REPLACE)
        return transcoder_insert(transcoder, transcoder_replacement(transcoder), output);
    return status == TRANSCODER_UNDEFINED && !is_nil(transcoder->fallback) && try_fallback(transcoder, output);
}

/* Running */

static bool copies_ascii(const struct transcoder *transcoder)
{
    return transcoder->source >= 0 && !(transcoder->flags & TRANSCODER_DECORATORS) &&
           transcoder->source != ENCODING_UTF_8_MAC && encoding_is_ascii_compatible(transcoder->source) &&
           encoding_is_ascii_compatible(transcoder->destination);
}

static bool is_plain_unicode(int encoding)
{
    return encoding >= 0 && encoding != ENCODING_UTF_8_MAC && encoding_is_unicode(encoding);
}

/* Converts a stretch that needs no table and no decision. Returns whether there was one. */
static bool convert_unicode_run(const struct transcoder *transcoder, const char **cursor, const char *end, value output,
                                long room)
{
    char buffer[RUN_BUFFER_SIZE];
    char *next = buffer;
    encoding_convert_unicode(transcoder->source, cursor, end, transcoder->destination, &next,
                             smaller_of(room, sizeof buffer));
    string_append_bytes(output, buffer, next - buffer);
    return next > buffer;
}

static void write_quote(struct transcoder *transcoder, value output)
{
    if (transcoder->flags & TRANSCODER_XML_ATTR_QUOTE_DECORATOR)
        write_character(transcoder, '"', output);
}

/* Converts one character. TRANSCODER_SOURCE_EMPTY means that all went well. */
static inline enum transcoder_status convert_next(struct transcoder *transcoder, const char **cursor, const char *end,
                                                  value output)
{
    struct reading reading = read_character(transcoder, *cursor, end);
    if (reading.length < 0) {
        enum transcoder_status status = record_read_error(transcoder, reading.length, *cursor, end);
        *cursor += transcoder->error.length;
        return status;
    }
    *cursor += reading.length;
    if (reading.codepoint == UNDEFINED_CODEPOINT)
        return TRANSCODER_UNDEFINED;
    if (reading.codepoint == NO_CODEPOINT || write_decorated(transcoder, reading.codepoint, output))
        return TRANSCODER_SOURCE_EMPTY;
    record_write_error(transcoder, reading.codepoint);
    return TRANSCODER_UNDEFINED;
}

enum transcoder_status transcoder_run(struct transcoder *transcoder, const char **cursor, const char *end, value output,
                                      long limit, bool final)
{
    bool skips_ascii = copies_ascii(transcoder);
    bool between_unicode = !(transcoder->flags & TRANSCODER_DECORATORS) && is_plain_unicode(transcoder->source) &&
                           is_plain_unicode(transcoder->destination);
    if (!transcoder->started)
        write_quote(transcoder, output);
    transcoder->started = true;
    while (*cursor < end) {
        const char *start = *cursor;
        long room = limit - string_length(output);
        if (room < 0)
            return TRANSCODER_DESTINATION_FULL;
        if (skips_ascii && !(*start & 0x80)) {
            *cursor = encoding_skip_ascii(start, room < end - start ? start + room + 1 : end);
            string_append_bytes(output, start, *cursor - start);
            continue;
        }
        if (between_unicode && convert_unicode_run(transcoder, cursor, end, output, room))
            continue;
        enum transcoder_status status = convert_next(transcoder, cursor, end, output);
        if (status == TRANSCODER_INCOMPLETE && !final) {
            *cursor = start;
            break;
        }
        if (status != TRANSCODER_SOURCE_EMPTY && !recover(transcoder, status, output))
            return status;
    }
    if (!final)
        return TRANSCODER_SOURCE_EMPTY;
    write_quote(transcoder, output);
    jis_finish(&transcoder->destination_shift, output);
    return TRANSCODER_FINISHED;
}
