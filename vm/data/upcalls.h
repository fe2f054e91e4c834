/* The calls that the data layer makes to the layers above it, which define them. All need the GVL. Those of the first
 * two groups may raise or run Ruby code. */
#ifndef PRONG_VM_DATA_UPCALLS_H
#define PRONG_VM_DATA_UPCALLS_H

#include "vm/data/value.h"

struct code;
struct constant;
struct module;
struct symbol_table;

/* Raising and warning. Formats are those of message_format. */

_Noreturn void error_raise(value klass, const char *format, ...);
/* `klass` is NameError or a subclass. */
_Noreturn void error_raise_name(value klass, value receiver, value name, const char *format, ...);
_Noreturn void error_raise_frozen(value object);
_Noreturn void error_raise_no_memory(void);
void module_check_frozen(value module);
/* Raises SystemStackError when the C stack is nearly full. C code that recurses on data calls it at each level. */
void stack_check(void);
/* These print nothing while $VERBOSE is nil. The first two name the caller's file and line. */
void warn_always(const char *format, ...);
void warn_deprecated(const char *format, ...);
void warn_at(value path, int line, value message);

/* Calling the program's methods */

/* By to_str, with Ruby's TypeError. */
value convert_to_string(value object);
/* These three always give a String. The last is Kernel#to_s: "#<Foo:0x...>". */
value value_to_s(value object);
value value_inspect(value object);
value value_default_to_s(value object);
/* Identity, then eql?. */
bool values_eql(value left, value right);
/* What a Hash computes for a key, calling `hash` where it must. */
uint64_t hash_code_of(value key);
/* What Hash#[] answers for a key that is absent. */
value hash_default_for(value hash, value key);
/* Calls a hook without filling a cache, so that a class that is still being built stays cheap to change. */
void method_call_hook(value receiver, value name, value argument);
/* Calls const_missing; `private_owner` is the module whose private constant was refused, or NULL. */
value constant_missing(value module, value name, struct module *private_owner);
/* Whether an autoload could still define the constant; and running it, or waiting for the thread that does. */
bool autoload_is_pending(const struct constant *constant);
void autoload_run(struct module *module, value name, struct constant *constant);

/* Telling the caches and the JIT of a change, after it is made */

void assumptions_check_method(struct module *module, value name);
void caches_forget_method(struct module *module, value name);
void caches_forget_constant(value name);
void caches_forget_dead_shapes(void);
void jit_note_ancestors(struct module *module);
void jit_note_class_variables(void);

/* Asking about bytecode and threads */

/* Adds to the table the instance variables that the bytecode assigns. Returns whether it has a `super`. */
bool code_list_assigned_fields(const struct code *code, struct symbol_table *names);
/* The path and line that the caller is at; false when no Ruby code is running. */
bool frame_caller_location(value *path, int *line);
/* Queues the finalizers of an object that has died. */
void finalizer_note_death(value id);
/* Has an extension's function called once the collector is done. Calls are made in order. */
void finalizer_queue_call(void (*function)(void *data), void *data);
/* Runs `function` without the GVL, so it may not touch values. Interrupts wait until it ends. */
void thread_without_gvl_uninterrupted(void (*function)(void *data), void *data);

#endif
