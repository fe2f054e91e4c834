/* Classes and modules: defining them, their names and ancestors, and their tables of methods. */
#include "vm/capi/internal.h"
#include "vm/interp/foreign_support.h"

/* What rb_method_boundp's second argument may ask for. */
enum {
    BOUND_NOT_PRIVATE = 1,
    BOUND_RESPONDS = 2,
};

static value require_module(value module)
{
    if (!is_module(module))
        error_raise(error_type, "wrong argument type %K (expected Module)", module);
    return module;
}

/* Defining. An extension keeps what it defines in C variables that it never registers, so all of it lives for good. */

CAPI void rb_check_inheritable(value superclass)
{
    class_check_inheritable(superclass);
}

CAPI value rb_class_new(value superclass)
{
    class_check_inheritable(superclass);
    return class_new(superclass);
}

CAPI value rb_define_class_id(ID name, value superclass)
{
    return rb_class_new(superclass ? superclass : class_object);
}

CAPI value rb_module_new(void)
{
    return module_new(class_module);
}

CAPI value rb_define_module_id(ID name)
{
    return rb_module_new();
}

/* `path` is for messages. `search` says where an earlier definition counts. */
static value define_class(value outer, value name, value superclass, value path, enum constant_search search)
{
    if (constant_is_defined(outer, name, search)) {
        value klass = constant_get(outer, name, search);
        if (!is_class(klass))
            error_raise(error_type, "%V is not a class (%T)", path, klass);
        value actual = (value)module_of(klass)->superclass;
        if (actual == superclass)
            return capi_keep(klass);
        if (search == CONSTANT_OWN)
            error_raise(error_type, "superclass mismatch for class %V (%V is given but was %V)", path, actual,
                        superclass);
        error_raise(error_type, "superclass mismatch for class %V", path);
    }
    if (!superclass)
        error_raise(error_argument, "no super class for '%V'", path);
    value klass = capi_keep(rb_class_new(superclass));
    constant_set(outer, name, klass);
    method_call_hook(superclass, SYM("inherited"), klass);
    return klass;
}

static value define_module(value outer, value name, value path, enum constant_search search)
{
    if (constant_is_defined(outer, name, search)) {
        value module = constant_get(outer, name, search);
        if (!has_type(module, TYPE_MODULE))
            error_raise(error_type, "%V is not a module (%T)", path, module);
        return capi_keep(module);
    }
    value module = capi_keep(rb_module_new());
    constant_set(outer, name, module);
    return module;
}

static value path_under(value outer, ID name)
{
    return message_format("%V::%V", module_display_name(require_module(outer)), symbol_name(symbol_of_id(name)));
}

CAPI value rb_define_class(const char *name, value superclass)
{
    return define_class(class_object, symbol_intern(name), superclass, string_from_text(name), CONSTANT_INHERITED);
}

CAPI value rb_define_class_id_under(value outer, ID name, value superclass)
{
    return define_class(outer, symbol_of_id(name), superclass, path_under(outer, name), CONSTANT_OWN);
}

CAPI value rb_define_class_under(value outer, const char *name, value superclass)
{
    return rb_define_class_id_under(outer, id_of_symbol(symbol_intern(name)), superclass);
}

CAPI value rb_define_module(const char *name)
{
    return define_module(class_object, symbol_intern(name), string_from_text(name), CONSTANT_INHERITED);
}

CAPI value rb_define_module_id_under(value outer, ID name)
{
    return define_module(outer, symbol_of_id(name), path_under(outer, name), CONSTANT_OWN);
}

CAPI value rb_define_module_under(value outer, const char *name)
{
    return rb_define_module_id_under(outer, id_of_symbol(symbol_intern(name)));
}

CAPI value rb_mod_init_copy(value copy, value source)
{
    return BUILTIN(copy, "initialize_copy", source);
}

/* Names */

CAPI value rb_class_real(value klass)
{
    while (klass && is_singleton_class(klass))
        klass = (value)module_of(klass)->superclass;
    return klass;
}

CAPI value rb_mod_name(value module)
{
    return module_of(module)->name;
}

CAPI value rb_class_path_cached(value module)
{
    return module_of(module)->name;
}

CAPI value rb_class_path(value module)
{
    if (!is_nil(module_of(module)->name))
        return string_copy(module_of(module)->name);
    return is_singleton_class(module) ? value_default_to_s(module) : module_display_name(module);
}

CAPI value rb_class_name(value klass)
{
    return rb_class_path(rb_class_real(klass));
}

