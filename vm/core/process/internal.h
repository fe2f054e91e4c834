/* Processes, signals and the environment. The environment is read and changed only under the GVL. */
#ifndef PRONG_VM_CORE_PROCESS_INTERNAL_H
#define PRONG_VM_CORE_PROCESS_INTERNAL_H

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "vm/core/runtime.h"

/* For a child of fork, to which its parent's signals were not sent. */
void signal_forget_pending(void);

void process_define_clock(void);
void process_define_environment(void);
void process_define_identity(void);
void process_define_resources(void);
void process_define_signal(void);
void process_define_spawn(void);
void process_define_title(void);

#endif
