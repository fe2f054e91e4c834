/* The native halves of cgi/escape and erb/escape. Text that is not ASCII-compatible is left to the Ruby halves. */
#include "vm/core/load/load.h"
#include "vm/core/runtime.h"

/* What an entity adds to the length of its character. */
static const uint8_t html_growth[256] = {['\''] = 4, ['&'] = 4, ['"'] = 5, ['<'] = 3, ['>'] = 3};
static const char html_entities['>' + 1][sizeof(uint64_t)] = {
    ['\''] = "&#39;", ['&'] = "&amp;", ['"'] = "&quot;", ['<'] = "&lt;", ['>'] = "&gt;",
};

typedef uint8_t byte_lanes __attribute__((vector_size(16)));

/* The sum of html_growth over a block. Multiplying sums a word's bytes into its top one. */
static inline long growth_of_block(const uint8_t *bytes)
{
    byte_lanes block;
    uint64_t halves[2];
    memcpy(&block, bytes, sizeof block);
    /* Of each pair, "&" and "'", and "<" and ">", one has a bit that the other lacks. */
    block = (byte_lanes)((((block | 1) == '\'') & 4) | (((block | 2) == '>') & 3) | ((block == '"') & 5));
    memcpy(halves, &block, sizeof halves);
    return (long)((halves[0] + halves[1]) * UINT64_C(0x0101010101010101) >> 56);
}

static long growth_of(const uint8_t *bytes, const uint8_t *end)
{
    long growth = 0;
    for (; end - bytes >= (long)sizeof(byte_lanes); bytes += sizeof(byte_lanes))
        growth += growth_of_block(bytes);
    for (; bytes < end; bytes++)
        growth += html_growth[*bytes];
    return growth;
}

/* Writes up to the last entity, and then copies the rest. Each entity is written as one word, so it needs slack. */
static void write_escaped(char *output, const uint8_t *bytes, const uint8_t *end, long growth)
{
    while (growth > 0) {
        for (; end - bytes >= (long)sizeof(byte_lanes) && growth_of_block(bytes) == 0; bytes += sizeof(byte_lanes))
            output = mempcpy(output, bytes, sizeof(byte_lanes));
        while (!html_growth[*bytes])
            *output++ = (char)*bytes++;
        memcpy(output, html_entities[*bytes], sizeof *html_entities);
        output += 1 + html_growth[*bytes];
        growth -= html_growth[*bytes++];
    }
    memcpy(output, bytes, end - bytes);
}

/* The string itself if nothing in it needs escaping. */
static value escape_html(value string)
{
    const uint8_t *bytes = (const uint8_t *)string_bytes(string);
    long length = string_length(string);
    long growth = growth_of(bytes, bytes + length);
    if (growth == 0)
        return string;
    value result = string_with_capacity(length + growth + (long)sizeof *html_entities, string_encoding(string));
    write_escaped(string_bytes(result), bytes, bytes + length, growth);
    string_set_length(result, length + growth);
    string_set_code_range(result, string_known_code_range(string));
    return result;
}

static int hexadecimal_value(char digit)
{
    if (is_ascii_digit(digit))
        return digit - '0';
    return (unsigned)((digit | 0x20) - 'a') < 6 ? (digit | 0x20) - 'a' + 10 : -1;
}

/* `cursor` follows an "&#". Returns the end of the reference, or NULL if there is none below `limit`. */
static const char *read_numeric_reference(const char *cursor, const char *end, uint32_t limit, uint32_t *codepoint)
{
    int base = cursor < end && (*cursor | 0x20) == 'x' ? 16 : 10;
    const char *digits = cursor += base == 16;
    *codepoint = 0;
    for (; cursor < end && *cursor != ';'; cursor++) {
        int digit = hexadecimal_value(*cursor);
        *codepoint = *codepoint * base + digit;
        if (digit < 0 || digit >= base || *codepoint >= limit)
            return NULL;
    }
    return cursor < end && cursor > digits ? cursor + 1 : NULL;
}

/* `cursor` follows an "&". */
static const char *read_reference(const char *cursor, const char *end, int encoding, uint32_t *codepoint)
{
    static const char *const names[] = {"&amp;", "<lt;", ">gt;", "\"quot;", "'apos;"};
    if (cursor < end && *cursor == '#') {
        uint32_t limit = encoding == ENCODING_UTF_8 ? UNICODE_MAXIMUM : encoding == ENCODING_ISO_8859_1 ? 0x100 : 0x80;
        return read_numeric_reference(cursor + 1, end, limit, codepoint);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        long length = (long)strlen(names[i] + 1);
        *codepoint = names[i][0];
        if (end - cursor >= length && memcmp(cursor, names[i] + 1, length) == 0)
            return cursor + length;
    }
    return NULL;
}

static value unescape_html(value string)
{
    int encoding = string_encoding(string);
    value result = string_with_capacity(string_length(string), encoding);
    const char *copied = string_bytes(string);
    const char *end = string_end(string);
    for (const char *cursor = copied; (cursor = memchr(cursor, '&', end - cursor)); cursor++) {
        uint32_t codepoint;
        const char *after = read_reference(cursor + 1, end, encoding, &codepoint);
        if (!after || is_surrogate(codepoint))
            continue;
        string_append_bytes(result, copied, cursor - copied);
        string_append_codepoint(result, codepoint);
        copied = after;
    }
    string_append_bytes(result, copied, end - copied);
    return result;
}

