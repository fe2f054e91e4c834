/* What a call instruction does when its inline cache cannot answer, or its arguments are not plain. */
#include "vm/data/core_classes.h"
#include "vm/data/shape.h"
#include "vm/data/string.h"
#include "vm/interp/assumption.h"
#include "vm/interp/call.h"
#include "vm/interp/internal.h"
#include "vm/interp/interpreter.h"

bool method_is_callable_from(const struct method *method, value self)
{
    if (method->visibility != VISIBILITY_PROTECTED)
        return method->visibility == VISIBILITY_PUBLIC;
    const struct module *owner = method->owner;
    return is_kind_of(self, module_has(owner, MODULE_REFINEMENT) ? owner->attached : (value)owner);
}

enum intrinsic {
    INTRINSIC_NIL,
    INTRINSIC_NOT,
    INTRINSIC_CLASS,
    INTRINSIC_IDENTICAL,
    INTRINSIC_EQUAL,
    INTRINSIC_KIND_OF,
    INTRINSIC_HAS_INSTANCE,
    INTRINSIC_COUNT
};

/* The builtins that are so small and so common that a call does them in place, with no frame. */
static native_function intrinsics[INTRINSIC_COUNT];

void dispatch_find_intrinsics(void)
{
    const value names[INTRINSIC_COUNT] = {SYM("nil?"), SYM("!"),     SYM("class"), SYM("equal?"),
                                          SYM("=="),   SYM("is_a?"), SYM("===")};
    for (size_t i = 0; i < INTRINSIC_COUNT; i++) {
        value klass = i == INTRINSIC_HAS_INSTANCE ? class_module : class_object;
        const struct method *method = method_find_from(module_of(klass)->ancestors, names[i]);
        intrinsics[i] = method->kind == METHOD_NATIVE ? method->body.function : NULL;
    }
}

static enum call_action choose_for_native(const struct method *method, value receiver, uintptr_t *target)
{
    native_function function = method->body.function;
    if (function == intrinsics[INTRINSIC_NIL] || function == intrinsics[INTRINSIC_NOT]) {
        *target = function(receiver, 0, NULL);
        return ACTION_constant;
    }
    if (function == intrinsics[INTRINSIC_CLASS]) {
        *target = class_of(receiver);
        return ACTION_constant;
    }
    *target = (uintptr_t)function;
    if (function == intrinsics[INTRINSIC_IDENTICAL] || function == intrinsics[INTRINSIC_EQUAL])
        return ACTION_identical;
    if (function == intrinsics[INTRINSIC_KIND_OF])
        return ACTION_kind_of;
    return function == intrinsics[INTRINSIC_HAS_INSTANCE] ? ACTION_has_instance : ACTION_native;
}

static enum call_action choose_for_field(value receiver, value name, bool writes, uintptr_t *target)
{
    if (!is_heap(receiver) || !has_object_prefix(receiver) || !shape_settles_field(shape_of(receiver), name))
        return ACTION_general;
    int32_t place = field_place(shape_of(receiver), name);
    *target = place == PLACE_ABSENT ? VALUE_NIL : (uintptr_t)place;
    if (writes)
        return place == PLACE_ABSENT ? ACTION_general : ACTION_write_field;
    return place == PLACE_ABSENT ? ACTION_constant : ACTION_read_field;
}

/* A method that only answers a field or an immediate needs no frame. */
static enum call_action choose_for_code(struct code *code, value receiver, uintptr_t *target)
{
    const uint16_t *first = code->instructions;
    bool may_be_trivial = *first == OP_get_field || *first == OP_load_immediate;
    const uint16_t *second = may_be_trivial ? first + instruction_length(*first) : NULL;
    if (second && *second == OP_leave && second[1] == second[-1]) {
        if (*first == OP_load_immediate) {
            memcpy(target, first + 1, sizeof *target);
            return ACTION_constant;
        }
        const struct field_cache *field = (struct field_cache *)(cache_arena + operand_word(first + 1));
        enum call_action action = choose_for_field(receiver, code->sites[field->site].name, false, target);
        if (action != ACTION_general)
            return action;
    }
    *target = (uintptr_t)code;
    return ACTION_code;
}

static enum call_action choose_for_attribute(const struct method *method, value receiver, uintptr_t *target)
{
    if (method->kind == METHOD_MEMBER_READER || method->kind == METHOD_MEMBER_WRITER) {
        *target = method->body.member;
        bool has_member = has_type(receiver, TYPE_STRUCT) && *target < struct_length((struct struct_object *)receiver);
        if (!has_member)
            return ACTION_general;
        return method->kind == METHOD_MEMBER_READER ? ACTION_read_member : ACTION_write_member;
    }
    return choose_for_field(receiver, method->body.field, method->kind == METHOD_FIELD_WRITER, target);
}

