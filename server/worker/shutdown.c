#include "server/worker/shutdown.h"

#include "server/log/log.h"
#include "server/process/process.h"
#include "server/worker/application.h"
#include "server/worker/forks.h"
#include "server/worker/rack.h"

#include <stdlib.h>
#include <sys/param.h>

/* A WebSocket never ends by itself. After the last request, it gets this long to say goodbye. */
static const uint64_t FAREWELL_NS = 2 * SECOND_NS;

/* For an interrupted request's `rescue` and `ensure`; and then for the `ensure` of one that had to be killed. */
static const uint64_t UNWINDING_NS = 2 * SECOND_NS;
static const uint64_t DYING_NS = SECOND_NS;

/* What the on_shutdown hooks must leave of the process's life, for at_exit. */
static const uint64_t AT_EXIT_NS = 2 * SECOND_NS;

struct hooks {
    const char *event;
    uint64_t deadline;
};

static void call_hooks(void *data)
{
    const struct hooks *hooks = data;
    int64_t left = (int64_t)(hooks->deadline - monotonic_now());
    APPLICATION_CALL("run_last_hooks", vm_symbol(hooks->event), vm_integer(MAX(left, 0) / (int64_t)MILLISECOND_NS));
}

static void run_hooks(const char *event, uint64_t deadline)
{
    value thrown = vm_protect(call_hooks, &(struct hooks){event, deadline});
    forks_end_if_copy(thrown);
    if (thrown != 0) {
        application_report(event, thrown);
    }
}

void shutdown_begin(struct shutdown_drain drain)
{
    run_hooks("on_drain", drain.deadline);
}

static void end_requests(void)
{
    rack_interrupt(RACK_RAISE_IN_ALL);
    if (pool_await_requests(monotonic_now() + UNWINDING_NS)) {
        return;
    }
    log_line("killing the threads whose requests have not ended");
    rack_interrupt(RACK_KILL_ALL);
    pool_await_requests(monotonic_now() + DYING_NS);
}

void shutdown_finish(struct shutdown_drain drain)
{
    uint64_t farewell = MIN(MAX(drain.started, pool_last_request_time()) + FAREWELL_NS, drain.deadline);
    application_await_hijacked(farewell);
    if (!pool_await_requests(farewell)) {
        end_requests();
    }
    run_hooks("on_shutdown", drain.deadline + PROCESS_EXIT_GRACE_NS - AT_EXIT_NS);
    application_exit(EXIT_SUCCESS);
}
