/* Guards against recursion on cyclic data. A guard has the name of the running method, so it is shared with the
 * builtins of that name. */
#include "vm/capi/internal.h"

typedef value (*guarded_function)(value object, value data, int is_recursive);

struct guarded {
    guarded_function function;
    value data;
    value name;
    value object;
    value other;
    value escape; /* Thrown to the outermost call when a recursion is met, or 0 to tell the function there. */
};

static value run(value object, value other, void *data, bool recursive)
{
    const struct guarded *guarded = data;
    if (recursive && guarded->escape)
        error_throw(guarded->escape, VALUE_UNDEFINED);
    return guarded->function(object, guarded->data, recursive);
}

static value guard(void *data)
{
    const struct guarded *guarded = data;
    return recursion_guard(guarded->name, guarded->object, guarded->other, run, data);
}

static value running_name(void)
{
    frames_settle();
    const struct method *method = environment_method(&current_frame->environment);
    return method ? method->original_name : SYM("<no method>");
}

CAPI value rb_exec_recursive_paired(guarded_function function, value object, value other, value data)
{
    return guard(&(struct guarded){function, data, running_name(), object, other, 0});
}

CAPI value rb_exec_recursive(guarded_function function, value object, value data)
{
    return rb_exec_recursive_paired(function, object, VALUE_UNDEFINED, data);
}

CAPI value rb_exec_recursive_paired_outer(guarded_function function, value object, value other, value data)
{
    value name = running_name();
    value escape = symbol_intern(string_to_text(message_format("<recursion in %V>", name)));
    struct guarded guarded = {function, data, name, object, other, escape};
    if (error_is_caught(escape))
        return guard(&guarded);
    value result = error_catch(escape, guard, &guarded);
    return is_undefined(result) ? function(object, data, true) : result;
}

CAPI value rb_exec_recursive_outer(guarded_function function, value object, value data)
{
    return rb_exec_recursive_paired_outer(function, object, VALUE_UNDEFINED, data);
}
