/* The supervisor's side of a mold: starting it, hearing from it, and its end. */
#include "server/fleet/internal.h"
#include "server/log/log.h"
#include "server/process/loop.h"
#include "server/process/process.h"
#include "server/worker/mold.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

/* In a stop, how long a mold may outlive the workers' own limit. With the defaults that comes to 29.5 s after TERM. */
static const uint64_t LAST_EXIT_NS = 1500 * MILLISECOND_NS;

static void fail(struct generation *generation, const char *failure)
{
    if (generation == fleet.next) {
        fleet_abandon_next(failure);
    } else if (generation == fleet.current) {
        log_line("%s; booting another mold", failure);
        fleet_back_off(&generation->mold_backoff, generation->started);
    }
    fleet_reconcile_soon();
}

static void close_channel(struct generation *generation)
{
    event_free(generation->event);
    close(generation->channel);
    generation->state = MOLD_ABSENT;
    generation->deadline = 0;
}

static bool read_messages(struct generation *generation)
{
    struct channel_message message;
    enum channel_outcome outcome;
    while ((outcome = channel_receive(generation->channel, &message)) == CHANNEL_RECEIVED) {
        if (message.type == CHANNEL_FAILED) {
            memcpy(generation->failure, message.text, sizeof generation->failure);
        } else if (message.type == CHANNEL_FORKED) {
            generation->pid = (pid_t)message.number;
        } else if (message.type == CHANNEL_READY && generation->state == MOLD_BOOTING) {
            generation->state = MOLD_READY;
            generation->deadline = 0;
        }
    }
    if (outcome == CHANNEL_CLOSED) {
        event_del(generation->event);
    }
    return outcome != CHANNEL_CLOSED;
}

static void abandon_promotion(struct generation *generation, const char *failure)
{
    close_channel(generation);
    fail(generation, generation->failure[0] != '\0' ? generation->failure : failure);
}

static void on_message(evutil_socket_t channel, short what, void *data)
{
    struct generation *generation = data;
    if (!read_messages(generation) && generation->pid == 0) {
        abandon_promotion(generation, "the promoted worker ended without forking a mold");
    }
    fleet_reconcile();
}

void generation_expire(struct generation *generation)
{
    generation->deadline = 0;
    if (generation->state == MOLD_BOOTING && generation->failure[0] == '\0') {
        snprintf(generation->failure, sizeof generation->failure, "it took longer than timeout.boot (%g s)",
                 monotonic_seconds(generation->release.settings.timeout.boot));
    }
    if (generation->pid == 0) {
        abandon_promotion(generation, NULL);
    } else if (generation->state == MOLD_LEAVING) {
        log_line("killing mold process %d, which has run out of time to exit", generation->pid);
    }
    generation_kill_mold(generation);
}

void generation_kill_mold(const struct generation *generation)
{
    if (generation->state != MOLD_ABSENT && generation->pid > 0) {
        kill(generation->pid, SIGKILL);
    }
}

/* Returns the mold's end, or -1. */
static int open_channel(struct generation *generation, uint64_t patience)
{
    int ends[2];
    if (!channel_open(ends)) {
        return -1;
    }
    generation->event = loop_try_watch(fleet.base, ends[0], on_message, generation);
    if (generation->event == NULL) {
        close(ends[0]);
        close(ends[1]);
        return -1;
    }
    generation->state = MOLD_BOOTING;
    generation->channel = ends[0];
    generation->started = monotonic_now();
    generation->deadline = generation->started + patience;
    return ends[1];
}

static void give_up(struct generation *generation, const char *action)
{
    struct problem problem;
    problem_set(&problem, "cannot %s: %s", action, strerror(errno));
    if (generation->state != MOLD_ABSENT) {
        close_channel(generation);
    }
    fail(generation, problem.text);
}

static _Noreturn void become_mold(const struct generation *generation, int channel)
{
    struct mold_context context = {
        .release = &generation->release, .listeners = fleet.listeners, .board = fleet.board, .channel = channel};
    fleet.hooks.in_mold(&context);
    int kept[ADDRESS_LIST_SIZE + 1] = {channel};
    memcpy(kept + 1, fleet.listeners->sockets, sizeof fleet.listeners->sockets);
    process_close_inherited(kept, fleet.listeners->count + 1);
    mold_run(&context);
}

void generation_boot_mold(struct generation *generation)
{
    generation->started = monotonic_now();
    generation->lineage = generation->started;
    generation->failure[0] = '\0';
    int channel = open_channel(generation, generation->release.settings.timeout.boot);
    generation->pid = channel >= 0 ? fork() : -1;
    if (generation->pid == 0) {
        become_mold(generation, channel);
    }
    if (generation->pid < 0) {
        give_up(generation, "start a mold");
    }
    close(channel);
}

void generation_promote(struct generation *generation, struct worker *worker)
{
    const struct settings_timeouts *timeout = &generation->release.settings.timeout;
    int channel = open_channel(generation, timeout->drain + timeout->boot);
    struct channel_message message = {.type = CHANNEL_PROMOTE, .descriptor_count = 1, .descriptors = {channel}};
    if (channel >= 0 && channel_send(worker->channel, &message)) {
        generation->lineage = worker->generation->lineage;
        /* It drains only once another has taken its place, so a refork costs no capacity, even with one worker. */
        worker_retire(worker);
    } else {
        give_up(generation, "promote a worker");
    }
    close(channel);
}

void generation_hand_over_mold(struct generation *generation, struct worker *worker)
{
    worker->pid = generation->pid;
    close_channel(generation);
    generation->pid = 0;
}

static bool has_heir(const struct generation *generation)
{
    const struct generation *other;
    LIST_FOREACH(other, &fleet.generations, link)
    {
        if (other != generation && other->lineage == generation->lineage && other->state == MOLD_READY) {
            return true;
        }
    }
    return false;
}

/* A mold's at_exit blocks run only once its workers have gone, so in a stop they get what the workers have left. */
static uint64_t exit_deadline(const struct generation *generation)
{
    uint64_t usual = monotonic_now() + PROCESS_EXIT_GRACE_NS;
    uint64_t last =
        fleet.stopped_at + generation->release.settings.timeout.drain + PROCESS_EXIT_GRACE_NS + LAST_EXIT_NS;
    return fleet.stopping ? MIN(usual, last) : usual;
}

void generation_dismiss_mold(struct generation *generation)
{
    if (generation->state == MOLD_BOOTING && generation->pid == 0) {
        close_channel(generation);
    } else if (generation->state == MOLD_BOOTING) {
        generation_kill_mold(generation);
        generation->state = MOLD_LEAVING;
    } else if (generation->state == MOLD_READY) {
        if (has_heir(generation)) {
            channel_tell(generation->channel, CHANNEL_BEQUEATH, 0);
        }
        shutdown(generation->channel, SHUT_WR);
        generation->deadline = exit_deadline(generation);
        generation->state = MOLD_LEAVING;
    }
}

void generation_mold_ended(struct generation *generation, int status)
{
    read_messages(generation);
    struct problem problem;
    char ending[PROCESS_STATUS_SIZE];
    if (generation->failure[0] != '\0') {
        problem_set(&problem, "the application did not load: %s", generation->failure);
    } else {
        problem_set(&problem, "mold process %d %s", generation->pid, process_describe_status(status, ending));
    }
    close_channel(generation);
    fail(generation, problem.text);
}
