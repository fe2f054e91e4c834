/* What the files of threads and Ractors share with others. */
#ifndef PRONG_VM_CAPI_THREAD_H
#define PRONG_VM_CAPI_THREAD_H

#include <sys/time.h>

#include "vm/capi/internal.h"

/* The deadline that is that far away; NO_DEADLINE for NULL. */
uint64_t capi_deadline(const struct timeval *interval);

/* ractor.c: defines what the class Ractor needs to know of wrapped structs. */
void capi_ractor_initialize(void);

#endif
