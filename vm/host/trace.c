/* The collector's view of each type: one trace function serves marking, moving, verifying and dumping. None writes
 * to a cell unless something has moved, so that tracing keeps sealed pages shared. */
#include "vm/capi/capi.h"
#include "vm/core/map/map.h"
#include "vm/core/object_space/events.h"
#include "vm/core/object_space/weak_table.h"
#include "vm/core/runtime.h"
#include "vm/data/annex.h"
#include "vm/data/foreign.h"
#include "vm/data/shape.h"
#include "vm/host/internal.h"
#include "vm/interp/cache.h"
#include "vm/interp/execution.h"
#include "vm/thread/lifetime.h"

static void trace_string(struct string *string, struct gc_visitor *visitor)
{
    if (!(string->header.flags & STRING_EXTERNAL))
        return;
    const struct bytes *before = string->buffer;
    gc_visit(visitor, &string->buffer);
    if (string->buffer != before)
        string->bytes = (char *)string->buffer + (string->bytes - (const char *)before);
}

static void trace_array(struct array *array, struct gc_visitor *visitor)
{
    const struct header *before = array->holder;
    if (before == &array->header) {
        gc_visit_many(visitor, array->items, (size_t)array->length);
        return;
    }
    gc_visit(visitor, &array->holder);
    if (array->holder != before)
        array->items = (value *)array->holder + (array->items - (const value *)before);
}

static void trace_method(struct method *method, struct gc_visitor *visitor)
{
    if (method->kind == METHOD_BYTECODE || method->kind == METHOD_PROC)
        gc_visit(visitor, &method->body);
    gc_visit(visitor, &method->name);
    gc_visit(visitor, &method->original_name);
    gc_visit(visitor, &method->owner);
    gc_visit(visitor, &method->definee);
    gc_visit(visitor, &method->origin);
    gc_visit(visitor, &method->location);
    if (method->position) {
        struct module *host = method->position->host;
        gc_visit(visitor, &host);
    }
}

static void trace_proc(struct proc *proc, struct gc_visitor *visitor)
{
    gc_visit(visitor, &proc->self);
    if (proc->code) {
        gc_visit(visitor, &proc->code);
        gc_visit(visitor, &proc->environment);
    }
}

static void trace_object(struct object *object, struct gc_visitor *visitor)
{
    switch (object->header.type) {
    case TYPE_STRING:
        trace_string((struct string *)object, visitor);
        break;
    case TYPE_ARRAY:
        trace_array((struct array *)object, visitor);
        break;
    case TYPE_HASH:
        hash_trace(object, visitor);
        break;
    case TYPE_FLOAT:
    case TYPE_BIGNUM:
        break;
    case TYPE_OBJECT:
    case TYPE_OPAQUE_OBJECT: {
        const struct shape *shape = &shapes[object->header.shape];
        size_t count = shape->field_count < shape->inline_capacity ? shape->field_count : shape->inline_capacity;
        gc_visit_many(visitor, ((struct plain_object *)object)->fields, count);
        break;
    }
    case TYPE_TYPED_DATA:
    case TYPE_UNTYPED_DATA:
        foreign_trace((value)object, visitor);
        break;
    case TYPE_CLASS:
    case TYPE_MODULE:
        module_trace((struct module *)object, visitor);
        break;
    case TYPE_RANGE:
        gc_visit(visitor, &((struct range *)object)->begin);
        gc_visit(visitor, &((struct range *)object)->end);
        break;
    case TYPE_STRUCT:
        gc_visit_many(visitor, ((struct struct_object *)object)->members,
                      struct_length((struct struct_object *)object));
        break;
    case TYPE_PROC:
        trace_proc((struct proc *)object, visitor);
        break;
    default: {
        const struct native_type *type = ((struct native *)object)->type;
        if (type && type->trace)
            type->trace(object, visitor);
    }
    }
}

