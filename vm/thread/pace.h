/* Poll points for the loops of builtins.
 *
 * - Work on a short input never polls, so it stays atomic.
 * - At a poll other threads run, and may change any object that they can reach; it may also raise. So a loop either
 *   reads the length and the storage afresh after each poll, or works on a copy that nobody else can change. */
#ifndef PRONG_VM_THREAD_PACE_H
#define PRONG_VM_THREAD_PACE_H

#include "vm/runtime.h"

enum {
    /* Up to this many bytes or items, even the slowest loops take well under a millisecond. */
    PACE_SHORT = 4096,
    /* For loops too tight to test anything at each byte: at a nanosecond or two a byte, about 0.1 ms. */
    PACE_PIECE = 1 << 16,
};

/* `amount` is the size of the input, or how much of it has been done. */
static inline void pace_poll(long amount)
{
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed)) && amount > PACE_SHORT)
        thread_handle_poll();
}

/* The string, in a form that no poll of a loop over it can change. A long one shares its bytes with the copy. */
static inline value pace_steady(value string)
{
    return LIKELY(string_length(string) <= PACE_SHORT) ? string : string_frozen(string);
}

/* Polls between the pieces of a steady string, and returns the length of the one at `done`. */
static inline long pace_piece(long done, long length)
{
    pace_poll(done);
    return length - done < PACE_PIECE ? length - done : PACE_PIECE;
}

/* Hands all of a string to `consume`, in at least one piece. */
static inline void pace_feed(value string, void (*consume)(void *data, const char *bytes, long length), void *data)
{
    string = string_length(string) > PACE_PIECE ? string_frozen(string) : string;
    long done = 0;
    do {
        long piece = pace_piece(done, string_length(string));
        consume(data, string_bytes(string) + done, piece);
        done += piece;
    } while (done < string_length(string));
}

/* One of the nested Arrays and Hashes that a serializer is inside. Before others run, each is replaced by a private
 * copy of what remains of it, so that nothing they add or delete is skipped or written twice. */
struct pace_walk {
    struct pace_walk *outer;
    value container; /* Once detached, an Array: of a Hash, the keys and values by turns. */
    long cursor;
    bool is_detached;
};

static inline bool pace_walk_next_pair(struct pace_walk *walk, value *key, value *content)
{
    if (LIKELY(!walk->is_detached))
        return hash_next(walk->container, &walk->cursor, key, content);
    *key = array_at(walk->container, walk->cursor++);
    *content = array_at(walk->container, walk->cursor++);
    return walk->cursor <= array_length(walk->container);
}

void pace_walk_detach_and_poll(struct pace_walk *walk);

static inline void pace_walk_poll(struct pace_walk *innermost, long amount)
{
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed)) && amount > PACE_SHORT)
        pace_walk_detach_and_poll(innermost);
}

#endif
