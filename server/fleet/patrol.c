#include "server/fleet/patrol.h"

#include "server/base/monotonic.h"
#include "server/figures/procfs.h"
#include "server/fleet/internal.h"
#include "server/log/log.h"
#include "server/process/loop.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

/* A round reads only shared memory, so it is cheap; a refork is due after as few as 50 requests. */
static const uint64_t ROUND_NS = 100 * MILLISECOND_NS;

/* The kernel walks every page of a worker to weigh it, so weighing gets at most this share of a processor. */
static const uint64_t WEIGHING_DUTY_DIVISOR = 100;

/* For a stalled worker to log its backtrace. */
static const uint64_t LAST_WORDS_NS = SECOND_NS;

enum {
    PINGS_PER_STALL = 4
};

static struct event *timer;
static uint64_t latest_round;
static uint64_t next_weighing;
static unsigned next_to_weigh;

static const struct settings *settings_of(const struct worker *worker)
{
    return &worker->generation->release.settings;
}

/* Its threads may be stopped, or one may be keeping the GVL, so only a signal can get a backtrace out of it. */
static void condemn(struct worker *worker)
{
    log_line("worker %u has shown no progress for timeout.stall (%g s); aborting it", worker->index,
             monotonic_seconds(settings_of(worker)->timeout.stall));
    worker->progress.is_condemned = true;
    kill(worker->pid, SIGABRT);
    kill(worker->pid, SIGCONT);
    worker->deadline = monotonic_now() + LAST_WORDS_NS;
}

/* The answer to a ping needs both the loop and the GVL. A worker that is finishing requests is not asked. */
static void check_pulse(struct worker *worker, uint64_t now)
{
    struct progress *progress = &worker->progress;
    uint64_t stall = settings_of(worker)->timeout.stall;
    if (progress->pinged_at != 0 && now - MAX(progress->pinged_at, progress->heard_at) > stall) {
        condemn(worker);
    } else if (progress->pinged_at == 0 && now - progress->heard_at > stall / PINGS_PER_STALL &&
               channel_tell(worker->channel, CHANNEL_PING, 0)) {
        progress->pinged_at = now;
    }
}

/* timeout.request does not cover a thread that hangs after its response, in `close` or a callback. */
static void check_queue(struct worker *worker, uint64_t now)
{
    const struct settings_timeouts *timeout = &settings_of(worker)->timeout;
    if (worker->figures->queued == 0) {
        worker->progress.served_at = now;
    } else if (worker->state == WORKER_SERVING && timeout->request != 0 &&
               now - worker->progress.served_at > timeout->stall + timeout->request) {
        log_line("worker %u has requests waiting and finishes none; replacing it", worker->index);
        channel_tell(worker->channel, CHANNEL_EXPIRED, 0);
        worker_retire(worker);
    }
}

static void check_progress(struct worker *worker, uint64_t now, bool was_away)
{
    struct progress *progress = &worker->progress;
    if (worker->figures->requests != progress->requests || was_away) {
        progress->requests = worker->figures->requests;
        progress->served_at = now;
        progress->heard_at = now;
    } else if (settings_of(worker)->timeout.stall != 0 && !progress->is_condemned) {
        check_queue(worker, now);
        check_pulse(worker, now);
    }
}

static void weigh_one(uint64_t now)
{
    struct worker *worker = fleet_find_serving(next_to_weigh++ % fleet.current->release.settings.workers);
    /* The replacement of a worker that has served nothing would be no smaller. */
    if (worker == NULL || worker->memory_limit == 0 || worker->is_worn || worker->figures->requests == 0) {
        return;
    }
    uint64_t bytes = procfs_read_memory(worker->pid).unshared;
    next_weighing = now + (monotonic_now() - now) * WEIGHING_DUTY_DIVISOR;
    if (bytes > worker->memory_limit) {
        log_line("worker %u has reached max_private_memory, with %" PRIu64 " KiB; it will be replaced", worker->index,
                 bytes / 1024);
        worker->is_worn = true;
    }
}

static bool has_earned_refork(const struct worker *worker)
{
    const struct settings_counts *counts = &settings_of(worker)->refork_after;
    unsigned done = worker->generation->reforks;
    return worker->generation == fleet.current && done < counts->count &&
           worker->figures->requests >= counts->items[done];
}

static void check_deadlines(uint64_t now)
{
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->deadline != 0 && now >= worker->deadline) {
            worker_expire(worker);
        }
    }
    struct generation *generation;
    LIST_FOREACH(generation, &fleet.generations, link)
    {
        if (generation->deadline != 0 && now >= generation->deadline) {
            generation_expire(generation);
        }
    }
}

static void on_round(evutil_socket_t unused, short what, void *data)
{
    uint64_t now = monotonic_now();
    /* If we were stopped ourselves, as by Ctrl-Z or a frozen container, the workers probably were too. */
    bool was_away = now - latest_round > SECOND_NS;
    latest_round = now;
    loop_arm(timer, ROUND_NS);
    check_deadlines(now);
    bool refork_is_due = false;
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->state == WORKER_SERVING || worker->state == WORKER_RETIRING) {
            check_progress(worker, now, was_away);
            refork_is_due |= has_earned_refork(worker);
        }
    }
    if (fleet.current != NULL && now >= next_weighing) {
        weigh_one(now);
    }
    if (refork_is_due) {
        struct problem refusal;
        fleet_refork(&refusal);
    }
    fleet_reconcile();
}

void patrol_start(void)
{
    timer = loop_timer(fleet.base, on_round, NULL);
    loop_arm(timer, ROUND_NS);
}
