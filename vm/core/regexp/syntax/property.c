/* Named sets: POSIX brackets, and Unicode's categories, scripts, blocks and binary properties. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <unictype.h>

#include "vm/core/regexp/syntax/parser.h"
#include "vm/core/unicode/unicode.h"

/* Longer than any name in Unicode. */
enum {
    NAME_SIZE = 64
};

struct posix_class {
    const char *name;
    uint64_t ascii[2];
    const char *unicode; /* With no complement either, it has only ASCII members. */
    const char *complement;
    const char *sources; /* As in struct pattern_property. */
};

#define LETTERS 0x07fffffe07fffffe
#define DIGITS 0x03ff000000000000

static const struct posix_class posix_classes[] = {
    {"digit", {DIGITS, 0}, "\\p{Nd}", "\\P{Nd}", "nd"},
    {"word",
     {DIGITS, 0x07fffffe87fffffe},
     "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}",
     NULL,
     "alphabetic m nd pc"},
    {"space", {0x100003e00, 0}, "\\p{White_Space}", "\\P{White_Space}", NULL},
    {"xdigit", {DIGITS, 0x7e0000007e}, NULL, NULL, NULL},
    {"alpha", {0, LETTERS}, "\\p{Alphabetic}", "\\P{Alphabetic}", "alphabetic"},
    {"alnum", {DIGITS, LETTERS}, "\\p{Alphabetic}\\p{Nd}", NULL, "alphabetic nd"},
    {"upper", {0, 0x07fffffe}, "\\p{Uppercase}", "\\P{Uppercase}", "uppercase"},
    {"lower", {0, 0x07fffffe00000000}, "\\p{Lowercase}", "\\P{Lowercase}", "lowercase"},
    {"blank", {0x100000200, 0}, "\\t\\p{Zs}", NULL, NULL},
    {"cntrl", {0xffffffff, 0x8000000000000000}, "\\p{Cc}", "\\P{Cc}", NULL},
    {"punct", {0xfc00fffe00000000, 0x78000001f8000001}, "\\p{P}$+<=>\\^`|~", NULL, "p"},
    {"graph", {0xfffffffe00000000, 0x7fffffffffffffff}, NULL, "\\p{White_Space}\\p{Cc}\\p{Cn}", "assigned"},
    {"print", {0xffffffff00000000, 0x7fffffffffffffff}, NULL, "\\p{Cc}\\p{Cn}\\p{Zl}\\p{Zp}", "assigned"},
    {"ascii", {UINT64_MAX, UINT64_MAX}, NULL, NULL, NULL},
};

static struct pattern_node *property_node(struct parser *parser, struct pattern_property property)
{
    struct pattern_node *node = parser_node(parser, PATTERN_PROPERTY, NULL);
    node->property = memcpy(parser_allocate(parser, sizeof property), &property, sizeof property);
    return node;
}

static const char *enclose(struct parser *parser, const char *before, const char *name, const char *after)
{
    char *text = parser_allocate(parser, strlen(before) + strlen(name) + strlen(after) + 1);
    stpcpy(stpcpy(stpcpy(text, before), name), after);
    return text;
}

/* CRuby keeps only these of a legacy encoding's classes to ASCII when asked to, so its \s takes a no-break space. */
static bool can_be_ascii_in_legacy_encoding(const char *name)
{
    return strcmp(name, "word") == 0 || strcmp(name, "graph") == 0 || strcmp(name, "print") == 0;
}

static struct pattern_node *posix_node(struct parser *parser, const struct posix_class *row, bool ascii)
{
    struct pattern_property property = {
        row->unicode, row->complement, {row->ascii[0], row->ascii[1]}, ascii ? NULL : row->sources};
    if (parser->pattern->charset) {
        struct pattern_node *node = property_node(parser, property);
        return ascii && can_be_ascii_in_legacy_encoding(row->name) ? node : parser_legacy_set(parser, row->name, node);
    }
    bool is_one_case = strcmp(row->name, "upper") == 0 || strcmp(row->name, "lower") == 0;
    if (ascii || (!row->unicode && !row->complement)) {
        property.items = enclose(parser, "[:", row->name, ":]");
        property.complement = enclose(parser, "[:^", row->name, ":]");
    } else if ((parser->options & PATTERN_IGNORE_CASE) && is_one_case) {
        property = (struct pattern_property){"\\p{Cased}", "\\P{Cased}", {0, LETTERS}, "cased"};
    }
    return property_node(parser, property);
}

struct pattern_node *parser_posix_class(struct parser *parser, const char *name, size_t length, bool ascii)
{
    for (size_t i = 0; i < sizeof posix_classes / sizeof *posix_classes; i++) {
        if (strlen(posix_classes[i].name) == length && memcmp(posix_classes[i].name, name, length) == 0)
            return posix_node(parser, &posix_classes[i], ascii);
    }
    return NULL;
}

/* CRuby judges the first 256 characters by a table of Latin-1, whose words include superscripts and fractions. */
struct pattern_node *parser_word_set(struct parser *parser, bool ascii)
{
    struct pattern_node *node = parser_posix_class(parser, "word", strlen("word"), ascii);
    if (ascii || parser->pattern->charset)
        return node;
    struct pattern_property property = *node->property;
    property.items = enclose(parser, "\\xb2\\xb3\\xb9\\xbc-\\xbe", property.items, "");
    return property_node(parser, property);
}

