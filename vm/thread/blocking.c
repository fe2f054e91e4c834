/* Leaving the VM and coming back: to wait for descriptors, to sleep, or to wait in a queue. */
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

/* What the calling native thread is to Ruby. */
static __thread struct thread *own_thread;
static __thread bool holds_gvl;

bool thread_is_ruby_thread(void)
{
    return own_thread != NULL;
}

bool thread_holds_gvl(void)
{
    return holds_gvl;
}

void thread_enter_vm(struct thread *thread)
{
    own_thread = thread;
    holds_gvl = true;
    running_thread = thread;
    fiber_restore(thread->fiber);
    interrupts_arm(thread);
}

void thread_exit_vm(void *stack_pointer)
{
    fiber_leave(running_thread->fiber);
    running_thread->fiber->context.stack_pointer = stack_pointer;
    running_thread = NULL;
    holds_gvl = false;
}

struct thread *thread_of_native_thread(void)
{
    return own_thread;
}

__attribute__((noinline)) static void run_outside(void (*function)(struct thread *, void *), void *data)
{
    struct thread *thread = running_thread;
    thread_exit_vm(__builtin_frame_address(0));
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

void thread_alert(struct thread *thread)
{
    thread->alerted = true;
    futex_wake(&thread->alerted);
    outside_call_interrupt(thread, false);
}

void thread_alert_from_handler(struct thread *thread)
{
    thread->alerted = true;
    futex_wake(&thread->alerted);
    outside_call_interrupt(thread, true);
}

void thread_wake(struct thread *thread)
{
    thread->woken = true;
    if (thread->status == THREAD_SLEEPING || thread->status == THREAD_STUCK) {
        thread->status = THREAD_RUNNABLE;
        thread_alert(thread);
    }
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
    thread_announce_blocking();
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

void thread_sleep_for_others(void)
{
    thread_sleep_as(NO_DEADLINE, THREAD_STUCK);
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

unsigned thread_fork_generation(void)
{
    return fork_generation;
}

void wait_queues_reset_after_fork(void)
{
    fork_generation++;
}
