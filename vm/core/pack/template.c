/* Reads the directives of a template. */
#include <endian.h>

#include "vm/core/pack/pack.h"
#include "vm/core/string/string.h"

enum byte_order {
    NATIVE,
    LITTLE,
    BIG,
};

struct directive_kind {
    bool is_known;
    uint8_t number;
    uint8_t size;
    uint8_t native_size; /* With "_" or "!". Only these take modifiers. */
    uint8_t order;
};

#define SIGNED_AND_UNSIGNED(signed_letter, unsigned_letter, size, native_size) \
    [signed_letter] = {true, PACK_SIGNED, size, native_size, NATIVE}, [unsigned_letter] = {true, PACK_UNSIGNED, size, \
                                                                                           native_size, NATIVE}
#define OTHER(letter) [letter] = {.is_known = true}

static const struct directive_kind kinds[256] = {
    SIGNED_AND_UNSIGNED('c', 'C', 1, 0),
    SIGNED_AND_UNSIGNED('s', 'S', 2, sizeof(short)),
    SIGNED_AND_UNSIGNED('i', 'I', sizeof(int), sizeof(int)),
    SIGNED_AND_UNSIGNED('l', 'L', 4, sizeof(long)),
    SIGNED_AND_UNSIGNED('q', 'Q', 8, sizeof(long long)),
    SIGNED_AND_UNSIGNED('j', 'J', sizeof(intptr_t), sizeof(intptr_t)),
    ['n'] = {true, PACK_UNSIGNED, 2, 0, BIG},
    ['N'] = {true, PACK_UNSIGNED, 4, 0, BIG},
    ['v'] = {true, PACK_UNSIGNED, 2, 0, LITTLE},
    ['V'] = {true, PACK_UNSIGNED, 4, 0, LITTLE},
    ['f'] = {true, PACK_FLOAT, 4, 0, NATIVE},
    ['F'] = {true, PACK_FLOAT, 4, 0, NATIVE},
    ['d'] = {true, PACK_FLOAT, 8, 0, NATIVE},
    ['D'] = {true, PACK_FLOAT, 8, 0, NATIVE},
    ['e'] = {true, PACK_FLOAT, 4, 0, LITTLE},
    ['E'] = {true, PACK_FLOAT, 8, 0, LITTLE},
    ['g'] = {true, PACK_FLOAT, 4, 0, BIG},
    ['G'] = {true, PACK_FLOAT, 8, 0, BIG},
    OTHER('a'),
    OTHER('A'),
    OTHER('Z'),
    OTHER('b'),
    OTHER('B'),
    OTHER('h'),
    OTHER('H'),
    OTHER('U'),
    OTHER('w'),
    OTHER('m'),
    OTHER('M'),
    OTHER('u'),
    OTHER('p'),
    OTHER('P'),
    OTHER('x'),
    OTHER('X'),
    OTHER('@'),
};

struct pack_template pack_template_new(value text, const char *operation)
{
    text = string_frozen(string_argument(text));
    string_require_ascii_compatible(text);
    return (struct pack_template){text, 0, operation};
}

/* -1 at the end. */
static int peek(const struct pack_template *template)
{
    return template->offset < string_length(template->text) ? (uint8_t)string_bytes(template->text)[template->offset]
                                                            : -1;
}

static void skip_blanks_and_comments(struct pack_template *template)
{
    bool in_comment = false;
    for (int byte; (byte = peek(template)) >= 0; template->offset++) {
        in_comment = byte == '#' || (in_comment && byte != '\n');
        if (!in_comment && byte != ' ' && (byte < '\t' || byte > '\r'))
            return;
    }
}

static value printable(const char *bytes, long length)
{
    value text = string_from_text("");
    for (long i = 0; i < length; i++) {
        uint8_t byte = bytes[i];
        string_append(text, message_format(byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte));
    }
    return text;
}

static _Noreturn void raise_unknown(const struct pack_template *template, char letter)
{
    if (letter == '%')
        error_raise(error_argument, "%% is not supported");
    error_raise(error_argument, "unknown %s directive '%V' in '%V'", template->operation, printable(&letter, 1),
                printable(string_bytes(template->text), string_length(template->text)));
}

static void read_modifiers(struct pack_template *template, const struct directive_kind *kind,
                           struct pack_directive *directive)
{
    bool has_order = false;
    for (int byte; (byte = peek(template)) == '_' || byte == '!' || byte == '<' || byte == '>'; template->offset++) {
        if (!kind->native_size)
            error_raise(error_argument, "'%c' allowed only after types sSiIlLqQjJ", byte);
        if (byte == '_' || byte == '!') {
            directive->size = kind->native_size;
            continue;
        }
        if (has_order)
            error_raise(error_range, "Can't use both '<' and '>'");
        has_order = true;
        directive->is_big_endian = byte == '>';
    }
}

static void read_count(struct pack_template *template, struct pack_directive *directive)
{
    directive->has_star = peek(template) == '*';
    template->offset += directive->has_star;
    directive->has_count = !directive->has_star && peek(template) >= '0' && peek(template) <= '9';
    directive->count = !directive->has_count;
    for (; directive->has_count && peek(template) >= '0' && peek(template) <= '9'; template->offset++) {
        if (__builtin_mul_overflow(directive->count, 10, &directive->count) ||
            __builtin_add_overflow(directive->count, peek(template) - '0', &directive->count))
            error_raise(error_range, "pack length too big");
    }
}

bool pack_template_next(struct pack_template *template, struct pack_directive *directive)
{
    int letter = peek(template);
    if (letter >= 0 && !kinds[letter].is_known) {
        skip_blanks_and_comments(template);
        letter = peek(template);
    }
    if (letter < 0)
        return false;
    template->offset++;
    const struct directive_kind *kind = &kinds[letter];
    *directive = (struct pack_directive){
        .letter = (char)letter,
        .count = 1,
        .number = kind->number,
        .size = kind->size,
        .is_big_endian = kind->order == BIG || (kind->order == NATIVE && BYTE_ORDER == BIG_ENDIAN),
    };
    if (peek(template) >= 0 && !kinds[peek(template)].is_known) {
        read_modifiers(template, kind, directive);
        read_count(template, directive);
    }
    if (!kind->is_known)
        raise_unknown(template, directive->letter);
    return true;
}
