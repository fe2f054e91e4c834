/* What extensions see of streams. */
#ifndef PRONG_VM_CORE_IO_FOREIGN_H
#define PRONG_VM_CORE_IO_FOREIGN_H

#include <stdio.h>

#include "vm/core/io/io.h"

enum {
    /* The size of the rest of CRuby's struct: buffers and converters, which read as empty here. */
    IO_VIEW_UNUSED_BYTES = 184
};

/* CRuby's `struct rb_io`. A stream gets one when an extension first asks, and frees it with itself. `descriptor` always
 * follows the stream's, and the other fields are refreshed each time that the extension asks. */
struct io_view {
    value stream;
    FILE *stdio; /* Has a duplicate of the descriptor, and is closed when that changes. */
    int descriptor;
    int mode;
    int child;
    int line_number;
    value path;
    char unused[IO_VIEW_UNUSED_BYTES];
};

/* A stream's instance variables are in the annex, which leaves this word for the pointer that extensions load. */
static inline struct io_view **io_view_slot(struct io *io)
{
    return (struct io_view **)&io->native.object.overflow;
}

#endif
