/* Sends a response from its request's thread: without waiting while little is unsent, and as a stream beyond that. */
#include "server/base/monotonic.h"
#include "server/log/log.h"
#include "server/worker/exchange.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    /* What a slow client may cost in memory before it costs a thread instead. */
    MOST_UNSENT = 1024 * 1024,
    /* A large string is copied a piece at a time, so that it is never held twice. */
    PIECE_SIZE = 256 * 1024,
    /* A file is read onto the stack. */
    FILE_PIECE_SIZE = 64 * 1024,
};

/* A slow clean-up must not delay the end of a response, so it comes after; but a slow client must not hold a thread. */
static const uint64_t CLEAN_UP_PATIENCE_NS = 250 * MILLISECOND_NS;

static _Noreturn void lose_client(struct exchange *exchange)
{
    exchange->is_lost = true;
    vm_raise_errno(EPIPE, "the client has gone");
}

void rack_output_flush(struct exchange *exchange)
{
    exchange->is_committed = true;
    if (exchange->is_lost || !http_connection_flush(exchange->connection)) {
        lose_client(exchange);
    }
}

/* Returns false once the clean-up should wait no longer. */
static bool await_client_briefly(struct exchange *exchange)
{
    if (!rack_needs_clean_up(exchange)) {
        return false;
    }
    uint64_t now = monotonic_now();
    if (exchange->clean_up_due == 0) {
        exchange->clean_up_due = now + CLEAN_UP_PATIENCE_NS;
    }
    return now < exchange->clean_up_due &&
           vm_wait_descriptor(exchange->connection->socket, POLLOUT, exchange->clean_up_due) != 0;
}

void rack_output_settle(struct exchange *exchange)
{
    while (buffer_length(&exchange->connection->output) > 0 && await_client_briefly(exchange)) {
        rack_output_flush(exchange);
    }
}

static void await_client(struct exchange *exchange)
{
    const struct http_connection *connection = exchange->connection;
    value writer = rack_handle(exchange, HANDLE_WRITER);
    if (exchange->is_at_hand) {
        if (await_client_briefly(exchange)) {
            return;
        }
        rack_step_aside(exchange);
    }
    int events =
        vm_wait_descriptor(connection->socket, POLLOUT, monotonic_now() + connection->port->settings->timeout.silence);
    /* This may be a thread of the application's, and the request may have ended while it waited. */
    if (vm_handle_pointer(writer) == NULL) {
        vm_raise(VM_IO_ERROR, "the response has ended");
    }
    if (events == 0) {
        log_sparingly("dropped %s: it read nothing for timeout.silence", connection->peer);
        lose_client(exchange);
    }
}

void rack_output_drain(struct exchange *exchange, size_t allowed)
{
    rack_output_flush(exchange);
    while (buffer_length(&exchange->connection->output) > allowed) {
        await_client(exchange);
        rack_output_flush(exchange);
    }
}

/* A nil adds nothing. */
static void add_part(struct exchange *exchange, value string)
{
    struct vm_bytes text = vm_string_bytes(string);
    for (size_t offset = 0; offset < text.length; offset += PIECE_SIZE) {
        http_response_body(&exchange->response,
                           (struct slice){text.bytes + offset, MIN(text.length - offset, PIECE_SIZE)});
        if (buffer_length(&exchange->connection->output) >= PIECE_SIZE) {
            rack_output_drain(exchange, MOST_UNSENT);
            /* Another thread may have changed the string during the wait. */
            text = vm_string_bytes(string);
        }
    }
}

void rack_output_parts(struct exchange *exchange, value parts, uint64_t length)
{
    if (buffer_length(&exchange->connection->output) + length > MOST_UNSENT) {
        /* Once the application has cleaned up, or runs another request, it may reuse its strings. */
        parts = vm_array_snapshot_strings(parts);
        exchange->is_at_hand = true;
    }
    for (long i = 0; i < vm_array_length(parts); i++) {
        add_part(exchange, vm_array_at(parts, i));
    }
}

void rack_output_stream(struct exchange *exchange, value string)
{
    add_part(exchange, string);
    /* The producer may now pause for long, and nobody else would send the rest. */
    rack_output_drain(exchange, exchange->may_buffer ? MOST_UNSENT : 0);
}

struct transfer {
    int socket;
    int file;
    size_t length;
    ssize_t sent;
};

static void transfer_piece(void *data)
{
    struct transfer *transfer = data;
    transfer->sent = sendfile(transfer->socket, transfer->file, NULL, transfer->length);
}

struct reading {
    struct http_response *response;
    int file;
    ssize_t length;
};

static void read_piece(void *data)
{
    struct reading *reading = data;
    char piece[FILE_PIECE_SIZE];
    reading->length = read(reading->file, piece, MIN(reading->response->remaining, sizeof piece));
    http_response_body(reading->response, (struct slice){piece, (size_t)MAX(reading->length, 0)});
}

/* What is to be encrypted must pass through this process. */
static void copy_file(struct exchange *exchange, int file)
{
    struct reading reading = {&exchange->response, file, 1};
    while (exchange->response.remaining > 0 && reading.length > 0) {
        vm_without_gvl(read_piece, &reading);
        if (reading.length < 0) {
            vm_raise_errno(errno, "cannot read the response's file");
        }
        rack_output_drain(exchange, PIECE_SIZE);
    }
}

void rack_output_file(struct exchange *exchange, int file)
{
    struct http_response *response = &exchange->response;
    const struct settings *settings = exchange->connection->port->settings;
    /* An application that runs one request at a time may write this file again in the next. */
    exchange->is_at_hand = settings->threads > 1 || settings->concurrent_streams;
    if (exchange->connection->tls != NULL) {
        copy_file(exchange, file);
        return;
    }
    rack_output_drain(exchange, 0);
    while (response->remaining > 0) {
        struct transfer transfer = {exchange->connection->socket, file, MIN(response->remaining, SSIZE_MAX), 0};
        /* The socket never blocks, but the disk may. */
        vm_without_gvl(transfer_piece, &transfer);
        if (transfer.sent > 0) {
            response->remaining -= (uint64_t)transfer.sent;
            response->body_bytes += (uint64_t)transfer.sent;
        } else if (transfer.sent == 0) {
            return;
        } else if (errno == EAGAIN || errno == EINTR) {
            await_client(exchange);
        } else if (errno == EPIPE || errno == ECONNRESET) {
            lose_client(exchange);
        } else {
            vm_raise_errno(errno, "sendfile");
        }
    }
}

void rack_output_end(struct exchange *exchange)
{
    if (exchange->is_complete) {
        return;
    }
    exchange->is_complete = true;
    if (!http_response_end(&exchange->response)) {
        log_sparingly("closing a connection: the body's length differs from the application's content-length");
    }
    rack_output_flush(exchange);
}
