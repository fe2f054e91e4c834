/* The `rb_encoding` structs, and the functions that step through bytes with one. */
#include "vm/capi/encoding.h"
#include "vm/core/regexp/regexp.h"

enum {
    ONIG_INVALID = -1,
    ONIG_INVALID_CODE = -400,
    ONIG_TOO_BIG_CODE = -401,
};

/* Onigmo's classes of characters, in its order, as the members of a regexp's set. */
static const char *const class_patterns[] = {
    "\\n",       "[:alpha:]", "[:blank:]", "[:cntrl:]",  "[:digit:]", "[:graph:]", "[:lower:]", "[:print:]",
    "[:punct:]", "[:space:]", "[:upper:]", "[:xdigit:]", "[:word:]",  "[:alnum:]", "[:ascii:]",
};

static int missing_bytes(const char *bytes, const char *end, rb_encoding *encoding)
{
    int available = (int)(end - bytes);
    if (encoding_form(encoding->index) == FORM_UTF_8)
        return 2 + ((uint8_t)*bytes >= 0xe0) + ((uint8_t)*bytes >= 0xf0) - available;
    return encoding->shortest_character - available % encoding->shortest_character;
}

CAPI int rb_enc_precise_mbclen(const char *bytes, const char *end, rb_encoding *encoding)
{
    if (bytes >= end)
        return ONIG_INVALID - 1;
    int length = encoding_measure(encoding->index, bytes, end);
    return length == CHARACTER_INCOMPLETE ? ONIG_INVALID - missing_bytes(bytes, end, encoding) : length;
}

static uint32_t decode(const char *bytes, const char *end, rb_encoding *encoding)
{
    if (bytes >= end)
        return 0;
    return encoding_decode(encoding->index, bytes, encoding_step(encoding->index, bytes, end));
}

static int is_newline(const char *bytes, const char *end, rb_encoding *encoding)
{
    return decode(bytes, end, encoding) == '\n';
}

/* Like Onigmo, it takes a lone surrogate in UTF-8, and any byte in an encoding of single bytes. */
static int encode(uint32_t code, char *output, rb_encoding *encoding)
{
    if (encoding->longest_character == 1) {
        *output = (char)code;
        return 1;
    }
    bool is_lone = encoding_form(encoding->index) == FORM_UTF_8 && is_surrogate(code);
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    int length = encoding_encode(encoding->index, is_lone ? code ^ 0x1000 : code, bytes);
    if (length == 0)
        return encoding->is_unicode && code > UNICODE_MAXIMUM ? ONIG_TOO_BIG_CODE : ONIG_INVALID_CODE;
    memcpy(output, bytes, (size_t)length);
    *output = (char)(*output ^ is_lone);
    return length;
}

static int encoded_length(uint32_t code, rb_encoding *encoding)
{
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    return encoding->longest_character == 1 && code > UINT8_MAX ? ONIG_INVALID_CODE : encode(code, bytes, encoding);
}

static int fold_case(unsigned flags, const char **cursor, const char *end, char *output, rb_encoding *encoding)
{
    int length = encoding_step(encoding->index, *cursor, end);
    value character = string_new(*cursor, length, encoding->index);
    *cursor += length;
    if (!string_is_broken(character) && !encoding_is_dummy(encoding->index))
        character = encoding->is_unicode ? BUILTIN(character, "downcase", SYM("fold")) : BUILTIN(character, "downcase");
    memcpy(output, string_bytes(character), (size_t)string_length(character));
    return (int)string_length(character);
}

static bool matches_class(value character, unsigned character_class)
{
    static value regexps[COUNT_OF(class_patterns)];
    if (!regexps[character_class]) {
        value regexp = regexp_allocate(class_regexp);
        regexp_set_pattern(regexp, message_format("[%s]", class_patterns[character_class]), 0);
        gc_add_root(&regexps[character_class]);
        regexps[character_class] = regexp;
    }
    return regexp_execute(regexp_get(regexps[character_class]), character, 0, 0, true) != NULL;
}

static bool has_ascii_class(uint32_t code, unsigned character_class)
{
    bool is_alphanumeric = is_ascii_letter(code) || is_ascii_digit(code);
    bool is_visible = is_ascii_printable(code) && code != ' ';
    const bool answers[COUNT_OF(class_patterns)] = {
        code == '\n',
        is_ascii_letter(code),
        code == ' ' || code == '\t',
        !is_ascii_printable(code),
        is_ascii_digit(code),
        is_visible,
        is_ascii_lower(code),
        is_ascii_printable(code),
        is_visible && !is_alphanumeric,
        is_ascii_space(code),
        is_ascii_upper(code),
        is_ascii_digit(code) || (code | 0x20) - 'a' < 6,
        is_alphanumeric || code == '_',
        is_alphanumeric,
        true,
    };
    return answers[character_class];
}

