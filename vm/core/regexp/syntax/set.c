/* Sets of characters: classes in brackets, the escapes that stand for them, and their members among the bytes. */
#include "vm/core/regexp/syntax/parser.h"

/* CRuby looks this far for the ":]" of a POSIX bracket. */
enum {
    LONGEST_POSIX_NAME = 20
};

static struct pattern_node *negate(struct pattern_node *node, bool negated)
{
    node->negated ^= negated;
    return node;
}

void parser_add_range(struct parser *parser, struct pattern_node *set, int32_t low, int32_t high)
{
    struct pattern_node *range = parser_node(parser, PATTERN_RANGE, NULL);
    range->low = low;
    range->high = high;
    range->next = set->child;
    set->child = range;
}

static struct pattern_node *parse_property(struct parser *parser, bool negated)
{
    negated ^= parser_accept(parser, '^');
    const char *name = (const char *)parser->at;
    const unsigned char *close = memchr(name, '}', parser->end - parser->at);
    size_t length = (close ? close : parser->end) - parser->at;
    struct pattern_node *node = close ? parser_property(parser, name, length) : NULL;
    if (!node)
        parser_fail(parser, "invalid character property name {%.*s}", (int)length, name);
    parser->at = close + 1;
    parser->pattern->has_property = true;
    return negate(node, negated);
}

struct pattern_node *parser_set_escape(struct parser *parser, bool is_in_class)
{
    static const char *const names[128] = {['d'] = "digit", ['s'] = "space", ['w'] = "word", ['h'] = "xdigit"};
    int letter = parser->end - parser->at > 1 ? parser->at[1] : 0;
    bool negated = letter >= 'A' && letter <= 'Z';
    letter = negated ? letter | 0x20 : letter;
    if (letter == 'p' && parser->end - parser->at > 2 && parser->at[2] == '{') {
        parser->at += strlen("\\p{");
        return parse_property(parser, negated);
    }
    if (letter >= 128 || !names[letter])
        return NULL;
    parser->at += 2;
    bool ascii = !(parser->options & PARSER_UNICODE_CLASSES);
    if (letter == 'w' && !is_in_class)
        return negate(parser_word_set(parser, ascii), negated);
    return negate(parser_posix_class(parser, names[letter], strlen(names[letter]), ascii), negated);
}

/* At "[:". NULL if it only looks like a POSIX bracket. */
static struct pattern_node *parse_posix_bracket(struct parser *parser)
{
    const unsigned char *name = parser->at + 2;
    bool negated = name < parser->end && *name == '^';
    name += negated;
    const unsigned char *end = name;
    while (end < parser->end && *end != ':' && *end != ']' && end - name < LONGEST_POSIX_NAME)
        end++;
    if (parser->end - end < 2 || end[0] != ':' || end[1] != ']')
        return NULL;
    bool ascii = parser->options & PARSER_ASCII_CLASSES;
    struct pattern_node *node = parser_posix_class(parser, (const char *)name, end - name, ascii);
    if (!node)
        parser_fail(parser, "invalid POSIX bracket type");
    parser->at = end + 2;
    return negate(node, negated);
}

static struct pattern_node *parse_named_set(struct parser *parser)
{
    if (parser->in_unicode_list)
        return NULL;
    if (parser_sees(parser, "[:"))
        return parse_posix_bracket(parser);
    return parser_peek(parser) == '\\' ? parser_set_escape(parser, true) : NULL;
}

static bool sees_range_operator(const struct parser *parser)
{
    return !parser->in_unicode_list && parser->end - parser->at > 1 && *parser->at == '-' &&
           !parser_sees(parser, "-]") && !parser_sees(parser, "-&&");
}

static struct pattern_node *parse_range(struct parser *parser)
{
    struct pattern_node *range = parser_node(parser, PATTERN_RANGE, NULL);
    range->low = range->high = parser_character(parser);
    if (!sees_range_operator(parser))
        return range;
    parser->at++;
    if (parse_named_set(parser))
        parser_fail(parser, "char-class value at end of range");
    if (parser_peek(parser) == '[') {
        parser->at--;
        return range;
    }
    range->high = parser_character(parser);
    if (range->high < range->low)
        parser_fail(parser, "empty range in char class");
    return range;
}

