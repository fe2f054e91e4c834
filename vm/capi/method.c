/* Methods written in C by an extension. Each is a native method whose function is one of the adapters here, which finds
 * the extension's own function in the frame. Compiled code calls that function directly. */
#include "vm/capi/internal.h"
#include "vm/interp/foreign_support.h"

enum {
    LARGEST_ARITY = 15,
};

typedef value (*any_function)();

CAPI _Noreturn void rb_notimplement(void)
{
    const struct method *method = environment_method(&current_frame->environment);
    error_raise(error_not_implemented, "%V() function is unimplemented on this machine",
                method ? method->original_name : VALUE_NIL);
}

CAPI value rb_f_notimplement(int argc, const value *argv, value self, value marker)
{
    rb_notimplement();
}

static any_function own_function(void)
{
    return (any_function)current_frame->environment.method->foreign;
}

static value call_with_vector(value self, int argc, const value *argv)
{
    return call_finish_foreign(own_function()(argc, argv, self));
}

static value call_with_array(value self, int argc, const value *argv)
{
    return call_finish_foreign(own_function()(self, array_from_values(argc, argv)));
}

/* The caller removes the arguments of a C function, so one that takes fewer than it is given ignores the rest. */
static value call_with_few(value self, int argc, const value *argv)
{
    return call_finish_foreign(
        own_function()(self, argc > 0 ? argv[0] : 0, argc > 1 ? argv[1] : 0, argc > 2 ? argv[2] : 0));
}

static value call_with_many(value self, int argc, const value *argv)
{
    value a[LARGEST_ARITY] = {0};
    memcpy(a, argv, (size_t)argc * sizeof *argv);
    return call_finish_foreign(own_function()(self, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                              a[11], a[12], a[13], a[14]));
}

static void define(value module, value name, any_function function, int arity, enum visibility visibility)
{
    if (arity < FOREIGN_ARITY_ARRAY || arity > LARGEST_ARITY)
        error_raise(error_argument, "arity out of range: %d for -2..15", arity);
    struct method *method = method_new(METHOD_NATIVE);
    if (function == (any_function)rb_f_notimplement) {
        method->header.flags |= METHOD_NOT_IMPLEMENTED;
        arity = FOREIGN_ARITY_VECTOR;
    }
    method->foreign = function;
    method->body.function = arity == FOREIGN_ARITY_VECTOR  ? call_with_vector
                            : arity == FOREIGN_ARITY_ARRAY ? call_with_array
                            : arity <= 3                   ? call_with_few
                                                           : call_with_many;
    method->foreign_arity = (int8_t)arity;
    method->minimum_arguments = (int16_t)(arity < 0 ? 0 : arity);
    method->maximum_arguments = (int16_t)(arity < 0 ? ANY_COUNT : arity);
    method_add(is_nil(module) ? class_object : module, name, method, visibility);
}

CAPI void rb_define_method(value module, const char *name, any_function function, int arity)
{
    define(module, symbol_intern(name), function, arity, VISIBILITY_PUBLIC);
}

CAPI void rb_define_method_id(value module, ID name, any_function function, int arity)
{
    define(module, symbol_of_id(name), function, arity, VISIBILITY_PUBLIC);
}

CAPI void rb_define_private_method(value module, const char *name, any_function function, int arity)
{
    define(module, symbol_intern(name), function, arity, VISIBILITY_PRIVATE);
}

CAPI void rb_define_protected_method(value module, const char *name, any_function function, int arity)
{
    define(module, symbol_intern(name), function, arity, VISIBILITY_PROTECTED);
}

CAPI void rb_define_singleton_method(value object, const char *name, any_function function, int arity)
{
    rb_define_method(singleton_class_of(object), name, function, arity);
}

CAPI void rb_define_module_function(value module, const char *name, any_function function, int arity)
{
    rb_define_private_method(module, name, function, arity);
    rb_define_singleton_method(module, name, function, arity);
}

CAPI void rb_define_global_function(const char *name, any_function function, int arity)
{
    rb_define_module_function(module_kernel, name, function, arity);
}

CAPI void rb_define_alloc_func(value klass, allocator_function allocator)
{
    capi_check_type(klass, TYPE_CLASS);
    class_set_allocator(klass, allocator);
}

CAPI void rb_undef_alloc_func(value klass)
{
    rb_define_alloc_func(klass, NULL);
}

CAPI allocator_function rb_get_alloc_func(value klass)
{
    return module_of(klass)->allocator;
}

/* There is only the main Ractor. */
CAPI void rb_ext_ractor_safe(bool is_safe)
{
}
