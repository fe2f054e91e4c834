/* Tracepoints, for the one event that costs nothing until it happens: an exception is raised. */
#include "vm/capi/internal.h"
#include "vm/interp/raise_hook.h"

enum {
    EVENT_RAISE = 0x80
};

struct tracepoint {
    struct native native;
    void (*function)(value tracepoint, void *data);
    void *data;
};

static const struct native_type tracepoint_type = {.name = "tracepoint"};

/* Newest first. The Array is replaced and never changed, so a function may enable or disable any of them. */
static value enabled;
/* What this thread's tracepoints are being told of, or 0. Their own exceptions are not traced. */
static _Thread_local value raised;

static value call_tracepoints(void *unused)
{
    value tracepoints = enabled;
    for (long i = 0; i < array_length(tracepoints); i++) {
        struct tracepoint *tracepoint = native_get(array_at(tracepoints, i), &tracepoint_type);
        tracepoint->function((value)tracepoint, tracepoint->data);
    }
    return VALUE_NIL;
}

static value end_event(void *unused)
{
    raised = 0;
    return VALUE_NIL;
}

static void trace_raise(value exception)
{
    /* There would be no room to run a function. */
    if (raised || is_kind_of(exception, error_system_stack) || is_kind_of(exception, error_no_memory))
        return;
    raised = exception;
    error_ensure(call_tracepoints, end_event, &exception);
}

CAPI value rb_tracepoint_new(value thread, uint32_t events, void (*function)(value tracepoint, void *data), void *data)
{
    if (events != EVENT_RAISE || is_truthy(thread))
        error_raise(error_not_implemented, "rb_tracepoint_new is implemented in Prong only for RUBY_EVENT_RAISE, "
                                           "in every thread");
    if (!enabled) {
        gc_add_root(&enabled);
        enabled = array_new(0);
    }
    struct tracepoint *tracepoint = native_new(class_object, &tracepoint_type, sizeof *tracepoint);
    tracepoint->function = function;
    tracepoint->data = data;
    return (value)tracepoint;
}

static value set_enabled(value tracepoint, bool is_on)
{
    native_get(tracepoint, &tracepoint_type);
    value tracepoints = is_on ? ARRAY(tracepoint) : array_new(0);
    for (long i = 0; i < array_length(enabled); i++) {
        if (array_at(enabled, i) != tracepoint)
            array_push(tracepoints, array_at(enabled, i));
    }
    enabled = tracepoints;
    error_set_raise_hook(array_length(enabled) > 0 ? trace_raise : NULL);
    return VALUE_UNDEFINED;
}

CAPI value rb_tracepoint_enable(value tracepoint)
{
    return set_enabled(tracepoint, true);
}

CAPI value rb_tracepoint_disable(value tracepoint)
{
    return set_enabled(tracepoint, false);
}

/* An event is the address of its exception. */
CAPI const value *rb_tracearg_from_tracepoint(value tracepoint)
{
    if (!raised)
        error_raise(error_runtime, "access from outside");
    return &raised;
}

CAPI value rb_tracearg_raised_exception(const value *event)
{
    return *event;
}
