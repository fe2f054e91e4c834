/* What the files of IO share. */
#ifndef PRONG_VM_CAPI_IO_H
#define PRONG_VM_CAPI_IO_H

#include "vm/capi/internal.h"
#include "vm/core/io/foreign.h"

/* io.c */

/* Sets rb_stdout and its kin, and keeps them equal to the global variables. */
void capi_io_prepare(void);

/* io_open.c */

/* CRuby's FMODE_ bits for a stream's io_flags and its flags of open(2). */
int capi_io_mode(unsigned flags, int open_flags);

#endif
