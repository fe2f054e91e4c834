/* Calls that a thread makes without the GVL, and the ways to end one early: a signal, or an extension's own function.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "vm/base/clock.h"
#include "vm/data/core_classes.h"
#include "vm/data/string.h"
#include "vm/thread/internal.h"

enum blocking_call_state {
    CALL_NONE,
    CALL_RUNNING,
    CALL_BEING_NUDGED,
    CALL_NUDGED
};

enum {
    /* A signal that comes just before the system call begins is lost, so it is repeated this often. */
    NUDGE_INTERVAL_NS = 2000000
};

static void ignore_signal(int number)
{
}

void blocking_initialize(void)
{
    sigaction(THREAD_INTERRUPT_SIGNAL, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
}

/* An extension's unblocking function is not safe in a signal handler, so the handler has this thread call it. */
static struct {
    atomic_uint is_wanted;
    unsigned generation; /* A fork leaves it behind. */
} deputy;

static void *stand_in_for_handlers(void *unused)
{
    for (;;) {
        futex_wait(&deputy.is_wanted, false, NO_DEADLINE);
        if (atomic_exchange(&deputy.is_wanted, false) && main_thread->alerted)
            outside_call_interrupt(main_thread, false);
    }
    return NULL;
}

static void start_deputy(void)
{
    if (deputy.generation == thread_fork_generation())
        return;
    sigset_t all;
    sigset_t before;
    pthread_t id;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&id, NULL, stand_in_for_handlers, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        error_raise(error_thread, "can't create Thread: %s", strerror(error));
    pthread_detach(id);
    deputy.generation = thread_fork_generation();
}

static void unblock(struct thread *thread, bool is_in_handler)
{
    if (!is_in_handler)
        thread->unblock(thread->unblock_data);
    thread->blocking_call = CALL_RUNNING;
    if (is_in_handler) {
        deputy.is_wanted = true;
        futex_wake(&deputy.is_wanted);
    }
}

void outside_call_interrupt(struct thread *thread, bool is_in_handler)
{
    unsigned expected = CALL_RUNNING;
    if (!atomic_compare_exchange_strong(&thread->blocking_call, &expected, CALL_BEING_NUDGED))
        return;
    if (thread->unblock) {
        unblock(thread, is_in_handler);
        return;
    }
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = THREAD_INTERRUPT_SIGNAL};
    event._sigev_un._tid = thread->native_id;
    /* The raw calls, since a signal handler may be here. */
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &thread->nudging_timer) == 0) {
        struct itimerspec times = {.it_interval.tv_nsec = NUDGE_INTERVAL_NS, .it_value.tv_nsec = 1};
        syscall(SYS_timer_settime, thread->nudging_timer, 0, &times, NULL);
        thread->blocking_call = CALL_NUDGED;
    } else {
        syscall(SYS_tgkill, getpid(), thread->native_id, THREAD_INTERRUPT_SIGNAL);
        thread->blocking_call = CALL_RUNNING;
    }
}

static void end_blocking_call(struct thread *thread)
{
    unsigned state = CALL_RUNNING;
    while (!atomic_compare_exchange_strong(&thread->blocking_call, &state, CALL_NONE)) {
        if (state == CALL_BEING_NUDGED) {
            sched_yield();
            state = CALL_RUNNING;
        }
    }
    if (state == CALL_NUDGED)
        syscall(SYS_timer_delete, thread->nudging_timer);
}

enum call_kind {
    INTERRUPTIBLE,
    UNINTERRUPTED,
    BETWEEN_JOBS
};

struct outside_call {
    void (*function)(void *data);
    void *data;
    enum call_kind kind;
    int error;
    void (*unblock)(void *data);
    void *unblock_data;
};

/* The call that this native thread is in. */
static __thread struct outside_call *own_call;

static void release_for(struct thread *thread, struct outside_call *call)
{
    own_call = call;
    thread->status = THREAD_SLEEPING;
    gvl_release(&thread->gvl);
    if (call->kind != INTERRUPTIBLE)
        return;
    thread_announce_blocking();
    thread->unblock = call->unblock;
    thread->unblock_data = call->unblock_data;
    thread->blocking_call = CALL_RUNNING;
    if (thread->alerted)
        outside_call_interrupt(thread, false);
}

static void acquire_after(struct thread *thread, const struct outside_call *call)
{
    if (call->kind == INTERRUPTIBLE)
        end_blocking_call(thread);
    if (call->kind == BETWEEN_JOBS)
        thread->gvl.claim.recent_ns = 0;
    gvl_acquire(&thread->gvl);
    thread->status = THREAD_RUNNABLE;
}

static void make_call(struct thread *thread, void *data)
{
    struct outside_call *call = data;
    release_for(thread, call);
    errno = call->error;
    call->function(call->data);
    call->error = errno;
    acquire_after(thread, call);
}

static void call_outside(struct outside_call call)
{
    call.error = errno;
    thread_leave_vm(make_call, &call);
    errno = call.error;
}

void thread_without_gvl_unblocked_by(void (*function)(void *data), void *data, void (*unblocker)(void *data),
                                     void *unblocker_data)
{
    if (running_thread == main_thread)
        start_deputy();
    call_outside(
        (struct outside_call){function, data, INTERRUPTIBLE, .unblock = unblocker, .unblock_data = unblocker_data});
}

void thread_retake_gvl(void (*function)(void *data), void *data)
{
    struct thread *thread = thread_of_native_thread();
    struct outside_call *call = own_call;
    /* The frames that gave up the GVL hold the registers which the collector must see once it is given up again. */
    void *stack_pointer = thread->fiber->context.stack_pointer;
    int error = errno;
    acquire_after(thread, call);
    thread_enter_vm(thread);
    errno = error;
    function(data);
    error = errno;
    frames_settle();
    thread_exit_vm(stack_pointer);
    release_for(thread, call);
    errno = error;
}

void thread_without_gvl(void (*function)(void *data), void *data)
{
    call_outside((struct outside_call){function, data, .kind = INTERRUPTIBLE});
}

void thread_without_gvl_uninterrupted(void (*function)(void *data), void *data)
{
    call_outside((struct outside_call){function, data, .kind = UNINTERRUPTED});
}

void thread_await_job(void (*function)(void *data), void *data)
{
    call_outside((struct outside_call){function, data, .kind = BETWEEN_JOBS});
}
