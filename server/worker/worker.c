#include "server/worker/worker.h"

#include "server/base/descriptors.h"
#include "server/log/log.h"
#include "server/process/channel.h"
#include "server/process/loop.h"
#include "server/process/process.h"
#include "server/worker/application.h"
#include "server/worker/forks.h"
#include "server/worker/inspection.h"
#include "server/worker/pool.h"
#include "server/worker/rack.h"
#include "server/worker/shutdown.h"
#include "server/worker/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    /* Kept-alive connections stay where they land, so workers share them out. The margin spares needless delays. */
    CONNECTION_MARGIN = 2,
    MAIN_END = 0,
    LOOP_END = 1,
};

/* How often a wait that no event ends looks again. */
static const uint64_t RECHECK_NS = MILLISECOND_NS;

static struct worker_context worker;
static struct http_port port;
static struct event *channel_event;
static int jobs[2];
static int stop_descriptor;
static atomic_size_t detached_streams;
static atomic_bool has_expired_request;
static struct shutdown_drain drain_times;
static int mold_channel; /* -1 unless this worker has been promoted. */

static void check_drained(void)
{
    if (port.draining && port.connection_count <= detached_streams) {
        channel_tell(jobs[LOOP_END], CHANNEL_DRAINED, 0);
    }
}

static void on_drain_deadline(evutil_socket_t unused, short what, void *data)
{
    log_line("timeout.drain has passed; connections cut: %zu", port.connection_count);
    channel_tell(jobs[LOOP_END], CHANNEL_DRAINED, 0);
}

static void drain(void)
{
    if (port.draining) {
        return;
    }
    drain_times.started = monotonic_now();
    drain_times.deadline = drain_times.started + worker.settings->timeout.drain;
    channel_tell(jobs[LOOP_END], CHANNEL_DRAIN, 0);
    http_port_drain(&port);
    channel_tell(worker.channel, CHANNEL_DRAINING, 0);
    if (mold_channel < 0) {
        listeners_close(worker.listeners);
    }
    loop_arm(loop_timer(port.base, on_drain_deadline, NULL), worker.settings->timeout.drain);
    process_limit_life(worker.settings->timeout.drain + PROCESS_EXIT_GRACE_NS);
    check_drained();
}

static void on_channel(evutil_socket_t channel, short what, void *data)
{
    struct channel_message message;
    enum channel_outcome outcome = channel_receive(channel, &message);
    if (outcome == CHANNEL_CLOSED) {
        log_line("the supervisor is gone; draining");
        event_del(channel_event);
        drain();
    } else if (outcome == CHANNEL_RECEIVED && message.type == CHANNEL_DRAIN) {
        drain();
    } else if (outcome == CHANNEL_RECEIVED && message.type == CHANNEL_PROMOTE) {
        mold_channel = port.draining ? -1 : fcntl(message.descriptors[0], F_DUPFD_CLOEXEC, 0);
    } else if (outcome == CHANNEL_RECEIVED && message.type == CHANNEL_LOG) {
        log_redirect(message.descriptors[0]);
    } else if (outcome == CHANNEL_RECEIVED &&
               (message.type != CHANNEL_QUESTION || !inspection_answer_at_once(&message))) {
        channel_send(jobs[LOOP_END], &message);
    }
    channel_close_descriptors(&message);
}

static void on_stop_descriptor(evutil_socket_t descriptor, short what, void *data)
{
    eventfd_t count;
    eventfd_read(descriptor, &count);
    drain();
    check_drained();
}

static void on_count(size_t connections)
{
    worker.figures->connections = connections;
    if (!port.draining) {
        worker.board->loads[worker.index].connections = connections;
    }
    check_drained();
}

static bool should_defer(void)
{
    size_t requests = worker.figures->busy_threads + worker.figures->queued;
    size_t count = worker.board->load_count;
    for (size_t index = 0; index < count; index++) {
        const struct shared_load *other = &worker.board->loads[index];
        size_t theirs = other->requests;
        if (index != worker.index && other->accepting &&
            (theirs < requests ||
             (theirs == requests && other->connections + CONNECTION_MARGIN <= port.connection_count))) {
            return true;
        }
    }
    return false;
}

static void on_quota(void)
{
    log_line("served max_requests (%" PRIu64 "); asking to be replaced", worker.figures->requests);
    channel_tell(worker.channel, CHANNEL_WORN, 0);
}

static void on_expiry(void)
{
    has_expired_request = true;
    channel_tell(jobs[LOOP_END], CHANNEL_EXPIRED, 0);
    channel_tell(worker.channel, CHANNEL_RETIRING, 0);
}

static void on_detach(int change)
{
    detached_streams += (size_t)change;
    if (port.draining) {
        eventfd_write(stop_descriptor, 1);
    }
}

