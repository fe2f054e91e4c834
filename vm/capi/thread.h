/* What the files that wait share. */
#ifndef PRONG_VM_CAPI_THREAD_H
#define PRONG_VM_CAPI_THREAD_H

#include <sys/time.h>

#include "vm/capi/internal.h"

/* The deadline that is that far away; NO_DEADLINE for NULL. */
uint64_t capi_deadline(const struct timeval *interval);

#endif
