/* Global variables: Ruby's as C sees them, and those that an extension defines. */
#include "vm/capi/internal.h"
#include "vm/interp/foreign_support.h"

typedef value (*variable_getter)(ID name, value *storage);
typedef void (*variable_setter)(value content, ID name, value *storage);

/* A variable that an extension defined. A later definition of the same name comes first in the list. */
struct hooks {
    const struct global *global;
    ID name;
    value *storage;
    variable_getter getter;
    variable_setter setter;
    struct hooks *earlier;
};

static struct hooks *all_hooks;

CAPI value rb_argv0;
CAPI value rb_fs;
CAPI value rb_rs;
CAPI value rb_default_rs;
CAPI value rb_output_fs;
CAPI value rb_output_rs;

void capi_globals_prepare(void)
{
    rb_argv0 = capi_keep(string_frozen(global_get(SYM("$0"))));
    global_mirror(SYM("$;"), &rb_fs);
    global_mirror(SYM("$/"), &rb_rs);
    global_mirror(SYM("$,"), &rb_output_fs);
    global_mirror(SYM("$\\"), &rb_output_rs);
    value newline = string_intern("\n", 1, ENCODING_US_ASCII);
    rb_default_rs = capi_keep(is_string(rb_rs) && is_frozen(rb_rs) && string_equal(rb_rs, newline) ? rb_rs : newline);
}

/* The "$" may be left out. */
static value global_name(const char *name)
{
    return symbol_intern(name[0] == '$' ? name : string_to_text(message_format("$%s", name)));
}

CAPI value rb_gv_get(const char *name)
{
    return global_get(global_name(name));
}

CAPI value rb_gv_set(const char *name, value content)
{
    global_set(global_name(name), content);
    return content;
}

CAPI void rb_alias_variable(ID new_name, ID old_name)
{
    global_alias(symbol_of_id(new_name), symbol_of_id(old_name));
}

CAPI value rb_f_global_variables(void)
{
    return BUILTIN(main_object, "global_variables");
}

CAPI value rb_f_trace_var(int argc, const value *argv)
{
    return capi_call_builtin(main_object, SYM("trace_var"), capi_arguments(argc, argv, NO_KEYWORDS, current_block()));
}

CAPI value rb_f_untrace_var(int argc, const value *argv)
{
    return capi_call_builtin(main_object, SYM("untrace_var"), capi_arguments(argc, argv, NO_KEYWORDS, NO_BLOCK));
}

CAPI value *rb_ruby_verbose_ptr(void)
{
    return &warning_switches()->verbose;
}

CAPI value *rb_ruby_debug_ptr(void)
{
    return &warning_switches()->debug;
}

CAPI value rb_lastline_get(void)
{
    return frame_last_line();
}

CAPI void rb_lastline_set(value line)
{
    frame_set_last_line(line);
}

/* An extension's own variables */

CAPI value rb_gvar_var_getter(ID name, value *storage)
{
    return storage ? *storage : VALUE_NIL;
}

CAPI void rb_gvar_var_setter(value content, ID name, value *storage)
{
    *storage = content;
}

/* What it is given as the address of the content is the content itself. */
CAPI value rb_gvar_val_getter(ID name, value *storage)
{
    return (value)storage;
}

CAPI _Noreturn void rb_gvar_readonly_setter(value content, ID id, value *storage)
{
    value name = symbol_of_id(id);
    error_raise_name(error_name, VALUE_UNDEFINED, name, "%V is a read-only variable", name);
}

/* `name` may be an alias. */
static const struct hooks *hooks_of(value name)
{
    const struct global *global = global_find(name);
    const struct hooks *hooks = all_hooks;
    while (hooks->global != global)
        hooks = hooks->earlier;
    return hooks;
}

static value get_hooked(value name)
{
    const struct hooks *hooks = hooks_of(name);
    return hooks->getter(hooks->name, hooks->storage);
}

static void set_hooked(value name, value content)
{
    const struct hooks *hooks = hooks_of(name);
    hooks->setter(content, hooks->name, hooks->storage);
}

CAPI void rb_define_hooked_variable(const char *text, value *storage, variable_getter getter, variable_setter setter)
{
    if (storage)
        foreign_add_root(storage);
    value name = global_name(text);
    struct hooks *hooks = memory_allocate(sizeof *hooks);
    *hooks = (struct hooks){.global = global_find(name),
                            .name = id_of_symbol(name),
                            .storage = storage,
                            .getter = getter ? getter : rb_gvar_var_getter,
                            .setter = setter ? setter : rb_gvar_var_setter,
                            .earlier = all_hooks};
    all_hooks = hooks;
    global_define(symbol_text(name), get_hooked, set_hooked);
    /* Compiled code may have taken it for a plain variable. */
    global_alias(name, name);
}

CAPI void rb_define_variable(const char *name, value *storage)
{
    rb_define_hooked_variable(name, storage, NULL, NULL);
}

CAPI void rb_define_readonly_variable(const char *name, const value *storage)
{
    rb_define_hooked_variable(name, (value *)storage, NULL, rb_gvar_readonly_setter);
}

CAPI void rb_define_virtual_variable(const char *name, variable_getter getter, variable_setter setter)
{
    rb_define_hooked_variable(name, NULL, getter ? getter : rb_gvar_val_getter,
                              setter ? setter : rb_gvar_readonly_setter);
}
