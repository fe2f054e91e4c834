/* Fibers. There is never a fiber scheduler. */
#include "vm/capi/internal.h"
#include "vm/thread/state.h"

static value fiber_new(block_function function, value data, value storage)
{
    value options = hash_from_pairs(2, (value[]){SYM("storage"), storage});
    value fiber = object_allocate(class_fiber);
    capi_call_builtin(fiber, SYM("initialize"), (struct arguments){1, &options, true, capi_proc_new(function, data)});
    return fiber;
}

CAPI value rb_fiber_new(block_function function, value data)
{
    return fiber_new(function, data, VALUE_TRUE);
}

CAPI value rb_fiber_new_storage(block_function function, value data, value storage)
{
    return fiber_new(function, data, is_undefined(storage) ? VALUE_TRUE : storage);
}

CAPI value rb_fiber_current(void)
{
    return fiber_current();
}

CAPI value rb_fiber_alive_p(value fiber)
{
    return BUILTIN(fiber, "alive?");
}

CAPI value rb_obj_is_fiber(value object)
{
    return boolean(is_native(object, &fiber_type));
}

CAPI value rb_fiber_resume_kw(value fiber, int argc, const value *argv, int mode)
{
    return capi_call_builtin(fiber, SYM("resume"), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_fiber_resume(value fiber, int argc, const value *argv)
{
    return rb_fiber_resume_kw(fiber, argc, argv, NO_KEYWORDS);
}

CAPI value rb_fiber_transfer_kw(value fiber, int argc, const value *argv, int mode)
{
    return capi_call_builtin(fiber, SYM("transfer"), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_fiber_transfer(value fiber, int argc, const value *argv)
{
    return rb_fiber_transfer_kw(fiber, argc, argv, NO_KEYWORDS);
}

CAPI value rb_fiber_yield_kw(int argc, const value *argv, int mode)
{
    return capi_call_builtin(class_fiber, SYM("yield"), capi_arguments(argc, argv, mode, NO_BLOCK));
}

CAPI value rb_fiber_yield(int argc, const value *argv)
{
    return rb_fiber_yield_kw(argc, argv, NO_KEYWORDS);
}

CAPI value rb_fiber_raise(value fiber, int argc, const value *argv)
{
    bool has_keywords = argc > 0 && keywords_given() && is_hash(argv[argc - 1]);
    return capi_call_builtin(fiber, SYM("raise"), (struct arguments){argc, argv, has_keywords, NO_BLOCK});
}

CAPI value rb_fiber_scheduler_get(void)
{
    return VALUE_NIL;
}

CAPI value rb_fiber_scheduler_set(value scheduler)
{
    return BUILTIN(class_fiber, "set_scheduler", scheduler);
}

CAPI value rb_fiber_scheduler_current(void)
{
    return VALUE_NIL;
}

CAPI value rb_fiber_scheduler_current_for_thread(value thread)
{
    return VALUE_NIL;
}

CAPI value rb_fiber_scheduler_make_timeout(const struct timeval *timeout)
{
    return timeout ? float_new((double)timeout->tv_sec + (double)timeout->tv_usec / 1e6) : VALUE_NIL;
}
