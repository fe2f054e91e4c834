/* The debug inspector: the frames of the running fiber, numbered as in a backtrace. */
#include "vm/capi/internal.h"
#include "vm/core/kernel/kernel.h"
#include "vm/interp/backtrace.h"

/* It lives on the stack of rb_debug_inspector_open, so its frames outlast it. */
struct inspector {
    value captured;
    value locations;
    struct frame **frames;
};

CAPI value rb_debug_inspector_open(value (*function)(const struct inspector *inspector, void *data), void *data)
{
    struct inspector inspector = {.captured = backtrace_capture()};
    long count = backtrace_length(inspector.captured);
    inspector.locations = backtrace_select(inspector.captured, 0, 0, NULL, true);
    inspector.frames = scratch_bytes((size_t)(count + 1) * sizeof(struct frame *));
    struct frame *frame = current_frame;
    for (long i = 0; i < count; frame++) {
        if (backtrace_shows(frame))
            inspector.frames[i++] = frame;
    }
    return function(&inspector, data);
}

static struct frame *frame_at(const struct inspector *inspector, long index)
{
    if (index < 0 || index >= backtrace_length(inspector->captured))
        error_raise(error_argument, "no such frame");
    return inspector->frames[index];
}

CAPI value rb_debug_inspector_backtrace_locations(const struct inspector *inspector)
{
    return inspector->locations;
}

CAPI value rb_debug_inspector_frame_self_get(const struct inspector *inspector, long index)
{
    return frame_at(inspector, index)->environment.locals[0];
}

CAPI value rb_debug_inspector_frame_class_get(const struct inspector *inspector, long index)
{
    const struct method *method = environment_method(&frame_at(inspector, index)->environment);
    return method && method->owner ? (value)method->owner : VALUE_NIL;
}

CAPI value rb_debug_inspector_frame_binding_get(const struct inspector *inspector, long index)
{
    struct frame *frame = frame_at(inspector, index);
    if (!backtrace_has_place(frame) || frame_has(frame, FRAME_BINDING))
        return VALUE_NIL;
    struct backtrace_location location = backtrace_location_at(inspector->captured, index);
    return binding_new_at(frame_escape(frame), location.path, location.line);
}

/* Prong has no RubyVM::InstructionSequence. CRuby too gives nil for a frame that has none. */
CAPI value rb_debug_inspector_frame_iseq_get(const struct inspector *inspector, long index)
{
    frame_at(inspector, index);
    return VALUE_NIL;
}

CAPI value rb_debug_inspector_frame_depth(const struct inspector *inspector, long index)
{
    return fixnum(frames_end - frame_at(inspector, index));
}

CAPI value rb_debug_inspector_current_depth(void)
{
    frames_settle();
    return fixnum(frames_end - current_frame);
}