/* Nothing tells how long the caller needs the text, so the module keeps the string that has it. */
CAPI const char *rb_class2name(value klass)
{
    value module = rb_class_real(klass);
    if (!module)
        return NULL;
    if (LIKELY(!is_nil(module_of(module)->name)))
        return string_bytes(module_of(module)->name);
    if (is_nil(field_get(module, SYM("anonymous_path"))))
        field_set_unchecked(module, SYM("anonymous_path"), module_display_name(module));
    return string_bytes(field_get(module, SYM("anonymous_path")));
}

CAPI const char *rb_obj_classname(value object)
{
    return rb_class2name(class_of(object));
}

CAPI void rb_set_class_path_string(value module, value outer, value name)
{
    value path = outer == class_object ? string_copy(name) : message_format("%V::%V", rb_class_path(outer), name);
    STORE(module, module_of(module)->name, object_freeze(path));
    header_of(module)->flags |= header_of(outer)->flags & MODULE_PERMANENT_NAME;
}

CAPI void rb_set_class_path(value module, value outer, const char *name)
{
    rb_set_class_path_string(module, outer, string_from_text(name));
}

CAPI value rb_path_to_class(value path)
{
    if (!encoding_is_ascii_compatible(string_encoding(path)))
        error_raise(error_argument, "invalid class path encoding (non ASCII)");
    if (string_length(path) == 0 || string_bytes(path)[0] == '#')
        error_raise(error_argument, "can't retrieve anonymous class %V", path);
    path = string_frozen(path);
    value found = class_object;
    for (const char *part = string_bytes(path); part < string_end(path);) {
        const char *end = memmem(part, (size_t)(string_end(path) - part), "::", 2);
        value name = symbol_find(string_new(part, (end ? end : string_end(path)) - part, string_encoding(path)));
        part = end ? end + 2 : string_end(path);
        found = is_undefined(name) ? name : constant_find(found, name, CONSTANT_OWN);
        if (is_undefined(found))
            error_raise(error_argument, "undefined class/module %V",
                        string_byte_slice(path, 0, part - string_bytes(path)));
        if (!is_module(found))
            error_raise(error_type, "%V does not refer to class/module", path);
    }
    return found;
}

CAPI value rb_path2class(const char *path)
{
    return rb_path_to_class(string_from_text(path));
}

/* Ancestors */

CAPI void rb_include_module(value target, value module)
{
    module_check_frozen(require_module(target));
    capi_check_type(module, TYPE_MODULE);
    module_include(target, module);
}

CAPI void rb_prepend_module(value target, value module)
{
    module_check_frozen(require_module(target));
    capi_check_type(module, TYPE_MODULE);
    module_prepend(target, module);
}

CAPI value rb_class_get_superclass(value module)
{
    if (!module)
        return VALUE_FALSE;
    const struct ancestor *next = module_of(module)->own->next_in_host;
    return is_class(module) ? (value)module_of(module)->superclass : next ? (value)next->module : VALUE_FALSE;
}

CAPI value rb_class_superclass(value klass)
{
    if (!is_class(klass) || module_has(module_of(klass), MODULE_UNINITIALIZED))
        error_raise(error_type, "uninitialized class");
    return module_of(klass)->superclass ? (value)module_of(klass)->superclass : VALUE_NIL;
}

CAPI value rb_class_inherited_p(value module, value other)
{
    if (!is_module(other))
        error_raise(error_type, "compared with non class/module");
    return module_inherits(module, other) ? VALUE_TRUE : module_inherits(other, module) ? VALUE_FALSE : VALUE_NIL;
}

CAPI value rb_mod_ancestors(value module)
{
    return module_ancestors(module);
}

CAPI value rb_mod_included_modules(value module)
{
    return BUILTIN(module, "included_modules");
}

CAPI value rb_mod_include_p(value module, value other)
{
    capi_check_type(other, TYPE_MODULE);
    return boolean(module != other && module_inherits(module, other));
}

CAPI value rb_class_subclasses(value klass)
{
    return class_subclasses(klass);
}

CAPI value rb_class_attached_object(value klass)
{
    return BUILTIN(klass, "attached_object");
}

/* Methods */

CAPI void rb_alias(value module, ID new_name, ID old_name)
{
    if (is_nil(module))
        error_raise(error_type, "no class to make alias");
    method_alias(module, symbol_of_id(new_name), symbol_of_id(old_name));
}

