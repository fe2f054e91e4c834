/* How a host runs Ruby code, and raises and catches exceptions. */
#include <stdarg.h>

#include "vm/compile/compile.h"
#include "vm/host/internal.h"

static value symbol_of_name(struct vm_name *name)
{
    if (UNLIKELY(!name->symbol))
        name->symbol = symbol_intern(name->text);
    return name->symbol;
}

value vm_call(value receiver, struct vm_name *name, int count, const value *arguments)
{
    return call_method(receiver, symbol_of_name(name), (struct arguments){.count = count, .values = arguments});
}

void vm_call_if_responds(value receiver, struct vm_name *name)
{
    call_if_responds(receiver, symbol_of_name(name), ARGUMENTS());
}

bool vm_responds_to(value object, struct vm_name *name)
{
    return responds_to(object, symbol_of_name(name), false);
}

void vm_require(const char *feature)
{
    feature_require(string_from_text(feature));
}

value vm_evaluate(const char *source, const char *path)
{
    struct code *code = compile_source(&(struct compile_request){
        .source = source,
        .length = strlen(source),
        .encoding = ENCODING_UTF_8,
        .path = object_freeze(string_from_text(path)),
        .real_path = VALUE_NIL,
        .line = 1,
        .label = "<main>",
    });
    return eval_top_code(code, VALUE_NIL);
}

struct host_call {
    void (*body)(void *data);
    void *data;
};

static value run_host_call(void *data)
{
    const struct host_call *call = data;
    call->body(call->data);
    return VALUE_NIL;
}

value vm_protect(void (*body)(void *data), void *data)
{
    value thrown;
    error_protect(run_host_call, &(struct host_call){body, data}, &thrown);
    return thrown;
}

void vm_ensure(void (*body)(void *data), void (*cleanup)(void *data), void *data)
{
    value thrown = vm_protect(body, data);
    cleanup(data);
    if (thrown)
        error_rethrow(thrown);
}

bool vm_is_exception(value thrown)
{
    return error_is_exception(thrown);
}

void vm_rethrow(value thrown)
{
    error_rethrow(thrown);
}

struct vm_bytes vm_describe_exception(value exception)
{
    return host_bytes(exception_report(exception));
}

void vm_raise(enum vm_error error, const char *format, ...)
{
    const value classes[] = {
        [VM_ARGUMENT_ERROR] = error_argument, [VM_IO_ERROR] = error_io, [VM_TYPE_ERROR] = error_type};
    va_list arguments;
    va_start(arguments, format);
    value message = message_format_list(format, arguments);
    va_end(arguments);
    error_raise_exception(error_new(classes[error], message));
}

void vm_raise_errno(int number, const char *detail)
{
    error_raise_errno(number, "%s", detail);
}
