/* The structure of a pattern: alternatives, sequences, quantifiers and groups. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "vm/core/regexp/syntax/parser.h"

/* Few patterns need more than one chunk of this size. */
enum {
    CHUNK_SIZE = 32768
};

struct pattern_chunk {
    struct pattern_chunk *next;
    char memory[];
};

void parser_fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->pattern->error, sizeof parser->pattern->error, format, arguments);
    va_end(arguments);
    _longjmp(parser->failure, 1);
}

void *parser_allocate(struct parser *parser, size_t size)
{
    struct pattern *pattern = parser->pattern;
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(pattern->limit - pattern->cursor)) {
        size_t capacity = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        struct pattern_chunk *chunk = malloc(sizeof *chunk + capacity);
        if (!chunk)
            parser_fail(parser, "failed to allocate memory");
        chunk->next = pattern->chunks;
        pattern->chunks = chunk;
        pattern->cursor = chunk->memory;
        pattern->limit = chunk->memory + capacity;
    }
    pattern->cursor += size;
    return pattern->cursor - size;
}

struct pattern_node *parser_node(struct parser *parser, enum pattern_kind kind, struct pattern_node *child)
{
    struct pattern_node *node = parser_allocate(parser, sizeof *node);
    *node = (struct pattern_node){.kind = kind, .caseless = parser->options & PATTERN_IGNORE_CASE, .child = child};
    parser->pattern->has_caseless |= node->caseless;
    return node;
}

void parser_descend(struct parser *parser)
{
    if (++parser->depth > PATTERN_DEPTH_LIMIT)
        parser_fail(parser, "parse depth limit over");
}

int32_t parser_number(struct parser *parser)
{
    if (!parser_is_digit(parser_peek(parser)))
        return -1;
    int64_t number = 0;
    while (parser_is_digit(parser_peek(parser))) {
        number = number * 10 + (*parser->at++ - '0');
        number = number > INT32_MAX ? INT32_MAX : number;
    }
    return (int32_t)number;
}

static void skip_comment_group(struct parser *parser)
{
    parser->at += strlen("(?#");
    while (!parser_accept(parser, ')')) {
        parser_accept(parser, '\\');
        if (parser->at == parser->end)
            parser_fail(parser, "end pattern in group");
        parser_skip_character(parser);
    }
}

static void skip_ignored(struct parser *parser)
{
    while (!parser->in_unicode_list) {
        int byte = parser_peek(parser);
        bool extended = parser->options & PATTERN_EXTENDED;
        if (byte == '(' && parser_sees(parser, "(?#")) {
            skip_comment_group(parser);
        } else if (extended && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r' || byte == '\f')) {
            parser->at++;
        } else if (extended && byte == '#') {
            const unsigned char *newline = memchr(parser->at, '\n', parser->end - parser->at);
            parser->at = newline ? newline : parser->end;
        } else {
            return;
        }
    }
}

struct quantifier {
    int32_t low;
    int32_t high;
    bool lazy;
    bool possessive;
};

/* Braces that are not an interval are plain text. */
static bool parse_interval(struct parser *parser, struct quantifier *quantifier)
{
    const unsigned char *start = parser->at++;
    int32_t low = parser_number(parser);
    bool has_comma = parser_accept(parser, ',');
    int32_t high = has_comma ? parser_number(parser) : low;
    if (low > PATTERN_REPEAT_LIMIT || high > PATTERN_REPEAT_LIMIT)
        parser_fail(parser, "too big number for repeat range");
    if ((low < 0 && high < 0) || !parser_accept(parser, '}')) {
        parser->at = start;
        return false;
    }
    if (high >= 0 && low > high)
        parser_fail(parser, "upper is smaller than lower in repeat range");
    *quantifier = (struct quantifier){.low = low < 0 ? 0 : low, .high = high < 0 ? PATTERN_UNBOUNDED : high};
    quantifier->lazy = has_comma && parser_accept(parser, '?');
    return true;
}

static bool parse_quantifier(struct parser *parser, struct quantifier *quantifier)
{
    int byte = parser->in_unicode_list ? -1 : parser_peek(parser);
    if (byte == '{')
        return parse_interval(parser, quantifier);
    if (byte != '*' && byte != '+' && byte != '?')
        return false;
    parser->at++;
    *quantifier = (struct quantifier){.low = byte == '+', .high = byte == '?' ? 1 : PATTERN_UNBOUNDED};
    quantifier->lazy = parser_accept(parser, '?');
    quantifier->possessive = !quantifier->lazy && parser_accept(parser, '+');
    return true;
}

static bool is_greedy_loop_or_option(const struct pattern_node *node)
{
    return node->kind == PATTERN_REPEAT && !node->lazy && node->low <= 1 &&
           (node->high == PATTERN_UNBOUNDED || (node->high == 1 && node->low == 0));
}

/* (?:a+)* is a*, which does not backtrack exponentially. */
static struct pattern_node *merge_nested_repeats(struct pattern_node *outer)
{
    struct pattern_node *inner = outer->child;
    if (!is_greedy_loop_or_option(outer) || !is_greedy_loop_or_option(inner))
        return outer;
    inner->low *= outer->low;
    inner->high = outer->high > inner->high ? outer->high : inner->high;
    return inner;
}

