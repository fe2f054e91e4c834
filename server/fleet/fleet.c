#include "server/fleet/internal.h"

#include "server/fleet/latecomers.h"
#include "server/log/log.h"
#include "server/process/loop.h"
#include "server/process/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child that dies is replaced at once. If the replacement dies young too, each wait is twice the last. */
static const uint64_t FIRST_BACKOFF_NS = 100 * MILLISECOND_NS;
static const uint64_t LONGEST_BACKOFF_NS = 5 * SECOND_NS;
static const uint64_t STABLE_LIFE_NS = 10 * SECOND_NS;

/* A stop may fork a last worker only this early, since that worker's drain starts late by as much. */
static const uint64_t LAST_WORKER_NS = SECOND_NS;

/* Bounds the messages that wait in a mold's channel. */
enum {
    MOST_STARTING_WORKERS = 16
};

struct fleet fleet;

void fleet_back_off(struct backoff *backoff, uint64_t started)
{
    uint64_t now = monotonic_now();
    if (now - started > STABLE_LIFE_NS) {
        backoff->delay = 0;
    }
    backoff->not_before = now + backoff->delay;
    backoff->delay = MIN(MAX(backoff->delay * 2, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
}

static bool is_due(const struct backoff *backoff)
{
    return monotonic_now() >= backoff->not_before;
}

struct census {
    bool present[SETTINGS_MAX_WORKERS];
    bool serving[SETTINGS_MAX_WORKERS];
    unsigned serving_count;
    unsigned starting_count;
    unsigned retiring_count;
    unsigned total;
};

static struct census take_census(const struct generation *generation)
{
    struct census census = {0};
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->generation == generation) {
            census.total++;
            census.starting_count += worker->state == WORKER_STARTING;
            census.retiring_count += worker->state == WORKER_RETIRING;
            census.serving_count += worker->state == WORKER_SERVING;
            census.present[worker->index] |= worker->state == WORKER_STARTING || worker->state == WORKER_SERVING;
            census.serving[worker->index] |= worker->state == WORKER_SERVING;
        }
    }
    return census;
}

static bool is_wanted(const struct generation *generation)
{
    return generation == fleet.current || generation == fleet.next;
}

/* One at a time, so that the server is never made up of cold workers alone, and never needs twice its memory. */
static void retire_one_worn(const struct generation *generation)
{
    struct census census = take_census(generation);
    if (census.retiring_count > 0 || census.starting_count > 0) {
        return;
    }
    struct worker *oldest = NULL;
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->generation == generation && worker->state == WORKER_SERVING && worker->is_worn &&
            (oldest == NULL || worker->started < oldest->started)) {
            oldest = worker;
        }
    }
    if (oldest != NULL) {
        worker_retire(oldest);
    }
}

static void fill(struct generation *generation)
{
    if (generation->release.is_single) {
        /* Its mold becomes its worker, so another is booted only when that worker is to be replaced. */
        retire_one_worn(generation);
        if (take_census(generation).present[0]) {
            return;
        }
    }
    if (generation->state == MOLD_ABSENT && is_due(&generation->mold_backoff)) {
        generation_boot_mold(generation);
    }
    if (generation->state != MOLD_READY) {
        return;
    }
    retire_one_worn(generation);
    struct census census = take_census(generation);
    for (unsigned index = 0; index < generation->release.settings.workers; index++) {
        if (!census.present[index] && is_due(&generation->worker_backoff[index]) &&
            census.starting_count++ < MOST_STARTING_WORKERS) {
            worker_spawn(generation, index);
        }
    }
}

static void drain_surplus(struct generation *generation)
{
    struct census census = take_census(generation);
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->generation == generation &&
            (!is_wanted(generation) || worker->index >= generation->release.settings.workers ||
             (worker->state == WORKER_RETIRING && census.serving[worker->index]))) {
            worker_drain(worker);
        }
    }
}

