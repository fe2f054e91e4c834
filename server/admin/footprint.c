/* The workers' memory. To add it up the kernel walks a process's page tables, which takes milliseconds for a large one,
 * so an answer reads the oldest figures first and leaves the rest for later turns of the loop. */
#include "server/admin/endpoint.h"
#include "server/loop.h"
#include "server/monotonic.h"
#include "server/supervisor/fleet.h"

/* With the reading that overruns it, this keeps an answer within 50 ms. */
static const uint64_t BUDGET_NS = 15 * MILLISECOND_NS;

static uint64_t asked_ns;

/* Returns false if every reading is newer than the latest question. */
static bool read_oldest(void)
{
    const struct worker *oldest = NULL;
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->pid != 0 && (oldest == NULL || worker->figures->memory_read_ns < oldest->figures->memory_read_ns)) {
            oldest = worker;
        }
    }
    if (oldest == NULL || oldest->figures->memory_read_ns >= asked_ns) {
        return false;
    }
    oldest->figures->memory = procfs_read_memory(oldest->pid);
    oldest->figures->memory_read_ns = monotonic_now();
    return true;
}

static void postpone(void);

static void on_timer(evutil_socket_t unused, short what, void *data)
{
    if (read_oldest()) {
        postpone();
    }
}

static void postpone(void)
{
    static struct event *timer;
    if (timer == NULL) {
        timer = loop_timer(fleet.base, on_timer, NULL);
    }
    loop_arm(timer, MILLISECOND_NS);
}

void footprint_refresh(void)
{
    asked_ns = monotonic_now();
    while (read_oldest()) {
        if (monotonic_now() - asked_ns > BUDGET_NS) {
            postpone();
            return;
        }
    }
}
