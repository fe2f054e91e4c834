/* The native half of monitor: a mutex that its owner may lock again. */
#include "vm/core/runtime.h"

struct monitor {
    struct native native;
    value mutex;
    long depth;
};

static void trace_monitor(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct monitor *)native)->mutex);
}

static const struct native_type monitor_type = {.name = "monitor", .trace = trace_monitor};

static value monitor_allocate(value klass)
{
    struct monitor *monitor = native_new(klass, &monitor_type, sizeof *monitor);
    STORE(monitor, monitor->mutex, mutex_new());
    return (value)monitor;
}

static struct monitor *monitor_of(value self)
{
    return native_get(self, &monitor_type);
}

static value monitor_enter(value self, int argc, const value *argv)
{
    struct monitor *monitor = monitor_of(self);
    if (!mutex_is_owned(monitor->mutex)) {
        thread_refuse_trap();
        mutex_lock(monitor->mutex);
        monitor->depth = 0;
    }
    monitor->depth++;
    return VALUE_NIL;
}

static value monitor_try_enter(value self, int argc, const value *argv)
{
    struct monitor *monitor = monitor_of(self);
    if (mutex_try_lock(monitor->mutex))
        monitor->depth = 0;
    else if (!mutex_is_owned(monitor->mutex))
        return VALUE_FALSE;
    monitor_enter(self, 0, NULL);
    return VALUE_TRUE;
}

static value monitor_check_owner(value self, int argc, const value *argv)
{
    if (!mutex_is_owned(monitor_of(self)->mutex))
        error_raise(error_thread, "current thread not owner");
    return VALUE_NIL;
}

static value monitor_exit(value self, int argc, const value *argv)
{
    monitor_check_owner(self, 0, NULL);
    if (--monitor_of(self)->depth == 0)
        mutex_unlock(monitor_of(self)->mutex);
    return VALUE_NIL;
}

static value run_block(void *data)
{
    return yield_values(0, NULL);
}

static value leave(void *self)
{
    return monitor_exit((value)self, 0, NULL);
}

static value monitor_synchronize(value self, int argc, const value *argv)
{
    monitor_enter(self, 0, NULL);
    return error_ensure(run_block, leave, (void *)self);
}

static value monitor_is_locked(value self, int argc, const value *argv)
{
    return boolean(mutex_is_locked(monitor_of(self)->mutex));
}

static value monitor_is_owned(value self, int argc, const value *argv)
{
    return boolean(mutex_is_owned(monitor_of(self)->mutex));
}

struct wait {
    struct monitor *monitor;
    const value *arguments;
    long depth;
};

static value wait_on_condition(void *data)
{
    const struct wait *wait = data;
    return boolean(is_truthy(CALL(wait->arguments[0], "wait", wait->monitor->mutex, wait->arguments[1])));
}

static value restore_depth(void *data)
{
    const struct wait *wait = data;
    wait->monitor->depth = wait->depth;
    return VALUE_NIL;
}

static value monitor_wait_for_condition(value self, int argc, const value *argv)
{
    return error_ensure(wait_on_condition, restore_depth,
                        &(struct wait){monitor_of(self), argv, monitor_of(self)->depth});
}

static const struct builtin methods[] = {
    {"enter", monitor_enter, 0, 0, 0},
    {"try_enter", monitor_try_enter, 0, 0, 0},
    {"exit", monitor_exit, 0, 0, 0},
    {"synchronize", monitor_synchronize, 0, 0, 0},
    {"mon_locked?", monitor_is_locked, 0, 0, 0},
    {"mon_owned?", monitor_is_owned, 0, 0, 0},
    {"mon_check_owner", monitor_check_owner, 0, 0, 0},
    {"wait_for_cond", monitor_wait_for_condition, 2, 2, 0},
    {0},
};

void monitor_initialize(void);

void monitor_initialize(void)
{
    value monitor = class_define(class_object, "Monitor", class_object);
    class_set_allocator(monitor, monitor_allocate);
    define_methods(monitor, methods);
}
