#include "vm/core/regexp/engine/translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vm/core/unicode/unicode.h"

enum {
    /* PCRE2's code is at most 64 KiB, which a longer text would not fit. This also stops calls that multiply. */
    LONGEST_TEXT = 1 << 18,
    INITIAL_CAPACITY = 256,
    DEEPEST_NESTING = 3 * PATTERN_DEPTH_LIMIT,
};

#define NO_CHARACTER "[^\\s\\S]"
/* From a plain (?=a), PCRE2 10.42 concludes that /(?=a)b?a/ needs two "a". A branch that never matches stops that. */
#define LOOK_AHEAD "(?=(?!)|"

struct writer {
    struct translation *out;
    const struct pattern *pattern;
    size_t capacity;
    int32_t captures_written;
    int depth;
    int look_arounds; /* Open at the end of the text. */
    int loops;        /* Likewise. */
    bool utf8;
    bool lists_changes;
    bool caseless; /* PCRE2's option at the end of the text. */
    bool failed;
};

static void write_bytes(struct writer *writer, const char *bytes, size_t length)
{
    struct translation *out = writer->out;
    if (out->length + length > writer->capacity) {
        size_t capacity = 2 * (out->length + length) + INITIAL_CAPACITY;
        char *text = out->length < LONGEST_TEXT ? realloc(out->text, capacity) : NULL;
        if (!text) {
            writer->failed = true;
            return;
        }
        out->text = text;
        writer->capacity = capacity;
    }
    memcpy(out->text + out->length, bytes, length);
    out->length += length;
}

static void write_text(struct writer *writer, const char *text)
{
    write_bytes(writer, text, strlen(text));
}

static void write_number(struct writer *writer, const char *format, long number)
{
    char text[32];
    write_bytes(writer, text, snprintf(text, sizeof text, format, number));
}

static void write_character(struct writer *writer, int32_t character)
{
    char lower = (char)(character | 0x20);
    bool is_alphanumeric = (lower >= 'a' && lower <= 'z') || (character >= '0' && character <= '9');
    if (character < ' ' || character > '~')
        write_number(writer, "\\x{%lx}", character);
    else
        write_bytes(writer, (char[]){'\\', (char)character} + is_alphanumeric, 2 - is_alphanumeric);
}

static void write_range(struct writer *writer, int32_t low, int32_t high)
{
    write_character(writer, low);
    if (high > low) {
        write_text(writer, "-");
        write_character(writer, high);
    }
}

static void write_case(struct writer *writer, bool caseless)
{
    if (caseless != writer->caseless)
        write_text(writer, caseless ? "(?i)" : "(?-i)");
    writer->caseless = caseless;
}

/* Sets */

static void write_byte_set(struct writer *writer, const struct pattern_node *set)
{
    struct pattern_bitmap members = pattern_set_bitmap(set);
    int count = 0;
    for (int i = 0; i < 4; i++)
        count += __builtin_popcountll(members.words[i]);
    if (count == 0 || count == 256) {
        write_text(writer, count ? "." : NO_CHARACTER);
        return;
    }
    bool listed = count <= 128;
    write_text(writer, listed ? "[" : "[^");
    for (int32_t low = 0; low < 256; low++) {
        int32_t end = low;
        while (end < 256 && pattern_bitmap_has(&members, end) == listed)
            end++;
        if (end > low)
            write_range(writer, low, end - 1);
        low = end;
    }
    write_text(writer, "]");
}

static const char *property_items(const struct pattern_node *node, bool negated)
{
    return negated ? node->property->complement : node->property->items;
}

/* Takes the next of a property's sources that has changed. NULL at the end. */
static const struct unicode_change *next_change(const char **sources)
{
    const struct unicode_change *change = NULL;
    while (!change && *sources && **sources) {
        size_t length = strcspn(*sources, " ");
        change = unicode_change_of(*sources, length);
        *sources += length + strspn(*sources + length, " ");
    }
    return change;
}

enum set_changes {
    SET_GAINED = 1,
    SET_LOST = 2,
};

static unsigned changes_of(const struct pattern_node *set, bool negated)
{
    unsigned changes = 0;
    const char *sources = set->kind == PATTERN_PROPERTY ? set->property->sources : NULL;
    for (const struct unicode_change *change; (change = next_change(&sources));) {
        changes |= (negated ? change->removed : change->added) ? SET_GAINED : 0;
        changes |= (negated ? change->added : change->removed) ? SET_LOST : 0;
    }
    for (const struct pattern_node *child = set->child; child; child = child->next)
        changes |= changes_of(child, negated != child->negated);
    return changes;
}

static void write_ranges(struct writer *writer, const struct unicode_range *range)
{
    for (; range && range->last; range++)
        write_range(writer, (int32_t)range->first, (int32_t)range->last);
}

