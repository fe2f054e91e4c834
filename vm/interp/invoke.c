/* Invoking every kind of method and block. Instructions and C both come here, with the arguments already in a frame. */
#include "vm/data/core_classes.h"
#include "vm/interp/call.h"
#include "vm/interp/convert.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

static value *registers_of(const struct call *call)
{
    return call->frame->environment.locals;
}

static value finish(const struct call *call, value result)
{
    current_frame = call->frame + 1;
    return call->frame_flags & FRAME_CONSTRUCTOR ? registers_of(call)[0] : result;
}

/* Takes off the first argument, which may turn out to be the keywords. */
static value shift_argument(struct call *call)
{
    if (call->count == call->keyword_count)
        call_gather_keywords(call);
    value *registers = registers_of(call);
    value first = registers[1];
    call->count--;
    for (int i = 1; i <= call->count; i++)
        registers[i] = registers[i + 1];
    call->has_keyword_hash &= call->count > 0;
    return first;
}

static void check_count(struct call *call, struct method *method)
{
    call_gather_keywords(call);
    call->frame->environment.method = method;
    arguments_check_count(call->count, method->minimum_arguments, method->maximum_arguments);
}

static value invoke_native(struct call *call, struct method *method)
{
    check_count(call, method);
    call->frame->environment.header.extra = call->has_keyword_hash ? FRAME_KEYWORDS : 0;
    return finish(call, method->body.function(registers_of(call)[0], call->count, registers_of(call) + 1));
}

static value invoke_accessor(struct call *call, struct method *method)
{
    check_count(call, method);
    call->frame->environment.method = NULL;
    value self = registers_of(call)[0];
    if (method->kind == METHOD_FIELD_READER)
        return finish(call, field_get(self, method->body.field));
    struct struct_object *object = (struct struct_object *)self;
    if (method->kind != METHOD_FIELD_WRITER &&
        (!has_type(self, TYPE_STRUCT) || method->body.member >= struct_length(object)))
        error_raise(error_type, "%T has no member '%V'", self, method->original_name);
    if (method->kind == METHOD_MEMBER_READER)
        return finish(call, object->members[method->body.member]);

    value content = registers_of(call)[1];
    object_check_frozen(self);
    if (method->kind == METHOD_FIELD_WRITER)
        field_set_unchecked(self, method->body.field, content);
    else
        STORE(object, object->members[method->body.member], content);
    return finish(call, content);
}

static value invoke_code(struct call *call, struct code *code, struct environment *outer, struct method *method,
                         bool strict)
{
    call->frame->environment.outer = outer;
    call->frame->environment.method = method;
    call_bind(call, code, strict);
    return FRAME_IS_READY;
}

static const struct scope *caller_scope(const struct call *call)
{
    const struct frame *caller = call->frame + 1;
    return caller < frames_end && caller->environment.code ? caller->environment.code->scope : NULL;
}

static value invoke_send(struct call *call, struct method *send)
{
    call->frame->environment.method = send;
    if (call->count == 0)
        error_raise(error_argument, "no method name given");
    value name = convert_to_symbol(shift_argument(call));
    call->frame->environment.method = NULL;
    struct method *method = method_find_in_scope(caller_scope(call), dispatch_class_of(registers_of(call)[0]), name);
    return method ? invoke_method(call, method) : invoke_missing(call, name, MISSING_METHOD);
}

static value invoke_new(struct call *call, struct method *new)
{
    if (call->frame_flags & FRAME_CONSTRUCTOR)
        error_raise(error_type, "can't use Class#new as an initializer");
    call->frame->environment.method = new;
    value object = object_allocate(registers_of(call)[0]);
    call->frame->environment.method = NULL;
    registers_of(call)[0] = object;
    call->frame_flags |= FRAME_CONSTRUCTOR;
    struct method *initialize = method_find(dispatch_class_of(object), SYM("initialize"));
    return initialize ? invoke_method(call, initialize) : invoke_missing(call, SYM("initialize"), MISSING_METHOD);
}

static value invoke_symbol(struct call *call, value name)
{
    if (call->count == 0)
        error_raise(error_argument, "no receiver given");
    value receiver = shift_argument(call);
    registers_of(call)[0] = receiver;
    return invoke_public(call, name);
}

