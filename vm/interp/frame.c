/* Environments that outlive their frames, and walking and tracing the stack. */
#include "vm/interp/execution.h"
#include "vm/interp/internal.h"

struct frame *current_frame;
struct frame *frames_end;
struct execution running;

static struct heap_environment *allocate_environment(struct code *code, struct environment *outer)
{
    struct heap_environment *heap = cell_new(TYPE_ENVIRONMENT, 0, sizeof *heap + code->local_count * sizeof(value));
    heap->environment.header.flags |= GC_BIT_FIXED;
    heap->environment.code = code;
    heap->environment.outer = outer;
    heap->environment.locals = heap->locals;
    return heap;
}

struct environment *environment_on_heap(struct code *code, struct environment *outer, value self)
{
    struct heap_environment *heap = allocate_environment(code, outer);
    heap->locals[0] = self;
    return &heap->environment;
}

value environment_block_parameter(struct environment *environment, unsigned index)
{
    if (is_undefined(environment->locals[index]))
        STORE(environment, environment->locals[index], block_to_proc(environment->block));
    return environment->locals[index];
}

struct environment *frame_escape(struct frame *frame)
{
    if (frame_has(frame, FRAME_ESCAPED))
        return &frame->twin->environment;
    stack_check();
    struct environment *own = &frame->environment;
    struct environment *outer = own->outer;
    if (outer && environment_is_frame(outer))
        outer = frame_escape((struct frame *)outer);
    value block = is_fixnum(own->block) ? block_to_proc(own->block) : own->block;
    if (own->code->parameters.has_block)
        environment_block_parameter(own, parameters_register_count(&own->code->parameters));

    struct heap_environment *twin = allocate_environment(own->code, outer);
    twin->environment.header.extra = own->header.extra;
    twin->environment.locals = own->locals;
    twin->environment.method = own->method;
    twin->environment.block = block;
    twin->environment.implicit = frame_has(frame, FRAME_HAS_IMPLICIT) ? own->implicit : NULL;
    twin->frame = frame;
    twin->fiber = running.fiber;
    frame->twin = twin;
    own->header.extra |= FRAME_ESCAPED;
    return &twin->environment;
}

void frame_close(struct frame *frame)
{
    struct heap_environment *twin = frame->twin;
    gc_barrier(twin);
    memcpy(twin->locals, frame->environment.locals, frame->environment.code->local_count * sizeof(value));
    twin->environment.locals = twin->locals;
    twin->frame = NULL;
    twin->fiber = VALUE_FALSE;
}

struct frame *environment_frame(struct environment *environment)
{
    if (environment_is_frame(environment))
        return (struct frame *)environment;
    const struct heap_environment *heap = (struct heap_environment *)environment;
    return heap->fiber == running.fiber ? heap->frame : NULL;
}

void environment_trace(struct heap_environment *heap, struct gc_visitor *visitor)
{
    struct environment *environment = &heap->environment;
    /* The owner writes live registers with no barrier, and answers for them. They are visited here as well for the
     * sake of writes through this environment while the owner is suspended. */
    if (heap->frame)
        gc_visit_conservatively(visitor, environment->locals, environment->locals + environment->code->local_count);
    else
        gc_visit_many(visitor, heap->locals, environment->code->local_count);
    gc_visit(visitor, &environment->code);
    gc_visit(visitor, &environment->outer);
    gc_visit(visitor, &environment->method);
    gc_visit(visitor, &environment->block);
    gc_visit(visitor, &environment->implicit);
    gc_visit(visitor, &heap->fiber);
}

/* Locals always hold values, and are traced precisely. Temporaries are never initialised, which makes calls cheap, so
 * they are scanned conservatively. So is everything while compiled code has put off its stores. */
void frames_trace(const struct frame *innermost, const struct frame *end, struct gc_visitor *visitor)
{
    const value *top = innermost < end ? frame_top(innermost) : NULL;
    for (const struct frame *frame = innermost; frame < end; frame++) {
        const struct environment *environment = &frame->environment;
        bool is_precise = frame_is_running_code(frame) && !frame_has(frame, FRAME_ESCAPED) && !frames_deferred;
        size_t precise_count = is_precise ? environment->code->local_count : 0;
        gc_visit_many(visitor, environment->locals, precise_count);
        gc_visit_conservatively(visitor, environment->locals + precise_count, top);
        top = environment->locals;

        gc_visit_conservatively(visitor, &environment->method, &environment->block + 1);
        if (!environment->code)
            continue;
        gc_visit_conservatively(visitor, &environment->code, &environment->outer + 1);
        if (frame_has(frame, FRAME_HAS_IMPLICIT))
            gc_visit_conservatively(visitor, &environment->implicit, &environment->implicit + 1);
        if (frame_has(frame, FRAME_ESCAPED))
            gc_visit_conservatively(visitor, &frame->block_proc, &frame->twin + 1);
    }
}

static struct environment *authority(struct environment *environment)
{
    bool has_twin = environment_is_frame(environment) && (environment->header.extra & FRAME_ESCAPED);
    return has_twin ? &((struct frame *)environment)->twin->environment : environment;
}

struct implicit_variables *environment_find_implicit(struct environment *environment)
{
    environment = authority(environment);
    return environment->header.extra & FRAME_HAS_IMPLICIT ? environment->implicit : NULL;
}

enum visibility environment_initial_visibility(const struct environment *environment)
{
    const struct code *code = environment->code;
    return code->kind == CODE_TOP ? VISIBILITY_PRIVATE : VISIBILITY_PUBLIC;
}

struct implicit_variables *environment_implicit(struct environment *environment)
{
    struct implicit_variables *implicit = environment_find_implicit(environment);
    if (implicit)
        return implicit;
    implicit = cell_new(TYPE_IMPLICIT_VARIABLES, SHAPE_NONE, sizeof *implicit);
    implicit->special.last_match = VALUE_UNDEFINED;
    implicit->special.last_line = VALUE_UNDEFINED;
    implicit->definition.definee = VALUE_UNDEFINED;
    implicit->definition.visibility = environment_initial_visibility(environment);
    environment = authority(environment);
    STORE(environment, environment->implicit, implicit);
    environment->header.extra |= FRAME_HAS_IMPLICIT;
    return implicit;
}

struct frame *frame_find_caller(void)
{
    frames_settle();
    for (struct frame *frame = current_frame; frame < frames_end; frame++) {
        if (frame_is_running_code(frame) && !frame->environment.code->builtin)
            return frame;
    }
    return NULL;
}

bool frame_caller_location(value *path, int *line)
{
    const struct frame *frame = frame_find_caller();
    if (!frame)
        return false;
    uint32_t offset = frame_offset(frame);
    *path = frame->environment.code->path;
    *line = code_line_at(frame->environment.code, offset ? offset - 1 : 0);
    return true;
}

struct method *environment_method(const struct environment *environment)
{
    while (!environment->method && environment->code && environment->outer)
        environment = environment->outer;
    return environment->method;
}

value environment_block(struct environment *environment)
{
    while (environment->code && environment->outer)
        environment = environment->outer;
    return environment->block;
}

const uintptr_t *frames_deferred;
