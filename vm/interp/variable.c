/* Filling the caches of instance variables, class variables, globals and constants, and `defined?`. */
#include "vm/base/statistics.h"
#include "vm/data/core_classes.h"
#include "vm/data/lookup.h"
#include "vm/data/shape.h"
#include "vm/interp/call.h"
#include "vm/interp/global.h"
#include "vm/interp/internal.h"
#include "vm/interp/interpreter.h"

static bool caches_class_variables = true;

void variable_set_class_variable_caching(bool enabled)
{
    caches_class_variables = enabled;
}

int32_t field_place(uint32_t shape, value name)
{
    int32_t index = shape_find_field(shape, name);
    int32_t inline_capacity = (int32_t)shapes[shape].inline_capacity;
    if (index == FIELD_ABSENT)
        return PLACE_ABSENT;
    return index < inline_capacity ? index : ~(index - inline_capacity);
}

static void remember_field(struct field_cache *cache, value self, uint32_t shape, value name)
{
    if (!is_heap(self) || !has_object_prefix(self) || !shape_settles_field(shape_of(self), name))
        return;
    cache->shape = shape;
    cache->next_shape = shape_of(self);
    cache->place = field_place(shape_of(self), name);
}

value variable_get_field(struct frame *frame, struct field_cache *cache)
{
    value self = frame->environment.locals[0];
    value name = site_of(frame, cache)->name;
    remember_field(cache, self, shape_of(self), name);
    return field_get(self, name);
}

bool variable_has_field(struct frame *frame, struct field_cache *cache)
{
    value self = frame->environment.locals[0];
    value name = site_of(frame, cache)->name;
    remember_field(cache, self, shape_of(self), name);
    return !is_undefined(field_find(self, name));
}

void variable_set_field(struct frame *frame, struct field_cache *cache, value content)
{
    value self = frame->environment.locals[0];
    value name = site_of(frame, cache)->name;
    uint32_t shape = shape_of(self);
    field_set(self, name, content);
    remember_field(cache, self, shape, name);
}

/* Singleton class bodies do not own class variables. */
static const struct scope *class_variable_scope(const struct frame *frame)
{
    const struct scope *scope = frame->environment.code->scope;
    while (scope->parent && module_has(scope->module, MODULE_SINGLETON))
        scope = scope->parent;
    return scope;
}

static struct module *class_variable_base(const struct frame *frame)
{
    const struct scope *scope = class_variable_scope(frame);
    if (!scope->parent)
        error_raise(error_runtime, "class variable access from toplevel");
    return scope->module;
}

static struct class_variable *find_class_variable(const struct frame *frame, struct variable_cache *cache)
{
    struct class_variable *variable = class_variable_find(class_variable_base(frame), site_of(frame, cache)->name);
    vm_statistics->counters.cvar_cache_misses++;
    if (variable && caches_class_variables) {
        cache->class_variable = variable;
        cache->guard = class_variable_state;
    }
    return variable;
}

value variable_get_class_variable(struct frame *frame, struct variable_cache *cache)
{
    const struct class_variable *variable = find_class_variable(frame, cache);
    if (variable)
        return variable->content;
    const struct site *site = site_of(frame, cache);
    return site->flags & SITE_NIL_IF_UNDEFINED ? VALUE_NIL
                                               : class_variable_get((value)class_variable_base(frame), site->name);
}

void variable_set_class_variable(struct frame *frame, struct variable_cache *cache, value content)
{
    struct class_variable *variable = find_class_variable(frame, cache);
    if (variable && !is_frozen((value)variable->owner))
        STORE(variable->owner, variable->content, content);
    else
        class_variable_set((value)class_variable_base(frame), site_of(frame, cache)->name, content);
}

struct global *variable_find_global(struct frame *frame, struct variable_cache *cache)
{
    if (cache->guard != global_alias_state) {
        cache->global = global_find(site_of(frame, cache)->name);
        cache->guard = global_alias_state;
    }
    return cache->global;
}

static value use_constant(struct variable_cache *cache, const struct constant *constant, struct module *owner,
                          value name, uint64_t guard)
{
    value content = constant->content;
    vm_statistics->counters.constant_cache_misses++;
    if (!constant->is_deprecated && is_nil(constant->loader)) {
        cache->constant = content;
        cache->guard = guard;
        cache_watch(&cache->watched, &symbol_entry_of(name)->constant_watchers);
    }
    constant_warn_if_deprecated(constant, owner, name);
    return content;
}

