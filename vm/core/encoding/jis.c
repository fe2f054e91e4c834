#include "vm/core/encoding/jis.h"

enum {
    ESCAPE = 0x1b,
    SHIFT_OUT = 0x0e,
    SHIFT_IN = 0x0f,
    TOP_BITS = 0x8080,
    /* EUC puts this before a half-width kana. */
    KANA_PREFIX = 0x8e00,
    FIRST_KANA = 0x8ea1,
    VOICED_MARK = 0x8ede,
    SEMI_VOICED_MARK = 0x8edf,
    LAST_KANA = SEMI_VOICED_MARK,
    ROW_LENGTH = 94,
};

enum character_set_index {
    SET_ASCII,
    SET_KANJI,
    SET_KANA,
};

/* The first three are in the order of the sets. The others are read as ASCII and kanji. */
static const char escapes[][4] = {"\033(B", "\033$B", "\033(I", "\033(J", "\033$@"};

static bool within(uint32_t code, uint32_t first, uint32_t last)
{
    return code >= first && code <= last;
}

static bool is_kanji(uint32_t code)
{
    return within(code, 0xa1a1, 0xfefe);
}

static bool is_shift_control(uint32_t code)
{
    return code == ESCAPE || code == SHIFT_OUT || code == SHIFT_IN;
}

int jis_base(int encoding)
{
    switch (encoding) {
    case ENCODING_EUC_JP:
    case ENCODING_SHIFT_JIS:
    case ENCODING_ISO_2022_JP:
    case ENCODING_STATELESS_ISO_2022_JP:
        return ENCODING_EUC_JP;
    case ENCODING_CP51932:
    case ENCODING_CP50220:
    case ENCODING_CP50221:
        return ENCODING_CP51932;
    default:
        return -1;
    }
}

/* Each first byte of Shift_JIS stands for two rows. The first bytes skip the kana, and the second skip 0x7f. */
uint32_t jis_to_shift_jis(uint32_t code)
{
    if (code < 0x80 || within(code, FIRST_KANA, LAST_KANA))
        return code & 0xff;
    if (!is_kanji(code))
        return 0;
    uint32_t row = (code >> 8) - 0xa1;
    uint32_t first = 0x81 + row / 2;
    uint32_t second = 0x40 + row % 2 * ROW_LENGTH + (code & 0xff) - 0xa1;
    return (first < 0xa0 ? first : first + 0x40) << 8 | (second < 0x7f ? second : second + 1);
}

uint32_t jis_from_shift_jis(uint32_t code)
{
    if (code <= 0xff)
        return code < 0x80 ? code : KANA_PREFIX | code;
    uint32_t first = code >> 8;
    uint32_t second = code & 0xff;
    uint32_t index = second - 0x40 - (second > 0x7f);
    uint32_t row = (first - 0x81 - (first > 0xa0 ? 0x40 : 0)) * 2 + index / ROW_LENGTH;
    return row < ROW_LENGTH ? (0xa1 + row) << 8 | (0xa1 + index % ROW_LENGTH) : 0;
}

/* Reading */

static int read_escape(int encoding, struct jis_state *state, const char *cursor, const char *end)
{
    long length = smaller_of(end - cursor, (long)strlen(escapes[0]));
    for (int i = 0; i < (int)COUNT_OF(escapes); i++) {
        if (memcmp(cursor, escapes[i], length) != 0 || (i == SET_KANA && encoding == ENCODING_ISO_2022_JP))
            continue;
        if (escapes[i][length])
            return CHARACTER_INCOMPLETE;
        state->set = i > SET_KANA ? i - SET_KANA - 1 : i;
        return (int)length;
    }
    return CHARACTER_INVALID;
}

/* Microsoft's forms refuse the rows that CP51932 leaves empty. */
static bool is_row(int encoding, uint8_t byte)
{
    if (encoding == ENCODING_ISO_2022_JP)
        return within(byte, 0x21, 0x7e);
    return within(byte, 0x21, 0x28) || byte == 0x2d || within(byte, 0x30, 0x74) || within(byte, 0x79, 0x7c);
}

