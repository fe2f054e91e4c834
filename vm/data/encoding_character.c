/* The byte forms of characters: measuring, decoding and encoding them. */
#include "vm/base/ascii.h"
#include "vm/data/encoding.h"

static inline bool within(unsigned byte, unsigned first, unsigned last)
{
    return byte - first <= last - first;
}

/* A character of `length` bytes whose second is in the first range and whose others are in the second. */
static inline int measure_tail(const uint8_t *bytes, long available, int length, const uint8_t ranges[4])
{
    for (int i = 1; i < length; i++) {
        if (i >= available)
            return CHARACTER_INCOMPLETE;
        if (!within(bytes[i], ranges[i == 1 ? 0 : 2], ranges[i == 1 ? 1 : 3]))
            return CHARACTER_INVALID;
    }
    return length;
}

/* The narrower ranges of second bytes rule out overlong forms, surrogates, and what is past Unicode's end. */
static inline int measure_utf8(const uint8_t *bytes, long available)
{
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return 1;
    if (!within(lead, 0xc2, 0xf4))
        return CHARACTER_INVALID;
    if (lead < 0xe0)
        return measure_tail(bytes, available, 2, (const uint8_t[]){0x80, 0xbf, 0x80, 0xbf});
    if (lead < 0xf0)
        return measure_tail(bytes, available, 3,
                            (uint8_t[]){lead == 0xe0 ? 0xa0 : 0x80, lead == 0xed ? 0x9f : 0xbf, 0x80, 0xbf});
    return measure_tail(bytes, available, 4,
                        (uint8_t[]){lead == 0xf0 ? 0x90 : 0x80, lead == 0xf4 ? 0x8f : 0xbf, 0x80, 0xbf});
}

/* UTF-8, but with a pair of surrogates in place of a four-byte character. */
static int measure_cesu8(const uint8_t *bytes, long available)
{
    static const uint8_t pair[][2] = {{0xed, 0xed}, {0xa0, 0xaf}, {0x80, 0xbf},
                                      {0xed, 0xed}, {0xb0, 0xbf}, {0x80, 0xbf}};
    if (bytes[0] >= 0xf0)
        return CHARACTER_INVALID;
    if (bytes[0] != 0xed || available < 2 || bytes[1] < 0xa0)
        return measure_utf8(bytes, available);
    for (int i = 0; i < (int)COUNT_OF(pair); i++) {
        if (i >= available)
            return CHARACTER_INCOMPLETE;
        if (!within(bytes[i], pair[i][0], pair[i][1]))
            return CHARACTER_INVALID;
    }
    return COUNT_OF(pair);
}

static inline uint32_t read_unit(const uint8_t *bytes, int size, bool big_endian)
{
    uint32_t unit = 0;
    for (int i = 0; i < size; i++)
        unit = unit << 8 | bytes[big_endian ? i : size - 1 - i];
    return unit;
}

static inline int write_unit(char *output, uint32_t unit, int size, bool big_endian)
{
    for (int i = 0; i < size; i++)
        output[big_endian ? size - 1 - i : i] = (char)(unit >> (8 * i));
    return size;
}

static int measure_utf16(const uint8_t *bytes, long available, bool big_endian)
{
    int high = big_endian ? 0 : 1;
    if (available > high && within(bytes[high], 0xdc, 0xdf))
        return CHARACTER_INVALID;
    if (available < 2)
        return CHARACTER_INCOMPLETE;
    if (!within(bytes[high], 0xd8, 0xdb))
        return 2;
    if (available > 2 + high && !within(bytes[2 + high], 0xdc, 0xdf))
        return CHARACTER_INVALID;
    return available < 4 ? CHARACTER_INCOMPLETE : 4;
}

static int measure_utf32(const uint8_t *bytes, long available, bool big_endian)
{
    if (available < 4)
        return CHARACTER_INCOMPLETE;
    uint32_t codepoint = read_unit(bytes, 4, big_endian);
    return codepoint > UNICODE_MAXIMUM || is_surrogate(codepoint) ? CHARACTER_INVALID : 4;
}

static int measure_euc(enum encoding_form form, const uint8_t *bytes, long available)
{
    static const uint8_t high[] = {0xa1, 0xfe, 0xa1, 0xfe};
    if (within(bytes[0], 0xa1, 0xfe))
        return measure_tail(bytes, available, 2, high);
    if (form == FORM_EUC_JP && within(bytes[0], 0x8e, 0x8f))
        return measure_tail(bytes, available, bytes[0] == 0x8e ? 2 : 3, high);
    if (form == FORM_EUC_TW && bytes[0] == 0x8e)
        return measure_tail(bytes, available, 4, (const uint8_t[]){0xa1, 0xb0, 0xa1, 0xfe});
    return CHARACTER_INVALID;
}

