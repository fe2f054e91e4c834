/* A growable array in malloc'd memory, for code that may not raise. All zero is an empty pile. Its items are of one
 * size, and move when it grows. */
#ifndef PRONG_VM_BASE_PILE_H
#define PRONG_VM_BASE_PILE_H

#include <stddef.h>

struct pile {
    void *items;
    size_t count;
    size_t capacity;
};

/* A new last item, or NULL when memory has run out. */
void *pile_add(struct pile *pile, size_t item_size);

/* Removes the last item, and returns where it still lies until the next is added. */
static inline void *pile_take(struct pile *pile, size_t item_size)
{
    return (char *)pile->items + --pile->count * item_size;
}

#endif
