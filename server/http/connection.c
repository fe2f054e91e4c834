#include "server/http/connection.h"

#include "server/base/monotonic.h"
#include "server/http/access_log.h"
#include "server/http/port.h"
#include "server/http/response.h"
#include "server/log/log.h"
#include "server/tls/session.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Closing with unread input resets the connection, which can destroy the response. So we read on for this long. */
static const uint64_t LINGER_NS = 2 * SECOND_NS;

/* A client that has just been answered may be sending its next request, so a draining port waits this long. */
static const uint64_t DRAIN_IDLE_NS = 2 * SECOND_NS;

static const struct http_refusal SLOW_HEAD = {408, "the head took longer than timeout.head"};
static const struct http_refusal SILENT_BODY = {408, "the body stalled for longer than timeout.silence"};

static void on_ready(evutil_socket_t socket, short what, void *data);

static void destroy(struct http_connection *connection)
{
    struct http_port *port = connection->port;
    if (connection->event != NULL) {
        event_free(connection->event);
    }
    tls_session_free(connection->tls);
    close(connection->socket);
    http_parser_free(&connection->parser);
    http_body_clear(&connection->body, &port->spool);
    buffer_free(&connection->input);
    buffer_free(&connection->output);
    http_port_remove(port, connection);
    free(connection);
}

/* Waits for EV_READ or EV_WRITE. If it cannot, it frees the connection and returns false. */
static bool watch(struct http_connection *connection, short what)
{
    if (connection->watching == what) {
        return true;
    }
    connection->watching = what;
    event_del(connection->event);
    event_assign(connection->event, connection->port->base, connection->socket, what | EV_PERSIST, on_ready,
                 connection);
    if (event_add(connection->event, NULL) != 0) {
        destroy(connection);
        return false;
    }
    return true;
}

static void enter(struct http_connection *connection, enum http_phase phase, uint64_t now)
{
    connection->phase = phase;
    connection->since = now;
}

static void format_peer(char peer[INET6_ADDRSTRLEN], const struct sockaddr *address)
{
    const struct in6_addr *six = &((const struct sockaddr_in6 *)(const void *)address)->sin6_addr;
    if (address->sa_family == AF_INET) {
        inet_ntop(AF_INET, &((const struct sockaddr_in *)(const void *)address)->sin_addr, peer, INET6_ADDRSTRLEN);
    } else if (address->sa_family != AF_INET6) {
        /* Applications expect an address, and a Unix socket's peer is on this machine. */
        snprintf(peer, INET6_ADDRSTRLEN, "127.0.0.1");
    } else if (IN6_IS_ADDR_V4MAPPED(six)) {
        inet_ntop(AF_INET, &six->s6_addr32[3], peer, INET6_ADDRSTRLEN);
    } else {
        inet_ntop(AF_INET6, six, peer, INET6_ADDRSTRLEN);
    }
}

void http_connection_open(struct http_port *port, int socket, const struct sockaddr *peer, bool is_tls)
{
    struct http_connection *connection = calloc(1, sizeof *connection);
    if (connection == NULL) {
        log_sparingly("dropped a connection: out of memory");
        close(socket);
        return;
    }
    connection->port = port;
    connection->socket = socket;
    format_peer(connection->peer, peer);
    http_parser_init(&connection->parser, &port->settings->limit);
    http_body_init(&connection->body);
    enter(connection, HTTP_PHASE_NEW, monotonic_now());
    http_port_add(port, connection);
    connection->event = event_new(port->base, socket, 0, on_ready, connection);
    connection->tls = is_tls ? tls_session_accept(socket, connection->peer) : NULL;
    if (connection->event == NULL || (is_tls && connection->tls == NULL)) {
        log_sparingly("dropped a connection from %s: out of memory", connection->peer);
        destroy(connection);
    } else if (watch(connection, EV_READ)) {
        /* A proxy's request is usually here already. Reading it now saves a turn, and shows how busy we are. */
        on_ready(socket, EV_READ, connection);
    }
}

bool http_connection_flush(struct http_connection *connection)
{
    if (connection->output.failed) {
        log_sparingly("dropped a response to %s: out of memory", connection->peer);
        return false;
    }
    if (connection->tls != NULL) {
        return tls_session_send(connection->tls, &connection->output);
    }
    struct slice unsent = buffer_contents(&connection->output);
    if (unsent.length == 0) {
        return true;
    }
    ssize_t sent = send(connection->socket, unsent.bytes, unsent.length, MSG_NOSIGNAL);
    if (sent < 0) {
        return errno == EAGAIN || errno == EINTR;
    }
    buffer_consume(&connection->output, (size_t)sent);
    return true;
}