static int measure_emacs_mule(const uint8_t *bytes, long available)
{
    uint8_t lead = bytes[0];
    if (within(lead, 0x81, 0x99))
        return measure_tail(bytes, available, lead < 0x90 ? 2 : 3, (const uint8_t[]){0xa0, 0xff, 0xa0, 0xff});
    if (within(lead, 0x9a, 0x9b))
        return measure_tail(bytes, available, 3, (const uint8_t[]){0xe0, 0xef, 0xa0, 0xff});
    if (within(lead, 0x9c, 0x9d))
        return measure_tail(bytes, available, 4,
                            (uint8_t[]){lead == 0x9c ? 0xf0 : 0xf5, lead == 0x9c ? 0xf4 : 0xfe, 0xa0, 0xff});
    return CHARACTER_INVALID;
}

static bool is_second_byte(enum encoding_form form, uint8_t byte)
{
    switch (form) {
    case FORM_SHIFT_JIS:
        return within(byte, 0x40, 0xfc) && byte != 0x7f;
    case FORM_BIG5:
        return within(byte, 0x40, 0x7e) || within(byte, 0xa1, 0xfe);
    case FORM_CP949:
        return is_ascii_letter(byte) || within(byte, 0x81, 0xfe);
    default:
        return within(byte, 0x40, 0xfe) && byte != 0x7f;
    }
}

static int measure_double_byte(enum encoding_form form, const uint8_t *bytes, long available)
{
    uint8_t lead = bytes[0];
    if (form == FORM_SHIFT_JIS ? within(lead, 0xa1, 0xdf) : lead == 0x80 && (form == FORM_GBK || form == FORM_CP949))
        return 1;
    if (form == FORM_SHIFT_JIS ? !within(lead, 0x81, 0xfc) || lead == 0xa0 : !within(lead, 0x81, 0xfe))
        return CHARACTER_INVALID;
    if (form == FORM_BIG5 && lead < 0xa1)
        return CHARACTER_INVALID;
    if (available < 2)
        return CHARACTER_INCOMPLETE;
    if (is_second_byte(form, bytes[1]))
        return 2;
    if (form != FORM_GB18030 || !is_ascii_digit(bytes[1]))
        return CHARACTER_INVALID;
    int rest = measure_tail(bytes + 1, available - 1, 3, (const uint8_t[]){0x81, 0xfe, '0', '9'});
    return rest < 0 ? rest : 4;
}

static __attribute__((noinline)) int measure_other(enum encoding_form form, const uint8_t *bytes, long available)
{
    switch (form) {
    case FORM_SINGLE_BYTE:
    case FORM_DUMMY:
        return 1;
    case FORM_ASCII:
        return bytes[0] < 0x80 ? 1 : CHARACTER_INVALID;
    case FORM_CESU_8:
        return measure_cesu8(bytes, available);
    case FORM_UTF_16BE:
    case FORM_UTF_16LE:
        return measure_utf16(bytes, available, form == FORM_UTF_16BE);
    case FORM_UTF_32BE:
    case FORM_UTF_32LE:
        return measure_utf32(bytes, available, form == FORM_UTF_32BE);
    case FORM_EUC:
    case FORM_EUC_JP:
    case FORM_EUC_TW:
        return bytes[0] < 0x80 ? 1 : measure_euc(form, bytes, available);
    case FORM_EMACS_MULE:
        return bytes[0] < 0x80 ? 1 : measure_emacs_mule(bytes, available);
    default:
        return bytes[0] < 0x80 ? 1 : measure_double_byte(form, bytes, available);
    }
}

int encoding_measure(int encoding, const char *bytes, const char *end)
{
    enum encoding_form form = encoding_form(encoding);
    if (LIKELY(form == FORM_UTF_8))
        return measure_utf8((const uint8_t *)bytes, end - bytes);
    return measure_other(form, (const uint8_t *)bytes, end - bytes);
}

int encoding_character_length(int encoding, const char *bytes, const char *end)
{
    int length = bytes < end ? encoding_measure(encoding, bytes, end) : -1;
    return length < 0 ? -1 : length;
}

int encoding_step(int encoding, const char *bytes, const char *end)
{
    int length = encoding_measure(encoding, bytes, end);
    return length > 0 ? length : (int)smaller_of(encoding_unit(encoding), end - bytes);
}

int encoding_invalid_length(int encoding, const char *bytes, const char *end)
{
    int unit = encoding_unit(encoding);
    int length = (int)smaller_of(unit, end - bytes);
    while (length + unit <= end - bytes &&
           encoding_measure(encoding, bytes, bytes + length + unit) == CHARACTER_INCOMPLETE)
        length += unit;
    return length;
}

/* A byte that no multibyte character contains after its first. */
static bool is_certain_start(enum encoding_form form, uint8_t byte)
{
    if (form <= FORM_CESU_8)
        return !is_utf8_continuation((char)byte) && (form != FORM_CESU_8 || byte != 0xed);
    return byte < (form <= FORM_EMACS_MULE ? 0xa0 : '0');
}

