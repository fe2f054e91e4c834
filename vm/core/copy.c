/* dup and clone. */
#include "vm/core/runtime.h"
#include "vm/data/string_lock.h"

static bool is_its_own_copy(value object)
{
    return !is_heap(object) || is_bignum(object) || is_float(object);
}

static value copy_initialize_dup(value self, int argc, const value *argv)
{
    CALL(self, "initialize_copy", argv[0]);
    return self;
}

static value copy_initialize_copy(value self, int argc, const value *argv);

/* Skips the step in between unless it has been overridden, and the last if it would only check the fresh copy. */
static void run_initializer(value copy, value source, value name)
{
    if (!method_is_builtin(copy, name)) {
        call_method(copy, name, ARGUMENTS(source));
        return;
    }
    const struct method *method = method_find(dispatch_class_of(copy), SYM("initialize_copy"));
    if (!method || method->body.function != copy_initialize_copy)
        CALL(copy, "initialize_copy", source);
}

static bool is_copied_plainly(value object, enum fixed_shape shape)
{
    return header_of(object)->shape == shape && !(header_of(object)->flags & FLAG_ANNEXED) &&
           method_is_builtin(object, SYM("initialize_dup")) && method_is_builtin(object, SYM("initialize_copy"));
}

value copy_finish_dup(value copy, value source)
{
    field_copy_all(copy, source);
    object_copy_finalizers(copy, source);
    run_initializer(copy, source, SYM("initialize_dup"));
    return copy;
}

value copy_finish_clone(value copy, value source, value freeze)
{
    /* A module's singleton class is copied along with its other tables. */
    if (!is_module(source))
        singleton_class_copy(copy, source);
    field_copy_all(copy, source);
    object_copy_finalizers(copy, source);
    if (is_nil(freeze)) {
        run_initializer(copy, source, SYM("initialize_clone"));
    } else {
        struct arguments arguments = ARGUMENTS(source, hash_from_pairs(2, (value[]){SYM("freeze"), freeze}));
        arguments.keywords = true;
        call_method(copy, SYM("initialize_clone"), arguments);
    }
    if (is_nil(freeze) ? is_frozen(source) : is_truthy(freeze))
        object_freeze(copy);
    else if (is_nil(freeze) && is_string(source) && string_is_chilled(source))
        header_of(copy)->flags |= STRING_CHILLED;
    return copy;
}

value object_dup(value object)
{
    if (is_its_own_copy(object))
        return object;
    if (is_copied_plainly(object, SHAPE_ARRAY))
        return array_copy(object);
    if (is_copied_plainly(object, SHAPE_HASH))
        return hash_duplicate(object);
    return copy_finish_dup(object_allocate(class_of(object)), object);
}

static value copy_dup(value self, int argc, const value *argv)
{
    return object_dup(self);
}

value copy_freeze_option(int argc, const value *argv, int positional)
{
    value freeze;
    keywords_extract(keywords_take(&argc, argv), 1, (value[]){SYM("freeze")}, &freeze);
    arguments_check_count(argc, positional, positional);
    if (is_undefined(freeze))
        return VALUE_NIL;
    if (!is_nil(freeze) && freeze != VALUE_TRUE && freeze != VALUE_FALSE)
        error_raise(error_argument, "unexpected value for freeze: %T", freeze);
    return freeze;
}

static value copy_clone(value self, int argc, const value *argv)
{
    value freeze = copy_freeze_option(argc, argv, 0);
    if (!is_its_own_copy(self))
        return copy_finish_clone(object_allocate(class_of(self)), self, freeze);
    if (freeze == VALUE_FALSE)
        error_raise(error_argument, "can't unfreeze %T", self);
    return self;
}

static value copy_initialize_clone(value self, int argc, const value *argv)
{
    copy_freeze_option(argc, argv, 1);
    return copy_initialize_dup(self, 1, argv);
}

void copy_check_source(value copy, value source)
{
    object_check_frozen(copy);
    if (class_of(copy) != class_of(source))
        error_raise(error_type, "initialize_copy should take same class object");
}

static value copy_initialize_copy(value self, int argc, const value *argv)
{
    if (self != argv[0])
        copy_check_source(self, argv[0]);
    return self;
}

static const struct builtin copy_methods[] = {
    {"dup", copy_dup, 0, 0, 0},
    {"clone", copy_clone, 0, ANY_COUNT, 0},
    {"initialize_dup", copy_initialize_dup, 1, 1, BUILTIN_PRIVATE},
    {"initialize_clone", copy_initialize_clone, 0, ANY_COUNT, BUILTIN_PRIVATE},
    {"initialize_copy", copy_initialize_copy, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void copy_define_methods(void)
{
    define_methods(module_kernel, copy_methods);
}
