/* What only the whole tree shows: the targets of calls, recursion, and the lengths of look-behinds. */
#include "vm/core/regexp/syntax/parser.h"

enum {
    /* Calls chain groups together, so a walk that follows them can go deeper than the tree, and meet a node often. */
    WALK_DEPTH_LIMIT = 5 * PATTERN_DEPTH_LIMIT,
    LENGTH_STEP_LIMIT = 100000,
    LONGEST_FIXED_LENGTH = 1 << 24,
};

enum visit {
    UNVISITED,
    CONSUMES,
    MAY_BE_EMPTY,
};

struct walk {
    struct parser *parser;
    int32_t target;
    uint8_t *visits; /* By group. */
};

static int32_t find_called_group(struct parser *parser, const struct pattern_node *call)
{
    const struct pattern *pattern = parser->pattern;
    int32_t found = 0;
    for (int32_t number = 1; number <= pattern->group_count; number++) {
        const struct pattern_group *group = &pattern->groups[number];
        if (group->name_length != call->high || memcmp(group->name, call->name, call->high) != 0)
            continue;
        if (found)
            parser_fail(parser, "multiplex definition name <%.*s> call", call->high, call->name);
        found = number;
    }
    if (!found)
        parser_fail(parser, "undefined name <%.*s> reference", call->high, call->name);
    return found;
}

static void resolve_calls(struct parser *parser, struct pattern_node *node)
{
    if (node->kind == PATTERN_CALL) {
        node->low = node->name ? find_called_group(parser, node) : node->low;
        parser->pattern->groups[node->low].is_called = true;
    }
    for (struct pattern_node *child = node->child; child; child = child->next)
        resolve_calls(parser, child);
}

static void check_depth(const struct walk *walk, int depth)
{
    if (depth > WALK_DEPTH_LIMIT)
        parser_fail(walk->parser, "parse depth limit over");
}

static bool reaches_target(struct walk *walk, const struct pattern_node *node, int depth)
{
    check_depth(walk, depth);
    if (node->kind == PATTERN_CALL || node->kind == PATTERN_GROUP) {
        if (node->low == walk->target || walk->visits[node->low])
            return node->low == walk->target;
        walk->visits[node->low] = CONSUMES;
        node = walk->parser->pattern->groups[node->low].node;
    }
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        if (reaches_target(walk, child, depth + 1))
            return true;
    }
    return false;
}

static bool check_start(struct walk *walk, const struct pattern_node *node, int depth);

static bool check_group_start(struct walk *walk, int32_t number, int depth)
{
    if (number == walk->target)
        parser_fail(walk->parser, "never ending recursion");
    if (!walk->visits[number]) {
        walk->visits[number] = CONSUMES;
        if (check_start(walk, walk->parser->pattern->groups[number].node->child, depth + 1))
            walk->visits[number] = MAY_BE_EMPTY;
    }
    return walk->visits[number] == MAY_BE_EMPTY;
}

/* Fails if the target can be entered again with nothing consumed. Returns whether the node may match nothing. */
static bool check_start(struct walk *walk, const struct pattern_node *node, int depth)
{
    bool may_be_empty = false;
    check_depth(walk, depth);
    switch (node->kind) {
    case PATTERN_CALL:
    case PATTERN_GROUP:
        return check_group_start(walk, node->low, depth);
    case PATTERN_SEQUENCE:
    case PATTERN_ATOMIC:
        for (const struct pattern_node *child = node->child; child; child = child->next) {
            if (!check_start(walk, child, depth + 1))
                return false;
        }
        return true;
    case PATTERN_ALTERNATION:
    case PATTERN_CONDITION:
        for (const struct pattern_node *child = node->child; child; child = child->next)
            may_be_empty |= check_start(walk, child, depth + 1);
        return may_be_empty;
    case PATTERN_REPEAT:
        return node->high == 0 || check_start(walk, node->child, depth + 1) || node->low == 0;
    case PATTERN_LOOK_AHEAD:
    case PATTERN_LOOK_BEHIND:
    case PATTERN_ABSENT:
        check_start(walk, node->child, depth + 1);
        return true;
    default:
        return node->kind == PATTERN_BACKREFERENCE || (node->kind >= PATTERN_LINE_START && node->kind <= PATTERN_KEEP);
    }
}

