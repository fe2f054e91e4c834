/* Array#pack. */
#include "vm/core/pack/pack.h"

#include <endian.h>

enum {
    DEFAULT_LINE = 45,
    LONGEST_UU_LINE = 63,
    DEFAULT_QUOTED_LINE = 72,
    TYPICAL_OUTPUT = 32,
};

struct packer {
    value items;
    long index;
    value output;
    value pointees; /* Or nil. */
};

static value next_item(struct packer *packer)
{
    if (packer->index >= array_length(packer->items))
        error_raise(error_argument, "too few arguments");
    return array_at(packer->items, packer->index++);
}

/* Lengthens the output, and returns the new part. */
static char *extend(struct packer *packer, long count)
{
    long length = string_length(packer->output);
    string_reserve(packer->output, count);
    string_set_length(packer->output, length + count);
    return string_bytes(packer->output) + length;
}

static void pad(struct packer *packer, char byte, long count)
{
    memset(extend(packer, count), byte, count);
}

static uint64_t float_bits(value item, int size)
{
    if (!is_float(item) && !is_kind_of(item, class_numeric))
        error_raise(error_type, "can't convert %K into Float", item);
    union {
        double wide;
        float narrow;
        uint64_t wide_bits;
        uint32_t narrow_bits;
    } number = {.wide = convert_to_double(item)};
    if (size == sizeof(double))
        return number.wide_bits;
    number.narrow = (float)number.wide;
    return number.narrow_bits;
}

/* A whole word is one store, so there must be room for one. What is past the size stays outside the string. */
static inline void write_number(value output, const struct pack_directive *directive, uint64_t bits)
{
    bits = directive->is_big_endian ? htobe64(bits << (64 - 8 * directive->size)) : htole64(bits);
    memcpy(string_bytes(output) + string_length(output), &bits, sizeof bits);
    string_of(output)->length += directive->size;
    *string_end(output) = '\0';
}

static void pack_number(struct packer *packer, const struct pack_directive *directive, value item)
{
    uint64_t bits;
    if (directive->number == PACK_FLOAT)
        bits = float_bits(item, directive->size);
    else
        bits = is_fixnum(item) ? (uint64_t)fixnum_value(item) : integer_low_bits(convert_to_integer(item));
    string_reserve(packer->output, sizeof bits);
    write_number(packer->output, directive, bits);
}

/* Packs up to `count` items for as long as they are fixnums, which run no Ruby code. Returns how many it packed. */
static long pack_fixnums(struct packer *packer, const struct pack_directive *directive, long count)
{
    long available = array_length(packer->items) - packer->index;
    long packed = 0;
    count = count < available ? count : available;
    string_reserve(packer->output, count * directive->size + (long)sizeof(uint64_t));
    for (; packed < count && is_fixnum(array_items(packer->items)[packer->index]); packed++)
        write_number(packer->output, directive, (uint64_t)fixnum_value(array_items(packer->items)[packer->index++]));
    return packed;
}

/* Beyond Unicode too, as far as the original UTF-8 went. */
static void pack_utf8(struct packer *packer, value item)
{
    long codepoint = convert_to_long(convert_to_integer(item));
    if (codepoint < 0 || codepoint > INT32_MAX)
        error_raise(error_range, "pack(U): value out of range");
    int length = 1;
    while (codepoint >= (length == 1 ? 0x80 : 1L << (5 * length + 1)))
        length++;
    char *bytes = extend(packer, length);
    for (int i = length - 1; i > 0; i--, codepoint >>= 6)
        bytes[i] = (char)(0x80 | (codepoint & 0x3f));
    bytes[0] = (char)(length == 1 ? codepoint : (0xff00 >> length) | codepoint);
}

static void pack_ber(struct packer *packer, value item)
{
    value integer = convert_to_integer(item);
    if (integer_compare(integer, fixnum(0)) < 0)
        error_raise(error_argument, "can't compress negative numbers");
    value binary = integer_to_string(integer, 2);
    long bit_count = string_length(binary);
    long length = (bit_count + 6) / 7;
    char *bytes = memset(extend(packer, length), 0x80, length);
    bytes[length - 1] = 0;
    for (long bit = 0; bit < bit_count; bit++)
        bytes[length - 1 - bit / 7] |= (char)((string_bytes(binary)[bit_count - 1 - bit] & 1) << (bit % 7));
}

/* The pointer is to a copy that never moves, with a NUL after the text. */
static void pack_pointer(struct packer *packer, value item, long shortest)
{
    const char *pointer = NULL;
    if (!is_nil(item)) {
        value text = string_copy(convert_to_string(item));
        if (string_length(text) < shortest)
            error_raise(error_argument, "too short buffer for P(%ld for %ld)", string_length(text), shortest);
        string_append_bytes(text, "", 1);
        value pointee = string_intern(string_bytes(text), string_length(text), string_encoding(text));
        packer->pointees = is_nil(packer->pointees) ? array_new(1) : packer->pointees;
        array_push(packer->pointees, pointee);
        pointer = string_bytes(pointee);
    }
    string_append_bytes(packer->output, (char *)&pointer, sizeof pointer);
}

static void pack_each(struct packer *packer, const struct pack_directive *directive)
{
    long count = directive->has_star ? array_length(packer->items) - packer->index : directive->count;
    if (directive->number == PACK_SIGNED || directive->number == PACK_UNSIGNED)
        count -= pack_fixnums(packer, directive, count);
    for (; count > 0; count--) {
        value item = next_item(packer);
        if (directive->number)
            pack_number(packer, directive, item);
        else if (directive->letter == 'U')
            pack_utf8(packer, item);
        else if (directive->letter == 'w')
            pack_ber(packer, item);
        else
            pack_pointer(packer, item, 0);
    }
}

