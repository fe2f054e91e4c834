/* The case folding that the engines lack, written into the tree: that of a legacy encoding, and that of a character
 * which folds to several, as "ß" does to "ss". */
#include <unicase.h>

#include "vm/core/regexp/syntax/parser.h"
#include "vm/core/unicode/unicode.h"

enum {
    LONGEST_FOLDING = 3,
    MOST_FOLDINGS = 128, /* Unicode has 104. */
    /* The ways to spell a row of overlapping foldings, such as "ssssssss", multiply. A longer row is cut up. */
    LONGEST_ROW = 8,
};

struct folding {
    int32_t character;
    int length;
    int32_t parts[LONGEST_FOLDING];
};

struct folder {
    struct parser parser;
    const struct folding *foldings;
    int folding_count;
    bool is_unicode;
};

int32_t pattern_fold(const struct charset *charset, bool is_unicode, int32_t character)
{
    const int32_t dotted_capital_i = 0x130;
    const int32_t dotless_small_i = 0x131;
    if (character < 0x80)
        return character >= 'A' && character <= 'Z' ? character | 0x20 : character;
    if (is_unicode && character != dotted_capital_i && character != dotless_small_i)
        return (int32_t)unicode_to_lower(unicode_to_upper(character));
    const char *cases = charset && charset->classes ? charset->classes->cases : NULL;
    for (struct charset_range capitals; charset_next_range(&cases, &capitals);) {
        if (character >= capitals.low && character <= capitals.high)
            return capitals.small + (character - capitals.low);
    }
    return character;
}

static void use_unicode_foldings(struct folder *folder)
{
    static struct folding foldings[MOST_FOLDINGS];
    static int count;
    const char *blocks = count ? NULL : "DF-1F0 390-3B0 587 1E96-1E9E 1F50-1FFC FB00-FB17";
    for (struct charset_range block; charset_next_range(&blocks, &block);) {
        for (int32_t character = block.low; character <= block.high && count < MOST_FOLDINGS; character++) {
            uint32_t parts[LONGEST_FOLDING];
            size_t length = LONGEST_FOLDING;
            if (u32_casefold(&(uint32_t){character}, 1, NULL, NULL, parts, &length) != parts || length == 1)
                continue;
            foldings[count] = (struct folding){.character = character, .length = (int)length};
            memcpy(foldings[count++].parts, parts, length * sizeof *parts);
        }
    }
    folder->foldings = foldings;
    folder->folding_count = count;
}

static struct pattern_node *character_node(struct folder *folder, int32_t character)
{
    struct pattern_node *node = parser_node(&folder->parser, PATTERN_CHARACTER, NULL);
    node->low = character;
    return node;
}

/* Puts a node of that kind in the place of `node`, and returns the copy of `node` that is its child. */
static struct pattern_node *wrap(struct folder *folder, struct pattern_node *node, enum pattern_kind kind)
{
    struct pattern_node *inner = parser_node(&folder->parser, node->kind, NULL);
    *inner = *node;
    inner->next = NULL;
    *node = (struct pattern_node){.kind = kind, .caseless = true, .child = inner, .next = node->next};
    return inner;
}

/* Characters that fold to several */

static bool begins_with(const int32_t *text, int length, const struct folding *folding)
{
    return text[0] == folding->parts[0] && folding->length <= length &&
           memcmp(text, folding->parts, folding->length * sizeof *text) == 0;
}

/* Matches all that folds to the text. */
static struct pattern_node *spellings(struct folder *folder, const int32_t *text, int length)
{
    struct pattern_node *first = character_node(folder, text[0]);
    if (length == 1)
        return first;
    first->next = spellings(folder, text + 1, length - 1);
    struct pattern_node *plain = parser_node(&folder->parser, PATTERN_SEQUENCE, first);
    struct pattern_node *last = plain;
    for (int i = 0; i < folder->folding_count; i++) {
        const struct folding *folding = &folder->foldings[i];
        if (!begins_with(text, length, folding))
            continue;
        first = character_node(folder, folding->character);
        if (length > folding->length)
            first->next = spellings(folder, text + folding->length, length - folding->length);
        last = last->next = parser_node(&folder->parser, PATTERN_SEQUENCE, first);
    }
    return last == plain ? plain : parser_node(&folder->parser, PATTERN_ALTERNATION, plain);
}

/* Writes what the character folds to, and returns its length. */
static int fold_fully(const struct folder *folder, int32_t character, int32_t *text)
{
    for (int i = 0; character >= 0x80 && i < folder->folding_count; i++) {
        const struct folding *folding = &folder->foldings[i];
        if (folding->character == character) {
            memcpy(text, folding->parts, folding->length * sizeof *text);
            return folding->length;
        }
    }
    *text = pattern_fold(folder->parser.pattern->charset, folder->is_unicode, character);
    return 1;
}

