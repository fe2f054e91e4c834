#include "vm/thread/pace.h"

static value remaining_pairs(const struct pace_walk *walk)
{
    value pairs = array_new(2 * hash_size(walk->container));
    value key, content;
    for (long cursor = walk->cursor; hash_next(walk->container, &cursor, &key, &content);) {
        array_push(pairs, key);
        array_push(pairs, content);
    }
    return pairs;
}

void pace_walk_detach_and_poll(struct pace_walk *walk)
{
    for (; walk && !walk->is_detached; walk = walk->outer) {
        bool is_table = is_hash(walk->container);
        walk->container = is_table ? remaining_pairs(walk) : array_copy(walk->container);
        walk->cursor = is_table ? 0 : walk->cursor;
        walk->is_detached = true;
    }
    thread_handle_poll();
}
