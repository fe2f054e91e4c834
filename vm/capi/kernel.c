/* Kernel's functions: evaluating, loading, exiting, and asking where the program is. */
#include <dlfcn.h>
#include <stdio.h>

#include "vm/capi/internal.h"
#include "vm/core/load/load.h"
#include "vm/ext/digest_plugin.h"

value rb_binding_new(void);
value rb_protect(value (*function)(value data), value data, int *tag);

/* Evaluating */

/* In the nearest frame of Ruby code, with its self and its variables. */
static value evaluate(value source)
{
    return BUILTIN(rb_binding_new(), "eval", source, string_from_text("eval"));
}

static value source_from_text(const char *text)
{
    return string_new(text, (long)strlen(text), ENCODING_BINARY);
}

CAPI value rb_eval_string(const char *source)
{
    return evaluate(source_from_text(source));
}

CAPI value rb_eval_string_protect(const char *source, int *tag)
{
    return rb_protect(evaluate, source_from_text(source), tag);
}

static value evaluate_wrapped(value source)
{
    return BUILTIN(module_new(class_module), "module_eval", source, string_from_text("eval"));
}

CAPI value rb_eval_string_wrap(const char *source, int *tag)
{
    return tag ? rb_protect(evaluate_wrapped, source_from_text(source), tag)
               : evaluate_wrapped(source_from_text(source));
}

CAPI value rb_eval_cmd_kw(value command, value arguments, int mode)
{
    if (is_string(command))
        return evaluate(command);
    return call_method(command, SYM("call"),
                       capi_arguments((int)array_length(arguments), array_items(arguments), mode, NO_BLOCK));
}

/* Loading */

CAPI value rb_require_string(value name)
{
    return BUILTIN(module_kernel, "require", name);
}

CAPI value rb_require(const char *name)
{
    return rb_require_string(string_from_text(name));
}

CAPI value rb_f_require(value self, value name)
{
    return rb_require_string(name);
}

CAPI void rb_load(value path, int wraps)
{
    BUILTIN(module_kernel, "load", path, boolean(wraps));
}

static value load_pair(value pair)
{
    rb_load(array_at(pair, 0), is_truthy(array_at(pair, 1)));
    return VALUE_NIL;
}

CAPI void rb_load_protect(value path, int wraps, int *tag)
{
    rb_protect(load_pair, ARRAY(path, boolean(wraps)), tag);
}

CAPI void rb_provide(const char *feature)
{
    array_push(global_get(SYM("$\"")), object_freeze(string_from_text(feature)));
}

CAPI int rb_provided(const char *feature)
{
    return feature_is_provided(string_from_text(feature));
}

CAPI int rb_feature_provided(const char *feature, const char **loading)
{
    if (loading)
        *loading = NULL;
    return rb_provided(feature);
}

/* NULL unless that extension's binary is loaded. Of the built-in libraries, only digest offers a function. */
CAPI void *rb_ext_resolve_symbol(const char *feature, const char *symbol)
{
    const char *extension = strrchr(basename(feature), '.');
    value path = load_path_find(message_format(extension ? "%s" : "%s.so", feature));
    void *library = is_nil(path) ? NULL : dlopen(string_to_text(path), RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return strcmp(symbol, "rb_digest_wrap_metadata") == 0 ? (void *)digest_plugin_wrap : NULL;
    void *address = dlsym(library, symbol);
    dlclose(library);
    return address;
}

CAPI value rb_get_argv(void)
{
    return global_get(SYM("$*"));
}

/* Exiting */

struct end_function {
    struct native native;
    void (*function)(value data);
    value data; /* Only possibly a value. */
};

static void trace_end_function(void *native, struct gc_visitor *visitor)
{
    struct end_function *end = native;
    gc_visit_conservatively(visitor, &end->data, &end->data + 1);
}

static const struct native_type end_function_type = {.name = "end function", .trace = trace_end_function};

static value run_end_function(value data, struct arguments arguments)
{
    const struct end_function *end = (struct end_function *)data;
    end->function(end->data);
    return VALUE_NIL;
}

CAPI void rb_set_end_proc(void (*function)(value data), value data)
{
    struct end_function *end = native_new(VALUE_NIL, &end_function_type, sizeof *end);
    end->function = function;
    end->data = data;
    value proc = proc_new_native(run_end_function, (value)end, 0, ANY_COUNT);
    capi_call_builtin(module_kernel, SYM("at_exit"), (struct arguments){.block = proc});
}

CAPI value rb_f_exit(int argc, const value *argv)
{
    return capi_call_builtin(module_kernel, SYM("exit"), capi_arguments(argc, argv, NO_KEYWORDS, NO_BLOCK));
}

CAPI value rb_f_abort(int argc, const value *argv)
{
    return capi_call_builtin(module_kernel, SYM("abort"), capi_arguments(argc, argv, NO_KEYWORDS, NO_BLOCK));
}

CAPI void rb_exit(int status)
{
    BUILTIN(module_kernel, "exit", fixnum(status));
}

/* Where the program is */

CAPI const char *rb_sourcefile(void)
{
    value path;
    int line;
    return frame_caller_location(&path, &line) ? string_bytes(path) : NULL;
}

CAPI int rb_sourceline(void)
{
    value path;
    int line;
    return frame_caller_location(&path, &line) ? line : 0;
}

CAPI value rb_make_backtrace(void)
{
    return backtrace_lines(backtrace_capture(), 0, -1);
}

CAPI void rb_backtrace(void)
{
    value lines = rb_make_backtrace();
    for (long i = 0; i < array_length(lines); i++)
        fprintf(stderr, "\tfrom %s\n", string_bytes(array_at(lines, i)));
}

CAPI void rb_p(value object)
{
    BUILTIN(module_kernel, "p", object);
}
