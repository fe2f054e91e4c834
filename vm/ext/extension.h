/* The native halves of the standard library. `require` runs one when asked for its name, with or without ".so", and
 * no Ruby file of that name is found. */
#ifndef PRONG_VM_EXT_EXTENSION_H
#define PRONG_VM_EXT_EXTENSION_H

struct extension {
    const char *name;
    void (*initialize)(void);
};

/* Ends with a NULL name. */
extern const struct extension extensions[];
/* If set, it is called as the program ends, when no more Ruby code will run. */
extern void (*extension_at_exit)(void);

#endif