static void open_port(void *unused)
{
    port.base = loop_new();
    port.settings = worker.settings;
    port.spool = http_spool_new(worker.settings->limit.spool, &worker.board->spool_bytes, &worker.figures->spool_bytes);
    port.addresses = worker.listeners->addresses;
    port.on_request = pool_enqueue;
    port.on_count = on_count;
    port.should_defer = should_defer;
    http_port_start(&port, worker.listeners->sockets, worker.listeners->count);
    channel_event = loop_watch(port.base, worker.channel, on_channel, NULL);
    loop_watch(port.base, stop_descriptor, on_stop_descriptor, NULL);
    on_count(0);
}

static void start(void)
{
    mold_channel = -1;
    detached_streams = 0;
    stop_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (stop_descriptor < 0 || !channel_open(jobs)) {
        log_fatal("cannot start: %s", strerror(errno));
    }
    descriptor_set_mark(stop_descriptor, DESCRIPTOR_SERVERS);
    signals_enter_worker(stop_descriptor);
    vm_move_statistics(&worker.figures->vm);
    worker.figures->inherited_gc = vm_statistics->gc;
    worker.figures->inherited_counters = vm_statistics->counters;
    worker.figures->has_inherited = true;
    if (!application_notify(VM_NAME("after_fork"))) {
        application_exit(EXIT_FAILURE);
    }
    descriptors_claim(open_port, NULL);
    pool_start(&(struct pool_context){.port = &port,
                                      .figures = worker.figures,
                                      .load = &worker.board->loads[worker.index],
                                      .quota = process_jitter(worker.settings->max_requests),
                                      .on_quota = on_quota,
                                      .on_expiry = on_expiry,
                                      .on_detach = on_detach});
    channel_tell(worker.channel, CHANNEL_READY, getpid());
}

static void run_jobs(void)
{
    struct channel_message job = {0};
    while (job.type != CHANNEL_DRAINED) {
        if (channel_receive(jobs[MAIN_END], &job) != CHANNEL_RECEIVED) {
            /* What would end a Ruby program, such as `exit` in a trap, ends the worker gracefully. */
            if (!application_await(jobs[MAIN_END])) {
                eventfd_write(stop_descriptor, 1);
            }
        } else if (job.type == CHANNEL_QUESTION) {
            inspection_answer(&job);
        } else if (job.type == CHANNEL_EXPIRED) {
            application_notify(VM_NAME("log_backtraces"));
            rack_interrupt(RACK_RAISE_IN_EXPIRED);
        } else if (job.type == CHANNEL_PING) {
            channel_tell(worker.channel, CHANNEL_PING, 0);
        } else if (job.type == CHANNEL_DRAIN) {
            shutdown_begin(drain_times);
        }
        channel_close_descriptors(&job);
    }
}

static void await_idle_loop(void *unused)
{
    struct timespec pause = monotonic_timespec(RECHECK_NS);
    while (!pool_has_left_loop()) {
        nanosleep(&pause, NULL);
    }
}

static void shed_worker(void)
{
    signals_leave_worker();
    struct http_connection *connection;
    LIST_FOREACH(connection, &port.connections, link)
    {
        close(connection->socket);
    }
    event_base_free(port.base);
    int descriptors[] = {worker.channel, jobs[MAIN_END], jobs[LOOP_END], stop_descriptor, port.wake_descriptor};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++) {
        close(descriptors[i]);
    }
    memset(&port, 0, offsetof(struct http_port, scratch));
    shared_figures_unmap(worker.figures);
    application_notify(VM_NAME("close_hijacked"));
}

/* Returns what fork does. A request that is cut halfway may have left anything in the heap, so none may be running. */
static pid_t fork_mold(void)
{
    vm_without_gvl(await_idle_loop, NULL);
    if (worker.figures->busy_threads > 0 || has_expired_request) {
        channel_send(mold_channel,
                     &(struct channel_message){.type = CHANNEL_FAILED,
                                               .text = "the promoted worker did not finish its requests"});
        return -1;
    }
    if (!application_prepare_to_fork()) {
        return -1;
    }
    return application_fork();
}

int worker_run(const struct worker_context *context)
{
    worker = *context;
    process_take_role(NULL, "worker %u", worker.index);
    start();
    run_jobs();
    pool_stop();
    if (mold_channel >= 0) {
        pid_t mold = fork_mold();
        if (mold == 0) {
            shed_worker();
            return mold_channel;
        }
        if (mold > 0) {
            vm_bequeath_finalizers();
        }
        close(mold_channel);
        listeners_close(worker.listeners);
    }
    shutdown_finish(drain_times);
}
