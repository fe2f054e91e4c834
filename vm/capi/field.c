/* Instance variables. One whose name has no "@" is hidden from Ruby, as the VM's own fields are. */
#include "vm/capi/internal.h"
#include "vm/core/kernel/kernel.h"

enum {
    ITERATION_STOP = 1, /* ST_STOP */
};

/* Extensions know an exception's message and backtrace by CRuby's names for them. */
static value field_name(value object, value name)
{
    if (LIKELY(name != SYM("mesg") && name != SYM("bt")) || !is_kind_of(object, class_exception))
        return name;
    return name == SYM("mesg") ? SYM("message") : SYM("backtrace");
}

CAPI value rb_ivar_get(value object, ID name)
{
    return field_get(object, field_name(object, symbol_of_id(name)));
}

CAPI value rb_attr_get(value object, ID name)
{
    return rb_ivar_get(object, name);
}

CAPI value rb_ivar_set(value object, ID name, value content)
{
    field_set(object, field_name(object, symbol_of_id(name)), content);
    return content;
}

CAPI value rb_ivar_defined(value object, ID name)
{
    return boolean(!is_undefined(field_find(object, field_name(object, symbol_of_id(name)))));
}

CAPI value rb_iv_get(value object, const char *name)
{
    return field_get(object, field_name(object, symbol_intern(name)));
}

CAPI value rb_iv_set(value object, const char *name, value content)
{
    field_set(object, field_name(object, symbol_intern(name)), content);
    return content;
}

/* Names and contents in turn, as CRuby would have them. */
static value list_fields(value object)
{
    bool is_exception = is_kind_of(object, class_exception);
    value fields = array_new(0);
    if (is_exception) {
        value first[] = {SYM("mesg"), field_get(object, SYM("message")), SYM("bt"), exception_backtrace(object)};
        array_append_values(fields, COUNT_OF(first), first);
    }
    if (is_module(object)) {
        SYMBOL_TABLE_EACH (&module_of(object)->class_variables, entry)
            array_append_values(fields, 2, (value[]){entry->name, ((struct class_variable *)entry->content)->content});
    }
    value names = field_names(object, true);
    for (long i = 0; i < array_length(names); i++) {
        value name = array_at(names, i);
        value content = field_get(object, name);
        if (is_exception && (name == SYM("message") || name == SYM("backtrace") || name == SYM("captured") ||
                             (name == SYM("cause") && is_nil(content))))
            continue;
        if (!is_heap(content) || !type_is_internal(header_of(content)->type))
            array_append_values(fields, 2, (value[]){name, content});
    }
    return fields;
}

CAPI void rb_ivar_foreach(value object, int (*function)(ID name, value content, uintptr_t data), uintptr_t data)
{
    value fields = list_fields(object);
    for (long i = 0; i < array_length(fields); i += 2) {
        if (function(id_of_symbol(array_at(fields, i)), array_at(fields, i + 1), data) == ITERATION_STOP)
            return;
    }
}

CAPI size_t rb_ivar_count(value object)
{
    return (size_t)array_length(list_fields(object)) / 2;
}

CAPI value rb_obj_instance_variables(value object)
{
    return field_names(object, false);
}

CAPI value rb_obj_remove_instance_variable(value object, value name)
{
    return BUILTIN(object, "remove_instance_variable", name);
}

CAPI void rb_copy_generic_ivar(value copy, value source)
{
    object_check_frozen(copy);
    field_copy_all(copy, source);
}

CAPI void rb_free_generic_ivar(value object)
{
    value names = field_names(object, true);
    for (long i = array_length(names) - 1; i >= 0; i--)
        field_remove(object, array_at(names, i));
}
