/* The modules, classes and methods that a host defines, and the handles by which those methods find the host's data. */
#include "vm/host/internal.h"

static void define_host_methods(value module, const struct vm_method *methods)
{
    for (const struct vm_method *method = methods; method->name; method++) {
        int16_t arity = (int16_t)method->arity;
        define_methods(module, (const struct builtin[]){{method->name, method->function, arity, arity, 0}, {0}});
    }
}

value vm_define_module(value outer, const char *name, const struct vm_method *functions)
{
    value module = module_define(outer ? outer : class_object, name);
    if (functions)
        define_host_methods(singleton_class_of(module), functions);
    return module;
}

value vm_define_error(value outer, const char *name)
{
    return class_define(outer, name, error_runtime);
}

struct handle {
    struct native native;
    void *pointer;
};

static const struct native_type handle_type = {.name = "Prong::Server handle"};

value vm_define_handle_class(value outer, const char *name, const struct vm_method *methods)
{
    value klass = class_define(outer, name, class_object);
    class_set_allocator(klass, NULL);
    define_host_methods(klass, methods);
    return klass;
}

value vm_handle_new(value klass, void *pointer)
{
    struct handle *handle = native_new(klass, &handle_type, sizeof *handle);
    handle->pointer = pointer;
    return (value)handle;
}

void *vm_handle_pointer(value handle)
{
    return ((struct handle *)native_get(handle, &handle_type))->pointer;
}

void vm_handle_revoke(value handle)
{
    ((struct handle *)handle)->pointer = NULL;
}
