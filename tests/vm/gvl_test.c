/* The GVL with real threads. It is built with ThreadSanitizer, which sees any access that the lock does not order. */
#include "vm/base/clock.h"
#include "vm/interp/upcalls.h"
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "vm/thread/gvl.h"
#include "vm/thread/thread.h"

enum {
    THREADS = 6,
    ROUNDS = 300,
    SHORT_QUANTUM_NS = 200000,
};

struct worker {
    pthread_t handle;
    struct gvl_client client;
    struct thread_statistics timings;
    unsigned seed;
};

/* Guarded by the GVL alone. */
static long counter;
static bool done;

static void poll_as(struct gvl_client *client)
{
    if (atomic_exchange(&thread_poll_word, 0) & POLL_PREEMPT)
        gvl_yield(client, true);
}

static void *compute(void *data)
{
    struct worker *worker = data;
    gvl_acquire(&worker->client);
    while (!done)
        poll_as(&worker->client);
    gvl_release(&worker->client);
    return NULL;
}

static void *count(void *data)
{
    struct worker *worker = data;
    for (int round = 0; round < ROUNDS; round++) {
        gvl_acquire(&worker->client);
        counter++;
        if (!worker->client.claim.is_urgent && rand_r(&worker->seed) % 4 == 0)
            gvl_yield(&worker->client, false);
        if (rand_r(&worker->seed) % 8 == 0)
            gvl_set_priority(&worker->client, rand_r(&worker->seed) % 3 - 1);
        counter++;
        gvl_release(&worker->client);
    }
    return NULL;
}

/* Counters of every kind get through beside threads that give way only when they are preempted. */
static void contend(bool is_fifo)
{
    struct worker workers[THREADS] = {0};
    const size_t computers = 2;
    counter = 0;
    done = false;
    gvl_configure(is_fifo, SHORT_QUANTUM_NS, SHORT_QUANTUM_NS / 2);
    uint64_t started = clock_now();
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].seed = (unsigned)i;
        workers[i].timings = (struct thread_statistics){.state = THREAD_BLOCKED, .since_ns = started};
        workers[i].client.timings = &workers[i].timings;
        workers[i].client.claim.is_urgent = i == THREADS - 1;
        assert_int_equal(pthread_create(&workers[i].handle, NULL, i < computers ? compute : count, &workers[i]), 0);
    }
    for (size_t i = computers; i < THREADS; i++)
        pthread_join(workers[i].handle, NULL);
    struct gvl_client own = {0};
    gvl_acquire(&own);
    done = true;
    gvl_release(&own);
    for (size_t i = 0; i < computers; i++)
        pthread_join(workers[i].handle, NULL);

    assert_int_equal(counter, 2L * ROUNDS * (THREADS - computers));
    assert_false(gvl_is_contended());
    for (size_t i = 0; i < THREADS; i++) {
        const struct thread_statistics *row = &workers[i].timings;
        assert_int_equal(row->spent_ns[THREAD_RUNNING] + row->spent_ns[THREAD_WAITING] + row->spent_ns[THREAD_BLOCKED],
                         row->since_ns - started);
    }
}

static void fifo_excludes_and_preempts(void **state)
{
    contend(true);
}

static void responsive_excludes_and_preempts(void **state)
{
    contend(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fifo_excludes_and_preempts),
        cmocka_unit_test(responsive_excludes_and_preempts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
