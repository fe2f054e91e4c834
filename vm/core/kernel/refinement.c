/* refine and using. A module keeps its refinements in the hidden field `refinements`, and each of those knows the
 * module as its `refiner`. */
#include "vm/core/kernel/internal.h"

static value own_refinements(value module)
{
    value refinements = field_get(module, SYM("refinements"));
    return is_nil(refinements) ? array_new(0) : refinements;
}

static value find_or_add_refinement(value refiner, value target)
{
    value refinements = own_refinements(refiner);
    for (long i = 0; i < array_length(refinements); i++) {
        if (module_of(array_at(refinements, i))->attached == target)
            return array_at(refinements, i);
    }
    struct module *refinement = module_of(module_new(class_refinement));
    refinement->object.header.flags |= MODULE_REFINEMENT;
    STORE(refinement, refinement->attached, target);
    field_set((value)refinement, SYM("refiner"), refiner);
    field_set_unchecked(refiner, SYM("refinements"), refinements);
    array_push(refinements, (value)refinement);
    return (value)refinement;
}

static value module_refine(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_argument, "no block given");
    if (!block_is_literal(current_block()))
        error_raise(error_argument, "can't pass a Proc as a block to Module#refine");
    if (!is_module(argv[0]))
        error_raise(error_type, "wrong argument type %K (expected Class or Module)", argv[0]);
    value refinement = find_or_add_refinement(self, argv[0]);
    refinement_run_block(current_block(), refinement, own_refinements(self));
    return refinement;
}

static value module_refinements(value self, int argc, const value *argv)
{
    return array_copy(own_refinements(self));
}

static void activate(value module)
{
    if (!is_module(module) || is_class(module))
        error_raise(error_type, "wrong argument type %K (expected Module)", module);
    if (module_has(module_of(module), MODULE_REFINEMENT))
        error_raise(error_argument, "refinement module is not allowed");
    value refinements = array_new(0);
    for (struct ancestor *ancestor = module_of(module)->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        value own = own_refinements((value)ancestor->module);
        array_append_values(refinements, array_length(own), array_items(own));
    }
    refinement_activate(refinements);
}

static value module_using(value self, int argc, const value *argv)
{
    struct frame *caller = frame_find_caller();
    if (!caller || environment_method(&caller->environment))
        error_raise(error_runtime, "Module#using is not permitted in methods");
    if (caller->environment.locals[0] != self)
        error_raise(error_runtime, "Module#using is not called on self");
    activate(argv[0]);
    return self;
}

static value main_using(value self, int argc, const value *argv)
{
    struct frame *caller = frame_find_caller();
    const struct code *code = caller ? caller->environment.code : NULL;
    bool wrapped = code && code->kind == CODE_TOP;
    if (!code || code->kind == CODE_METHOD || (code->scope->parent && !wrapped))
        error_raise(error_runtime, "main.using is permitted only at toplevel");
    activate(argv[0]);
    return self;
}

static value used_refinements(value self, int argc, const value *argv)
{
    struct scope *scope = kernel_caller_scope();
    return scope && is_array(scope->refinements) ? array_copy(scope->refinements) : array_new(0);
}

static value used_modules(value self, int argc, const value *argv)
{
    value refinements = used_refinements(self, 0, NULL);
    value modules = array_new(0);
    for (long i = 0; i < array_length(refinements); i++) {
        value refiner = field_get(array_at(refinements, i), SYM("refiner"));
        if (!array_includes(modules, refiner))
            array_push(modules, refiner);
    }
    return modules;
}

static value refinement_target(value self, int argc, const value *argv)
{
    return module_has(module_of(self), MODULE_REFINEMENT) ? module_of(self)->attached : VALUE_NIL;
}

static void import_methods_of(value refinement, struct module *module)
{
    value names = array_new(0);
    SYMBOL_TABLE_EACH (&module->methods, entry)
        array_push(names, entry->name);
    for (long i = 0; i < array_length(names); i++) {
        value name = array_at(names, i);
        struct method *method = (struct method *)symbol_table_get(&module->methods, name);
        if (!method || method->kind != METHOD_BYTECODE || method->builtin)
            error_raise(error_argument, "Can't import method which is not defined with Ruby code: %V#%V", (value)module,
                        name);
        struct method *copy = method_copy(method);
        value siblings = own_refinements(field_get(refinement, SYM("refiner")));
        STORE(copy, copy->body.code, refinement_bind_code(method->body.code, siblings));
        method_add(refinement, name, copy, method->visibility);
    }
}

static value refinement_import_methods(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++) {
        if (!is_module(argv[i]) || is_class(argv[i]))
            error_raise(error_type, "wrong argument type %K (expected Module)", argv[i]);
        if (module_of(argv[i])->ancestors->next_in_host)
            warn_always("%V has ancestors, but Refinement#import_methods doesn't import their methods", argv[i]);
    }
    for (int i = 0; i < argc; i++)
        import_methods_of(self, module_of(argv[i]));
    return self;
}

static const struct builtin module_methods[] = {
    {"refine", module_refine, 1, 1, BUILTIN_PRIVATE},
    {"using", module_using, 1, 1, BUILTIN_PRIVATE},
    {"refinements", module_refinements, 0, 0, 0},
    {0},
};

static const struct builtin module_singleton_methods[] = {
    {"used_modules", used_modules, 0, 0, 0},
    {"used_refinements", used_refinements, 0, 0, 0},
    {0},
};

static const struct builtin refinement_methods[] = {
    {"target", refinement_target, 0, 0, 0},
    {"import_methods", refinement_import_methods, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {0},
};

void kernel_define_refinement_methods(void)
{
    define_methods(class_module, module_methods);
    define_singleton_methods(class_module, module_singleton_methods);
    define_singleton_methods(main_object, (const struct builtin[]){{"using", main_using, 1, 1, BUILTIN_PRIVATE}, {0}});
    define_methods(class_refinement, refinement_methods);
    method_undefine(class_refinement, SYM("append_features"));
    method_undefine(class_refinement, SYM("prepend_features"));
    method_undefine(class_refinement, SYM("extend_object"));
}
