/* Thread::Mutex and Thread::ConditionVariable. A mutex belongs to a fiber. */
#include "vm/thread/internal.h"

struct mutex {
    struct native native;
    struct fiber *owner;
    struct list_node held; /* In its thread's held_mutexes. */
    struct wait_queue waiters;
};

struct condition {
    struct native native;
    struct wait_queue waiters;
};

static value class_mutex;

static void trace_mutex(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct mutex *)native)->owner);
}

static void clean_up_mutex(void *native)
{
    list_remove(&((struct mutex *)native)->held);
}

static const struct native_type mutex_type = {.name = "mutex", .trace = trace_mutex, .cleanup = clean_up_mutex};
static const struct native_type condition_type = {.name = "condition variable"};

static value mutex_allocate(value klass)
{
    struct mutex *mutex = native_new(klass, &mutex_type, sizeof *mutex);
    list_initialize(&mutex->held);
    return (value)mutex;
}

value mutex_new(void)
{
    return mutex_allocate(class_mutex ? class_mutex : VALUE_NIL);
}

static struct mutex *mutex_of(value self)
{
    return native_get(self, &mutex_type);
}

bool mutex_is_locked(value self)
{
    return mutex_of(self)->owner;
}

bool mutex_is_owned(value self)
{
    return (value)mutex_of(self)->owner == running.fiber;
}

bool mutex_try_lock(value self)
{
    struct mutex *mutex = mutex_of(self);
    if (mutex->owner)
        return false;
    STORE(mutex, mutex->owner, running_thread->fiber);
    list_append(&running_thread->held_mutexes, &mutex->held);
    return true;
}

void mutex_lock(value self)
{
    while (!mutex_try_lock(self)) {
        struct mutex *mutex = mutex_of(self);
        if (mutex_is_owned(self))
            error_raise(error_thread, "deadlock; recursive locking");
        if (mutex->owner->thread == running_thread)
            error_raise(error_thread, "deadlock; lock already owned by another fiber belonging to the same thread");
        wait_queue_sleep(&mutex->waiters, NO_DEADLINE);
    }
}

static void release(struct mutex *mutex)
{
    mutex->owner = NULL;
    list_remove(&mutex->held);
    wait_queue_wake_one(&mutex->waiters);
}

void mutex_unlock(value self)
{
    if (!mutex_is_owned(self))
        error_raise(error_thread, mutex_is_locked(self)
                                      ? "Attempt to unlock a mutex which is locked by another thread/fiber"
                                      : "Attempt to unlock a mutex which is not locked");
    release(mutex_of(self));
}

void mutexes_release_all(struct thread *thread)
{
    while (!list_is_empty(&thread->held_mutexes))
        release(LIST_OWNER(thread->held_mutexes.next, struct mutex, held));
}

struct nap {
    value mutex;
    struct wait_queue *queue;
    uint64_t deadline;
};

static value take_nap(void *data)
{
    const struct nap *nap = data;
    if (!nap->queue) {
        thread_sleep_as(nap->deadline, THREAD_STUCK);
        return VALUE_NIL;
    }
    running_thread->woken = false;
    while (!running_thread->woken && wait_queue_sleep(nap->queue, nap->deadline))
        continue;
    return VALUE_NIL;
}

static value lock_again(void *data)
{
    value mutex = ((struct nap *)data)->mutex;
    bool woken = running_thread->woken;
    /* Interrupts wait: the caller's ensure blocks expect to hold the mutex. */
    while (!mutex_try_lock(mutex)) {
        running_thread->alerted = false;
        wait_queue_block(&mutex_of(mutex)->waiters, NO_DEADLINE);
    }
    running_thread->woken = woken;
    return VALUE_NIL;
}

bool mutex_sleep(value mutex, struct wait_queue *queue, uint64_t deadline)
{
    mutex_unlock(mutex);
    error_ensure(take_nap, lock_again, &(struct nap){mutex, queue, deadline});
    return running_thread->woken;
}

static value sleep_for(value mutex, struct wait_queue *queue, value interval)
{
    uint64_t started = clock_now();
    if (!mutex_sleep(mutex, queue, deadline_from_interval(interval)))
        return VALUE_NIL;
    return fixnum((long)((clock_now() - started + NANOSECONDS_PER_SECOND / 2) / NANOSECONDS_PER_SECOND));
}

static value lock_method(value self, int argc, const value *argv)
{
    mutex_lock(self);
    return self;
}

static value unlock_method(value self, int argc, const value *argv)
{
    mutex_unlock(self);
    return self;
}

static value try_lock_method(value self, int argc, const value *argv)
{
    return boolean(mutex_try_lock(self));
}

static value is_locked_method(value self, int argc, const value *argv)
{
    return boolean(mutex_is_locked(self));
}

static value is_owned_method(value self, int argc, const value *argv)
{
    return boolean(mutex_is_owned(self));
}

static value sleep_method(value self, int argc, const value *argv)
{
    return sleep_for(self, NULL, argc > 0 ? argv[0] : VALUE_NIL);
}

static value condition_allocate(value klass)
{
    return (value)native_new(klass, &condition_type, sizeof(struct condition));
}

static struct wait_queue *waiters_of(value self)
{
    return &((struct condition *)native_get(self, &condition_type))->waiters;
}

static value condition_wait(value self, int argc, const value *argv)
{
    value interval = argc > 1 ? argv[1] : VALUE_NIL;
    if (!is_native(argv[0], &mutex_type))
        return CALL(argv[0], "sleep", interval);
    return sleep_for(argv[0], waiters_of(self), interval);
}

static value condition_signal(value self, int argc, const value *argv)
{
    wait_queue_wake_one(waiters_of(self));
    return self;
}

static value condition_broadcast(value self, int argc, const value *argv)
{
    wait_queue_wake_all(waiters_of(self));
    return self;
}

static const struct builtin mutex_methods[] = {
    {"lock", lock_method, 0, 0, 0},
    {"unlock", unlock_method, 0, 0, 0},
    {"try_lock", try_lock_method, 0, 0, 0},
    {"locked?", is_locked_method, 0, 0, BUILTIN_LEAF},
    {"owned?", is_owned_method, 0, 0, BUILTIN_LEAF},
    {"sleep", sleep_method, 0, 1, 0},
    {0},
};

static const struct builtin primitives[] = {
    {"mutex_lock", lock_method, 0, 0, 0},
    {"mutex_unlock", unlock_method, 0, 0, 0},
    {0},
};

static const struct builtin condition_methods[] = {
    {"wait", condition_wait, 1, 2, 0},
    {"signal", condition_signal, 0, 0, 0},
    {"broadcast", condition_broadcast, 0, 0, 0},
    {0},
};

void mutex_methods_define(void)
{
    class_mutex = class_define(class_thread, "Mutex", class_object);
    constant_define(class_object, "Mutex", class_mutex);
    class_set_allocator(class_mutex, mutex_allocate);
    define_methods(class_mutex, mutex_methods);
    define_primitives(primitives);

    value condition = class_define(class_thread, "ConditionVariable", class_object);
    constant_define(class_object, "ConditionVariable", condition);
    class_set_allocator(condition, condition_allocate);
    define_methods(condition, condition_methods);
}