static int has_class(uint32_t code, unsigned character_class, rb_encoding *encoding)
{
    if (character_class >= COUNT_OF(class_patterns))
        return false;
    if (code <= SCHAR_MAX)
        return has_ascii_class(code, character_class);
    int index = encoding->is_unicode ? ENCODING_UTF_8 : encoding->index;
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    int length = encoding_is_dummy(index) ? 0 : encoding_encode(index, code, bytes);
    return length > 0 && matches_class(string_new(bytes, length, index), character_class);
}

static const char *character_start(const char *start, const char *position, const char *end, rb_encoding *encoding)
{
    return position <= start ? position : encoding_character_start(encoding->index, start, position, end);
}

static void refuse(void)
{
    error_raise(error_not_implemented, "Onigmo's tables of cases and classes are not implemented in Prong");
}

CAPI rb_encoding OnigEncodingASCII = {
    .measure = rb_enc_precise_mbclen,
    .name = "ASCII-8BIT",
    .longest_character = 1,
    .shortest_character = 1,
    .is_newline = is_newline,
    .decode = decode,
    .encoded_length = encoded_length,
    .encode = encode,
    .fold_case = fold_case,
    .only_for_onigmo = {refuse, refuse, refuse},
    .has_class = has_class,
    .list_class = refuse,
    .character_start = character_start,
    .also_for_onigmo = {refuse, refuse},
};

static int longest_character(int index)
{
    switch (encoding_form(index)) {
    case FORM_CESU_8:
        return CHARACTER_MAXIMUM_LENGTH;
    case FORM_EUC_JP:
        return 3;
    case FORM_EUC:
    case FORM_SHIFT_JIS:
    case FORM_BIG5:
    case FORM_CP949:
    case FORM_GBK:
        return 2;
    default:
        return encoding_is_single_byte(index) ? 1 : 4;
    }
}

/* Extensions ask for an encoding without the GVL too, so all are made before the first one is loaded. */
static struct onig_encoding encodings[ENCODING_COUNT];

void capi_encodings_prepare(void)
{
    for (int index = 0; index < ENCODING_COUNT; index++) {
        struct onig_encoding *encoding = &encodings[index];
        *encoding = OnigEncodingASCII;
        encoding->name = encoding_name(index);
        encoding->longest_character = longest_character(index);
        encoding->shortest_character = encoding_unit(index);
        encoding->index = index;
        encoding->is_unicode = encoding_is_unicode(index);
    }
}

rb_encoding *capi_encoding(int index)
{
    if (index == ENCODING_BINARY)
        return &OnigEncodingASCII;
    return (unsigned)index < ENCODING_COUNT ? &encodings[index] : NULL;
}

/* One character */

CAPI int rb_enc_mbclen(const char *bytes, const char *end, rb_encoding *encoding)
{
    if (bytes >= end)
        return 0;
    int length = encoding_measure(encoding->index, bytes, end);
    if (length == CHARACTER_INCOMPLETE)
        return (int)smaller_of(end - bytes, encoding->shortest_character);
    return length > 0 ? length : encoding_step(encoding->index, bytes, end);
}

CAPI int rb_enc_fast_mbclen(const char *bytes, const char *end, rb_encoding *encoding)
{
    return rb_enc_mbclen(bytes, end, encoding);
}

CAPI int onigenc_mbclen(const char *bytes, const char *end, rb_encoding *encoding)
{
    return rb_enc_mbclen(bytes, end, encoding);
}

CAPI unsigned rb_enc_codepoint_len(const char *bytes, const char *end, int *length, rb_encoding *encoding)
{
    if (bytes >= end)
        error_raise(error_argument, "empty string");
    const char *cursor = bytes;
    bool is_ascii = !(*bytes & 0x80) && encoding->shortest_character == 1;
    uint32_t code = is_ascii ? (uint32_t)*cursor++ : encoding_next_codepoint(encoding->index, &cursor, end);
    if (length)
        *length = (int)(cursor - bytes);
    return code;
}

CAPI int rb_enc_ascget(const char *bytes, const char *end, int *length, rb_encoding *encoding)
{
    int measured = rb_enc_precise_mbclen(bytes, end, encoding);
    if (measured < 0 || decode(bytes, end, encoding) > SCHAR_MAX)
        return -1;
    if (length)
        *length = measured;
    return (int)decode(bytes, end, encoding);
}

