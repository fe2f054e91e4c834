/* Method and UnboundMethod. */
#include "vm/core/kernel/internal.h"

static value class_method;
static value class_unbound_method;

static void trace_method_object(void *native, struct gc_visitor *visitor)
{
    struct method_object *object = native;
    gc_visit(visitor, &object->method);
    gc_visit(visitor, &object->receiver);
    gc_visit(visitor, &object->klass);
    gc_visit(visitor, &object->name);
}

const struct native_type method_object_type = {.name = "Method", .trace = trace_method_object};

static struct method_object *unwrap(value self)
{
    return native_get(self, &method_object_type);
}

static value wrap(struct method *method, value receiver, value klass, value name)
{
    value wrapper = is_undefined(receiver) ? class_unbound_method : class_method;
    struct method_object *object = native_new(wrapper, &method_object_type, sizeof *object);
    object->method = method;
    object->receiver = receiver;
    object->klass = klass;
    object->name = name;
    return (value)object;
}

static value rewrap(const struct method_object *object, value receiver, value klass)
{
    return wrap(object->method, receiver, klass, object->name);
}

static struct method *method_for_missing(value receiver, value name, bool include_private)
{
    struct method *asked = method_find(dispatch_class_of(receiver), SYM("respond_to_missing?"));
    if (!asked || !is_truthy(call_resolved(asked, receiver, ARGUMENTS(name, boolean(include_private)))))
        return NULL;
    symbol_make_permanent(name);
    struct method *method = method_new(METHOD_MISSING);
    method->name = name;
    method->original_name = name;
    STORE(method, method->owner, module_of(class_of(receiver)));
    return method;
}

static value look_up(value klass, value receiver, value argument, bool only_public)
{
    value name = convert_to_symbol(argument);
    struct method *method = method_find_in_scope(kernel_caller_scope(), module_of(klass), name);
    if (!method && !is_undefined(receiver))
        method = method_for_missing(receiver, name, !only_public);
    if (!method && !is_undefined(receiver))
        error_raise_name(error_name, receiver, name, "undefined method '%V' for an instance of %V", name, klass);
    if (!method)
        definition_raise_undefined(klass, name);
    if (only_public && method->visibility != VISIBILITY_PUBLIC)
        error_raise_name(error_name, klass, name, "method '%V' for %s '%V' is %s", name,
                         is_class(klass) ? "class" : "module", klass,
                         method->visibility == VISIBILITY_PRIVATE ? "private" : "protected");
    return wrap(method, receiver, klass, name);
}

static value object_method(value self, int argc, const value *argv)
{
    return look_up((value)dispatch_class_of(self), self, argv[0], false);
}

static value object_public_method(value self, int argc, const value *argv)
{
    return look_up((value)dispatch_class_of(self), self, argv[0], true);
}

static value object_singleton_method(value self, int argc, const value *argv)
{
    value name = convert_to_symbol(argv[0]);
    struct module *klass = dispatch_class_of(self);
    if (module_has(klass, MODULE_SINGLETON) && method_find(klass, name)) {
        for (struct ancestor *ancestor = klass->ancestors; ancestor; ancestor = ancestor->next_in_host) {
            if (symbol_table_get(&ancestor->module->methods, name))
                return look_up((value)klass, self, name, false);
        }
    }
    error_raise_name(error_name, self, name, "undefined singleton method '%V' for %I", name, self);
}

static value module_instance_method(value self, int argc, const value *argv)
{
    return look_up(self, VALUE_UNDEFINED, argv[0], false);
}

static value module_public_instance_method(value self, int argc, const value *argv)
{
    return look_up(self, VALUE_UNDEFINED, argv[0], true);
}

static value method_call(value self, int argc, const value *argv)
{
    struct method_object *object = unwrap(self);
    return call_resolved(object->method, object->receiver, forwarded_arguments(argc, argv));
}

static value run_as_proc(value self, struct arguments arguments)
{
    struct method_object *object = (struct method_object *)self;
    return call_resolved(object->method, object->receiver, arguments);
}

struct method_object *method_object_of_proc(value proc)
{
    bool from_method = !proc_of(proc)->code && proc_of(proc)->function == run_as_proc;
    return from_method ? (struct method_object *)proc_of(proc)->self : NULL;
}

