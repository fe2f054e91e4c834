/* The builtins written in Ruby: every .rb file of vm/lib/core, linked into the binary by scripts/embed.
 *
 * The table is constant, sorted by name in byte order, and ends with an entry whose name is NULL. */
#ifndef PRONG_VM_BASE_EMBEDDED_H
#define PRONG_VM_BASE_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *name; /* The base name, without ".rb". */
    const char *text; /* Followed by a NUL, which the length leaves out. */
    size_t length;
};

extern const struct embedded_file embedded_files[];

#endif
