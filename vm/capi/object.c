/* Objects in general: their types, and what Kernel does for any of them. */
#include "vm/capi/internal.h"
#include "vm/data/shape.h"

/* CRuby's T_ numbers for the values that are not on the heap. */
enum {
    NUMBER_NIL = 0x11,
    NUMBER_TRUE,
    NUMBER_FALSE,
    NUMBER_SYMBOL,
    NUMBER_FIXNUM,
    NUMBER_UNDEFINED,
};

static int type_number(value object)
{
    if (is_heap(object))
        return header_of(object)->type & TYPE_NUMBER_MASK;
    if (is_fixnum(object) || is_flonum(object))
        return is_fixnum(object) ? NUMBER_FIXNUM : TYPE_FLOAT;
    if (is_nil_or_boolean(object))
        return is_nil(object) ? NUMBER_NIL : object == VALUE_TRUE ? NUMBER_TRUE : NUMBER_FALSE;
    return is_symbol(object) ? NUMBER_SYMBOL : NUMBER_UNDEFINED;
}

CAPI _Noreturn void rb_unexpected_type(value object, int type)
{
    static const char *const names[TYPE_NUMBER_MASK + 1] = {
        NULL,   "Object", "Class",   "Module", "Float",  "String",    "Regexp",  "Array",
        "Hash", "Struct", "Integer", "File",   "Data",   "MatchData", "Complex", "Rational",
        NULL,   "nil",    "true",    "false",  "Symbol", "Integer",   "undef",
    };
    const char *name = names[type & TYPE_NUMBER_MASK];
    if (!name)
        error_raise(error_type, "unknown type 0x%x", type);
    error_raise(error_type, "wrong argument type %K (expected %s)", object, name);
}

void capi_check_type(value object, int type)
{
    bool is_typed = is_heap(object) && (header_of(object)->type & TYPE_BIT_DESCRIPTOR);
    if (type_number(object) != type || is_typed)
        rb_unexpected_type(object, type);
}

CAPI void rb_check_type(value object, int type)
{
    capi_check_type(object, type);
}

/* Classes of objects */

CAPI value rb_obj_class(value object)
{
    return is_heap(object) && !((struct basic *)object)->klass ? 0 : class_of(object);
}

CAPI value rb_singleton_class(value object)
{
    return singleton_class_expose(object);
}

static value require_module(value module)
{
    if (UNLIKELY(!is_module(module)))
        error_raise(error_type, "class or module required");
    return module;
}

CAPI value rb_obj_is_kind_of(value object, value module)
{
    return boolean(is_kind_of(object, require_module(module)));
}

CAPI value rb_obj_is_instance_of(value object, value module)
{
    return boolean(class_of(object) == require_module(module));
}

CAPI value rb_obj_hide(value object)
{
    if (is_heap(object))
        ((struct basic *)object)->klass = 0;
    return object;
}

CAPI value rb_obj_reveal(value object, value klass)
{
    if (!is_heap(object) || !klass)
        return rb_obj_hide(object);
    uint32_t shape = header_of(object)->shape;
    object_set_shape(object, shapes[shape].klass == module_of(klass) ? shape : shape_rebuild(shape, module_of(klass)));
    return object;
}

/* Making and copying */

CAPI value rb_obj_alloc(value klass)
{
    if (UNLIKELY(!is_class(klass)))
        rb_unexpected_type(klass, TYPE_CLASS);
    return object_allocate(klass);
}

CAPI void rb_obj_call_init_kw(value object, int argc, const value *argv, int mode)
{
    call_method(object, SYM("initialize"), capi_arguments(argc, argv, mode, current_block()));
}

CAPI void rb_obj_call_init(value object, int argc, const value *argv)
{
    rb_obj_call_init_kw(object, argc, argv, NO_KEYWORDS);
}

CAPI value rb_class_new_instance_kw(int argc, const value *argv, value klass, int mode)
{
    value object = rb_obj_alloc(klass);
    rb_obj_call_init_kw(object, argc, argv, mode);
    return object;
}

CAPI value rb_class_new_instance(int argc, const value *argv, value klass)
{
    return rb_class_new_instance_kw(argc, argv, klass, NO_KEYWORDS);
}

CAPI value rb_class_new_instance_pass_kw(int argc, const value *argv, value klass)
{
    return rb_class_new_instance_kw(argc, argv, klass, PASS_CALLED_KEYWORDS);
}

/* Kernel's method, even where the object's class has a builtin of its own. */
static value call_kernel(value object, value name, struct arguments arguments)
{
    return call_resolved(method_find_builtin(module_of(class_object), name), object, arguments);
}

CAPI value rb_obj_dup(value object)
{
    return object_dup(object);
}

CAPI value rb_obj_clone(value object)
{
    return call_kernel(object, SYM("clone"), ARGUMENTS());
}