static value method_to_proc(value self, int argc, const value *argv)
{
    int arity = parameters_arity_of_method(unwrap(self)->method);
    value proc = proc_new_native(run_as_proc, self, arity < 0 ? -arity - 1 : arity, arity < 0 ? ANY_COUNT : arity);
    header_of(proc)->flags |= PROC_LAMBDA | PROC_FROM_METHOD;
    return proc;
}

static value method_receiver(value self, int argc, const value *argv)
{
    return unwrap(self)->receiver;
}

static value method_unbind(value self, int argc, const value *argv)
{
    return rewrap(unwrap(self), VALUE_UNDEFINED, unwrap(self)->klass);
}

/* Where the body was written: an alias, or a change of visibility, has another owner. */
static value home_of(const struct method *method)
{
    return (value)(method->position ? method->position->module : method->owner);
}

void method_object_check_bindable(const struct method_object *object, value klass)
{
    value home = home_of(object->method);
    if (!is_class(home) || module_inherits(klass, home))
        return;
    if (is_singleton_class(home))
        error_raise(error_type, "can't bind singleton method to a different class");
    error_raise(error_type, "bind argument must be a subclass of %V", home);
}

static struct method *method_for_receiver(const struct method_object *object, value receiver)
{
    struct method *method = object->method;
    value home = home_of(method);
    /* A resolved copy knows a place among one class's ancestors, which would mislead `super` in another. */
    if (!is_class(home))
        return method->origin && !is_kind_of(receiver, (value)method->position->host) ? method->origin : method;
    if (is_kind_of(receiver, home))
        return method;
    if (is_singleton_class(home))
        error_raise(error_type, "singleton method called for a different object");
    error_raise(error_type, "bind argument must be an instance of %V", home);
}

static value method_bind(value self, int argc, const value *argv)
{
    struct method_object *object = unwrap(self);
    return wrap(method_for_receiver(object, argv[0]), argv[0], (value)dispatch_class_of(argv[0]), object->name);
}

static value method_bind_call(value self, int argc, const value *argv)
{
    return call_resolved(method_for_receiver(unwrap(self), argv[0]), argv[0], forwarded_arguments(argc - 1, argv + 1));
}

static value method_name(value self, int argc, const value *argv)
{
    return unwrap(self)->name;
}

static value method_original_name(value self, int argc, const value *argv)
{
    return unwrap(self)->method->original_name;
}

static value method_owner(value self, int argc, const value *argv)
{
    return (value)unwrap(self)->method->owner;
}

static value method_arity(value self, int argc, const value *argv)
{
    return fixnum(parameters_arity_of_method(unwrap(self)->method));
}

static value method_parameters(value self, int argc, const value *argv)
{
    return parameters_of_method(unwrap(self)->method);
}

value method_source_location(const struct method *method)
{
    if (method->kind == METHOD_PROC)
        return proc_source_location(method->body.proc);
    if (method->kind == METHOD_BYTECODE && !method->body.code->builtin)
        return ARRAY(method->body.code->path, fixnum(method->body.code->first_line));
    return is_array(method->location) ? array_copy(method->location) : VALUE_NIL;
}

static value method_get_source_location(value self, int argc, const value *argv)
{
    return method_source_location(unwrap(self)->method);
}

static value method_super_method(value self, int argc, const value *argv)
{
    struct method_object *object = unwrap(self);
    if (object->method->kind == METHOD_MISSING)
        return VALUE_NIL;
    struct method *next = method_find_super(object->method, module_of(object->klass));
    return next ? wrap(next, object->receiver, object->klass, next->name) : VALUE_NIL;
}

static value method_equal(value self, int argc, const value *argv)
{
    if (!is_native(argv[0], &method_object_type))
        return VALUE_FALSE;
    const struct method *left = unwrap(self)->method;
    const struct method *right = unwrap(argv[0])->method;
    if (unwrap(self)->receiver != unwrap(argv[0])->receiver || left->kind != right->kind ||
        home_of(left) != home_of(right))
        return VALUE_FALSE;
    if (left->kind == METHOD_MISSING)
        return boolean(left->name == right->name);
    return boolean(method_has_same_body(left, right));
}

static value method_hash(value self, int argc, const value *argv)
{
    const struct method *method = unwrap(self)->method;
    value receiver = unwrap(self)->receiver;
    uint64_t body =
        method->kind == METHOD_PROC ? object_identity_hash(method->body.proc) : keyed_hash_word(method->body.identity);
    return hash_code_to_integer(keyed_hash_combine(body, is_undefined(receiver) ? 0 : object_identity_hash(receiver)));
}

