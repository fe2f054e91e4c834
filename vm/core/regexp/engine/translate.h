/* Writes a pattern in PCRE2's syntax, to be compiled with PCRE2_MULTILINE and PCRE2_DOTALL. */
#ifndef PRONG_VM_CORE_REGEXP_ENGINE_TRANSLATE_H
#define PRONG_VM_CORE_REGEXP_ENGINE_TRANSLATE_H

#include "vm/core/regexp/syntax/pattern.h"

struct translation {
    char *text;
    size_t length;
    /* PCRE2 forgets what a call captured, so calls are written out in place, and a group may have several copies.
     * This gives the Ruby group of each of PCRE2's, from 1. */
    int32_t *owners;
    int32_t capture_count;
    bool has_atomic_group;
};

/* For subjects in UTF-8 or of single bytes. False if PCRE2 could not match it exactly. Release it either way. Where a
 * property meets a character that has changed since Unicode 14, the translation has a callout, which must end the
 * match. Listing those characters instead would slow every other one down. */
bool translation_create(struct translation *translation, const struct pattern *pattern, bool utf8);
/* One set, for UTF-8, with those characters listed. */
bool translation_create_for_set(struct translation *translation, const struct pattern_node *set);
void translation_release(struct translation *translation);

#endif
