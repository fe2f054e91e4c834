#include "server/fleet/footprint.h"

#include "server/base/monotonic.h"
#include "server/fleet/internal.h"

#include <pthread.h>
#include <signal.h>

/* Leaves an answer well within 50 ms. */
static const uint64_t PATIENCE_NS = 20 * MILLISECOND_NS;

/* An index has two workers while one replaces the other. */
enum {
    MOST_READINGS = 2 * SETTINGS_MAX_WORKERS
};

struct reading {
    pid_t pid;
    uint64_t read_ns;
    struct procfs_memory memory;
};

/* While the thread runs, the readings from `done` on are its own. */
static struct {
    bool is_running;
    pthread_t thread;
    size_t count;
    atomic_size_t done;
    struct reading readings[MOST_READINGS];
} batch;

void footprint_begin(struct shared_figures *figures, pid_t pid)
{
    figures->memory = procfs_read_memory(pid);
    figures->memory_read_ns = monotonic_now();
}

static void *read_all(void *unused)
{
    for (; batch.done < batch.count; batch.done++) {
        struct reading *reading = &batch.readings[batch.done];
        reading->memory = procfs_read_memory(reading->pid);
        reading->read_ns = monotonic_now();
    }
    return NULL;
}

static void start_batch(void)
{
    batch.count = 0;
    batch.done = 0;
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->pid != 0 && batch.count < MOST_READINGS) {
            batch.readings[batch.count++].pid = worker->pid;
        }
    }
    /* Signals are for the loop's thread. */
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    batch.is_running = pthread_create(&batch.thread, NULL, read_all, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

static void publish(const struct reading *reading)
{
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->pid == reading->pid && reading->read_ns > worker->figures->memory_read_ns) {
            worker->figures->memory = reading->memory;
            worker->figures->memory_read_ns = reading->read_ns;
        }
    }
}

static void await_batch(uint64_t deadline_ns)
{
    struct timespec deadline = monotonic_timespec(deadline_ns);
    if (batch.is_running) {
        batch.is_running = pthread_clockjoin_np(batch.thread, NULL, CLOCK_MONOTONIC, &deadline) != 0;
        for (size_t i = 0; i < batch.done; i++) {
            publish(&batch.readings[i]);
        }
    }
}

void footprint_refresh(void)
{
    uint64_t deadline_ns = monotonic_now() + PATIENCE_NS;
    await_batch(deadline_ns);
    if (!batch.is_running) {
        start_batch();
        await_batch(deadline_ns);
    }
}
