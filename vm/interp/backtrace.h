/* Which frames a backtrace is made of, for a debugger that must match the two. */
#ifndef PRONG_VM_INTERP_BACKTRACE_H
#define PRONG_VM_INTERP_BACKTRACE_H

#include "vm/interp/frame.h"

/* Whether the frame has an entry. */
bool backtrace_shows(const struct frame *frame);
/* Whether that entry has a file and line of its own, and not those of its caller. */
bool backtrace_has_place(const struct frame *frame);

#endif