/* Case, spaces, hyphens and underscores do not count. False if it cannot be a name. */
static bool normalize(const char *name, size_t length, char result[NAME_SIZE])
{
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        char lower = (char)(name[i] | 0x20);
        if (name[i] == ' ' || name[i] == '-' || name[i] == '_')
            continue;
        if (used == NAME_SIZE - 1 || !(parser_is_digit(name[i]) || (lower >= 'a' && lower <= 'z')))
            return false;
        result[used++] = lower;
    }
    result[used] = '\0';
    return used > 0;
}

/* PCRE2 says whether it knows the name, and which ASCII characters have the property. */
static struct pattern_node *library_property(struct parser *parser, const char *prefix, const char *bare_name)
{
    const char *name = enclose(parser, prefix, bare_name, "");
    struct pattern_property property = {
        enclose(parser, "\\p{", name, "}"), enclose(parser, "\\P{", name, "}"), {0}, name + strlen(prefix)};
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)property.items, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    if (!code)
        return NULL;
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    for (unsigned char byte = 0; byte < 128; byte++) {
        if (pcre2_match(code, &byte, 1, 0, 0, data, NULL) > 0)
            property.ascii[byte / 64] |= (uint64_t)1 << (byte % 64);
    }
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return property_node(parser, property);
}

/* A script, block or other property that Unicode 14 lacks. */
static struct pattern_node *recent_property(struct parser *parser, const char *name)
{
    const struct unicode_change *change = unicode_change_of(name, strlen(name));
    if (!change || change->is_old)
        return NULL;
    struct pattern_node *set = parser_node(parser, PATTERN_UNION, NULL);
    for (const struct unicode_range *range = change->added; range->last; range++)
        parser_add_range(parser, set, (int32_t)range->first, (int32_t)range->last);
    return set;
}

static struct pattern_node *block_range(struct parser *parser, const char *name)
{
    const uc_block_t *blocks;
    size_t count;
    uc_all_blocks(&blocks, &count);
    for (size_t i = 0; i < count; i++) {
        char block_name[NAME_SIZE];
        bool is_surrogates = blocks[i].start >= 0xd800 && blocks[i].start <= 0xdfff;
        if (normalize(blocks[i].name, strlen(blocks[i].name), block_name) && strcmp(block_name, name) == 0) {
            struct pattern_node *range = parser_node(parser, PATTERN_RANGE, NULL);
            range->low = (int32_t)blocks[i].start;
            range->high = (int32_t)blocks[i].end;
            return parser_node(parser, PATTERN_UNION, is_surrogates ? NULL : range);
        }
    }
    return NULL;
}

/* PCRE2 knows the general categories only by their short names. */
static const char *category_abbreviation(const char *name)
{
    static const char *const categories[][2] = {
        {"letter", "l"},
        {"casedletter", "lc"},
        {"uppercaseletter", "lu"},
        {"lowercaseletter", "ll"},
        {"titlecaseletter", "lt"},
        {"modifierletter", "lm"},
        {"otherletter", "lo"},
        {"mark", "m"},
        {"combiningmark", "m"},
        {"nonspacingmark", "mn"},
        {"spacingmark", "mc"},
        {"enclosingmark", "me"},
        {"number", "n"},
        {"decimalnumber", "nd"},
        {"letternumber", "nl"},
        {"othernumber", "no"},
        {"punctuation", "p"},
        {"punct", "p"},
        {"connectorpunctuation", "pc"},
        {"dashpunctuation", "pd"},
        {"openpunctuation", "ps"},
        {"closepunctuation", "pe"},
        {"initialpunctuation", "pi"},
        {"finalpunctuation", "pf"},
        {"otherpunctuation", "po"},
        {"symbol", "s"},
        {"mathsymbol", "sm"},
        {"currencysymbol", "sc"},
        {"modifiersymbol", "sk"},
        {"othersymbol", "so"},
        {"separator", "z"},
        {"spaceseparator", "zs"},
        {"lineseparator", "zl"},
        {"paragraphseparator", "zp"},
        {"other", "c"},
        {"control", "cc"},
        {"format", "cf"},
        {"surrogate", "cs"},
        {"privateuse", "co"},
        {"unassigned", "cn"},
    };
    for (size_t i = 0; i < sizeof categories / sizeof *categories; i++) {
        if (strcmp(categories[i][0], name) == 0)
            return categories[i][1];
    }
    return name;
}

struct pattern_node *parser_property(struct parser *parser, const char *written, size_t length)
{
    char normalized[NAME_SIZE];
    if (!normalize(written, length, normalized))
        return NULL;
    if (parser->pattern->charset) {
        struct pattern_node *node = parser_posix_class(parser, normalized, strlen(normalized), false);
        return node ? node : parser_legacy_set(parser, normalized, NULL);
    }
    const char *name = strcmp(normalized, "xposixpunct") == 0 ? "punct" : category_abbreviation(normalized);
    if (strcmp(name, "assigned") == 0)
        return property_node(parser,
                             (struct pattern_property){"\\P{Cn}", "\\p{Cn}", {UINT64_MAX, UINT64_MAX}, "assigned"});
    if ((parser->options & PATTERN_IGNORE_CASE) && (strcmp(name, "lu") == 0 || strcmp(name, "ll") == 0))
        name = "lc";
    struct pattern_node *node = parser_posix_class(parser, name, strlen(name), false);
    if (!node)
        node = recent_property(parser, name);
    /* Without the prefix, PCRE2 would also take the characters that the script shares with others. */
    if (!node)
        node = library_property(parser, "sc:", name);
    /* Xan, Xwd and the like are PCRE2's own. */
    if (!node && (name[0] != 'x' || strlen(name) != strlen("xan")))
        node = library_property(parser, "", name);
    if (!node && strncmp(name, "in", 2) == 0)
        node = block_range(parser, name + 2);
    return node;
}
