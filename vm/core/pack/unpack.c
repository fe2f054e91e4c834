/* String#unpack and #unpack1. */
#include "vm/core/pack/pack.h"
#include "vm/thread/long_loop.h"

enum delivery {
    TO_ARRAY,
    TO_BLOCK,
    FIRST_ONLY,
};

struct unpacker {
    value original;
    value input;
    const char *at;
    const char *end;
    enum delivery delivery;
    value result;
    bool is_done;
};

/* A long result makes the input worth sharing, so that other threads may run. */
static void let_others_run(struct unpacker *unpacker)
{
    long position = unpacker->at - string_bytes(unpacker->input);
    unpacker->input = string_frozen(unpacker->input);
    unpacker->at = string_bytes(unpacker->input) + position;
    unpacker->end = string_bytes(unpacker->input) + string_length(unpacker->input);
    thread_poll();
}

static void deliver(struct unpacker *unpacker, value item)
{
    if (unpacker->delivery == TO_ARRAY) {
        array_push(unpacker->result, item);
        if (UNLIKELY(array_length(unpacker->result) % LONG_LOOP_THRESHOLD == 0))
            let_others_run(unpacker);
    } else if (unpacker->delivery == TO_BLOCK) {
        yield_value(item);
    } else {
        unpacker->result = item;
        unpacker->is_done = true;
    }
}

static long remaining(const struct unpacker *unpacker)
{
    return unpacker->end - unpacker->at;
}

static long clamped_count(const struct pack_directive *directive, long most)
{
    return directive->has_star || directive->count > most ? most : directive->count;
}

static value number_from_bits(const struct pack_directive *directive, uint64_t bits)
{
    int unused = 64 - 8 * directive->size;
    if (directive->number == PACK_SIGNED)
        return integer_from_long((int64_t)(bits << unused) >> unused);
    if (directive->number == PACK_UNSIGNED)
        return bits <= FIXNUM_MAX ? fixnum((long)bits) : integer_from_unsigned(bits);
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return float_new(directive->size == sizeof wide ? wide : narrow);
}

static void unpack_numbers(struct unpacker *unpacker, const struct pack_directive *directive)
{
    long count = clamped_count(directive, remaining(unpacker) / directive->size);
    for (long i = 0; i < count && !unpacker->is_done; i++) {
        uint64_t bits = 0;
        for (int byte = 0; byte < directive->size; byte++)
            bits = bits << 8 | (uint8_t)unpacker->at[directive->is_big_endian ? byte : directive->size - 1 - byte];
        unpacker->at += directive->size;
        deliver(unpacker, number_from_bits(directive, bits));
    }
    if (unpacker->delivery == TO_ARRAY && !directive->has_star && count < directive->count) {
        long last = directive->count - count - 1;
        array_store(unpacker->result, last > FIXNUM_MAX ? last : array_length(unpacker->result) + last, VALUE_NIL);
    }
}