CAPI value rb_obj_init_copy(value copy, value source)
{
    if (copy != source)
        copy_check_source(copy, source);
    return copy;
}

CAPI void rb_check_copyable(value copy, value source)
{
    if (is_heap(copy))
        object_check_frozen(copy);
}

/* Freezing */

CAPI value rb_obj_freeze(value object)
{
    return object_freeze(object);
}

CAPI void rb_obj_freeze_inline(value object)
{
    object_freeze(object);
}

CAPI void rb_freeze_singleton_class(value object)
{
    if (is_heap(object) && object_has_singleton_class(object))
        object_freeze(singleton_class_of(object));
}

CAPI value rb_obj_frozen_p(value object)
{
    return boolean(is_frozen(object));
}

CAPI void rb_check_frozen(value object)
{
    if (is_string(object))
        string_check_mutable(object);
    object_check_frozen(object);
}

CAPI value rb_ractor_make_shareable(value object)
{
    return BUILTIN(capi_find_constant("Ractor"), "make_shareable", object);
}

CAPI value rb_ractor_make_shareable_copy(value object)
{
    value argv[] = {object, hash_from_pairs(2, (value[]){SYM("copy"), VALUE_TRUE})};
    return capi_call_builtin(capi_find_constant("Ractor"), SYM("make_shareable"),
                             capi_arguments(2, argv, PASS_KEYWORDS, NO_BLOCK));
}

CAPI bool rb_ractor_shareable_p_continue(value object)
{
    return is_truthy(BUILTIN(capi_find_constant("Ractor"), "shareable?", object));
}

/* Identity, equality and printing */

CAPI value rb_obj_id(value object)
{
    return object_id(object);
}

CAPI value rb_memory_id(value object)
{
    return is_heap(object) ? integer_from_long((long)object) : object_id(object);
}

CAPI value rb_equal(value left, value right)
{
    return boolean(values_equal(left, right));
}

CAPI int rb_eql(value left, value right)
{
    return values_eql(left, right);
}

CAPI value rb_inspect(value object)
{
    return value_inspect(object);
}

CAPI value rb_any_to_s(value object)
{
    return value_default_to_s(object);
}

/* Conversion. The wanted class comes as a type number, and its name is only for messages. */

static value call_converter(value object, const char *method)
{
    return call_if_responds(object, symbol_intern(method), ARGUMENTS());
}

static value check_converted(value object, value result, int type, const char *name, const char *method)
{
    if (type_number(result) != type)
        error_raise(error_type, "can't convert %T to %s (%T#%s gives %T)", object, name, object, method, result);
    return result;
}

static bool is_implicit(const char *method)
{
    static const char *const names[] = {"to_int", "to_ary", "to_str", "to_sym", "to_hash", "to_proc", "to_io"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(method, names[i]) == 0)
            return true;
    }
    return false;
}

CAPI value rb_convert_type(value object, int type, const char *name, const char *method)
{
    if (type_number(object) == type)
        return object;
    value result = call_converter(object, method);
    if (is_undefined(result))
        error_raise(error_type, "%s %K into %s", is_implicit(method) ? "no implicit conversion of" : "can't convert",
                    object, name);
    return check_converted(object, result, type, name, method);
}

CAPI value rb_check_convert_type(value object, int type, const char *name, const char *method)
{
    if (type_number(object) == type && type != TYPE_UNTYPED_DATA)
        return object;
    value result = call_converter(object, method);
    return is_undefined(result) || is_nil(result) ? VALUE_NIL : check_converted(object, result, type, name, method);
}

CAPI value rb_String(value object)
{
    return BUILTIN(module_kernel, "String", object);
}

/* Methods */

CAPI int rb_obj_respond_to(value object, ID name, int include_private)
{
    return responds_to(object, symbol_of_id(name), include_private);
}

CAPI int rb_respond_to(value object, ID name)
{
    return responds_to(object, symbol_of_id(name), false);
}

CAPI value rb_obj_method(value object, value name)
{
    return call_kernel(object, SYM("method"), ARGUMENTS(name));
}

CAPI value rb_obj_singleton_methods(int argc, const value *argv, value object)
{
    return call_kernel(object, SYM("singleton_methods"), (struct arguments){.count = argc, .values = argv});
}

CAPI void rb_extend_object(value object, value module)
{
    capi_check_type(module, TYPE_MODULE);
    value singleton = singleton_class_of(object);
    module_check_frozen(singleton);
    module_include(singleton, module);
}

CAPI value rb_obj_instance_eval(int argc, const value *argv, value object)
{
    return call_kernel(object, SYM("instance_eval"), capi_arguments(argc, argv, NO_KEYWORDS, current_block()));
}

CAPI value rb_obj_instance_exec(int argc, const value *argv, value object)
{
    return block_instance_exec(current_block(), object, (struct arguments){.count = argc, .values = argv});
}
