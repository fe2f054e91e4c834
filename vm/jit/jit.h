/* The JIT, as the rest of the VM sees it. docs/jit.md explains it. Everything here needs the GVL. What the layers below
 * call is declared in their upcalls.h.
 *
 * - Across a call that can run Ruby code, compiled code keeps its whole state in the VM's frames, as the interpreter
 *   does. So unwinding, bindings and backtraces need to know nothing of it.
 * - Across a leaf call, which is not expected to run Ruby code or raise, it does not. So C code that looks at the
 *   frames calls frames_settle first. */
#ifndef PRONG_VM_JIT_JIT_H
#define PRONG_VM_JIT_JIT_H

#include "vm/interp/frame.h"

enum jit_mode {
    JIT_ON,
    JIT_OFF,
    /* The rest are for tests. They never consult the clock, so a program is compiled the same way in every run. */
    JIT_DETERMINISTIC, /* Compiles as soon as code is hot, however long that takes. */
    JIT_STRESS,        /* Compiles at the first call, and takes side exits for no reason. */
};

void jit_configure(enum jit_mode mode, bool writes_perf_map);
/* JIT_OFF on a processor that has no back end, whatever was configured. */
enum jit_mode jit_current_mode(void);
/* Gives back the compiler's working memory. */
void jit_trim(void);

/* While it is suspended nothing compiled runs, so every allocation has its frames. */
void jit_suspend(bool suspended);
bool jit_is_suspended(void);

#endif
