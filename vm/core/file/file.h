/* What the file system's classes offer the rest of the VM. */
#ifndef PRONG_VM_CORE_FILE_FILE_H
#define PRONG_VM_CORE_FILE_FILE_H

#include "vm/data/value.h"

/* Labels a name that the system gave, and converts it to Encoding.default_internal if it can. */
value file_system_string(const char *text, int encoding);
void file_initialize(void);

#endif
