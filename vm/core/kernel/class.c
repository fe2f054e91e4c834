#include "vm/core/kernel/internal.h"

static bool is_uninitialized(value klass)
{
    return module_has(module_of(klass), MODULE_UNINITIALIZED);
}

static value class_initialize(value self, int argc, const value *argv)
{
    if (!is_uninitialized(self))
        error_raise(error_type, "already initialized class");
    value superclass = argc > 0 ? argv[0] : class_object;
    class_check_inheritable(superclass);
    class_set_superclass(self, superclass);
    CALL(superclass, "inherited", self);
    if (block_given())
        block_module_exec(current_block(), self, ARGUMENTS(self));
    return self;
}

static value class_allocate_instance(value self, int argc, const value *argv)
{
    return object_allocate(self);
}

static value class_superclass(value self, int argc, const value *argv)
{
    if (is_uninitialized(self))
        error_raise(error_type, "uninitialized class");
    struct module *superclass = module_of(self)->superclass;
    return superclass ? (value)superclass : VALUE_NIL;
}

static value class_get_subclasses(value self, int argc, const value *argv)
{
    return class_subclasses(self);
}

static value class_attached_object(value self, int argc, const value *argv)
{
    if (!is_singleton_class(self))
        error_raise(error_type, "'%V' is not a singleton class", self);
    return module_of(self)->attached;
}

static const struct builtin class_methods[] = {
    {"initialize", class_initialize, 0, 1, BUILTIN_PRIVATE},
    {"inherited", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"allocate", class_allocate_instance, 0, 0, 0},
    {"superclass", class_superclass, 0, 0, BUILTIN_LEAF},
    {"subclasses", class_get_subclasses, 0, 0, 0},
    {"attached_object", class_attached_object, 0, 0, 0},
    {0},
};

void kernel_define_class_methods(void)
{
    static const char *const only_for_modules[] = {"module_function", "refine", "append_features", "prepend_features",
                                                   "extend_object"};
    class_set_allocator(class_class, class_allocate);
    define_methods(class_class, class_methods);
    kernel_define_special(class_class, "new", METHOD_NEW);
    for (size_t i = 0; i < COUNT_OF(only_for_modules); i++)
        method_undefine(class_class, symbol_intern(only_for_modules[i]));
}
