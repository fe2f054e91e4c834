/* The collector's work lists. */
#include "gc/heap.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* Only what is used becomes resident, and few collections need more, which there may be none of. */
    INITIAL_CAPACITY = 32768
};

_Noreturn void gc_abort(const char *message)
{
    fprintf(stderr, "prong: collector: %s\n", message);
    abort();
}

void pointer_stack_grow(struct pointer_stack *stack)
{
    stack->capacity = stack->capacity ? stack->capacity * 2 : INITIAL_CAPACITY;
    void **items = realloc(stack->items, stack->capacity * sizeof *items);
    if (!items)
        gc_abort("out of memory for a work list");
    stack->items = items;
}
