#include "server/http/port.h"

#include "server/base/monotonic.h"
#include "server/log/log.h"
#include "server/process/loop.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/param.h>

/* Long enough for a less busy process to wake and take the connection. */
static const uint64_t DEFERRAL_NS = MILLISECOND_NS;

/* Out of descriptors or memory, a listener stays readable, and retrying at once would spin. */
static const uint64_t SHORTAGE_PAUSE_NS = 100 * MILLISECOND_NS;

/* Deadlines are checked by a sweep, so that a request costs no timer. This bounds how late one can be noticed. */
static const uint64_t LONGEST_SWEEP_INTERVAL_NS = 500 * MILLISECOND_NS;

enum {
    SWEEPS_PER_TIMEOUT = 4,
    /* A turn takes longer with more connections, so it must accept more, or newcomers would starve. */
    CONNECTIONS_PER_EXTRA_ACCEPT = 4,
    LARGEST_ACCEPT_BATCH = 256,
    /* As much as net.core.somaxconn is ever set to. */
    LONGEST_BACKLOG = 65536,
};

static void pause_accepting(struct http_port *port, uint64_t duration)
{
    for (size_t i = 0; i < port->listener_count; i++) {
        event_del(port->listeners[i]);
    }
    loop_arm(port->pause_timer, duration);
}

static bool speaks_tls(const struct http_port *port, int listener)
{
    size_t index = 0;
    while (event_get_fd(port->listeners[index]) != listener) {
        index++;
    }
    return port->addresses[index].is_tls;
}

/* Linux reports a new connection's own network error from accept, and the next connection is none the worse. */
static bool is_passing(int error)
{
    return error == EAGAIN || error == EINTR || error == ECONNABORTED || error == EPROTO || error == ENETDOWN ||
           error == ENETUNREACH || error == EHOSTDOWN || error == EHOSTUNREACH || error == ENONET;
}

static bool accept_one(struct http_port *port, int listener)
{
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    int socket = accept4(listener, (struct sockaddr *)&peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0) {
        http_connection_open(port, socket, (struct sockaddr *)&peer, speaks_tls(port, listener));
    } else if (!is_passing(errno)) {
        log_sparingly("cannot accept a connection: %s", strerror(errno));
        pause_accepting(port, SHORTAGE_PAUSE_NS);
    }
    return socket >= 0;
}

static size_t fair_batch(const struct http_port *port)
{
    return MIN(1 + port->connection_count / CONNECTIONS_PER_EXTRA_ACCEPT, LARGEST_ACCEPT_BATCH);
}

static void accept_batch(struct http_port *port, int listener, size_t batch)
{
    while (batch-- > 0 && accept_one(port, listener)) {
    }
}

static void on_listener(evutil_socket_t listener, short what, void *data)
{
    struct http_port *port = data;
    for (size_t accepted = 0; accepted < LARGEST_ACCEPT_BATCH; accepted++) {
        if (port->should_defer != NULL && port->should_defer()) {
            /* After an accept there may be nothing left to defer, and the next turn will tell. */
            if (accepted == 0) {
                pause_accepting(port, DEFERRAL_NS);
            }
            return;
        }
        if (!accept_one(port, listener)) {
            return;
        }
    }
}

/* What is still waiting after a pause is ours: the process that we deferred to may be stopped. */
static void on_pause_over(evutil_socket_t unused, short what, void *data)
{
    struct http_port *port = data;
    for (size_t i = 0; i < port->listener_count; i++) {
        event_add(port->listeners[i], NULL);
    }
    for (size_t i = 0; i < port->listener_count; i++) {
        accept_batch(port, event_get_fd(port->listeners[i]), fair_batch(port));
    }
}

static void schedule_sweep(struct http_port *port)
{
    const struct settings_timeouts *timeout = &port->settings->timeout;
    uint64_t shortest = MIN(MIN(timeout->head, timeout->silence), timeout->keep_alive);
    loop_arm(port->sweep_timer, MIN(shortest / SWEEPS_PER_TIMEOUT, LONGEST_SWEEP_INTERVAL_NS));
}

static void on_sweep(evutil_socket_t unused, short what, void *data)
{
    struct http_port *port = data;
    uint64_t now = monotonic_now();
    struct http_connection *next = NULL;
    for (struct http_connection *connection = LIST_FIRST(&port->connections); connection != NULL; connection = next) {
        next = LIST_NEXT(connection, link);
        http_connection_check_deadline(connection, now);
    }
    if (port->connection_count > 0) {
        schedule_sweep(port);
    }
}

static void set_count(struct http_port *port, size_t count)
{
    port->connection_count = count;
    if (port->on_count != NULL) {
        port->on_count(count);
    }
}

void http_port_add(struct http_port *port, struct http_connection *connection)
{
    LIST_INSERT_HEAD(&port->connections, connection, link);
    if (!evtimer_pending(port->sweep_timer, NULL)) {
        schedule_sweep(port);
    }
    set_count(port, port->connection_count + 1);
}

void http_port_remove(struct http_port *port, struct http_connection *connection)
{
    LIST_REMOVE(connection, link);
    set_count(port, port->connection_count - 1);
}

void http_port_wake(struct http_port *port)
{
    eventfd_write(port->wake_descriptor, 1);
}

void http_port_return(struct http_port *port, struct http_connection *connection)
{
    struct http_connection *first = port->returned;
    do {
        connection->next = first;
    } while (!atomic_compare_exchange_weak(&port->returned, &first, connection));
    if (first == NULL && !port->unattended) {
        http_port_wake(port);
    }
}

static bool resume_returned(struct http_port *port)
{
    struct http_connection *connection = port->returned != NULL ? atomic_exchange(&port->returned, NULL) : NULL;
    bool any = connection != NULL;
    while (connection != NULL) {
        struct http_connection *next = connection->next;
        http_connection_resume(connection);
        connection = next;
    }
    return any;
}

static void on_wake(evutil_socket_t descriptor, short what, void *data)
{
    eventfd_t count;
    eventfd_read(descriptor, &count);
    resume_returned(data);
}

static void turn(struct http_port *port, bool may_wait)
{
    port->unattended = false;
    /* A returned connection may hold a pipelined request, and the owner must then get to run it. */
    event_base_loop(port->base, EVLOOP_ONCE | (resume_returned(port) || !may_wait ? EVLOOP_NONBLOCK : 0));
    port->unattended = true;
}

void http_port_turn(struct http_port *port)
{
    turn(port, true);
}

void http_port_glance(struct http_port *port)
{
    turn(port, false);
}

void http_port_start(struct http_port *port, const int *sockets, size_t count)
{
    port->wake_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (port->wake_descriptor < 0) {
        log_fatal("eventfd: %s", strerror(errno));
    }
    port->wake_event = loop_watch(port->base, port->wake_descriptor, on_wake, port);
    port->pause_timer = loop_timer(port->base, on_pause_over, port);
    port->sweep_timer = loop_timer(port->base, on_sweep, port);
    for (size_t i = 0; i < count; i++) {
        port->listeners[port->listener_count++] = loop_watch(port->base, sockets[i], on_listener, port);
    }
}

void http_port_drain(struct http_port *port)
{
    /* These clients believe that they are connected, and would be reset if no other process remains. */
    for (size_t i = 0; i < port->listener_count; i++) {
        accept_batch(port, event_get_fd(port->listeners[i]), LONGEST_BACKLOG);
    }
    /* Only now, so that an owner who waits for the last connection cannot see it go before the rest have come. */
    port->draining = true;
    event_del(port->pause_timer);
    while (port->listener_count > 0) {
        event_free(port->listeners[--port->listener_count]);
    }
}
