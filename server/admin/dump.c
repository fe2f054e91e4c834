/*
 * Relays a heap dump from the process that writes it to the client. The pipe is read only when the client has taken
 * everything so far, so a slow reader slows the dump and costs one buffer. The writer ends with a NUL, which no JSON
 * holds; without it the response is left unfinished, so that a cut dump cannot pass for a whole one.
 */
#include "server/admin/endpoint.h"
#include "server/http/port.h"
#include "server/log.h"
#include "server/loop.h"
#include "server/monotonic.h"
#include "server/supervisor/fleet.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct relay {
    struct http_connection *connection; /* NULL when no dump of this worker is running. */
    struct http_response response;
    int pipe;
    bool has_head;
};

static struct relay relays[SETTINGS_MAX_WORKERS];

static void on_pipe(evutil_socket_t pipe, short what, void *data);
static void on_socket(evutil_socket_t socket, short what, void *data);

static struct http_connection *detach(struct relay *relay)
{
    struct http_connection *connection = relay->connection;
    close(relay->pipe);
    relay->connection = NULL;
    return connection;
}

static void abandon(struct relay *relay, int status, const char *reason)
{
    log_line("abandoned a heap dump: %s", reason);
    if (relay->has_head) {
        bool framed = relay->response.framing == HTTP_FRAMING_CHUNKED;
        http_connection_finish(detach(relay), framed ? HTTP_ENDING_CLOSE : HTTP_ENDING_RESET, monotonic_now());
    } else {
        answer_error(detach(relay), status, "%s", reason);
    }
}

static void proceed(struct relay *relay)
{
    struct http_connection *connection = relay->connection;
    if (!http_connection_flush(connection)) {
        abandon(relay, 500, "the client left");
        return;
    }
    struct timeval patience = monotonic_timeval(connection->port->settings->timeout.silence);
    int outcome = buffer_length(&connection->output) > 0
                      ? event_base_once(fleet.base, connection->socket, EV_WRITE, on_socket, relay, &patience)
                      : event_base_once(fleet.base, relay->pipe, EV_READ, on_pipe, relay, &patience);
    if (outcome != 0) {
        abandon(relay, 500, "out of memory");
    }
}

static void on_socket(evutil_socket_t socket, short what, void *data)
{
    if ((what & EV_TIMEOUT) != 0) {
        abandon(data, 500, "the client read nothing for timeout.silence");
    } else {
        proceed(data);
    }
}

static void write_head(struct relay *relay)
{
    answer_begin(&relay->response, relay->connection, 200);
    http_response_header(&relay->response, slice_of("content-type"), slice_of("application/x-ndjson"));
    http_response_end_head(&relay->response, HTTP_LENGTH_UNKNOWN);
    relay->has_head = true;
}

static void complete(struct relay *relay)
{
    http_response_end(&relay->response);
    http_connection_finish(detach(relay), relay->response.keep_alive ? HTTP_ENDING_KEEP_ALIVE : HTTP_ENDING_CLOSE,
                           monotonic_now());
}

static void on_pipe(evutil_socket_t pipe, short what, void *data)
{
    struct relay *relay = data;
    if ((what & EV_TIMEOUT) != 0) {
        abandon(relay, 504, "the worker wrote nothing for timeout.silence");
        return;
    }
    char *scratch = relay->connection->port->scratch;
    ssize_t length = read(pipe, scratch, HTTP_PORT_READ_SIZE);
    if (length <= 0) {
        abandon(relay, 500, "the process that writes the dump ended early");
        return;
    }
    if (!relay->has_head) {
        write_head(relay);
    }
    bool is_last = scratch[length - 1] == '\0';
    http_response_body(&relay->response, (struct slice){scratch, (size_t)length - (is_last ? 1 : 0)});
    if (is_last || relay->response.framing == HTTP_FRAMING_NONE) {
        complete(relay);
    } else {
        proceed(relay);
    }
}

void dump_start(const struct endpoint_call *call)
{
    unsigned index = call->worker == ENDPOINT_ALL_WORKERS ? 0 : (unsigned)call->worker;
    const struct worker *worker = fleet_find_serving(index);
    int ends[2];
    if (worker == NULL) {
        answer_error(call->connection, 404, "no such worker is serving; /stats lists their indexes, which start at 0");
    } else if (relays[index].connection != NULL) {
        answer_error(call->connection, 409, "worker %u is being dumped already", index);
    } else if (pipe2(ends, O_CLOEXEC) != 0) {
        answer_error(call->connection, 503, "cannot make a pipe: %s", strerror(errno));
    } else {
        struct channel_message message = {
            .type = CHANNEL_DUMP, .number = call->with_values, .descriptor_count = 1, .descriptors = {ends[1]}};
        /* If this fails the pipe has no writer, and the relay reports that. */
        channel_send(worker->channel, &message);
        channel_close_descriptors(&message);
        relays[index] = (struct relay){.connection = call->connection, .pipe = ends[0]};
        proceed(&relays[index]);
    }
}
