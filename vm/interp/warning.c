/* Warnings, and the switches that allow them. */
#include "vm/interp/warning.h"

#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/message.h"
#include "vm/interp/call.h"
#include "vm/interp/error.h"

static struct warning_switches switches = {.enabled[WARNING_EXPERIMENTAL] = true};

struct warning_switches *warning_switches(void)
{
    return &switches;
}

static bool takes_one_argument(const struct method *method)
{
    if (method->kind == METHOD_PROC && !proc_of(method->body.proc)->code)
        return block_arity(method->body.proc) == 1;
    if (method->kind == METHOD_PROC || method->kind == METHOD_BYTECODE)
        return code_arity(method->kind == METHOD_PROC ? proc_of(method->body.proc)->code : method->body.code, true) ==
               1;
    return method->minimum_arguments == 1 && method->maximum_arguments == 1;
}

void warning_emit(value message, value category)
{
    struct method *method = method_find(dispatch_class_of(module_warning), SYM("warn"));
    if (method && takes_one_argument(method)) {
        CALL(module_warning, "warn", message);
        return;
    }
    struct arguments arguments = ARGUMENTS(message, hash_from_pairs(2, (value[]){SYM("category"), category}));
    arguments.keywords = true;
    call_method(module_warning, SYM("warn"), arguments);
}

static void warn(value message, value category)
{
    value path;
    int line;
    if (frame_caller_location(&path, &line))
        warning_emit(message_format("%V:%d: warning: %V\n", path, line, message), category);
    else
        warning_emit(message_format("warning: %V\n", message), category);
}

void warn_always(const char *format, ...)
{
    if (is_nil(switches.verbose))
        return;
    FORMAT_MESSAGE(message, format);
    warn(message, VALUE_NIL);
}

void warn_verbose(const char *format, ...)
{
    if (!is_truthy(switches.verbose))
        return;
    FORMAT_MESSAGE(message, format);
    warn(message, VALUE_NIL);
}

void warn_deprecated(const char *format, ...)
{
    if (is_nil(switches.verbose) || !switches.enabled[WARNING_DEPRECATED])
        return;
    FORMAT_MESSAGE(message, format);
    warn(message, SYM("deprecated"));
}

void warn_at(value path, int line, value message)
{
    if (!is_nil(switches.verbose))
        warning_emit(message_format("%V:%d: warning: %V\n", path, line, message), VALUE_NIL);
}
