/* What the file system's classes offer the rest of the VM. */
#ifndef PRONG_VM_CORE_FILE_FILE_H
#define PRONG_VM_CORE_FILE_FILE_H

#include <sys/stat.h>

#include "vm/data/value.h"

/* Labels a name that the system gave, and converts it to Encoding.default_internal if it can. */
value file_system_string(const char *text, int encoding);
/* A File::Stat, which is uninitialised for NULL. */
value file_status_new(const struct stat *figures);
void file_initialize(void);

#endif
