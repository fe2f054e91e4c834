/* Giving up the GVL: for a system call, to sleep, or to wait in a queue. */
#include <errno.h>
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

static unsigned fork_generation = 1;
static void (*before_blocking)(void);

void thread_set_before_blocking(void (*hook)(void))
{
    before_blocking = hook;
}

void thread_announce_blocking(void)
{
    if (before_blocking)
        before_blocking();
}

static void ignore_signal(int number)
{
}

void blocking_initialize(void)
{
    sigaction(THREAD_INTERRUPT_SIGNAL, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
}

void thread_enter_vm(struct thread *thread)
{
    running_thread = thread;
    fiber_restore(thread->fiber);
    interrupts_arm(thread);
}

__attribute__((noinline)) static void run_outside(void (*function)(struct thread *, void *), void *data)
{
    struct thread *thread = running_thread;
    fiber_leave(thread->fiber);
    thread->fiber->context.stack_pointer = __builtin_frame_address(0);
    running_thread = NULL;
    function(thread, data);
    thread_enter_vm(thread);
}

__attribute__((noinline)) void thread_leave_vm(void (*function)(struct thread *thread, void *data), void *data)
{
    frames_settle();
    /* Puts the callers' registers in this frame, where the collector will look. The barrier forbids a tail call. */
    __builtin_unwind_init();
    run_outside(function, data);
    __asm__ volatile("" ::: "memory");
}

static void nudge(struct thread *thread)
{
    unsigned expected = CALL_RUNNING;
    if (!atomic_compare_exchange_strong(&thread->blocking_call, &expected, CALL_BEING_NUDGED))
        return;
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

void thread_alert(struct thread *thread)
{
    thread->alerted = true;
    futex_wake(&thread->alerted);
    nudge(thread);
}

void thread_wake(struct thread *thread)
{
    thread->woken = true;
    if (thread->status == THREAD_SLEEPING || thread->status == THREAD_STUCK) {
        thread->status = THREAD_RUNNABLE;
        thread_alert(thread);
    }
}

static void tell_host(void)
{
    thread_announce_blocking();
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
};

static void make_call(struct thread *thread, void *data)
{
    struct outside_call *call = data;
    thread->status = THREAD_SLEEPING;
    gvl_release(&thread->gvl);
    if (call->kind == INTERRUPTIBLE) {
        tell_host();
        thread->blocking_call = CALL_RUNNING;
        if (thread->alerted)
            nudge(thread);
    }
    errno = call->error;
    call->function(call->data);
    call->error = errno;
    if (call->kind == INTERRUPTIBLE)
        end_blocking_call(thread);
    if (call->kind == BETWEEN_JOBS)
        thread->gvl.claim.recent_ns = 0;
    gvl_acquire(&thread->gvl);
    thread->status = THREAD_RUNNABLE;
}

static void call_outside(void (*function)(void *data), void *data, enum call_kind kind)
{
    struct outside_call call = {function, data, kind, errno};
    thread_leave_vm(make_call, &call);
    errno = call.error;
}

void thread_without_gvl(void (*function)(void *data), void *data)
{
    call_outside(function, data, INTERRUPTIBLE);
}

void thread_without_gvl_uninterrupted(void (*function)(void *data), void *data)
{
    call_outside(function, data, UNINTERRUPTED);
}

void thread_await_job(void (*function)(void *data), void *data)
{
    call_outside(function, data, BETWEEN_JOBS);
}

void thread_with_gvl(void (*function)(void *data), void *data)
{
    struct gvl_client client = {.claim.is_urgent = true};
    gvl_acquire(&client);
    /* This thread's stack is not a root. */
    bool was_disabled = gc_settings.disabled;
    gc_settings.disabled = true;
    running.native_stack_limit = NULL;
    /* It has no frames either. Those that were left here may belong to a thread that has ended. */
    running.fiber = 0;
    current_frame = frames_end;
    function(data);
    gc_settings.disabled = was_disabled;
    gvl_release(&client);
}

struct poll_call {
    struct pollfd *descriptors;
    size_t count;
    uint64_t deadline;
    int result;
};

static void call_poll(void *data)
{
    struct poll_call *call = data;
    uint64_t now = call->deadline == NO_DEADLINE ? 0 : clock_now();
    uint64_t left = call->deadline > now ? call->deadline - now : 0;
    struct timespec timeout = {(time_t)(left / NANOSECONDS_PER_SECOND), (long)(left % NANOSECONDS_PER_SECOND)};
    call->result = ppoll(call->descriptors, call->count, call->deadline == NO_DEADLINE ? NULL : &timeout, NULL);
}

static int poll_until(struct pollfd *descriptors, size_t count, uint64_t deadline, int awaited)
{
    struct thread *thread = running_thread;
    struct poll_call call = {descriptors, count, deadline, 0};
    do {
        thread_check_interrupts();
        thread->awaited_descriptor = awaited;
        thread->descriptor_closed = false;
        thread_without_gvl(call_poll, &call);
        thread->awaited_descriptor = -1;
        if (thread->descriptor_closed)
            error_raise(error_io, "stream closed in another thread");
        if (call.result < 0 && errno != EINTR)
            error_raise_errno(errno, "poll");
    } while (call.result < 0);
    return call.result;
}

int thread_poll_descriptors(struct pollfd *descriptors, size_t count, uint64_t deadline)
{
    return poll_until(descriptors, count, deadline, -1);
}

int thread_wait_descriptor(int descriptor, int events, uint64_t deadline)
{
    struct pollfd awaited = {descriptor, (short)events, 0};
    return poll_until(&awaited, 1, deadline, descriptor) ? awaited.revents : 0;
}

void thread_descriptor_closing(int descriptor)
{
    EACH_THREAD (thread) {
        if (thread->awaited_descriptor == descriptor) {
            thread->descriptor_closed = true;
            thread_alert(thread);
        }
    }
}

void threads_check_deadlock(void)
{
    if (main_thread->status != THREAD_STUCK || thread_switches()->ignore_deadlock || thread_has_pending_signal())
        return;
    EACH_THREAD (thread) {
        if (thread->status != THREAD_STUCK || thread->alerted || thread->host_function)
            return;
    }
    thread_interrupt(main_thread, error_new(error_fatal, string_from_text("No live threads left. Deadlock?")));
}

static void await_alert(struct thread *thread, void *data)
{
    uint64_t deadline = *(uint64_t *)data;
    gvl_release(&thread->gvl);
    tell_host();
    while (!thread->alerted && (deadline == NO_DEADLINE || clock_now() < deadline))
        futex_wait(&thread->alerted, false, deadline);
    gvl_acquire(&thread->gvl);
}

/* Blocks until alerted or the deadline. It does not raise. */
static void thread_block(uint64_t deadline, enum thread_status status)
{
    struct thread *thread = running_thread;
    thread->status = deadline == NO_DEADLINE ? status : THREAD_SLEEPING;
    if (thread->status == THREAD_STUCK)
        threads_check_deadlock();
    thread_leave_vm(await_alert, &deadline);
    thread->status = THREAD_RUNNABLE;
}

void thread_sleep_as(uint64_t deadline, enum thread_status status)
{
    running_thread->woken = false;
    thread_check_interrupts();
    while (!running_thread->woken) {
        thread_block(deadline, status);
        thread_check_interrupts();
        if (deadline != NO_DEADLINE && clock_now() >= deadline)
            break;
    }
}

void thread_sleep(uint64_t deadline)
{
    thread_sleep_as(deadline, THREAD_SLEEPING);
}

struct sleeper {
    struct list_node node;
    struct thread *thread;
};

static struct list_node *sleepers_of(struct wait_queue *queue)
{
    if (queue->fork_generation != fork_generation) {
        list_initialize(&queue->sleepers);
        queue->fork_generation = fork_generation;
    }
    return &queue->sleepers;
}

bool wait_queue_block(struct wait_queue *queue, uint64_t deadline)
{
    struct sleeper sleeper = {.thread = running_thread};
    list_append(sleepers_of(queue), &sleeper.node);
    thread_block(deadline, THREAD_STUCK);
    bool is_chosen = list_is_empty(&sleeper.node);
    list_remove(&sleeper.node);
    return is_chosen;
}

static value check_interrupts(void *unused)
{
    thread_check_interrupts();
    return VALUE_NIL;
}

void wait_queue_check_interrupts(struct wait_queue *queue, bool has_turn)
{
    value thrown;
    error_protect(check_interrupts, NULL, &thrown);
    if (thrown && has_turn)
        wait_queue_wake_one(queue);
    if (thrown)
        error_rethrow(thrown);
}

bool wait_queue_sleep(struct wait_queue *queue, uint64_t deadline)
{
    if (deadline != NO_DEADLINE && clock_now() >= deadline)
        return false;
    thread_deliver_interrupts(true);
    wait_queue_check_interrupts(queue, wait_queue_block(queue, deadline));
    return true;
}

void wait_queue_wake_one(struct wait_queue *queue)
{
    struct list_node *sleepers = sleepers_of(queue);
    if (list_is_empty(sleepers))
        return;
    struct sleeper *first = LIST_OWNER(sleepers->next, struct sleeper, node);
    list_remove(&first->node);
    thread_wake(first->thread);
}

void wait_queue_wake_all(struct wait_queue *queue)
{
    while (!list_is_empty(sleepers_of(queue)))
        wait_queue_wake_one(queue);
}

size_t wait_queue_length(struct wait_queue *queue)
{
    size_t length = 0;
    LIST_EACH (sleepers_of(queue), node)
        length++;
    return length;
}

void wait_queues_reset_after_fork(void)
{
    fork_generation++;
}
