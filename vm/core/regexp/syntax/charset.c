/* Named sets in a legacy encoding. They become plain ranges, so the engines need not know the encoding's classes. */
#include <stdlib.h>

#include "vm/core/regexp/syntax/parser.h"

bool charset_next_range(const char **list, struct charset_range *range)
{
    if (!*list || !**list)
        return false;
    char *rest;
    range->low = (int32_t)strtol(*list, &rest, 16);
    range->high = *rest == '-' ? (int32_t)strtol(rest + 1, &rest, 16) : range->low;
    range->small = *rest == ':' ? (int32_t)strtol(rest + 1, &rest, 16) : 0;
    *list = rest;
    return true;
}

bool charset_includes(const char *list, int32_t character)
{
    for (struct charset_range range; charset_next_range(&list, &range);) {
        if (character >= range.low && character <= range.high)
            return true;
    }
    return false;
}

static const char *members_named(const struct charset_classes *classes, const char *name)
{
    const char *const sets[][2] = {
        {"alpha", classes->alpha},       {"alnum", classes->alpha},       {"upper", classes->upper},
        {"lower", classes->lower},       {"word", classes->word},         {"space", classes->space},
        {"blank", classes->blank},       {"cntrl", classes->cntrl},       {"punct", classes->punct},
        {"graph", classes->graph},       {"print", classes->print},       {"hiragana", classes->hiragana},
        {"katakana", classes->katakana}, {"han", classes->han},           {"latin", classes->latin},
        {"greek", classes->greek},       {"cyrillic", classes->cyrillic},
    };
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        if (strcmp(sets[i][0], name) == 0)
            return sets[i][1];
    }
    return NULL;
}

struct pattern_node *parser_legacy_set(struct parser *parser, const char *name, struct pattern_node *ascii_members)
{
    const char *members = members_named(parser->pattern->charset->classes, name);
    if (!members)
        return ascii_members;
    struct pattern_node *set = parser_node(parser, PATTERN_UNION, ascii_members);
    for (struct charset_range range; charset_next_range(&members, &range);)
        parser_add_range(parser, set, range.low, range.high);
    return set;
}