static void trace_internal(struct header *cell, struct gc_visitor *visitor)
{
    switch (cell->type) {
    case TYPE_CODE:
        code_trace((struct code *)cell, visitor);
        break;
    case TYPE_METHOD:
        trace_method((struct method *)cell, visitor);
        break;
    case TYPE_ENVIRONMENT:
        environment_trace((struct heap_environment *)cell, visitor);
        break;
    case TYPE_SCOPE:
        gc_visit(visitor, &((struct scope *)cell)->module);
        gc_visit(visitor, &((struct scope *)cell)->parent);
        gc_visit(visitor, &((struct scope *)cell)->refinements);
        break;
    case TYPE_IMPLICIT_VARIABLES:
        gc_visit(visitor, &((struct implicit_variables *)cell)->special.last_match);
        gc_visit(visitor, &((struct implicit_variables *)cell)->special.last_line);
        gc_visit(visitor, &((struct implicit_variables *)cell)->definition.definee);
        break;
    case TYPE_JUMP:
        gc_visit(visitor, &((struct jump *)cell)->result);
        break;
    default:
        vm_panic("cell %p has the unknown type %d", (void *)cell, cell->type);
    }
}

static void trace(void *cell, struct gc_visitor *visitor)
{
    struct header *header = cell;
    if (type_is_internal(header->type)) {
        trace_internal(header, visitor);
        return;
    }
    /* The classes of the fixed shapes are roots. */
    if (header->shape >= SHAPE_FIRST_DYNAMIC)
        gc_visit(visitor, &shapes[header->shape].klass);
    if (has_object_prefix((value)cell))
        gc_visit(visitor, &((struct object *)cell)->overflow);
    else if (header->flags & FLAG_ANNEXED)
        gc_visit(visitor, annex_fields((value)cell));
    trace_object(cell, visitor);
}

static void cleanup(void *cell)
{
    const struct header *header = cell;
    if (header->type == TYPE_STRING && (header->flags & STRING_INTERNED))
        string_forget_interned((value)cell);
    else if (is_module((value)cell))
        module_cleanup(cell);
    else if (header->type == TYPE_CODE)
        code_cleanup(cell);
    else if (is_foreign((value)cell))
        foreign_release((value)cell);
    else if (is_any_native((value)cell) && ((struct native *)cell)->type->cleanup)
        ((struct native *)cell)->type->cleanup(cell);
    if (header->flags & FLAG_ANNEXED)
        annex_forget((value)cell);
    allocation_site_forget(cell);
}

static void moved(void *cell, void *old_address)
{
    struct string *string = cell;
    struct array *array = cell;
    allocation_site_move(cell, old_address);
    collection_note_move(cell, old_address);
    if (string->header.type == TYPE_STRING && !(string->header.flags & STRING_EXTERNAL)) {
        string->bytes = (char *)cell + (string->bytes - (char *)old_address);
    } else if (array->header.type == TYPE_ARRAY && array->holder == old_address) {
        array->holder = &array->header;
        array->items = (value *)cell + (array->items - (value *)old_address);
    }
}

static void paused(uint64_t nanoseconds)
{
    thread_note_gc_pause(nanoseconds);
    collection_note_pause();
    if (leftovers_exist())
        thread_request_gc_poll();
}

/* What extensions read for themselves, and so take on trust. */
static const char *check(const void *cell)
{
    value object = (value)cell;
    const struct basic *basic = cell;
    if (type_is_internal(basic->header.type))
        return NULL;
    if (basic->klass && basic->klass != (value)dispatch_class_of(object))
        return "the class word is not the shape's class";
    if (is_string(object) && *string_end(object) != '\0' && !string_has(object, STRING_BEING_FILLED))
        return "a string is not terminated";
    if (is_string(object) && !string_has(object, STRING_HAS_POINTER))
        return "a string has lost its flags";
    if (is_hash(object) && !hash_has(object, HASH_HAS_TABLE))
        return "a hash has lost its flags";
    return NULL;
}

static void trace_roots(struct gc_visitor *visitor)
{
    threads_trace_roots(visitor);
    foreign_trace_roots(visitor);
}

const struct gc_embedder vm_embedder = {
    .trace = trace,
    .trace_roots = trace_roots,
    .pin = capi_pin,
    .cleanup = cleanup,
    .moved = moved,
    .check = check,
    .after_compaction = caches_forget_constants,
    .mark_immediate = symbol_mark,
    .marking_finished = symbols_begin_sweep,
    .sweep_immediates = symbols_sweep_further,
    .paused = paused,
    .wants_poll = thread_request_gc_poll,
    .out_of_memory = error_raise_no_memory,
};
