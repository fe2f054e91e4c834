/* The steps of normalisation, by Unicode's Standard Annex 15. An older character's part in it never changes. */
#include <stdlib.h>
#include <unictype.h>
#include <uninorm.h>

#include "vm/core/unicode/tables.h"

enum {
    /* While marks are sorted, an item is its class, then its place, which keeps the sort stable, then its character. */
    CODEPOINT_BITS = 21,
    CLASS_SHIFT = 56,
    FIRST_MARK = 0x300,
};

static int class_of(uint32_t codepoint)
{
    if (codepoint < FIRST_MARK)
        return 0;
    if (!unicode_is_recent(codepoint))
        return uc_combining_class(codepoint);
    const struct unicode_combining *run = unicode_recent_combining;
    while (run->last && run->last < codepoint)
        run++;
    return run->first <= codepoint ? run->class : 0;
}

/* One level of the decomposition. Not positive if there is none. */
static int parts_of(uint32_t codepoint, bool compatibly, uint32_t *parts)
{
    int kind;
    if (!unicode_is_recent(codepoint))
        return compatibly ? uc_decomposition(codepoint, &kind, parts) : uc_canonical_decomposition(codepoint, parts);
    const struct unicode_parts *row = unicode_recent_parts;
    while (row->whole && row->whole != codepoint)
        row++;
    parts[0] = row->first;
    parts[1] = row->second;
    return row->second ? 2 : row->whole && compatibly;
}

size_t unicode_decompose(uint32_t codepoint, bool compatibly, uint64_t *output)
{
    uint32_t parts[UC_DECOMPOSITION_MAX_LENGTH];
    int count = codepoint < 0x80 ? 0 : parts_of(codepoint, compatibly, parts);
    *output = codepoint;
    size_t length = count <= 0;
    for (int i = 0; i < count; i++)
        length += unicode_decompose(parts[i], compatibly, output + length);
    return length;
}

static int compare_items(const void *left, const void *right)
{
    return *(const uint64_t *)left < *(const uint64_t *)right ? -1 : 1;
}

void unicode_order_marks(uint64_t *text, size_t length)
{
    for (size_t start = 0; start < length; start++) {
        size_t end = start;
        for (uint64_t class; end < length && (class = class_of(text[end])) != 0; end++)
            text[end] |= class << CLASS_SHIFT | (end - start) << CODEPOINT_BITS;
        if (end - start > 1)
            qsort(text + start, end - start, sizeof *text, compare_items);
        for (; start < end; start++)
            text[start] &= (1 << CODEPOINT_BITS) - 1;
    }
}

static uint32_t composition_of(uint32_t first, uint32_t second)
{
    if (second < FIRST_MARK)
        return 0;
    if (!unicode_is_recent(first))
        return uc_composition(first, second);
    const struct unicode_parts *row = unicode_recent_parts;
    while (row->whole && (row->first != first || row->second != second))
        row++;
    return row->whole;
}

size_t unicode_compose(uint64_t *text, size_t length)
{
    size_t kept = 0;
    uint64_t *starter = NULL;
    int last_class = 0; /* Of the last mark that was kept since the starter, or -1. */
    for (size_t i = 0; i < length; i++) {
        int class = class_of(text[i]);
        uint32_t composed = starter && last_class < class ? composition_of(*starter, text[i]) : 0;
        if (composed) {
            *starter = composed;
            continue;
        }
        starter = class == 0 ? &text[kept] : starter;
        last_class = class == 0 ? -1 : class;
        text[kept++] = text[i];
    }
    return kept;
}
