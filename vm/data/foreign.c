#include "vm/data/foreign.h"

#include "vm/base/pile.h"
#include "vm/data/core_classes.h"
#include "vm/data/internal.h"

_Static_assert(offsetof(struct typed_data, type) == 24 && offsetof(struct typed_data, data) == 32, "RTypedData");
_Static_assert(offsetof(struct untyped_data, mark) == 16 && offsetof(struct untyped_data, data) == 32, "RData");
_Static_assert(offsetof(struct native_type, parent) == offsetof(struct foreign_type, parent) &&
                   offsetof(struct native, type) == offsetof(struct typed_data, type),
               "an extension follows the parents of whatever typed data it is given");

/* RUBY_DEFAULT_FREE */
#define PLAIN_FREE ((foreign_callback)-1)

/* An extension may use bits 12 to 29 for itself, and the known ones start from the low end. */
#define FLAG_UNPROTECTED (1U << 29)

static struct gc_visitor *tracing_visitor;
static struct pile roots;

void foreign_unprotect(value object)
{
    if (header_of(object)->flags & FLAG_UNPROTECTED)
        return;
    header_of(object)->flags |= FLAG_UNPROTECTED;
    gc_unprotect((void *)object);
}

static void *allocate(value klass, enum value_type type, size_t size)
{
    value shown = klass ? klass : class_basic_object;
    uint32_t shape = type == TYPE_UNTYPED_DATA ? shape_annexed_root(module_of(shown)) : shape_for_class(shown);
    struct basic *object = object_cell_new(type | GC_BIT_FIXED, shape, size);
    object->klass = klass;
    gc_request_cleanup(object);
    return object;
}

value foreign_new_typed(value klass, void *data, const struct foreign_type *type)
{
    struct typed_data *object = allocate(klass, TYPE_TYPED_DATA, sizeof *object);
    object->type = type;
    object->data = data;
    if (type->mark && !(type->flags & FOREIGN_HAS_BARRIER))
        foreign_unprotect((value)object);
    return (value)object;
}

value foreign_new_untyped(value klass, void *data, foreign_callback mark, foreign_callback free)
{
    struct untyped_data *object = allocate(klass, TYPE_UNTYPED_DATA, sizeof *object);
    object->mark = mark;
    object->free = free;
    object->data = data;
    /* Also with no mark function, since the extension may store one later. */
    foreign_unprotect((value)object);
    return (value)object;
}

void foreign_trace(value object, struct gc_visitor *visitor)
{
    const struct typed_data *typed = (struct typed_data *)object;
    bool is_typed = has_type(object, TYPE_TYPED_DATA);
    foreign_callback mark = is_typed ? typed->type->mark : ((struct untyped_data *)object)->mark;
    if (!mark || !typed->data)
        return;
    if (is_typed && (typed->type->flags & FOREIGN_MARKS_BY_OFFSETS)) {
        for (const size_t *offset = (const size_t *)mark; *offset != SIZE_MAX; offset++)
            gc_visit(visitor, (char *)typed->data + *offset);
        return;
    }
    /* A visitor that walks the heap may trace another object from inside this one. */
    struct gc_visitor *outer = tracing_visitor;
    tracing_visitor = visitor;
    mark(typed->data);
    tracing_visitor = outer;
}

struct gc_visitor *foreign_visitor(void)
{
    return tracing_visitor;
}

void foreign_release(value object)
{
    struct typed_data *typed = (struct typed_data *)object;
    bool is_typed = has_type(object, TYPE_TYPED_DATA);
    foreign_callback release = is_typed ? typed->type->free : ((struct untyped_data *)object)->free;
    void *data = typed->data;
    typed->data = NULL;
    if (!data || !release)
        return;
    if (release != PLAIN_FREE)
        finalizer_queue_call(release, data);
    if (release == PLAIN_FREE || (is_typed && (typed->type->flags & FOREIGN_EMBEDDABLE)))
        finalizer_queue_call(free, data);
}

size_t foreign_size(value object)
{
    const struct typed_data *typed = (struct typed_data *)object;
    return has_type(object, TYPE_TYPED_DATA) && typed->data && typed->type->size ? typed->type->size(typed->data) : 0;
}

void foreign_add_root(value *address)
{
    value **place = pile_add(&roots, sizeof *place);
    if (!place)
        error_raise_no_memory();
    *place = address;
}

void foreign_remove_root(const value *address)
{
    value **addresses = roots.items;
    for (size_t i = roots.count; i-- > 0;) {
        if (addresses[i] == address) {
            addresses[i] = addresses[--roots.count];
            return;
        }
    }
}

void foreign_trace_roots(struct gc_visitor *visitor)
{
    value **addresses = roots.items;
    for (size_t i = 0; i < roots.count; i++)
        gc_visit_conservatively(visitor, addresses[i], addresses[i] + 1);
}