static enum call_action choose_action(const struct method *method, value receiver, int count, uintptr_t *target)
{
    if (method->kind == METHOD_BYTECODE) {
        *target = (uintptr_t)method->body.code;
        if (method->body.code->simple_arity == count)
            return choose_for_code(method->body.code, receiver, target);
        return call_can_pad(method->body.code, count) ? ACTION_padded_code : ACTION_general;
    }
    if (method->kind == METHOD_PROC) {
        const struct code *code = proc_of(method->body.proc)->code;
        return code && code->simple_arity == count ? ACTION_proc_method : ACTION_general;
    }
    if (count < method->minimum_arguments || (unsigned)count > (unsigned)method->maximum_arguments)
        return ACTION_general;
    switch (method->kind) {
    case METHOD_NATIVE:
        return choose_for_native(method, receiver, target);
    case METHOD_FIELD_READER:
    case METHOD_FIELD_WRITER:
    case METHOD_MEMBER_READER:
    case METHOD_MEMBER_WRITER:
        return choose_for_attribute(method, receiver, target);
    case METHOD_PROC_CALL:
        return ACTION_call_proc;
    case METHOD_NEW:
        return ACTION_new;
    default:
        return ACTION_general;
    }
}

static enum call_action remember(struct call_cache *cache, struct call_entry *entry, value name, value receiver,
                                 struct method *method, int count)
{
    *entry = (struct call_entry){shape_of(receiver), gc_compress(method), 0};
    cache_watch(&cache->watched, &symbol_entry_of(name)->method_watchers);
    return cache->is_plain ? choose_action(method, receiver, count, &entry->target) : ACTION_general;
}

struct method *method_find_for_site(const struct scope *scope, struct module *klass, const struct site *site)
{
    return site->flags & CALL_BUILTIN ? method_find_builtin(klass, site->name)
                                      : method_find_in_scope(scope, klass, site->name);
}

static struct method *find_method(const struct frame *frame, const struct site *site, value receiver)
{
    return method_find_for_site(frame->environment.code->scope, dispatch_class_of(receiver), site);
}

static bool is_always_callable(const struct method *method, const struct site *site)
{
    return method->visibility == VISIBILITY_PUBLIC || (site->flags & (CALL_SELF | CALL_VARIABLE));
}

bool dispatch_fill(struct frame *frame, struct call_cache *cache, value *base, int count)
{
    const struct site *site = site_of(frame, cache);
    /* A lookup may allocate, and an operator's arguments are above the frame. */
    frame_push(base, (size_t)count + 1, NO_BLOCK);
    struct method *method = find_method(frame, site, base[0]);
    current_frame = frame;
    if (!method || !is_always_callable(method, site))
        return false;
    size_t index = cache->entries[0].shape != NO_SHAPE;
    struct call_entry *entry = &cache->entries[index];
    if (entry->shape == NO_SHAPE && !cache->is_shared) {
        cache->actions[index] = remember(cache, entry, site->name, base[0], method, count);
        return true;
    }
    cache_share(cache);
    if (!cache->entries[0].method)
        cache->entries[0].method = cache_new_shared_key();
    if (shared_call_for(cache, shape_of(base[0]))->key)
        cache_note_eviction(&shared_calls_size, MOST_SHARED_CALLS);
    struct shared_call *shared = shared_call_for(cache, shape_of(base[0]));
    shared->key = cache->entries[0].method;
    shared->action = remember(cache, &shared->entry, site->name, base[0], method, count);
    return true;
}

value dispatch_call(struct frame *frame, const struct call_cache *cache, struct method *method, value *base, int count,
                    value block)
{
    const struct site *site = site_of(frame, cache);
    struct call call = call_begin(site, base, count, block);
    if (LIKELY(method))
        return invoke_method(&call, method);
    method = find_method(frame, site, base[0]);
    if (!method)
        return invoke_missing(&call, site->name, site->flags & CALL_VARIABLE ? MISSING_VARIABLE : MISSING_METHOD);
    if (method_is_callable_from(method, frame->environment.locals[0]))
        return invoke_method(&call, method);
    return invoke_missing(&call, site->name,
                          method->visibility == VISIBILITY_PRIVATE ? MISSING_PRIVATE : MISSING_PROTECTED);
}

struct method *dispatch_find_super(struct frame *frame, struct call_cache *cache, int count)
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
    struct method *method = method_find_super(own, dispatch_class_of(self));
    /* A block that define_method uses may have many names, and a cache can watch only one. */
    if (method && own->kind == METHOD_BYTECODE) {
        struct site *site = &frame->environment.code->sites[cache->watched.site];
        if (site->name != own->original_name)
            site->name = own->original_name;
        cache->actions[0] = remember(cache, cache->entries, own->original_name, self, method, count);
        cache->entries[1].method = gc_compress(own);
    }
    return method;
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
