#include "vm/ext/extension.h"

static void (*exit_hook)(void);

void extension_set_exit_hook(void (*hook)(void))
{
    exit_hook = hook;
}

void extension_run_exit_hook(void)
{
    if (exit_hook)
        exit_hook();
}
