/* A matcher for the commonest patterns, which are one row of repeated sets, anchors and groups: /\A[a-z]\w*\z/. It
 * takes as much as it can at each step and never goes back, in less time than a call into PCRE2 takes. That is the
 * path which a backtracker tries first, so a match is the right one. A failure is final only if no repeat on the way
 * could have helped by taking less; otherwise the answer is PROGRAM_UNDECIDED, as it is in UTF-8 whenever a character
 * outside ASCII matters. */
#ifndef PRONG_VM_CORE_REGEXP_ENGINE_STRAIGHT_H
#define PRONG_VM_CORE_REGEXP_ENGINE_STRAIGHT_H

#include "vm/core/regexp/engine/program.h"
#include "vm/core/regexp/syntax/pattern.h"

struct straight;

/* NULL if the pattern is not of this kind. Release it with free. */
struct straight *straight_create(const struct pattern *pattern, bool utf8);
size_t straight_size(const struct straight *straight);
/* Tries a match that starts at `start`, in the text from `base` to `length`. On success it fills in `offsets`. */
enum program_result straight_match(const struct straight *straight, const uint8_t *subject, long base, long start,
                                   long length, long *offsets);

#endif
