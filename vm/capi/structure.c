/* Struct and Data. To an extension a Range is a struct too, of its two ends and whether it excludes the last. */
#include "vm/core/structure/structure.h"

#include "vm/capi/internal.h"

enum {
    RANGE_MEMBERS = 3
};

typedef value (*allocate_function)(value klass);

value rb_define_class_under(value outer, const char *name, value superclass);
void rb_define_alloc_func(value klass, allocate_function allocate);

/* In a variadic function: declares `names`, the members that follow `last` up to a NULL. */
#define READ_NAMES(names, last) \
    va_list arguments; \
    va_start(arguments, last); \
    value names = array_new(0); \
    for (const char *text; (text = va_arg(arguments, const char *));) \
        array_push(names, symbol_intern(text)); \
    va_end(arguments)

static struct arguments all_of(value array)
{
    return (struct arguments){.count = (int)array_length(array), .values = array_items(array)};
}

/* Classes */

CAPI value rb_struct_define(const char *name, ...)
{
    READ_NAMES(names, name);
    array_unshift(names, name ? string_from_text(name) : VALUE_NIL);
    value klass = capi_call_builtin(class_struct, SYM("new"), all_of(names));
    return name ? capi_keep(klass) : klass;
}

CAPI value rb_data_define(value superclass, ...)
{
    READ_NAMES(names, superclass);
    superclass = superclass ? superclass : class_data;
    if (!has_type(superclass, TYPE_CLASS))
        error_raise(error_type, "wrong argument type %K (expected Class)", superclass);
    names = structure_checked_names((int)array_length(names), array_items(names), true);
    value klass = class_new(superclass);
    structure_set_names(klass, names);
    structure_define_methods(klass);
    CALL(superclass, "inherited", klass);
    return klass;
}

/* With no name the class is anonymous. */
static value define_class(value outer, const char *name, value superclass, value names, allocate_function allocate)
{
    names = structure_checked_names((int)array_length(names), array_items(names), false);
    value klass = name ? rb_define_class_under(outer, name, superclass) : class_new(superclass);
    structure_set_names(klass, names);
    if (allocate)
        rb_define_alloc_func(klass, allocate);
    if (!name)
        CALL(superclass, "inherited", klass);
    return klass;
}

CAPI value rb_struct_define_under(value outer, const char *name, ...)
{
    READ_NAMES(names, name);
    value klass = define_class(outer, name, class_struct, names, NULL);
    structure_define_methods(klass);
    return klass;
}

CAPI value rb_struct_define_without_accessor(const char *name, value superclass, allocate_function allocate, ...)
{
    READ_NAMES(names, allocate);
    return define_class(class_object, name, superclass, names, allocate);
}

CAPI value rb_struct_define_without_accessor_under(value outer, const char *name, value superclass,
                                                   allocate_function allocate, ...)
{
    READ_NAMES(names, allocate);
    return define_class(outer, name, superclass, names, allocate);
}

CAPI value rb_struct_s_members(value klass)
{
    if (module_inherits(klass, class_range))
        return object_freeze(ARRAY(SYM("begin"), SYM("end"), SYM("excl")));
    return structure_names(klass);
}

/* Instances */

CAPI value rb_struct_members(value self)
{
    return rb_struct_s_members(class_of(self));
}

CAPI value rb_struct_alloc_noinit(value klass)
{
    return module_inherits(klass, class_range) ? range_allocate(klass) : structure_allocate(klass);
}

CAPI value rb_struct_alloc(value klass, value members)
{
    return object_new(klass, (int)array_length(members), array_items(members));
}

CAPI value rb_struct_new(value klass, ...)
{
    long count = array_length(rb_struct_s_members(klass));
    value members = array_new(count);
    va_list arguments;
    va_start(arguments, klass);
    for (long i = 0; i < count; i++)
        array_push(members, va_arg(arguments, value));
    va_end(arguments);
    return rb_struct_alloc(klass, members);
}

static long member_count(value self)
{
    if (is_range(self))
        return RANGE_MEMBERS;
    capi_check_type(self, TYPE_STRUCT);
    return (long)struct_length((struct struct_object *)self);
}

/* A Range's three words lie where a Struct's members do. */
static value *member_slot(value self, value key)
{
    value *members = ((struct struct_object *)self)->members;
    if (is_fixnum(key) && (unsigned long)fixnum_value(key) < (unsigned long)member_count(self))
        return members + fixnum_value(key);
    if (!is_range(self))
        return members + structure_member_index(self, key);
    long index = array_index_of(rb_struct_members(self), key);
    if (index < 0)
        error_raise(error_index, "no member %I in a Range", key);
    return members + index;
}

CAPI value rb_struct_size(value self)
{
    return fixnum(member_count(self));
}

CAPI value rb_struct_aref(value self, value key)
{
    return *member_slot(self, key);
}

CAPI value rb_struct_getmember(value self, ID name)
{
    if (!array_includes(rb_struct_members(self), symbol_of_id(name)))
        error_raise_name(error_name, self, symbol_of_id(name), "'%V' is not a struct member", symbol_of_id(name));
    return *member_slot(self, symbol_of_id(name));
}

CAPI value rb_struct_aset(value self, value key, value content)
{
    value *slot = member_slot(self, key);
    object_check_frozen(self);
    STORE(self, *slot, content);
    return content;
}

CAPI value rb_struct_initialize(value self, value members)
{
    if (is_kind_of(self, class_struct))
        return capi_call_builtin(self, SYM("initialize"), all_of(members));
    object_check_frozen(self);
    if (array_length(members) > member_count(self))
        error_raise(error_argument, "struct size differs");
    for (long i = 0; i < member_count(self); i++)
        rb_struct_aset(self, fixnum(i), array_at(members, i));
    if (is_kind_of(self, class_data))
        object_freeze(self);
    return VALUE_NIL;
}
