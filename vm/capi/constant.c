/* Constants and class variables. */
#include "vm/capi/internal.h"
#include "vm/data/lookup.h"

enum {
    SEARCH_EVERYWHERE = CONSTANT_INHERITED | CONSTANT_TOP_LEVEL,
};

CAPI value rb_const_get(value module, ID name)
{
    return constant_get(module, symbol_of_id(name), SEARCH_EVERYWHERE);
}

CAPI value rb_const_get_at(value module, ID name)
{
    return constant_get(module, symbol_of_id(name), CONSTANT_OWN);
}

CAPI value rb_const_get_from(value module, ID name)
{
    return constant_get(module, symbol_of_id(name), CONSTANT_INHERITED);
}

CAPI int rb_const_defined(value module, ID name)
{
    return constant_is_defined(module, symbol_of_id(name), SEARCH_EVERYWHERE);
}

CAPI int rb_const_defined_at(value module, ID name)
{
    return constant_is_defined(module, symbol_of_id(name), CONSTANT_OWN);
}

CAPI int rb_const_defined_from(value module, ID name)
{
    return constant_is_defined(module, symbol_of_id(name), CONSTANT_INHERITED);
}

CAPI void rb_const_set(value module, ID name, value content)
{
    if (is_nil(module))
        error_raise(error_type, "no class/module to define constant %V", symbol_of_id(name));
    constant_set(module, symbol_of_id(name), content);
}

/* Extensions also keep the content in a C variable, which must outlast the constant. */
CAPI void rb_define_const(value module, const char *name, value content)
{
    if ((unsigned char)name[0] < 0x80 && !(name[0] >= 'A' && name[0] <= 'Z'))
        warn_always("rb_define_const: invalid name '%s' for constant", name);
    rb_const_set(module, id_of_symbol(symbol_intern(name)), capi_keep(content));
}

CAPI void rb_define_global_const(const char *name, value content)
{
    rb_define_const(class_object, name, content);
}

CAPI value rb_const_remove(value module, ID name)
{
    return constant_remove(module, symbol_of_id(name));
}

CAPI value rb_mod_remove_const(value module, value name)
{
    return BUILTIN(module, "remove_const", name);
}

CAPI value rb_mod_constants(int argc, const value *argv, value module)
{
    return capi_call_builtin(module, SYM("constants"), capi_arguments(argc, argv, NO_KEYWORDS, NO_BLOCK));
}

CAPI void rb_deprecate_constant(value module, const char *name)
{
    BUILTIN(module, "deprecate_constant", symbol_intern(name));
}

CAPI void rb_clear_constant_cache_for_id(ID name)
{
    constant_invalidate(symbol_of_id(name));
}

CAPI value rb_autoload_p(value module, ID name)
{
    return BUILTIN(module, "autoload?", symbol_of_id(name));
}

CAPI value rb_autoload_load(value module, ID name)
{
    const struct constant *constant = constant_entry(module, symbol_of_id(name), CONSTANT_OWN);
    if (!constant || !is_undefined(constant->content) || !autoload_is_pending(constant))
        return VALUE_FALSE;
    constant_resolve(module_of(module), symbol_of_id(name));
    return VALUE_TRUE;
}

/* Class variables */

CAPI value rb_cvar_get(value module, ID name)
{
    return class_variable_get(module, symbol_of_id(name));
}

CAPI value rb_cvar_find(value module, ID name, value *owner)
{
    value content = rb_cvar_get(module, name);
    *owner = (value)class_variable_find(module_of(module), symbol_of_id(name))->owner;
    return content;
}

CAPI void rb_cvar_set(value module, ID name, value content)
{
    class_variable_set(module, symbol_of_id(name), content);
}

/* CRuby keeps a module's instance variables in the same table, and finds those too. */
CAPI value rb_cvar_defined(value module, ID id)
{
    value name = symbol_of_id(id);
    return boolean(module && (class_variable_is_defined(module, name) || !is_undefined(field_find(module, name))));
}

static value class_variable_name(value module, const char *text)
{
    value name = symbol_intern(text);
    if (text[0] != '@' || text[1] != '@' || !text[2])
        error_raise_name(error_name, module, name, "'%s' is not a class variable name", text);
    return name;
}

CAPI value rb_cv_get(value module, const char *name)
{
    return class_variable_get(module, class_variable_name(module, name));
}

CAPI void rb_cv_set(value module, const char *name, value content)
{
    class_variable_set(module, class_variable_name(module, name), content);
}

CAPI void rb_define_class_variable(value module, const char *name, value content)
{
    rb_cv_set(module, name, content);
}

CAPI value rb_mod_class_variables(int argc, const value *argv, value module)
{
    arguments_check_count(argc, 0, 1);
    return class_variable_names(module, argc == 0 || is_truthy(argv[0]));
}

CAPI value rb_mod_remove_cvar(value module, value name)
{
    return BUILTIN(module, "remove_class_variable", name);
}
