/* Between one character of an encoding and its Unicode code point. Beyond ASCII, Latin-1 and Unicode's own forms, the
 * tables are iconv's. */
#include "vm/core/string/internal.h"

#include <iconv.h>

enum direction {
    TO_UNICODE,
    FROM_UNICODE,
};

enum {
    /* A call to iconv costs several times a lookup here, and this holds the characters of an ordinary CJK text. */
    CACHE_BITS = 13,
    /* Never a result, since ASCII does not get this far. IBM037's NUL is handled with ASCII's. */
    NO_CODE = 0,
};

struct cached_code {
    uint64_t key;
    uint32_t code;
};

static iconv_t descriptors[ENCODING_COUNT][2];
static struct cached_code cache[1 << CACHE_BITS];

static iconv_t descriptor_for(int encoding, enum direction direction)
{
    if (!descriptors[encoding][direction]) {
        const char *name = encoding_descriptions[encoding].iconv_name;
        iconv_t descriptor = direction == TO_UNICODE ? iconv_open("UCS-4", name) : iconv_open(name, "UCS-4");
        if (descriptor == (iconv_t)-1)
            error_raise(error_converter_not_found, "code converter not found (iconv lacks %s)", name);
        descriptors[encoding][direction] = descriptor;
    }
    return descriptors[encoding][direction];
}

/* A code is a character's bytes read as a big-endian number, which for UCS-4 is the code point. */
static uint32_t ask_iconv(int encoding, enum direction direction, uint32_t code)
{
    char input[CHARACTER_MAXIMUM_LENGTH];
    char output[sizeof code];
    size_t input_left = encoding_encode(direction == TO_UNICODE ? encoding : ENCODING_UTF_32BE, code, input);
    size_t output_left = sizeof output;
    char *input_cursor = input;
    char *output_cursor = output;
    iconv_t descriptor = descriptor_for(encoding, direction);
    bool exact = iconv(descriptor, &input_cursor, &input_left, &output_cursor, &output_left) == 0 &&
                 iconv(descriptor, NULL, NULL, &output_cursor, &output_left) == 0;
    iconv(descriptor, NULL, NULL, NULL, NULL);
    return exact ? encoding_decode(ENCODING_UTF_32BE, output, (int)(output_cursor - output)) : NO_CODE;
}

static uint32_t look_up(int encoding, enum direction direction, uint32_t code)
{
    if (!encoding_descriptions[encoding].iconv_name)
        return NO_CODE;
    uint64_t key = (uint64_t)(encoding * 2 + direction) << 32 | code;
    struct cached_code *entry = &cache[key * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (entry->key != key)
        *entry = (struct cached_code){key, ask_iconv(encoding, direction, code)};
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
    *codepoint = look_up(encoding, TO_UNICODE, *codepoint);
    return *codepoint != NO_CODE;
}

int encoding_from_unicode(int encoding, uint32_t codepoint, char *output)
{
    if (is_own_codepoint(encoding, codepoint))
        return encoding_encode(encoding, codepoint, output);
    uint32_t code = look_up(encoding, FROM_UNICODE, codepoint);
    /* iconv approximates a few characters by ASCII ones, and passes control codes that the encoding does not have. */
    if (code == NO_CODE || (code < 0x80 && !encoding_is_dummy(encoding)))
        return 0;
    return encoding_encode(encoding, code, output);
}
