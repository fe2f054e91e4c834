/* Jobs that a signal handler or a foreign thread asks for, and that the next thread to poll runs. So the tables are
 * changed only by atomic operations. */
#include "vm/capi/internal.h"
#include "vm/thread/lifetime.h"

enum {
    JOB_COUNT = 32, /* CRuby's limit too. */
};

#define NO_JOB UINT_MAX

static struct {
    _Atomic foreign_callback function;
    void *_Atomic data;
} jobs[JOB_COUNT];

/* A bit for each job. */
static atomic_uint triggered;

static value run_job(void *number)
{
    unsigned handle = *(unsigned *)number;
    foreign_callback function = jobs[handle].function;
    function(jobs[handle].data);
    return VALUE_NIL;
}

/* As on CRuby, what a job raises is dropped, and no job runs inside another. */
static void run_triggered(void)
{
    static __thread bool is_running;
    if (is_running)
        return;
    is_running = true;
    bool was_deferred = thread_defer_interrupts(true);
    for (unsigned waiting = atomic_exchange(&triggered, 0); waiting; waiting &= waiting - 1) {
        value thrown;
        error_protect(run_job, &(unsigned){__builtin_ctz(waiting)}, &thrown);
    }
    thread_defer_interrupts(was_deferred);
    is_running = false;
    if (triggered)
        thread_post_job(run_triggered);
}

CAPI unsigned rb_postponed_job_preregister(unsigned flags, foreign_callback function, void *data)
{
    for (unsigned handle = 0; handle < JOB_COUNT; handle++) {
        foreign_callback present = NULL;
        if (atomic_compare_exchange_strong(&jobs[handle].function, &present, function) || present == function) {
            jobs[handle].data = data;
            return handle;
        }
    }
    return NO_JOB;
}

CAPI void rb_postponed_job_trigger(unsigned handle)
{
    if (handle >= JOB_COUNT)
        return;
    atomic_fetch_or(&triggered, 1U << handle);
    thread_post_job(run_triggered);
}

CAPI int rb_postponed_job_register(unsigned flags, foreign_callback function, void *data)
{
    unsigned handle = rb_postponed_job_preregister(flags, function, data);
    rb_postponed_job_trigger(handle);
    return handle != NO_JOB;
}

CAPI int rb_postponed_job_register_one(unsigned flags, foreign_callback function, void *data)
{
    return rb_postponed_job_register(flags, function, data);
}