/* The characters of Unicode 14 whose membership has changed. The newer ones are all unassigned to PCRE2. */
static void write_revised_items(struct writer *writer, const struct pattern_node *set)
{
    const char *sources = set->kind == PATTERN_PROPERTY ? set->property->sources : NULL;
    for (const struct unicode_change *change; (change = next_change(&sources));)
        write_ranges(writer, change->revised);
    for (const struct pattern_node *child = set->child; child; child = child->next)
        write_revised_items(writer, child);
}

static void write_doubtful_items(struct writer *writer, const struct pattern_node *set)
{
    write_text(writer, "\\p{Cn}");
    write_revised_items(writer, set);
}

/* Calls out if the next character, or with "(?<!" the last, is one that PCRE2 may misjudge. */
static void write_guard(struct writer *writer, const char *opener, const struct pattern_node *set)
{
    if (!writer->utf8 || writer->lists_changes || !changes_of(set, false))
        return;
    write_text(writer, opener);
    write_text(writer, "[");
    write_doubtful_items(writer, set);
    write_text(writer, "](?C))");
}

static void write_changed_property(struct writer *writer, const struct pattern_node *node, bool negated)
{
    const struct pattern_property *property = node->property;
    write_text(writer, negated ? "(?:(?!" : "(?:(?=");
    const char *sources = property->sources;
    for (const struct unicode_change *change; (change = next_change(&sources));) {
        write_text(writer, change->removed ? "(?![" : "");
        write_ranges(writer, change->removed);
        write_text(writer, change->removed ? "])" : "");
    }
    write_text(writer, property->items ? "(?:[" : "(?:[^");
    write_text(writer, property->items ? property->items : property->complement);
    sources = property->sources;
    for (const struct unicode_change *change; (change = next_change(&sources));) {
        write_text(writer, change->added ? "]|[" : "");
        write_ranges(writer, change->added);
    }
    write_text(writer, "])).)");
}

/* Whether the set, negated or not, can be written as items of one class. */
static bool is_flat(const struct pattern_node *set, bool negated)
{
    if (set->kind == PATTERN_PROPERTY)
        return property_items(set, negated) != NULL;
    if (negated || set->kind == PATTERN_INTERSECTION)
        return false;
    for (const struct pattern_node *child = set->child; child; child = child->next) {
        if (!is_flat(child, child->negated))
            return false;
    }
    return set->kind == PATTERN_RANGE || set->child;
}

static void write_items(struct writer *writer, const struct pattern_node *set, bool negated)
{
    if (set->kind == PATTERN_PROPERTY)
        write_text(writer, property_items(set, negated));
    if (set->kind == PATTERN_RANGE)
        write_range(writer, set->low, set->high);
    for (const struct pattern_node *child = set->child; child; child = child->next)
        write_items(writer, child, child->negated);
}

static void write_unicode_set(struct writer *writer, const struct pattern_node *set, bool negated)
{
    bool lists_changes = writer->lists_changes && changes_of(set, false);
    if (lists_changes && set->kind == PATTERN_PROPERTY) {
        write_changed_property(writer, set, negated);
        return;
    }
    bool is_positive = is_flat(set, negated);
    if (!lists_changes && (is_positive || is_flat(set, !negated))) {
        write_text(writer, is_positive ? "[" : "[^");
        write_items(writer, set, is_positive ? negated : !negated);
        write_text(writer, "]");
        return;
    }
    bool is_union = set->kind == PATTERN_UNION;
    write_text(writer, negated ? "(?:(?!" : "(?:(?=");
    write_text(writer, is_union ? NO_CHARACTER : "");
    for (const struct pattern_node *child = set->child; child; child = child->next) {
        write_text(writer, is_union ? "|" : LOOK_AHEAD);
        write_unicode_set(writer, child, child->negated);
        write_text(writer, is_union ? "" : ")");
    }
    write_text(writer, ").)");
}

static void write_set(struct writer *writer, const struct pattern_node *set)
{
    if (writer->utf8)
        write_unicode_set(writer, set, set->negated);
    else
        write_byte_set(writer, set);
}

/* Writes a class that stops at every character that it might wrongly take, if there is such a class. */
static bool write_cautious_set(struct writer *writer, const struct pattern_node *set)
{
    bool negated = set->negated;
    while (set->kind == PATTERN_UNION && set->child && !set->child->next) {
        set = set->child;
        negated ^= set->negated;
    }
    bool is_positive = is_flat(set, negated) && !(changes_of(set, negated) & SET_LOST);
    if (!is_positive && !is_flat(set, !negated))
        return false;
    write_text(writer, is_positive ? "[" : "[^");
    write_items(writer, set, is_positive ? negated : !negated);
    if (!is_positive)
        write_doubtful_items(writer, set);
    write_text(writer, "]");
    return true;
}

