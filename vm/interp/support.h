/* What bytecode calls through the `support` instruction: operations too rare to deserve one of their own. */
#ifndef PRONG_VM_INTERP_SUPPORT_H
#define PRONG_VM_INTERP_SUPPORT_H

#include "vm/data/class.h"

/* With their arguments. */
enum support_function {
    SUPPORT_COPY_HASH,         /* hash */
    SUPPORT_INTERN,            /* string */
    SUPPORT_NAMED_GROUP,       /* match or nil, name */
    SUPPORT_AT_EXIT,           /* proc */
    SUPPORT_FOR_VALUES,        /* the Array of what `each` yielded */
    SUPPORT_CHECK_DECONSTRUCT, /* the result of deconstruct */
    SUPPORT_CHECK_KEYS,        /* the result of deconstruct_keys */
    SUPPORT_ARRAY_BETWEEN,     /* array, how many to drop at its start, and at its end */
    SUPPORT_RAISE_NO_MATCH,    /* subject, nil or [enum mismatch, details...] */
    SUPPORT_SHARE,             /* object, whether to copy it */
    SUPPORT_SHARE_LITERAL,     /* object, which of its parts are literals, the constant's name */
};

/* Why a lone pattern did not match, with the details. */
enum mismatch {
    MISMATCH_VALUE,          /* pattern, subject */
    MISMATCH_LENGTH,         /* array, expected length */
    MISMATCH_MINIMUM_LENGTH, /* array, expected length */
    MISMATCH_DECONSTRUCT,    /* subject */
    MISMATCH_DECONSTRUCT_KEYS,
    MISMATCH_FIND,           /* array */
    MISMATCH_KEY,            /* hash, key */
    MISMATCH_NOT_EMPTY,      /* hash */
    MISMATCH_REST_NOT_EMPTY, /* hash */
    MISMATCH_GUARD,
};

/* What the `support` instruction calls, with the frame's self, in the caller's frame. */
extern const native_function support_functions[];

#endif
