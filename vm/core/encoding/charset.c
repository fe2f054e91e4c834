/* Between one character of an encoding and its Unicode code point. Beyond ASCII, Latin-1 and Unicode's own forms, the
 * tables are iconv's, with corrections. */
#include "vm/core/encoding/charset.h"

#include <iconv.h>

#include "vm/core/encoding/jis.h"

enum {
    /* A call to iconv costs several times a lookup here, and this holds the characters of an ordinary CJK text. */
    CACHE_BITS = 13,
    /* Windows-31J has IBM's characters twice. iconv gives those from here on, and CP51932 has only NEC's selection. */
    IBM_EXTENSIONS = 0xfa40,
    NEC_SELECTION = 0xed40,
    NEC_SELECTION_END = 0xeefc,
};

struct cached_code {
    uint64_t key;
    uint32_t code;
};

static iconv_t descriptors[ENCODING_COUNT][2];
static struct cached_code cache[1 << CACHE_BITS];

static iconv_t descriptor_for(int encoding, enum charset_direction direction)
{
    if (!descriptors[encoding][direction]) {
        const char *name = encoding_descriptions[encoding].iconv_name;
        iconv_t descriptor = direction == CHARSET_TO_UNICODE ? iconv_open("UCS-4", name) : iconv_open(name, "UCS-4");
        if (descriptor == (iconv_t)-1)
            error_raise(encoding_error_class(ENCODING_CONVERTER_NOT_FOUND), "code converter not found (iconv lacks %s)",
                        name);
        descriptors[encoding][direction] = descriptor;
    }
    return descriptors[encoding][direction];
}

/* Unlike encoding_encode, this takes what is no character of a String: Windows-1255 writes a pointed letter as several,
 * and the converters of Big5 know more first bytes than its strings do. */
static int write_code(uint32_t code, char *output)
{
    int length = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        if (code >> shift)
            output[length++] = (char)(code >> shift);
    }
    return length;
}

/* The code of a character in UCS-4 is its code point. */
static uint32_t ask_iconv(int encoding, enum charset_direction direction, uint32_t code)
{
    char input[CHARACTER_MAXIMUM_LENGTH];
    char output[sizeof code];
    size_t input_left =
        direction == CHARSET_TO_UNICODE ? write_code(code, input) : encoding_encode(ENCODING_UTF_32BE, code, input);
    size_t output_left = sizeof output;
    char *input_cursor = input;
    char *output_cursor = output;
    iconv_t descriptor = descriptor_for(encoding, direction);
    bool exact = iconv(descriptor, &input_cursor, &input_left, &output_cursor, &output_left) == 0 &&
                 iconv(descriptor, NULL, NULL, &output_cursor, &output_left) == 0;
    iconv(descriptor, NULL, NULL, NULL, NULL);
    return exact ? encoding_decode(ENCODING_UTF_32BE, output, (int)(output_cursor - output)) : CHARSET_NO_CODE;
}

static uint32_t look_up(int encoding, enum charset_direction direction, uint32_t code);

/* CP51932 is Windows-31J laid out as EUC-JP. */
static uint32_t ask_for_cp51932(enum charset_direction direction, uint32_t given)
{
    if (direction == CHARSET_TO_UNICODE)
        return look_up(ENCODING_WINDOWS_31J, direction, jis_to_shift_jis(given));
    uint32_t code = look_up(ENCODING_WINDOWS_31J, direction, given);
    for (uint32_t twin = NEC_SELECTION; code >= IBM_EXTENSIONS && twin <= NEC_SELECTION_END; twin++) {
        if (look_up(ENCODING_WINDOWS_31J, CHARSET_TO_UNICODE, twin) == given)
            code = twin;
    }
    return jis_from_shift_jis(code);
}

static uint32_t ask(int encoding, enum charset_direction direction, uint32_t given)
{
    return encoding == ENCODING_CP51932 ? ask_for_cp51932(direction, given) : ask_iconv(encoding, direction, given);
}

static uint32_t find(int encoding, enum charset_direction direction, uint32_t given)
{
    uint32_t result;
    if (charset_correct(encoding, direction, given, &result))
        return result;
    result = ask(encoding, direction, given);
    if (direction == CHARSET_TO_UNICODE || result == CHARSET_NO_CODE)
        return result;
    /* iconv writes some characters as others that look like them, and passes controls that the encoding lacks. */
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    bool is_ascii = result < 0x80 && !encoding_is_dummy(encoding);
    if (is_ascii || (result <= 0xff && encoding_encode(encoding, result, bytes) == 0))
        return CHARSET_NO_CODE;
    return ask(encoding, CHARSET_TO_UNICODE, result) == given ? result : CHARSET_NO_CODE;
}

static uint32_t look_up(int encoding, enum charset_direction direction, uint32_t code)
{
    if (!encoding_descriptions[encoding].iconv_name)
        return CHARSET_NO_CODE;
    uint64_t key = (uint64_t)(encoding * 2 + direction) << 32 | code;
    struct cached_code *entry = &cache[key * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (entry->key != key)
        *entry = (struct cached_code){key, find(encoding, direction, code)};
    return entry->code;
}

static bool is_own_codepoint(int encoding, uint32_t code)
{
    if (code < 0x80)
        return code == 0 || !encoding_is_dummy(encoding);
    return encoding_is_unicode(encoding) || encoding == ENCODING_ISO_8859_1;
}

bool encoding_to_unicode(int encoding, const char *bytes, int length, uint32_t *codepoint)
{
    *codepoint = encoding_decode(encoding, bytes, length);
    if (is_own_codepoint(encoding, *codepoint))
        return true;
    *codepoint = look_up(encoding, CHARSET_TO_UNICODE, *codepoint);
    return *codepoint != CHARSET_NO_CODE;
}

int encoding_from_unicode(int encoding, uint32_t codepoint, char *output)
{
    if (is_own_codepoint(encoding, codepoint))
        return encoding_encode(encoding, codepoint, output);
    uint32_t code = look_up(encoding, CHARSET_FROM_UNICODE, codepoint);
    return write_code(code, output);
}
