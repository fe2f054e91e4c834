/* The scheduling policies, against a simulated clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "vm/thread/policy.h"

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

enum {
    MOST_THREADS = 64
};

/* Runs for `burst`, then blocks for `rest`, again and again. With no burst it computes for ever. */
struct actor {
    struct claim claim;
    uint64_t burst;
    uint64_t rest;
    uint64_t burst_left;
    uint64_t wakes_at; /* UINT64_MAX unless it is blocked. */
    uint64_t waiting_since;
    uint64_t ran;
    uint64_t longest_wait;
    uint64_t bursts;
};

static struct actor actors[MOST_THREADS];
static size_t actor_count;
static struct policy policy;

static int reset(void **state)
{
    actor_count = 0;
    return 0;
}

static struct actor *add(uint64_t burst, uint64_t rest, int priority)
{
    actors[actor_count] = (struct actor){.claim.priority = priority, .burst = burst, .rest = rest};
    return &actors[actor_count++];
}

static uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Returns when the next one wakes. */
static uint64_t wake_actors(uint64_t now)
{
    uint64_t next = UINT64_MAX;
    for (struct actor *actor = actors; actor < actors + actor_count; actor++) {
        if (actor->wakes_at <= now) {
            actor->wakes_at = UINT64_MAX;
            actor->burst_left = actor->burst ? actor->burst : UINT64_MAX / 2;
            actor->waiting_since = now;
            policy_arrive(&policy, &actor->claim, now);
        }
        next = smaller(next, actor->wakes_at);
    }
    return next;
}

static struct actor *ensure_holder(uint64_t now)
{
    if (policy.holder && policy_preemption_time(&policy) <= now) {
        ((struct actor *)policy.holder)->waiting_since = now;
        policy_requeue(&policy, true, now);
    }
    struct actor *granted = policy.holder ? NULL : (struct actor *)policy_grant(&policy, now);
    /* The first second is left out: every thread starts light. */
    if (granted && now > SECOND && now - granted->waiting_since > granted->longest_wait)
        granted->longest_wait = now - granted->waiting_since;
    return (struct actor *)policy.holder;
}

static void simulate(bool is_fifo, uint64_t length)
{
    policy_initialize(&policy, is_fifo, 0, 0);
    for (uint64_t now = 0, next; now < length; now = next) {
        next = smaller(wake_actors(now), length);
        struct actor *holder = ensure_holder(now);
        if (!holder)
            continue;
        next = smaller(smaller(next, now + holder->burst_left), policy_preemption_time(&policy));
        assert_true(next > now);
        holder->ran += next - now;
        holder->burst_left -= next - now;
        if (holder->burst_left == 0) {
            holder->bursts++;
            holder->wakes_at = next + holder->rest;
            policy_leave(&policy, next);
        }
    }
}

static void under_fifo_a_waker_waits_a_quantum_for_each_computer(void **state)
{
    add(0, 0, 0);
    add(0, 0, 0);
    const struct actor *waker = add(20 * MICROSECOND, MILLISECOND, 0);
    simulate(true, 10 * SECOND);
    assert_in_range(waker->longest_wait, 198 * MILLISECOND, 200 * MILLISECOND);
}

static void computers_share_by_priority(void **state)
{
    for (int is_fifo = 0; is_fifo < 2; is_fifo++) {
        reset(state);
        const struct actor *low = add(0, 0, -1);
        const struct actor *usual = add(0, 0, 0);
        const struct actor *high = add(0, 0, 2);
        simulate(is_fifo, 110 * SECOND);
        assert_in_range(low->ran, 9 * SECOND, 11 * SECOND);
        assert_in_range(usual->ran, 19 * SECOND, 21 * SECOND);
        assert_in_range(high->ran, 79 * SECOND, 81 * SECOND);
    }
}

static void a_light_waker_never_waits_for_computers(void **state)
{
    for (int i = 0; i < 4; i++)
        add(0, 0, 0);
    const struct actor *waker = add(20 * MICROSECOND, MILLISECOND, 0);
    simulate(false, 10 * SECOND);
    assert_int_equal(waker->longest_wait, 0);
    for (int i = 0; i < 4; i++)
        assert_in_range(actors[i].ran, 2400 * MILLISECOND, 2500 * MILLISECOND);
}

static void many_light_threads_do_not_starve_a_computer(void **state)
{
    const struct actor *computer = add(0, 0, 0);
    while (actor_count < MOST_THREADS)
        add(100 * MICROSECOND, MILLISECOND, 0);
    simulate(false, 10 * SECOND);
    assert_in_range(computer->ran, 3 * SECOND, 4 * SECOND);
    assert_true(computer->longest_wait < 3 * MILLISECOND);
    assert_true(actors[1].longest_wait < 15 * MILLISECOND);
}

static void resting_briefly_does_not_make_a_computer_light(void **state)
{
    const struct actor *honest = add(0, 0, 0);
    add(MILLISECOND, MICROSECOND, 0);
    add(MILLISECOND, MICROSECOND, 0);
    simulate(false, 10 * SECOND);
    assert_true(honest->ran > 3 * SECOND);
}

static void short_jobs_do_not_interrupt_each_other(void **state)
{
    struct claim first = {0};
    struct claim second = {0};
    policy_initialize(&policy, false, 0, 0);
    policy_arrive(&policy, &first, 0);
    policy_grant(&policy, 0);
    assert_int_equal(policy_preemption_time(&policy), UINT64_MAX);
    policy_arrive(&policy, &second, MICROSECOND);
    assert_true(policy_preemption_time(&policy) > MILLISECOND);
    policy_requeue(&policy, false, 2 * MICROSECOND);
    assert_ptr_equal(policy_grant(&policy, 2 * MICROSECOND), &second);
}

static void an_urgent_claim_goes_first_at_once(void **state)
{
    for (int is_fifo = 0; is_fifo < 2; is_fifo++) {
        struct claim claims[] = {{.priority = 3}, {.priority = 0}, {.is_urgent = true}};
        policy_initialize(&policy, is_fifo, 0, 0);
        policy_arrive(&policy, &claims[0], 0);
        policy_grant(&policy, 0);
        policy_arrive(&policy, &claims[1], 1);
        policy_arrive(&policy, &claims[2], 2);
        assert_true(policy_preemption_time(&policy) <= 2);
        policy_requeue(&policy, true, 3);
        assert_ptr_equal(policy_grant(&policy, 3), &claims[2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(under_fifo_a_waker_waits_a_quantum_for_each_computer, reset),
        cmocka_unit_test_setup(computers_share_by_priority, reset),
        cmocka_unit_test_setup(a_light_waker_never_waits_for_computers, reset),
        cmocka_unit_test_setup(many_light_threads_do_not_starve_a_computer, reset),
        cmocka_unit_test_setup(resting_briefly_does_not_make_a_computer_light, reset),
        cmocka_unit_test(short_jobs_do_not_interrupt_each_other),
        cmocka_unit_test(an_urgent_claim_goes_first_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