/* The mold goes last, because its exit runs the finalizers of what the workers inherited. */
static void retire(struct generation *generation)
{
    if (take_census(generation).total > 0) {
        return;
    }
    generation_dismiss_mold(generation);
    if (generation->state == MOLD_ABSENT) {
        fleet.last = fleet.last != generation ? fleet.last : NULL;
        LIST_REMOVE(generation, link);
        free(generation);
    }
}

static void publish_accepting(void)
{
    bool accepting[SETTINGS_MAX_WORKERS] = {false};
    size_t count = 0;
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        accepting[worker->index] |= worker->state == WORKER_SERVING || worker->state == WORKER_RETIRING;
        count = worker->index + 1;
    }
    for (size_t index = 0; index < count; index++) {
        fleet.board->loads[index].accepting = accepting[index];
    }
    fleet.board->load_count = count;
}

static bool may_any_accept(void)
{
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (!worker->has_stopped_accepting) {
            return true;
        }
    }
    return false;
}

/* Each worker empties the queues as it starts to drain. If none did so after the refusals began, one more is forked.
 * Where no mold can fork it, the supervisor answers. */
static void release_listeners(void)
{
    if (may_any_accept()) {
        return;
    }
    struct generation *last = fleet.last;
    fleet.last = NULL;
    if (last != NULL && last->state == MOLD_READY && monotonic_now() - fleet.stopped_at < LAST_WORKER_NS &&
        listeners_have_waiting(fleet.listeners)) {
        worker_spawn(last, 0);
    }
    if (may_any_accept()) {
        return;
    }
    if (!fleet.is_killed && listeners_have_waiting(fleet.listeners)) {
        latecomers_accept();
    }
    listeners_release(fleet.listeners);
}

void fleet_reconcile(void)
{
    if (fleet.stopping) {
        release_listeners();
    }
    if (fleet.next != NULL && take_census(fleet.next).serving_count >= fleet.next->release.settings.workers) {
        fleet.current = fleet.next;
        fleet.next = NULL;
        fleet.hooks.on_outcome(NULL);
    }
    struct generation *following = NULL;
    for (struct generation *generation = LIST_FIRST(&fleet.generations); generation != NULL; generation = following) {
        following = LIST_NEXT(generation, link);
        drain_surplus(generation);
        if (is_wanted(generation)) {
            fill(generation);
        } else {
            retire(generation);
        }
    }
    publish_accepting();
    if (fleet.stopping && LIST_EMPTY(&fleet.generations) && (fleet.is_killed || !latecomers_remain())) {
        fleet.hooks.on_stopped();
    }
}

static void on_reconciliation(evutil_socket_t unused, short what, void *data)
{
    fleet_reconcile();
}

void fleet_reconcile_soon(void)
{
    event_active(fleet.reconciliation, 0, 0);
}

bool fleet_start(struct event_base *base, struct listeners *listeners, const struct fleet_hooks *hooks,
                 struct problem *problem)
{
    fleet = (struct fleet){.base = base, .listeners = listeners, .board = shared_board_new(), .hooks = *hooks};
    if (fleet.board == NULL) {
        return problem_set(problem, "cannot map shared memory: %s", strerror(errno));
    }
    TAILQ_INIT(&fleet.workers);
    fleet.reconciliation = loop_timer(fleet.base, on_reconciliation, NULL);
    return true;
}

const struct fleet *fleet_record(void)
{
    return &fleet;
}

static bool add_next(const struct release *release)
{
    struct generation *generation = calloc(1, sizeof *generation);
    if (generation == NULL) {
        return false;
    }
    generation->release = *release;
    generation->number = fleet.current != NULL ? fleet.current->number + 1 : 0;
    LIST_INSERT_HEAD(&fleet.generations, generation, link);
    fleet.next = generation;
    return true;
}

void fleet_deploy(const struct release *release)
{
    fleet.settings = release->settings;
    if (add_next(release)) {
        fleet_reconcile();
    } else {
        fleet.hooks.on_outcome("out of memory");
    }
}

