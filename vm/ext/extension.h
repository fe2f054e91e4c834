/* What the native halves of the standard library share. vm/host/extensions.c lists them. `require` runs one when asked
 * for its name, with or without ".so", and no Ruby file of that name is found. */
#ifndef PRONG_VM_EXT_EXTENSION_H
#define PRONG_VM_EXT_EXTENSION_H

/* The hook runs as the program ends, when no more Ruby code will run. There is room for one. */
void extension_set_exit_hook(void (*hook)(void));
void extension_run_exit_hook(void);

#endif
