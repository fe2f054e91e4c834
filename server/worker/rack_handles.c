/* The objects through which Ruby reaches a request in progress: rack.hijack, rack.early_hints and the body's writer. */
#include "server/tls/tunnel.h"
#include "server/worker/application.h"
#include "server/worker/exchange.h"
#include "server/worker/forks.h"

#include <errno.h>
#include <fcntl.h>

static value handle_classes[HANDLE_KINDS];

value rack_handle(struct exchange *exchange, enum handle_kind kind)
{
    if (exchange->handles[kind] == 0) {
        exchange->handles[kind] = vm_handle_new(handle_classes[kind], exchange);
    }
    return exchange->handles[kind];
}

void rack_revoke_handles(struct exchange *exchange)
{
    forks_end_hijack();
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++) {
        if (exchange->handles[kind] != 0) {
            vm_handle_revoke(exchange->handles[kind]);
        }
    }
}

static struct exchange *exchange_of(value self)
{
    struct exchange *exchange = vm_handle_pointer(self);
    if (exchange == NULL) {
        vm_raise(VM_IO_ERROR, "the request has ended");
    }
    if (forks_is_copy()) {
        vm_raise(VM_IO_ERROR, "the request belongs to the parent process; hijack it before the fork");
    }
    return exchange;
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
    value wrapped;
};

static void wrap_socket(void *data)
{
    struct wrapping *wrapping = data;
    int family = AF_INET;
    getsockopt(wrapping->socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    struct sockaddr_storage peer = {0};
    socklen_t peer_size = sizeof peer;
    /* A TLS connection is handed over as one end of a socket pair, which knows nothing of the client. */
    bool hides_peer = family == AF_UNIX &&
                      getpeername(wrapping->connection->socket, (struct sockaddr *)&peer, &peer_size) == 0 &&
                      peer.ss_family != AF_UNIX;
    struct slice unread = buffer_contents(&wrapping->connection->input);
    wrapping->wrapped = APPLICATION_CALL("wrap_socket", vm_integer(wrapping->socket), vm_boolean(family == AF_UNIX),
                                         vm_binary(unread.bytes, unread.length),
                                         hides_peer ? vm_binary((const char *)&peer, peer_size) : vm_nil());
}

value rack_hijack(struct exchange *exchange)
{
    if (exchange->hijacked_socket != 0) {
        return exchange->hijacked_socket;
    }
    struct http_connection *connection = exchange->connection;
    vm_require("socket");
    exchange->is_lost |= !pool_claim_response(exchange->thread);
    rack_output_drain(exchange, 0);
    int socket = take_socket(connection);
    if (socket < 0) {
        vm_raise_errno(errno, "cannot hijack the connection");
    }
    struct wrapping wrapping = {socket, connection, 0};
    value thrown = vm_protect(wrap_socket, &wrapping);
    if (thrown != 0) {
        /* An IO may own the descriptor by now, so it cannot be closed, and the client must not be left waiting. */
        shutdown(socket, SHUT_RDWR);
        exchange->is_lost = true;
        vm_rethrow(thrown);
    }
    exchange->hijacked_socket = wrapping.wrapped;
    connection->is_hijacked = true;
    return wrapping.wrapped;
}

static value hijack_call(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    if (exchange->status != 0 && exchange->hijacked_socket == 0) {
        vm_raise(VM_IO_ERROR, "the response has begun, so it is too late to hijack");
    }
    value socket = rack_hijack(exchange);
    /* Rack 2 applications look for it here. */
    vm_hash_set(exchange->environment, vm_text("rack.hijack_io"), socket);
    return socket;
}

static value early_hints_call(value self, int argc, const value *argv)
{
    rack_write_early_hints(exchange_of(self), argv[0]);
    return vm_nil();
}

static value writer_write(value self, int argc, const value *argv)
{
    value string = vm_to_string(argv[0]);
    struct exchange *exchange = exchange_of(self);
    if (exchange->is_complete) {
        vm_raise(VM_IO_ERROR, "the response has ended");
    }
    rack_output_stream(exchange, string);
    return vm_integer((long)vm_string_bytes(string).length);
}

static value writer_finish(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    if (!exchange->is_lost) {
        rack_output_end(exchange);
    }
    return vm_nil();
}

static value writer_detach(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    if (!exchange->is_cleaned_up && vm_current_thread() == exchange->ruby_thread) {
        rack_step_aside(exchange);
        pool_detach(exchange->thread);
    }
    return vm_nil();
}

static value writer_is_abandoned(value self, int argc, const value *argv)
{
    struct exchange *exchange = exchange_of(self);
    exchange->is_lost |= http_connection_has_hung_up(exchange->connection);
    return vm_boolean(exchange->is_lost);
}

static const struct vm_method HIJACK_METHODS[] = {{"call", hijack_call, 0}, {0}};
static const struct vm_method EARLY_HINTS_METHODS[] = {{"call", early_hints_call, 1}, {0}};
static const struct vm_method WRITER_METHODS[] = {
    {"write", writer_write, 1},
    {"finish", writer_finish, 0},
    {"detach", writer_detach, 0},
    {"abandoned?", writer_is_abandoned, 0},
    {0},
};

void rack_define_handles(void)
{
    handle_classes[HANDLE_HIJACK] = vm_define_handle_class(application_module(), "Hijack", HIJACK_METHODS);
    handle_classes[HANDLE_EARLY_HINTS] =
        vm_define_handle_class(application_module(), "EarlyHints", EARLY_HINTS_METHODS);
    handle_classes[HANDLE_WRITER] = vm_define_handle_class(application_module(), "Writer", WRITER_METHODS);
    rack_define_errors();
}
