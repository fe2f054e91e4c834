/* The native halves of the standard library. `require` runs one when asked for its name, with or without ".so", and
 * no Ruby file of that name is found. */
#ifndef PRONG_VM_EXT_EXTENSION_H
#define PRONG_VM_EXT_EXTENSION_H

/* If set, it is called as the program ends, when no more Ruby code will run. */
extern void (*extension_at_exit)(void);

#endif
