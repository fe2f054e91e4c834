/* What a code generator needs to know of the headers of frames and Procs, in the terms of vm/data/layout.h. */
#ifndef PRONG_VM_INTERP_LAYOUT_H
#define PRONG_VM_INTERP_LAYOUT_H

#include "vm/data/layout.h"
#include "vm/interp/execution.h"

#define LAYOUT_PROC_LAMBDA LAYOUT_TYPE_FLAGS(PROC_LAMBDA)

static inline struct cell_bits layout_frame_flags(unsigned flags)
{
    return LAYOUT_EXTRA(flags);
}

/* The number of the flag's bit in the word that frame_header_word gives. */
static inline int layout_frame_flag_position(unsigned flag)
{
    return FRAME_FLAGS_SHIFT + __builtin_ctz(flag);
}

static inline uint64_t layout_native_frame_header(unsigned register_count)
{
    return layout_header_word((struct header){.shape = register_count});
}

#endif
