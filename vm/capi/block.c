/* Yielding, and blocks that an extension writes in C. */
#include "vm/capi/internal.h"
#include "vm/interp/execution.h"
#include "vm/interp/foreign_support.h"

/* The body of such a block, and the C method that it was made in. */
struct c_block {
    struct native native;
    block_function function;
    value data; /* Often a pointer in disguise, so it is only possibly a value. */
    value self;
    value outer_block;
    struct method *method;
};

static void trace(void *native, struct gc_visitor *visitor)
{
    struct c_block *block = native;
    gc_visit_conservatively(visitor, &block->data, &block->data + 1);
    gc_visit(visitor, &block->self);
    gc_visit(visitor, &block->outer_block);
    gc_visit(visitor, &block->method);
}

static const struct native_type c_block_type = {.name = "block", .trace = trace};

/* Its frame looks like the method's, with the block itself in the register after self. */
static value run_c_block(value data, struct arguments arguments)
{
    const struct c_block *block = (struct c_block *)data;
    value given = block_to_proc(arguments.block);
    struct frame *frame = frame_push(frame_top(current_frame), 2, block->outer_block);
    frame->environment.locals[0] = block->self;
    frame->environment.locals[1] = data;
    frame->environment.method = block->method;
    frame->environment.header.extra = arguments.keywords ? FRAME_KEYWORDS : 0;
    value result = block->function(arguments.count ? arguments.values[0] : VALUE_NIL, block->data, arguments.count,
                                   arguments.values, given);
    current_frame = frame + 1;
    return result;
}

static struct c_block *c_block_new(block_function function, value data)
{
    value outer_block = current_frame->environment.code ? NO_BLOCK : current_block();
    outer_block = block_is_literal(outer_block) ? block_to_proc(outer_block) : outer_block;
    struct c_block *block = native_new(VALUE_NIL, &c_block_type, sizeof *block);
    block->function = function;
    block->data = data;
    block->self = current_frame->environment.locals[0];
    block->outer_block = outer_block;
    block->method = current_frame->environment.code ? NULL : current_frame->environment.method;
    return block;
}

value capi_proc_new(block_function function, value data)
{
    return proc_new_native(run_c_block, (value)c_block_new(function, data), 0, ANY_COUNT);
}

CAPI value rb_proc_new(block_function function, value data)
{
    return capi_proc_new(function, data);
}

struct iteration {
    value receiver;
    value name;
    struct arguments arguments;
};

static value iterate(void *data)
{
    const struct iteration *iteration = data;
    return call_method(iteration->receiver, iteration->name, iteration->arguments);
}

CAPI value rb_block_call_kw(value receiver, ID name, int argc, const value *argv, block_function function, value data,
                            int mode)
{
    if (!function)
        return call_method(receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, current_block()));
    value block = (value)c_block_new(function, data);
    value proc = proc_new_native(run_c_block, block, 0, ANY_COUNT);
    /* rb_iter_break throws the block. */
    return error_catch(block, iterate,
                       &(struct iteration){receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, proc)});
}

CAPI value rb_block_call(value receiver, ID name, int argc, const value *argv, block_function function, value data)
{
    return rb_block_call_kw(receiver, name, argc, argv, function, data, NO_KEYWORDS);
}

_Thread_local value capi_passed_block;

struct passing {
    value (*body)(value data);
    value data;
};

static value run_passing(void *data)
{
    const struct passing *passing = data;
    return passing->body(passing->data);
}

static value stop_passing(void *data)
{
    return capi_take_passed_block();
}

static value iterate_passing(void *data)
{
    return error_ensure(run_passing, stop_passing, data);
}

/* The block goes to the first method that `body` calls. */
CAPI value rb_iterate(value (*body)(value), value body_data, block_function function, value data)
{
    value block = (value)c_block_new(function, data);
    volatile value proc = function ? proc_new_native(run_c_block, block, 0, ANY_COUNT) : current_block();
    capi_passed_block = proc;
    return error_catch(block, iterate_passing, &(struct passing){body, body_data});
}

CAPI value rb_each(value receiver)
{
    value block = capi_passed_block ? capi_take_passed_block() : current_block();
    return call_method(receiver, SYM("each"), (struct arguments){.block = block});
}

CAPI _Noreturn void rb_iter_break_value(value result)
{
    value block = current_frame->environment.header.shape == 2 ? current_frame->environment.locals[1] : VALUE_NIL;
    if (!is_native(block, &c_block_type))
        unwind_break_from_caller(result);
    if (!error_is_caught(block))
        error_raise_local_jump("break from proc-closure", SYM("break"), result);
    error_throw(block, result);
}

CAPI _Noreturn void rb_iter_break(void)
{
    rb_iter_break_value(VALUE_NIL);
}

/* The running method's own block */

CAPI int rb_block_given_p(void)
{
    return block_given();
}

CAPI void rb_need_block(void)
{
    if (!block_given())
        error_raise_local_jump("no block given", SYM("noreason"), VALUE_NIL);
}

CAPI value rb_block_proc(void)
{
    if (!block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    return block_to_proc(current_block());
}

CAPI value rb_block_lambda(void)
{
    bool is_literal = block_is_literal(current_block());
    value proc = rb_block_proc();
    if (is_literal) {
        proc = proc_copy(proc, class_proc);
        header_of(proc)->flags |= PROC_LAMBDA;
    }
    return proc;
}

CAPI value rb_yield(value argument)
{
    return yield_values(!is_undefined(argument), &argument);
}

CAPI value rb_yield_values2(int argc, const value *argv)
{
    return yield_values(argc, argv);
}

CAPI value rb_yield_values(int argc, ...)
{
    value argv[argc > 0 ? argc : 1];
    va_list arguments;
    va_start(arguments, argc);
    for (int i = 0; i < argc; i++)
        argv[i] = va_arg(arguments, value);
    va_end(arguments);
    return yield_values(argc, argv);
}

CAPI value rb_yield_values_kw(int argc, const value *argv, int mode)
{
    return block_call(current_block(), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_yield_splat_kw(value arguments, int mode)
{
    value array = try_convert_to_array(arguments);
    if (is_nil(array))
        error_raise(error_argument, "not an array");
    return rb_yield_values_kw((int)array_length(array), array_items(array), mode);
}

CAPI value rb_yield_splat(value arguments)
{
    return rb_yield_splat_kw(arguments, NO_KEYWORDS);
}

CAPI value rb_yield_block(value first, value data, int argc, const value *argv, value block)
{
    return block_call(current_block(), capi_arguments(argc, argv, PASS_CALLED_KEYWORDS, block));
}