static void find_recursion(struct parser *parser)
{
    struct pattern *pattern = parser->pattern;
    size_t count = pattern->group_count + 1;
    struct walk walk = {.parser = parser, .visits = parser_allocate(parser, count)};
    for (walk.target = 0; walk.target <= pattern->group_count; walk.target++) {
        struct pattern_group *group = &pattern->groups[walk.target];
        if (!group->is_called)
            continue;
        memset(walk.visits, UNVISITED, count);
        group->is_recursive = reaches_target(&walk, group->node->child, 0);
        pattern->has_recursion |= group->is_recursive;
        memset(walk.visits, UNVISITED, count);
        check_start(&walk, group->node->child, 0);
    }
}

static long measure(const struct pattern *pattern, const struct pattern_node *node, long *steps, int depth);

static long measure_children(const struct pattern *pattern, const struct pattern_node *node, long *steps, int depth)
{
    long total = 0;
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        long length = measure(pattern, child, steps, depth + 1);
        if (length < 0 || (node->kind == PATTERN_ALTERNATION && child != node->child && length != total))
            return -1;
        total = node->kind == PATTERN_ALTERNATION ? length : total + length;
    }
    total *= node->kind == PATTERN_REPEAT ? node->low : 1;
    return total <= LONGEST_FIXED_LENGTH ? total : -1;
}

static long measure(const struct pattern *pattern, const struct pattern_node *node, long *steps, int depth)
{
    if (++*steps > LENGTH_STEP_LIMIT || depth > WALK_DEPTH_LIMIT)
        return -1;
    switch (node->kind) {
    case PATTERN_CALL:
        if (pattern->groups[node->low].is_recursive)
            return -1;
        return measure(pattern, pattern->groups[node->low].node, steps, depth + 1);
    case PATTERN_REPEAT:
        return node->low == node->high ? measure_children(pattern, node, steps, depth) : -1;
    case PATTERN_SEQUENCE:
    case PATTERN_ALTERNATION:
    case PATTERN_GROUP:
    case PATTERN_ATOMIC:
        return measure_children(pattern, node, steps, depth);
    case PATTERN_CHARACTER:
    case PATTERN_ANY:
    case PATTERN_NOT_NEWLINE:
    case PATTERN_UNION:
    case PATTERN_INTERSECTION:
        return 1;
    case PATTERN_ABSENT:
    case PATTERN_BACKREFERENCE:
    case PATTERN_CONDITION:
    case PATTERN_LINE_BREAK:
    case PATTERN_GRAPHEME:
        return -1;
    default:
        return 0;
    }
}

long pattern_fixed_length(const struct pattern *pattern, const struct pattern_node *node)
{
    long steps = 0;
    return measure(pattern, node, &steps, 0);
}

static bool has_fixed_alternatives(const struct pattern *pattern, const struct pattern_node *node)
{
    if (node->kind != PATTERN_ALTERNATION)
        return pattern_fixed_length(pattern, node) >= 0;
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        if (!has_fixed_alternatives(pattern, child))
            return false;
    }
    return true;
}

static void check_look_behinds(struct parser *parser, const struct pattern_node *node, bool forbids_captures)
{
    bool is_look_behind = node->kind == PATTERN_LOOK_BEHIND;
    if ((is_look_behind && !has_fixed_alternatives(parser->pattern, node->child)) ||
        (forbids_captures && node->kind == PATTERN_GROUP))
        parser_fail(parser, "invalid pattern in look-behind");
    for (const struct pattern_node *child = node->child; child; child = child->next)
        check_look_behinds(parser, child, forbids_captures || (is_look_behind && node->negated));
}

void parser_check(struct parser *parser)
{
    struct pattern *pattern = parser->pattern;
    if (pattern->has_names && parser->has_numbered_reference)
        parser_fail(parser, "numbered backref/call is not allowed. (use name)");
    if (parser->highest_reference > pattern->group_count)
        parser_fail(parser, "invalid backref number/name");
    if (pattern->has_call) {
        resolve_calls(parser, pattern->root);
        find_recursion(parser);
    }
    if (parser->has_look_behind)
        check_look_behinds(parser, pattern->root, false);
}