bool http_connection_has_hung_up(const struct http_connection *connection)
{
    return poll(&(struct pollfd){.fd = connection->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

uint64_t http_connection_silence(const struct http_connection *connection)
{
    struct tcp_info state = {0};
    getsockopt(connection->socket, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state});
    return state.tcpi_last_data_recv * MILLISECOND_NS;
}

void http_connection_interrupt(const struct http_connection *connection, struct buffer *answer)
{
    if (connection->tls != NULL) {
        tls_session_close(connection->tls, buffer_contents(answer));
    } else {
        send(connection->socket, answer->bytes, buffer_length(answer), MSG_NOSIGNAL);
    }
    shutdown(connection->socket, SHUT_WR);
}

static void await_next_request(struct http_connection *connection, uint64_t now)
{
    http_parser_reset(&connection->parser);
    buffer_clear(&connection->output);
    enter(connection, HTTP_PHASE_IDLE, now);
}

void http_connection_finish(struct http_connection *connection, enum http_ending ending, uint64_t now)
{
    if (ending != HTTP_ENDING_DROP && !http_connection_flush(connection)) {
        ending = HTTP_ENDING_DROP;
    }
    http_body_clear(&connection->body, &connection->port->spool);
    connection->ending = ending;
    /* Usually the loop is still watching for the next request, and need not hear of this one again. */
    if (ending == HTTP_ENDING_KEEP_ALIVE && buffer_length(&connection->output) == 0 &&
        buffer_length(&connection->input) == 0) {
        await_next_request(connection, now);
        enum http_owner expected = HTTP_OWNER_HANDLER;
        if (atomic_compare_exchange_strong(&connection->owner, &expected, HTTP_OWNER_LOOP)) {
            return;
        }
    }
    http_port_return(connection->port, connection);
}

static void refuse(struct http_connection *connection, const struct http_refusal *refusal)
{
    log_sparingly("refused a request from %s with %d: %s", connection->peer, refusal->status, refusal->reason);
    access_log_request(connection, (struct access_result){.status = refusal->status}, NULL);
    http_response_error(&connection->output, &connection->parser.request, refusal->status, refusal->reason);
    http_connection_finish(connection, HTTP_ENDING_CLOSE, monotonic_now());
}

/* Leaves the loop's care: to the handler, or to be refused. */
static void hand_over(struct http_connection *connection, struct slice rest, const struct http_refusal *refusal)
{
    atomic_store_explicit(&connection->owner, HTTP_OWNER_HANDLER, memory_order_relaxed);
    if (refusal != NULL) {
        /* Unread input is likely, and this makes the close linger. */
        connection->parser.state = HTTP_PARSER_START;
        refuse(connection, refusal);
        return;
    }
    if (buffer_length(&connection->input) > 0) {
        buffer_consume(&connection->input, buffer_length(&connection->input) - rest.length);
    } else if (rest.length > 0) {
        buffer_append(&connection->input, rest);
    }
    connection->parser.request.asks_close |= connection->input.failed;
    connection->port->on_request(connection);
}

static const struct http_refusal *begin_body(struct http_connection *connection, struct slice input)
{
    const struct http_request *request = &connection->parser.request;
    connection->phase = HTTP_PHASE_BODY;
    const struct http_refusal *refusal = http_body_expect(&connection->port->spool, request->content_length);
    if (refusal == NULL && request->expects_continue && input.length == 0 &&
        connection->parser.state != HTTP_PARSER_END) {
        buffer_append_text(&connection->output, "HTTP/1.1 100 Continue\r\n\r\n");
        http_connection_flush(connection);
    }
    return refusal;
}

/* `input` is either what was just read, or all of connection->input. */
static void parse(struct http_connection *connection, struct slice input, uint64_t now)
{
    struct http_parser *parser = &connection->parser;
    const struct http_refusal *refusal = NULL;
    if (connection->phase == HTTP_PHASE_NEW || connection->phase == HTTP_PHASE_IDLE) {
        enter(connection, HTTP_PHASE_HEAD, now);
    }
    while (refusal == NULL) {
        enum http_event event = http_parser_next(parser, &input);
        if (event == HTTP_EVENT_MORE) {
            /* A head has one deadline, but a body may take as long as it keeps moving. */
            connection->since = connection->phase == HTTP_PHASE_BODY ? now : connection->since;
            buffer_clear(&connection->input);
            return;
        }
        if (event == HTTP_EVENT_HEAD) {
            refusal = begin_body(connection, input);
        } else if (event == HTTP_EVENT_BODY) {
            refusal = http_body_append(&connection->body, &connection->port->spool, parser->piece);
        } else {
            refusal = parser->refusal;
            break;
        }
    }
    connection->since = now;
    hand_over(connection, input, refusal);
}

_Static_assert((size_t)HTTP_PORT_READ_SIZE >= TLS_RECEIVE_SIZE, "the scratch buffer takes what TLS decrypts");

static void receive(struct http_connection *connection)
{
    char *scratch = connection->port->scratch;
    bool is_tls = connection->tls != NULL && connection->phase != HTTP_PHASE_LINGERING;
    ssize_t length = is_tls ? tls_session_receive(connection->tls, scratch)
                            : recv(connection->socket, scratch, sizeof connection->port->scratch, 0);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) {
        destroy(connection);
        return;
    }
    /* A handshake cannot go on until our part of it is sent. */
    if (is_tls && !watch(connection, length < 0 && tls_session_has_unsent(connection->tls) ? EV_WRITE : EV_READ)) {
        return;
    }
    if (length > 0 && connection->phase != HTTP_PHASE_LINGERING) {
        parse(connection, (struct slice){scratch, (size_t)length}, monotonic_now());
    }
}

static void reset(struct http_connection *connection)
{
    setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    destroy(connection);
}

static void say_goodbye(struct http_connection *connection)
{
    if (connection->tls != NULL) {
        tls_session_close(connection->tls, slice_of(""));
    }
}

static void close_gently(struct http_connection *connection, uint64_t now)
{
    bool client_is_done = connection->parser.state == HTTP_PARSER_END && buffer_length(&connection->input) == 0 &&
                          !http_request_keeps_alive(&connection->parser.request);
    say_goodbye(connection);
    if (client_is_done || shutdown(connection->socket, SHUT_WR) != 0) {
        destroy(connection);
        return;
    }
    enter(connection, HTTP_PHASE_LINGERING, now);
    watch(connection, EV_READ);
}

static void after_response(struct http_connection *connection, uint64_t now)
{
    if (connection->ending == HTTP_ENDING_RESET) {
        reset(connection);
    } else if (connection->ending == HTTP_ENDING_CLOSE) {
        close_gently(connection, now);
    } else {
        await_next_request(connection, now);
        if (!watch(connection, EV_READ)) {
            return;
        }
        if (buffer_length(&connection->input) > 0) {
            parse(connection, buffer_contents(&connection->input), now);
        } else {
            buffer_clear(&connection->input);
        }
    }
}

static void send_rest(struct http_connection *connection)
{
    size_t unsent = buffer_length(&connection->output);
    uint64_t now = monotonic_now();
    if (!http_connection_flush(connection)) {
        destroy(connection);
    } else if (buffer_length(&connection->output) == 0) {
        after_response(connection, now);
    } else {
        connection->since = buffer_length(&connection->output) < unsent ? now : connection->since;
        watch(connection, EV_WRITE);
    }
}

void http_connection_resume(struct http_connection *connection)
{
    connection->owner = HTTP_OWNER_LOOP;
    if (connection->ending == HTTP_ENDING_DROP) {
        destroy(connection);
        return;
    }
    enter(connection, HTTP_PHASE_WRITING, monotonic_now());
    send_rest(connection);
}

static void on_ready(evutil_socket_t socket, short what, void *data)
{
    struct http_connection *connection = data;
    enum http_owner expected = HTTP_OWNER_HANDLER;
    if (connection->owner != HTTP_OWNER_LOOP &&
        atomic_compare_exchange_strong(&connection->owner, &expected, HTTP_OWNER_HANDLER_MUTED)) {
        connection->watching = 0;
        event_del(connection->event);
    } else if (connection->phase == HTTP_PHASE_WRITING) {
        send_rest(connection);
    } else {
        receive(connection);
    }
}

static uint64_t patience(const struct http_connection *connection)
{
    const struct settings_timeouts *timeout = &connection->port->settings->timeout;
    uint64_t idle = connection->port->draining ? DRAIN_IDLE_NS : UINT64_MAX;
    switch (connection->phase) {
    case HTTP_PHASE_NEW:
        return MIN(timeout->head, idle);
    case HTTP_PHASE_IDLE:
        return MIN(timeout->keep_alive, idle);
    case HTTP_PHASE_HEAD:
        return timeout->head;
    case HTTP_PHASE_LINGERING:
        return LINGER_NS;
    default:
        return timeout->silence;
    }
}

/* A request may run on after the application has closed its copy, and the client waits for the last copy to close. The
 * number stays taken until the request ends, by a harmless descriptor, because a fork from the request closes it. */
static void release_socket(struct http_connection *connection)
{
    connection->is_hijacked = false;
    event_del(connection->event);
    dup3(connection->port->wake_descriptor, connection->socket, O_CLOEXEC);
}

void http_connection_check_deadline(struct http_connection *connection, uint64_t now)
{
    if (connection->is_hijacked) {
        release_socket(connection);
    }
    if (connection->owner != HTTP_OWNER_LOOP || now < connection->since + patience(connection)) {
        return;
    }
    if (connection->phase == HTTP_PHASE_HEAD || connection->phase == HTTP_PHASE_BODY) {
        hand_over(connection, slice_of(""), connection->phase == HTTP_PHASE_HEAD ? &SLOW_HEAD : &SILENT_BODY);
    } else if (connection->phase == HTTP_PHASE_WRITING) {
        log_sparingly("dropped %s: it read nothing for timeout.silence", connection->peer);
        reset(connection);
    } else {
        say_goodbye(connection);
        destroy(connection);
    }
}
