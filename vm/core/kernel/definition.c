/* Defining, aliasing and removing methods, and their visibility. */
#include "vm/core/kernel/internal.h"

void definition_raise_undefined(value module, value name)
{
    error_raise_name(error_name, module, name, "undefined method '%V' for %s '%V'", name,
                     is_class(module) ? "class" : "module", module);
}

/* As method_find, but a module also sees Object's methods. Raises NameError. */
static struct method *definition_find(value module, value name)
{
    struct method *method = method_find(module_of(module), name);
    if (!method && !is_class(module))
        method = method_find(module_of(class_object), name);
    if (!method)
        definition_raise_undefined(module, name);
    return method;
}

static void add_with_visibility(value module, value name, struct method *method, enum visibility visibility)
{
    if (visibility != VISIBILITY_MODULE_FUNCTION) {
        method_add(module, name, method, visibility);
        return;
    }
    struct method *function = method_copy(method);
    method_add(module, name, method, VISIBILITY_PRIVATE);
    method_add(singleton_class_of(module), name, function, VISIBILITY_PUBLIC);
}

static struct method *method_from_body(value module, value body)
{
    if (is_native(body, &method_object_type)) {
        struct method_object *object = (struct method_object *)body;
        method_object_check_bindable(object, module);
        struct method *copy = method_copy(object->method);
        copy->builtin = false;
        return copy;
    }
    if (!is_proc(body))
        error_raise(error_type, "wrong argument type %T (expected Proc/Method/UnboundMethod)", body);
    struct method *method = method_new(METHOD_PROC);
    STORE(method, method->body.proc, body);
    return method;
}

/* `body` is a Proc, a Method or an UnboundMethod; without one it is the current block. */
static value definition_add(value module, int argc, const value *argv, enum visibility visibility)
{
    value name = convert_to_symbol(argv[0]);
    if (argc == 1 && !block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    value body = argc > 1 ? argv[1] : block_to_proc(current_block());
    add_with_visibility(module, name, method_from_body(module, body), visibility);
    return name;
}

static value module_define_method(value self, int argc, const value *argv)
{
    return definition_add(self, argc, argv, frame_default_visibility(self));
}

static value object_define_singleton_method(value self, int argc, const value *argv)
{
    return definition_add(singleton_class_of(self), argc, argv, VISIBILITY_PUBLIC);
}

static value symbol_of_format(const char *format, value name)
{
    value text = message_format(format, name);
    if (!symbol_is_dynamic(name))
        return symbol_intern_bytes(string_bytes(text), string_length(text), string_encoding(text));
    /* What is made of a name from run time is as secret as that name. */
    value symbol = symbol_from_string(text);
    symbol_make_permanent(symbol);
    return symbol;
}

static value add_accessor(value module, value attribute, enum method_kind kind)
{
    enum visibility visibility = frame_default_visibility(module);
    if (visibility == VISIBILITY_MODULE_FUNCTION) {
        warn_verbose("attribute accessor as module_function");
        visibility = VISIBILITY_PRIVATE;
    }
    bool writer = kind == METHOD_FIELD_WRITER;
    value name = writer ? symbol_of_format("%V=", attribute) : attribute;
    struct method *method = method_new(kind);
    method->body.field = symbol_of_format("@%V", attribute);
    value path;
    int line;
    if (frame_caller_location(&path, &line))
        STORE(method, method->location, ARRAY(path, fixnum(line)));
    method_add(module, name, method, visibility);
    return name;
}

static value add_attributes(value module, int argc, const value *argv, bool readers, bool writers)
{
    value names = array_new(0);
    for (int i = 0; i < argc; i++) {
        value name = convert_to_symbol(argv[i]);
        enum name_kind kind = name_classify(name);
        if (kind != NAME_LOCAL && kind != NAME_CONSTANT)
            error_raise_name(error_name, module, name, "invalid attribute name '%V'", name);
        if (readers)
            array_push(names, add_accessor(module, name, METHOD_FIELD_READER));
        if (writers)
            array_push(names, add_accessor(module, name, METHOD_FIELD_WRITER));
    }
    return names;
}

static value module_attr_reader(value self, int argc, const value *argv)
{
    return add_attributes(self, argc, argv, true, false);
}

static value module_attr_writer(value self, int argc, const value *argv)
{
    return add_attributes(self, argc, argv, false, true);
}

static value module_attr_accessor(value self, int argc, const value *argv)
{
    return add_attributes(self, argc, argv, true, true);
}

static value module_attr(value self, int argc, const value *argv)
{
    if (argc != 2 || (argv[1] != VALUE_TRUE && argv[1] != VALUE_FALSE))
        return module_attr_reader(self, argc, argv);
    warn_deprecated("optional boolean argument is obsoleted");
    return add_attributes(self, 1, argv, true, is_truthy(argv[1]));
}

static value module_alias_method(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    method_alias(self, name, convert_to_symbol(argv[1]));
    return name;
}

static value module_remove_method(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++)
        method_remove(self, convert_to_symbol(argv[i]));
    return self;
}

static value module_undef_method(value self, int argc, const value *argv)
{
    for (int i = 0; i < argc; i++)
        method_undefine(self, convert_to_symbol(argv[i]));
    return self;
}

static void apply_visibility(value module, int argc, const value *argv, enum visibility visibility)
{
    module_check_frozen(module);
    value names = argc == 1 && is_array(argv[0]) ? argv[0] : array_from_values(argc, argv);
    for (long i = 0; i < array_length(names); i++)
        method_set_visibility(module, convert_to_symbol(array_at(names, i)), visibility);
}

