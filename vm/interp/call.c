/* Calling Ruby from C. */
#include "vm/interp/call.h"

#include "vm/data/hash.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

static inline struct call begin(value receiver, struct arguments arguments)
{
    frames_settle();
    if (UNLIKELY((char *)__builtin_frame_address(0) < running.native_stack_limit))
        error_raise_stack_overflow();
    if (arguments.keywords && hash_size(arguments.values[arguments.count - 1]) == 0)
        arguments = (struct arguments){arguments.count - 1, arguments.values, false, arguments.block};
    value *base = frame_top(current_frame);
    struct frame *frame = frame_push(base, (size_t)arguments.count + 1, arguments.block);
    base[0] = receiver;
    for (int i = 0; i < arguments.count; i++)
        base[i + 1] = arguments.values[i];
    return (struct call){frame, arguments.count, .has_keyword_hash = arguments.keywords};
}

static inline value complete(value result)
{
    return result == FRAME_IS_READY ? interpreter_run(current_frame) : result;
}

/* nil is accepted for "no block", since that is what block_to_proc gives. */
static inline struct arguments with_handle(struct arguments arguments)
{
    arguments.block = is_nil(arguments.block) ? NO_BLOCK : arguments.block;
    return arguments;
}

value call_resolved(struct method *method, value receiver, struct arguments arguments)
{
    struct call call = begin(receiver, with_handle(arguments));
    return complete(invoke_method(&call, method));
}

value call_method(value receiver, value name, struct arguments arguments)
{
    struct method *method = method_find(dispatch_class_of(receiver), name);
    struct call call = begin(receiver, with_handle(arguments));
    return complete(method ? invoke_method(&call, method) : invoke_missing(&call, name, MISSING_METHOD));
}

value call_public(value receiver, value name, struct arguments arguments)
{
    struct call call = begin(receiver, with_handle(arguments));
    return complete(invoke_public(&call, name));
}

value call_super(struct arguments arguments)
{
    frames_settle();
    const struct method *own = environment_method(&current_frame->environment);
    value self = current_frame->environment.locals[0];
    struct method *method = method_find_super(own, dispatch_class_of(self));
    struct call call = begin(self, with_handle(arguments));
    return complete(method ? invoke_method(&call, method) : invoke_missing(&call, own->original_name, MISSING_SUPER));
}

value block_call(value block, struct arguments arguments)
{
    struct call call = begin(VALUE_NIL, with_handle(arguments));
    return complete(invoke_block(&call, is_nil(block) ? NO_BLOCK : block, VALUE_UNDEFINED));
}

static value block_exec(value block, value self, bool singleton, struct arguments arguments)
{
    struct call call = begin(VALUE_NIL, with_handle(arguments));
    value result = invoke_block(&call, is_nil(block) ? NO_BLOCK : block, self);
    if (result == FRAME_IS_READY && !call.frame->environment.method)
        frame_set_definee(call.frame, self, singleton);
    return complete(result);
}

value block_instance_exec(value block, value self, struct arguments arguments)
{
    return block_exec(block, self, true, arguments);
}

value block_module_exec(value block, value module, struct arguments arguments)
{
    return block_exec(block, module, false, arguments);
}

value yield_values(int argc, const value *argv)
{
    frames_settle();
    return block_call(environment_block(&current_frame->environment),
                      (struct arguments){.count = argc, .values = argv});
}

value yield_value(value argument)
{
    return yield_values(1, &argument);
}

value object_new(value klass, int argc, const value *argv)
{
    value object = object_allocate(klass);
    call_method(object, SYM("initialize"), (struct arguments){.count = argc, .values = argv});
    return object;
}

value call_finish_foreign(value result)
{
    thread_poll();
    return result;
}
