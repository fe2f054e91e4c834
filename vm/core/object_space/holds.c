/* A cell's references in the program's terms. Each kind of cell names those that it can; the collector's own trace
 * then supplies the rest, so that none is missed. */
#include "vm/core/object_space/internal.h"
#include "vm/core/runtime.h"
#include "vm/data/foreign.h"
#include "vm/data/shape.h"
#include "vm/thread/lifetime.h"
#include "vm/thread/state.h"

static void visit_cell(struct gc_visitor *visitor, void *cell)
{
    struct hold_visitor *holds = (struct hold_visitor *)visitor;
    holds->visit(holds, cell, holds->current);
}

static void visit_edge(struct gc_visitor *visitor, uintptr_t *slot)
{
    visit_cell(visitor, (void *)*slot);
}

/* A visitor for the collector's tracing, whose every edge is this hold. */
static struct gc_visitor *as(struct hold_visitor *visitor, enum hold_kind kind, value name)
{
    visitor->visitor = (struct gc_visitor){.edge = visit_edge, .pinned = visit_cell};
    visitor->current = (struct hold){kind, name};
    return &visitor->visitor;
}

static void offer(struct hold_visitor *visitor, value target, enum hold_kind kind, value name)
{
    if (is_heap(target))
        visit_cell(as(visitor, kind, name), (void *)target);
}

static void holds_of_fields(value object, struct hold_visitor *visitor)
{
    for (const struct shape *shape = &shapes[shape_of(object)]; shape->field_count; shape = &shapes[shape->parent])
        offer(visitor, field_at(object, shape->field_count - 1), HOLD_FIELD, shape->name);
}

static void holds_of_module(const struct module *module, struct hold_visitor *visitor)
{
    SYMBOL_TABLE_EACH (&module->constants, entry)
        offer(visitor, ((struct constant *)entry->content)->content, HOLD_CONSTANT, entry->name);
    SYMBOL_TABLE_EACH (&module->class_variables, entry)
        offer(visitor, ((struct class_variable *)entry->content)->content, HOLD_CLASS_VARIABLE, entry->name);
    SYMBOL_TABLE_EACH (&module->methods, entry)
        offer(visitor, entry->content, HOLD_METHOD, entry->name);
}

/* It follows the shapes, since field_find may build an index. */
static value member_names(value object)
{
    for (const struct module *klass = dispatch_class_of(object); klass; klass = klass->superclass) {
        for (const struct shape *shape = &shapes[shape_of((value)klass)]; shape->field_count;
             shape = &shapes[shape->parent]) {
            if (shape->name == SYM("members"))
                return field_at((value)klass, shape->field_count - 1);
        }
    }
    return VALUE_NIL;
}

static void holds_of_struct(const struct struct_object *object, struct hold_visitor *visitor)
{
    value names = member_names((value)object);
    for (size_t i = 0; is_array(names) && i < struct_length(object); i++)
        offer(visitor, object->members[i], HOLD_MEMBER, array_at(names, (long)i));
}

static void holds_of_hash(value hash, struct hold_visitor *visitor)
{
    value key, content;
    for (long cursor = 0; hash_next(hash, &cursor, &key, &content);) {
        offer(visitor, key, HOLD_HASH_KEY, 0);
        offer(visitor, content, HOLD_HASH_VALUE, key);
    }
}

static void holds_of_locals(const struct environment *environment, enum hold_kind kind, struct hold_visitor *visitor)
{
    for (size_t i = 0; i < environment->code->local_count; i++) {
        value name = i == 0 ? SYM("self") : environment->code->local_names[i];
        gc_visit_conservatively(as(visitor, kind, name), &environment->locals[i], &environment->locals[i + 1]);
    }
}

static void holds_of_frames(const struct frame *frame, const struct frame *end, struct hold_visitor *visitor)
{
    for (; frame && frame < end; frame++) {
        if (frame_is_running_code(frame))
            holds_of_locals(&frame->environment, HOLD_LOCAL_VARIABLE, visitor);
    }
}

static void holds_of_fiber(const struct fiber *fiber, struct hold_visitor *visitor)
{
    offer(visitor, fiber->locals, HOLD_THREAD_LOCALS, 0);
    offer(visitor, fiber->storage, HOLD_THREAD_LOCALS, 0);
    offer(visitor, fiber->proc, HOLD_INTERNAL, 0);
    if (fiber->status == FIBER_SUSPENDED || (fiber->status == FIBER_CURRENT && fiber->thread != running_thread)) {
        holds_of_frames(fiber->frame, fiber->frames_end, visitor);
        fiber_trace_stacks(fiber, as(visitor, HOLD_STACK, 0));
    }
}

void holds_of_cell(void *cell, struct hold_visitor *visitor)
{
    value object = (value)cell;
    if (cell_is_visible(cell)) {
        holds_of_fields(object, visitor);
        offer(visitor, (value)dispatch_class_of(object), HOLD_CLASS, 0);
    }
    for (long i = 0; is_array(object) && i < array_length(object); i++)
        offer(visitor, array_at(object, i), HOLD_ARRAY_INDEX, fixnum(i));
    if (is_hash(object))
        holds_of_hash(object, visitor);
    else if (is_module(object))
        holds_of_module(cell, visitor);
    else if (has_type(object, TYPE_STRUCT))
        holds_of_struct(cell, visitor);
    else if (has_type(object, TYPE_ENVIRONMENT))
        holds_of_locals(cell, HOLD_CLOSURE_VARIABLE, visitor);
    else if (is_proc(object) && proc_of(object)->code)
        offer(visitor, proc_of(object)->self, HOLD_CLOSURE_VARIABLE, SYM("self"));
    else if (is_native(object, &fiber_type))
        holds_of_fiber(cell, visitor);
    gc_trace_cell(cell, as(visitor, HOLD_INTERNAL, 0));
}

static void offer_global(value name, value content, void *visitor)
{
    offer(visitor, content, HOLD_GLOBAL, name);
}

void holds_of_globals(struct hold_visitor *visitor)
{
    globals_each_stored(offer_global, visitor);
}

void holds_of_threads(struct hold_visitor *visitor)
{
    EACH_THREAD (thread)
        offer(visitor, (value)thread, HOLD_THREAD, 0);
    if (running_thread)
        holds_of_frames(current_frame, frames_end, visitor);
    threads_trace_roots(as(visitor, HOLD_STACK, 0));
    foreign_trace_roots(as(visitor, HOLD_VM, 0));
}

void holds_of_vm(struct hold_visitor *visitor)
{
    gc_trace_added_roots(as(visitor, HOLD_VM, 0));
}

static const struct root_category root_categories[] = {
    {"vm", holds_of_vm},
    {"global_tbl", holds_of_globals},
    {"machine_context", holds_of_threads},
    {0},
};

const struct root_category *holds_root_categories(void)
{
    return root_categories;
}