/* A copy where it is the output itself. */
static value text_from(const struct packer *packer, value item)
{
    value text = convert_to_string(item);
    return text == packer->output ? string_copy(text) : text;
}

static value next_optional_text(struct packer *packer)
{
    value item = next_item(packer);
    return is_nil(item) ? string_from_text("") : text_from(packer, item);
}

static void pack_text(struct packer *packer, const struct pack_directive *directive)
{
    value text = next_optional_text(packer);
    long width = directive->has_star ? string_length(text) + (directive->letter == 'Z') : directive->count;
    long length = string_length(text) < width ? string_length(text) : width;
    string_append_bytes(packer->output, string_bytes(text), length);
    if (width > length)
        pad(packer, directive->letter == 'A' ? ' ' : '\0', width - length);
}

static int digit_value(uint8_t byte, int bits)
{
    bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    return (bits == 4 && is_letter ? byte + 9 : byte) & ((1 << bits) - 1);
}

/* Bits and hexadecimal digits. CRuby pads a count beyond the text by one byte for every two digits, even of bits. */
static void pack_digits(struct packer *packer, const struct pack_directive *directive, int bits)
{
    value text = next_optional_text(packer);
    long wanted = directive->has_star ? string_length(text) : directive->count;
    long count = wanted < string_length(text) ? wanted : string_length(text);
    long per_byte = 8 / bits;
    long length = (count + per_byte - 1) / per_byte;
    bool is_high_first = directive->letter == 'B' || directive->letter == 'H';
    char *bytes = memset(extend(packer, length), 0, length);
    for (long i = 0; i < count; i++) {
        int shift = (int)(i * bits & 7);
        bytes[i * bits >> 3] |=
            (char)(digit_value(string_bytes(text)[i], bits) << (is_high_first ? 8 - bits - shift : shift));
    }
    long missing = wanted - count;
    pad(packer, '\0', bits == 1 ? missing - missing / 2 : wanted - wanted / 2 - length);
}

static void pack_transfer(struct packer *packer, const struct pack_directive *directive)
{
    value item = next_item(packer);
    value text = text_from(packer, directive->letter == 'M' ? value_to_s(item) : item);
    long line = directive->count < 3 ? DEFAULT_LINE : directive->count / 3 * 3;
    if (directive->letter == 'M')
        pack_encode_quoted(packer->output, text, directive->count > 1 ? directive->count : DEFAULT_QUOTED_LINE);
    else if (directive->letter == 'u')
        pack_encode_uu(packer->output, text, line < LONGEST_UU_LINE ? line : LONGEST_UU_LINE);
    else
        pack_encode_base64(packer->output, text, directive->count ? line : 0);
}

static void pack_move(struct packer *packer, const struct pack_directive *directive)
{
    long count = directive->has_star ? 0 : directive->count;
    long length = string_length(packer->output);
    long distance = directive->letter == 'x' ? count : directive->letter == 'X' ? -count : count - length;
    if (distance < -length)
        error_raise(error_argument, "X outside of string");
    if (distance > 0) {
        pad(packer, '\0', distance);
    } else {
        string_modify(packer->output);
        string_set_length(packer->output, length + distance);
    }
}

static void pack_directive(struct packer *packer, const struct pack_directive *directive)
{
    switch (directive->letter) {
    case 'a':
    case 'A':
    case 'Z':
        pack_text(packer, directive);
        break;
    case 'b':
    case 'B':
        pack_digits(packer, directive, 1);
        break;
    case 'h':
    case 'H':
        pack_digits(packer, directive, 4);
        break;
    case 'm':
    case 'M':
    case 'u':
        pack_transfer(packer, directive);
        break;
    case 'x':
    case 'X':
    case '@':
        pack_move(packer, directive);
        break;
    case 'P':
        pack_pointer(packer, next_item(packer), directive->count);
        break;
    default:
        pack_each(packer, directive);
    }
}

/* The result is text only if every directive writes text. */
static int encoding_after(int encoding, char letter)
{
    if (encoding == ENCODING_BINARY || letter == 'm' || letter == 'M' || letter == 'u')
        return encoding;
    return letter == 'U' ? ENCODING_UTF_8 : ENCODING_BINARY;
}

static value output_buffer(value keywords)
{
    value buffer = VALUE_NIL;
    if (!is_nil(keywords))
        keywords_extract(keywords, 1, (value[]){SYM("buffer")}, &buffer);
    if (is_undefined(buffer) || is_nil(buffer))
        return string_with_capacity(TYPICAL_OUTPUT, ENCODING_BINARY);
    if (!is_string(buffer))
        error_raise(error_type, "buffer must be String, not %T", buffer);
    string_modify(buffer);
    return buffer;
}

static value array_pack(value self, int argc, const value *argv)
{
    value keywords = keywords_take(&argc, argv);
    arguments_check_count(argc, 1, 1);
    struct pack_template template = pack_template_new(argv[0], "pack");
    struct packer packer = {.items = self, .output = output_buffer(keywords), .pointees = VALUE_NIL};
    struct pack_directive directive;
    int encoding = ENCODING_US_ASCII;
    while (pack_template_next(&template, &directive)) {
        encoding = encoding_after(encoding, directive.letter);
        pack_directive(&packer, &directive);
    }
    string_set_encoding(packer.output, encoding == ENCODING_BINARY ? string_encoding(packer.output) : encoding);
    if (!is_nil(packer.pointees))
        field_set(packer.output, PACK_POINTEES, packer.pointees);
    return packer.output;
}

void pack_initialize(void)
{
    define_methods(class_array, (const struct builtin[]){{"pack", array_pack, 1, 2, 0}, {0}});
    unpack_define();
}
