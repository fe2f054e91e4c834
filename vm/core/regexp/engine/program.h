/* A pattern compiled for one kind of subject. PCRE2 runs it where it can, as machine code once it has been used a few
 * times; backtrack.h takes over where it cannot. All programs share their working memory: one thread at a time,
 * except that another may run while a search pauses. */
#ifndef PRONG_VM_CORE_REGEXP_ENGINE_PROGRAM_H
#define PRONG_VM_CORE_REGEXP_ENGINE_PROGRAM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "vm/core/regexp/syntax/charset.h"

enum program_mode {
    PROGRAM_UNICODE = 1,  /* With no charset, subjects are valid UTF-8, and searches start on a character. */
    PROGRAM_ANCHORED = 2, /* A match starts where the search does. */
    PROGRAM_MODES = 4,
};

enum program_result {
    PROGRAM_MATCH,
    PROGRAM_NO_MATCH,
    PROGRAM_LIMIT_REACHED,
    PROGRAM_TOO_LARGE,
    PROGRAM_ABANDONED,
    PROGRAM_UNDECIDED,
};

struct program_search {
    const char *subject;
    long length;
    long start;
    long origin;         /* Where \G matches: `start`, except in a search backwards. */
    uint64_t timeout_ns; /* Or 0. */
    /* NULL, or a word that a long search looks at now and then, outside PCRE2. If it is set, the search calls `pause`,
     * which may run other searches, and returns false to abandon this one. */
    const atomic_uint *pause_request;
    bool (*pause)(const struct program_search *search);
};

static inline bool program_should_pause(const struct program_search *search)
{
    return search->pause_request && atomic_load_explicit(search->pause_request, memory_order_relaxed);
}

struct program;

/* `options` are pattern_options. With neither a charset nor PROGRAM_UNICODE, subjects are bytes. NULL if the source
 * does not parse, or memory runs out. */
struct program *program_create(const char *source, size_t length, unsigned options, unsigned mode,
                               const struct charset *charset);
void program_free(struct program *program);
/* On a match, `*offsets` has the start and end of each group, or -1, until any program is next created or run.
 * It may move the search's `start` past text in which no match can begin. */
enum program_result program_match(struct program *program, struct program_search *search, long **offsets);
/* Settles an easy search in less time than program_match takes to start, or gives PROGRAM_UNDECIDED. The text begins at
 * `base`, and the offsets, which last as program_match's do, count from `subject`. */
enum program_result program_glance(const struct program *program, const char *subject, long base, long start,
                                   long length, long **offsets);
/* The last position up to `position`, which is inside the subject, whose byte might begin a match; or -1. */
long program_previous_start(const struct program *program, const char *subject, long position);
/* The last position before `length` at which a match might begin, judged by a byte that all matches contain. */
long program_last_start(const struct program *program, const char *subject, long length);
/* The memory that it holds. */
size_t program_size(const struct program *program);

#endif