static value invoke_native_proc(struct call *call, const struct proc *proc)
{
    if (proc_symbol(proc) && !(call->frame_flags & FRAME_CONSTRUCTOR))
        return invoke_symbol(call, proc_symbol(proc));
    call_gather_keywords(call);
    stack_check();
    struct arguments arguments = {call->count, registers_of(call) + 1, call->has_keyword_hash,
                                  call->frame->environment.block};
    return finish(call, proc->function(proc->self, arguments));
}

value invoke_method(struct call *call, struct method *method)
{
    switch ((enum method_kind)method->kind) {
    case METHOD_BYTECODE:
        return invoke_code(call, method->body.code, NULL, method, true);
    case METHOD_NATIVE:
        return invoke_native(call, method);
    case METHOD_FIELD_READER:
    case METHOD_FIELD_WRITER:
    case METHOD_MEMBER_READER:
    case METHOD_MEMBER_WRITER:
        return invoke_accessor(call, method);
    case METHOD_PROC: {
        const struct proc *proc = proc_of(method->body.proc);
        if (!proc->code)
            return invoke_native_proc(call, proc);
        call->frame_flags |= FRAME_LAMBDA;
        return invoke_code(call, proc->code, proc->environment, method, true);
    }
    case METHOD_SEND:
        return invoke_send(call, method);
    case METHOD_PROC_CALL:
        return invoke_block(call, registers_of(call)[0], VALUE_UNDEFINED);
    case METHOD_NEW:
        return invoke_new(call, method);
    case METHOD_MISSING:
    case METHOD_VISIBILITY:
    case METHOD_UNDEFINED:
        break;
    }
    return invoke_missing(call, method->name, MISSING_METHOD);
}

value invoke_missing(struct call *call, value name, enum missing_reason reason)
{
    value *registers = registers_of(call);
    frame_resize(call->frame, (size_t)call->count + 2);
    memmove(registers + 2, registers + 1, (size_t)call->count * sizeof(value));
    registers[1] = name;
    call->count++;

    missing_set_reason(reason);
    struct method *handler = method_find(dispatch_class_of(registers[0]), SYM("method_missing"));
    if (handler && !(handler->builtin && (value)handler->owner == class_basic_object)) {
        /* An alias of `send` comes back here with no new frame. Volatile, so that each turn at least uses C stack. */
        stack_check();
        volatile value result = invoke_method(call, handler);
        return result;
    }
    call_gather_keywords(call);
    call_raise_missing(registers[0], call->count, registers + 1);
}

value invoke_public(struct call *call, value name)
{
    const struct frame *caller = frame_find_caller();
    struct method *method = method_find_in_scope(caller ? caller->environment.code->scope : NULL,
                                                 dispatch_class_of(registers_of(call)[0]), name);
    if (method && method->visibility == VISIBILITY_PUBLIC)
        return invoke_method(call, method);
    if (!method)
        return invoke_missing(call, name, MISSING_METHOD);
    return invoke_missing(call, name, method->visibility == VISIBILITY_PRIVATE ? MISSING_PRIVATE : MISSING_PROTECTED);
}

value invoke_block(struct call *call, value block, value self)
{
    if (is_fixnum(block)) {
        struct frame *owner = block_owner(block);
        registers_of(call)[0] = is_undefined(self) ? owner->environment.locals[0] : self;
        return invoke_code(call, owner->block_code, &owner->environment, NULL, false);
    }
    if (block == NO_BLOCK)
        error_raise_local_jump("no block given (yield)", SYM("noreason"), VALUE_NIL);
    if (is_symbol(block))
        return invoke_symbol(call, block);

    const struct proc *proc = proc_of(block);
    if (!proc->code)
        return invoke_native_proc(call, proc);
    bool is_lambda = proc->object.header.flags & PROC_LAMBDA;
    call->frame_flags |= is_lambda ? FRAME_LAMBDA : 0;
    registers_of(call)[0] = is_undefined(self) ? proc->self : self;
    return invoke_code(call, proc->code, proc->environment, NULL, is_lambda);
}

struct frame *frame_push_body(struct code *code, value self, struct environment *outer)
{
    struct call call = {.frame = frame_push(frame_top(current_frame), 1, NO_BLOCK)};
    registers_of(&call)[0] = self;
    invoke_code(&call, code, outer, NULL, true);
    return call.frame;
}