static bool is_caseless_character(const struct pattern_node *node)
{
    return node && node->kind == PATTERN_CHARACTER && node->caseless;
}

/* The end of the longest folding that the text has from `start` on, or else of the character there. */
static int folding_end(const struct folder *folder, const int32_t *text, int length, int start)
{
    int end = start + 1;
    for (int i = 0; i < folder->folding_count; i++) {
        const struct folding *folding = &folder->foldings[i];
        if (begins_with(text + start, length - start, folding) && start + folding->length > end)
            end = start + folding->length;
    }
    return end;
}

/* Replaces a caseless character, with those after it in its sequence that foldings tie to it, by their spellings. */
static void expand_row(struct folder *folder, struct pattern_node *first, bool is_in_sequence)
{
    int32_t text[LONGEST_ROW + LONGEST_FOLDING];
    struct pattern_node *owners[LONGEST_ROW + LONGEST_FOLDING];
    int length = 0;
    for (struct pattern_node *node = first; length < LONGEST_ROW && is_caseless_character(node);
         node = is_in_sequence ? node->next : NULL) {
        for (int count = fold_fully(folder, node->low, text + length); count > 0; count--)
            owners[length++] = node;
    }
    int end = 1;
    for (int start = 0; start < end; start++) {
        int reach = folding_end(folder, text, length, start);
        end = reach > end ? reach : end;
        while (end < length && owners[end] == owners[end - 1])
            end++;
    }
    if (end == 1)
        return;
    struct pattern_node *next = owners[end - 1]->next;
    *first = *spellings(folder, text, end);
    first->next = next;
}

