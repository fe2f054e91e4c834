/* Reflection on instance, class and global variables. */
#include "vm/core/kernel/internal.h"

static value instance_variable_get(value self, int argc, const value *argv)
{
    return field_get(self, name_require(self, argv[0], NAME_FIELD));
}

static value instance_variable_set(value self, int argc, const value *argv)
{
    field_set(self, name_require(self, argv[0], NAME_FIELD), argv[1]);
    return argv[1];
}

static value instance_variable_defined(value self, int argc, const value *argv)
{
    return boolean(!is_undefined(field_find(self, name_require(self, argv[0], NAME_FIELD))));
}

static value instance_variable_remove(value self, int argc, const value *argv)
{
    value name = name_require(self, argv[0], NAME_FIELD);
    object_check_frozen(self);
    value content = field_remove(self, name);
    if (is_undefined(content))
        error_raise_name(error_name, self, name, "instance variable %V not defined for %V", name,
                         value_default_to_s(self));
    return content;
}

static value instance_variables(value self, int argc, const value *argv)
{
    return field_names(self, false);
}

static const struct builtin instance_variable_methods[] = {
    {"instance_variable_get", instance_variable_get, 1, 1, BUILTIN_LEAF},
    {"instance_variable_set", instance_variable_set, 2, 2, 0},
    {"instance_variable_defined?", instance_variable_defined, 1, 1, BUILTIN_LEAF},
    {"remove_instance_variable", instance_variable_remove, 1, 1, 0},
    {"instance_variables", instance_variables, 0, 0, 0},
    {0},
};

static value module_variable_get(value self, int argc, const value *argv)
{
    return class_variable_get(self, name_require(self, argv[0], NAME_CLASS_VARIABLE));
}

static value module_variable_set(value self, int argc, const value *argv)
{
    class_variable_set(self, name_require(self, argv[0], NAME_CLASS_VARIABLE), argv[1]);
    return argv[1];
}

static value module_variable_defined(value self, int argc, const value *argv)
{
    return boolean(class_variable_is_defined(self, name_require(self, argv[0], NAME_CLASS_VARIABLE)));
}

static value module_variable_remove(value self, int argc, const value *argv)
{
    return class_variable_remove(self, name_require(self, argv[0], NAME_CLASS_VARIABLE));
}

static value module_variables(value self, int argc, const value *argv)
{
    return class_variable_names(self, kernel_inherits(argc, argv, 0));
}

static const struct builtin class_variable_methods[] = {
    {"class_variable_get", module_variable_get, 1, 1, 0},
    {"class_variable_set", module_variable_set, 2, 2, 0},
    {"class_variable_defined?", module_variable_defined, 1, 1, 0},
    {"remove_class_variable", module_variable_remove, 1, 1, 0},
    {"class_variables", module_variables, 0, 1, 0},
    {0},
};

static value global_variables(value self, int argc, const value *argv)
{
    return global_names();
}

static value global_untrace(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    if (!array_includes(global_names(), name))
        error_raise_name(error_name, self, name, "undefined global variable %V", name);
    value tracers = global_tracers(name);
    if (argc == 1 || is_nil(argv[1])) {
        value removed = array_copy(tracers);
        array_clear(tracers);
        return removed;
    }
    for (long i = 0; i < array_length(tracers); i++) {
        if (array_at(tracers, i) == argv[1])
            return ARRAY(array_delete_at(tracers, i));
    }
    return VALUE_NIL;
}

static value global_trace(value self, int argc, const value *argv)
{
    if (argc == 1 && !block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    value command = argc > 1 ? argv[1] : block_to_proc(current_block());
    if (is_nil(command))
        return global_untrace(self, 1, argv);
    array_unshift(global_tracers(convert_to_symbol(argv[0])), command);
    return VALUE_NIL;
}

static const struct builtin global_functions[] = {
    {"global_variables", global_variables, 0, 0, 0},
    {"trace_var", global_trace, 1, 2, 0},
    {"untrace_var", global_untrace, 1, 2, 0},
    {0},
};

void kernel_define_variables(void)
{
    define_methods(module_kernel, instance_variable_methods);
    define_methods(class_module, class_variable_methods);
    define_module_functions(module_kernel, global_functions);
}
