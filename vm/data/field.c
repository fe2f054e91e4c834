/* Instance variables. */
#include "vm/data/annex.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/data/hash.h"
#include "vm/data/internal.h"
#include "vm/data/shape.h"
#include "vm/data/string.h"
#include "vm/data/string_lock.h"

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

static bool has_table(value object)
{
    return shapes[shape_of(object)].has_table;
}

/* A Hash by identity, from names to contents. */
static value table_of(value object)
{
    return field_at(object, shapes[shape_of(object)].field_count - 1);
}

static uint32_t placed_count(value object)
{
    return shapes[shape_of(object)].field_count - has_table(object);
}

value field_find(value object, value name)
{
    int32_t index = is_heap(object) ? shape_find_field(header_of(object)->shape, name) : FIELD_ABSENT;
    if (index != FIELD_ABSENT)
        return field_at(object, (uint32_t)index);
    return UNLIKELY(has_table(object)) ? hash_find(table_of(object), name) : VALUE_UNDEFINED;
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
    uint32_t capacity = shape_round_capacity(field_count);
    if (!is_plain_object(object) || (value)klass == class_object || module_has(klass, MODULE_SINGLETON))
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

/* `shape` has one more field than the object. */
static inline void append(value object, uint32_t shape, value content)
{
    uint32_t count = shapes[shape].field_count;
    if (count > shapes[shape].inline_capacity) {
        learn_capacity(object, count);
        reserve_overflow(object, count - shapes[shape].inline_capacity);
    }
    header_of(object)->shape = shape;
    store_at(object, count - 1, content);
}

static void set_in_table(value object, value name, value content)
{
    if (!has_table(object))
        append(object, shape_with_table(shape_of(object)), hash_new_by_identity());
    hash_set(table_of(object), name, content);
}

void field_set_unchecked(value object, value name, value content)
{
    uint32_t shape = header_of(object)->shape;
    int32_t index = shape_find_field(shape, name);
    if (index != FIELD_ABSENT)
        store_at(object, (uint32_t)index, content);
    else if (LIKELY(shape = shape_transition(shape, name)))
        append(object, shape, content);
    else
        set_in_table(object, name, content);
}

void field_set(value object, value name, value content)
{
    object_check_frozen(object);
    if (is_string(object) && string_is_chilled(object))
        string_modify(object);
    field_set_unchecked(object, name, content);
}

static void move_all_to_table(value object)
{
    const struct shape *shape = &shapes[shape_of(object)];
    const value *names = shape_field_names(shape_of(object));
    value table = hash_new_by_identity();
    for (uint32_t i = 0; i < placed_count(object); i++)
        hash_set(table, names[i], field_at(object, i));
    if (has_table(object))
        hash_update(table, table_of(object));
    uint32_t emptied = shape_with_table(shape_root_like(shape_of(object), shape->klass));
    for (uint32_t i = 0; i < shape->field_count; i++)
        store_at(object, i, i == 0 ? table : VALUE_FALSE);
    header_of(object)->shape = emptied;
}

value field_remove(value object, value name)
{
    object_check_frozen(object);
    uint32_t shape = header_of(object)->shape;
    int32_t index = shape_find_field(shape, name);
    if (index == FIELD_ABSENT)
        return has_table(object) ? hash_delete(table_of(object), name) : VALUE_UNDEFINED;
    uint32_t smaller = shape_without(shape, name);
    if (!smaller) {
        move_all_to_table(object);
        return hash_delete(table_of(object), name);
    }
    value content = field_at(object, (uint32_t)index);
    uint32_t last = shapes[smaller].field_count;
    for (uint32_t i = (uint32_t)index; i < last; i++)
        store_at(object, i, field_at(object, i + 1));
    store_at(object, last, VALUE_FALSE);
    header_of(object)->shape = smaller;
    return content;
}

static void list_name(value names, value name, bool include_hidden)
{
    if (include_hidden || symbol_text(name)[0] == '@')
        array_push(names, name);
}

value field_names(value object, bool include_hidden)
{
    uint32_t count = shapes[shape_of(object)].field_count;
    value visible = array_new(count);
    if (count == 0)
        return visible;
    const value *names = shape_field_names(shape_of(object));
    for (uint32_t i = 0; i < placed_count(object); i++)
        list_name(visible, names[i], include_hidden);
    value name;
    value content;
    for (long cursor = 0; has_table(object) && hash_next(table_of(object), &cursor, &name, &content);)
        list_name(visible, name, include_hidden);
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
        empty->inline_capacity == shapes[shape].inline_capacity && !shapes[shape].has_table) {
        gc_barrier((void *)target);
        memcpy(((struct plain_object *)target)->fields, ((struct plain_object *)source)->fields, count * sizeof(value));
        header_of(target)->shape = shape;
        return;
    }
    const value *names = shape_field_names(shape);
    for (uint32_t i = 0; i < placed_count(source); i++)
        field_set_unchecked(target, names[i], field_at(source, i));
    value name;
    value content;
    for (long cursor = 0; has_table(source) && hash_next(table_of(source), &cursor, &name, &content);)
        field_set_unchecked(target, name, content);
}
