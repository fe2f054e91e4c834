/* CRuby 4.0's C API, for extension binaries that were built against its headers. docs/extensions.md explains it. */
#ifndef PRONG_VM_CAPI_CAPI_H
#define PRONG_VM_CAPI_CAPI_H

#include "vm/data/value.h"

void capi_initialize(void);
/* Loads the binary at that absolute path and calls its Init function. Raises LoadError if it cannot run here. */
void capi_load(value path);
/* Before a compaction: visits every cell that C's memory might point into. Returns false if it could not look. */
bool capi_pin(struct gc_visitor *visitor);
/* As the program ends: frees the extensions' structs, and calls their exit functions. */
void capi_finish(void);

#endif
