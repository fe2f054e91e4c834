/* The system's own locks, under CRuby's names. They need no GVL, and do not give it up. */
#include <errno.h>
#include <pthread.h>

#include "vm/capi/internal.h"

static void check(int error, const char *call)
{
    if (error)
        vm_panic("%s failed in an extension: %s", call, strerror(error));
}

CAPI pthread_t rb_nativethread_self(void)
{
    return pthread_self();
}

CAPI void rb_native_mutex_initialize(pthread_mutex_t *lock)
{
    check(pthread_mutex_init(lock, NULL), "pthread_mutex_init");
}

CAPI void rb_nativethread_lock_initialize(pthread_mutex_t *lock)
{
    rb_native_mutex_initialize(lock);
}

CAPI void rb_native_mutex_destroy(pthread_mutex_t *lock)
{
    check(pthread_mutex_destroy(lock), "pthread_mutex_destroy");
}

CAPI void rb_nativethread_lock_destroy(pthread_mutex_t *lock)
{
    rb_native_mutex_destroy(lock);
}

CAPI void rb_native_mutex_lock(pthread_mutex_t *lock)
{
    check(pthread_mutex_lock(lock), "pthread_mutex_lock");
}

CAPI void rb_nativethread_lock_lock(pthread_mutex_t *lock)
{
    rb_native_mutex_lock(lock);
}

CAPI void rb_native_mutex_unlock(pthread_mutex_t *lock)
{
    check(pthread_mutex_unlock(lock), "pthread_mutex_unlock");
}

CAPI void rb_nativethread_lock_unlock(pthread_mutex_t *lock)
{
    rb_native_mutex_unlock(lock);
}

CAPI int rb_native_mutex_trylock(pthread_mutex_t *lock)
{
    int error = pthread_mutex_trylock(lock);
    check(error == EBUSY ? 0 : error, "pthread_mutex_trylock");
    return error;
}

CAPI void rb_native_cond_initialize(pthread_cond_t *condition)
{
    check(pthread_cond_init(condition, NULL), "pthread_cond_init");
}

CAPI void rb_native_cond_destroy(pthread_cond_t *condition)
{
    check(pthread_cond_destroy(condition), "pthread_cond_destroy");
}

CAPI void rb_native_cond_signal(pthread_cond_t *condition)
{
    check(pthread_cond_signal(condition), "pthread_cond_signal");
}

CAPI void rb_native_cond_broadcast(pthread_cond_t *condition)
{
    check(pthread_cond_broadcast(condition), "pthread_cond_broadcast");
}

CAPI void rb_native_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    check(pthread_cond_wait(condition, lock), "pthread_cond_wait");
}

CAPI void rb_native_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock, unsigned long milliseconds)
{
    uint64_t deadline = clock_now() + milliseconds * (NANOSECONDS_PER_SECOND / 1000);
    struct timespec time = {(time_t)(deadline / NANOSECONDS_PER_SECOND), (long)(deadline % NANOSECONDS_PER_SECOND)};
    int error = pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &time);
    check(error == ETIMEDOUT ? 0 : error, "pthread_cond_clockwait");
}
