/* Making and raising the VM's own exceptions. */
#include "vm/data/core_classes.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"
#include "vm/interp/raise_hook.h"

/* Made in advance, since there will be no memory to make it with. */
static value no_memory_error;
static void (*raise_hook)(value exception);

void error_set_raise_hook(void (*hook)(value exception))
{
    raise_hook = hook;
}

void errors_initialize(void)
{
    gc_add_root(&no_memory_error);
    no_memory_error = object_freeze(error_new(error_no_memory, string_from_text("failed to allocate memory")));
}

value error_new(value klass, value message)
{
    value exception = object_allocate_plain(klass);
    field_set(exception, SYM("message"), message);
    return exception;
}

/* Kernel#raise is not part of the backtrace that it makes. */
static const struct frame *raising_frame(void)
{
    frames_settle();
    const struct method *method = current_frame->environment.code ? NULL : current_frame->environment.method;
    bool is_raise = method && (method->original_name == SYM("raise") || method->original_name == SYM("fail"));
    return is_raise ? current_frame + 1 : current_frame;
}

static void set_cause(value exception)
{
    value cause = error_current();
    for (value earlier = cause; !is_nil(earlier); earlier = field_get(earlier, SYM("cause"))) {
        if (earlier == exception)
            return;
    }
    field_set(exception, SYM("cause"), cause);
}

_Noreturn void error_raise_exception(value exception)
{
    if (!is_frozen(exception)) {
        if (is_nil(field_get(exception, SYM("captured"))) && is_nil(field_get(exception, SYM("backtrace"))))
            field_set(exception, SYM("captured"), backtrace_capture_frames(raising_frame(), frames_end));
        if (is_undefined(field_find(exception, SYM("cause"))))
            set_cause(exception);
    }
    if (UNLIKELY(raise_hook))
        raise_hook(exception);
    error_rethrow(exception);
}

_Noreturn void error_raise(value klass, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    error_raise_exception(error_new(klass, message));
}

_Noreturn void error_raise_name(value klass, value receiver, value name, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    value exception = error_new(klass, message);
    field_set(exception, SYM("name"), name);
    if (!is_undefined(receiver))
        field_set(exception, SYM("receiver"), receiver);
    error_raise_exception(exception);
}

_Noreturn void error_raise_arity(int given, int minimum, int maximum)
{
    value range = message_format(maximum == minimum ? "" : maximum == ANY_COUNT ? "+" : "..%d", maximum);
    error_raise(error_argument, "wrong number of arguments (given %d, expected %d%V)", given, minimum, range);
}

_Noreturn void error_raise_local_jump(const char *message, value reason, value result)
{
    value exception = error_new(error_local_jump, string_from_text(message));
    field_set(exception, SYM("reason"), reason);
    field_set(exception, SYM("exit_value"), result);
    error_raise_exception(exception);
}

_Noreturn void error_raise_no_memory(void)
{
    if (frames_deferred)
        frames_settle_deferred(false);
    if (!no_memory_error)
        vm_panic("out of memory during boot");
    error_rethrow(no_memory_error);
}

_Noreturn void error_raise_stack_overflow(void)
{
    error_raise_exception(error_new(error_system_stack, string_from_text("stack level too deep")));
}

void stack_check(void)
{
    if (UNLIKELY((char *)__builtin_frame_address(0) < running.native_stack_limit))
        error_raise_stack_overflow();
}

static value inspect_unless_recursive(value object, value other, void *data, bool recursive)
{
    return recursive ? string_from_text(" ...") : value_inspect(object);
}

_Noreturn void error_raise_frozen(value object)
{
    value description = recursion_guard(SYM("frozen"), object, VALUE_UNDEFINED, inspect_unless_recursive, NULL);
    struct module *klass = dispatch_class_of(object);
    value shown = klass->attached == object ? (value)klass : class_of(object);
    value exception = error_new(error_frozen, message_format("can't modify frozen %V: %V", shown, description));
    field_set(exception, SYM("receiver"), object);
    error_raise_exception(exception);
}

void module_check_frozen(value module)
{
    if (LIKELY(!is_frozen(module)))
        return;
    value subject = is_singleton_class(module) ? module_of(module)->attached : module;
    value exception = error_new(error_frozen, message_format("can't modify frozen %T: %I", subject, subject));
    field_set(exception, SYM("receiver"), subject);
    error_raise_exception(exception);
}