/* PCRE2's own \b knows only ASCII words. */
static void write_word_boundary(struct writer *writer, const struct pattern_node *node)
{
    if (!writer->utf8 && !writer->pattern->charset) {
        write_text(writer, node->negated ? "\\B" : "\\b");
        return;
    }
    write_guard(writer, "(?!", node->child);
    write_guard(writer, "(?<!", node->child);
    write_text(writer, "(?:(?<=");
    write_set(writer, node->child);
    write_text(writer, node->negated ? ")(?=" : ")(?!");
    write_set(writer, node->child);
    write_text(writer, ")|(?<!");
    write_set(writer, node->child);
    write_text(writer, node->negated ? ")(?!" : ")(?=");
    write_set(writer, node->child);
    write_text(writer, "))");
}

/* Structure */

static void write_node(struct writer *writer, const struct pattern_node *node);

static void write_alternatives(struct writer *writer, const struct pattern_node *node)
{
    if (node->kind != PATTERN_ALTERNATION) {
        write_node(writer, node);
        return;
    }
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        write_alternatives(writer, child);
        write_text(writer, child->next ? "|" : "");
    }
}

static void write_enclosed(struct writer *writer, const char *opener, const struct pattern_node *body)
{
    bool caseless = writer->caseless;
    write_text(writer, opener);
    write_alternatives(writer, body);
    write_text(writer, ")");
    writer->caseless = caseless;
}

static void write_look_around(struct writer *writer, const char *opener, const struct pattern_node *body)
{
    writer->look_arounds++;
    write_enclosed(writer, opener, body);
    writer->look_arounds--;
}

static void write_capture(struct writer *writer, const struct pattern_node *group)
{
    struct translation *out = writer->out;
    int32_t number = ++writer->captures_written;
    /* Which copy of a group matched last is told from their positions, which a look-around puts out of order. */
    writer->failed |= writer->pattern->has_call && writer->look_arounds > 0;
    if (number > out->capture_count) {
        int32_t *owners = realloc(out->owners, (number + 1) * sizeof *owners);
        if (!owners) {
            writer->failed = true;
            return;
        }
        owners[number] = group->low;
        out->owners = owners;
        out->capture_count = number;
    }
    write_enclosed(writer, "(", group->child);
}

/* After an iteration that captured but consumed nothing, CRuby goes round again and PCRE2 does not. It comes to the
 * same if the body is a single group, which each iteration overwrites, and nothing else looks at or sets that. */
static bool loops_as_in_cruby(const struct writer *writer, const struct pattern_node *repeat)
{
    const struct pattern_node *body = repeat->child;
    if (repeat->high <= 1 || !pattern_may_be_empty(body) || !pattern_has_capture(body))
        return true;
    return body->kind == PATTERN_GROUP && !pattern_has_capture(body->child) && writer->loops == 0 &&
           repeat->high == PATTERN_UNBOUNDED && !writer->pattern->has_backreference && !writer->pattern->has_call;
}

/* A greedy loop over a set that has changed is guarded only at its ends, where it can be. Returns whether it is. */
static bool write_loop_body(struct writer *writer, const struct pattern_node *repeat)
{
    const struct pattern_node *body = repeat->child;
    bool has_changed = writer->utf8 && body->kind >= PATTERN_UNION && changes_of(body, false);
    if (has_changed && !repeat->lazy && repeat->low <= 1) {
        write_case(writer, body->caseless);
        write_guard(writer, "(?!", body);
        if (write_cautious_set(writer, body))
            return true;
    }
    if ((pattern_is_one_character(body) && !has_changed) || body->kind == PATTERN_GROUP)
        write_node(writer, body);
    else
        write_enclosed(writer, "(?:", body);
    return false;
}

static void write_repeat(struct writer *writer, const struct pattern_node *node, bool is_possessive)
{
    writer->failed |= !loops_as_in_cruby(writer, node);
    writer->loops += node->high > 1;
    bool needs_guard = write_loop_body(writer, node);
    writer->loops -= node->high > 1;
    if (node->high == PATTERN_UNBOUNDED && node->low <= 1) {
        write_text(writer, node->low ? "+" : "*");
    } else if (node->high == 1 && node->low == 0) {
        write_text(writer, "?");
    } else {
        write_number(writer, "{%ld,", node->low);
        write_number(writer, node->high == PATTERN_UNBOUNDED ? "}" : "%ld}", node->high);
    }
    write_text(writer, node->lazy ? "?" : is_possessive ? "+" : "");
    if (needs_guard)
        write_guard(writer, "(?!", node->child);
}

static void write_atomic(struct writer *writer, const struct pattern_node *body)
{
    if (body->kind != PATTERN_REPEAT || body->lazy || !pattern_is_one_character(body->child)) {
        writer->out->has_atomic_group = true;
        write_enclosed(writer, "(?>", body);
        return;
    }
    write_repeat(writer, body, true);
}