CAPI int rb_enc_codelen(int code, rb_encoding *encoding)
{
    return encoded_length((uint32_t)code, encoding);
}

CAPI value rb_enc_uint_chr(unsigned code, rb_encoding *encoding)
{
    return BUILTIN(fixnum(code), "chr", encoding_object(capi_encoding_index(encoding)));
}

CAPI int rb_enc_toupper(int code, rb_encoding *encoding)
{
    return is_ascii_lower((uint32_t)code) ? code - 'a' + 'A' : code;
}

CAPI int rb_enc_tolower(int code, rb_encoding *encoding)
{
    return is_ascii_upper((uint32_t)code) ? code - 'A' + 'a' : code;
}

CAPI int rb_uv_to_utf8(char *output, unsigned long code)
{
    value bytes = BUILTIN(ARRAY(integer_from_unsigned(code)), "pack", string_from_text("U"));
    memcpy(output, string_bytes(bytes), (size_t)string_length(bytes));
    return (int)string_length(bytes);
}

/* Stepping */

CAPI const char *onigenc_get_left_adjust_char_head(rb_encoding *encoding, const char *start, const char *position,
                                                   const char *end)
{
    return character_start(start, position, end, encoding);
}

CAPI const char *onigenc_get_right_adjust_char_head_with_prev(rb_encoding *encoding, const char *start,
                                                              const char *position, const char *end,
                                                              const char **previous)
{
    const char *head = character_start(start, position, end, encoding);
    if (previous)
        *previous = head < position ? head : NULL;
    return head < position ? head + rb_enc_mbclen(head, end, encoding) : head;
}

CAPI const char *onigenc_get_right_adjust_char_head(rb_encoding *encoding, const char *start, const char *position,
                                                    const char *end)
{
    return onigenc_get_right_adjust_char_head_with_prev(encoding, start, position, end, NULL);
}

CAPI const char *onigenc_step_back(rb_encoding *encoding, const char *start, const char *position, const char *end,
                                   int count)
{
    for (; position && count > 0; count--)
        position = position > start ? character_start(start, position - 1, end, encoding) : NULL;
    return position;
}

CAPI const char *onigenc_get_prev_char_head(rb_encoding *encoding, const char *start, const char *position,
                                            const char *end)
{
    return onigenc_step_back(encoding, start, position, end, 1);
}

CAPI long rb_enc_strlen(const char *bytes, const char *end, rb_encoding *encoding)
{
    if (encoding->longest_character == 1)
        return end - bytes;
    long count = 0;
    for (; bytes < end; count++)
        bytes += encoding_step(encoding->index, bytes, end);
    return count;
}

CAPI int onigenc_strlen(rb_encoding *encoding, const char *bytes, const char *end)
{
    return (int)rb_enc_strlen(bytes, end, encoding);
}

CAPI const char *rb_enc_nth(const char *bytes, const char *end, long count, rb_encoding *encoding)
{
    if (encoding->longest_character == 1)
        return bytes + smaller_of(count, end - bytes);
    for (; bytes < end && count > 0; count--)
        bytes += encoding_step(encoding->index, bytes, end);
    return bytes;
}

/* Carries on from the code range of what came before, and returns how many bytes it could judge. */
CAPI long rb_str_coderange_scan_restartable(const char *start, const char *end, rb_encoding *encoding, int *range)
{
    if (*range == CODE_RANGE_BROKEN)
        return end - start;
    const char *cursor = encoding_is_ascii_compatible(encoding->index) ? encoding_skip_ascii(start, end) : start;
    *range = cursor == end && *range != CODE_RANGE_VALID ? CODE_RANGE_ASCII : CODE_RANGE_VALID;
    while (cursor < end) {
        int length = encoding_measure(encoding->index, cursor, end);
        if (length < 0) {
            *range = length == CHARACTER_INVALID ? CODE_RANGE_BROKEN : CODE_RANGE_UNKNOWN;
            break;
        }
        cursor += length;
    }
    return cursor - start;
}

CAPI long rb_memsearch(const char *needle, long needle_length, const char *text, long length, rb_encoding *encoding)
{
    const char *end = text + length;
    for (const char *at = text; at <= end && (at = memmem(at, (size_t)(end - at), needle, (size_t)needle_length));
         at++) {
        if ((at - text) % encoding->shortest_character == 0)
            return at - text;
    }
    return -1;
}
