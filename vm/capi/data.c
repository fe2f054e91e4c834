/* Wrapping an extension's struct in an object, and the end of those structs when the program ends. */
#include "vm/capi/internal.h"

struct exit_function {
    void (*function)(void *vm);
    struct exit_function *earlier;
};

static bool has_made_any;
static struct exit_function *exit_functions;

/* Class#new would make a plain object of a class that has no allocator of its own, and its methods would misread that.
 */
static void prepare_to_wrap(value klass)
{
    has_made_any = true;
    /* A loop in C may make any number of objects without reaching a poll point. */
    finalizers_keep_up();
    if (!klass)
        return;
    if (!is_class(klass))
        capi_check_type(klass, TYPE_CLASS);
    if (module_of(klass)->allocator == object_allocate_plain && klass != class_object) {
        class_set_allocator(klass, NULL);
        warn_always("undefining the allocator of T_DATA class %V", klass);
    }
}

CAPI value rb_data_typed_object_wrap(value klass, void *data, const struct foreign_type *type)
{
    prepare_to_wrap(klass);
    return foreign_new_typed(klass, data, type);
}

CAPI value rb_data_object_wrap(value klass, void *data, foreign_callback mark, foreign_callback release)
{
    prepare_to_wrap(klass);
    return foreign_new_untyped(klass, data, mark, release);
}

CAPI value rb_data_typed_object_zalloc(value klass, size_t size, const struct foreign_type *type)
{
    value object = rb_data_typed_object_wrap(klass, NULL, type);
    ((struct typed_data *)object)->data = memory_allocate_zeroed(1, size);
    return object;
}

CAPI value rb_data_object_zalloc(value klass, size_t size, foreign_callback mark, foreign_callback release)
{
    value object = rb_data_object_wrap(klass, NULL, mark, release);
    ((struct untyped_data *)object)->data = memory_allocate_zeroed(1, size);
    return object;
}

CAPI int rb_typeddata_inherited_p(const struct foreign_type *type, const struct foreign_type *ancestor)
{
    while (type && type != ancestor)
        type = type->parent;
    return type != NULL;
}

CAPI int rb_typeddata_is_kind_of(value object, const struct foreign_type *type)
{
    return has_type(object, TYPE_TYPED_DATA) && rb_typeddata_inherited_p(((struct typed_data *)object)->type, type);
}

CAPI void *rb_check_typeddata(value object, const struct foreign_type *type)
{
    if (LIKELY(rb_typeddata_is_kind_of(object, type)))
        return ((struct typed_data *)object)->data;
    if (has_type(object, TYPE_TYPED_DATA))
        error_raise(error_type, "wrong argument type %s (expected %s)", ((struct typed_data *)object)->type->name,
                    type->name);
    error_raise(error_type, "wrong argument type %K (expected %s)", object, type->name);
}

CAPI void ruby_vm_at_exit(void (*function)(void *vm))
{
    struct exit_function *entry = memory_allocate(sizeof *entry);
    *entry = (struct exit_function){function, exit_functions};
    exit_functions = entry;
}

CAPI bool ruby_free_at_exit_p(void)
{
    return false;
}

/* What is sealed belongs to the mold, as its finalizers do. */
static void release_if_own(void *cell, void *data)
{
    if (is_foreign((value)cell) && !(gc_is_sealed(cell) && finalizers_are_inherited()))
        foreign_release((value)cell);
}

void capi_finish(void)
{
    if (has_made_any) {
        gc_settings.disabled = true;
        gc_each_cell(release_if_own, NULL);
        object_run_finalizers();
    }
    for (; exit_functions; exit_functions = exit_functions->earlier)
        exit_functions->function(NULL);
}