/* With no calls, PCRE2's groups are Ruby's. Of groups that share a name, the first to match the text counts. */
static void write_backreference(struct writer *writer, const struct pattern_node *node)
{
    write_case(writer, node->caseless);
    write_text(writer, node->references[1] ? "(?>" : "");
    for (const int32_t *number = node->references; *number; number++)
        write_number(writer, number[1] ? "\\g{%ld}|" : "\\g{%ld}", *number);
    write_text(writer, node->references[1] ? ")" : "");
    /* PCRE2 knows neither the cases of a legacy encoding nor Unicode's newest. */
    writer->failed |= node->has_level || (node->caseless && (writer->pattern->charset || writer->utf8));
}

static void write_condition(struct writer *writer, const struct pattern_node *node)
{
    write_number(writer, "(?(%ld)", pattern_condition_group(node));
    write_enclosed(writer, "(?:", node->child);
    write_enclosed(writer, "|(?:", node->child->next);
    write_text(writer, ")");
}

static void write_node(struct writer *writer, const struct pattern_node *node)
{
    static const char *const spellings[] = {
        [PATTERN_ANY] = ".",
        [PATTERN_NOT_NEWLINE] = "\\N",
        [PATTERN_LINE_START] = "^",
        [PATTERN_LINE_END] = "$",
        [PATTERN_TEXT_START] = "\\A",
        [PATTERN_TEXT_END] = "\\z",
        [PATTERN_LAST_LINE_END] = "\\Z",
        [PATTERN_SEARCH_START] = "\\G",
        [PATTERN_KEEP] = "\\K",
    };
    writer->failed |= writer->depth > DEEPEST_NESTING;
    if (writer->failed)
        return;
    writer->depth++;
    switch (node->kind) {
    case PATTERN_SEQUENCE:
        for (const struct pattern_node *child = node->child; child; child = child->next)
            write_node(writer, child);
        break;
    case PATTERN_ALTERNATION:
        write_enclosed(writer, "(?:", node);
        break;
    case PATTERN_CHARACTER:
        write_case(writer, node->caseless);
        write_character(writer, node->low);
        break;
    case PATTERN_REPEAT:
        write_repeat(writer, node, false);
        break;
    case PATTERN_GROUP:
        write_capture(writer, node);
        break;
    case PATTERN_ATOMIC:
        write_atomic(writer, node->child);
        break;
    case PATTERN_LOOK_AHEAD:
        write_look_around(writer, node->negated ? "(?!" : LOOK_AHEAD, node->child);
        break;
    case PATTERN_LOOK_BEHIND:
        write_look_around(writer, node->negated ? "(?<!" : "(?<=", node->child);
        break;
    case PATTERN_ABSENT:
        writer->failed = true;
        break;
    case PATTERN_BACKREFERENCE:
        write_backreference(writer, node);
        break;
    case PATTERN_CONDITION:
        write_condition(writer, node);
        break;
    case PATTERN_CALL:
        writer->failed |= writer->pattern->groups[node->low].is_recursive || writer->pattern->has_backreference;
        write_capture(writer, writer->pattern->groups[node->low].node);
        break;
    case PATTERN_LINE_BREAK:
        write_text(writer, writer->utf8 ? "\\R" : "(?>\\r\\n|[\\n-\\r])");
        break;
    case PATTERN_GRAPHEME:
        /* PCRE2's own \X follows older rules. */
        writer->failed |= writer->utf8;
        write_text(writer, "(?>\\r\\n|.)");
        break;
    case PATTERN_WORD_BOUNDARY:
        write_word_boundary(writer, node);
        break;
    case PATTERN_UNION:
    case PATTERN_INTERSECTION:
        write_case(writer, node->caseless);
        write_guard(writer, "(?!", node);
        write_set(writer, node);
        break;
    default:
        write_text(writer, spellings[node->kind]);
    }
    writer->depth--;
}

static bool write_whole(struct writer *writer, const struct pattern_node *node)
{
    *writer->out = (struct translation){.text = malloc(INITIAL_CAPACITY)};
    if (!writer->out->text)
        return false;
    writer->capacity = INITIAL_CAPACITY;
    write_alternatives(writer, node);
    return !writer->failed;
}

bool translation_create(struct translation *translation, const struct pattern *pattern, bool utf8)
{
    return write_whole(&(struct writer){.out = translation, .pattern = pattern, .utf8 = utf8}, pattern->root);
}

bool translation_create_for_set(struct translation *translation, const struct pattern_node *set)
{
    return write_whole(&(struct writer){.out = translation, .utf8 = true, .lists_changes = true}, set);
}

void translation_release(struct translation *translation)
{
    free(translation->text);
    free(translation->owners);
}