static int read_shifted(int encoding, struct jis_state *state, const char *cursor, const char *end, uint32_t *code)
{
    uint8_t byte = *cursor;
    *code = JIS_NO_CHARACTER;
    if (byte == ESCAPE)
        return read_escape(encoding, state, cursor, end);
    if (encoding == ENCODING_ISO_2022_JP && (byte >= 0x80 || is_shift_control(byte)))
        return CHARACTER_INVALID;
    if (is_shift_control(byte)) {
        state->set = byte == SHIFT_OUT ? SET_KANA : SET_ASCII;
        return 1;
    }
    if (state->set != SET_KANJI) {
        *code = state->set == SET_ASCII && byte < 0x80 ? byte : KANA_PREFIX | byte | 0x80;
        return *code < 0x80 || within(*code, FIRST_KANA, LAST_KANA) ? 1 : CHARACTER_INVALID;
    }
    if (!is_row(encoding, byte))
        return CHARACTER_INVALID;
    if (end - cursor < 2)
        return CHARACTER_INCOMPLETE;
    *code = byte << 8 | (uint8_t)cursor[1] | TOP_BITS;
    return within((uint8_t)cursor[1], 0x21, 0x7e) ? 2 : CHARACTER_INVALID;
}

int jis_read(int encoding, struct jis_state *state, const char *cursor, const char *end, uint32_t *code)
{
    if (encoding_is_dummy(encoding))
        return read_shifted(encoding, state, cursor, end, code);
    /* CP51932 has no characters of three bytes. */
    int length = encoding == ENCODING_CP51932 && (uint8_t)*cursor == 0x8f ? CHARACTER_INVALID
                                                                          : encoding_measure(encoding, cursor, end);
    if (length > 0)
        *code = encoding_decode(encoding, cursor, length);
    if (length > 0 && encoding == ENCODING_SHIFT_JIS)
        *code = jis_from_shift_jis(*code);
    return length;
}

/* Writing */

static void shift_to(struct jis_state *state, int set, value output)
{
    if (state->set != set)
        string_append_text(output, escapes[set]);
    state->set = set;
}

static void write_shifted(struct jis_state *state, uint32_t code, value output)
{
    shift_to(state, code < 0x80 ? SET_ASCII : is_kanji(code) ? SET_KANJI : SET_KANA, output);
    char bytes[] = {(char)(code >> 8 & 0x7f), (char)(code & 0x7f)};
    string_append_bytes(output, is_kanji(code) ? bytes : bytes + 1, 1 + is_kanji(code));
}

static uint32_t widened(uint32_t kana)
{
    static const uint16_t full_width[] =
        u"。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノ"
        u"ハヒフヘホマミムメモヤユヨラリルレロワン゛゜";
    char bytes[CHARACTER_MAXIMUM_LENGTH];
    return encoding_decode(ENCODING_CP51932, bytes,
                           encoding_from_unicode(ENCODING_CP51932, full_width[kana - FIRST_KANA], bytes));
}

/* How far after the full-width kana its form with that mark is, or 0 if it has none. */
static uint32_t voicing_step(uint32_t kana, uint32_t mark)
{
    bool is_ka_to_to = within(kana, 0x8eb6, 0x8ec4);
    bool is_ha_to_ho = within(kana, 0x8eca, 0x8ece);
    if (mark == VOICED_MARK)
        return is_ka_to_to || is_ha_to_ho;
    return mark == SEMI_VOICED_MARK && is_ha_to_ho ? 2 : 0;
}

/* Returns whether `next` was a mark that went into it. */
static bool release_kana(struct jis_state *state, uint32_t next, value output)
{
    uint32_t kana = state->held_kana;
    state->held_kana = 0;
    if (kana)
        write_shifted(state, widened(kana) + voicing_step(kana, next), output);
    return voicing_step(kana, next) > 0;
}

/* CP50220 writes half-width kana as full-width ones. */
static void write_widened(struct jis_state *state, uint32_t code, value output)
{
    if (release_kana(state, code, output))
        return;
    if (voicing_step(code, VOICED_MARK) > 0)
        state->held_kana = code;
    else
        write_shifted(state, within(code, FIRST_KANA, LAST_KANA) ? widened(code) : code, output);
}

bool jis_write(int encoding, struct jis_state *state, uint32_t code, value output)
{
    if (encoding_is_dummy(encoding)) {
        bool has_kana = jis_base(encoding) == ENCODING_CP51932;
        if (is_shift_control(code) || (code >= 0x80 && !is_kanji(code) && !has_kana))
            return false;
    }
    if (encoding == ENCODING_CP50220) {
        write_widened(state, code, output);
    } else if (encoding_is_dummy(encoding)) {
        write_shifted(state, code, output);
    } else {
        uint32_t own = encoding == ENCODING_SHIFT_JIS ? jis_to_shift_jis(code) : code;
        if (own == 0 && code != 0)
            return false;
        char bytes[CHARACTER_MAXIMUM_LENGTH];
        string_append_bytes(output, bytes, encoding_encode(encoding, own, bytes));
    }
    return true;
}

void jis_finish(struct jis_state *state, value output)
{
    release_kana(state, 0, output);
    shift_to(state, SET_ASCII, output);
}
