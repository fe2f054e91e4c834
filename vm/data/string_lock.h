/* An extension locks a string while it uses the bytes without the GVL. A change then raises. */
#ifndef PRONG_VM_DATA_STRING_LOCK_H
#define PRONG_VM_DATA_STRING_LOCK_H

#include "vm/data/string.h"

/* A locked string is also marked as chilled, so that the one test before every change catches both. */
#define STRING_LOCKED (1U << 19)

static inline bool string_is_locked(value string)
{
    return header_of(string)->flags & STRING_LOCKED;
}

static inline bool string_is_chilled(value string)
{
    return string_has(string, STRING_CHILLED) && !string_is_locked(string);
}

#endif