/* Whether the character is written in the set, alone or in a range. */
static bool lists(const struct pattern_node *set, int32_t character)
{
    if (set->negated || set->kind == PATTERN_PROPERTY || set->kind == PATTERN_RANGE)
        return !set->negated && set->kind == PATTERN_RANGE && character >= set->low && character <= set->high;
    bool needs_all = set->kind == PATTERN_INTERSECTION;
    for (const struct pattern_node *child = set->child; child; child = child->next) {
        if (lists(child, character) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

static bool has_all_parts(const struct pattern_node *set, const struct folding *folding)
{
    struct pattern_bitmap members = pattern_set_bitmap(set);
    for (int i = 0; i < folding->length; i++) {
        int32_t part = folding->parts[i];
        if (part < 0x80 ? !pattern_bitmap_has(&members, part) : !lists(set, part))
            return false;
    }
    return true;
}

static bool has_earlier_twin(const struct folder *folder, const struct pattern_node *set, const struct folding *folding)
{
    for (const struct folding *twin = folder->foldings; twin < folding; twin++) {
        if (memcmp(twin->parts, folding->parts, sizeof twin->parts) == 0 && lists(set, twin->character))
            return true;
    }
    return false;
}

/* /[ß]/i also matches "ss". A loop over a set that has the "s" does so already, and is left as it is, which is faster.
 */
static void expand_set(struct folder *folder, struct pattern_node *node, bool is_looped)
{
    struct pattern_node *set = node;
    for (int i = folder->folding_count - 1; i >= 0; i--) {
        const struct folding *folding = &folder->foldings[i];
        if (!lists(set, folding->character) || (is_looped && has_all_parts(set, folding)) ||
            has_earlier_twin(folder, set, folding))
            continue;
        set = set == node ? wrap(folder, node, PATTERN_ALTERNATION) : set;
        struct pattern_node *parts = parser_node(&folder->parser, PATTERN_SEQUENCE, NULL);
        struct pattern_node **link = &parts->child;
        for (int part = 0; part < folding->length; part++, link = &(*link)->next)
            *link = character_node(folder, folding->parts[part]);
        parts->next = set->next;
        set->next = parts;
    }
}

/* /s{2}/i is /ss/i, so the times that such a repeat must match are written out. */
static void unroll_doubled_letter(struct folder *folder, struct pattern_node *node)
{
    if (node->kind != PATTERN_REPEAT || node->low < 2 || node->low > LONGEST_ROW || !is_caseless_character(node->child))
        return;
    int32_t letter = pattern_fold(folder->parser.pattern->charset, folder->is_unicode, node->child->low);
    if (folding_end(folder, (int32_t[]){letter, letter}, 2, 0) < 2)
        return;
    struct pattern_node *rest = wrap(folder, node, PATTERN_SEQUENCE);
    while (rest->low > 0) {
        struct pattern_node *copy = character_node(folder, letter);
        copy->next = node->child;
        node->child = copy;
        rest->low--;
        rest->high -= rest->high != PATTERN_UNBOUNDED;
    }
}

/* A look-behind must keep its length, so it is left alone. */
static void expand_foldings(struct folder *folder, struct pattern_node *parent)
{
    bool is_looped = parent->kind == PATTERN_REPEAT && parent->low <= 1 && parent->high == PATTERN_UNBOUNDED;
    for (struct pattern_node *node = parent->child; node; node = node->next) {
        unroll_doubled_letter(folder, node);
        if (is_caseless_character(node))
            expand_row(folder, node, parent->kind == PATTERN_SEQUENCE);
        else if (node->kind >= PATTERN_UNION && node->caseless)
            expand_set(folder, node, is_looped);
        else if (node->kind < PATTERN_WORD_BOUNDARY && node->kind != PATTERN_LOOK_BEHIND)
            expand_foldings(folder, node);
    }
}

/* So must a group that a look-behind calls. */
static bool calls_from_behind(const struct pattern_node *node, bool is_behind)
{
    for (const struct pattern_node *child = node->child; child; child = child->next) {
        if (calls_from_behind(child, is_behind || node->kind == PATTERN_LOOK_BEHIND))
            return true;
    }
    return is_behind && node->kind == PATTERN_CALL;
}

/* The two cases of a legacy encoding */

static void add_other_cases(struct folder *folder, struct pattern_node *node)
{
    node->high = node->kind == PATTERN_CHARACTER ? node->low : node->high;
    node->kind = node->kind == PATTERN_CHARACTER ? PATTERN_RANGE : node->kind;
    struct pattern_node *written = wrap(folder, node, PATTERN_UNION);
    node->negated = written->negated;
    written->negated = false;
    const char *cases = folder->parser.pattern->charset->classes->cases;
    for (struct charset_range capitals; charset_next_range(&cases, &capitals);) {
        for (int32_t capital = capitals.low, small = capitals.small; capital <= capitals.high; capital++, small++) {
            bool has_capital = pattern_set_has(written, capital);
            if (has_capital != pattern_set_has(written, small))
                parser_add_range(&folder->parser, node, has_capital ? small : capital, has_capital ? small : capital);
        }
    }
}

static void expand_cases(struct folder *folder, struct pattern_node *parent,
                         void (*add)(struct folder *, struct pattern_node *))
{
    for (struct pattern_node *node = parent->child; node; node = node->next) {
        if (node->caseless && (node->kind >= PATTERN_UNION || (node->kind == PATTERN_CHARACTER && node->low >= 0x80)))
            add(folder, node);
        else if (node->kind < PATTERN_WORD_BOUNDARY)
            expand_cases(folder, node, add);
    }
}

/* The pairs of cases that are newer than Unicode 14 */

static void add_recent_cases(struct folder *folder, struct pattern_node *node)
{
    struct pattern_node written = *node;
    written.negated = false;
    written.high = node->kind == PATTERN_CHARACTER ? node->low : node->high;
    written.kind = node->kind == PATTERN_CHARACTER ? PATTERN_RANGE : node->kind;
    bool is_wrapped = false;
    for (const struct unicode_case *run = unicode_recent_cases; run->last; run++) {
        for (int32_t capital = (int32_t)run->first, small = (int32_t)run->small; capital <= (int32_t)run->last;
             capital++, small++) {
            bool has_capital = lists(&written, capital);
            if (has_capital == lists(&written, small))
                continue;
            if (!is_wrapped) {
                bool negated = node->negated;
                *node = written;
                wrap(folder, node, PATTERN_UNION);
                node->negated = negated;
            }
            is_wrapped = true;
            parser_add_range(&folder->parser, node, has_capital ? small : capital, has_capital ? small : capital);
        }
    }
}

static void expand(struct folder *folder)
{
    struct pattern *pattern = folder->parser.pattern;
    struct pattern_node *whole = pattern->groups[0].node;
    const struct charset_classes *classes = pattern->charset ? pattern->charset->classes : NULL;
    struct folding *sharp_s = parser_allocate(&folder->parser, sizeof *sharp_s);
    *sharp_s = (struct folding){classes ? classes->sharp_s : 0, 2, {'s', 's'}};
    folder->foldings = sharp_s;
    folder->folding_count = sharp_s->character != 0;
    if (folder->is_unicode)
        use_unicode_foldings(folder);
    if (folder->folding_count > 0 && !calls_from_behind(whole, false))
        expand_foldings(folder, whole);
    if (classes && classes->cases)
        expand_cases(folder, whole, add_other_cases);
    if (folder->is_unicode)
        expand_cases(folder, whole, add_recent_cases);
}

bool pattern_expand_case(struct pattern *pattern, bool is_unicode)
{
    if (!pattern->has_caseless)
        return true;
    struct folder folder = {.parser = {.pattern = pattern, .options = PATTERN_IGNORE_CASE}, .is_unicode = is_unicode};
    if (_setjmp(folder.parser.failure))
        return false;
    expand(&folder);
    return true;
}
