/* The supervisor's side of a mold: starting it, hearing from it, and its end. */
#include "server/admin/admin.h"
#include "server/admin/token.h"
#include "server/log.h"
#include "server/loop.h"
#include "server/process.h"
#include "server/supervisor/fleet.h"
#include "server/supervisor/systemd.h"
#include "server/worker/mold.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void fail(struct generation *generation, const char *failure)
{
    if (generation == fleet.next) {
        fleet_abandon_next(failure);
    } else if (generation == fleet.current) {
        log_line("%s; booting another mold", failure);
        fleet_back_off(&generation->mold_backoff, generation->started);
    }
    loop_arm(fleet.retry_timer, 0);
}

static void close_channel(struct generation *generation)
{
    event_free(generation->event);
    event_free(generation->deadline);
    close(generation->channel);
    generation->state = MOLD_ABSENT;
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
            event_del(generation->deadline);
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

static void on_deadline(evutil_socket_t unused, short what, void *data)
{
    struct generation *generation = data;
    if (generation->state == MOLD_BOOTING && generation->failure[0] == '\0') {
        snprintf(generation->failure, sizeof generation->failure, "it took longer than timeout.boot (%g s)",
                 monotonic_seconds(generation->release.settings.timeout.boot));
    }
    if (generation->pid == 0) {
        abandon_promotion(generation, NULL);
    }
    generation_kill_mold(generation);
}

void generation_kill_mold(const struct generation *generation)
{
    if (generation->state != MOLD_ABSENT && generation->pid > 0) {
        kill(generation->pid, SIGKILL);
    }
}

static void await_mold(struct generation *generation, int channel, uint64_t patience)
{
    generation->state = MOLD_BOOTING;
    generation->channel = channel;
    generation->event = loop_watch(fleet.base, channel, on_message, generation);
    generation->deadline = loop_timer(fleet.base, on_deadline, generation);
    loop_arm(generation->deadline, patience);
}

static _Noreturn void become_mold(const struct generation *generation, int channel)
{
    token_forget();
    systemd_forget();
    int kept[ADDRESS_LIST_SIZE + 1] = {channel};
    memcpy(kept + 1, fleet.listeners.sockets, sizeof fleet.listeners.sockets);
    process_close_inherited(kept, fleet.listeners.count + 1);
    mold_run(&(struct mold_context){.release = &generation->release,
                                    .listeners = &fleet.listeners,
                                    .board = fleet.board,
                                    .admin = admin_address(),
                                    .token_file = token_generated_path(),
                                    .channel = channel});
}

void generation_boot_mold(struct generation *generation)
{
    int ends[2] = {-1, -1};
    generation->started = monotonic_now();
    generation->lineage = generation->started;
    generation->failure[0] = '\0';
    generation->pid = channel_open(ends) ? fork() : -1;
    if (generation->pid == 0) {
        become_mold(generation, ends[1]);
    }
    if (generation->pid < 0) {
        struct problem problem;
        problem_set(&problem, "cannot start a mold: %s", strerror(errno));
        close(ends[0]);
        close(ends[1]);
        fail(generation, problem.text);
        return;
    }
    close(ends[1]);
    await_mold(generation, ends[0], generation->release.settings.timeout.boot);
}

void generation_promote(struct generation *generation, struct worker *worker)
{
    int ends[2] = {-1, -1};
    bool opened = channel_open(ends);
    struct channel_message message = {.type = CHANNEL_PROMOTE, .descriptor_count = 1, .descriptors = {ends[1]}};
    if (opened && channel_send(worker->channel, &message)) {
        const struct settings_timeouts *timeout = &generation->release.settings.timeout;
        generation->started = monotonic_now();
        generation->lineage = worker->generation->lineage;
        await_mold(generation, ends[0], timeout->drain + timeout->boot);
        /* It drains only once another has taken its place, so a refork costs no capacity, even with one worker. */
        worker_retire(worker);
    } else {
        struct problem problem;
        problem_set(&problem, "cannot promote worker %u: %s", worker->index, strerror(errno));
        close(ends[0]);
        fail(generation, problem.text);
    }
    close(ends[1]);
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
        loop_arm(generation->deadline, PROCESS_EXIT_GRACE_NS);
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