static struct pattern_node *parse_item(struct parser *parser)
{
    struct pattern_node *item = parse_named_set(parser);
    if (item && sees_range_operator(parser))
        parser_fail(parser, "unmatched range specifier in char-class");
    if (item)
        return item;
    return !parser->in_unicode_list && parser_accept(parser, '[') ? parser_class(parser) : parse_range(parser);
}

static struct pattern_node *parse_union(struct parser *parser, bool opens_class)
{
    struct pattern_node *node = parser_node(parser, PATTERN_UNION, NULL);
    struct pattern_node **link = &node->child;
    if (opens_class && parser_peek(parser) == ']') {
        if (!memchr(parser->at + 1, ']', parser->end - parser->at - 1))
            parser_fail(parser, "empty char-class");
        *link = parse_range(parser);
        link = &(*link)->next;
    }
    while (parser->in_unicode_list || (parser_peek(parser) != ']' && !parser_sees(parser, "&&"))) {
        if (parser->at == parser->end)
            parser_fail(parser, "premature end of char-class");
        *link = parse_item(parser);
        link = &(*link)->next;
    }
    return node;
}

struct pattern_node *parser_class(struct parser *parser)
{
    parser_descend(parser);
    bool negated = parser_accept(parser, '^');
    struct pattern_node *first = parse_union(parser, true);
    for (struct pattern_node *last = first; !parser_accept(parser, ']'); last = last->next) {
        parser->at += strlen("&&");
        last->next = parse_union(parser, false);
    }
    parser->depth--;
    return negate(first->next ? parser_node(parser, PATTERN_INTERSECTION, first) : first, negated);
}

static struct pattern_bitmap complement_if(struct pattern_bitmap bitmap, bool negated)
{
    for (int i = 0; negated && i < 4; i++)
        bitmap.words[i] = ~bitmap.words[i];
    return bitmap;
}

/* Leaves the node's own negation to the caller. */
static struct pattern_bitmap members_of(const struct pattern_node *set)
{
    struct pattern_bitmap members = complement_if((struct pattern_bitmap){0}, set->kind == PATTERN_INTERSECTION);
    if (set->kind == PATTERN_PROPERTY)
        memcpy(members.words, set->property->ascii, sizeof set->property->ascii);
    for (int32_t byte = set->low; set->kind == PATTERN_RANGE && byte <= set->high && byte < 256; byte++)
        members.words[byte / 64] |= (uint64_t)1 << (byte % 64);
    for (const struct pattern_node *child = set->child; child; child = child->next) {
        struct pattern_bitmap part = complement_if(members_of(child), child->negated);
        for (int i = 0; i < 4; i++)
            members.words[i] =
                set->kind == PATTERN_UNION ? members.words[i] | part.words[i] : members.words[i] & part.words[i];
    }
    return members;
}

struct pattern_bitmap pattern_set_bitmap(const struct pattern_node *set)
{
    struct pattern_bitmap members = members_of(set);
    if (set->caseless) {
        const uint64_t capitals = (((uint64_t)1 << 26) - 1) << ('A' - 64);
        uint64_t letters = (members.words[1] | members.words[1] >> ('a' - 'A')) & capitals;
        members.words[1] |= letters | letters << ('a' - 'A');
    }
    return complement_if(members, set->negated);
}

bool pattern_set_has(const struct pattern_node *set, int32_t character)
{
    bool needs_all = set->kind == PATTERN_INTERSECTION;
    bool has = set->kind == PATTERN_RANGE ? character >= set->low && character <= set->high : needs_all;
    for (const struct pattern_node *child = set->child; child && has == needs_all; child = child->next)
        has = pattern_set_has(child, character);
    return has != set->negated;
}
