/* A regexp as text, and text as a regexp: Regexp#inspect, #to_s and Regexp.escape. */
#include <stdio.h>

#include "vm/core/encoding/encoding.h"
#include "vm/core/regexp/internal.h"
#include "vm/core/regexp/syntax/pattern.h"

static const struct {
    char letter;
    int option;
} option_letters[] = {{'m', REGEXP_MULTILINE}, {'i', REGEXP_IGNORE_CASE}, {'x', REGEXP_EXTENDED}};

int regexp_option_of_letter(char letter)
{
    for (size_t i = 0; i < COUNT_OF(option_letters); i++) {
        if (option_letters[i].letter == letter)
            return option_letters[i].option;
    }
    return 0;
}

static void append_option_letters(value text, int options)
{
    for (size_t i = 0; i < COUNT_OF(option_letters); i++) {
        if (options & option_letters[i].option)
            string_append_bytes(text, &option_letters[i].letter, 1);
    }
}

static int character_length(value string, long offset)
{
    const char *bytes = string_bytes(string);
    if (!(bytes[offset] & 0x80) && string_encoding(string) <= ENCODING_US_ASCII)
        return 1;
    return encoding_character_length(string_encoding(string), bytes + offset, bytes + string_length(string));
}

/* Escapes slashes and what cannot be printed. Characters outside ASCII are kept only if `text` has their encoding. */
static void append_source(value text, value source)
{
    bool keeps_wide = string_encoding(source) == string_encoding(text) && string_encoding(source) != ENCODING_BINARY;
    bool is_escaped = false;
    for (long offset = 0; offset < string_length(source);) {
        const char *at = string_bytes(source) + offset;
        int length = character_length(source, offset);
        uint32_t character = length > 0 ? encoding_decode(string_encoding(source), at, length) : (uint8_t)*at;
        bool is_plain = (character >= ' ' && character <= '~') || (character >= '\t' && character <= '\r');
        if (character == '/' && !is_escaped)
            string_append_text(text, "\\");
        if (length > 0 && (is_plain || (character >= 0x80 ? keeps_wide : is_escaped))) {
            string_append_bytes(text, at, length);
        } else {
            char code[sizeof "\\x{FFFFFFFF}"];
            const char *format = string_encoding(source) == ENCODING_UTF_8 ? "\\u{%X}" : "\\x{%X}";
            snprintf(code, sizeof code, length > 1 ? format : "\\x%02X", character);
            string_append_text(text, code);
        }
        is_escaped = !is_escaped && character == '\\';
        offset += length > 0 ? length : 1;
    }
}

static value readable(value source)
{
    bool is_wide = !encoding_is_ascii_compatible(string_encoding(source));
    if (is_wide && string_code_range(source) != CODE_RANGE_BROKEN && !encoding_is_dummy(string_encoding(source)))
        return string_transcode(source, ENCODING_UTF_8);
    return is_wide ? string_new(string_bytes(source), string_length(source), ENCODING_BINARY) : source;
}

value regexp_describe(value source, int options)
{
    source = readable(source);
    int encoding = string_encoding(source);
    bool is_foreign = encoding > ENCODING_US_ASCII && encoding != encoding_default_external();
    value text = string_new("/", 1, is_foreign ? ENCODING_US_ASCII : encoding);
    append_source(text, source);
    string_append_text(text, "/");
    append_option_letters(text, options);
    string_append_text(text, options & REGEXP_NO_ENCODING ? "n" : "");
    return text;
}

static bool parses(value source, int options)
{
    unsigned pattern_options;
    value input = regexp_parser_input(source, options, &pattern_options);
    struct pattern pattern;
    bool is_valid = pattern_parse(&pattern, string_bytes(input), string_length(input), pattern_options,
                                  encoding_charset(string_encoding(source)));
    pattern_release(&pattern);
    return is_valid;
}

/* Folds a group of options around the whole source into `*options`, so that nesting does not pile them up. */
static value without_option_group(value source, int *options)
{
    const char *at = string_bytes(source);
    const char *end = at + string_length(source);
    int inner = *options;
    while (end - at >= 4 && at[0] == '(' && at[1] == '?') {
        for (at += 2; at < end && regexp_option_of_letter(*at); at++)
            inner |= regexp_option_of_letter(*at);
        if (end - at > 1 && *at == '-') {
            for (at++; at < end && regexp_option_of_letter(*at); at++)
                inner &= ~regexp_option_of_letter(*at);
        }
        if (at == end || (*at != ')' && (*at != ':' || end[-1] != ')')))
            return source;
        if (*at++ == ')')
            continue;
        value body = string_new(at, end - at - 1, string_encoding(source));
        if (!parses(body, inner))
            return source;
        *options = inner;
        return body;
    }
    *options = inner;
    return at == string_bytes(source) ? source : string_new(at, end - at, string_encoding(source));
}

value regexp_to_s(value object)
{
    const struct regexp *regexp = regexp_get(object);
    int options = regexp->options;
    value source = without_option_group(readable(regexp->source), &options);
    value text = string_new("(?", 2, string_encoding(source));
    append_option_letters(text, options);
    if (~options & (REGEXP_MULTILINE | REGEXP_IGNORE_CASE | REGEXP_EXTENDED))
        string_append_text(text, "-");
    append_option_letters(text, ~options);
    string_append_text(text, ":");
    append_source(text, source);
    string_append_text(text, ")");
    return string_encoding(text) == regexp->encoding ? text : string_transcode(text, regexp->encoding);
}

value regexp_quote(value string)
{
    static const char escapes[128] = {
        ['['] = '[', [']'] = ']',  ['{'] = '{',  ['}'] = '}',  ['('] = '(',  [')'] = ')',  ['|'] = '|', ['-'] = '-',
        ['*'] = '*', ['.'] = '.',  ['?'] = '?',  ['+'] = '+',  ['^'] = '^',  ['$'] = '$',  ['#'] = '#', ['\\'] = '\\',
        [' '] = ' ', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\f'] = 'f', ['\v'] = 'v',
    };
    int encoding = string_encoding(string);
    bool is_ascii = string_code_range(string) == CODE_RANGE_ASCII;
    value result = string_with_capacity(string_length(string), is_ascii ? ENCODING_US_ASCII : encoding);
    long copied = 0;
    for (long offset = 0; offset < string_length(string);) {
        const char *at = string_bytes(string) + offset;
        int length = is_ascii ? 1 : character_length(string, offset);
        uint32_t character = length > 1 ? encoding_decode(encoding, at, length) : (uint8_t)*at;
        if (length > 0 && character < 0x80 && escapes[character]) {
            string_append_bytes(result, string_bytes(string) + copied, offset - copied);
            string_append_codepoint(result, '\\');
            string_append_codepoint(result, escapes[character]);
            copied = offset + length;
        }
        offset += length > 0 ? length : 1;
    }
    string_append_bytes(result, string_bytes(string) + copied, string_length(string) - copied);
    return result;
}
