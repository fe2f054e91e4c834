/* The last words of a process that faults or aborts: the Ruby and C backtraces, on standard error. */
#ifndef PRONG_VM_INTERP_CRASH_H
#define PRONG_VM_INTERP_CRASH_H

/* Leaves alone a signal that already has a handler, such as a sanitizer's. */
void crash_install_handlers(void);

#endif
