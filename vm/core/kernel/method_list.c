/* Which methods an object or a module has. */
#include "vm/core/kernel/internal.h"

enum selection {
    SELECT_PUBLIC = 1 << VISIBILITY_PUBLIC,
    SELECT_PROTECTED = 1 << VISIBILITY_PROTECTED,
    SELECT_PRIVATE = 1 << VISIBILITY_PRIVATE,
    SELECT_VISIBLE = SELECT_PUBLIC | SELECT_PROTECTED,
};

static bool is_selected(const struct method *method, enum selection selection)
{
    return method && method->kind != METHOD_UNDEFINED && (selection & (1 << method->visibility));
}

/* The names from `first` up to but not including `end`. The first entry of a name hides the later ones. */
static value names_between(struct ancestor *first, const struct ancestor *end, enum selection selection)
{
    struct symbol_table seen = {0};
    value names = array_new(0);
    for (struct ancestor *ancestor = first; ancestor != end; ancestor = ancestor_next(ancestor)) {
        SYMBOL_TABLE_EACH (&ancestor->module->methods, entry) {
            if (symbol_table_get(&seen, entry->name))
                continue;
            symbol_table_set(&seen, entry->name, 1);
            if (is_selected((struct method *)entry->content, selection))
                array_push(names, entry->name);
        }
    }
    symbol_table_free(&seen);
    return names;
}

static value own_names(struct module *module, enum selection selection)
{
    return names_between(module->own, ancestor_next(module->own), selection);
}

static value instance_names(value module, bool inherited, enum selection selection)
{
    if (!inherited)
        return own_names(module_of(module), selection);
    value names = names_between(module_of(module)->ancestors, NULL, selection);
    if (module_has(module_of(module), MODULE_REFINEMENT))
        return CALL(names, "|", instance_names(module_of(module)->attached, true, selection));
    return names;
}

static struct module *first_ordinary_class(struct module *klass)
{
    while (module_has(klass, MODULE_SINGLETON))
        klass = klass->superclass;
    return klass;
}

static value object_names(value object, bool inherited, enum selection selection)
{
    struct module *klass = dispatch_class_of(object);
    const struct ancestor *end = inherited ? NULL : ancestor_next(first_ordinary_class(klass)->own);
    return names_between(klass->ancestors, end, selection);
}

static value singleton_methods(value self, int argc, const value *argv)
{
    struct module *klass = dispatch_class_of(self);
    if (!module_has(klass, MODULE_SINGLETON))
        return array_new(0);
    if (!kernel_inherits(argc, argv, 0))
        return own_names(klass, SELECT_VISIBLE);
    return names_between(klass->ancestors, first_ordinary_class(klass)->ancestors, SELECT_VISIBLE);
}

static value methods(value self, int argc, const value *argv)
{
    if (!kernel_inherits(argc, argv, 0))
        return singleton_methods(self, argc, argv);
    return object_names(self, true, SELECT_VISIBLE);
}

static value public_methods(value self, int argc, const value *argv)
{
    return object_names(self, kernel_inherits(argc, argv, 0), SELECT_PUBLIC);
}

static value protected_methods(value self, int argc, const value *argv)
{
    return object_names(self, kernel_inherits(argc, argv, 0), SELECT_PROTECTED);
}

static value private_methods(value self, int argc, const value *argv)
{
    return object_names(self, kernel_inherits(argc, argv, 0), SELECT_PRIVATE);
}

static const struct builtin object_methods[] = {
    {"methods", methods, 0, 1, 0},
    {"singleton_methods", singleton_methods, 0, 1, 0},
    {"public_methods", public_methods, 0, 1, 0},
    {"protected_methods", protected_methods, 0, 1, 0},
    {"private_methods", private_methods, 0, 1, 0},
    {0},
};

static value instance_methods(value self, int argc, const value *argv)
{
    return instance_names(self, kernel_inherits(argc, argv, 0), SELECT_VISIBLE);
}

static value public_instance_methods(value self, int argc, const value *argv)
{
    return instance_names(self, kernel_inherits(argc, argv, 0), SELECT_PUBLIC);
}

static value protected_instance_methods(value self, int argc, const value *argv)
{
    return instance_names(self, kernel_inherits(argc, argv, 0), SELECT_PROTECTED);
}

static value private_instance_methods(value self, int argc, const value *argv)
{
    return instance_names(self, kernel_inherits(argc, argv, 0), SELECT_PRIVATE);
}

static value undefined_instance_methods(value self, int argc, const value *argv)
{
    value names = array_new(0);
    SYMBOL_TABLE_EACH (&module_of(self)->methods, entry) {
        if (((struct method *)entry->content)->kind == METHOD_UNDEFINED)
            array_push(names, entry->name);
    }
    return names;
}

static value has_method(value module, int argc, const value *argv, enum selection selection)
{
    value name = convert_to_symbol(argv[0]);
    if (kernel_inherits(argc, argv, 1))
        return boolean(is_selected(method_find(module_of(module), name), selection));
    return boolean(is_selected((struct method *)symbol_table_get(&module_of(module)->methods, name), selection));
}

static value method_defined(value self, int argc, const value *argv)
{
    return has_method(self, argc, argv, SELECT_VISIBLE);
}

static value public_method_defined(value self, int argc, const value *argv)
{
    return has_method(self, argc, argv, SELECT_PUBLIC);
}

static value protected_method_defined(value self, int argc, const value *argv)
{
    return has_method(self, argc, argv, SELECT_PROTECTED);
}

static value private_method_defined(value self, int argc, const value *argv)
{
    return has_method(self, argc, argv, SELECT_PRIVATE);
}

static const struct builtin module_methods[] = {
    {"instance_methods", instance_methods, 0, 1, 0},
    {"public_instance_methods", public_instance_methods, 0, 1, 0},
    {"protected_instance_methods", protected_instance_methods, 0, 1, 0},
    {"private_instance_methods", private_instance_methods, 0, 1, 0},
    {"undefined_instance_methods", undefined_instance_methods, 0, 0, 0},
    {"method_defined?", method_defined, 1, 2, 0},
    {"public_method_defined?", public_method_defined, 1, 2, 0},
    {"protected_method_defined?", protected_method_defined, 1, 2, 0},
    {"private_method_defined?", private_method_defined, 1, 2, 0},
    {0},
};

void kernel_define_method_lists(void)
{
    define_methods(module_kernel, object_methods);
    define_methods(class_module, module_methods);
}
