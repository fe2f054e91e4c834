/* Capture groups, and what refers to them: backreferences, conditions and calls. */
#include "vm/core/regexp/syntax/parser.h"

enum {
    INITIAL_GROUP_CAPACITY = 8,
    /* \1 to \9 are always backreferences. A higher number is one only after its group, and is otherwise octal. */
    HIGHEST_FORWARD_REFERENCE = 9,
};

struct name {
    const char *text;
    int32_t length;
};

struct pattern_node *parser_open_group(struct parser *parser, const char *name, int32_t name_length)
{
    struct pattern *pattern = parser->pattern;
    int32_t number = ++pattern->group_count;
    if (number > PATTERN_GROUP_LIMIT)
        parser_fail(parser, "too many capture groups are specified");
    if (number == parser->group_capacity) {
        parser->group_capacity = number ? 2 * number : INITIAL_GROUP_CAPACITY;
        struct pattern_group *groups = parser_allocate(parser, parser->group_capacity * sizeof *groups);
        pattern->groups = number ? memcpy(groups, pattern->groups, number * sizeof *groups) : groups;
    }
    struct pattern_node *node = parser_node(parser, PATTERN_GROUP, NULL);
    node->low = number;
    pattern->groups[number] = (struct pattern_group){.node = node, .name = name, .name_length = name_length};
    return node;
}

/* Reads up to and including `closer`. */
static struct name read_name(struct parser *parser, int closer)
{
    const unsigned char *start = parser->at;
    while (parser->at < parser->end && *parser->at != closer && *parser->at != ')') {
        parser->pattern->has_non_ascii |= *parser->at >= 0x80;
        parser_skip_character(parser);
    }
    struct name name = {(const char *)start, (int32_t)(parser->at - start)};
    if (name.length == 0)
        parser_fail(parser, "group name is empty");
    if (!parser_accept(parser, closer))
        parser_fail(parser, "invalid group name <%.*s>", name.length, name.text);
    return name;
}

struct pattern_node *parser_open_named_group(struct parser *parser, int closer)
{
    struct name name = read_name(parser, closer);
    if (parser_is_digit(name.text[0]) || name.text[0] == '-')
        parser_fail(parser, "invalid group name <%.*s>", name.length, name.text);
    parser->pattern->has_names = true;
    return parser_open_group(parser, name.text, name.length);
}

/* Whether the name is digits after an optional sign. */
static bool read_signed(struct name name, int32_t *number)
{
    int32_t start = name.text[0] == '-' || name.text[0] == '+';
    *number = 0;
    for (int32_t i = start; i < name.length; i++) {
        if (!parser_is_digit(name.text[i]))
            return false;
        *number = *number > PATTERN_GROUP_LIMIT ? *number : *number * 10 + (name.text[i] - '0');
    }
    *number = name.text[0] == '-' ? -*number : *number;
    return name.length > start;
}

static const int32_t *numbered_references(struct parser *parser, int32_t number)
{
    if (number < 0)
        number += parser->pattern->group_count + 1;
    if (number <= 0)
        parser_fail(parser, "invalid backref number/name");
    parser->has_numbered_reference = true;
    parser->highest_reference = number > parser->highest_reference ? number : parser->highest_reference;
    return memcpy(parser_allocate(parser, 2 * sizeof number), (int32_t[]){number, 0}, 2 * sizeof number);
}

static bool has_name(const struct pattern_group *group, struct name name)
{
    return group->name_length == name.length && memcmp(group->name, name.text, name.length) == 0;
}

static const int32_t *named_references(struct parser *parser, struct name name)
{
    const struct pattern *pattern = parser->pattern;
    size_t count = 0;
    for (int32_t number = 1; number <= pattern->group_count; number++)
        count += has_name(&pattern->groups[number], name);
    if (count == 0)
        parser_fail(parser, "undefined name <%.*s> reference", name.length, name.text);
    int32_t *references = parser_allocate(parser, (count + 1) * sizeof *references);
    references[count] = 0;
    for (int32_t number = 1; count > 0; number++) {
        if (has_name(&pattern->groups[number], name))
            references[--count] = number;
    }
    return references;
}

