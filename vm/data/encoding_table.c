/* Every encoding that Ruby names. The first ones are in the order of their constants in string.h and encoding.h. */
#include <strings.h>

#include "vm/data/encoding.h"

const struct encoding_description encoding_descriptions[ENCODING_COUNT] = {
    {"ASCII-8BIT", "BINARY", NULL, FORM_SINGLE_BYTE},
    {"UTF-8", "CP65001", NULL, FORM_UTF_8},
    {"US-ASCII", "ASCII ANSI_X3.4-1968 646", NULL, FORM_ASCII},
    {"UTF-16BE", "UCS-2BE", NULL, FORM_UTF_16BE},
    {"UTF-16LE", "", NULL, FORM_UTF_16LE},
    {"UTF-32BE", "UCS-4BE", NULL, FORM_UTF_32BE},
    {"UTF-32LE", "UCS-4LE", NULL, FORM_UTF_32LE},
    {"UTF-16", "", NULL, FORM_DUMMY},
    {"UTF-32", "", NULL, FORM_DUMMY},
    {"UTF8-MAC", "UTF-8-MAC UTF-8-HFS", NULL, FORM_UTF_8},
    {"EUC-JP", "eucJP", "EUC-JP", FORM_EUC_JP},
    {"ISO-8859-1", "ISO8859-1", "ISO-8859-1", FORM_SINGLE_BYTE},
    {"ISO-2022-JP", "ISO2022-JP", NULL, FORM_DUMMY},
    {"stateless-ISO-2022-JP", "", NULL, FORM_EMACS_MULE},
    {"Shift_JIS", "", "SHIFT_JIS", FORM_SHIFT_JIS},
    {"CP51932", "", "CP932", FORM_EUC_JP},
    {"CP50220", "", NULL, FORM_DUMMY},
    {"CP50221", "", NULL, FORM_DUMMY},
    {"CP950", "", "CP950", FORM_BIG5},
    {"Windows-31J", "CP932 csWindows31J SJIS PCK", "CP932", FORM_SHIFT_JIS},
    {"Big5", "", "BIG5", FORM_BIG5},
    {"Big5-HKSCS", "Big5-HKSCS:2008", "BIG5-HKSCS", FORM_BIG5},
    {"CESU-8", "", NULL, FORM_CESU_8},
    {"CP949", "", "CP949", FORM_CP949},
    {"EUC-KR", "eucKR", "EUC-KR", FORM_EUC},
    {"GB18030", "", "GB18030", FORM_GB18030},
    {"GBK", "CP936", "GBK", FORM_GBK},
    {"ISO-8859-2", "ISO8859-2", "ISO-8859-2", FORM_SINGLE_BYTE},
    {"ISO-8859-3", "ISO8859-3", "ISO-8859-3", FORM_SINGLE_BYTE},
    {"ISO-8859-4", "ISO8859-4", "ISO-8859-4", FORM_SINGLE_BYTE},
    {"ISO-8859-5", "ISO8859-5", "ISO-8859-5", FORM_SINGLE_BYTE},
    {"ISO-8859-6", "ISO8859-6", "ISO-8859-6", FORM_SINGLE_BYTE},
    {"ISO-8859-7", "ISO8859-7", "ISO-8859-7", FORM_SINGLE_BYTE},
    {"ISO-8859-8", "ISO8859-8", "ISO-8859-8", FORM_SINGLE_BYTE},
    {"ISO-8859-9", "ISO8859-9", "ISO-8859-9", FORM_SINGLE_BYTE},
    {"ISO-8859-10", "ISO8859-10", "ISO-8859-10", FORM_SINGLE_BYTE},
    {"ISO-8859-11", "ISO8859-11", "ISO-8859-11", FORM_SINGLE_BYTE},
    {"ISO-8859-13", "ISO8859-13", "ISO-8859-13", FORM_SINGLE_BYTE},
    {"ISO-8859-14", "ISO8859-14", "ISO-8859-14", FORM_SINGLE_BYTE},
    {"ISO-8859-15", "ISO8859-15", "ISO-8859-15", FORM_SINGLE_BYTE},
    {"ISO-8859-16", "ISO8859-16", "ISO-8859-16", FORM_SINGLE_BYTE},
    {"KOI8-R", "CP878", "KOI8-R", FORM_SINGLE_BYTE},
    {"KOI8-U", "", "KOI8-U", FORM_SINGLE_BYTE},
    {"Windows-1250", "CP1250", "WINDOWS-1250", FORM_SINGLE_BYTE},
    {"Windows-1251", "CP1251", "WINDOWS-1251", FORM_SINGLE_BYTE},
    {"Windows-1252", "CP1252", "WINDOWS-1252", FORM_SINGLE_BYTE},
    {"Windows-1253", "CP1253", "WINDOWS-1253", FORM_SINGLE_BYTE},
    {"Windows-1254", "CP1254", "WINDOWS-1254", FORM_SINGLE_BYTE},
    {"Windows-1257", "CP1257", "WINDOWS-1257", FORM_SINGLE_BYTE},
    {"IBM437", "CP437", "IBM437", FORM_SINGLE_BYTE},
    {"IBM737", "CP737", "CP737", FORM_SINGLE_BYTE},
    {"IBM775", "CP775", "IBM775", FORM_SINGLE_BYTE},
    {"CP850", "IBM850", "CP850", FORM_SINGLE_BYTE},
    {"IBM852", "", "IBM852", FORM_SINGLE_BYTE},
    {"CP852", "", "CP852", FORM_SINGLE_BYTE},
    {"IBM855", "", "IBM855", FORM_SINGLE_BYTE},
    {"CP855", "", "CP855", FORM_SINGLE_BYTE},
    {"IBM857", "CP857", "IBM857", FORM_SINGLE_BYTE},
    {"IBM860", "CP860", "IBM860", FORM_SINGLE_BYTE},
    {"IBM861", "CP861", "IBM861", FORM_SINGLE_BYTE},
    {"IBM862", "CP862", "IBM862", FORM_SINGLE_BYTE},
    {"IBM863", "CP863", "IBM863", FORM_SINGLE_BYTE},
    {"IBM864", "CP864", "IBM864", FORM_SINGLE_BYTE},
    {"IBM865", "CP865", "IBM865", FORM_SINGLE_BYTE},
    {"IBM866", "CP866", "IBM866", FORM_SINGLE_BYTE},
    {"IBM869", "CP869", "IBM869", FORM_SINGLE_BYTE},
    {"macCyrillic", "", "MAC-CYRILLIC", FORM_SINGLE_BYTE},
    {"macIceland", "", "MAC-IS", FORM_SINGLE_BYTE},
    {"macRoman", "", "MACINTOSH", FORM_SINGLE_BYTE},
    {"macUkraine", "", "MAC-UK", FORM_SINGLE_BYTE},
    {"IBM037", "ebcdic-cp-us", "IBM037", FORM_DUMMY},
    {"eucJP-ms", "euc-jp-ms", "EUC-JP-MS", FORM_EUC_JP},
    {"EUC-JIS-2004", "EUC-JISX0213", "EUC-JISX0213", FORM_EUC_JP},
    {"GB2312", "EUC-CN eucCN", "GB2312", FORM_EUC},
    {"Windows-1256", "CP1256", "WINDOWS-1256", FORM_SINGLE_BYTE},
    {"Windows-1255", "CP1255", "WINDOWS-1255", FORM_SINGLE_BYTE},
    {"TIS-620", "", "TIS-620", FORM_SINGLE_BYTE},
    {"Windows-874", "CP874", "WINDOWS-874", FORM_SINGLE_BYTE},
    /* The rest are not transcoded. CRuby has no converter for these. */
    [ENCODING_FIRST_UNCONVERTED] = {"Emacs-Mule", "", NULL, FORM_EMACS_MULE},
    {"EUC-TW", "eucTW", "EUC-TW", FORM_EUC_TW},
    {"Windows-1258", "CP1258", NULL, FORM_SINGLE_BYTE},
    {"GB1988", "", NULL, FORM_SINGLE_BYTE},
    {"macCentEuro", "", "MAC-CENTRALEUROPE", FORM_SINGLE_BYTE},
    {"macThai", "", NULL, FORM_SINGLE_BYTE},
    {"ISO-2022-JP-2", "ISO2022-JP2", NULL, FORM_DUMMY},
    {"MacJapanese", "MacJapan", NULL, FORM_SHIFT_JIS},
    {"UTF-7", "CP65000", NULL, FORM_DUMMY},
    /* It has one for these, but iconv has at most a near relative, which only serves to tell letters. */
    {"Big5-UAO", "", NULL, FORM_BIG5},
    {"CP951", "", "BIG5-HKSCS", FORM_BIG5},
    {"GB12345", "", NULL, FORM_EUC},
    {"IBM720", "CP720", NULL, FORM_SINGLE_BYTE},
    {"macCroatian", "", NULL, FORM_SINGLE_BYTE},
    {"macGreek", "", NULL, FORM_SINGLE_BYTE},
    {"macRomania", "", NULL, FORM_SINGLE_BYTE},
    {"macTurkish", "", NULL, FORM_SINGLE_BYTE},
    {"UTF8-DoCoMo", "", NULL, FORM_UTF_8},
    {"SJIS-DoCoMo", "", "CP932", FORM_SHIFT_JIS},
    {"UTF8-KDDI", "", NULL, FORM_UTF_8},
    {"SJIS-KDDI", "", "CP932", FORM_SHIFT_JIS},
    {"ISO-2022-JP-KDDI", "", NULL, FORM_DUMMY},
    {"stateless-ISO-2022-JP-KDDI", "", NULL, FORM_EMACS_MULE},
    {"UTF8-SoftBank", "", NULL, FORM_UTF_8},
    {"SJIS-SoftBank", "", "CP932", FORM_SHIFT_JIS},
};

