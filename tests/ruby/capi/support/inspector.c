/* An extension that looks at its callers, as binding_of_caller does. */
#include "abi.h"

VALUE rb_debug_inspector_open(VALUE (*function)(const void *inspector, void *data), void *data);
VALUE rb_debug_inspector_frame_self_get(const void *inspector, long index);
VALUE rb_debug_inspector_frame_class_get(const void *inspector, long index);
VALUE rb_debug_inspector_frame_binding_get(const void *inspector, long index);
VALUE rb_tracepoint_new(VALUE thread, unsigned events, void (*function)(VALUE tracepoint, void *data), void *data);
void *rb_tracearg_from_tracepoint(VALUE tracepoint);
VALUE rb_tracearg_raised_exception(void *event);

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

static void tell_observer(VALUE tracepoint, void *observer)
{
    VALUE exception = rb_tracearg_raised_exception(rb_tracearg_from_tracepoint(tracepoint));
    rb_funcallv((VALUE)observer, rb_intern("call"), 1, &exception);
}

/* A tracepoint that calls the observer with each exception that is raised. */
static VALUE on_raise(VALUE self, VALUE observer)
{
    return rb_tracepoint_new(0, 0x80, tell_observer, (void *)observer);
}

void Init_inspector(void)
{
    rb_define_module_function(rb_define_module("Inspector"), "on_raise", on_raise, 1);
    rb_define_module_function(rb_define_module("Inspector"), "frame", frame, 2);
}
