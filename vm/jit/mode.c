/* Whether the JIT is on. */
#include "vm/jit/backend.h"

static enum jit_mode current_mode = JIT_OFF;
static bool is_suspended;

void jit_configure(enum jit_mode mode, bool writes_perf_map)
{
    current_mode = jit_backend()->region ? mode : JIT_OFF;
    if (writes_perf_map)
        perf_map_start();
}

enum jit_mode jit_current_mode(void)
{
    return current_mode;
}

void jit_trim(void)
{
    ir_trim();
}

void jit_suspend(bool suspended)
{
    is_suspended = suspended;
    if (suspended)
        jit_discard_all();
}

bool jit_is_suspended(void)
{
    return is_suspended;
}
