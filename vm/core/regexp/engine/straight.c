#include "vm/core/regexp/engine/straight.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* With more steps, PCRE2's machine code makes up for the cost of entering it. */
    MOST_STEPS = 12,
    FIRST_WIDE_BYTE = 0x80,
};

/* Its kind is PATTERN_REPEAT, an anchor, or PATTERN_GROUP, which stores the position as offset number `low`. */
struct straight_step {
    uint8_t kind;
    bool negated;
    bool could_yield;   /* Taking less might let the later steps match. */
    bool may_take_wide; /* In UTF-8, `bytes` may not be all that it matches. */
    int32_t low;
    long high;
    struct pattern_bitmap bytes;
};

struct straight {
    int count;
    struct straight_step steps[];
};

struct builder {
    struct straight_step steps[MOST_STEPS];
    int count;
    bool utf8;
};

static void add_byte(struct pattern_bitmap *bitmap, unsigned byte)
{
    bitmap->words[byte / 64] |= (uint64_t)1 << (byte % 64);
}

/* False unless the node always matches one character. */
static bool read_members(const struct pattern_node *node, struct pattern_bitmap *members)
{
    switch (node->kind) {
    case PATTERN_CHARACTER:
        add_byte(members, node->low);
        if (node->caseless && (unsigned)((node->low | 0x20) - 'a') < 26)
            add_byte(members, node->low ^ 0x20);
        return true;
    case PATTERN_UNION:
    case PATTERN_INTERSECTION:
        *members = pattern_set_bitmap(node);
        return true;
    case PATTERN_ANY:
    case PATTERN_NOT_NEWLINE:
        memset(members, 0xff, sizeof *members);
        members->words[0] ^= (uint64_t)(node->kind == PATTERN_NOT_NEWLINE) << '\n';
        return true;
    default:
        return false;
    }
}

static bool add_step(struct builder *builder, struct straight_step step)
{
    if (builder->count == MOST_STEPS)
        return false;
    builder->steps[builder->count++] = step;
    return true;
}

static bool add_with_members(struct builder *builder, struct straight_step step, const struct pattern_node *node)
{
    while (node->kind == PATTERN_SEQUENCE && node->child && !node->child->next)
        node = node->child;
    if (!read_members(node, &step.bytes))
        return false;
    if (builder->utf8) {
        step.bytes.words[2] = step.bytes.words[3] = 0;
        step.may_take_wide = node->kind != PATTERN_CHARACTER || node->caseless;
    }
    return add_step(builder, step);
}

static bool add_node(struct builder *builder, const struct pattern_node *node)
{
    switch (node->kind) {
    case PATTERN_SEQUENCE:
        for (const struct pattern_node *child = node->child; child; child = child->next) {
            if (!add_node(builder, child))
                return false;
        }
        return true;
    case PATTERN_GROUP:
        return add_step(builder, (struct straight_step){.kind = PATTERN_GROUP, .low = 2 * node->low}) &&
               add_node(builder, node->child) &&
               add_step(builder, (struct straight_step){.kind = PATTERN_GROUP, .low = 2 * node->low + 1});
    case PATTERN_REPEAT: {
        struct straight_step step = {.kind = PATTERN_REPEAT, .low = node->low, .high = node->high};
        step.high = node->high == PATTERN_UNBOUNDED ? INT64_MAX : step.high;
        return !node->lazy && add_with_members(builder, step, node->child);
    }
    case PATTERN_WORD_BOUNDARY:
        return add_with_members(builder, (struct straight_step){.kind = node->kind, .negated = node->negated},
                                node->child);
    case PATTERN_LINE_START:
    case PATTERN_LINE_END:
    case PATTERN_TEXT_START:
    case PATTERN_TEXT_END:
    case PATTERN_LAST_LINE_END:
        return add_step(builder, (struct straight_step){.kind = node->kind});
    default:
        return add_with_members(builder, (struct straight_step){.kind = PATTERN_REPEAT, .low = 1, .high = 1}, node);
    }
}

