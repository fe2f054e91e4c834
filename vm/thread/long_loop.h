/* Poll points for the loops of builtins. At a poll other threads run, and it may raise. The builtin must still appear
 * atomic, so it polls only while it works on a snapshot that nobody else can change.
 *
 * - Work on a short input never polls.
 * - No poll here takes effect in a method whose name ends in `!`: it would overwrite what others changed meanwhile.
 * - A walk of nested containers has no snapshot, and so has no polls. */
#ifndef PRONG_VM_THREAD_LONG_LOOP_H
#define PRONG_VM_THREAD_LONG_LOOP_H

#include "vm/data/array.h"
#include "vm/data/string.h"
#include "vm/interp/upcalls.h"

enum {
    /* Up to this many bytes or items, even the slowest loops take well under a millisecond. */
    LONG_LOOP_THRESHOLD = 4096,
    /* For loops too tight to test anything at each byte: at a nanosecond or two a byte, about 0.1 ms. */
    LONG_LOOP_PIECE = 1 << 16,
};

/* `amount` is the size of the input, or how much of it has been done. */
static inline void long_loop_poll(long amount)
{
    if (UNLIKELY(atomic_load_explicit(&thread_poll_word, memory_order_relaxed)) && amount > LONG_LOOP_THRESHOLD)
        thread_handle_poll_unless_atomic();
}

/* The string, in a form that no poll of a loop over it can change. A long one shares its bytes with the copy. */
static inline value long_loop_snapshot(value string)
{
    return LIKELY(string_length(string) <= LONG_LOOP_THRESHOLD) ? string : string_frozen(string);
}

/* Polls between the pieces of a string from long_loop_snapshot, and returns the length of the one at `done`. */
static inline long long_loop_piece(long done, long length)
{
    long_loop_poll(done);
    return length - done < LONG_LOOP_PIECE ? length - done : LONG_LOOP_PIECE;
}

/* Keeps other threads out until the running builtin returns or calls the program. */
void long_loop_hold(void);
/* The slow path of long_loop_snapshot_items. */
value long_loop_copy_items(value array);

/* The array, in a form that no poll of a loop over its items can change. A long one is copied, which shares its
 * storage. If others could change the items themselves, this calls long_loop_hold instead. */
static inline value long_loop_snapshot_items(value array)
{
    return LIKELY(array_length(array) <= LONG_LOOP_THRESHOLD) ? array : long_loop_copy_items(array);
}

#endif