const char *encoding_character_start(int encoding, const char *start, const char *position, const char *end)
{
    enum encoding_form form = encoding_form(encoding);
    if (form <= FORM_DUMMY || position >= end)
        return position;
    int unit = encoding_unit(encoding);
    const char *cursor = position - (position - start) % unit;
    if (unit > 1) {
        bool ends_pair = unit == 2 && cursor > start && encoding_measure(encoding, cursor - 2, end) == 4;
        return ends_pair ? cursor - 2 : cursor;
    }
    const char *limit = form == FORM_UTF_8 && position - start > 3 ? position - 3 : start;
    while (cursor > limit && !is_certain_start(form, *cursor))
        cursor--;
    for (;;) {
        const char *next = cursor + encoding_step(encoding, cursor, end);
        if (next > position)
            return cursor;
        cursor = next;
    }
}

static inline uint32_t decode_utf8(const uint8_t *bytes, int length)
{
    uint32_t codepoint = bytes[0] & (0x7f >> length);
    for (int i = 1; i < length; i++)
        codepoint = codepoint << 6 | (bytes[i] & 0x3f);
    return codepoint;
}

static uint32_t join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

uint32_t encoding_decode(int encoding, const char *text, int length)
{
    const uint8_t *bytes = (const uint8_t *)text;
    if (length == 1)
        return bytes[0];
    enum encoding_form form = encoding_form(encoding);
    if (form <= FORM_CESU_8)
        return length == 6 ? join_surrogates(decode_utf8(bytes, 3), decode_utf8(bytes + 3, 3))
                           : decode_utf8(bytes, length);
    bool big_endian = form != FORM_UTF_16LE && form != FORM_UTF_32LE;
    if (form <= FORM_UTF_16LE && length == 4)
        return join_surrogates(read_unit(bytes, 2, big_endian), read_unit(bytes + 2, 2, big_endian));
    return read_unit(bytes, length, big_endian);
}

uint32_t encoding_next_codepoint(int encoding, const char **cursor, const char *end)
{
    int length = encoding_measure(encoding, *cursor, end);
    if (length < 0)
        encoding_raise_invalid(encoding);
    *cursor += length;
    return encoding_decode(encoding, *cursor - length, length);
}

static inline int encode_utf8(uint32_t codepoint, char *output)
{
    if (codepoint < 0x80) {
        *output = (char)codepoint;
        return 1;
    }
    int length = 2 + (codepoint >= 0x800) + (codepoint >= 0x10000);
    for (int i = length - 1; i > 0; i--, codepoint >>= 6)
        output[i] = (char)(0x80 | (codepoint & 0x3f));
    output[0] = (char)(0xff00 >> length | codepoint);
    return length;
}

static int encode_unicode(enum encoding_form form, uint32_t codepoint, char *output)
{
    if (form == FORM_UTF_8)
        return encode_utf8(codepoint, output);
    if (form >= FORM_UTF_32BE)
        return write_unit(output, codepoint, 4, form == FORM_UTF_32BE);
    if (codepoint >= 0x10000) {
        int length = encode_unicode(form, 0xd800 | (codepoint - 0x10000) >> 10, output);
        return length + encode_unicode(form, 0xdc00 | (codepoint & 0x3ff), output + length);
    }
    return form == FORM_CESU_8 ? encode_utf8(codepoint, output)
                               : write_unit(output, codepoint, 2, form == FORM_UTF_16BE);
}

int encoding_encode(int encoding, uint32_t codepoint, char *output)
{
    if (encoding_is_unicode(encoding)) {
        if (codepoint > UNICODE_MAXIMUM || is_surrogate(codepoint))
            return 0;
        return encode_unicode(encoding_form(encoding), codepoint, output);
    }
    int length = 1 + (codepoint > 0xff) + (codepoint > 0xffff) + (codepoint > 0xffffff);
    write_unit(output, codepoint, length, true);
    return encoding_measure(encoding, output, output + length) == length ? length : 0;
}

void encoding_convert_unicode(int source, const char **cursor, const char *end, int destination, char **output,
                              long room)
{
    enum encoding_form form = encoding_form(destination);
    const char *input = *cursor;
    char *next = *output;
    while (input < end && room - (next - *output) >= CHARACTER_MAXIMUM_LENGTH) {
        int length = source == ENCODING_UTF_8 && !(*input & 0x80) ? 1 : encoding_measure(source, input, end);
        if (length < 0)
            break;
        uint32_t codepoint = length == 1 ? (uint8_t)*input : encoding_decode(source, input, length);
        if (codepoint < 0x10000 && (form == FORM_UTF_16BE || form == FORM_UTF_16LE))
            next += write_unit(next, codepoint, 2, form == FORM_UTF_16BE);
        else
            next += encode_unicode(form, codepoint, next);
        input += length;
    }
    *cursor = input;
    *output = next;
}