CAPI void rb_define_alias(value module, const char *new_name, const char *old_name)
{
    rb_alias(module, id_of_symbol(symbol_intern(new_name)), id_of_symbol(symbol_intern(old_name)));
}

static void add_accessor(value module, value name, enum method_kind kind, enum visibility visibility)
{
    value field = symbol_intern(string_to_text(message_format("@%V", name)));
    if (kind == METHOD_FIELD_WRITER)
        name = symbol_intern(string_to_text(message_format("%V=", name)));
    struct method *method = method_new(kind);
    method->body.field = field;
    method_add(module, name, method, visibility == VISIBILITY_MODULE_FUNCTION ? VISIBILITY_PRIVATE : visibility);
}

CAPI void rb_attr(value module, ID name, int has_reader, int has_writer, int follows_scope)
{
    enum visibility visibility = follows_scope ? frame_default_visibility(module) : VISIBILITY_PUBLIC;
    if (has_reader)
        add_accessor(module, symbol_of_id(name), METHOD_FIELD_READER, visibility);
    if (has_writer)
        add_accessor(module, symbol_of_id(name), METHOD_FIELD_WRITER, visibility);
}

CAPI void rb_define_attr(value module, const char *name, int has_reader, int has_writer)
{
    rb_attr(module, id_of_symbol(symbol_intern(name)), has_reader, has_writer, false);
}

CAPI void rb_undef(value module, ID name)
{
    if (is_nil(module))
        error_raise(error_type, "no class to undef method");
    method_undefine(module, symbol_of_id(name));
}

CAPI void rb_undef_method(value module, const char *name)
{
    module_check_frozen(module);
    method_block(module, symbol_intern(name));
}

CAPI void rb_remove_method_id(value module, ID name)
{
    method_remove(module, symbol_of_id(name));
}

CAPI void rb_remove_method(value module, const char *name)
{
    method_remove(module, symbol_intern(name));
}

/* 2 stands for a method that is there but not implemented. */
CAPI int rb_method_boundp(value module, ID name, int wanted)
{
    const struct method *method = method_find(module_of(module), symbol_of_id(name));
    if (!method || ((wanted & ~BOUND_RESPONDS) && method->visibility == VISIBILITY_PRIVATE))
        return 0;
    if ((wanted & BOUND_NOT_PRIVATE) && (wanted & BOUND_RESPONDS) && method->visibility == VISIBILITY_PROTECTED)
        return 0;
    return method_is_implemented(method) ? 1 : wanted & BOUND_RESPONDS;
}

CAPI int rb_method_basic_definition_p(value module, ID name)
{
    const struct method *method = method_find(module_of(module), symbol_of_id(name));
    return method && method->builtin;
}

/* Module's own method, which a singleton method of the module does not hide. */
static value call_module(value module, value name, int argc, const value *argv, value block)
{
    return call_resolved(method_find_builtin(module_of(class_module), name), module,
                         capi_arguments(argc, argv, NO_KEYWORDS, block));
}

CAPI int rb_mod_method_arity(value module, ID id)
{
    value name = symbol_of_id(id);
    if (!method_find(module_of(module), name))
        return 0;
    return convert_to_int(BUILTIN(call_module(module, SYM("instance_method"), 1, &name, NO_BLOCK), "arity"));
}

CAPI int rb_obj_method_arity(value object, ID name)
{
    return rb_mod_method_arity((value)dispatch_class_of(object), name);
}

CAPI value rb_class_instance_methods(int argc, const value *argv, value module)
{
    return call_module(module, SYM("instance_methods"), argc, argv, NO_BLOCK);
}

CAPI value rb_class_public_instance_methods(int argc, const value *argv, value module)
{
    return call_module(module, SYM("public_instance_methods"), argc, argv, NO_BLOCK);
}

CAPI value rb_class_protected_instance_methods(int argc, const value *argv, value module)
{
    return call_module(module, SYM("protected_instance_methods"), argc, argv, NO_BLOCK);
}

CAPI value rb_class_private_instance_methods(int argc, const value *argv, value module)
{
    return call_module(module, SYM("private_instance_methods"), argc, argv, NO_BLOCK);
}

CAPI value rb_mod_module_eval(int argc, const value *argv, value module)
{
    return call_module(module, SYM("module_eval"), argc, argv, current_block());
}

CAPI value rb_mod_module_exec(int argc, const value *argv, value module)
{
    return call_module(module, SYM("module_exec"), argc, argv, current_block());
}
