/* Methods that may not be there: respond_to?, calls that may be declined, and the errors of failed calls. */
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/message.h"
#include "vm/data/string.h"
#include "vm/interp/call.h"
#include "vm/interp/foreign_support.h"
#include "vm/interp/internal.h"

static enum missing_reason latest_reason;

void missing_set_reason(enum missing_reason reason)
{
    latest_reason = reason;
}

static value module_label(value module)
{
    value name =
        method_is_builtin(module, SYM("name")) ? VALUE_NIL : call_if_responds(module, SYM("name"), ARGUMENTS());
    return is_string(name) ? name : module_display_name(module);
}

static value describe_receiver(value receiver)
{
    if (is_nil(receiver) || receiver == VALUE_TRUE || receiver == VALUE_FALSE)
        return message_format("%K", receiver);
    if (receiver == main_object)
        return string_from_text(latest_reason == MISSING_VARIABLE ? "main" : "main:Object");
    if (is_module(receiver))
        return message_format("%s %V", is_class(receiver) ? "class" : "module", module_label(receiver));
    if (module_has(dispatch_class_of(receiver), MODULE_SINGLETON))
        return value_default_to_s(receiver);
    return message_format("an instance of %V", module_label(class_of(receiver)));
}

_Noreturn void call_raise_missing(value receiver, int argc, const value *argv)
{
    static const char *const formats[] = {
        [MISSING_METHOD] = "undefined method '%V' for %V",
        [MISSING_VARIABLE] = "undefined local variable or method '%V' for %V",
        [MISSING_PRIVATE] = "private method '%V' called for %V",
        [MISSING_PROTECTED] = "protected method '%V' called for %V",
        [MISSING_SUPER] = "super: no superclass method '%V' for %V",
    };
    if (argc == 0 || !is_symbol(argv[0]))
        error_raise(error_argument, "no method name given");
    enum missing_reason reason = latest_reason;
    value message = message_format(formats[reason], argv[0], describe_receiver(receiver));
    value exception = error_new(reason == MISSING_VARIABLE ? error_name : error_no_method, message);
    latest_reason = MISSING_METHOD;
    field_set(exception, SYM("name"), argv[0]);
    field_set(exception, SYM("receiver"), receiver);
    field_set(exception, SYM("args"), array_from_values(argc - 1, argv + 1));
    /* BasicObject#method_missing itself does not show in the backtrace. */
    if (!current_frame->environment.code)
        current_frame->environment.method = NULL;
    error_raise_exception(exception);
}

/* The method, if the program has replaced the default one. */
static struct method *find_override(value object, value name)
{
    struct method *method = method_find(dispatch_class_of(object), name);
    bool is_default = method && method->builtin &&
                      ((value)method->owner == module_kernel || (value)method->owner == class_basic_object);
    return is_default ? NULL : method;
}

static bool ask_respond_to(struct method *method, value object, value name, bool include_private)
{
    bool takes_one = method->kind == METHOD_BYTECODE && code_arity(method->body.code, true) == 1;
    if (takes_one || !include_private)
        return is_truthy(call_resolved(method, object, ARGUMENTS(name)));
    return is_truthy(call_resolved(method, object, ARGUMENTS(name, VALUE_TRUE)));
}

bool responds_to(value object, value name, bool include_private)
{
    struct method *respond_to = find_override(object, SYM("respond_to?"));
    if (respond_to)
        return ask_respond_to(respond_to, object, name, include_private);
    const struct method *method = method_find(dispatch_class_of(object), name);
    if (method && (include_private || method->visibility == VISIBILITY_PUBLIC))
        return method_is_implemented(method);
    struct method *missing = find_override(object, SYM("respond_to_missing?"));
    return missing && is_truthy(call_resolved(missing, object, ARGUMENTS(name, boolean(include_private))));
}

struct attempt {
    value receiver;
    value name;
    struct arguments arguments;
};

static value attempt_call(void *data)
{
    const struct attempt *attempt = data;
    return call_method(attempt->receiver, attempt->name, attempt->arguments);
}

value call_if_responds(value receiver, value name, struct arguments arguments)
{
    struct method *respond_to = find_override(receiver, SYM("respond_to?"));
    if (respond_to && !ask_respond_to(respond_to, receiver, name, true))
        return VALUE_UNDEFINED;
    struct method *method = method_find(dispatch_class_of(receiver), name);
    if (method)
        return call_resolved(method, receiver, arguments);

    struct method *missing = find_override(receiver, SYM("respond_to_missing?"));
    if (missing && !is_truthy(call_resolved(missing, receiver, ARGUMENTS(name, VALUE_TRUE))))
        return VALUE_UNDEFINED;
    if (!find_override(receiver, SYM("method_missing")))
        return VALUE_UNDEFINED;
    value exception;
    value result =
        error_rescue(attempt_call, &(struct attempt){receiver, name, arguments}, error_no_method, &exception);
    if (is_nil(exception))
        return result;
    if (missing)
        error_rethrow(exception);
    return VALUE_UNDEFINED;
}
