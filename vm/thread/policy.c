#include "vm/thread/policy.h"

enum {
    FIFO_QUANTUM_NS = 100000000,
    RESPONSIVE_QUANTUM_NS = 10000000,
    DEFAULT_TICK_NS = 10000000,
    /* Longer than most requests take, so that those never interrupt each other. */
    HEAVY_NS = 2000000,
    /* History past this is forgotten, so that a short rest makes any thread light again. */
    LONGEST_HISTORY_NS = 4 * HEAVY_NS,
    /* Once light threads have kept heavy ones waiting this long, a heavy one gets half as long undisturbed. */
    STARVATION_NS = 2000000,
    STARVATION_SHARE = 2,
};

static uint64_t less(uint64_t number, uint64_t amount)
{
    return number > amount ? number - amount : 0;
}

static uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static struct claim *first_of(const struct list_node *queue)
{
    return list_is_empty(queue) ? NULL : LIST_OWNER(queue->next, struct claim, node);
}

static bool is_light(const struct policy *policy, const struct claim *claim)
{
    return claim->is_urgent || (!policy->is_fifo && claim->recent_ns < HEAVY_NS);
}

static uint64_t quantum_of(const struct policy *policy, const struct claim *claim)
{
    return claim->priority >= 0 ? policy->quantum_ns << claim->priority : policy->quantum_ns >> -claim->priority;
}

void policy_initialize(struct policy *policy, bool is_fifo, uint64_t quantum_ns, uint64_t tick_ns)
{
    uint64_t default_quantum = is_fifo ? FIFO_QUANTUM_NS : RESPONSIVE_QUANTUM_NS;
    *policy = (struct policy){
        .is_fifo = is_fifo,
        .quantum_ns = quantum_ns ? quantum_ns : default_quantum,
        .tick_ns = tick_ns ? tick_ns : DEFAULT_TICK_NS,
    };
    list_initialize(&policy->light);
    list_initialize(&policy->heavy);
}

static void enqueue(struct policy *policy, struct claim *claim, bool at_front)
{
    struct list_node *queue = is_light(policy, claim) ? &policy->light : &policy->heavy;
    list_append(at_front ? queue->next : queue, &claim->node);
}

void policy_arrive(struct policy *policy, struct claim *claim, uint64_t now)
{
    claim->recent_ns = less(claim->recent_ns, less(now, claim->blocked_since));
    claim->turn_ns = 0;
    enqueue(policy, claim, claim->is_urgent);
}

static void charge(struct policy *policy, uint64_t now)
{
    struct claim *holder = policy->holder;
    uint64_t used = less(now, policy->held_since);
    uint64_t used_while_light = smaller(used, less(HEAVY_NS, holder->recent_ns));
    if (list_is_empty(&policy->heavy) || policy->is_fifo)
        policy->starved_ns = is_light(policy, holder) ? 0 : less(policy->starved_ns, used * STARVATION_SHARE);
    else if (is_light(policy, holder))
        policy->starved_ns += used_while_light;
    else
        policy->starved_ns = less(policy->starved_ns, used * STARVATION_SHARE);
    holder->recent_ns = smaller(holder->recent_ns + used, LONGEST_HISTORY_NS);
    holder->turn_ns += used;
    policy->held_since = now;
}

void policy_leave(struct policy *policy, uint64_t now)
{
    charge(policy, now);
    policy->holder->blocked_since = now;
    policy->holder = NULL;
}

void policy_requeue(struct policy *policy, bool preempted, uint64_t now)
{
    struct claim *claim = policy->holder;
    bool was_light = is_light(policy, claim);
    charge(policy, now);
    policy->holder = NULL;
    /* A thread that was cut short has the rest of its turn first. */
    bool keeps_turn = preempted && !was_light && claim->turn_ns < quantum_of(policy, claim);
    claim->turn_ns = keeps_turn ? claim->turn_ns : 0;
    if (!preempted && list_is_empty(&policy->light))
        list_append(&policy->heavy, &claim->node);
    else
        enqueue(policy, claim, keeps_turn);
}

static bool heavy_is_starved(const struct policy *policy)
{
    return policy->starved_ns >= STARVATION_NS && !list_is_empty(&policy->heavy);
}

struct claim *policy_peek(const struct policy *policy)
{
    struct claim *light = first_of(&policy->light);
    return light && (light->is_urgent || !heavy_is_starved(policy)) ? light : first_of(&policy->heavy);
}

struct claim *policy_grant(struct policy *policy, uint64_t now)
{
    struct claim *claim = policy_peek(policy);
    if (!claim)
        return NULL;
    bool is_owed = heavy_is_starved(policy) && !claim->is_urgent;
    policy->protected_until = is_owed ? now + STARVATION_NS / STARVATION_SHARE : 0;
    if (is_owed && is_light(policy, claim))
        policy->starved_ns = 0;
    list_remove(&claim->node);
    policy->holder = claim;
    policy->held_since = now;
    return claim;
}

uint64_t policy_preemption_time(const struct policy *policy)
{
    const struct claim *holder = policy->holder;
    const struct claim *light = first_of(&policy->light);
    if (!holder || holder->is_urgent || (!light && list_is_empty(&policy->heavy)))
        return UINT64_MAX;
    if (light && light->is_urgent)
        return policy->held_since;
    uint64_t left = less(quantum_of(policy, holder), holder->turn_ns);
    if (policy->is_fifo)
        return policy->held_since + (left + policy->tick_ns - 1) / policy->tick_ns * policy->tick_ns;
    if (light)
        left = smaller(left, less(HEAVY_NS, holder->recent_ns));
    return policy->held_since + left > policy->protected_until ? policy->held_since + left : policy->protected_until;
}
