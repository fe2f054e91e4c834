/* Threads and mutexes. */
#include "vm/capi/thread.h"

#include "vm/thread/lifetime.h"
#include "vm/thread/state.h"

uint64_t capi_deadline(const struct timeval *interval)
{
    /* Further off than any process lives, and near enough for 64 bits of nanoseconds. */
    static const time_t longest = INT32_MAX;
    if (!interval || interval->tv_sec > longest)
        return NO_DEADLINE;
    int64_t nanoseconds = interval->tv_sec < 0 ? 0 : interval->tv_sec * (int64_t)NANOSECONDS_PER_SECOND;
    nanoseconds += interval->tv_usec * (int64_t)(NANOSECONDS_PER_SECOND / 1000000);
    return clock_now() + (nanoseconds > 0 ? (uint64_t)nanoseconds : 0);
}

static struct thread *thread_of(value thread)
{
    return native_get(thread, running_thread->native.type);
}

CAPI value rb_thread_current(void)
{
    return thread_current();
}

CAPI value rb_thread_main(void)
{
    return thread_main();
}

CAPI int rb_thread_alone(void)
{
    return living_threads.next->next == &living_threads;
}

struct thread_body {
    struct native native;
    value (*function)(void *data);
    void *data; /* Often a value in disguise. */
};

static void trace_body(void *native, struct gc_visitor *visitor)
{
    struct thread_body *body = native;
    gc_visit_conservatively(visitor, &body->data, &body->data + 1);
}

static const struct native_type body_type = {.name = "thread body", .trace = trace_body};

static value run_body(value first, value data, int argc, const value *argv, value block)
{
    const struct thread_body *body = (struct thread_body *)data;
    return body->function(body->data);
}

CAPI value rb_thread_create(value (*function)(void *data), void *data)
{
    struct thread_body *body = native_new(VALUE_NIL, &body_type, sizeof *body);
    body->function = function;
    body->data = data;
    value block = capi_proc_new(run_body, (value)body);
    return capi_call_builtin(class_thread, SYM("start"), (struct arguments){.block = block});
}

CAPI value rb_thread_kill(value thread)
{
    return BUILTIN(thread, "kill");
}

CAPI value rb_thread_local_aref(value thread, ID name)
{
    value locals = thread_of(thread)->fiber->locals;
    return locals ? hash_get(locals, symbol_of_id(name)) : VALUE_NIL;
}

CAPI value rb_thread_local_aset(value thread, ID name, value content)
{
    value locals = thread_of(thread)->fiber->locals;
    if (!locals || is_nil(content) || is_frozen(thread))
        return BUILTIN(thread, "[]=", symbol_of_id(name), content);
    hash_set(locals, symbol_of_id(name), content);
    return content;
}

/* A Ruby thread always has a native thread to itself. */
CAPI bool rb_thread_lock_native_thread(void)
{
    return false;
}

/* Sleeping and waking */

CAPI void rb_thread_schedule(void)
{
    BUILTIN(class_thread, "pass");
}

CAPI void rb_thread_wait_for(struct timeval interval)
{
    thread_sleep(capi_deadline(&interval));
}

CAPI void rb_thread_sleep(int seconds)
{
    thread_sleep(deadline_from_interval(fixnum(seconds)));
}

CAPI void rb_thread_sleep_forever(void)
{
    thread_sleep(NO_DEADLINE);
}

CAPI void rb_thread_sleep_deadly(void)
{
    thread_sleep_for_others();
}

CAPI value rb_thread_stop(void)
{
    return BUILTIN(class_thread, "stop");
}

CAPI value rb_thread_wakeup(value thread)
{
    return BUILTIN(thread, "wakeup");
}

CAPI value rb_thread_wakeup_alive(value thread)
{
    return thread_of(thread)->status == THREAD_DEAD ? VALUE_NIL : rb_thread_wakeup(thread);
}

CAPI value rb_thread_run(value thread)
{
    rb_thread_wakeup(thread);
    rb_thread_schedule();
    return thread;
}

/* Mutexes */

CAPI value rb_mutex_new(void)
{
    return mutex_new();
}

CAPI value rb_mutex_locked_p(value mutex)
{
    return boolean(mutex_is_locked(mutex));
}

CAPI value rb_mutex_trylock(value mutex)
{
    return boolean(mutex_try_lock(mutex));
}

CAPI value rb_mutex_lock(value mutex)
{
    mutex_lock(mutex);
    return mutex;
}

CAPI value rb_mutex_unlock(value mutex)
{
    mutex_unlock(mutex);
    return mutex;
}

CAPI value rb_mutex_sleep(value mutex, value timeout)
{
    return BUILTIN(mutex, "sleep", timeout);
}

struct critical_section {
    value mutex;
    value (*function)(value argument);
    value argument;
};

static value run_section(void *data)
{
    const struct critical_section *section = data;
    return section->function(section->argument);
}

static value leave_section(void *data)
{
    return rb_mutex_unlock(((struct critical_section *)data)->mutex);
}

CAPI value rb_mutex_synchronize(value mutex, value (*function)(value argument), value argument)
{
    mutex_lock(mutex);
    return error_ensure(run_section, leave_section, &(struct critical_section){mutex, function, argument});
}