static struct pattern_node *parse_quantifiers(struct parser *parser, struct pattern_node *node)
{
    int depth = parser->depth;
    struct quantifier quantifier;
    for (skip_ignored(parser); parse_quantifier(parser, &quantifier); skip_ignored(parser)) {
        /* Stacked quantifiers deepen a tree that is already built, so few are allowed at each level. */
        parser->depth += PATTERN_DEPTH_LIMIT / 16 * (parser->depth != depth);
        parser_descend(parser);
        node = parser_node(parser, PATTERN_REPEAT, node);
        node->low = quantifier.low;
        node->high = quantifier.high;
        node->lazy = quantifier.lazy;
        node = merge_nested_repeats(node);
        if (quantifier.possessive)
            node = parser_node(parser, PATTERN_ATOMIC, node);
    }
    parser->depth = depth;
    return node;
}

static struct pattern_node *parse_alternation(struct parser *parser);

static void expect_close(struct parser *parser)
{
    if (!parser_accept(parser, ')'))
        parser_fail(parser, "end pattern with unmatched parenthesis");
}

static struct pattern_node *parse_body(struct parser *parser)
{
    struct pattern_node *body = parse_alternation(parser);
    expect_close(parser);
    return body;
}

static struct pattern_node *parse_wrapper(struct parser *parser, enum pattern_kind kind, bool negated)
{
    struct pattern_node *node = parser_node(parser, kind, parse_body(parser));
    parser->has_look_behind |= kind == PATTERN_LOOK_BEHIND;
    node->negated = negated;
    return node;
}

static struct pattern_node *parse_capture(struct parser *parser, struct pattern_node *group)
{
    group->child = parse_body(parser);
    return group;
}

static struct pattern_node *parse_sequence(struct parser *parser);

static struct pattern_node *parse_conditional(struct parser *parser)
{
    struct pattern_node *node = parser_condition(parser);
    parser_descend(parser);
    node->child = parse_sequence(parser);
    node->child->next =
        parser_accept(parser, '|') ? parse_sequence(parser) : parser_node(parser, PATTERN_SEQUENCE, NULL);
    parser->depth--;
    if (parser_peek(parser) == '|')
        parser_fail(parser, "invalid conditional pattern");
    expect_close(parser);
    return node;
}

static unsigned apply_option(struct parser *parser, unsigned options, int letter, bool off)
{
    unsigned flag = letter == 'i' ? PATTERN_IGNORE_CASE : letter == 'x' ? PATTERN_EXTENDED : PATTERN_MULTILINE;
    if (letter == 'i' || letter == 'x' || letter == 'm')
        return off ? options & ~flag : options | flag;
    if (off || (letter != 'a' && letter != 'd' && letter != 'u'))
        parser_fail(parser, "undefined group option");
    options &= ~(PARSER_ASCII_CLASSES | PARSER_UNICODE_CLASSES);
    return options | (letter == 'a' ? PARSER_ASCII_CLASSES : letter == 'u' ? PARSER_UNICODE_CLASSES : 0);
}

/* Options with no body govern the rest of the enclosing group, later alternatives included. */
static struct pattern_node *parse_options(struct parser *parser)
{
    unsigned outer = parser->options;
    bool off = false;
    if (parser_peek(parser) == ')')
        parser_fail(parser, "undefined group option");
    while (parser_peek(parser) != ':' && parser_peek(parser) != ')') {
        if (parser->at == parser->end)
            parser_fail(parser, "end pattern in group");
        int letter = *parser->at++;
        if (letter == '-')
            off = true;
        else
            parser->options = apply_option(parser, parser->options, letter, off);
    }
    struct pattern_node *body = *parser->at++ == ':' ? parse_body(parser) : parse_alternation(parser);
    parser->options = outer;
    return body;
}

static struct pattern_node *parse_group(struct parser *parser)
{
    if (!parser_accept(parser, '?')) {
        parser->has_plain_group = true;
        if (parser->only_names_capture)
            return parse_body(parser);
        return parse_capture(parser, parser_open_group(parser, NULL, 0));
    }
    if (parser_accept(parser, '=') || parser_accept(parser, '!'))
        return parse_wrapper(parser, PATTERN_LOOK_AHEAD, parser->at[-1] == '!');
    if (parser_accept(parser, '>'))
        return parse_wrapper(parser, PATTERN_ATOMIC, false);
    if (parser_accept(parser, '~'))
        return parse_wrapper(parser, PATTERN_ABSENT, false);
    if (parser_accept(parser, '('))
        return parse_conditional(parser);
    if (parser_accept(parser, '\''))
        return parse_capture(parser, parser_open_named_group(parser, '\''));
    if (!parser_accept(parser, '<'))
        return parse_options(parser);
    if (parser_accept(parser, '=') || parser_accept(parser, '!'))
        return parse_wrapper(parser, PATTERN_LOOK_BEHIND, parser->at[-1] == '!');
    return parse_capture(parser, parser_open_named_group(parser, '>'));
}

