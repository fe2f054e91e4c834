/* What the files of Kernel, Module, Proc, Binding and Exception share. */
#ifndef PRONG_VM_CORE_KERNEL_INTERNAL_H
#define PRONG_VM_CORE_KERNEL_INTERNAL_H

#include "vm/compile/compile.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/runtime.h"
#include "vm/interp/reflection.h"

#define KERNEL_TOPICS(X) \
    X(object_methods) \
    X(variables) \
    X(method_lists) \
    X(singletons) \
    X(module_methods) \
    X(definition) \
    X(constants) \
    X(class_methods) \
    X(refinement_methods) \
    X(proc_methods) \
    X(method_object) \
    X(binding_methods) \
    X(control) \
    X(exception_methods) \
    X(exception_classes) \
    X(errno_classes) \
    X(report) \
    X(location) \
    X(warning) \
    X(program)

#define DECLARE_KERNEL_TOPIC(name) void kernel_define_##name(void);
KERNEL_TOPICS(DECLARE_KERNEL_TOPIC)
#undef DECLARE_KERNEL_TOPIC

/* For hooks that do nothing until they are overridden. */
value kernel_do_nothing(value self, int argc, const value *argv);
value kernel_itself(value self, int argc, const value *argv);
value kernel_identical(value self, int argc, const value *argv);
/* A public method that the interpreter runs by its kind alone. */
void kernel_define_special(value module, const char *name, enum method_kind kind);
/* A reader of the hidden field that has the same name. */
void kernel_define_reader(value module, const char *name);
/* Anything but a class or module is a TypeError. */
value kernel_require_module(value object);
/* The lexical scope that the caller runs in, or NULL. */
struct scope *kernel_caller_scope(void);

/* The argument that says whether to look at ancestors. */
static inline bool kernel_inherits(int argc, const value *argv, int index)
{
    return argc <= index || is_truthy(argv[index]);
}

/* name.c */

enum name_kind {
    NAME_OTHER,
    NAME_LOCAL,
    NAME_CONSTANT,
    NAME_FIELD,
    NAME_CLASS_VARIABLE,
};

enum name_kind name_classify_bytes(const char *bytes, long length, int encoding);
enum name_kind name_classify(value symbol);
/* The argument as a Symbol of that kind, or a NameError on `receiver`. */
value name_require(value receiver, value name, enum name_kind kind);

/* definition.c */

_Noreturn void definition_raise_undefined(value module, value name);

/* parameters.c */

value parameters_of_proc(value proc, bool strict);
value parameters_of_method(const struct method *method);
/* "(a, b=..., *c)" */
value parameters_signature(value parameters);
int parameters_arity_of_proc(value proc, bool strict);
int parameters_arity_of_method(const struct method *method);
/* Sets the ruby2_keywords flag, or says why the parameters do not allow it. */
bool parameters_mark_ruby2_keywords(struct code *code);

/* proc.c and method.c */

value proc_source_location(value proc);
value method_source_location(const struct method *method);

/* The Method that Method#to_proc made the Proc from, or NULL. */
struct method_object *method_object_of_proc(value proc);
void method_object_check_bindable(const struct method_object *object, value klass);

/* binding.c */

/* From the (source, path, line) that instance_eval and class_eval take. */
struct evaluation binding_evaluation(value source, int argc, const value *path_and_line);

/* location.c */

bool location_is_instance(value object);

#endif
