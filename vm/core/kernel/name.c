/* Which names are valid for variables and constants. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/kernel/internal.h"
#include "vm/core/unicode/unicode.h"

/* Prime, because all symbols have the same low bits. */
enum {
    REMEMBERED_NAMES = 251
};

static bool is_identifier_byte(unsigned char byte)
{
    return byte >= 0x80 || byte == '_' || is_ascii_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static bool is_identifier(const char *bytes, const char *end, int encoding)
{
    if (bytes == end || is_ascii_digit(*bytes))
        return false;
    while (bytes < end) {
        if (!is_identifier_byte(*bytes))
            return false;
        int length = (unsigned char)*bytes < 0x80 ? 1 : encoding_character_length(encoding, bytes, end);
        if (length < 0)
            return false;
        bytes += length;
    }
    return true;
}

static bool starts_in_upper_case(const char *bytes, const char *end, int encoding)
{
    if ((unsigned char)*bytes < 0x80)
        return *bytes >= 'A' && *bytes <= 'Z';
    if (encoding == ENCODING_BINARY)
        return false;
    value first = string_new(bytes, encoding_character_length(encoding, bytes, end), encoding);
    if (encoding != ENCODING_UTF_8)
        first = string_transcode(first, ENCODING_UTF_8);
    uint32_t codepoint = encoding_decode(ENCODING_UTF_8, string_bytes(first), (int)string_length(first));
    return unicode_is_capital(codepoint);
}

enum name_kind name_classify_bytes(const char *bytes, long length, int encoding)
{
    const char *end = bytes + length;
    int signs = 0;
    while (signs < 2 && signs < length && bytes[signs] == '@')
        signs++;
    if (!encoding_is_ascii_compatible(encoding) || !is_identifier(bytes + signs, end, encoding))
        return NAME_OTHER;
    if (signs > 0)
        return signs == 1 ? NAME_FIELD : NAME_CLASS_VARIABLE;
    return starts_in_upper_case(bytes, end, encoding) ? NAME_CONSTANT : NAME_LOCAL;
}

enum name_kind name_classify(value symbol)
{
    return name_classify_bytes(symbol_text(symbol), (long)symbol_length(symbol), symbol_encoding(symbol));
}

/* Reflection asks about the same few names again and again. A dynamic symbol may die, and another take its place. */
static enum name_kind classify_remembering(value symbol)
{
    static struct {
        value symbol;
        enum name_kind kind;
    } known[REMEMBERED_NAMES];
    size_t slot = symbol % REMEMBERED_NAMES;
    if (known[slot].symbol != symbol) {
        known[slot].kind = name_classify(symbol);
        known[slot].symbol = symbol_is_dynamic(symbol) ? 0 : symbol;
    }
    return known[slot].kind;
}

value name_require(value receiver, value name, enum name_kind kind)
{
    value symbol = is_symbol(name) ? name : convert_to_symbol(name);
    if (LIKELY(classify_remembering(symbol) == kind))
        return symbol;
    value given = is_string(name) ? name : symbol;
    switch (kind) {
    case NAME_FIELD:
        error_raise_name(error_name, receiver, given, "'%V' is not allowed as an instance variable name", symbol);
    case NAME_CLASS_VARIABLE:
        error_raise_name(error_name, receiver, given, "'%V' is not allowed as a class variable name", symbol);
    case NAME_CONSTANT:
        error_raise_name(error_name, receiver, symbol, "wrong constant name %V", symbol);
    default:
        error_raise_name(error_name, receiver, given, "'%V' is not allowed as a local variable name", symbol);
    }
}