const char *encoding_name(int encoding)
{
    return encoding_descriptions[encoding].name;
}

const char *encoding_display_name(int encoding)
{
    return encoding == ENCODING_BINARY ? "BINARY (ASCII-8BIT)" : encoding_name(encoding);
}

bool encoding_is_ascii_compatible(int encoding)
{
    return encoding <= ENCODING_US_ASCII || (!encoding_is_dummy(encoding) && encoding_unit(encoding) == 1);
}

static bool list_includes(const char *list, const char *name, size_t length)
{
    while (*list) {
        const char *end = strchrnul(list, ' ');
        if ((size_t)(end - list) == length && strncasecmp(list, name, length) == 0)
            return true;
        list = *end ? end + 1 : end;
    }
    return false;
}

static bool is_named(int encoding, const char *name, size_t length)
{
    const struct encoding_description *description = &encoding_descriptions[encoding];
    return list_includes(description->name, name, length) || list_includes(description->aliases, name, length);
}

/* A program uses few names, over and over, so the search starts where the last one with a like name ended. */
int encoding_find_in_table(const char *name, size_t length)
{
    static uint8_t guesses[64];
    if (length == 0)
        return -1;
    uint8_t *guess = &guesses[((uint8_t)name[0] + 5 * (uint8_t)name[length - 1] + 11 * length) % COUNT_OF(guesses)];
    if (is_named(*guess, name, length))
        return *guess;
    for (int encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        if (is_named(encoding, name, length))
            return *guess = encoding;
    }
    return -1;
}
