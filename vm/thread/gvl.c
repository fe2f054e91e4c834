/* The GVL, under the `fifo` policy: one queue in order of arrival, and a quantum scaled by the holder's priority.
 *
 * The lock is handed straight to the first waiter, so it is never free while anyone waits. There is no timer thread:
 * the waiters near the front wake at each tick, and set the poll word once the holder's quantum is over. */
#include <pthread.h>

#include "vm/thread/internal.h"

enum {
    DEFAULT_QUANTUM_NS = 100000000,
    DEFAULT_TICK_NS = 10000000,
    /* Waiters further back than this sleep until they come to the front. */
    TICKING_WAITERS = 4,
};

enum waiter_state {
    WAITER_TICKING,
    WAITER_DORMANT,
    WAITER_GRANTED
};

struct waiter {
    struct list_node node;
    struct thread *thread;
    atomic_uint state;
};

static struct {
    pthread_mutex_t mutex;
    bool held;
    int holder_priority;
    uint64_t held_since;
    struct list_node queue;
    atomic_uint waiting;
    uint64_t quantum_ns;
    uint64_t tick_ns;
} gvl = {PTHREAD_MUTEX_INITIALIZER, .queue = {&gvl.queue, &gvl.queue}, .quantum_ns = DEFAULT_QUANTUM_NS,
         .tick_ns = DEFAULT_TICK_NS};

void gvl_configure(uint64_t quantum_ns, uint64_t tick_ns)
{
    gvl.quantum_ns = quantum_ns ? quantum_ns : DEFAULT_QUANTUM_NS;
    gvl.tick_ns = tick_ns ? tick_ns : DEFAULT_TICK_NS;
}

static void grant(struct thread *thread, uint64_t now)
{
    gvl.held = true;
    gvl.held_since = now;
    gvl.holder_priority = thread ? thread->priority : 0;
    if (thread)
        timings_enter(thread, THREAD_RUNNING, now);
}

static struct waiter *first_waiter(void)
{
    return list_is_empty(&gvl.queue) ? NULL : LIST_OWNER(gvl.queue.next, struct waiter, node);
}

static void enqueue(struct waiter *waiter, uint64_t now)
{
    bool is_urgent = !waiter->thread;
    waiter->state = gvl.waiting++ < TICKING_WAITERS || is_urgent ? WAITER_TICKING : WAITER_DORMANT;
    list_append(is_urgent ? gvl.queue.next : &gvl.queue, &waiter->node);
    if (is_urgent)
        atomic_fetch_or(&thread_poll_word, POLL_PREEMPT);
    else
        timings_enter(waiter->thread, THREAD_WAITING, now);
}

/* Unlocks the mutex. */
static void hand_over(uint64_t now)
{
    struct waiter *next = first_waiter();
    gvl.held = false;
    if (!next) {
        pthread_mutex_unlock(&gvl.mutex);
        return;
    }
    list_remove(&next->node);
    gvl.waiting--;
    grant(next->thread, now);
    struct waiter *after = first_waiter();
    if (after && !after->thread)
        atomic_fetch_or(&thread_poll_word, POLL_PREEMPT);
    else
        atomic_fetch_and(&thread_poll_word, ~(unsigned)POLL_PREEMPT);
    bool promotes = after && after->state == WAITER_DORMANT;
    if (promotes)
        after->state = WAITER_TICKING;
    next->state = WAITER_GRANTED;
    pthread_mutex_unlock(&gvl.mutex);
    futex_wake(&next->state);
    if (promotes)
        futex_wake(&after->state);
}

static void preempt_if_due(const struct waiter *waiter)
{
    pthread_mutex_lock(&gvl.mutex);
    int priority = gvl.holder_priority;
    uint64_t quantum = priority >= 0 ? gvl.quantum_ns << priority : gvl.quantum_ns >> -priority;
    if (waiter == first_waiter() && clock_now() - gvl.held_since >= quantum)
        atomic_fetch_or(&thread_poll_word, POLL_PREEMPT);
    pthread_mutex_unlock(&gvl.mutex);
}

static void await_grant(struct waiter *waiter)
{
    for (unsigned state; (state = waiter->state) != WAITER_GRANTED;) {
        futex_wait(&waiter->state, state, state == WAITER_TICKING ? clock_now() + gvl.tick_ns : NO_DEADLINE);
        if (waiter->state == WAITER_TICKING)
            preempt_if_due(waiter);
    }
}

void gvl_acquire(struct thread *thread)
{
    struct waiter waiter = {.thread = thread, .state = WAITER_GRANTED};
    pthread_mutex_lock(&gvl.mutex);
    if (gvl.held)
        enqueue(&waiter, clock_now());
    else
        grant(thread, clock_now());
    pthread_mutex_unlock(&gvl.mutex);
    await_grant(&waiter);
}

void gvl_release(struct thread *thread)
{
    uint64_t now = clock_now();
    pthread_mutex_lock(&gvl.mutex);
    if (thread)
        timings_enter(thread, THREAD_BLOCKED, now);
    hand_over(now);
}

void gvl_yield(struct thread *thread, bool preempted)
{
    struct waiter waiter = {.thread = thread};
    pthread_mutex_lock(&gvl.mutex);
    if (!first_waiter()) {
        pthread_mutex_unlock(&gvl.mutex);
        return;
    }
    uint64_t now = clock_now();
    thread->timings->preemptions += preempted;
    enqueue(&waiter, now);
    hand_over(now);
    await_grant(&waiter);
}

bool vm_gvl_is_contended(void)
{
    return atomic_load_explicit(&gvl.waiting, memory_order_relaxed) > 0;
}

void gvl_reset_after_fork(struct thread *holder)
{
    pthread_mutex_init(&gvl.mutex, NULL);
    list_initialize(&gvl.queue);
    gvl.waiting = 0;
    grant(holder, clock_now());
}
