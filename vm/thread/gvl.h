/* The GVL. It is handed straight to the waiter that the policy chooses, so it is never free while anyone waits. There
 * is no timer thread: one waiter sleeps only until the holder's time is up, and then sets the poll word. */
#ifndef PRONG_VM_THREAD_GVL_H
#define PRONG_VM_THREAD_GVL_H

#include "vm/base/statistics.h"
#include "vm/thread/policy.h"

enum poll_bits {
    POLL_PREEMPT = 1 << 0,
    POLL_INTERRUPT = 1 << 1,
    POLL_SIGNAL = 1 << 2,
    POLL_FINALIZERS = 1 << 3,
    POLL_COLLECTOR = 1 << 4,
};

/* A thread as the GVL knows it. It starts zeroed, and belongs to the GVL's own mutex while it holds or waits. */
struct gvl_client {
    struct claim claim;
    atomic_uint signal;
    struct thread_statistics *timings; /* Or NULL. */
};

void gvl_configure(bool is_fifo, uint64_t quantum_ns, uint64_t tick_ns);
void gvl_acquire(struct gvl_client *client);
void gvl_release(struct gvl_client *client);
/* Lets the next waiter run, if there is one, and waits for another turn. */
void gvl_yield(struct gvl_client *client, bool preempted);
void gvl_set_priority(struct gvl_client *client, int priority);
bool gvl_is_contended(void);
void gvl_reset_after_fork(struct gvl_client *holder);

/* futex.c. Waiting returns early for a signal, or for no reason. */
void futex_wait(atomic_uint *word, unsigned expected, uint64_t deadline);
void futex_wake(atomic_uint *word);

#endif
