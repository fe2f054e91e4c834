/* Allocating, freezing and identifying objects. */
#include "vm/data/core_classes.h"
#include "vm/data/internal.h"
#include "vm/data/shape.h"
#include "vm/data/string.h"

/* So that even a class's first instances have room for their fields, and all come to have one shape. */
static uint32_t count_initialized_fields(const struct module *klass)
{
    struct symbol_table names = {0};
    for (const struct ancestor *ancestor = klass->ancestors; ancestor; ancestor = ancestor_next(ancestor)) {
        const struct method *method = (struct method *)symbol_table_get(&ancestor->module->methods, SYM("initialize"));
        if (method && (method->kind != METHOD_BYTECODE || !code_list_assigned_fields(method->body.code, &names)))
            break;
    }
    uint32_t count = names.used;
    symbol_table_free(&names);
    return count;
}

static inline value allocate_with_fields(value klass, enum value_type type)
{
    struct module *module = module_of(klass);
    if (UNLIKELY(!module->instance_shape)) {
        uint32_t inherited = module->superclass ? shapes[module->superclass->instance_shape].inline_capacity : 0;
        uint32_t expected = shape_round_capacity(count_initialized_fields(module));
        expected = expected < LARGEST_INLINE_CAPACITY ? expected : LARGEST_INLINE_CAPACITY;
        module->instance_shape = shape_root(module, expected > inherited ? expected : inherited);
    }
    size_t size = plain_object_size(module->instance_shape);
    return (value)object_cell_new(type, module->instance_shape, size);
}

value object_allocate_plain(value klass)
{
    return allocate_with_fields(klass, TYPE_OBJECT);
}

value object_allocate_opaque(value klass)
{
    return allocate_with_fields(klass, TYPE_OPAQUE_OBJECT);
}

uint32_t shape_with_fields(value klass, uint32_t count, const value *names)
{
    uint32_t shape = shape_root(module_of(klass), shape_round_capacity(count));
    for (uint32_t i = 0; i < count; i++)
        shape = shape_transition(shape, names[i]);
    return shape;
}

value object_allocate(value klass)
{
    const struct module *module = module_of(klass);
    if (LIKELY(module->allocator && !module_has(module, MODULE_SINGLETON)))
        return module->allocator(klass);
    if (module_has(module, MODULE_SINGLETON))
        error_raise(error_type, "can't create instance of singleton class");
    if (module_has(module, MODULE_UNINITIALIZED))
        error_raise(error_type, "can't instantiate uninitialized class");
    error_raise(error_type, "allocator undefined for %V", module_display_name(klass));
}

value object_freeze(value object)
{
    if (is_frozen(object))
        return object;
    header_of(object)->flags |= FLAG_FROZEN;
    if (is_string(object))
        header_of(object)->flags &= ~STRING_CHILLED;
    struct module *klass = dispatch_class_of(object);
    if (klass && module_has(klass, MODULE_SINGLETON) && klass->attached == object)
        klass->object.header.flags |= FLAG_FROZEN;
    return object;
}

uint64_t object_identity_hash(value object)
{
    /* The address is the identity, so the object must keep it. */
    if (is_heap(object) && !(header_of(object)->flags & GC_BIT_FIXED))
        gc_fix((void *)object);
    return keyed_hash_word(object);
}

void *native_new(value klass, const struct native_type *type, size_t size)
{
    struct native *native = object_cell_new((type->cell_type ? type->cell_type : TYPE_NATIVE) | GC_BIT_FIXED,
                                            is_nil(klass) ? SHAPE_NONE : shape_for_class(klass), size);
    native->type = type;
    if (type->cleanup)
        gc_request_cleanup(native);
    return native;
}

_Noreturn void native_raise_mismatch(value object, const struct native_type *type)
{
    error_raise(error_type, "wrong argument type %K (expected %s)", object, type->name);
}
