/* Growing a pile. */
#include "vm/base/pile.h"
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

void *pile_add(struct pile *pile, size_t item_size)
{
    if (pile->count == pile->capacity) {
        size_t capacity = pile->capacity ? pile->capacity * 2 : FIRST_CAPACITY;
        void *items = reallocarray(pile->items, capacity, item_size);
        if (!items)
            return NULL;
        *pile = (struct pile){items, pile->count, capacity};
    }
    return (char *)pile->items + pile->count++ * item_size;
}