static void unpack_text(struct unpacker *unpacker, const struct pack_directive *directive)
{
    const char *text = unpacker->at;
    long length = clamped_count(directive, remaining(unpacker));
    const char *terminator = directive->letter == 'Z' ? memchr(text, '\0', length) : NULL;
    unpacker->at = terminator && directive->has_star ? terminator + 1 : text + length;
    length = terminator ? terminator - text : length;
    while (directive->letter == 'A' && length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\0'))
        length--;
    deliver(unpacker, string_new(text, length, ENCODING_BINARY));
}

static void unpack_digits(struct unpacker *unpacker, const struct pack_directive *directive, int bits)
{
    long count = clamped_count(directive, remaining(unpacker) * 8 / bits);
    bool is_high_first = directive->letter == 'B' || directive->letter == 'H';
    value text = string_new(NULL, count, ENCODING_US_ASCII);
    char *out = string_bytes(text);
    const uint8_t *in = (const uint8_t *)unpacker->at;
    long i = 0;
    for (; directive->letter == 'H' && i + 1 < count; i += 2) {
        out[i] = "0123456789abcdef"[in[i / 2] >> 4];
        out[i + 1] = "0123456789abcdef"[in[i / 2] & 0xf];
    }
    for (; i < count; i++) {
        int shift = (int)(i * bits & 7);
        out[i] =
            "0123456789abcdef"[in[i * bits >> 3] >> (is_high_first ? 8 - bits - shift : shift) & ((1 << bits) - 1)];
    }
    unpacker->at += (count * bits + 7) / 8;
    deliver(unpacker, text);
}

static value read_utf8(struct unpacker *unpacker)
{
    uint8_t lead = *unpacker->at;
    int length = __builtin_clz(~((uint32_t)lead << 24));
    if (length == 1 || length > 6)
        error_raise(error_argument, "malformed UTF-8 character");
    if (length > remaining(unpacker))
        error_raise(error_argument, "malformed UTF-8 character (expected %d bytes, given %ld bytes)", length,
                    remaining(unpacker));
    long codepoint = lead & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((unpacker->at[i] & 0xc0) != 0x80)
            error_raise(error_argument, "malformed UTF-8 character");
        codepoint = codepoint << 6 | (unpacker->at[i] & 0x3f);
    }
    if (length > 0 && codepoint < (length == 2 ? 0x80 : 1L << (5 * length - 4)))
        error_raise(error_argument, "redundant UTF-8 sequence");
    unpacker->at += length ? length : 1;
    return fixnum(codepoint);
}

/* Undefined if it is cut short. */
static value read_ber(struct unpacker *unpacker)
{
    const char *first = unpacker->at;
    while (*unpacker->at++ & 0x80) {
        if (unpacker->at == unpacker->end)
            return VALUE_UNDEFINED;
    }
    long length = unpacker->at - first;
    size_t word_count = length * 7 / 32 + 2;
    uint32_t *words = memset(scratch_bytes(word_count * sizeof *words), 0, word_count * sizeof *words);
    for (long i = 0; i < length; i++) {
        uint64_t bits = (uint64_t)(first[length - 1 - i] & 0x7f) << (7 * i % 32);
        words[7 * i / 32] |= (uint32_t)bits;
        words[7 * i / 32 + 1] |= (uint32_t)(bits >> 32);
    }
    return integer_from_words(words, word_count, false);
}

/* Only a pointer that Array#pack wrote into this very string is followed. With a negative length, up to a NUL. */
static value read_pointer(struct unpacker *unpacker, long length)
{
    const char *pointer;
    if (remaining(unpacker) < (long)sizeof pointer)
        return VALUE_UNDEFINED;
    memcpy(&pointer, unpacker->at, sizeof pointer);
    unpacker->at += sizeof pointer;
    if (!pointer)
        return VALUE_NIL;
    value pointees = field_get(unpacker->original, PACK_POINTEES);
    if (!is_array(pointees))
        error_raise(error_argument, "no associated pointer");
    for (long i = 0; i < array_length(pointees); i++) {
        value pointee = array_at(pointees, i);
        if (!is_string(pointee) || string_bytes(pointee) != pointer || string_length(pointee) == 0)
            continue;
        long whole = string_length(pointee) - 1;
        length = length < 0 ? (long)strnlen(pointer, whole) : length;
        return string_byte_slice(pointee, 0, length < whole ? length : whole);
    }
    error_raise(error_argument, "non associated pointer");
}

static void unpack_each(struct unpacker *unpacker, const struct pack_directive *directive)
{
    long count = directive->letter == 'P' ? 1 : clamped_count(directive, remaining(unpacker));
    for (; count > 0 && remaining(unpacker) > 0 && !unpacker->is_done; count--) {
        value item;
        if (directive->letter == 'U')
            item = read_utf8(unpacker);
        else if (directive->letter == 'w')
            item = read_ber(unpacker);
        else
            item = read_pointer(unpacker, directive->letter == 'P' ? clamped_count(directive, LONG_MAX) : -1);
        if (is_undefined(item))
            return;
        deliver(unpacker, item);
    }
}

