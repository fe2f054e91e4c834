/*
 * Relays a dump or a profile from the process that writes it to the client. The pipe is read only when the client has
 * taken everything so far, so a slow reader slows the writer and costs one buffer. Without the writer's last NUL the
 * response is left unfinished, so that a cut answer cannot pass for a whole one.
 */
#include "server/admin/endpoint.h"
#include "server/admin/question.h"
#include "server/base/monotonic.h"
#include "server/fleet/fleet.h"
#include "server/http/port.h"
#include "server/log/log.h"
#include "server/process/loop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* Adding 16 asks zlib for gzip's header and trailer. */
    GZIP_MEMORY_LEVEL = 8,             /* zlib's default. */
};

struct relay {
    struct http_connection *connection;
    struct http_response response;
    struct question_pending pending;
    uint64_t patience_ns;
    bool has_head;
    bool is_compressed;
    z_stream compressor;
};

static void on_pipe(evutil_socket_t pipe, short what, void *data);
static void on_socket(evutil_socket_t socket, short what, void *data);

static bool is_profile(const struct relay *relay)
{
    return relay->pending.question == QUESTION_PROFILE;
}

static struct http_connection *release(struct relay *relay)
{
    struct http_connection *connection = relay->connection;
    question_close(&relay->pending);
    if (relay->is_compressed) {
        deflateEnd(&relay->compressor);
    }
    free(relay);
    return connection;
}

static void abandon(struct relay *relay, int status, const char *reason)
{
    log_line("abandoned a %s: %s", is_profile(relay) ? "profile" : "heap dump", reason);
    if (relay->has_head) {
        bool framed = relay->response.framing == HTTP_FRAMING_CHUNKED;
        http_connection_finish(release(relay), framed ? HTTP_ENDING_CLOSE : HTTP_ENDING_RESET, monotonic_now());
    } else {
        answer_error(release(relay), status, "%s", reason);
    }
}

static void proceed(struct relay *relay)
{
    struct http_connection *connection = relay->connection;
    if (!http_connection_flush(connection)) {
        abandon(relay, 500, "the client left");
        return;
    }
    struct timeval patience = monotonic_timeval(relay->patience_ns);
    int outcome = buffer_length(&connection->output) > 0
                      ? event_base_once(fleet_record()->base, connection->socket, EV_WRITE, on_socket, relay, &patience)
                      : event_base_once(fleet_record()->base, relay->pending.pipe, EV_READ, on_pipe, relay, &patience);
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

/* RFC 9110, 12.5.3: a weight of zero refuses the coding. */
static bool accepts_gzip(const struct http_request *request)
{
    struct slice codings = http_request_header(request, "accept-encoding");
    while (codings.length > 0) {
        struct slice weight = slice_split(&codings, ',');
        if (slice_equals_folded(slice_trim(slice_split(&weight, ';')), "gzip")) {
            slice_split(&weight, '=');
            bool has_weight = weight.length > 0;
            while (slice_skip(&weight, '0') || slice_skip(&weight, '.')) {
            }
            return !has_weight || slice_trim(weight).length > 0;
        }
    }
    return false;
}

static void write_head(struct relay *relay)
{
    /* The fastest level already shrinks a dump tenfold, and holds the loop for well under a millisecond at a time. */
    relay->is_compressed = accepts_gzip(&relay->connection->parser.request) &&
                           deflateInit2(&relay->compressor, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                        GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
    answer_begin(&relay->response, relay->connection, 200);
    http_response_header(&relay->response, slice_of("content-type"),
                         slice_of(is_profile(relay) ? "text/plain; charset=utf-8" : "application/x-ndjson"));
    if (relay->is_compressed) {
        http_response_header(&relay->response, slice_of("content-encoding"), slice_of("gzip"));
    }
    http_response_end_head(&relay->response, HTTP_LENGTH_UNKNOWN);
    relay->has_head = true;
}

static void write_compressed(struct relay *relay, struct slice part, bool is_last)
{
    static char packed[HTTP_PORT_READ_SIZE];
    z_stream *compressor = &relay->compressor;
    compressor->next_in = (Bytef *)part.bytes;
    compressor->avail_in = (uInt)part.length;
    do {
        compressor->next_out = (Bytef *)packed;
        compressor->avail_out = sizeof packed;
        deflate(compressor, is_last ? Z_FINISH : Z_NO_FLUSH);
        http_response_body(&relay->response, (struct slice){packed, sizeof packed - compressor->avail_out});
    } while (compressor->avail_out == 0);
}

static void complete(struct relay *relay)
{
    http_response_end(&relay->response);
    enum http_ending ending = relay->response.keep_alive ? HTTP_ENDING_KEEP_ALIVE : HTTP_ENDING_CLOSE;
    http_connection_finish(release(relay), ending, monotonic_now());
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
        abandon(relay, 502, "the process that writes the answer ended early");
        return;
    }
    if (!relay->has_head) {
        write_head(relay);
    }
    bool is_last = scratch[length - 1] == '\0';
    struct slice part = {scratch, (size_t)length - (is_last ? 1 : 0)};
    if (relay->is_compressed) {
        write_compressed(relay, part, is_last);
    } else {
        http_response_body(&relay->response, part);
    }
    if (is_last || relay->response.framing == HTTP_FRAMING_NONE) {
        complete(relay);
    } else {
        proceed(relay);
    }
}

static void start(const struct endpoint_call *call, enum question question, const char *text, uint64_t duration_ns)
{
    const struct worker *worker = fleet_find_serving(call->worker == ENDPOINT_ALL_WORKERS ? 0 : (unsigned)call->worker);
    if (worker == NULL) {
        answer_no_such_worker(call->connection);
        return;
    }
    int status = 503;
    struct relay *relay = calloc(1, sizeof *relay);
    const char *refusal =
        relay != NULL ? question_ask(&relay->pending, worker, question, text, &status) : "out of memory";
    if (refusal != NULL) {
        free(relay);
        answer_error(call->connection, status, "%s", refusal);
        return;
    }
    relay->connection = call->connection;
    relay->patience_ns = duration_ns + call->connection->port->settings->timeout.silence;
    proceed(relay);
}

void relay_dump(const struct endpoint_call *call)
{
    start(call, call->with_values ? QUESTION_DUMP_WITH_VALUES : QUESTION_DUMP, "", 0);
}

void relay_profile(const struct endpoint_call *call)
{
    char text[sizeof "18446744073709551615"];
    snprintf(text, sizeof text, "%" PRIu64, call->duration_ns);
    start(call, QUESTION_PROFILE, text, call->duration_ns);
}
