/* Writing a string as a literal, for inspect and dump. */
#include <stdio.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/runtime.h"
#include "vm/core/unicode/unicode.h"
#include "vm/thread/long_loop.h"

int encoding_for_inspect(void)
{
    int encoding = encoding_default_internal() >= 0 ? encoding_default_internal() : encoding_default_external();
    return encoding_is_ascii_compatible(encoding) ? encoding : ENCODING_US_ASCII;
}

bool encoding_is_printable(int encoding, uint32_t codepoint)
{
    if (codepoint < 0x80)
        return is_ascii_printable(codepoint);
    if (encoding_is_unicode(encoding))
        return unicode_is_printable(codepoint);
    if (!encoding_is_single_byte(encoding))
        return codepoint >= 0xa0;
    const struct charset *charset = encoding_charset(encoding);
    /* CRuby takes this byte for Unicode's "next line" in every encoding. */
    const uint32_t next_line = 0x85;
    return charset && codepoint != next_line && charset_includes(charset->classes->print, (int32_t)codepoint);
}

/* The letter that follows a backslash for this character, or 0. */
static char escape_letter(uint32_t codepoint)
{
    if (codepoint >= '\a' && codepoint <= '\r')
        return "abtnvfr"[codepoint - '\a'];
    if (codepoint == '\033')
        return 'e';
    return codepoint == '"' || codepoint == '\\' ? (char)codepoint : 0;
}

static bool starts_interpolation(int encoding, const char *next, const char *end)
{
    int length = encoding_character_length(encoding, next, end);
    uint32_t codepoint = length < 0 ? 0 : encoding_decode(encoding, next, length);
    return codepoint == '{' || codepoint == '$' || codepoint == '@';
}

static void append_numeric_escape(value result, uint32_t code, bool unicode)
{
    char text[sizeof "\\x{FFFFFFFF}"];
    if (unicode)
        snprintf(text, sizeof text, code > 0xffff ? "\\u{%X}" : "\\u%04X", code);
    else
        snprintf(text, sizeof text, code > 0xff ? "\\x{%X}" : "\\x%02X", code);
    string_append_text(result, text);
}

static inline bool is_ordinary(char byte)
{
    return is_ascii_printable(byte) && byte != '"' && byte != '\\' && byte != '#';
}

/* Appends one character as a literal has it, and returns its length. `dumping` allows nothing but ASCII. */
static int append_character(value result, int encoding, const char *cursor, const char *end, bool dumping)
{
    int length = encoding_measure(encoding, cursor, end);
    if (length < 0) {
        length = encoding_step(encoding, cursor, end);
        for (int i = 0; i < length; i++)
            append_numeric_escape(result, (uint8_t)cursor[i], false);
        return length;
    }
    uint32_t code = encoding_decode(encoding, cursor, length);
    char letter = code == '#' && starts_interpolation(encoding, cursor + length, end) ? '#' : escape_letter(code);
    if (encoding_is_dummy(encoding) && !(letter && code < ' '))
        append_numeric_escape(result, code, false);
    else if (letter)
        string_append_bytes(result, (char[]){'\\', letter}, 2);
    else if (is_ascii_printable(code))
        string_append_bytes(result, &(char){(char)code}, 1);
    else if (!dumping && encoding == string_encoding(result) && encoding_is_printable(encoding, code))
        string_append_bytes(result, cursor, length);
    else
        append_numeric_escape(result, code, encoding_is_unicode(encoding) && (!dumping || code >= 0x80));
    return length;
}

static value quote(value string, int encoding, int result_encoding, bool dumping)
{
    string = long_loop_snapshot(string);
    value result = string_with_capacity(string_length(string) + 2, result_encoding);
    bool ascii_compatible = encoding_is_ascii_compatible(encoding);
    const char *end = string_end(string);
    string_append_bytes(result, "\"", 1);
    for (const char *cursor = string_bytes(string); cursor < end; long_loop_poll(string_length(string))) {
        const char *run = cursor;
        const char *run_limit = cursor + smaller_of(end - cursor, LONG_LOOP_PIECE);
        while (ascii_compatible && cursor < run_limit && is_ordinary(*cursor))
            cursor++;
        if (cursor > run)
            string_append_bytes(result, run, cursor - run);
        if (cursor < end)
            cursor += append_character(result, encoding, cursor, end, dumping);
    }
    string_append_bytes(result, "\"", 1);
    return result;
}

value string_inspect(value string)
{
    return quote(string, string_encoding(string), encoding_for_inspect(), false);
}

value string_escape_foreign(value string)
{
    int encoding = string_encoding(string);
    if (encoding == encoding_for_inspect() || string_code_range(string) == CODE_RANGE_ASCII)
        return string;
    value result = string_with_capacity(string_length(string), ENCODING_US_ASCII);
    const char *end = string_end(string);
    for (const char *cursor = string_bytes(string); cursor < end;) {
        int length = encoding_measure(encoding, cursor, end);
        uint32_t code = length < 0 ? 0 : encoding_decode(encoding, cursor, length);
        if (is_ascii_printable(code))
            string_append_codepoint(result, code);
        else
            length = append_character(result, encoding, cursor, end, true);
        cursor += length;
    }
    return result;
}

value string_dump(value string)
{
    int encoding = string_encoding(string);
    bool compatible = encoding_is_ascii_compatible(encoding);
    value result = quote(string, encoding == ENCODING_UTF_8 ? encoding : ENCODING_BINARY,
                         compatible ? encoding : ENCODING_BINARY, true);
    if (!compatible)
        string_append(result, message_format(".dup.force_encoding(\"%s\")", encoding_name(encoding)));
    return result;
}
