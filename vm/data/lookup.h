/* The steps of finding and changing methods, constants and class variables, for the interpreter and its inline
 * caches. Other code goes through class.h. */
#ifndef PRONG_VM_DATA_LOOKUP_H
#define PRONG_VM_DATA_LOOKUP_H

#include "vm/data/class.h"

/* Ancestors and methods */

/* In a method's header: it only raises NotImplementedError, so respond_to? denies that it exists. */
#define METHOD_NOT_IMPLEMENTED (1U << 24)

void ancestry_copy(struct module *copy, const struct module *source);
/* Clears every cache of that name, after a change to `module`. */
void method_invalidate(struct module *module, value name);
/* Call before an entry leaves its table. A builtin one is kept for method_find_builtin. */
void method_note_displaced(struct method *entry);

/* Constants */

/* The entry that a lookup should use, after running its autoload; NULL if the module has none of that name. */
struct constant *constant_resolve(struct module *module, value name);
/* The same along the ancestors; `*owner` gets the module that has it. */
struct constant *constant_search(struct module *module, value name, unsigned search, struct module **owner);
/* Whether the entry has a content, or an autoload that has not been tried. */
bool constant_is_available(const struct constant *constant);
void constant_warn_if_deprecated(const struct constant *constant, struct module *owner, value name);
/* constant_set without the hook. */
void constant_store(value module, value name, value content);
/* With no check and no hook. */
void constant_remove_entry(struct module *module, value name);
void constants_copy(struct module *copy, const struct module *source);

/* Class variables */

/* Changes with anything that could change where a class variable is found. */
extern uint64_t class_variable_state;
/* The variable that the module sees, or NULL. Raises if it has been overtaken. */
struct class_variable *class_variable_find(struct module *module, value name);
void class_variables_copy(struct module *copy, const struct module *source);

#endif
