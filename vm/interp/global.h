/* Global variables. Names are Symbols that include the "$". A variable is never removed, so a pointer to one stays
 * valid. Getters, setters and tracers may run Ruby code. */
#ifndef PRONG_VM_INTERP_GLOBAL_H
#define PRONG_VM_INTERP_GLOBAL_H

#include "vm/data/class.h"

struct global;

typedef value (*global_getter)(value name);
typedef void (*global_setter)(value name, value content);

value global_get(value name);
void global_set(value name, value content);
bool global_is_defined(value name);
void global_alias(value new_name, value old_name);
value global_names(void);
/* With no setter it is read-only. */
void global_define(const char *name, global_getter getter, global_setter setter);
/* Keeps the variable in `*storage`, which becomes a root. `setter` validates and stores; NULL makes it read-only. */
void global_define_stored(const char *name, value *storage, global_setter setter);
/* The Array of trace_var commands, which the caller may change. */
value global_tracers(value name);
/* Visits the variables that store a value. It calls no getter. */
void globals_each_stored(void (*callback)(value name, value content, void *data), void *data);

/* For the inline caches and the JIT, which look a name up once */

/* Changes when a name comes to mean another variable. */
extern uint64_t global_alias_state;
struct global *global_find(value name);
/* Where it is kept, if that is all there is to reading or to writing it; else NULL. */
value *global_plain_storage(value name, bool for_writing);
value global_read(struct global *global, value name);
void global_write(struct global *global, value name, value content);

#endif
