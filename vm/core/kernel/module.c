/* Module: identity, ancestors, mixing in, and evaluation. */
#include "vm/core/kernel/internal.h"

static value module_initialize(value self, int argc, const value *argv)
{
    if (block_given())
        block_module_exec(current_block(), self, ARGUMENTS(self));
    return VALUE_NIL;
}

static value module_initialize_copy(value self, int argc, const value *argv)
{
    value source = argv[0];
    if (self == source)
        return self;
    if (class_of(self) != class_of(source))
        error_raise(error_type, "initialize_copy should take same class object");
    if (source == class_basic_object)
        error_raise(error_type, "can't copy the root class");
    if (is_class(self) && !module_has(module_of(self), MODULE_UNINITIALIZED))
        error_raise(error_type, "already initialized class");
    if (is_singleton_class(source))
        error_raise(error_type, "can't copy singleton class");
    module_check_frozen(self);
    module_copy(self, source);
    return self;
}

static value module_name(value self, int argc, const value *argv)
{
    return module_of(self)->name;
}

static value module_to_s(value self, int argc, const value *argv)
{
    struct module *module = module_of(self);
    if (module_has(module, MODULE_REFINEMENT))
        return message_format("#<refinement:%I@%I>", module->attached, field_get(self, SYM("refiner")));
    return module_display_name(self);
}

static bool is_constant_path(value name)
{
    const char *start = string_bytes(name);
    const char *end = start + string_length(name);
    if (end - start >= 2 && memcmp(start, "::", 2) == 0)
        start += 2;
    for (;;) {
        const char *separator = memmem(start, end - start, "::", 2);
        if (name_classify_bytes(start, (separator ? separator : end) - start, string_encoding(name)) != NAME_CONSTANT)
            return false;
        if (!separator)
            return true;
        start = separator + 2;
    }
}

/* The modules inside an anonymous one take their names from it. */
static void rename_temporarily(struct module *module, value name, value visited)
{
    stack_check();
    STORE(module, module->name, is_nil(name) ? name : string_frozen(name));
    hash_set(visited, (value)module, VALUE_TRUE);
    SYMBOL_TABLE_EACH (&module->constants, entry) {
        value inner = ((struct constant *)entry->content)->content;
        if (!is_module(inner) || module_has(module_of(inner), MODULE_PERMANENT_NAME))
            continue;
        if (is_undefined(hash_find(visited, inner)))
            rename_temporarily(module_of(inner), is_nil(name) ? name : message_format("%V::%V", name, entry->name),
                               visited);
    }
}

static value module_set_temporary_name(value self, int argc, const value *argv)
{
    if (module_has(module_of(self), MODULE_PERMANENT_NAME))
        error_raise(error_runtime, "can't change permanent name");
    value name = is_nil(argv[0]) ? VALUE_NIL : convert_to_string(argv[0]);
    if (!is_nil(name) && string_length(name) == 0)
        error_raise(error_argument, "empty class/module name");
    if (!is_nil(name) && is_constant_path(name))
        error_raise(error_argument, "the temporary name must not be a constant path to avoid confusion");
    rename_temporarily(module_of(self), name, hash_new_by_identity());
    return self;
}

static value module_is_singleton(value self, int argc, const value *argv)
{
    return boolean(is_singleton_class(self));
}

static value module_case_equal(value self, int argc, const value *argv)
{
    return boolean(is_kind_of(argv[0], self));
}

/* nil when neither inherits from the other. */
static value descends(value left, value right, bool if_same)
{
    if (!is_module(left) || !is_module(right))
        error_raise(error_type, "compared with non class/module");
    if (left == right)
        return boolean(if_same);
    if (module_inherits(left, right))
        return VALUE_TRUE;
    return module_inherits(right, left) ? VALUE_FALSE : VALUE_NIL;
}

static value module_less(value self, int argc, const value *argv)
{
    return descends(self, argv[0], false);
}

static value module_less_or_equal(value self, int argc, const value *argv)
{
    return descends(self, argv[0], true);
}

static value module_greater(value self, int argc, const value *argv)
{
    return descends(argv[0], self, false);
}

static value module_greater_or_equal(value self, int argc, const value *argv)
{
    return descends(argv[0], self, true);
}

static value module_compare(value self, int argc, const value *argv)
{
    if (self == argv[0])
        return fixnum(0);
    value below = is_module(argv[0]) ? descends(self, argv[0], false) : VALUE_NIL;
    return is_nil(below) ? below : fixnum(is_truthy(below) ? -1 : 1);
}

static value module_get_ancestors(value self, int argc, const value *argv)
{
    return module_ancestors(self);
}

static value module_included_modules(value self, int argc, const value *argv)
{
    value modules = array_new(0);
    for (struct ancestor *ancestor = module_of(self)->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        if ((value)ancestor->module != self && !module_has(ancestor->module, MODULE_CLASS))
            array_push(modules, (value)ancestor->module);
    }
    return modules;
}

static value require_mixin(value object)
{
    if (!is_module(object) || is_class(object))
        error_raise(error_type, "wrong argument type %K (expected Module)", object);
    return object;
}

static value module_includes(value self, int argc, const value *argv)
{
    return boolean(require_mixin(argv[0]) != self && module_inherits(self, argv[0]));
}

