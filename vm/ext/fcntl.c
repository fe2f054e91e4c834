/* The requests and flags of IO#fcntl. */
#include <fcntl.h>

#include "vm/core/process/process.h"
#include "vm/core/runtime.h"

#define ROW(name) \
    { \
#name, name \
    }

static const struct named_number constants[] = {
    ROW(F_DUPFD),      ROW(F_DUPFD_CLOEXEC), ROW(F_GETFD),
    ROW(F_SETFD),      ROW(F_GETFL),         ROW(F_SETFL),
    ROW(F_GETLK),      ROW(F_SETLK),         ROW(F_SETLKW),
    ROW(F_GETPIPE_SZ), ROW(F_SETPIPE_SZ),    ROW(F_RDLCK),
    ROW(F_WRLCK),      ROW(F_UNLCK),         ROW(FD_CLOEXEC),
    ROW(O_ACCMODE),    ROW(O_APPEND),        ROW(O_CREAT),
    ROW(O_EXCL),       ROW(O_NDELAY),        ROW(O_NOCTTY),
    ROW(O_NONBLOCK),   ROW(O_RDONLY),        ROW(O_RDWR),
    ROW(O_TRUNC),      ROW(O_WRONLY),        {0},
};

void fcntl_initialize(void)
{
    process_define_constants(module_define(class_object, "Fcntl"), constants);
}