static bool overlap(const struct pattern_bitmap *left, const struct pattern_bitmap *right)
{
    uint64_t common = 0;
    for (int i = 0; i < 4; i++)
        common |= left->words[i] & right->words[i];
    return common;
}

/* A repeat that takes less leaves one of its own members next. Could the later steps get past that? */
static bool could_yield(const struct straight_step *repeat, const struct straight_step *end)
{
    for (const struct straight_step *later = repeat + 1; later < end; later++) {
        if (later->kind == PATTERN_TEXT_END)
            return false;
        if (later->kind == PATTERN_LINE_END || later->kind == PATTERN_LAST_LINE_END)
            return pattern_bitmap_has(&repeat->bytes, '\n');
        if (later->kind == PATTERN_GROUP)
            continue;
        if (later->kind != PATTERN_REPEAT || overlap(&repeat->bytes, &later->bytes))
            return true;
        if (later->low > 0)
            return false;
    }
    return true;
}

size_t straight_size(const struct straight *straight)
{
    return sizeof *straight + straight->count * sizeof *straight->steps;
}

struct straight *straight_create(const struct pattern *pattern, bool utf8)
{
    struct builder builder = {.utf8 = utf8};
    if (pattern->has_non_ascii || pattern->has_unicode_escape || pattern->has_property ||
        !add_node(&builder, pattern->groups[0].node->child))
        return NULL;
    struct straight *straight = malloc(sizeof *straight + builder.count * sizeof *builder.steps);
    if (!straight)
        return NULL;
    straight->count = builder.count;
    for (int i = 0; i < builder.count; i++) {
        straight->steps[i] = builder.steps[i];
        straight->steps[i].could_yield = could_yield(&builder.steps[i], builder.steps + builder.count);
    }
    return straight;
}

static inline enum program_result test_anchor(const struct straight_step *step, const uint8_t *base, const uint8_t *at,
                                              const uint8_t *end)
{
    bool holds;
    if (step->kind == PATTERN_TEXT_START) {
        holds = at == base;
    } else if (step->kind == PATTERN_TEXT_END) {
        holds = at == end;
    } else if (step->kind == PATTERN_LINE_START) {
        holds = at == base || (at[-1] == '\n' && at < end);
    } else if (step->kind != PATTERN_WORD_BOUNDARY) {
        holds = at == end || (*at == '\n' && (step->kind == PATTERN_LINE_END || at + 1 == end));
    } else {
        uint8_t before = at > base ? at[-1] : ' ';
        uint8_t after = at < end ? *at : ' ';
        if (step->may_take_wide && (before | after) >= FIRST_WIDE_BYTE)
            return PROGRAM_UNDECIDED;
        holds = (pattern_bitmap_has(&step->bytes, before) != pattern_bitmap_has(&step->bytes, after)) != step->negated;
    }
    return holds ? PROGRAM_MATCH : PROGRAM_NO_MATCH;
}

enum program_result straight_match(const struct straight *straight, const uint8_t *subject, long base, long start,
                                   long length, long *offsets)
{
    const uint8_t *at = subject + start;
    const uint8_t *end = subject + length;
    bool has_slack = false;
    for (const struct straight_step *step = straight->steps, *last = step + straight->count; step < last; step++) {
        if (step->kind == PATTERN_REPEAT) {
            const uint8_t *first = at;
            const uint8_t *limit = end - at < step->high ? end : at + step->high;
            while (at < limit && pattern_bitmap_has(&step->bytes, *at))
                at++;
            if (step->may_take_wide && at < limit && *at >= FIRST_WIDE_BYTE)
                return PROGRAM_UNDECIDED;
            if (at - first < step->low)
                return has_slack ? PROGRAM_UNDECIDED : PROGRAM_NO_MATCH;
            has_slack |= step->could_yield & (at - first > step->low);
        } else if (step->kind == PATTERN_GROUP) {
            offsets[step->low] = at - subject;
        } else {
            enum program_result result = test_anchor(step, subject + base, at, end);
            if (result != PROGRAM_MATCH)
                return has_slack ? PROGRAM_UNDECIDED : result;
        }
    }
    offsets[0] = start;
    offsets[1] = at - subject;
    return PROGRAM_MATCH;
}