static void unpack_transfer(struct unpacker *unpacker, const struct pack_directive *directive)
{
    const char *start = unpacker->at;
    if (directive->letter == 'u') {
        deliver(unpacker, pack_decode_uu(&unpacker->at, unpacker->end));
        return;
    }
    unpacker->at = unpacker->end;
    if (directive->letter == 'M')
        deliver(unpacker, pack_decode_quoted(start, unpacker->end));
    else
        deliver(unpacker, pack_decode_base64(start, unpacker->end, directive->count == 0));
}

static void unpack_move(struct unpacker *unpacker, const struct pack_directive *directive)
{
    long position = unpacker->at - string_bytes(unpacker->input);
    long count = directive->has_star ? remaining(unpacker) : directive->count;
    long distance = directive->letter == 'X' ? -count : count;
    if (directive->letter == '@')
        distance = (directive->has_star || directive->has_count ? count : 0) - position;
    if (distance < -position || distance > remaining(unpacker))
        error_raise(error_argument, "%c outside of string", directive->letter);
    unpacker->at += distance;
}

static void unpack_directive(struct unpacker *unpacker, const struct pack_directive *directive)
{
    switch (directive->letter) {
    case 'a':
    case 'A':
    case 'Z':
        unpack_text(unpacker, directive);
        break;
    case 'b':
    case 'B':
        unpack_digits(unpacker, directive, 1);
        break;
    case 'h':
    case 'H':
        unpack_digits(unpacker, directive, 4);
        break;
    case 'm':
    case 'M':
    case 'u':
        unpack_transfer(unpacker, directive);
        break;
    case 'x':
    case 'X':
    case '@':
        unpack_move(unpacker, directive);
        break;
    default:
        (directive->number ? unpack_numbers : unpack_each)(unpacker, directive);
    }
}

static long start_offset(value keywords)
{
    value offset = VALUE_UNDEFINED;
    if (!is_nil(keywords))
        keywords_extract(keywords, 1, (value[]){SYM("offset")}, &offset);
    long start = is_undefined(offset) ? 0 : convert_to_long(offset);
    if (start < 0)
        error_raise(error_argument, "offset can't be negative");
    return start;
}

static value unpack(value self, int argc, const value *argv, enum delivery delivery)
{
    long start = start_offset(keywords_take(&argc, argv));
    arguments_check_count(argc, 1, 1);
    struct pack_template template = pack_template_new(argv[0], "unpack");
    if (start > string_length(self))
        error_raise(error_argument, "offset outside of string");
    /* Without a block no Ruby code runs, and a buffer that is read between appends must not be copied each time. */
    value input = delivery == TO_BLOCK ? string_frozen(self) : self;
    struct unpacker unpacker = {
        .original = self,
        .input = input,
        .at = string_bytes(input) + start,
        .end = string_bytes(input) + string_length(input),
        .delivery = delivery,
        .result = delivery == TO_ARRAY ? array_new(0) : VALUE_NIL,
    };
    struct pack_directive directive;
    while (!unpacker.is_done && pack_template_next(&template, &directive))
        unpack_directive(&unpacker, &directive);
    return unpacker.result;
}

static value string_unpack(value self, int argc, const value *argv)
{
    return unpack(self, argc, argv, block_given() ? TO_BLOCK : TO_ARRAY);
}

static value string_unpack1(value self, int argc, const value *argv)
{
    return unpack(self, argc, argv, FIRST_ONLY);
}

static const struct builtin methods[] = {
    {"unpack", string_unpack, 1, 2, 0},
    {"unpack1", string_unpack1, 1, 2, BUILTIN_LEAF},
    {0},
};

void unpack_define(void)
{
    define_methods(class_string, methods);
}
