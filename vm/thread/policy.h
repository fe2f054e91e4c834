/* Who gets the GVL next, and when its holder must give way. This is arithmetic on the times that it is given: it has
 * no clock, no lock and no threads, so it can be tested against a simulated clock.
 *
 * `fifo` is CRuby's: one queue in order of arrival, and a quantum times 2^priority, checked at each tick.
 *
 * `responsive` tells light threads, which have lately used little of the GVL, from heavy ones. A light thread goes
 * first, and cuts a heavy one short at once. Heavy threads take turns as under `fifo`, and keep a third of the time
 * however many light ones there are. */
#ifndef PRONG_VM_THREAD_POLICY_H
#define PRONG_VM_THREAD_POLICY_H

#include <stdint.h>

#include "vm/base/list.h"

/* One thread's standing. All zero is a new thread's. */
struct claim {
    struct list_node node;
    int priority;
    bool is_urgent;     /* It goes before all others, under either policy. */
    uint64_t recent_ns; /* Time with the GVL, less the time blocked since. */
    uint64_t turn_ns;   /* How much of its quantum it has used. */
    uint64_t blocked_since;
};

struct policy {
    bool is_fifo;
    uint64_t quantum_ns;
    uint64_t tick_ns;
    struct list_node light;
    struct list_node heavy;
    struct claim *holder;
    uint64_t held_since;
    uint64_t protected_until; /* A starved heavy holder is not cut short before this. */
    uint64_t starved_ns;      /* Time that light threads have taken from waiting heavy ones, and not paid back. */
};

/* A zero for either time means the policy's default. */
void policy_initialize(struct policy *policy, bool is_fifo, uint64_t quantum_ns, uint64_t tick_ns);
/* A thread that was blocked, or is new, starts to wait. */
void policy_arrive(struct policy *policy, struct claim *claim, uint64_t now);
/* The holder blocks. */
void policy_leave(struct policy *policy, uint64_t now);
/* The holder stops and waits again. If it was not preempted, it is passing, and goes after the next thread. */
void policy_requeue(struct policy *policy, bool preempted, uint64_t now);
/* With no holder: the waiter that comes next, or NULL. */
struct claim *policy_peek(const struct policy *policy);
/* With no holder: makes that one the holder. */
struct claim *policy_grant(struct policy *policy, uint64_t now);
/* When the holder must give way to those now waiting, or UINT64_MAX. */
uint64_t policy_preemption_time(const struct policy *policy);

#endif
