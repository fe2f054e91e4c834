/* Giving up the GVL and taking it back. */
#include <errno.h>

#include "vm/capi/internal.h"

enum nogvl_flags {
    FAILS_IF_INTERRUPTED = 1 << 0,
    FAILS_IF_ANY_INTERRUPT_WAITS = 1 << 2,
};

/* RUBY_UBF_IO and RUBY_UBF_PROCESS: the function is in a system call, which a signal will end. */
#define UNBLOCK_BY_SIGNAL ((foreign_callback)-1)

struct job {
    void *(*function)(void *data);
    void *data;
    void *result;
};

static void run_job(void *data)
{
    struct job *job = data;
    job->result = job->function(job->data);
}

CAPI void *rb_nogvl(void *(*function)(void *data), void *data, foreign_callback unblock, void *unblock_data, int flags)
{
    struct job job = {function, data, NULL};
    if ((flags & (FAILS_IF_INTERRUPTED | FAILS_IF_ANY_INTERRUPT_WAITS)) &&
        thread_is_interrupted(flags & FAILS_IF_ANY_INTERRUPT_WAITS))
        return NULL;
    thread_check_interrupts();
    if (unblock == UNBLOCK_BY_SIGNAL)
        thread_without_gvl(run_job, &job);
    else if (unblock)
        thread_without_gvl_unblocked_by(run_job, &job, unblock, unblock_data);
    else
        thread_without_gvl_uninterrupted(run_job, &job);
    int error = errno;
    if (!(flags & FAILS_IF_INTERRUPTED))
        thread_check_interrupts();
    errno = error;
    return job.result;
}

CAPI void *rb_thread_call_without_gvl(void *(*function)(void *data), void *data, foreign_callback unblock,
                                      void *unblock_data)
{
    return rb_nogvl(function, data, unblock, unblock_data, 0);
}

CAPI void *rb_thread_call_without_gvl2(void *(*function)(void *data), void *data, foreign_callback unblock,
                                       void *unblock_data)
{
    return rb_nogvl(function, data, unblock, unblock_data, FAILS_IF_INTERRUPTED);
}

CAPI void *rb_thread_call_with_gvl(void *(*function)(void *data), void *data)
{
    struct job job = {function, data, NULL};
    if (!thread_is_ruby_thread())
        vm_panic("an extension called rb_thread_call_with_gvl from a thread that Ruby did not start");
    if (thread_holds_gvl())
        run_job(&job);
    else
        thread_retake_gvl(run_job, &job);
    return job.result;
}

CAPI int ruby_thread_has_gvl_p(void)
{
    return thread_holds_gvl();
}

CAPI int ruby_native_thread_p(void)
{
    return thread_is_ruby_thread();
}

CAPI void rb_thread_check_ints(void)
{
    thread_poll();
    thread_check_interrupts();
}

CAPI int rb_thread_interrupted(value thread)
{
    return thread_was_alerted(thread);
}

CAPI int *rb_errno_ptr(void)
{
    return &errno;
}

CAPI int rb_errno(void)
{
    return errno;
}

CAPI void rb_errno_set(int number)
{
    errno = number;
}
