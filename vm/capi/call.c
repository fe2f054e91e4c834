/* Calling methods, and what a C method can ask of its own call. */
#include "vm/capi/internal.h"

struct arguments capi_arguments(int argc, const value *argv, enum keyword_mode mode, value block)
{
    bool has_keywords = argc > 0 && (mode == PASS_CALLED_KEYWORDS ? keywords_given() : mode != NO_KEYWORDS);
    if (has_keywords && !is_hash(argv[argc - 1])) {
        value all = array_from_values(argc, argv);
        array_store(all, argc - 1, convert_to_hash(argv[argc - 1]));
        argv = array_items(all);
    }
    return (struct arguments){argc, argv, has_keywords, is_nil(block) ? NO_BLOCK : block};
}

value capi_call_builtin(value receiver, value name, struct arguments arguments)
{
    struct method *method = method_find_builtin(dispatch_class_of(receiver), name);
    /* Kernel's functions serve a BasicObject too. */
    method = method ? method : method_find_builtin(module_of(class_object), name);
    return method ? call_resolved(method, receiver, arguments) : call_method(receiver, name, arguments);
}

CAPI value rb_funcallv(value receiver, ID name, int argc, const value *argv)
{
    return call_method(receiver, symbol_of_id(name), (struct arguments){argc, argv, false, capi_take_passed_block()});
}

CAPI value rb_funcall(value receiver, ID name, int argc, ...)
{
    value argv[argc > 0 ? argc : 1];
    va_list arguments;
    va_start(arguments, argc);
    for (int i = 0; i < argc; i++)
        argv[i] = va_arg(arguments, value);
    va_end(arguments);
    return rb_funcallv(receiver, name, argc > 0 ? argc : 0, argv);
}

CAPI value rb_funcallv_kw(value receiver, ID name, int argc, const value *argv, int mode)
{
    return call_method(receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_apply(value receiver, ID name, value arguments)
{
    return rb_funcallv(receiver, name, (int)array_length(arguments), array_items(arguments));
}

CAPI value rb_funcall_with_block_kw(value receiver, ID name, int argc, const value *argv, value block, int mode)
{
    return call_public(receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, block_from_object(block)));
}

CAPI value rb_funcall_with_block(value receiver, ID name, int argc, const value *argv, value block)
{
    return rb_funcall_with_block_kw(receiver, name, argc, argv, block, NO_KEYWORDS);
}

CAPI value rb_funcallv_public_kw(value receiver, ID name, int argc, const value *argv, int mode)
{
    return call_public(receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_funcallv_public(value receiver, ID name, int argc, const value *argv)
{
    return rb_funcallv_public_kw(receiver, name, argc, argv, NO_KEYWORDS);
}

CAPI value rb_funcall_passing_block_kw(value receiver, ID name, int argc, const value *argv, int mode)
{
    return call_public(receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, current_block()));
}

CAPI value rb_funcall_passing_block(value receiver, ID name, int argc, const value *argv)
{
    return rb_funcall_passing_block_kw(receiver, name, argc, argv, NO_KEYWORDS);
}

CAPI value rb_check_funcall_kw(value receiver, ID name, int argc, const value *argv, int mode)
{
    return call_if_responds(receiver, symbol_of_id(name), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_check_funcall(value receiver, ID name, int argc, const value *argv)
{
    return rb_check_funcall_kw(receiver, name, argc, argv, NO_KEYWORDS);
}

static const struct method *own_method(void)
{
    return environment_method(&current_frame->environment);
}

CAPI value rb_call_super_kw(int argc, const value *argv, int mode)
{
    if (!own_method())
        error_raise(error_runtime, "super called outside of method");
    return call_super(capi_arguments(argc, argv, mode, current_block()));
}

CAPI value rb_call_super(int argc, const value *argv)
{
    return rb_call_super_kw(argc, argv, NO_KEYWORDS);
}

CAPI int rb_keyword_given_p(void)
{
    return keywords_given();
}

CAPI value rb_current_receiver(void)
{
    return current_frame->environment.locals[0];
}

CAPI ID rb_frame_this_func(void)
{
    return own_method() ? id_of_symbol(own_method()->original_name) : 0;
}

CAPI ID rb_frame_callee(void)
{
    return own_method() ? id_of_symbol(own_method()->name) : 0;
}

CAPI int rb_frame_method_id_and_class(ID *name, value *owner)
{
    if (own_method() && name)
        *name = rb_frame_this_func();
    if (own_method() && owner)
        *owner = (value)own_method()->owner;
    return own_method() != NULL;
}
