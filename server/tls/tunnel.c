#include "server/tls/tunnel.h"

#include "server/base/descriptors.h"
#include "server/base/monotonic.h"
#include "server/base/service_thread.h"
#include "server/process/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

/* Tunnels that stay open never tell that they are done, so the exit waits for a pause in the traffic instead. */
static const uint64_t SETTLE_PAUSE_NS = 50 * MILLISECOND_NS;

enum {
    MOST_SETTLE_PAUSES = 20
};

struct end {
    int socket;
    struct event *event;
    struct buffer output;
    bool is_exhausted; /* It will send no more. */
    bool is_shut;      /* It has been told that the other will send no more. */
};

struct tunnel {
    struct tls_session *session;
    struct end secure;
    struct end plain;
    struct timeval patience;
    LIST_ENTRY(tunnel) link;
};

static struct {
    struct event_base *base; /* NULL until the thread runs. */
    int wake_descriptor;
    pthread_mutex_t lock;
    LIST_HEAD(, tunnel) tunnels; /* The newest first, so those that the thread has yet to meet lead. */
    atomic_size_t steps;
} relay = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void)
{
    pthread_mutex_lock(&relay.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&relay.lock);
}

/* The child of a fork has no relay, and must not keep its parent's connections open. */
static void disown_tunnels(void)
{
    struct tunnel *tunnel;
    LIST_FOREACH(tunnel, &relay.tunnels, link)
    {
        close(tunnel->secure.socket);
        close(tunnel->plain.socket);
    }
    LIST_INIT(&relay.tunnels);
    relay.base = NULL;
    unlock();
}

static void on_ready(evutil_socket_t socket, short what, void *data);

static void close_end(struct end *end)
{
    if (end->event != NULL) {
        event_free(end->event);
    }
    close(end->socket);
    buffer_free(&end->output);
}

static void destroy(struct tunnel *tunnel)
{
    lock();
    LIST_REMOVE(tunnel, link);
    unlock();
    tls_session_free(tunnel->session);
    close_end(&tunnel->secure);
    close_end(&tunnel->plain);
    free(tunnel);
}

static bool can_read(const struct end *end, const struct end *other)
{
    return !end->is_exhausted && buffer_length(&other->output) == 0;
}

static void take(struct end *end, struct end *other, const char *bytes, ssize_t length)
{
    end->is_exhausted = length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR);
    if (length > 0) {
        buffer_append(&other->output, (struct slice){bytes, (size_t)length});
    }
}

static void receive(struct tunnel *tunnel, int socket)
{
    char bytes[TLS_RECEIVE_SIZE];
    if (socket == tunnel->secure.socket && can_read(&tunnel->secure, &tunnel->plain)) {
        take(&tunnel->secure, &tunnel->plain, bytes, tls_session_receive(tunnel->session, bytes));
    } else if (socket == tunnel->plain.socket && can_read(&tunnel->plain, &tunnel->secure)) {
        take(&tunnel->plain, &tunnel->secure, bytes, recv(socket, bytes, sizeof bytes, 0));
    }
}

/* If the plain end has closed, what it last wrote must still go out, so its input is dropped and the tunnel stays. */
static void send_plain(struct tunnel *tunnel)
{
    struct end *end = &tunnel->plain;
    struct slice unsent = buffer_contents(&end->output);
    ssize_t sent = unsent.length > 0 ? send(end->socket, unsent.bytes, unsent.length, MSG_NOSIGNAL) : 0;
    if (sent >= 0) {
        buffer_consume(&end->output, (size_t)sent);
    } else if (errno != EAGAIN && errno != EINTR) {
        buffer_consume(&end->output, unsent.length);
        tunnel->secure.is_exhausted |= tunnel->secure.is_shut;
    }
    if (buffer_length(&end->output) == 0 && tunnel->secure.is_exhausted && !end->is_shut) {
        end->is_shut = true;
        shutdown(end->socket, SHUT_WR);
    }
}

static bool send_secure(struct tunnel *tunnel)
{
    struct end *end = &tunnel->secure;
    if (end->is_shut) {
        return true;
    }
    if (!tls_session_send(tunnel->session, &end->output)) {
        return false;
    }
    if (buffer_length(&end->output) == 0 && tunnel->plain.is_exhausted) {
        tls_session_close(tunnel->session, slice_of(""));
        end->is_shut = !tls_session_has_unsent(tunnel->session);
        if (end->is_shut) {
            shutdown(end->socket, SHUT_WR);
        }
    }
    return true;
}

