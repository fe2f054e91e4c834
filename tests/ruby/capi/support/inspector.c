/* An extension that looks at its callers, as binding_of_caller does. */
#include "abi.h"

VALUE rb_debug_inspector_open(VALUE (*function)(const void *inspector, void *data), void *data);
VALUE rb_debug_inspector_frame_self_get(const void *inspector, long index);
VALUE rb_debug_inspector_frame_class_get(const void *inspector, long index);
VALUE rb_debug_inspector_frame_binding_get(const void *inspector, long index);

static VALUE describe(const void *inspector, void *data)
{
    const VALUE *arguments = data;
    long index = FIX2LONG(arguments[0]);
    VALUE parts[] = {rb_debug_inspector_frame_self_get(inspector, index),
                     rb_debug_inspector_frame_class_get(inspector, index),
                     rb_debug_inspector_frame_binding_get(inspector, index)};
    return rb_funcallv(arguments[1], rb_intern("push"), 3, parts);
}

/* Appends the self, class and Binding of that frame to the list. */
static VALUE frame(VALUE self, VALUE index, VALUE list)
{
    return rb_debug_inspector_open(describe, (VALUE[]){index, list});
}

void Init_inspector(void)
{
    rb_define_module_function(rb_define_module("Inspector"), "frame", frame, 2);
}
