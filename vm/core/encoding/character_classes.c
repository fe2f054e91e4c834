/* Describes each encoding to the regexp engines. The classes of the legacy encodings are those that CRuby gives them,
 * which are often not what Unicode says of the same characters. */
#include "vm/core/encoding/encoding.h"
#include "vm/data/encoding.h"

_Static_assert((int)CHARSET_INCOMPLETE == (int)CHARACTER_INCOMPLETE, "`read` passes on what encoding_measure says");

/* In the other single-byte encodings, only ASCII has classes and case. */
static const struct {
    const char *names;
    struct charset_classes classes;
} single_byte_classes[] = {
    {"ISO-8859-1",
     {.alpha = "AA B5 BA C0-D6 D8-F6 F8-FF",
      .upper = "C0-D6 D8-DE",
      .lower = "AA B5 BA DF-F6 F8-FF",
      .word = "AA B2-B3 B5 B9-BA BC-BE C0-D6 D8-F6 F8-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A1 AB AD B7 BB BF",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"ISO-8859-2",
     {.alpha = "A1 A3 A5-A6 A9-AC AE-AF B1 B3 B5-B6 B9-BC BE-D6 D8-F6 F8-FE",
      .upper = "A1 A3 A5-A6 A9-AC AE-AF C0-D6 D8-DE",
      .lower = "B1 B3 B5-B6 B9-BC BE-BF DF-F6 F8-FE",
      .word = "A1 A3 A5-A6 A9-AC AE-AF B1 B3 B5-B6 B9-BC BE-D6 D8-F6 F8-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AD",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A1:B1 A3:B3 A5-A6:B5 A9-AC:B9 AE-AF:BE C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"ISO-8859-3",
     {.alpha = "A1 A6 A9-AC AF B1 B5-B6 B9-BC BF-C2 C4-CF D1-D6 D8-E2 E4-EF F1-F6 F8-FE",
      .upper = "A1 A6 A9-AC AF C0-C2 C4-CF D1-D6 D8-DE",
      .lower = "B1 B5-B6 B9-BC BF DF-E2 E4-EF F1-F6 F8-FE",
      .word = "A1 A6 A9-AC AF B1-B3 B5-B6 B9-BD BF-C2 C4-CF D1-D6 D8-E2 E4-EF F1-F6 F8-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AD B7 BD",
      .graph = "A1-A4 A6-AD AF-BD BF-C2 C4-CF D1-E2 E4-EF F1-FF",
      .print = "A0-A4 A6-AD AF-BD BF-C2 C4-CF D1-E2 E4-EF F1-FF",
      .cases = "A1:B1 A6:B6 AA-AC:BA AF:BF C0-C2:E0 C4-CF:E4 D1-D6:F1 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"ISO-8859-4",
     {.alpha = "A1-A3 A5-A6 A9-AC AE B1 B3 B5-B6 B9-D6 D8-F6 F8-FE",
      .upper = "A1 A3 A5-A6 A9-AC AE BD C0-D6 D8-DE",
      .lower = "A2 B1 B3 B5-B6 B9-BC BE-BF DF-F6 F8-FE",
      .word = "A1-A3 A5-A6 A9-AC AE B1 B3 B5-B6 B9-D6 D8-F6 F8-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AD",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A1:B1 A3:B3 A5-A6:B5 A9-AC:B9 AE:BE BD:BF C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"ISO-8859-5",
     {.alpha = "A1-AC AE-EF F1-FC FE-FF",
      .upper = "A1-AC AE-CF",
      .lower = "D0-EF F1-FC FE-FF",
      .word = "A1-AC AE-EF F1-FC FE-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AD",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A1-AC:F1 AE-AF:FE B0-CF:D0"}},
    {"ISO-8859-6 Windows-1256",
     {.alpha = "C1-DA E0-F2",
      .word = "C1-DA E0-F2",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AC-AD BB BF",
      .graph = "A4 AC-AD BB BF C1-DA E0-F2",
      .print = "A0 A4 AC-AD BB BF C1-DA E0-F2"}},
    {"ISO-8859-7",
     {.alpha = "B6 B8-BA BC BE-D1 D3-FE",
      .upper = "B6 B8-BA BC BE-BF C1-D1 D3-DB",
      .lower = "C0 DC-FE",
      .word = "B2-B3 B6 B8-BA BC-D1 D3-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A1-A2 AB AD AF B7 BB",
      .graph = "A1-A3 A6-A9 AB-AD AF-D1 D3-FE",
      .print = "A0-A3 A6-A9 AB-AD AF-D1 D3-FE",
      .cases = "B6:DC B8-BA:DD BC:FC BE-BF:FD C1-D1:E1 D3-DB:F3"}},
    {"ISO-8859-8 Windows-1255",
     {.alpha = "B5 E0-FA",
      .lower = "B5",
      .word = "B2-B3 B5 B9 BC-BE E0-FA",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AB AD B7 BB DF",
      .graph = "A2-BE DF-FA",
      .print = "A0 A2-BE DF-FA"}},
    {"ISO-8859-9",
     {.alpha = "AA B5 BA C0-D6 D8-F6 F8-FF",
      .upper = "C0-D6 D8-DE",
      .lower = "AA B5 BA DF-F6 F8-FF",
      .word = "AA B2-B3 B5 B9-BA BC-BE C0-D6 D8-F6 F8-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A1 AB AD B7 BB BF",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "C0-D6:E0 D8-DC:F8 DE:FE",
      .sharp_s = 0xdf}},
    {"ISO-8859-10",
     {.alpha = "A1-A6 A8-AC AE-AF B1-B6 B8-BC BE-FF",
      .upper = "A1-A6 A8-AC AE-AF C0-DE",
      .lower = "B1-B6 B8-BC BE-BF DF-FF",
      .word = "A1-A6 A8-AC AE-AF B1-B6 B8-BC BE-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AD B7 BD",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A1-A6:B1 A8-AC:B8 AE-AF:BE C0-DE:E0",
      .sharp_s = 0xdf}},
    {"ISO-8859-11 TIS-620 Windows-874",
     {.alpha = "A1-DA DF-FB",
      .word = "A1-DA DF-FB",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .graph = "A1-DA DF-FB",
      .print = "A0-DA DF-FB"}},
    {"ISO-8859-13 Windows-1257",
     {.alpha = "A8 AA AF B5 B8 BA BF-D6 D8-F6 F8-FE",
      .upper = "A8 AA AF C0-D6 D8-DE",
      .lower = "B5 B8 BA BF DF-F6 F8-FE",
      .word = "A8 AA AF B2-B3 B5 B8-BA BC-D6 D8-F6 F8-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A1 A5 AB AD B4 B7 BB FF",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A8:B8 AA:BA AF:BF C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"ISO-8859-14",
     {.alpha = "A1-A2 A4-A6 A8 AA-AC AF-B5 B7-FF",
      .upper = "A1 A4 A6 A8 AA AC AF-B0 B2 B4 B7 BB BD C0-DE",
      .lower = "A2 A5 AB B1 B3 B5 B8-BA BC BE-BF DF-FF",
      .word = "A1-A2 A4-A6 A8 AA-AC AF-B5 B7-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "AD",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A1:A2 A4:A5 A6:AB A8:B8 AA:BA AC:BC AF:FF B0:B1 B2:B3 B4:B5 B7:B9 BB:BF BD:BE C0-DE:E0",
      .sharp_s = 0xdf}},
    {"ISO-8859-15",
     {.alpha = "A6 A8 AA B4-B5 B8 BA BC-BE C0-D6 D8-F6 F8-FF",
      .upper = "A6 B4 BC BE C0-D6 D8-DE",
      .lower = "A8 AA B5 B8 BA BD DF-F6 F8-FF",
      .word = "A6 A8 AA B2-B5 B8-BA BC-BE C0-D6 D8-F6 F8-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A1 AB AD B7 BB BF",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A6:A8 B4:B8 BC:BD BE:FF C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"ISO-8859-16",
     {.alpha = "A1-A3 A6 A8 AA AC AE-AF B2-B4 B8-BA BC-FF",
      .upper = "A1 A3 A6 AA AC AF B2 B4 BC BE C0-DE",
      .lower = "A2 A8 AE B3 B8-BA BD BF DF-FF",
      .word = "A1-A3 A6 A8 AA AC AE-AF B2-B4 B8-BA BC-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A5 AB AD B5 B7 BB",
      .graph = "A1-FF",
      .print = "A0-FF",
      .cases = "A1:A2 A3:B3 A6:A8 AA:BA AC:AE AF:BF B2:B9 B4:B8 BC:BD BE:FF C0-DE:E0",
      .sharp_s = 0xdf}},
    {"KOI8-R",
     {.alpha = "A3 B3 C0-FF",
      .upper = "B3 E0-FF",
      .lower = "A3 C0-DF",
      .word = "9D A3 B3 C0-FF",
      .space = "9A",
      .blank = "9A",
      .punct = "9E",
      .graph = "80-99 9B-FF",
      .print = "80-FF",
      .cases = "B3:A3 E0-FF:C0"}},
    {"KOI8-U",
     {.alpha = "A3-A4 A6-A7 AD B3-B4 B6-B7 BD C0-FF",
      .upper = "B3-B4 B6-B7 BD E0-FF",
      .lower = "A3-A4 A6-A7 AD C0-DF",
      .word = "9D A3-A4 A6-A7 AD B3-B4 B6-B7 BD C0-FF",
      .space = "9A",
      .blank = "9A",
      .punct = "9E",
      .graph = "80-99 9B-FF",
      .print = "80-FF",
      .cases = "B3-B4:A3 B6-B7:A6 BD:AD E0-FF:C0"}},
    {"Windows-1250",
     {.alpha = "8A 8C-8F 9A 9C-9F A3 A5 AA AF B3 B5 B9-BA BC BE-D6 D8-F6 F8-FE",
      .upper = "8A 8C-8F A3 A5 AA AF BC C0-D6 D8-DE",
      .lower = "9A 9C-9F B3 B5 B9-BA BE-BF DF-F6 F8-FE",
      .word = "8A 8C-8F 9A 9C-9F A3 A5 AA AF B2-B3 B5 B9-BA BC-D6 D8-F6 F8-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "82-89 8B 91-99 9B",
      .punct = "A1 AB AD B7 BB",
      .graph = "80 8A 8C-8F 9A 9C-9F A1-FF",
      .print = "80 8A 8C-8F 9A 9C-FF",
      .cases = "8A:9A 8C-8F:9C A3:B3 A5:B9 AA:BA AF:BF BC:BE C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"Windows-1251",
     {.alpha = "80-81 83 8A 8C-90 9A 9C-9F A1-A3 A5 A8 AA AF B2-B5 B8 BA BC-FF",
      .upper = "80-81 8A 8C-8F A1 A3 A5 A8 AA AF B2 BD C0-DF",
      .lower = "83 90 9A 9C-9F A2 B3-B5 B8 BA BC BE-BF E0-FF",
      .word = "80-81 83 8A 8C-90 9A 9C-9F A1-A3 A5 A8 AA AF B2-B5 B8 BA BC-FF",
      .space = "A0",
      .cntrl = "98",
      .punct = "82 84-87 89 8B 91-97 9B A4 A6-A7 A9 AB-AE B0-B1 B5-B7 BB",
      .graph = "80-87 89-97 9A-9F A1-B8 BA-FF",
      .print = "80-87 89-97 9A-B8 BA-FF",
      .cases = "80:90 81:83 8A:9A 8C-8F:9C A1:A2 A3:BC A5:B4 A8:B8 AA:BA AF:BF B2:B3 BD:BE C0-DF:E0"}},
    {"Windows-1252",
     {.alpha = "8A 8C 8E 9A 9C 9E-9F AA B5 BA C0-D6 D8-F6 F8-FF",
      .upper = "8A 8C 8E 9F C0-D6 D8-DE",
      .lower = "9A 9C 9E AA B5 BA DF-F6 F8-FF",
      .word = "8A 8C 8E 9A 9C 9E-9F AA B2-B3 B5 B9-BA BC-BE C0-D6 D8-F6 F8-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "82-89 8B 91-99 9B",
      .punct = "A1 AB AD B7 BB BF",
      .graph = "80 8A 8C 8E 9A 9C 9E-9F A1-FF",
      .print = "80 8A 8C 8E 9A 9C 9E-FF",
      .cases = "8A:9A 8C:9C 8E:9E 9F:FF C0-D6:E0 D8-DE:F8",
      .sharp_s = 0xdf}},
    {"Windows-1253",
     {.alpha = "A2 B5-B6 B8-BA BC BE-D1 D3-FE",
      .upper = "A2 B6 B8-BA BC BE-BF C1-D1 D3-DB",
      .lower = "B5 C0 DC-FE",
      .word = "A2 B2-B3 B5-B6 B8-BA BC-D1 D3-FE",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-9F",
      .punct = "A1 AB AD AF B7 BB",
      .graph = "A1-A3 A6-A9 AB-AD AF-D1 D3-FE",
      .print = "A0-A3 A6-A9 AB-AD AF-D1 D3-FE",
      .cases = "A2:DC B8-BA:DD BC:FC BE-BF:FD C1-D1:E1 D3-DB:F3"}},
    {"Windows-1254",
     {.alpha = "8A 8C 9A 9C 9F AA B5 BA C0-D6 D8-F6 F8-FF",
      .upper = "8A 8C 9F C0-D6 D8-DE",
      .lower = "9A 9C AA B5 BA DF-F6 F8-FF",
      .word = "8A 8C 9A 9C 9F AA B2-B3 B5 B9-BA BC-BE C0-D6 D8-F6 F8-FF",
      .space = "A0",
      .blank = "A0",
      .cntrl = "80-89 8B 8D-99 9B 9D-9E",
      .punct = "A1 AB AD B7 BB BF",
      .graph = "8A 8C 9A 9C 9F A1-FF",
      .print = "8A 8C 9A 9C 9F-FF",
      .cases = "8A:9A 8C:9C 9F:FF C0-D6:E0 D8-DC:F8 DE:FE",
      .sharp_s = 0xdf}},
};

#define MULTIBYTE_CLASSES .word = "81-7FFFFFFF", .graph = "81-7FFFFFFF", .print = "81-7FFFFFFF"

static const struct charset_classes multibyte_classes = {MULTIBYTE_CLASSES};

#define SHIFT_JIS_CLASSES \
    MULTIBYTE_CLASSES, .hiragana = "829F-82F1", .katakana = "8340-8396", .latin = "41-5A 61-7A 8260-8279 8281-829A", \
                       .greek = "839F-83B6 83BF-83D6", .cyrillic = "8440-8460 8470-8491", \
                       .cases = "8260-8279:8281 839F-83B6:83BF 8440-844E:8470 844F-8460:8480"

static const struct charset_classes shift_jis_classes = {SHIFT_JIS_CLASSES, .han = "8157 889F-9872 989F-EAA4"};

static const struct charset_classes windows_31j_classes = {
    SHIFT_JIS_CLASSES,
    .han = "8157 889F-9872 989F-EAA4 ED40-EEEC FA5C-FC4B",
};

static const struct charset_classes euc_jp_classes = {
    MULTIBYTE_CLASSES,
    .hiragana = "A4A1-A4F3",
    .katakana = "8EA6-8EAF 8EB1-8EDD A5A1-A5F6",
    .han = "A1B8 B0A1-CFD3 D0A1-F4A6 8FB0A1-8FEDF3",
    .latin = "41-5A 61-7A A3C1-A3DA A3E1-A3FA",
    .greek = "A6A1-A6B8 A6C1-A6D8",
    .cyrillic = "A7A1-A7C1 A7D1-A7F1",
    .cases = "A3C1-A3DA:A3E1 A6A1-A6B8:A6C1 A7A1-A7C1:A7D1",
};

static bool is_among(const char *names, int encoding)
{
    for (size_t length; (length = strcspn(names, " ")) > 0; names += length + strspn(names + length, " ")) {
        if (encoding_find_in_table(names, length) == encoding)
            return true;
    }
    return false;
}

static const struct charset_classes *classes_of(int encoding)
{
    if (is_among("Shift_JIS MacJapanese", encoding))
        return &shift_jis_classes;
    if (encoding_form(encoding) == FORM_SHIFT_JIS)
        return &windows_31j_classes;
    if (encoding_form(encoding) == FORM_EUC_JP)
        return &euc_jp_classes;
    if (!encoding_is_single_byte(encoding))
        return encoding_is_unicode(encoding) ? NULL : &multibyte_classes;
    for (size_t i = 0; i < COUNT_OF(single_byte_classes); i++) {
        if (is_among(single_byte_classes[i].names, encoding))
            return &single_byte_classes[i].classes;
    }
    return NULL;
}

/* A code of four bytes has its top bit set. It is moved down to just above those of three, which keeps the order. */
static int read_character(int encoding, const uint8_t *at, const uint8_t *end, int32_t *character)
{
    int length = encoding_measure(encoding, (const char *)at, (const char *)end);
    uint32_t code = length > 0 ? encoding_decode(encoding, (const char *)at, length) : *at;
    *character = (int32_t)(code > INT32_MAX ? code - 0x7f000000 : code);
    return length;
}

/* Whether a character may go on after this byte. In GB18030 the second of four bytes is a digit. */
static bool may_continue(int encoding, const char *byte)
{
    return encoding_measure(encoding, byte, byte + 1) == CHARACTER_INCOMPLETE ||
           (encoding_form(encoding) == FORM_GB18030 && *byte >= '0' && *byte <= '9');
}

/* Knowing that a character ends at `at` spares most of the way back that encoding_character_start has to go. A last
 * byte that is no character alone ends the longest one that fits. Any other needs a boundary to read on from. */
static const uint8_t *previous_character(int encoding, const uint8_t *text, const uint8_t *at)
{
    const char *start = (const char *)text;
    const char *end = (const char *)at;
    if (!encoding_is_unicode(encoding)) {
        for (int length = 4; length > 1 && encoding_measure(encoding, end - 1, end) != 1; length--) {
            if (length <= end - start && encoding_measure(encoding, end - length, end) == length)
                return at - length;
        }
        for (start = end - 1; start > (const char *)text && may_continue(encoding, start - 1);)
            start--;
    }
    return (const uint8_t *)encoding_character_start(encoding, start, end - 1, end);
}

const struct charset *encoding_charset(int encoding)
{
    static struct charset charsets[ENCODING_COUNT];
    if (encoding <= ENCODING_US_ASCII || encoding_form(encoding) == FORM_UTF_8)
        return NULL;
    struct charset *charset = &charsets[encoding];
    if (!charset->encoding) {
        *charset = (struct charset){classes_of(encoding), encoding, encoding_unit(encoding), NULL, NULL};
        charset->read = encoding_is_single_byte(encoding) ? NULL : read_character;
        charset->previous = encoding_is_single_byte(encoding) ? NULL : previous_character;
    }
    return charset->classes || charset->read ? charset : NULL;
}