static struct worker *find_warmest(void)
{
    struct worker *warmest = NULL;
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->generation == fleet.current && worker->state == WORKER_SERVING && !worker->is_worn &&
            (warmest == NULL || worker->figures->requests > warmest->figures->requests)) {
            warmest = worker;
        }
    }
    return warmest;
}

bool fleet_refork(struct problem *problem)
{
    if (fleet.current == NULL || fleet.next != NULL) {
        return problem_set(problem, "the server is booting, reloading, reforking or stopping");
    }
    if (fleet.current->release.is_single) {
        return problem_set(problem, "with workers = 0 nothing is forked");
    }
    struct worker *worker = find_warmest();
    if (worker == NULL || !add_next(&fleet.current->release)) {
        return problem_set(problem, worker == NULL ? "no worker is fit to be promoted" : "out of memory");
    }
    log_line("reforking from worker %u", worker->index);
    /* A refork that fails uses up its count in refork_after too, or it would be tried for ever. */
    fleet.next->reforks = ++fleet.current->reforks;
    generation_promote(fleet.next, worker);
    fleet_reconcile();
    return true;
}

void fleet_abandon_next(const char *failure)
{
    fleet.next = NULL;
    fleet.hooks.on_outcome(failure);
}

void fleet_scale(int change)
{
    if (fleet.current == NULL) {
        return;
    }
    if (fleet.current->release.is_single) {
        log_line("not scaling: with workers = 0 nothing is forked");
        return;
    }
    uint64_t *workers = &fleet.current->release.settings.workers;
    *workers = (uint64_t)MIN(MAX((int)*workers + change, 1), SETTINGS_MAX_WORKERS);
    if (fleet.next != NULL && fleet.next->reforks > 0) {
        fleet.next->release.settings.workers = *workers;
    }
    log_line("scaling to %d workers", (int)*workers);
    fleet_reconcile();
}

void fleet_stop(void)
{
    fleet.stopping = true;
    fleet.stopped_at = monotonic_now();
    fleet.last = fleet.current;
    fleet.current = NULL;
    fleet.next = NULL;
    listeners_refuse(fleet.listeners);
    fleet_reconcile_soon();
}

void fleet_kill(void)
{
    fleet.is_killed = true;
    fleet.last = NULL;
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->pid != 0) {
            kill(worker->pid, SIGKILL);
        }
    }
    struct generation *generation;
    LIST_FOREACH(generation, &fleet.generations, link)
    {
        generation_kill_mold(generation);
    }
}

void fleet_share_log(void)
{
    struct channel_message message = {.type = CHANNEL_LOG, .descriptor_count = 1, .descriptors = {STDERR_FILENO}};
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        channel_send(worker->channel, &message);
    }
    struct generation *generation;
    LIST_FOREACH(generation, &fleet.generations, link)
    {
        if (generation->state != MOLD_ABSENT) {
            channel_send(generation->channel, &message);
        }
    }
}

static void child_ended(pid_t pid, int status)
{
    struct generation *generation;
    LIST_FOREACH(generation, &fleet.generations, link)
    {
        if (generation->state != MOLD_ABSENT && generation->pid == pid) {
            generation_mold_ended(generation, status);
            return;
        }
    }
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->pid == pid) {
            process_report_worker(pid, status);
            /* The number is free for reuse now, so nothing may be sent to it. */
            worker->pid = 0;
            worker_ended(worker);
            return;
        }
    }
}

void fleet_reap(void)
{
    int status;
    for (pid_t pid = waitpid(-1, &status, WNOHANG); pid > 0; pid = waitpid(-1, &status, WNOHANG)) {
        child_ended(pid, status);
    }
    fleet_reconcile();
}

struct worker *fleet_find_serving(unsigned index)
{
    struct worker *found = NULL;
    struct worker *worker;
    TAILQ_FOREACH(worker, &fleet.workers, link)
    {
        if (worker->index == index && (worker->state == WORKER_SERVING || worker->state == WORKER_RETIRING)) {
            found = worker;
        }
    }
    return found;
}
