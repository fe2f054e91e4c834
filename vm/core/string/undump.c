/* String#undump. */
#include "vm/core/string/internal.h"

struct undumper {
    const char *cursor;
    const char *end;
    value result;
    bool has_unicode;
    bool has_bytes;
};

static _Noreturn void fail(const char *message)
{
    error_raise(error_runtime, "%s", message);
}

static _Noreturn void fail_format(void)
{
    fail("invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form");
}

static bool accept(struct undumper *undumper, const char *text)
{
    long length = (long)strlen(text);
    if (undumper->end - undumper->cursor < length || memcmp(undumper->cursor, text, length) != 0)
        return false;
    undumper->cursor += length;
    return true;
}

static uint32_t read_hexadecimal(struct undumper *undumper, int fewest, int most, const char *complaint)
{
    uint32_t number = 0;
    int count = 0;
    for (; count < most && undumper->cursor < undumper->end; count++, undumper->cursor++) {
        char digit = *undumper->cursor;
        if (!is_ascii_digit(digit) && (unsigned)((digit | 0x20) - 'a') >= 6)
            break;
        number = number * 16 + (is_ascii_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    if (count < fewest)
        fail(complaint);
    return number;
}

static void read_codepoint(struct undumper *undumper, int fewest, int most)
{
    uint32_t codepoint = read_hexadecimal(undumper, fewest, most, "invalid Unicode escape");
    if (codepoint > UNICODE_MAXIMUM)
        fail("invalid Unicode codepoint (too large)");
    if (is_surrogate(codepoint))
        fail("invalid Unicode codepoint");
    string_append_codepoint(undumper->result, codepoint);
}

static void read_unicode_escape(struct undumper *undumper)
{
    undumper->has_unicode = true;
    string_set_encoding(undumper->result, ENCODING_UTF_8);
    if (!accept(undumper, "{")) {
        read_codepoint(undumper, 4, 4);
        return;
    }
    while (!accept(undumper, "}")) {
        if (undumper->cursor == undumper->end)
            fail("unterminated Unicode escape");
        if (is_ascii_space(*undumper->cursor))
            undumper->cursor++;
        else
            read_codepoint(undumper, 1, 7);
    }
}

static void read_escape(struct undumper *undumper)
{
    static const char letters[] = "abtnvfre\\\"#";
    if (undumper->cursor == undumper->end)
        fail("invalid escape");
    char letter = *undumper->cursor++;
    const char *known = strchr(letters, letter);
    if (known) {
        string_append_bytes(undumper->result, &"\a\b\t\n\v\f\r\033\\\"#"[known - letters], 1);
    } else if (letter == 'u') {
        read_unicode_escape(undumper);
    } else if (letter == 'x') {
        char byte = (char)read_hexadecimal(undumper, 2, 2, "invalid hex escape");
        undumper->has_bytes |= byte & 0x80;
        string_append_bytes(undumper->result, &byte, 1);
    } else {
        string_append_bytes(undumper->result, undumper->cursor - 2, 2);
    }
    if (undumper->has_bytes && undumper->has_unicode)
        fail("hex escape and Unicode escape are mixed");
}

static void read_encoding(struct undumper *undumper)
{
    if (undumper->has_unicode)
        fail("dumped string contained Unicode escape but used force_encoding");
    accept(undumper, ".dup");
    if (!accept(undumper, ".force_encoding(\""))
        fail_format();
    const char *name = undumper->cursor;
    undumper->cursor = memchr(name, '"', undumper->end - name);
    if (!undumper->cursor)
        fail_format();
    int encoding = encoding_find(name, undumper->cursor - name);
    if (!accept(undumper, "\")") || undumper->cursor != undumper->end)
        fail_format();
    if (encoding < 0)
        fail("dumped string has unknown encoding name");
    string_set_encoding(undumper->result, encoding);
}

static value method_undump(value self, int argc, const value *argv)
{
    int encoding = string_encoding(self);
    if (!encoding_is_ascii_compatible(encoding))
        error_raise(error_encoding_compatibility, "ASCII incompatible encoding: %s", encoding_name(encoding));
    if (!string_is_ascii(self))
        fail("non-ASCII character detected");
    if (memchr(string_bytes(self), 0, string_length(self)))
        fail("string contains null byte");
    value result = string_with_capacity(string_length(self), encoding);
    struct undumper undumper = {.cursor = string_bytes(self), .end = string_end(self), .result = result};
    if (string_length(self) < 2 || !accept(&undumper, "\""))
        fail_format();
    while (!accept(&undumper, "\"")) {
        if (undumper.cursor == undumper.end)
            fail("unterminated dumped string");
        if (accept(&undumper, "\\"))
            read_escape(&undumper);
        else
            string_append_bytes(result, undumper.cursor++, 1);
    }
    if (undumper.cursor < undumper.end)
        read_encoding(&undumper);
    return result;
}

static const struct builtin methods[] = {
    {"undump", method_undump, 0, 0, 0},
    {0},
};

void string_undump_define(void)
{
    define_methods(class_string, methods);
}