/* A sign after the first character starts a recursion level, as in \k<name+0>. */
static struct name take_level(struct parser *parser, struct name name, struct pattern_node *node)
{
    for (int32_t i = 1; i < name.length; i++) {
        if (name.text[i] != '+' && name.text[i] != '-')
            continue;
        if (!read_signed((struct name){name.text + i, name.length - i}, &node->low))
            parser_fail(parser, "invalid group name <%.*s>", name.length, name.text);
        node->has_level = true;
        return (struct name){name.text, i};
    }
    return name;
}

/* A group forgets its last capture when it is entered, so a reference from inside it is the empty set. */
static struct pattern_node *unless_inside_its_group(struct parser *parser, struct pattern_node *reference)
{
    const struct pattern *pattern = parser->pattern;
    int32_t number = reference->references[0];
    bool is_open = number <= pattern->group_count && !pattern->groups[number].node->child;
    if (!is_open || reference->references[1] || reference->has_level || pattern->has_call)
        return reference;
    return parser_node(parser, PATTERN_UNION, NULL);
}

static struct pattern_node *reference_node(struct parser *parser, enum pattern_kind kind, struct name name)
{
    struct pattern_node *node = parser_node(parser, kind, NULL);
    int32_t number;
    name = take_level(parser, name, node);
    bool is_number = name.text[0] != '+' && read_signed(name, &number);
    node->references = is_number ? numbered_references(parser, number) : named_references(parser, name);
    parser->pattern->has_backreference = true;
    return node;
}

static struct pattern_node *call_node(struct parser *parser, struct name name)
{
    struct pattern_node *node = parser_node(parser, PATTERN_CALL, NULL);
    parser->pattern->has_call = true;
    if (!read_signed(name, &node->low)) {
        node->name = name.text;
        node->high = name.length;
    } else if (name.text[0] == '+' && node->low > 0) {
        node->low = numbered_references(parser, parser->pattern->group_count + node->low)[0];
    } else if (node->low != 0) {
        node->low = numbered_references(parser, node->low)[0];
    }
    return node;
}

static struct pattern_node *parse_decimal_reference(struct parser *parser)
{
    const unsigned char *start = parser->at++;
    int32_t number = parser_number(parser);
    if (number > HIGHEST_FORWARD_REFERENCE && number > parser->pattern->group_count) {
        parser->at = start;
        return NULL;
    }
    struct pattern_node *node = parser_node(parser, PATTERN_BACKREFERENCE, NULL);
    node->references = numbered_references(parser, number);
    parser->pattern->has_backreference = true;
    return unless_inside_its_group(parser, node);
}

struct pattern_node *parser_reference(struct parser *parser)
{
    int letter = parser->end - parser->at > 1 ? parser->at[1] : 0;
    int opener = parser->end - parser->at > 2 ? parser->at[2] : 0;
    if (letter >= '1' && letter <= '9')
        return parse_decimal_reference(parser);
    if ((letter != 'k' && letter != 'g') || (opener != '<' && opener != '\''))
        return NULL;
    parser->at += strlen("\\k<");
    struct name name = read_name(parser, opener == '<' ? '>' : '\'');
    if (letter == 'g')
        return call_node(parser, name);
    return unless_inside_its_group(parser, reference_node(parser, PATTERN_BACKREFERENCE, name));
}

struct pattern_node *parser_condition(struct parser *parser)
{
    struct name name = {(const char *)parser->at, 0};
    if (parser_accept(parser, '<') || parser_accept(parser, '\''))
        name = read_name(parser, parser->at[-1] == '<' ? '>' : '\'');
    else if (parser_number(parser) >= 0)
        name.length = (int32_t)((const char *)parser->at - name.text);
    if (name.length == 0 || !parser_accept(parser, ')'))
        parser_fail(parser, "invalid backref number/name");
    return reference_node(parser, PATTERN_CONDITION, name);
}
