/* Paths, and the file system. Calls that only look keep the GVL: they are taken to be quick. */
#ifndef PRONG_VM_CORE_FILE_INTERNAL_H
#define PRONG_VM_CORE_FILE_INTERNAL_H

#include <errno.h>
#include <sys/stat.h>

#include "vm/core/runtime.h"

/* File::FNM_*. */
enum file_match_flags {
    MATCH_NO_ESCAPE = 1,
    MATCH_PATHNAME = 2,
    MATCH_DOT = 4,
    MATCH_CASE_FOLD = 8,
    MATCH_BRACES = 16,
};

/* The encoding of two paths joined: as for strings, but any other outranks US-ASCII. */
int file_joined_encoding(value first, value second);
value file_working_directory(void);
/* Of the user of that name, or of the current one for NULL. */
value file_home_directory(const char *user);

/* Of a path or of a stream. False, with errno set, on failure. */
bool file_status(value subject, struct stat *status);
/* The same, but it raises. */
struct stat file_require_status(value subject, const char *operation);
const struct stat *file_status_of(value object);

void file_define_directory(void);
void file_define_match(void);
void file_define_operations(void);
void file_define_path(void);
void file_define_predicates(value class_stat);
void file_define_resolve(void);
void file_define_status(void);

#endif
