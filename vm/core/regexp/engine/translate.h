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

/* For subjects in UTF-8 or of single bytes. False if PCRE2 could not match it exactly. Release it either way. */
bool translation_create(struct translation *translation, const struct pattern *pattern, const struct pattern_node *node,
                        bool utf8);
void translation_release(struct translation *translation);

#endif
