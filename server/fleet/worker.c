/* The supervisor's side of a worker: asking the mold for it, hearing from it, and its end. */
#include "server/fleet/footprint.h"
#include "server/fleet/internal.h"
#include "server/log/log.h"
#include "server/process/loop.h"
#include "server/process/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool parent_lives(const struct worker *worker)
{
    return worker->generation->state != MOLD_ABSENT && worker->generation->pid == worker->parent;
}

static void mark_draining(struct worker *worker)
{
    if (worker->state != WORKER_DRAINING) {
        worker->state = WORKER_DRAINING;
        /* The worker holds itself to the same limit. This one is for a worker that never got the message. */
        worker->deadline = monotonic_now() + worker->generation->release.settings.timeout.drain + PROCESS_EXIT_GRACE_NS;
    }
}

void worker_retire(struct worker *worker)
{
    if (worker->state == WORKER_SERVING) {
        worker->state = WORKER_RETIRING;
    }
}

void worker_drain(struct worker *worker)
{
    if (!worker->was_told_to_drain) {
        worker->was_told_to_drain = channel_tell(worker->channel, CHANNEL_DRAIN, 0);
    }
    mark_draining(worker);
}

static void handle(struct worker *worker, const struct channel_message *message)
{
    if (message->type == CHANNEL_FORKED || message->type == CHANNEL_READY) {
        worker->pid = (pid_t)message->number;
    }
    if (message->type == CHANNEL_READY && worker->state == WORKER_STARTING) {
        worker->state = WORKER_SERVING;
        footprint_begin(worker->figures, worker->pid);
        worker->deadline = 0;
    } else if (message->type == CHANNEL_RETIRING) {
        worker_retire(worker);
    } else if (message->type == CHANNEL_WORN) {
        worker->is_worn = true;
    } else if (message->type == CHANNEL_PING) {
        worker->progress.pinged_at = 0;
        worker->progress.heard_at = monotonic_now();
    } else if (message->type == CHANNEL_DRAINING) {
        worker->has_stopped_accepting = true;
        mark_draining(worker);
    }
}

static void on_message(evutil_socket_t channel, short what, void *data)
{
    struct worker *worker = data;
    struct channel_message message;
    enum channel_outcome outcome;
    while ((outcome = channel_receive(channel, &message)) == CHANNEL_RECEIVED) {
        handle(worker, &message);
    }
    if (outcome == CHANNEL_CLOSED && worker->generation->release.is_single) {
        /* It is our own child, so fleet_reap will end it, and can tell how it died. */
        event_del(worker->event);
        kill(worker->pid, SIGKILL);
    } else if (outcome == CHANNEL_CLOSED) {
        worker_ended(worker);
    }
    fleet_reconcile();
}

void worker_expire(struct worker *worker)
{
    worker->deadline = 0;
    const char *setting = worker->progress.is_condemned      ? "timeout.stall"
                          : worker->state == WORKER_STARTING ? "timeout.boot"
                                                             : "timeout.drain";
    if (worker->pid != 0) {
        log_line("killing worker %u, which is past %s", worker->index, setting);
        kill(worker->pid, SIGKILL);
    } else if (parent_lives(worker)) {
        log_line("killing the mold, which has not forked worker %u within %s", worker->index, setting);
        kill(worker->parent, SIGKILL);
    }
}

static void enlist(struct worker *worker)
{
    worker->deadline = monotonic_now() + worker->generation->release.settings.timeout.boot;
    struct worker *other;
    TAILQ_FOREACH(other, &fleet.workers, link)
    {
        if (other->index > worker->index) {
            TAILQ_INSERT_BEFORE(other, worker, link);
            return;
        }
    }
    TAILQ_INSERT_TAIL(&fleet.workers, worker, link);
}

static bool request_fork(struct worker *worker)
{
    int ends[2];
    if (!channel_open(ends)) {
        return false;
    }
    int file = shared_figures_create();
    worker->figures = file >= 0 ? shared_figures_map(file) : NULL;
    worker->channel = ends[0];
    struct channel_message message = {
        .type = CHANNEL_FORK, .number = worker->index, .descriptor_count = 2, .descriptors = {ends[1], file}};
    worker->event = worker->figures != NULL ? loop_try_watch(fleet.base, worker->channel, on_message, worker) : NULL;
    bool sent = worker->event != NULL && channel_send(worker->generation->channel, &message);
    int error = errno;
    channel_close_descriptors(&message);
    errno = error;
    return sent;
}

static void release(struct worker *worker)
{
    if (worker->figures != NULL) {
        fleet.board->spool_bytes -= worker->figures->spool_bytes;
        fleet.hooks.on_worker_ended(worker->index, worker->figures);
        shared_figures_unmap(worker->figures);
    }
    if (worker->event != NULL) {
        event_free(worker->event);
    }
    close(worker->channel);
    free(worker);
}

void worker_spawn(struct generation *generation, unsigned index)
{
    uint64_t now = monotonic_now();
    struct worker *worker = malloc(sizeof *worker);
    if (worker != NULL) {
        *worker = (struct worker){
            .generation = generation, .index = index, .parent = generation->pid, .started = now, .channel = -1};
        worker->memory_limit = process_jitter(generation->release.settings.max_private_memory);
        worker->progress = (struct progress){.served_at = now, .heard_at = now};
        if (request_fork(worker)) {
            enlist(worker);
            if (generation->release.is_single) {
                generation_hand_over_mold(generation, worker);
            }
            return;
        }
    }
    log_sparingly("cannot start worker %u: %s", index, strerror(errno));
    fleet_back_off(&generation->worker_backoff[index], now);
    fleet_reconcile_soon();
    if (worker != NULL) {
        release(worker);
    }
}

void worker_ended(struct worker *worker)
{
    struct generation *generation = worker->generation;
    if (worker->pid != 0) {
        /* It has closed its channel, almost always by dying. The mold must not wait for one that has not. */
        kill(worker->pid, SIGKILL);
        if (parent_lives(worker)) {
            channel_tell(generation->channel, CHANNEL_REAP, worker->pid);
        }
    }
    if (worker->state != WORKER_DRAINING && generation == fleet.next) {
        fleet_abandon_next("a worker died as it started");
    } else if (worker->state != WORKER_DRAINING && generation == fleet.current) {
        log_line("worker %u is gone; replacing it", worker->index);
        fleet_back_off(&generation->worker_backoff[worker->index], worker->started);
    }
    TAILQ_REMOVE(&fleet.workers, worker, link);
    release(worker);
}
