/* Extended grapheme clusters, by the rules of Unicode's Standard Annex 29. */
#include "vm/core/unicode/tables.h"

enum {
    FIRST_SYLLABLE = 0xac00,
    /* Each Hangul syllable with no final consonant is followed by those with one. */
    FINAL_COUNT = 28,
};

static enum grapheme_kind kind_of(uint32_t codepoint)
{
    if (codepoint >= ' ' && codepoint <= '~')
        return GRAPHEME_OTHER;
    const uint32_t *start = unicode_grapheme_starts;
    for (size_t count = unicode_grapheme_start_count; count > 1; count -= count / 2)
        start += start[count / 2] >> GRAPHEME_KIND_BITS <= codepoint ? count / 2 : 0;
    enum grapheme_kind kind = *start & ((1 << GRAPHEME_KIND_BITS) - 1);
    if (kind != GRAPHEME_SYLLABLE)
        return kind;
    return (codepoint - FIRST_SYLLABLE) % FINAL_COUNT == 0 ? GRAPHEME_LV : GRAPHEME_LVT;
}

static bool is_control(enum grapheme_kind kind)
{
    return kind >= GRAPHEME_CR && kind <= GRAPHEME_CONTROL;
}

static bool is_extender(enum grapheme_kind kind)
{
    return kind >= GRAPHEME_EXTEND && kind <= GRAPHEME_JOINER;
}

static bool continues(const struct unicode_cluster *cluster, enum grapheme_kind next)
{
    enum grapheme_kind last = cluster->last;
    if (is_control(last) || is_control(next))
        return last == GRAPHEME_CR && next == GRAPHEME_LF;
    if (is_extender(next) || next == GRAPHEME_SPACING_MARK || last == GRAPHEME_PREPEND)
        return true;
    switch (next) {
    case GRAPHEME_L:
    case GRAPHEME_LV:
    case GRAPHEME_LVT:
        return last == GRAPHEME_L;
    case GRAPHEME_V:
        return last == GRAPHEME_L || last == GRAPHEME_V || last == GRAPHEME_LV;
    case GRAPHEME_T:
        return last == GRAPHEME_V || last == GRAPHEME_T || last == GRAPHEME_LV || last == GRAPHEME_LVT;
    case GRAPHEME_CONSONANT:
        return cluster->is_linked;
    case GRAPHEME_PICTURE:
        return cluster->is_picture && last == GRAPHEME_JOINER;
    default:
        return next == GRAPHEME_FLAG && cluster->is_half_flag;
    }
}

bool unicode_cluster_add(struct unicode_cluster *cluster, uint32_t codepoint)
{
    enum grapheme_kind kind = kind_of(codepoint);
    if (cluster->last != GRAPHEME_START && !continues(cluster, kind))
        return false;
    bool extends_consonant = cluster->is_consonant && is_extender(kind) && kind != GRAPHEME_EXTEND;
    bool extends_picture = cluster->is_picture && is_extender(kind) && cluster->last != GRAPHEME_JOINER;
    *cluster = (struct unicode_cluster){
        .last = kind,
        .is_picture = kind == GRAPHEME_PICTURE || extends_picture,
        .is_consonant = kind == GRAPHEME_CONSONANT || extends_consonant,
        .is_linked = extends_consonant && (kind == GRAPHEME_LINKER || cluster->is_linked),
        .is_half_flag = kind == GRAPHEME_FLAG && !cluster->is_half_flag,
    };
    return true;
}