/* The module whose ancestors are searched after those of a singleton class's body, or NULL. */
static struct module *attached_module(const struct module *module)
{
    return module_has(module, MODULE_SINGLETON) && is_module(module->attached) ? module_of(module->attached) : NULL;
}

value variable_get_constant(struct frame *frame, struct variable_cache *cache)
{
    const unsigned everywhere = CONSTANT_INHERITED | CONSTANT_TOP_LEVEL;
    const struct scope *innermost = frame->environment.code->scope;
    value name = site_of(frame, cache)->name;
    const struct constant *constant = NULL;
    struct module *owner = NULL;
    for (const struct scope *scope = innermost; scope->parent && !constant; scope = scope->parent) {
        constant = constant_resolve(owner = scope->module, name);
        if (!constant && scope->is_instance_eval)
            constant = constant_resolve(owner = module_of(class_of(scope->module->attached)), name);
    }
    struct module *attached = attached_module(innermost->module);
    if (!constant)
        constant = constant_search(innermost->module, name, attached ? CONSTANT_INHERITED : everywhere, &owner);
    if (!constant && attached)
        constant = constant_search(attached, name, everywhere, &owner);
    if (!constant && attached)
        constant = constant_search(innermost->module, name, everywhere, &owner);
    return constant ? use_constant(cache, constant, owner, name, 0)
                    : constant_missing((value)innermost->module, name, NULL);
}

void variable_check_namespace(value object)
{
    if (!is_module(object))
        error_raise(error_type, "%I is not a class/module", object);
}

value variable_get_constant_in(struct frame *frame, struct variable_cache *cache, value module)
{
    variable_check_namespace(module);
    value name = site_of(frame, cache)->name;
    struct module *owner;
    const struct constant *constant = constant_search(module_of(module), name, CONSTANT_INHERITED, &owner);
    if (!constant || constant->is_private)
        return constant_missing(module, name, constant ? owner : NULL);
    return use_constant(cache, constant, owner, name, module_of(module)->serial);
}

void variable_set_constant_in(value module, value name, value content)
{
    variable_check_namespace(module);
    constant_set(module, name, content);
}

static bool lexical_constant_is_defined(const struct scope *innermost, value name)
{
    const unsigned everywhere = CONSTANT_INHERITED | CONSTANT_TOP_LEVEL;
    for (const struct scope *scope = innermost; scope->parent; scope = scope->parent) {
        if (constant_is_defined((value)scope->module, name, CONSTANT_OWN))
            return true;
    }
    const struct module *attached = attached_module(innermost->module);
    return constant_is_defined((value)innermost->module, name, everywhere) ||
           (attached && constant_is_defined((value)attached, name, everywhere));
}

static bool method_is_defined(const struct frame *frame, value receiver, value name, bool has_receiver)
{
    const struct method *method =
        method_find_in_scope(frame->environment.code->scope, dispatch_class_of(receiver), name);
    if (method)
        return !has_receiver || method_is_callable_from(method, frame->environment.locals[0]);
    struct method *missing = method_find(dispatch_class_of(receiver), SYM("respond_to_missing?"));
    return missing && is_truthy(call_resolved(missing, receiver, ARGUMENTS(name, boolean(!has_receiver))));
}

bool variable_is_defined(struct frame *frame, enum defined_kind kind, value name, value subject)
{
    value self = frame->environment.locals[0];
    switch (kind) {
    case DEFINED_CLASS_VARIABLE:
        return class_variable_is_defined((value)class_variable_scope(frame)->module, name);
    case DEFINED_GLOBAL:
        return global_is_defined(name);
    case DEFINED_CONSTANT:
        return lexical_constant_is_defined(frame->environment.code->scope, name);
    case DEFINED_CONSTANT_IN:
        return is_module(subject) && constant_is_defined(subject, name, CONSTANT_INHERITED | CONSTANT_PUBLIC_ONLY);
    case DEFINED_METHOD:
        return method_is_defined(frame, subject, name, true);
    case DEFINED_SELF_METHOD:
        return method_is_defined(frame, self, name, false);
    case DEFINED_YIELD:
        return environment_block(&frame->environment) != NO_BLOCK;
    case DEFINED_SUPER:
        break;
    }
    const struct method *own = environment_method(&frame->environment);
    return own && method_find_super(own, dispatch_class_of(self));
}
