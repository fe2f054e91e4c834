/* Thread::Mutex and Thread::ConditionVariable. A mutex belongs to a fiber. */
#include "vm/thread/mutex.h"

#include "vm/base/clock.h"
#include "vm/data/array.h"
#include "vm/data/core_classes.h"
#include "vm/interp/call.h"
#include "vm/interp/method_table.h"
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
    value
        foreign_waiters; /* The threads that are in the `sleep` of something other than a Mutex: an Array, or false. */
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

static void trace_condition(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct condition *)native)->foreign_waiters);
}

static const struct native_type mutex_type = {.name = "mutex", .trace = trace_mutex, .cleanup = clean_up_mutex};
static const struct native_type condition_type = {.name = "condition variable", .trace = trace_condition};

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
    struct thread *thread = running_thread;
    unsigned trap_count = thread->trap_count;
    thread->woken = false;
    if (nap->deadline != NO_DEADLINE && clock_now() >= nap->deadline)
        thread_yield_gvl();
    /* A thread is not in the queue while it runs a trap, and may have missed its wake-up. So a trap ends the nap. */
    while (!thread->woken && wait_queue_sleep(nap->queue, nap->deadline))
        thread->woken |= thread->trap_count != trap_count;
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

/* Unlocks, sleeps in `queue`, and locks again even if it raises. False if the deadline passed. */
static bool mutex_sleep(value mutex, struct wait_queue *queue, uint64_t deadline)
{
    thread_refuse_trap();
    mutex_unlock(mutex);
    error_ensure(take_nap, lock_again, &(struct nap){mutex, queue, deadline});
    bool woken = running_thread->woken;
    /* One may have come while this thread waited for the mutex. */
    wait_queue_check_interrupts(queue, woken);
    return woken;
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
    thread_refuse_trap();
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
    return sleep_for(self, &(struct wait_queue){0}, argc > 0 ? argv[0] : VALUE_NIL);
}

static value condition_allocate(value klass)
{
    return (value)native_new(klass, &condition_type, sizeof(struct condition));
}

static struct condition *condition_of(value self)
{
    return native_get(self, &condition_type);
}

struct foreign_wait {
    value waiters;
    value lock;
    value interval;
};

static value call_sleep(void *data)
{
    const struct foreign_wait *wait = data;
    return CALL(wait->lock, "sleep", wait->interval);
}

static value leave_waiters(void *data)
{
    value waiters = ((struct foreign_wait *)data)->waiters;
    for (long i = 0; i < array_length(waiters); i++) {
        if (array_at(waiters, i) == (value)running_thread)
            return array_delete_at(waiters, i);
    }
    return VALUE_NIL;
}

static value condition_wait(value self, int argc, const value *argv)
{
    struct condition *condition = condition_of(self);
    value interval = argc > 1 ? argv[1] : VALUE_NIL;
    if (is_native(argv[0], &mutex_type))
        return sleep_for(argv[0], &condition->waiters, interval);
    if (!condition->foreign_waiters)
        STORE(condition, condition->foreign_waiters, array_new(1));
    array_push(condition->foreign_waiters, (value)running_thread);
    return error_ensure(call_sleep, leave_waiters,
                        &(struct foreign_wait){condition->foreign_waiters, argv[0], interval});
}

static bool wake_foreign_waiter(const struct condition *condition)
{
    while (condition->foreign_waiters && array_length(condition->foreign_waiters) > 0) {
        struct thread *thread = (struct thread *)array_shift(condition->foreign_waiters);
        /* A fork leaves dead ones. */
        if (thread->status != THREAD_DEAD) {
            thread_wake(thread);
            return true;
        }
    }
    return false;
}

static value condition_signal(value self, int argc, const value *argv)
{
    if (!wake_foreign_waiter(condition_of(self)))
        wait_queue_wake_one(&condition_of(self)->waiters);
    return self;
}

static value condition_broadcast(value self, int argc, const value *argv)
{
    while (wake_foreign_waiter(condition_of(self)))
        continue;
    wait_queue_wake_all(&condition_of(self)->waiters);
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
