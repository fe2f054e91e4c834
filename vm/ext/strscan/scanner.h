/* StringScanner. Its string may change at any time, so every offset is checked against the length when it is used. */
#ifndef PRONG_VM_EXT_STRSCAN_SCANNER_H
#define PRONG_VM_EXT_STRSCAN_SCANNER_H

#include "vm/core/regexp/regexp.h"

struct scanner {
    struct native native;
    value string; /* False until initialised. */
    value regexp; /* Of the last attempt, if it had one; else false. */
    long position;
    long previous_position;
    bool has_fixed_anchor;
    int group_count;       /* 0 if the last attempt failed. */
    long whole[2];         /* The offsets of the match in the string. */
    struct bytes *storage; /* Those of all its groups, if there are several. */
};

extern const struct native_type scanner_type;
/* The methods that read the last match. */
void scanner_captures_define(value klass);

static inline struct scanner *scanner_get(value self)
{
    struct scanner *scanner = native_get(self, &scanner_type);
    if (UNLIKELY(!scanner->string))
        error_raise(error_argument, "uninitialized StringScanner object");
    return scanner;
}

static inline const long *scanner_groups(const struct scanner *scanner)
{
    return scanner->group_count > 1 ? (const long *)scanner->storage->data : scanner->whole;
}

/* Clipped to the string; nil if it starts outside. */
static inline value scanner_slice(const struct scanner *scanner, long start, long end)
{
    long length = string_length(scanner->string);
    if (start < 0 || start > length)
        return VALUE_NIL;
    return string_byte_slice(scanner->string, start, (end < length ? end : length) - start);
}

#endif
