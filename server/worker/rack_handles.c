/* The objects through which Ruby reaches a request in progress: rack.hijack, rack.early_hints and the body's writer. */
#include "server/tls/tunnel.h"
#include "server/worker/application.h"
#include "server/worker/exchange.h"
#include "server/worker/forks.h"
#include "vm/core/load/load.h"

#include <errno.h>
#include <fcntl.h>

static const struct native_type HANDLE_TYPE = {.name = "Prong::Server handle"};

static value handle_classes[HANDLE_KINDS];

value rack_handle(struct exchange *exchange, enum handle_kind kind)
{
    if (exchange->handles[kind] == NULL) {
        exchange->handles[kind] = native_new(handle_classes[kind], &HANDLE_TYPE, sizeof(struct handle));
        exchange->handles[kind]->exchange = exchange;
    }
    return (value)exchange->handles[kind];
}

void rack_revoke_handles(struct exchange *exchange)
{
    forks_end_hijack();
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++) {
        if (exchange->handles[kind] != NULL) {
            exchange->handles[kind]->exchange = NULL;
        }
    }
}

static struct exchange *exchange_of(value self)
{
    const struct handle *handle = native_get(self, &HANDLE_TYPE);
    if (handle->exchange == NULL) {
        error_raise(error_io, "the request has ended");
    }
    if (forks_is_copy()) {
        error_raise(error_io, "the request belongs to the parent process; hijack it before the fork");
    }
    return handle->exchange;
}

static int take_socket(struct http_connection *connection)
{
    forks_note_hijack(connection->socket);
    /* Either way it is copied, because the loop still has it registered, and closes it with the connection. */
    if (connection->tls == NULL) {
        return fcntl(connection->socket, F_DUPFD_CLOEXEC, 0);
    }
    return tls_tunnel_open(&connection->tls, connection->port->settings->timeout.silence);
}

struct wrapping {
    int socket;
    const struct http_connection *connection;
};

static value wrap_socket(void *data)
{
    const struct wrapping *wrapping = data;
    int family = AF_INET;
    getsockopt(wrapping->socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    struct sockaddr_storage peer = {0};
    socklen_t peer_size = sizeof peer;
    /* A TLS connection is handed over as one end of a socket pair, which knows nothing of the client. */
    bool hides_peer = family == AF_UNIX &&
                      getpeername(wrapping->connection->socket, (struct sockaddr *)&peer, &peer_size) == 0 &&
                      peer.ss_family != AF_UNIX;
    struct slice unread = buffer_contents(&wrapping->connection->input);
    return CALL(application_module, "wrap_socket", fixnum(wrapping->socket), boolean(family == AF_UNIX),
                string_new(unread.bytes, (long)unread.length, ENCODING_BINARY),
                hides_peer ? string_new((const char *)&peer, peer_size, ENCODING_BINARY) : VALUE_NIL);
}

value rack_hijack(struct exchange *exchange)
{
    if (exchange->hijacked_socket != 0) {
        return exchange->hijacked_socket;
    }
    struct http_connection *connection = exchange->connection;
    feature_require(string_from_text("socket"));
    exchange->is_lost |= !pool_claim_response(exchange->thread);
    rack_output_drain(exchange, 0);
    int socket = take_socket(connection);
    if (socket < 0) {
        error_raise_errno(errno, "cannot hijack the connection");
    }
    value thrown;
    value wrapped = error_protect(wrap_socket, &(struct wrapping){socket, connection}, &thrown);
    if (thrown != 0) {
        /* An IO may own the descriptor by now, so it cannot be closed, and the client must not be left waiting. */
        shutdown(socket, SHUT_RDWR);
        exchange->is_lost = true;
        error_rethrow(thrown);
    }
    exchange->hijacked_socket = wrapped;
    connection->is_hijacked = true;
    return wrapped;
}

static value hijack_call(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    if (exchange->status != 0 && exchange->hijacked_socket == 0) {
        error_raise(error_io, "the response has begun, so it is too late to hijack");
    }
    value socket = rack_hijack(exchange);
    /* Rack 2 applications look for it here. */
    hash_set(exchange->environment, string_from_text("rack.hijack_io"), socket);
    return socket;
}

static value early_hints_call(value self, int argc, const value *argv)
{
    rack_write_early_hints(exchange_of(self), argv[0]);
    return VALUE_NIL;
}

static value writer_write(value self, int argc, const value *argv)
{
    value string = convert_to_string(argv[0]);
    struct exchange *exchange = exchange_of(self);
    if (exchange->is_complete) {
        error_raise(error_io, "the response has ended");
    }
    rack_output_stream(exchange, string);
    return fixnum(string_length(string));
}

static value writer_finish(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    if (!exchange->is_lost) {
        rack_output_end(exchange);
    }
    return VALUE_NIL;
}

static value writer_detach(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    if (!exchange->is_cleaned_up && thread_current() == exchange->ruby_thread) {
        rack_step_aside(exchange);
        pool_detach(exchange->thread);
    }
    return VALUE_NIL;
}

static value writer_is_abandoned(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    exchange->is_lost |= http_connection_has_hung_up(exchange->connection);
    return boolean(exchange->is_lost);
}

static const struct builtin HIJACK_METHODS[] = {{"call", hijack_call, 0, 0, 0}, {0}};
static const struct builtin EARLY_HINTS_METHODS[] = {{"call", early_hints_call, 1, 1, 0}, {0}};
static const struct builtin WRITER_METHODS[] = {
    {"write", writer_write, 1, 1, 0},
    {"finish", writer_finish, 0, 0, 0},
    {"detach", writer_detach, 0, 0, 0},
    {"abandoned?", writer_is_abandoned, 0, 0, 0},
    {0},
};

static void define_handle(enum handle_kind kind, const char *name, const struct builtin *methods)
{
    handle_classes[kind] = class_define(application_module, name, class_object);
    class_set_allocator(handle_classes[kind], NULL);
    define_methods(handle_classes[kind], methods);
}

void rack_define_handles(void)
{
    define_handle(HANDLE_HIJACK, "Hijack", HIJACK_METHODS);
    define_handle(HANDLE_EARLY_HINTS, "EarlyHints", EARLY_HINTS_METHODS);
    define_handle(HANDLE_WRITER, "Writer", WRITER_METHODS);
    rack_define_errors();
}