static inline bool is_unreserved(uint8_t byte)
{
    return is_ascii_letter(byte) || is_ascii_digit(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~';
}

/* In a form a space is a "+". */
static value escape_url(value string, bool form)
{
    const uint8_t *bytes = (const uint8_t *)string_bytes(string);
    long length = string_length(string);
    long reserved = 0;
    for (long i = 0; i < length; i++)
        reserved += !is_unreserved(bytes[i]);
    value result = string_with_capacity(length + 2 * reserved, string_encoding(string));
    char *output = string_bytes(result);
    for (long i = 0; i < length; i++) {
        uint8_t byte = bytes[i];
        if (is_unreserved(byte)) {
            *output++ = (char)byte;
        } else if (form && byte == ' ') {
            *output++ = '+';
        } else {
            *output++ = '%';
            *output++ = "0123456789ABCDEF"[byte >> 4];
            *output++ = "0123456789ABCDEF"[byte & 0xf];
        }
    }
    string_set_length(result, output - string_bytes(result));
    return result;
}

static value unescape_url(value string, int encoding, bool form)
{
    value result = string_with_capacity(string_length(string), encoding);
    char *output = string_bytes(result);
    const char *end = string_end(string);
    for (const char *cursor = string_bytes(string); cursor < end; cursor++) {
        if (*cursor == '%' && end - cursor > 2 && hexadecimal_value(cursor[1]) >= 0 &&
            hexadecimal_value(cursor[2]) >= 0) {
            *output++ = (char)(hexadecimal_value(cursor[1]) * 16 + hexadecimal_value(cursor[2]));
            cursor += 2;
        } else {
            *output++ = form && *cursor == '+' ? ' ' : *cursor;
        }
    }
    string_set_length(result, output - string_bytes(result));
    if (string_is_broken(result))
        string_set_encoding(result, string_encoding(string));
    return result;
}

/* cgi/escape */

static bool is_ascii_compatible(value string)
{
    return encoding_is_ascii_compatible(string_encoding(string));
}

static value cgi_escape_html(value self, int argc, const value *argv)
{
    value string = string_argument(argv[0]);
    if (!is_ascii_compatible(string))
        return call_super(ARGUMENTS(string));
    value result = escape_html(string);
    return result == string ? string_copy(string) : result;
}

static value cgi_unescape_html(value self, int argc, const value *argv)
{
    value string = string_argument(argv[0]);
    return is_ascii_compatible(string) ? unescape_html(string) : call_super(ARGUMENTS(string));
}

static value cgi_escape(value self, int argc, const value *argv)
{
    value string = string_argument(argv[0]);
    return is_ascii_compatible(string) ? escape_url(string, true) : call_super(ARGUMENTS(string));
}

static value cgi_escape_uri_component(value self, int argc, const value *argv)
{
    value string = string_argument(argv[0]);
    return is_ascii_compatible(string) ? escape_url(string, false) : call_super(ARGUMENTS(string));
}

static value module_cgi_escape;

static value unescape_by_arguments(int argc, const value *argv, bool form)
{
    value encoding = argc > 1 ? argv[1] : class_variable_get(module_cgi_escape, SYM("@@accept_charset"));
    int index = encoding_from_value(encoding);
    value string = string_argument(argv[0]);
    return is_ascii_compatible(string) ? unescape_url(string, index, form)
                                       : call_super(forwarded_arguments(argc, argv));
}

static value cgi_unescape(value self, int argc, const value *argv)
{
    return unescape_by_arguments(argc, argv, true);
}

static value cgi_unescape_uri_component(value self, int argc, const value *argv)
{
    return unescape_by_arguments(argc, argv, false);
}

static const struct builtin cgi_methods[] = {
    {"escapeHTML", cgi_escape_html, 1, 1, BUILTIN_LEAF},
    {"unescapeHTML", cgi_unescape_html, 1, 1, 0},
    {"escape", cgi_escape, 1, 1, 0},
    {"unescape", cgi_unescape, 1, 2, 0},
    {"escapeURIComponent", cgi_escape_uri_component, 1, 1, 0},
    {"escape_uri_component", cgi_escape_uri_component, 1, 1, 0},
    {"unescapeURIComponent", cgi_unescape_uri_component, 1, 2, 0},
    {"unescape_uri_component", cgi_unescape_uri_component, 1, 2, 0},
    {0},
};

void cgi_escape_initialize(void)
{
    value cgi = class_define(class_object, "CGI", class_object);
    value native = module_define(cgi, "EscapeExt");
    define_methods(native, cgi_methods);
    module_cgi_escape = module_define(cgi, "Escape");
    module_prepend(module_cgi_escape, native);
    module_include(singleton_class_of(cgi), native);
}

/* erb/escape */

static value erb_html_escape(value self, int argc, const value *argv)
{
    value string = is_string(argv[0]) ? argv[0] : convert_to_class(argv[0], class_string, SYM("to_s"));
    if (is_ascii_compatible(string))
        return escape_html(string);
    feature_require(string_from_text("cgi/escape"));
    return CALL(constant_get(class_object, SYM("CGI"), CONSTANT_OWN), "escapeHTML", string);
}

static const struct builtin erb_functions[] = {
    {"html_escape", erb_html_escape, 1, 1, BUILTIN_LEAF},
    {0},
};

void erb_escape_initialize(void)
{
    define_module_functions(module_define(class_define(class_object, "ERB", class_object), "Escape"), erb_functions);
}
