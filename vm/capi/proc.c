/* Procs, Methods and Bindings. */
#include "vm/capi/internal.h"
#include "vm/core/kernel/kernel.h"

CAPI value rb_obj_is_proc(value object)
{
    return boolean(is_proc(object));
}

static value require_proc(value proc)
{
    if (UNLIKELY(!is_proc(proc)))
        error_raise(error_type, "wrong argument type %K (expected Proc)", proc);
    return proc;
}

CAPI value rb_proc_call_with_block_kw(value proc, int argc, const value *argv, value block, int mode)
{
    return block_call(require_proc(proc), capi_arguments(argc, argv, mode, block));
}

CAPI value rb_proc_call_with_block(value proc, int argc, const value *argv, value block)
{
    return rb_proc_call_with_block_kw(proc, argc, argv, block, NO_KEYWORDS);
}

CAPI value rb_proc_call_kw(value proc, value arguments, int mode)
{
    return rb_proc_call_with_block_kw(proc, (int)array_length(arguments), array_items(arguments), NO_BLOCK, mode);
}

CAPI value rb_proc_call(value proc, value arguments)
{
    return rb_proc_call_kw(proc, arguments, NO_KEYWORDS);
}

CAPI int rb_proc_arity(value proc)
{
    return block_arity(require_proc(proc));
}

CAPI value rb_proc_lambda_p(value proc)
{
    return boolean(header_of(require_proc(proc))->flags & PROC_LAMBDA);
}

CAPI value rb_obj_is_method(value object)
{
    return boolean(is_native(object, &method_object_type));
}

CAPI value rb_method_call_with_block_kw(int argc, const value *argv, value method, value block, int mode)
{
    const struct method_object *object = native_get(method, &method_object_type);
    if (is_undefined(object->receiver))
        error_raise(error_type, "can't call unbound method; bind first");
    return call_resolved(object->method, object->receiver, capi_arguments(argc, argv, mode, block));
}

CAPI value rb_method_call_with_block(int argc, const value *argv, value method, value block)
{
    return rb_method_call_with_block_kw(argc, argv, method, block, NO_KEYWORDS);
}

CAPI value rb_method_call_kw(int argc, const value *argv, value method, int mode)
{
    return rb_method_call_with_block_kw(argc, argv, method, current_block(), mode);
}

CAPI value rb_method_call(int argc, const value *argv, value method)
{
    return rb_method_call_kw(argc, argv, method, NO_KEYWORDS);
}

CAPI value rb_binding_new(void)
{
    frames_settle();
    struct frame *frame = frame_find_caller();
    value path;
    int line;
    if (!frame || !frame_caller_location(&path, &line))
        return binding_new_at(eval_top_environment(), string_from_text("main"), 0);
    return binding_new_at(frame_escape(frame), path, line);
}
