/* `def`, `class` and `module`. */
#include "vm/data/core_classes.h"
#include "vm/data/lookup.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/internal.h"
#include "vm/interp/method_table.h"

static struct method *method_from_code(struct frame *frame, struct code *code, value definee)
{
    struct scope *scope = frame->environment.code->scope;
    struct code *bound = code_bind(code, scope);
    struct method *method = method_new(METHOD_BYTECODE);
    method->body.code = bound;
    method->builtin = code->builtin;
    method->definee = module_of(definee) == scope->module ? NULL : module_of(definee);
    return method;
}

value definition_method(struct frame *frame, struct code *code)
{
    value definee = environment_definee(&frame->environment);
    enum visibility visibility = environment_visibility(&frame->environment);
    struct method *method = method_from_code(frame, code, definee);
    if (visibility != VISIBILITY_MODULE_FUNCTION) {
        method_add(definee, code->name, method, visibility);
        return code->name;
    }
    method_add(definee, code->name, method, VISIBILITY_PRIVATE);
    method_add(singleton_class_of(definee), code->name, method_copy(method), VISIBILITY_PUBLIC);
    return code->name;
}

value definition_singleton_method(struct frame *frame, value object, struct code *code)
{
    value singleton = singleton_class_of(object);
    struct method *method = method_from_code(frame, code, environment_definee(&frame->environment));
    method_add(singleton, code->name, method, VISIBILITY_PUBLIC);
    return code->name;
}

static value namespace_for(const struct frame *frame, value outer, unsigned flags)
{
    if (!(flags & OPEN_SCOPED))
        return (value)frame->environment.code->scope->module;
    variable_check_namespace(outer);
    return outer;
}

/* What the definition reopens, or undefined. */
static value find_existing(value outer, value name, unsigned flags, bool wants_class)
{
    struct module *owner;
    const struct constant *constant = constant_search(module_of(outer), name, CONSTANT_OWN, &owner);
    if (!constant)
        return VALUE_UNDEFINED;
    value existing = constant->content;
    if (constant->is_private && (flags & OPEN_SCOPED))
        existing = constant_missing(outer, name, owner);
    if (is_module(existing) && is_class(existing) == wants_class)
        return existing;

    value message = message_format("%V is not a %s", name, wants_class ? "class" : "module");
    constant = constant_entry((value)owner, name, CONSTANT_OWN);
    if (constant && !is_nil(constant->path))
        string_append(message, message_format("\n%V:%d: previous definition of %V was here", constant->path,
                                              constant->line, name));
    error_raise_exception(error_new(error_type, message));
}

value definition_open_class(struct frame *frame, value name, value outer, value superclass, unsigned flags)
{
    outer = namespace_for(frame, outer, flags);
    if (!(flags & OPEN_HAS_SUPERCLASS))
        superclass = class_object;
    else if (!is_class(superclass))
        class_check_inheritable(superclass);
    value klass = find_existing(outer, name, flags, true);
    if (!is_undefined(klass)) {
        if ((flags & OPEN_HAS_SUPERCLASS) && module_of(klass)->superclass != module_of(superclass))
            error_raise(error_type, "superclass mismatch for class %V", name);
        return klass;
    }
    class_check_inheritable(superclass);
    klass = class_new(superclass);
    constant_store(outer, name, klass);
    method_call_hook(outer, SYM("const_added"), name);
    method_call_hook(superclass, SYM("inherited"), klass);
    return klass;
}

value definition_open_module(struct frame *frame, value name, value outer, unsigned flags)
{
    outer = namespace_for(frame, outer, flags);
    value module = find_existing(outer, name, flags, false);
    if (is_undefined(module)) {
        module = module_new(class_module);
        constant_set(outer, name, module);
    }
    return module;
}

void definition_push_body(struct frame *frame, value module, struct code *body)
{
    struct scope *outer = frame->environment.code->scope;
    frame_push_body(code_bind(body, scope_new(module_of(module), outer, outer->refinements)), module, NULL);
}
