/* What a call instruction does when its inline cache cannot answer, or its arguments are not plain. */
#include "vm/interp/assumption.h"
#include "vm/interp/internal.h"

bool method_is_callable_from(const struct method *method, value self)
{
    if (method->visibility != VISIBILITY_PROTECTED)
        return method->visibility == VISIBILITY_PUBLIC;
    const struct module *owner = method->owner;
    return is_kind_of(self, module_has(owner, MODULE_REFINEMENT) ? owner->attached : (value)owner);
}

static int8_t attribute_place(const struct method *method, value receiver)
{
    bool is_attribute = method->kind == METHOD_FIELD_READER || method->kind == METHOD_FIELD_WRITER;
    if (!is_attribute || !is_heap(receiver) || !has_object_prefix(receiver))
        return PLACE_UNKNOWN;
    int32_t place = field_place(shape_of(receiver), method->body.field);
    return (int8_t)(place > PLACE_UNKNOWN && place <= INT8_MAX ? place : PLACE_UNKNOWN);
}

static void remember(struct call_cache *cache, value name, value receiver, struct method *method)
{
    /* The first entry stays, so that a site with many classes settles rather than writing both each time. */
    size_t entry = cache->shapes[0] == NO_SHAPE ? 0 : 1;
    cache->shapes[entry] = shape_of(receiver);
    cache->methods[entry] = method;
    cache->places[entry] = attribute_place(method, receiver);
    cache_watch(&cache->watched, &symbol_entry_of(name)->method_watchers);
}

struct method *dispatch_lookup(struct frame *frame, struct call_cache *cache, value receiver,
                               enum missing_reason *reason)
{
    const struct site *site = site_of(frame, cache);
    struct method *method =
        method_find_in_scope(frame->environment.code->scope, dispatch_class_of(receiver), site->name);
    if (!method) {
        *reason = site->flags & CALL_VARIABLE ? MISSING_VARIABLE : MISSING_METHOD;
        return NULL;
    }
    if (method->visibility == VISIBILITY_PUBLIC || (site->flags & (CALL_SELF | CALL_VARIABLE))) {
        remember(cache, site->name, receiver, method);
        return method;
    }
    *reason = method->visibility == VISIBILITY_PRIVATE ? MISSING_PRIVATE : MISSING_PROTECTED;
    return method_is_callable_from(method, frame->environment.locals[0]) ? method : NULL;
}

value dispatch_call(struct frame *frame, struct call_cache *cache, struct method *method, value *base, int count,
                    value block)
{
    const struct site *site = site_of(frame, cache);
    struct call call = call_begin(site, base, count, block);
    enum missing_reason reason = MISSING_METHOD;
    if (!method)
        method = dispatch_lookup(frame, cache, base[0], &reason);
    return method ? invoke_method(&call, method) : invoke_missing(&call, site->name, reason);
}

struct method *dispatch_find_super(struct frame *frame, const struct call_cache *cache)
{
    const struct method *own = environment_method(&frame->environment);
    value self = frame->environment.locals[0];
    if (!own)
        error_raise(error_runtime, "super called outside of method");
    if (own->kind == METHOD_PROC && (site_of(frame, cache)->flags & CALL_IMPLICIT_SUPER))
        error_raise(error_runtime, "implicit argument passing of super from method defined by define_method() is not "
                                   "supported. Specify all arguments explicitly.");
    if (frame->environment.outer && is_class((value)own->position->host) &&
        !is_kind_of(self, (value)own->position->host))
        error_raise(error_type, "self has wrong type to call super in this context: %T (expected %V)", self,
                    own->position->host);
    return method_find_super(own, dispatch_class_of(self));
}

value dispatch_super(struct frame *frame, const struct call_cache *cache, value *base, int count, value block)
{
    struct call call = call_begin(site_of(frame, cache), base, count, block);
    return invoke_missing(&call, environment_method(&frame->environment)->original_name, MISSING_SUPER);
}

value dispatch_yield(struct frame *frame, const struct call_cache *cache, value *base, int count, value block)
{
    base[0] = VALUE_NIL;
    struct call call = call_begin(site_of(frame, cache), base, count, NO_BLOCK);
    return invoke_block(&call, block, VALUE_UNDEFINED);
}

value dispatch_to_string(struct frame *frame, value object)
{
    if ((is_fixnum(object) || is_symbol(object)) && assumption_holds(ASSUME_TO_STRING))
        return object;
    struct method *method =
        method_find_in_scope(frame->environment.code->scope, dispatch_class_of(object), SYM("to_s"));
    value string = method ? call_resolved(method, object, ARGUMENTS()) : CALL(object, "to_s");
    return is_string(string) ? string : value_default_to_s(object);
}
