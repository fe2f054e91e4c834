/* An exception's hidden fields, under the names and in the order that CRuby gives them. */
#include "vm/core/encoding/encoding.h"
#include "vm/core/kernel/kernel.h"
#include "vm/core/marshal/marshal.h"

/* Those that are plain data. Builtins trust their hidden fields, so the data may set no other. */
static const struct kept_field {
    const char *name;
    const char *dumped_name; /* NULL if it is the same. */
} kept_fields[] = {
    {"name", NULL},
    {"args", NULL},
    {"private_call", "private_call?"},
    {"errno", NULL},
    {"status", NULL},
    {"signo", NULL},
    {"result", NULL},
    {"tag", NULL},
    {"value", NULL},
    {"receiver", NULL},
    {"matchee", NULL},
    {"key", NULL},
    {"path", "@path"},
    {"exit_value", "@exit_value"},
    {"reason", "@reason"},
    {"error_bytes", NULL},
    {"readagain_bytes", NULL},
    {"incomplete_input", NULL},
    {"source_encoding", NULL},
    {"destination_encoding", NULL},
};

static value dumped_name_of(const struct kept_field *field, value exception)
{
    if (is_kind_of(exception, encoding_error_class(ENCODING_UNDEFINED_CONVERSION)) &&
        strcmp(field->name, "error_bytes") == 0)
        return SYM("error_char");
    return symbol_intern(field->dumped_name ? field->dumped_name : field->name);
}

/* The receiver of a failed call or change can be anything, and CRuby leaves it out. A field that was loaded from an
 * instance variable is written as that. */
static bool is_left_out(value exception, value name)
{
    if (name == SYM("receiver"))
        return is_kind_of(exception, error_name) || is_kind_of(exception, error_frozen);
    if (name == SYM("path") || name == SYM("reason") || name == SYM("exit_value"))
        return !is_undefined(field_find(exception, symbol_from_string(message_format("@%V", name))));
    return name == SYM("args") && !is_kind_of(exception, error_no_method);
}

static void add(value pairs, value name, value content)
{
    array_append_values(pairs, 2, (value[]){name, content});
}

static void add_initial_fields(value pairs, value exception)
{
    add(pairs, SYM("mesg"), field_get(exception, SYM("message")));
    add(pairs, SYM("bt"), exception_backtrace(exception));
    for (size_t i = 0; i < COUNT_OF(kept_fields); i++) {
        value name = symbol_intern(kept_fields[i].name);
        if (!is_undefined(field_find(exception, name)) && !is_left_out(exception, name))
            add(pairs, dumped_name_of(&kept_fields[i], exception), field_get(exception, name));
    }
}

static void add_fields_of_raise(value pairs, value exception)
{
    if (!is_nil(field_get(exception, SYM("cause"))))
        add(pairs, SYM("cause"), field_get(exception, SYM("cause")));
    if (!is_nil(field_get(exception, SYM("captured"))))
        add(pairs, SYM("bt_locations"), exception_backtrace(exception));
}

value marshal_exception_fields(value exception)
{
    value pairs = array_new(0);
    value names = field_names(exception, true);
    if (is_undefined(field_find(exception, SYM("message"))))
        add_initial_fields(pairs, exception);
    for (long i = 0; i < array_length(names); i++) {
        value name = array_at(names, i);
        if (symbol_text(name)[0] == '@')
            add(pairs, name, field_get(exception, name));
        else if (name == SYM("message"))
            add_initial_fields(pairs, exception);
        else if (name == SYM("captured"))
            add_fields_of_raise(pairs, exception);
    }
    if (is_undefined(field_find(exception, SYM("captured"))))
        add_fields_of_raise(pairs, exception);
    return pairs;
}

/* Any other exception's `@path` or `@reason` is its own. */
static bool hides_instance_variable(value exception, value name)
{
    if (name == SYM("@path"))
        return is_kind_of(exception, error_load) || is_kind_of(exception, error_syntax);
    return (name == SYM("@reason") || name == SYM("@exit_value")) && is_kind_of(exception, error_local_jump);
}

void marshal_set_exception_field(value exception, value name, value content)
{
    if (name == SYM("mesg"))
        field_set(exception, SYM("message"), content);
    else if (name == SYM("bt") && !is_nil(content))
        call_resolved(method_find(module_of(class_exception), SYM("set_backtrace")), exception, ARGUMENTS(content));
    else if (name == SYM("cause") || symbol_text(name)[0] == '@')
        field_set(exception, name, content);
    if (symbol_text(name)[0] == '@' && !hides_instance_variable(exception, name))
        return;
    for (size_t i = 0; i < COUNT_OF(kept_fields); i++) {
        if (dumped_name_of(&kept_fields[i], exception) == name)
            field_set(exception, symbol_intern(kept_fields[i].name), content);
    }
}
