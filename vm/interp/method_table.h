/* Defining, aliasing, removing and copying methods. These keep the inline caches right, and call Ruby's hooks. */
#ifndef PRONG_VM_INTERP_METHOD_TABLE_H
#define PRONG_VM_INTERP_METHOD_TABLE_H

#include "vm/data/class.h"

enum builtin_traits {
    BUILTIN_PRIVATE = 1 << 0,
    BUILTIN_PROTECTED = 1 << 1,
    /* It changes no shape and freezes nothing, so compiled code may call it with no frame. It may still raise, call
     * Ruby code, or ask for its block or `$~`, but that site then makes ordinary calls: mark none that usually does. */
    BUILTIN_LEAF = 1 << 2,
};

/* A row of a constant table, which ends with {0}. The VM checks the number of arguments.
 *     {"center", string_center, 1, 2, 0}, */
struct builtin {
    const char *name;
    native_function function;
    int16_t minimum_arguments;
    int16_t maximum_arguments; /* Or ANY_COUNT. */
    uint8_t traits;
};

void define_methods(value module, const struct builtin *rows);
void define_singleton_methods(value object, const struct builtin *rows);
/* Private instance methods and public singleton methods at once, as Kernel's functions are. */
void define_module_functions(value module, const struct builtin *rows);
/* Builtins written in Ruby call these as `Primitive.name(arguments)`. A primitive gets the caller's self, and runs in
 * the caller's frame: it sees the caller's block. Names are global, so start them with the class's. */
void define_primitives(const struct builtin *rows);
const struct builtin *primitive_find(value name);

/* Sets the name, owner and position, and calls `method_added` or `singleton_method_added`. */
void method_add(value module, value name, struct method *method, enum visibility visibility);
/* These raise NameError as Ruby does, and call the hooks. */
void method_alias(value module, value new_name, value old_name);
void method_remove(value module, value name);
void method_undefine(value module, value name);
void method_set_visibility(value module, value name, enum visibility visibility);

void methods_copy(struct module *copy, struct module *source);
/* Module#initialize_copy; `copy` is fresh from class_allocate or module_new. */
void module_copy(value copy, value source);
/* Gives `copy` a copy of the singleton class of `source`, if that has one. */
void singleton_class_copy(value copy, value source);

#endif