static struct pattern_node *parse_literal(struct parser *parser)
{
    struct pattern_node *node = parser_node(parser, PATTERN_CHARACTER, NULL);
    node->low = parser_character(parser);
    return node;
}

static struct pattern_node *word_boundary(struct parser *parser, bool negated)
{
    bool ascii = parser->options & PARSER_ASCII_CLASSES;
    struct pattern_node *word = parser_word_set(parser, ascii);
    struct pattern_node *node = parser_node(parser, PATTERN_WORD_BOUNDARY, parser_node(parser, PATTERN_UNION, word));
    node->negated = negated;
    return node;
}

static struct pattern_node *parse_escape(struct parser *parser)
{
    static const uint8_t kinds[128] = {
        ['A'] = PATTERN_TEXT_START, ['z'] = PATTERN_TEXT_END,     ['Z'] = PATTERN_LAST_LINE_END, ['K'] = PATTERN_KEEP,
        ['R'] = PATTERN_LINE_BREAK, ['G'] = PATTERN_SEARCH_START, ['X'] = PATTERN_GRAPHEME,
    };
    int letter = parser->end - parser->at > 1 ? parser->at[1] : 0;
    if (letter == 'b' || letter == 'B') {
        parser->at += 2;
        return word_boundary(parser, letter == 'B');
    }
    if (letter < 128 && kinds[letter]) {
        parser->at += 2;
        parser->pattern->has_search_start |= letter == 'G';
        return parser_node(parser, kinds[letter], NULL);
    }
    struct pattern_node *node = parser_set_escape(parser, false);
    if (node && node->kind == PATTERN_UNION)
        return node;
    if (node)
        return parser_node(parser, PATTERN_UNION, node);
    node = parser_reference(parser);
    return node ? node : parse_literal(parser);
}

static struct pattern_node *parse_atom(struct parser *parser)
{
    struct quantifier quantifier;
    if (parser->in_unicode_list)
        return parse_literal(parser);
    if (parse_quantifier(parser, &quantifier))
        parser_fail(parser, "target of repeat operator is not specified");
    switch (*parser->at++) {
    case '(':
        return parse_group(parser);
    case '[':
        return parser_class(parser);
    case '.':
        return parser_node(parser, parser->options & PATTERN_MULTILINE ? PATTERN_ANY : PATTERN_NOT_NEWLINE, NULL);
    case '^':
        return parser_node(parser, PATTERN_LINE_START, NULL);
    case '$':
        return parser_node(parser, PATTERN_LINE_END, NULL);
    default:
        return *--parser->at == '\\' ? parse_escape(parser) : parse_literal(parser);
    }
}

static struct pattern_node *parse_sequence(struct parser *parser)
{
    struct pattern_node *first = NULL;
    struct pattern_node **link = &first;
    skip_ignored(parser);
    while (parser->in_unicode_list || (parser->at < parser->end && *parser->at != '|' && *parser->at != ')')) {
        *link = parse_quantifiers(parser, parse_atom(parser));
        link = &(*link)->next;
    }
    return first && !first->next ? first : parser_node(parser, PATTERN_SEQUENCE, first);
}

static struct pattern_node *parse_alternation(struct parser *parser)
{
    parser_descend(parser);
    struct pattern_node *first = parse_sequence(parser);
    for (struct pattern_node *last = first; parser_accept(parser, '|'); last = last->next)
        last->next = parse_sequence(parser);
    parser->depth--;
    return first->next ? parser_node(parser, PATTERN_ALTERNATION, first) : first;
}

static void parse_whole(struct parser *parser, const char *source, size_t length, unsigned options,
                        const struct charset *charset)
{
    struct pattern *pattern = parser->pattern;
    memset(pattern, 0, offsetof(struct pattern, memory));
    pattern->cursor = pattern->memory;
    pattern->limit = pattern->memory + sizeof pattern->memory;
    pattern->group_count = -1;
    pattern->charset = charset && charset->classes ? charset : NULL;
    parser->at = (const unsigned char *)source;
    parser->end = parser->at + length;
    parser->options = options;
    parser->group_capacity = 0;
    struct pattern_node *whole = parser_open_group(parser, NULL, 0);
    whole->child = pattern->root = parse_alternation(parser);
    if (parser->at < parser->end)
        parser_fail(parser, "unmatched close parenthesis");
}

bool pattern_parse(struct pattern *pattern, const char *source, size_t length, unsigned options,
                   const struct charset *charset)
{
    struct parser parser = {.pattern = pattern};
    if (_setjmp(parser.failure))
        return false;
    parse_whole(&parser, source, length, options, charset);
    /* One named group anywhere stops all plain ones from capturing, which changes every number. */
    if (pattern->has_names && parser.has_plain_group) {
        pattern_release(pattern);
        parser.only_names_capture = true;
        parse_whole(&parser, source, length, options, charset);
    }
    parser_check(&parser);
    return true;
}

void pattern_release(struct pattern *pattern)
{
    while (pattern->chunks) {
        struct pattern_chunk *chunk = pattern->chunks;
        pattern->chunks = chunk->next;
        free(chunk);
    }
}
