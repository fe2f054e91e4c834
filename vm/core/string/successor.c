/* String#succ and #upto. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/numeric/numeric.h"
#include "vm/core/string/internal.h"
#include "vm/core/unicode/unicode.h"

enum character_class {
    CLASS_OTHER,
    CLASS_DIGIT,
    CLASS_LETTER,
};

/* The result of stepping one character on. When it wraps, `carry` is what to put before the leftmost wrapped one. */
struct step {
    bool possible;
    bool wrapped;
    uint32_t code;
    uint32_t carry;
};

static enum character_class class_of_code(int encoding, uint32_t code)
{
    if (code < 0x80)
        return is_ascii_digit(code) ? CLASS_DIGIT : is_ascii_letter(code) ? CLASS_LETTER : CLASS_OTHER;
    if (encoding_is_unicode(encoding))
        return unicode_is_alphabetic(code) ? CLASS_LETTER : unicode_is_digit(code) ? CLASS_DIGIT : CLASS_OTHER;
    const struct charset *charset = encoding_charset(encoding);
    return charset && charset_includes(charset->classes->alpha, (int32_t)code) ? CLASS_LETTER : CLASS_OTHER;
}

static bool has_length(int encoding, uint32_t code, int length)
{
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    return encoding_encode(encoding, code, bytes) == length;
}

/* Letters and digits wrap within their run of neighbours, and may step over a gap of one. */
static struct step step_alphanumeric(int encoding, uint32_t code, int length)
{
    enum character_class class = class_of_code(encoding, code);
    if (class == CLASS_OTHER)
        return (struct step){0};
    for (uint32_t next = code + 1; next <= code + 2; next++) {
        if (class_of_code(encoding, next) == class && has_length(encoding, next, length))
            return (struct step){.possible = true, .code = next};
    }
    uint32_t first = code;
    while (class_of_code(encoding, first - 1) == class && has_length(encoding, first - 1, length))
        first--;
    return (struct step){first != code, true, first, class == CLASS_DIGIT ? first + 1 : first};
}

/* Anything else goes to the next character of the same length. No encoding has a longer gap than this between two. */
enum {
    WIDEST_GAP = 0x10000
};

static struct step step_any(int encoding, uint32_t code, int length)
{
    uint32_t limit = length == 1 ? 0xff : code + WIDEST_GAP;
    for (uint32_t next = code + 1; next <= limit && next > code; next++) {
        if (has_length(encoding, next, length))
            return (struct step){.possible = true, .code = next};
    }
    for (uint32_t first = 0; first <= UNICODE_MAXIMUM; first++) {
        if (has_length(encoding, first, length))
            return (struct step){true, true, first, 1};
    }
    return (struct step){0};
}

/* Steps from the right until a character does not wrap. Returns whether any character could be stepped. */
static bool step_string(value string, value result, bool alphanumeric)
{
    int encoding = string_encoding(string);
    const char *bytes = string_bytes(string);
    long carry_offset = -1;
    uint32_t carry = 0;
    bool after_gap = false;
    for (long offset = string_length(string); offset > 0;) {
        offset = string_previous_offset(string, offset);
        uint8_t byte = bytes[offset];
        /* "a-9" becomes "a-10": a carry does not cross a gap from digits to letters, or back. */
        if (alphanumeric && after_gap && carry_offset >= 0 &&
            (is_ascii_digit(carry) ? is_ascii_letter(byte) : is_ascii_letter(carry) && is_ascii_digit(byte)))
            break;
        int length = encoding_measure(encoding, bytes + offset, string_end(string));
        if (length < 0)
            continue;
        uint32_t code = encoding_decode(encoding, bytes + offset, length);
        struct step step = alphanumeric ? step_alphanumeric(encoding, code, length) : step_any(encoding, code, length);
        after_gap = !step.possible;
        if (!step.possible)
            continue;
        encoding_encode(encoding, step.code, string_bytes(result) + offset);
        if (!step.wrapped)
            return true;
        carry_offset = offset;
        carry = step.carry;
    }
    if (carry_offset < 0 && alphanumeric)
        return false;
    value inserted = string_with_capacity(0, encoding);
    string_append_codepoint(inserted, carry_offset < 0 ? 1 : carry);
    string_splice(result, carry_offset < 0 ? 0 : carry_offset, 0, inserted);
    return true;
}

value string_successor(value string)
{
    value result = string_new(string_bytes(string), string_length(string), string_encoding(string));
    if (string_length(string) > 0 && !step_string(string, result, true))
        step_string(string, result, false);
    return result;
}

static value method_succ(value self, int argc, const value *argv)
{
    return string_successor(self);
}

static value method_succ_bang(value self, int argc, const value *argv)
{
    return string_take_if_changed(self, string_successor(self));
}

/* upto */

static bool is_plain_number(value string)
{
    const char *bytes = string_bytes(string);
    long length = string_length(string);
    for (long i = 0; i < length; i++) {
        if (!is_ascii_digit(bytes[i]))
            return false;
    }
    return length == 1 || (length > 1 && bytes[0] != '0');
}

static void upto_by_number(value first, value last, bool exclusive, int encoding)
{
    value limit = integer_parse(string_bytes(last), string_length(last), 10, false);
    value number = integer_parse(string_bytes(first), string_length(first), 10, false);
    for (; integer_compare(number, limit) < !exclusive; number = integer_add(number, fixnum(1))) {
        value text = integer_to_string(number, 10);
        string_set_encoding(text, encoding);
        yield_value(text);
    }
}

static void upto_by_successor(value first, value last, bool exclusive)
{
    int order = string_compare(first, last);
    if (order > 0 || (exclusive && order == 0))
        return;
    value after_last = CALL(last, "succ");
    for (value current = string_copy(first); !values_equal(current, after_last);) {
        bool is_last = !exclusive && string_equal(current, last);
        value next = is_last ? VALUE_NIL : CALL(current, "succ");
        yield_value(current);
        if (is_last)
            return;
        current = string_argument(next);
        if ((exclusive && string_equal(current, last)) || string_length(current) > string_length(last) ||
            string_length(current) == 0)
            return;
    }
}

static value method_upto(value self, int argc, const value *argv)
{
    if (!block_given())
        return enumerator_for_current_method(self, argc, argv, NULL);
    value last = string_argument(argv[0]);
    bool exclusive = argc > 1 && is_truthy(argv[1]);
    int encoding = encoding_require_compatible(self, last);
    bool ascii = string_is_ascii(self) && string_is_ascii(last);
    if (ascii && string_length(self) == 1 && string_length(last) == 1) {
        int limit = *string_bytes(last) + !exclusive;
        for (int code = *string_bytes(self); code < limit; code++)
            yield_value(string_new(&(char){(char)code}, 1, encoding));
    } else if (ascii && is_plain_number(self) && is_plain_number(last)) {
        upto_by_number(self, last, exclusive, encoding);
    } else {
        upto_by_successor(self, last, exclusive);
    }
    return self;
}

static const struct builtin methods[] = {
    {"succ", method_succ, 0, 0, BUILTIN_LEAF},
    {"next", method_succ, 0, 0, BUILTIN_LEAF},
    {"succ!", method_succ_bang, 0, 0, 0},
    {"next!", method_succ_bang, 0, 0, 0},
    {"upto", method_upto, 1, 2, 0},
    {0},
};

void string_successor_define(void)
{
    define_methods(class_string, methods);
}