static value mix_in(value target, int argc, const value *argv, const char *verb, value action, value hook)
{
    arguments_check_count(argc, 1, ANY_COUNT);
    for (int i = 0; i < argc; i++) {
        if (module_has(module_of(require_mixin(argv[i])), MODULE_REFINEMENT))
            error_raise(error_type, "Cannot %s refinement", verb);
    }
    for (int i = argc - 1; i >= 0; i--) {
        call_method(argv[i], action, ARGUMENTS(target));
        call_method(argv[i], hook, ARGUMENTS(target));
    }
    return target;
}

static value module_include_method(value self, int argc, const value *argv)
{
    if (module_has(module_of(self), MODULE_REFINEMENT))
        error_raise(error_type, "Refinement#include has been removed");
    return mix_in(self, argc, argv, "include", SYM("append_features"), SYM("included"));
}

static value module_prepend_method(value self, int argc, const value *argv)
{
    if (module_has(module_of(self), MODULE_REFINEMENT))
        error_raise(error_type, "Refinement#prepend has been removed");
    return mix_in(self, argc, argv, "prepend", SYM("prepend_features"), SYM("prepended"));
}

static value object_extend(value self, int argc, const value *argv)
{
    return mix_in(self, argc, argv, "extend object with", SYM("extend_object"), SYM("extended"));
}

static value require_target(value target)
{
    if (!is_module(target))
        error_raise(error_type, "wrong argument type %K (expected Class)", target);
    module_check_frozen(target);
    return target;
}

static value module_append_features(value self, int argc, const value *argv)
{
    module_include(require_target(argv[0]), require_mixin(self));
    return self;
}

static value module_prepend_features(value self, int argc, const value *argv)
{
    module_prepend(require_target(argv[0]), require_mixin(self));
    return self;
}

static value module_extend_object(value self, int argc, const value *argv)
{
    module_include(require_target(singleton_class_of(argv[0])), require_mixin(self));
    return argv[0];
}

static value module_eval(value self, int argc, const value *argv)
{
    if (block_given()) {
        arguments_check_count(argc, 0, 0);
        return block_module_exec(current_block(), self, ARGUMENTS(self));
    }
    arguments_check_count(argc, 1, 3);
    return eval_in_module(binding_evaluation(argv[0], argc - 1, argv + 1), self);
}

static value module_exec(value self, int argc, const value *argv)
{
    struct arguments arguments = forwarded_arguments(argc, argv);
    arguments.block = NO_BLOCK;
    if (!block_given())
        return block_call(NO_BLOCK, arguments);
    return block_module_exec(current_block(), self, arguments);
}

static const struct builtin module_methods[] = {
    {"initialize", module_initialize, 0, 0, BUILTIN_PRIVATE},
    {"initialize_copy", module_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {"name", module_name, 0, 0, BUILTIN_LEAF},
    {"to_s", module_to_s, 0, 0, 0},
    {"inspect", module_to_s, 0, 0, 0},
    {"set_temporary_name", module_set_temporary_name, 1, 1, 0},
    {"singleton_class?", module_is_singleton, 0, 0, BUILTIN_LEAF},
    {"===", module_case_equal, 1, 1, BUILTIN_LEAF},
    {"==", kernel_identical, 1, 1, BUILTIN_LEAF},
    {"<", module_less, 1, 1, BUILTIN_LEAF},
    {"<=", module_less_or_equal, 1, 1, BUILTIN_LEAF},
    {">", module_greater, 1, 1, BUILTIN_LEAF},
    {">=", module_greater_or_equal, 1, 1, BUILTIN_LEAF},
    {"<=>", module_compare, 1, 1, BUILTIN_LEAF},
    {"ancestors", module_get_ancestors, 0, 0, BUILTIN_LEAF},
    {"included_modules", module_included_modules, 0, 0, BUILTIN_LEAF},
    {"include?", module_includes, 1, 1, BUILTIN_LEAF},
    {"include", module_include_method, 0, ANY_COUNT, 0},
    {"prepend", module_prepend_method, 0, ANY_COUNT, 0},
    {"append_features", module_append_features, 1, 1, BUILTIN_PRIVATE},
    {"prepend_features", module_prepend_features, 1, 1, BUILTIN_PRIVATE},
    {"extend_object", module_extend_object, 1, 1, BUILTIN_PRIVATE},
    {"included", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"prepended", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"extended", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"module_eval", module_eval, 0, ANY_COUNT, 0},
    {"class_eval", module_eval, 0, ANY_COUNT, 0},
    {"module_exec", module_exec, 0, ANY_COUNT, 0},
    {"class_exec", module_exec, 0, ANY_COUNT, 0},
    {0},
};

static value module_nesting(value self, int argc, const value *argv)
{
    value modules = array_new(0);
    for (struct scope *scope = kernel_caller_scope(); scope && scope->parent; scope = scope->parent)
        array_push(modules, (value)scope->module);
    return modules;
}

void kernel_define_module_methods(void)
{
    class_set_allocator(class_module, module_new);
    define_methods(class_module, module_methods);
    define_methods(module_kernel, (const struct builtin[]){{"extend", object_extend, 0, ANY_COUNT, 0}, {0}});
    define_singleton_methods(class_module, (const struct builtin[]){{"nesting", module_nesting, 0, 0, 0}, {0}});
}
