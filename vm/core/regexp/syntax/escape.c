/* Single characters: written out, or as \n, \xHH, \ooo, \cX, \M-X and \uHHHH. */
#include <unistr.h>

#include "vm/core/regexp/syntax/parser.h"

enum {
    LAST_CODEPOINT = 0x10ffff,
    FIRST_SURROGATE = 0xd800,
    LAST_SURROGATE = 0xdfff,
};

static int digit_value(int byte)
{
    if (parser_is_digit(byte))
        return byte - '0';
    byte |= 0x20;
    return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : INT32_MAX;
}

/* Returns how many digits it read. */
static int read_digits(struct parser *parser, int base, int most, int32_t *number)
{
    int count = 0;
    for (*number = 0; count < most && digit_value(parser_peek(parser)) < base; count++)
        *number = *number * base + digit_value(*parser->at++);
    return count;
}

static void skip_spaces(struct parser *parser)
{
    while (parser_peek(parser) == ' ' || (parser_peek(parser) >= '\t' && parser_peek(parser) <= '\r'))
        parser->at++;
}

static int32_t checked_codepoint(struct parser *parser, int32_t codepoint)
{
    if (codepoint > LAST_CODEPOINT || (codepoint >= FIRST_SURROGATE && codepoint <= LAST_SURROGATE))
        parser_fail(parser, "invalid Unicode range");
    parser->pattern->has_unicode_escape |= codepoint >= 0x80;
    return codepoint;
}

static int32_t read_listed_codepoint(struct parser *parser)
{
    int32_t codepoint;
    skip_spaces(parser);
    int digits = read_digits(parser, 16, 7, &codepoint);
    if (digits == 0)
        parser_fail(parser, "invalid Unicode list");
    if (digits > 6)
        parser_fail(parser, "invalid Unicode range");
    skip_spaces(parser);
    parser->in_unicode_list = !parser_accept(parser, '}');
    return checked_codepoint(parser, codepoint);
}

static int32_t read_unicode_escape(struct parser *parser)
{
    int32_t codepoint;
    if (parser->at == parser->end)
        parser_fail(parser, "too short escape sequence");
    if (parser_accept(parser, '{'))
        return read_listed_codepoint(parser);
    if (read_digits(parser, 16, 4, &codepoint) != 4)
        parser_fail(parser, "invalid Unicode escape");
    return checked_codepoint(parser, codepoint);
}

static int32_t read_byte_escape(struct parser *parser);

/* What follows \c, \C- or \M-. */
static int32_t read_modified(struct parser *parser, const char *complaint)
{
    if (parser->at == parser->end || *parser->at >= 0x80)
        parser_fail(parser, "%s", complaint);
    if (!parser_accept(parser, '\\'))
        return *parser->at++;
    if (parser_accept(parser, '\\'))
        return '\\';
    parser_descend(parser);
    int32_t byte = read_byte_escape(parser);
    parser->depth--;
    if (byte < 0)
        parser_fail(parser, "unexpected escape sequence");
    return byte;
}

static void expect_hyphen(struct parser *parser, const char *complaint)
{
    if (!parser_accept(parser, '-'))
        parser_fail(parser, "%s", complaint);
}

/* After the backslash. Reads nothing and returns -1 if the escape is not a byte. */
static int32_t read_byte_escape(struct parser *parser)
{
    static const char controls[128] = {
        ['a'] = '\a', ['e'] = '\033', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t', ['v'] = '\v'};
    int32_t byte;
    if (parser->at == parser->end)
        parser_fail(parser, "too short escape sequence");
    if (read_digits(parser, 8, 3, &byte)) {
        if (byte > 0xff)
            parser_fail(parser, "invalid escape code");
        return byte;
    }
    if (parser_accept(parser, 'x')) {
        if (!read_digits(parser, 16, 2, &byte))
            parser_fail(parser, "invalid hex escape");
        return byte;
    }
    if (parser_accept(parser, 'M')) {
        expect_hyphen(parser, "too short meta escape");
        return read_modified(parser, "too short meta escape") | 0x80;
    }
    if (parser_accept(parser, 'c') || parser_accept(parser, 'C')) {
        if (parser->at[-1] == 'C')
            expect_hyphen(parser, "too short escape sequence");
        return read_modified(parser, "too short escape sequence") & 0x9f;
    }
    return *parser->at < 128 && controls[*parser->at] ? controls[*parser->at++] : -1;
}

/* The length of the character that starts with a byte outside ASCII; negative as in struct charset. */
static int decode(const struct parser *parser, const uint8_t *bytes, const uint8_t *end, int32_t *character)
{
    const struct charset *charset = parser->pattern->charset;
    if (charset_is_multibyte(charset))
        return charset->read(charset->encoding, bytes, end, character);
    *character = *bytes;
    return parser->options & PATTERN_UTF_8 ? u8_mbtoucr((ucs4_t *)character, bytes, end - bytes) : 1;
}

/* The rest of a character whose bytes are escaped one by one. */
static int32_t read_escaped_sequence(struct parser *parser, int32_t first)
{
    uint8_t bytes[4] = {first};
    int32_t character;
    int status;
    for (size_t length = 1;
         (status = decode(parser, bytes, bytes + length, &character)) == CHARSET_INCOMPLETE && length < 4; length++) {
        if (!parser_accept(parser, '\\'))
            parser_fail(parser, "too short escaped multibyte character");
        int32_t byte = read_byte_escape(parser);
        bytes[length] = byte < 0 ? 0 : byte;
    }
    if (status < 0)
        parser_fail(parser, "invalid multibyte escape");
    return character;
}

static int32_t read_plain(struct parser *parser)
{
    if (*parser->at < 0x80)
        return *parser->at++;
    parser->pattern->has_non_ascii = true;
    int32_t character;
    int length = decode(parser, parser->at, parser->end, &character);
    if (length < 0)
        parser_fail(parser, "invalid multibyte character");
    parser->at += length;
    return character;
}

void parser_skip_character(struct parser *parser)
{
    int32_t character;
    int length = *parser->at < 0x80 ? 1 : decode(parser, parser->at, parser->end, &character);
    parser->at += length > 0 ? length : 1;
}

int32_t parser_character(struct parser *parser)
{
    if (parser->in_unicode_list)
        return read_listed_codepoint(parser);
    if (!parser_accept(parser, '\\'))
        return read_plain(parser);
    if (parser_accept(parser, 'u'))
        return read_unicode_escape(parser);
    if (parser_accept(parser, 'b'))
        return '\b';
    int32_t byte = read_byte_escape(parser);
    if (byte < 0)
        return read_plain(parser);
    if (byte < 0x80)
        return byte;
    parser->pattern->has_non_ascii = true;
    return read_escaped_sequence(parser, byte);
}