static value set_visibility(value module, int argc, const value *argv, enum visibility visibility)
{
    if (argc == 0) {
        frame_set_default_visibility(visibility);
        return VALUE_NIL;
    }
    apply_visibility(module, argc, argv, visibility == VISIBILITY_MODULE_FUNCTION ? VISIBILITY_PRIVATE : visibility);
    return argc == 1 ? argv[0] : array_from_values(argc, argv);
}

static value module_public(value self, int argc, const value *argv)
{
    return set_visibility(self, argc, argv, VISIBILITY_PUBLIC);
}

static value module_protected(value self, int argc, const value *argv)
{
    return set_visibility(self, argc, argv, VISIBILITY_PROTECTED);
}

static value module_private(value self, int argc, const value *argv)
{
    return set_visibility(self, argc, argv, VISIBILITY_PRIVATE);
}

static value module_function(value self, int argc, const value *argv)
{
    if (is_class(self))
        error_raise(error_type, "module_function must be called for modules");
    value result = set_visibility(self, argc, argv, VISIBILITY_MODULE_FUNCTION);
    for (int i = 0; i < argc; i++) {
        value name = convert_to_symbol(argv[i]);
        struct method *method = method_find_from(module_of(self)->own, name);
        if (!method)
            method = definition_find(self, name);
        method_add(singleton_class_of(self), name, method_copy(method), VISIBILITY_PUBLIC);
    }
    return result;
}

static value module_public_class_method(value self, int argc, const value *argv)
{
    apply_visibility(singleton_class_of(self), argc, argv, VISIBILITY_PUBLIC);
    return self;
}

static value module_private_class_method(value self, int argc, const value *argv)
{
    apply_visibility(singleton_class_of(self), argc, argv, VISIBILITY_PRIVATE);
    return self;
}

/* Returns the reason why it cannot be done, or NULL. */
static const char *mark_ruby2_keywords(value module, value name)
{
    struct method *method = (struct method *)symbol_table_get(&module_of(module)->methods, name);
    if (!method || method->kind == METHOD_UNDEFINED || method->kind == METHOD_VISIBILITY) {
        definition_find(module, name);
        return "can only set in method defining module";
    }
    struct code *code = method->kind == METHOD_BYTECODE ? method->body.code : NULL;
    if (method->kind == METHOD_PROC)
        code = proc_of(method->body.proc)->code;
    if (!code)
        return "method not defined in Ruby";
    if (!parameters_mark_ruby2_keywords(code))
        return "method accepts keywords or post arguments or method does not accept argument splat";
    return NULL;
}

static value module_ruby2_keywords(value self, int argc, const value *argv)
{
    arguments_check_count(argc, 1, ANY_COUNT);
    module_check_frozen(self);
    for (int i = 0; i < argc; i++) {
        value name = convert_to_symbol(argv[i]);
        const char *reason = mark_ruby2_keywords(self, name);
        if (reason)
            warn_always("Skipping set of ruby2_keywords flag for %V (%s)", name, reason);
    }
    return VALUE_NIL;
}

static const struct builtin module_methods[] = {
    {"define_method", module_define_method, 1, 2, 0},
    {"attr", module_attr, 0, ANY_COUNT, 0},
    {"attr_reader", module_attr_reader, 0, ANY_COUNT, 0},
    {"attr_writer", module_attr_writer, 0, ANY_COUNT, 0},
    {"attr_accessor", module_attr_accessor, 0, ANY_COUNT, 0},
    {"alias_method", module_alias_method, 2, 2, 0},
    {"remove_method", module_remove_method, 0, ANY_COUNT, 0},
    {"undef_method", module_undef_method, 0, ANY_COUNT, 0},
    {"public", module_public, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"protected", module_protected, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"private", module_private, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"module_function", module_function, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"public_class_method", module_public_class_method, 0, ANY_COUNT, 0},
    {"private_class_method", module_private_class_method, 0, ANY_COUNT, 0},
    {"ruby2_keywords", module_ruby2_keywords, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"method_added", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"method_removed", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {"method_undefined", kernel_do_nothing, 1, 1, BUILTIN_PRIVATE},
    {0},
};

/* Where the top level defines: Object, or the wrapper of `load(path, true)`, whose self is a copy of main. */
static value top_module(value self)
{
    struct scope *scope = kernel_caller_scope();
    if (self == main_object || !scope)
        return class_object;
    while (scope->parent && scope->parent->parent)
        scope = scope->parent;
    return (value)scope->module;
}

static value main_public(value self, int argc, const value *argv)
{
    return module_public(top_module(self), argc, argv);
}

static value main_private(value self, int argc, const value *argv)
{
    return module_private(top_module(self), argc, argv);
}

static value main_define_method(value self, int argc, const value *argv)
{
    return definition_add(top_module(self), argc, argv, VISIBILITY_PUBLIC);
}

static value main_ruby2_keywords(value self, int argc, const value *argv)
{
    return module_ruby2_keywords(top_module(self), argc, argv);
}

static value main_include(value self, int argc, const value *argv)
{
    return call_method(top_module(self), SYM("include"), (struct arguments){.count = argc, .values = argv});
}

static const struct builtin main_methods[] = {
    {"public", main_public, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"private", main_private, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"define_method", main_define_method, 1, 2, BUILTIN_PRIVATE},
    {"ruby2_keywords", main_ruby2_keywords, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"include", main_include, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {0},
};

static const struct builtin object_methods[] = {
    {"define_singleton_method", object_define_singleton_method, 1, 2, 0},
    {0},
};

void kernel_define_definition(void)
{
    define_methods(class_module, module_methods);
    define_methods(module_kernel, object_methods);
    define_singleton_methods(main_object, main_methods);
}
