/* What scripts/unicode-tables writes to tables.c. */
#ifndef PRONG_VM_CORE_UNICODE_TABLES_H
#define PRONG_VM_CORE_UNICODE_TABLES_H

#include "vm/core/unicode/unicode.h"

struct unicode_combining {
    uint32_t first;
    uint32_t last;
    uint8_t class;
};

/* Two parts are a canonical decomposition, which also composes. One, with 0 after it, is one for compatibility. */
struct unicode_parts {
    uint32_t whole;
    uint32_t first;
    uint32_t second;
};

/* Grapheme_Cluster_Break, with Extended_Pictographic and Indic_Conjunct_Break folded in. */
enum grapheme_kind {
    GRAPHEME_START,
    GRAPHEME_OTHER,
    GRAPHEME_CR,
    GRAPHEME_LF,
    GRAPHEME_CONTROL,
    GRAPHEME_EXTEND,
    GRAPHEME_INDIC_EXTEND,
    GRAPHEME_LINKER,
    GRAPHEME_JOINER,
    GRAPHEME_SPACING_MARK,
    GRAPHEME_CONSONANT,
    GRAPHEME_PICTURE,
    GRAPHEME_FLAG,
    GRAPHEME_PREPEND,
    GRAPHEME_L,
    GRAPHEME_V,
    GRAPHEME_T,
    GRAPHEME_SYLLABLE, /* The table has this for the next two, which arithmetic tells apart. */
    GRAPHEME_LV,
    GRAPHEME_LVT,
};

enum {
    GRAPHEME_KIND_BITS = 8
};

extern const struct unicode_range unicode_recent[];
extern const struct unicode_combining unicode_recent_combining[];
extern const struct unicode_parts unicode_recent_parts[];
extern const struct unicode_change unicode_changes[];
/* For all of Unicode: where each run of one kind starts, above the bits of that kind. */
extern const uint32_t unicode_grapheme_starts[];
extern const size_t unicode_grapheme_start_count;

#endif
