/* Copying a module. Its methods' bytecode is bound to the copy, which is why this is not in the data layer. */
#include "vm/data/lookup.h"
#include "vm/interp/method_table.h"

static void copy_tables(struct module *copy, struct module *source)
{
    ancestry_copy(copy, source);
    methods_copy(copy, source);
    constants_copy(copy, source);
    class_variables_copy(copy, source);
}

void singleton_class_copy(value copy, value source)
{
    if (!object_has_singleton_class(source))
        return;
    value singleton = singleton_class_of(copy);
    copy_tables(module_of(singleton), dispatch_class_of(source));
    field_copy_all(singleton, (value)dispatch_class_of(source));
}

void module_copy(value copy, value source)
{
    if (module_of(source)->superclass && module_has(module_of(copy), MODULE_UNINITIALIZED)) {
        class_set_superclass(copy, (value)module_of(source)->superclass);
        module_of(copy)->allocator = module_of(source)->allocator;
    }
    copy_tables(module_of(copy), module_of(source));
    field_copy_all(copy, source);
    singleton_class_copy(copy, source);
}