static bool watch(struct tunnel *tunnel, struct end *end, const struct end *other, bool has_unsent)
{
    short what = (short)(EV_PERSIST | (can_read(end, other) ? EV_READ : 0) | (has_unsent ? EV_WRITE : 0));
    if (!has_unsent) {
        buffer_clear(&end->output);
    }
    if (event_get_events(end->event) != what) {
        event_del(end->event);
        event_assign(end->event, relay.base, end->socket, what, on_ready, tunnel);
    }
    bool is_timed = end == &tunnel->secure && other->is_exhausted;
    return event_add(end->event, is_timed ? &tunnel->patience : NULL) == 0;
}

/* Returns false once the tunnel is over. */
static bool advance(struct tunnel *tunnel)
{
    struct end *secure = &tunnel->secure;
    struct end *plain = &tunnel->plain;
    if (secure->output.failed || plain->output.failed || !send_secure(tunnel)) {
        return false;
    }
    send_plain(tunnel);
    return !(secure->is_shut && plain->is_shut) &&
           watch(tunnel, secure, plain, !secure->is_shut && tls_session_has_unsent(tunnel->session)) &&
           watch(tunnel, plain, secure, buffer_length(&plain->output) > 0);
}

static void on_ready(evutil_socket_t socket, short what, void *data)
{
    relay.steps++;
    if ((what & EV_READ) != 0) {
        receive(data, socket);
    }
    if ((what & EV_TIMEOUT) != 0 || !advance(data)) {
        destroy(data);
    }
}

static void on_wake(evutil_socket_t descriptor, short what, void *data)
{
    eventfd_t count;
    eventfd_read(descriptor, &count);
    lock();
    struct tunnel *next = LIST_FIRST(&relay.tunnels);
    unlock();
    while (next != NULL && next->secure.event == NULL) {
        struct tunnel *tunnel = next;
        next = LIST_NEXT(tunnel, link);
        tunnel->secure.event = event_new(relay.base, tunnel->secure.socket, 0, on_ready, tunnel);
        tunnel->plain.event = event_new(relay.base, tunnel->plain.socket, 0, on_ready, tunnel);
        if (tunnel->secure.event == NULL || tunnel->plain.event == NULL || !advance(tunnel)) {
            destroy(tunnel);
        }
    }
}

static void *run_relay(void *unused)
{
    event_base_dispatch(relay.base);
    return NULL;
}

/* libevent exits if it cannot have the three descriptors of a new loop, so look before leaping. */
static bool has_room_for_a_loop(void)
{
    int spare[4];
    size_t count = 0;
    while (count < sizeof spare / sizeof *spare && (spare[count] = eventfd(0, EFD_CLOEXEC)) >= 0) {
        count++;
    }
    bool has_room = count == sizeof spare / sizeof *spare;
    while (count > 0) {
        close(spare[--count]);
    }
    return has_room;
}

static void open_loop(void *unused)
{
    relay.base = loop_new();
}

static bool start_relay(void)
{
    static bool is_watching_forks;
    is_watching_forks = is_watching_forks || pthread_atfork(lock, unlock, disown_tunnels) == 0;
    if (relay.base != NULL) {
        return true;
    }
    if (!has_room_for_a_loop() || (relay.wake_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0) {
        return false;
    }
    descriptor_set_mark(relay.wake_descriptor, DESCRIPTOR_SERVERS);
    descriptors_claim(open_loop, NULL);
    struct event *wake = loop_watch(relay.base, relay.wake_descriptor, on_wake, NULL);
    if (!service_thread_start("prong tunnels", run_relay, NULL)) {
        event_free(wake);
        event_base_free(relay.base);
        relay.base = NULL;
        close(relay.wake_descriptor);
        errno = EAGAIN;
        return false;
    }
    return true;
}

int tls_tunnel_open(struct tls_session **session, uint64_t patience_ns)
{
    int ends[2];
    if (!start_relay() || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    struct tunnel *tunnel = malloc(sizeof *tunnel);
    int socket = tunnel != NULL ? tls_session_detach(*session) : -1;
    if (socket < 0) {
        free(tunnel);
        close(ends[0]);
        close(ends[1]);
        return -1;
    }
    *tunnel = (struct tunnel){.session = *session,
                              .secure.socket = socket,
                              .plain.socket = ends[0],
                              .patience = monotonic_timeval(patience_ns)};
    *session = NULL;
    lock();
    LIST_INSERT_HEAD(&relay.tunnels, tunnel, link);
    unlock();
    eventfd_write(relay.wake_descriptor, 1);
    return ends[1];
}

static bool has_tunnels(void)
{
    lock();
    bool any = !LIST_EMPTY(&relay.tunnels);
    unlock();
    return any;
}

void tls_tunnel_settle(void)
{
    struct timespec pause = monotonic_timespec(SETTLE_PAUSE_NS);
    for (int pauses = 0; pauses < MOST_SETTLE_PAUSES && has_tunnels(); pauses++) {
        size_t steps = relay.steps;
        nanosleep(&pause, NULL);
        if (relay.steps == steps) {
            return;
        }
    }
}
