/* Instance variables. */
#include "vm/object/internal.h"

static struct vector **overflow_of(value object)
{
    return has_object_prefix(object) ? &((struct object *)object)->overflow : annex_fields(object);
}

static value *field_slot(value object, uint32_t index, void **holder)
{
    uint32_t inline_capacity = shapes[header_of(object)->shape].inline_capacity;
    if (index < inline_capacity) {
        *holder = (void *)object;
        return &((struct plain_object *)object)->fields[index];
    }
    struct vector *overflow = *overflow_of(object);
    *holder = overflow;
    return &overflow->slots[index - inline_capacity];
}

value field_at(value object, uint32_t index)
{
    void *holder;
    return *field_slot(object, index, &holder);
}

static void store_at(value object, uint32_t index, value content)
{
    void *holder;
    value *slot = field_slot(object, index, &holder);
    STORE(holder, *slot, content);
}

value field_find(value object, value name)
{
    int32_t index = is_heap(object) ? shape_find_field(header_of(object)->shape, name) : FIELD_ABSENT;
    return index == FIELD_ABSENT ? VALUE_UNDEFINED : field_at(object, (uint32_t)index);
}

value field_get(value object, value name)
{
    value content = field_find(object, name);
    return is_undefined(content) ? VALUE_NIL : content;
}

/* Later instances of the class get room for as many fields in their own cells. */
static void learn_capacity(value object, uint32_t field_count)
{
    struct module *klass = dispatch_class_of(object);
    uint32_t capacity = (field_count + 1) & ~1U;
    if (header_of(object)->type != TYPE_OBJECT || (value)klass == class_object || module_has(klass, MODULE_SINGLETON))
        return;
    if (capacity <= LARGEST_INLINE_CAPACITY && capacity > shapes[klass->instance_shape].inline_capacity)
        klass->instance_shape = shape_root(klass, capacity);
}

static void reserve_overflow(value object, size_t count)
{
    struct vector **overflow = overflow_of(object);
    size_t capacity = *overflow ? vector_capacity(*overflow) : 0;
    if (count <= capacity)
        return;
    struct vector *larger = vector_new(capacity * 2 + 3);
    if (capacity > 0)
        memcpy(larger->slots, (*overflow)->slots, capacity * sizeof(value));
    STORE(object, *overflow, larger);
}

void field_set_unchecked(value object, value name, value content)
{
    uint32_t shape = header_of(object)->shape;
    int32_t index = shape_find_field(shape, name);
    if (index == FIELD_ABSENT) {
        uint32_t count = shapes[shape].field_count + 1;
        if (count > shapes[shape].inline_capacity) {
            learn_capacity(object, count);
            reserve_overflow(object, count - shapes[shape].inline_capacity);
        }
        header_of(object)->shape = shape_transition(shape, name);
        index = (int32_t)count - 1;
    }
    store_at(object, (uint32_t)index, content);
}

void field_set(value object, value name, value content)
{
    object_check_frozen(object);
    if (is_string(object) && (header_of(object)->flags & STRING_CHILLED))
        string_modify(object);
    field_set_unchecked(object, name, content);
}

value field_remove(value object, value name)
{
    object_check_frozen(object);
    uint32_t shape = header_of(object)->shape;
    int32_t index = shape_find_field(shape, name);
    if (index == FIELD_ABSENT)
        return VALUE_UNDEFINED;
    uint32_t smaller = shape_rebuild(shape, shapes[shape].klass, name);
    value content = field_at(object, (uint32_t)index);
    uint32_t last = shapes[smaller].field_count;
    for (uint32_t i = (uint32_t)index; i < last; i++)
        store_at(object, i, field_at(object, i + 1));
    store_at(object, last, VALUE_FALSE);
    header_of(object)->shape = smaller;
    return content;
}

value field_names(value object, bool include_hidden)
{
    uint32_t count = shapes[shape_of(object)].field_count;
    value visible = array_new(count);
    if (count == 0)
        return visible;
    const value *names = shape_field_names(shape_of(object));
    for (uint32_t i = 0; i < count; i++) {
        if (include_hidden || symbol_text(names[i])[0] == '@')
            array_push(visible, names[i]);
    }
    return visible;
}

void field_copy_all(value target, value source)
{
    uint32_t shape = shape_of(source);
    uint32_t count = shapes[shape].field_count;
    if (count == 0)
        return;
    const struct shape *empty = &shapes[header_of(target)->shape];
    if (empty->field_count == 0 && empty->klass == shapes[shape].klass && count <= empty->inline_capacity &&
        empty->inline_capacity == shapes[shape].inline_capacity) {
        gc_barrier((void *)target);
        memcpy(((struct plain_object *)target)->fields, ((struct plain_object *)source)->fields, count * sizeof(value));
        header_of(target)->shape = shape;
        return;
    }
    const value *names = shape_field_names(shape);
    for (uint32_t i = 0; i < count; i++)
        field_set_unchecked(target, names[i], field_at(source, i));
}
