#include "vm/thread/gvl.h"

#include <pthread.h>
#include <sched.h>

#include "vm/base/clock.h"
#include "vm/interp/upcalls.h"

enum {
    /* A holder that is told to give way does so within microseconds, and a light thread is soon done. Watching for
     * that long is cheaper than being put to sleep and woken, which on a virtual machine takes about as long. */
    SPIN_NS = 200000,
};

enum signal {
    SIGNAL_NONE,
    SIGNAL_ASLEEP,
    SIGNAL_LOOK_AGAIN,
    SIGNAL_GRANTED
};

atomic_uint thread_poll_word;

static struct {
    pthread_mutex_t mutex;
    struct policy policy;
    atomic_uint waiting;
    /* The waiter that watches the clock, and when it will next look. */
    struct gvl_client *watcher;
    uint64_t watching_until;
} gvl = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void gvl_configure(bool is_fifo, uint64_t quantum_ns, uint64_t tick_ns)
{
    policy_initialize(&gvl.policy, is_fifo, quantum_ns, tick_ns);
}

static struct gvl_client *client_of(struct claim *claim)
{
    return (struct gvl_client *)claim;
}

static void enter(const struct gvl_client *client, enum thread_state state, uint64_t now)
{
    if (client->timings)
        timeline_enter(client->timings, state, now);
}

/* Returns the word to wake once the mutex is unlocked, or NULL if the client is not asleep. */
static atomic_uint *send(struct gvl_client *client, enum signal signal)
{
    return atomic_exchange(&client->signal, signal) == SIGNAL_ASLEEP ? &client->signal : NULL;
}

/* Sees to it that the holder is preempted in time. `awake` is a waiter that is about to sleep, or NULL. */
static atomic_uint *watch_holder(struct gvl_client *awake, uint64_t now)
{
    uint64_t due = policy_preemption_time(&gvl.policy);
    if (due <= now)
        atomic_fetch_or(&thread_poll_word, POLL_PREEMPT);
    if (due <= now || due == NO_DEADLINE || (gvl.watcher && gvl.watching_until <= due))
        return NULL;
    gvl.watcher = awake ? awake : client_of(policy_peek(&gvl.policy));
    gvl.watching_until = due;
    return awake ? NULL : send(gvl.watcher, SIGNAL_LOOK_AGAIN);
}

/* Gives the free GVL to the next waiter, if any, and unlocks the mutex. */
static void hand_over(struct gvl_client *awake, uint64_t now)
{
    struct gvl_client *next = client_of(policy_grant(&gvl.policy, now));
    atomic_uint *woken[2] = {NULL, NULL};
    if (next) {
        gvl.waiting--;
        gvl.watcher = gvl.watcher == next ? NULL : gvl.watcher;
        enter(next, THREAD_RUNNING, now);
        atomic_fetch_and(&thread_poll_word, ~(unsigned)POLL_PREEMPT);
        woken[1] = watch_holder(awake == next ? NULL : awake, now);
        woken[0] = send(next, SIGNAL_GRANTED);
    }
    pthread_mutex_unlock(&gvl.mutex);
    for (size_t i = 0; i < COUNT_OF(woken); i++) {
        if (woken[i])
            futex_wake(woken[i]);
    }
}

static void await_grant(struct gvl_client *client, bool expects_it_soon)
{
    /* With more threads about, the processor is better left to them. */
    for (uint64_t until = expects_it_soon ? clock_now() + SPIN_NS : 0;
         until && gvl.waiting == 1 && clock_now() < until;) {
        if (client->signal == SIGNAL_GRANTED)
            return;
        /* The holder may be on this processor. */
        sched_yield();
    }
    while (client->signal != SIGNAL_GRANTED) {
        pthread_mutex_lock(&gvl.mutex);
        bool is_granted = client->signal == SIGNAL_GRANTED;
        if (!is_granted) {
            gvl.watcher = gvl.watcher == client ? NULL : gvl.watcher;
            watch_holder(client, clock_now());
            client->signal = SIGNAL_ASLEEP;
        }
        uint64_t deadline = gvl.watcher == client ? gvl.watching_until : NO_DEADLINE;
        pthread_mutex_unlock(&gvl.mutex);
        if (!is_granted)
            futex_wait(&client->signal, SIGNAL_ASLEEP, deadline);
    }
}

void gvl_acquire(struct gvl_client *client)
{
    uint64_t now = clock_now();
    pthread_mutex_lock(&gvl.mutex);
    policy_arrive(&gvl.policy, &client->claim, now);
    if (!gvl.policy.holder) {
        policy_grant(&gvl.policy, now);
        enter(client, THREAD_RUNNING, now);
        pthread_mutex_unlock(&gvl.mutex);
        return;
    }
    gvl.waiting++;
    client->signal = SIGNAL_NONE;
    enter(client, THREAD_WAITING, now);
    watch_holder(client, now);
    bool is_next = policy_peek(&gvl.policy) == &client->claim && policy_preemption_time(&gvl.policy) <= now;
    pthread_mutex_unlock(&gvl.mutex);
    await_grant(client, is_next);
}

void gvl_release(struct gvl_client *client)
{
    uint64_t now = clock_now();
    pthread_mutex_lock(&gvl.mutex);
    enter(client, THREAD_BLOCKED, now);
    policy_leave(&gvl.policy, now);
    hand_over(NULL, now);
}

void gvl_yield(struct gvl_client *client, bool preempted)
{
    if (!gvl_is_contended())
        return;
    uint64_t now = clock_now();
    pthread_mutex_lock(&gvl.mutex);
    if (client->timings)
        client->timings->preemptions += preempted;
    policy_requeue(&gvl.policy, preempted, now);
    gvl.waiting++;
    client->signal = SIGNAL_NONE;
    enter(client, THREAD_WAITING, now);
    bool was_cut_short = client->claim.turn_ns > 0;
    hand_over(client, now);
    await_grant(client, was_cut_short);
}

void gvl_set_priority(struct gvl_client *client, int priority)
{
    pthread_mutex_lock(&gvl.mutex);
    client->claim.priority = priority;
    atomic_uint *woken = watch_holder(NULL, clock_now());
    pthread_mutex_unlock(&gvl.mutex);
    if (woken)
        futex_wake(woken);
}

bool gvl_is_contended(void)
{
    return atomic_load_explicit(&gvl.waiting, memory_order_relaxed) > 0;
}

void gvl_reset_after_fork(struct gvl_client *holder)
{
    pthread_mutex_init(&gvl.mutex, NULL);
    gvl_configure(gvl.policy.is_fifo, gvl.policy.quantum_ns, gvl.policy.tick_ns);
    gvl.waiting = 0;
    gvl.watcher = NULL;
    gvl_acquire(holder);
}
