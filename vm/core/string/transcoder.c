/* Reading, decorating and writing characters, for transcoder.h. */
#include "vm/core/string/transcoder.h"

#include <stdio.h>
#include <uninorm.h>

#define NO_CODEPOINT UINT32_MAX

enum {
    BYTE_ORDER_MARK = 0xfeff,
    ESCAPE = 0x1b,
    /* Enough to hide the cost of appending it. */
    RUN_BUFFER_SIZE = 1024,
    /* Past a character's length and the values of encoding_measure. */
    CHARACTER_UNDEFINED = -3,
};

/* ISO-2022-JP is EUC-JP with escapes in place of the top bits. */
enum shift_state {
    SHIFT_ASCII,
    SHIFT_KANJI,
};

static const char *const shift_escapes[] = {"\033(B", "\033$B", "\033(J", "\033$@"};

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
    return encoding <= ENCODING_ISO_2022_JP || encoding_is_unicode(encoding) ||
           encoding_descriptions[encoding].iconv_name;
}

/* Reading */

static struct reading read_plain(int encoding, const char *cursor, const char *end)
{
    struct reading reading = {encoding_measure(encoding, cursor, end), 0};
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
            transcoder->source_state = form;
            return (struct reading){unit, NO_CODEPOINT};
        }
    }
    return (struct reading){CHARACTER_INVALID, 0};
}

static struct reading read_shifted(struct transcoder *transcoder, const char *cursor, const char *end)
{
    int length = *cursor == ESCAPE ? 3 : transcoder->source_state == SHIFT_KANJI ? 2 : 1;
    if (end - cursor < length)
        return (struct reading){CHARACTER_INCOMPLETE, 0};
    for (size_t i = 0; length == 3 && i < COUNT_OF(shift_escapes); i++) {
        if (memcmp(cursor, shift_escapes[i], length) == 0) {
            transcoder->source_state = (int)i % 2;
            return (struct reading){length, NO_CODEPOINT};
        }
    }
    if (length == 3 || ((cursor[0] | cursor[length - 1]) & 0x80))
        return (struct reading){CHARACTER_INVALID, 0};
    if (length == 1)
        return (struct reading){1, *cursor};
    char shifted[] = {(char)(cursor[0] | 0x80), (char)(cursor[1] | 0x80)};
    return read_plain(ENCODING_EUC_JP, shifted, shifted + 2);
}

/* UTF8-MAC is UTF-8 with accents apart from their letters. */
static struct reading read_composed(const char *cursor, const char *end)
{
    struct reading reading = read_plain(ENCODING_UTF_8, cursor, end);
    while (reading.length > 0 && cursor + reading.length < end) {
        struct reading next = read_plain(ENCODING_UTF_8, cursor + reading.length, end);
        uint32_t composed = next.length > 0 ? uc_composition(reading.codepoint, next.codepoint) : 0;
        if (!composed)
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
        return transcoder->source_state ? read_plain(transcoder->source_state, cursor, end)
                                        : read_byte_order_mark(transcoder, cursor, end);
    case ENCODING_ISO_2022_JP:
        return read_shifted(transcoder, cursor, end);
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

static void shift_to(struct transcoder *transcoder, int state, value output)
{
    if (transcoder->destination_state != state)
        string_append_text(output, shift_escapes[state]);
    transcoder->destination_state = state;
}

static bool write_shifted(struct transcoder *transcoder, uint32_t codepoint, value output)
{
    char bytes[CHARACTER_MAXIMUM_LENGTH] = {0};
    int length = encoding_from_unicode(ENCODING_EUC_JP, codepoint, bytes);
    if (length != 1 && (length != 2 || (uint8_t)bytes[0] < 0xa1))
        return false;
    shift_to(transcoder, length == 1 ? SHIFT_ASCII : SHIFT_KANJI, output);
    string_append_bytes(output, (char[]){(char)(bytes[0] & 0x7f), (char)(bytes[1] & 0x7f)}, length);
    return true;
}

/* Apple's form leaves symbols and compatibility ideographs whole. */
static bool write_decomposed(uint32_t codepoint, value output)
{
    uint32_t parts[UC_DECOMPOSITION_MAX_LENGTH];
    bool whole = (codepoint >= 0x2000 && codepoint <= 0x2fff) || (codepoint >= 0xf900 && codepoint <= 0xfaff) ||
                 codepoint >= 0x2f800;
    int count = whole ? -1 : uc_canonical_decomposition(codepoint, parts);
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
        if (!transcoder->destination_state) {
            transcoder->destination_state = big_endian_form(transcoder->destination);
            write_plain(transcoder->destination_state, BYTE_ORDER_MARK, output);
        }
        return write_plain(transcoder->destination_state, codepoint, output);
    case ENCODING_ISO_2022_JP:
        return write_shifted(transcoder, codepoint, output);
    case ENCODING_UTF_8_MAC:
        return write_decomposed(codepoint, output);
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

static enum transcoder_status record_read_error(struct transcoder *transcoder, int fault, const char *cursor,
                                                const char *end)
{
    int encoding = transcoder->source;
    if (has_byte_order_mark(encoding))
        encoding = transcoder->source_state ? transcoder->source_state : big_endian_form(encoding);
    struct transcoder_error *error = &transcoder->error;
    *error = (struct transcoder_error){.source = transcoder->source};
    error->destination = transcoder->source == ENCODING_UTF_8 ? transcoder->destination : ENCODING_UTF_8;
    if (fault == CHARACTER_INCOMPLETE) {
        error->length = (int)(end - cursor);
    } else if (fault == CHARACTER_UNDEFINED) {
        error->length = encoding == ENCODING_ISO_2022_JP ? 2 : encoding_step(encoding, cursor, end);
    } else {
        error->length = encoding_invalid_length(encoding, cursor, end);
        if (encoding_measure(encoding, cursor, cursor + error->length) == CHARACTER_INCOMPLETE)
            error->unread_length =
                (int)smaller_of(encoding_form(encoding) == FORM_UTF_16LE ? 2 : 1, end - cursor - error->length);
    }
    memcpy(error->bytes, cursor, error->length + error->unread_length);
    return fault == CHARACTER_INCOMPLETE ? TRANSCODER_INCOMPLETE
           : fault == CHARACTER_INVALID  ? TRANSCODER_INVALID
                                         : TRANSCODER_UNDEFINED;
}

static enum transcoder_status record_write_error(struct transcoder *transcoder, uint32_t codepoint)
{
    struct transcoder_error *error = &transcoder->error;
    *error = (struct transcoder_error){.source = ENCODING_UTF_8, .destination = transcoder->destination};
    error->length = encoding_encode(ENCODING_UTF_8, codepoint, error->bytes);
    return TRANSCODER_UNDEFINED;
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
    if (action == TRANSCODER_UNDEF_HEX_CHARREF && error->source == ENCODING_UTF_8) {
        char reference[sizeof "&#xFFFFFFFF;"];
        snprintf(reference, sizeof reference, "&#x%X;", encoding_decode(ENCODING_UTF_8, error->bytes, error->length));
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
    if (reading.codepoint == NO_CODEPOINT || write_decorated(transcoder, reading.codepoint, output))
        return TRANSCODER_SOURCE_EMPTY;
    return record_write_error(transcoder, reading.codepoint);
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
    if (transcoder->destination == ENCODING_ISO_2022_JP)
        shift_to(transcoder, SHIFT_ASCII, output);
    return TRANSCODER_FINISHED;
}
