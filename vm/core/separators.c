/* `$,` and `$/`, which Array and String read and IO defines. */
#include "vm/core/runtime.h"

struct separators *separators_current(void)
{
    static struct separators separators = {.field = VALUE_NIL};
    return &separators;
}