/* "Class(Owner)#" or "object." */
static value describe_place(const struct method_object *object)
{
    value owner = (value)object->method->owner;
    if (is_undefined(object->receiver))
        return message_format("%I#", owner);
    if (is_singleton_class(owner)) {
        value attached = module_of(owner)->attached;
        if (attached == object->receiver)
            return message_format("%I.", attached);
        return message_format("%I(%I).", object->receiver, attached);
    }
    value klass = is_module(object->receiver) ? object->klass : class_of(object->receiver);
    if (klass == owner)
        return message_format("%I#", klass);
    return message_format("%I(%I)#", klass, owner);
}

static value method_inspect(value self, int argc, const value *argv)
{
    struct method_object *object = unwrap(self);
    value text = message_format("#<%T: %V%V", self, describe_place(object), object->name);
    if (object->name != object->method->original_name)
        string_append(text, message_format("(%V)", object->method->original_name));
    string_append(text, parameters_signature(parameters_of_method(object->method)));
    value location = method_source_location(object->method);
    if (!is_nil(location))
        string_append(text, message_format(" %V:%V", array_at(location, 0), array_at(location, 1)));
    string_append_text(text, ">");
    return text;
}

static value method_dup(value self, int argc, const value *argv)
{
    struct method_object *object = unwrap(self);
    return copy_finish_dup(rewrap(object, object->receiver, object->klass), self);
}

static value method_clone(value self, int argc, const value *argv)
{
    struct method_object *object = unwrap(self);
    return copy_finish_clone(rewrap(object, object->receiver, object->klass), self, VALUE_NIL);
}

static const struct builtin shared_methods[] = {
    {"name", method_name, 0, 0, BUILTIN_LEAF},
    {"original_name", method_original_name, 0, 0, BUILTIN_LEAF},
    {"owner", method_owner, 0, 0, BUILTIN_LEAF},
    {"arity", method_arity, 0, 0, BUILTIN_LEAF},
    {"parameters", method_parameters, 0, 0, 0},
    {"source_location", method_get_source_location, 0, 0, 0},
    {"super_method", method_super_method, 0, 0, 0},
    {"==", method_equal, 1, 1, BUILTIN_LEAF},
    {"eql?", method_equal, 1, 1, BUILTIN_LEAF},
    {"hash", method_hash, 0, 0, 0},
    {"inspect", method_inspect, 0, 0, 0},
    {"to_s", method_inspect, 0, 0, 0},
    {"dup", method_dup, 0, 0, 0},
    {"clone", method_clone, 0, 0, 0},
    {0},
};

static const struct builtin bound_methods[] = {
    {"call", method_call, 0, ANY_COUNT, 0},
    {"[]", method_call, 0, ANY_COUNT, 0},
    {"===", method_call, 0, ANY_COUNT, 0},
    {"to_proc", method_to_proc, 0, 0, 0},
    {"receiver", method_receiver, 0, 0, BUILTIN_LEAF},
    {"unbind", method_unbind, 0, 0, 0},
    {0},
};

static const struct builtin unbound_methods[] = {
    {"bind", method_bind, 1, 1, 0},
    {"bind_call", method_bind_call, 1, ANY_COUNT, 0},
    {0},
};

static const struct builtin object_methods[] = {
    {"method", object_method, 1, 1, 0},
    {"public_method", object_public_method, 1, 1, 0},
    {"singleton_method", object_singleton_method, 1, 1, 0},
    {0},
};

static const struct builtin module_methods[] = {
    {"instance_method", module_instance_method, 1, 1, 0},
    {"public_instance_method", module_public_instance_method, 1, 1, 0},
    {0},
};

static value define_wrapper_class(const char *name, const struct builtin *methods)
{
    value klass = class_define(class_object, name, class_object);
    class_set_allocator(klass, NULL);
    method_undefine(singleton_class_of(klass), SYM("new"));
    define_methods(klass, shared_methods);
    define_methods(klass, methods);
    return klass;
}

void kernel_define_method_object(void)
{
    class_method = define_wrapper_class("Method", bound_methods);
    class_unbound_method = define_wrapper_class("UnboundMethod", unbound_methods);
    define_methods(module_kernel, object_methods);
    define_methods(class_module, module_methods);
}
