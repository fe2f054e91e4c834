/* Where a match can lie, and how much it can consume. The answers err on the safe side. */
#include "vm/core/regexp/syntax/pattern.h"

static bool is_zero_width(const struct pattern_node *node)
{
    return node->kind == PATTERN_LOOK_AHEAD || node->kind == PATTERN_LOOK_BEHIND ||
           (node->kind >= PATTERN_LINE_START && node->kind <= PATTERN_KEEP);
}

/* In characters, up to PATTERN_UNBOUNDED. \Z counts the newline that may follow it. */
static long longest_match(const struct pattern_node *node)
{
    if (is_zero_width(node))
        return node->kind == PATTERN_LAST_LINE_END;
    if (pattern_is_one_character(node))
        return 1;
    if (node->kind == PATTERN_LINE_BREAK)
        return 2;
    if (node->kind == PATTERN_ABSENT || node->kind == PATTERN_BACKREFERENCE || node->kind == PATTERN_CALL ||
        node->kind == PATTERN_GRAPHEME)
        return PATTERN_UNBOUNDED;
    long total = 0;
    for (const struct pattern_node *child = node->child; child && total < PATTERN_UNBOUNDED; child = child->next) {
        long length = longest_match(child) * (node->kind == PATTERN_REPEAT ? node->high : 1);
        total = node->kind == PATTERN_SEQUENCE ? total + length : length > total ? length : total;
    }
    return total < PATTERN_UNBOUNDED ? total : PATTERN_UNBOUNDED;
}

/* Whether every way through the node passes an anchor of one of the two kinds. */
static bool passes_anchor(const struct pattern_node *node, enum pattern_kind one, enum pattern_kind other)
{
    bool needs_all = node->kind == PATTERN_ALTERNATION;
    if (!needs_all && node->kind != PATTERN_SEQUENCE && node->kind != PATTERN_GROUP && node->kind != PATTERN_ATOMIC)
        return node->kind == one || node->kind == other;
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        if (passes_anchor(child, one, other) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

bool pattern_starts_at_search_start(const struct pattern *pattern)
{
    return passes_anchor(pattern->root, PATTERN_TEXT_START, PATTERN_SEARCH_START);
}

long pattern_distance_from_end(const struct pattern *pattern)
{
    if (!passes_anchor(pattern->root, PATTERN_TEXT_END, PATTERN_LAST_LINE_END))
        return PATTERN_UNBOUNDED;
    return longest_match(pattern->root);
}

bool pattern_may_be_empty(const struct pattern_node *node)
{
    if (pattern_is_one_character(node) || node->kind == PATTERN_LINE_BREAK || node->kind == PATTERN_GRAPHEME)
        return false;
    if (is_zero_width(node) || node->kind == PATTERN_ABSENT || (node->kind == PATTERN_REPEAT && node->low == 0))
        return true;
    bool is_choice = node->kind == PATTERN_ALTERNATION || node->kind == PATTERN_CONDITION;
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        if (pattern_may_be_empty(child) == is_choice)
            return is_choice;
    }
    return !is_choice;
}

bool pattern_has_capture(const struct pattern_node *node)
{
    if (node->kind == PATTERN_GROUP || node->kind == PATTERN_CALL)
        return true;
    for (const struct pattern_node *child = node->child; child && !is_zero_width(node); child = child->next) {
        if (pattern_has_capture(child))
            return true;
    }
    return false;
}
