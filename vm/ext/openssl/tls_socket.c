/* OpenSSL::SSL::SSLSocket: the handshake, reading, writing and shutting down. */
#include <pthread.h>

#include "vm/core/io/io.h"
#include "vm/ext/openssl/tls.h"

struct tls_socket {
    struct openssl_handle handle;
    value io;
    unsigned process; /* The value of this_process when it was last used; 0 before the handshake. */
    ino_t inode;      /* Of the socket on which the handshake began. */
    bool is_busy;     /* Inside OpenSSL, so what runs now is one of its callbacks, or another thread during one. */
};

enum operation {
    CONNECT,
    ACCEPT,
    READ,
    WRITE,
    SHUT_DOWN,
};

static const char *const operation_names[] = {"SSL_connect", "SSL_accept", "SSL_read", "SSL_write", "SSL_shutdown"};

enum patience {
    WAIT,
    RAISE,
    RETURN_SYMBOL,
};

struct attempt {
    enum operation operation;
    void *bytes;
    int length;
    int result;
    int reason; /* SSL_get_error's. */
    int error_number;
};

struct openssl_kind openssl_socket = OPENSSL_KIND("SSL::SSLSocket", SSL_free, 32768);

/* Differs from its value in every ancestor, and is cheaper to read than getpid. */
static unsigned this_process = 1;

static void note_fork(void)
{
    this_process++;
}

static void trace(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct tls_socket *)native)->io);
}

static value allocate(value klass)
{
    return (value)native_new(klass, &openssl_socket.type, sizeof(struct tls_socket));
}

static struct tls_socket *socket_of(value object)
{
    openssl_pointer(object, &openssl_socket);
    return (struct tls_socket *)object;
}

static struct io *stream_of(const struct tls_socket *socket)
{
    return (struct io *)socket->io;
}

/* (io, context) */
static value socket_attach(value self, int argc, const value *argv)
{
    io_set_nonblocking(io_opened(argv[0]));
    openssl_adopt(self, &openssl_socket, SSL_new(openssl_pointer(argv[1], &openssl_context)));
    STORE(socket_of(self), socket_of(self)->io, argv[0]);
    return self;
}

static int run(SSL *connection, const struct attempt *attempt)
{
    switch (attempt->operation) {
    case CONNECT:
        return SSL_connect(connection);
    case ACCEPT:
        return SSL_accept(connection);
    case READ:
        return SSL_read(connection, attempt->bytes, attempt->length);
    case WRITE:
        return SSL_write(connection, attempt->bytes, attempt->length);
    default:
        return SSL_shutdown(connection);
    }
}

static void make_attempt(struct tls_socket *socket, struct attempt *attempt)
{
    SSL *connection = socket->handle.pointer;
    struct openssl_call call;
    if (ERR_peek_error())
        ERR_clear_error();
    openssl_call_begin(&call, (value)socket);
    socket->is_busy = true;
    errno = 0;
    attempt->result = run(connection, attempt);
    attempt->error_number = errno;
    attempt->reason = attempt->result > 0 ? SSL_ERROR_NONE : SSL_get_error(connection, attempt->result);
    socket->is_busy = false;
    openssl_callbacks_end(&call);
}

static void check_usable(const struct tls_socket *socket)
{
    io_opened(socket->io);
    if (socket->process == 0)
        error_raise(openssl_socket.error, "SSL session is not started yet");
    if (socket->is_busy)
        error_raise(openssl_socket.error, "this TLS connection is in use by one of its callbacks");
}

static ino_t inode_of(const struct tls_socket *socket)
{
    struct stat status;
    io_check(stream_of(socket), fstat(stream_of(socket)->descriptor, &status));
    return status.st_ino;
}

/* A child that uses a connection takes it over, unless the server has put a closed socket in its place. OpenSSL would
 * then give out what the parent had read ahead, and call the end a protocol error, on which clients do not reconnect.
 */
static bool take_over(struct tls_socket *socket)
{
    if (socket->process != this_process && inode_of(socket) == socket->inode)
        socket->process = this_process;
    return socket->process == this_process;
}

static _Noreturn void raise_handshake_failure(struct tls_socket *socket, const struct attempt *attempt)
{
    SSL *connection = socket->handle.pointer;
    unsigned long code = ERR_peek_last_error();
    const char *reason = code ? ERR_reason_error_string(code) : NULL;
    ERR_clear_error();
    value message =
        message_format("%s%s returned=%d errno=%d peeraddr=%V state=%s%s%s", operation_names[attempt->operation],
                       attempt->reason == SSL_ERROR_SYSCALL ? " SYSCALL" : "", attempt->reason, attempt->error_number,
                       CALL((value)socket, "__peer_address"), SSL_state_string_long(connection), reason ? ": " : "",
                       reason ? reason : "");
    if (ERR_GET_LIB(code) == ERR_LIB_SSL && ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
        message = message_format("%V (%s)", message, X509_verify_cert_error_string(SSL_get_verify_result(connection)));
    error_raise(openssl_socket.error, "%V", message);
}

static _Noreturn void raise_failure(struct tls_socket *socket, const struct attempt *attempt)
{
    const char *name = operation_names[attempt->operation];
    if (attempt->reason == SSL_ERROR_SYSCALL && attempt->error_number != 0) {
        ERR_clear_error();
        error_raise_errno(attempt->error_number, "%s", name);
    }
    if (attempt->operation == CONNECT || attempt->operation == ACCEPT)
        raise_handshake_failure(socket, attempt);
    openssl_raise(openssl_socket.error, name);
}

static value would_block(bool is_reading, enum patience patience)
{
    if (patience == RETURN_SYMBOL)
        return is_reading ? SYM("wait_readable") : SYM("wait_writable");
    value name = is_reading ? SYM("SSLErrorWaitReadable") : SYM("SSLErrorWaitWritable");
    error_raise(constant_get(openssl_tls_module(), name, CONSTANT_OWN), "%s would block",
                is_reading ? "read" : "write");
}

static bool is_end(const struct attempt *attempt)
{
    return attempt->reason == SSL_ERROR_ZERO_RETURN ||
           (attempt->reason == SSL_ERROR_SYSCALL && attempt->error_number == 0 && !ERR_peek_error());
}

/* OpenSSL's positive result, a Symbol if it would have to wait, or nil at the end of a read. */
static value perform(value self, struct attempt attempt, enum patience patience)
{
    struct tls_socket *socket = socket_of(self);
    for (;;) {
        check_usable(socket);
        if (!take_over(socket)) {
            if (attempt.operation == READ)
                return VALUE_NIL;
            error_raise_errno(EPIPE, "%s", operation_names[attempt.operation]);
        }
        make_attempt(socket, &attempt);
        if (attempt.reason == SSL_ERROR_NONE)
            return fixnum(attempt.result);
        if (attempt.operation == READ && is_end(&attempt))
            return VALUE_NIL;
        if (attempt.reason != SSL_ERROR_WANT_READ && attempt.reason != SSL_ERROR_WANT_WRITE)
            raise_failure(socket, &attempt);
        if (patience != WAIT)
            return would_block(attempt.reason == SSL_ERROR_WANT_READ, patience);
        io_await(stream_of(socket), attempt.reason == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT);
    }
}

static enum patience impatience(int *argc, const value *argv, int minimum, int maximum)
{
    value options = keywords_take(argc, argv);
    arguments_check_count(*argc, minimum, maximum);
    return io_wants_exception(options) ? RAISE : RETURN_SYMBOL;
}

static value shake_hands(value self, enum operation operation, enum patience patience)
{
    struct tls_socket *socket = socket_of(self);
    if (socket->process == 0) {
        io_readable(socket->io);
        io_flush(io_writable(socket->io));
        int descriptor = io_opened(socket->io)->descriptor;
        openssl_check(SSL_set_fd(socket->handle.pointer, descriptor), openssl_socket.error, "SSL_set_fd");
        socket->inode = inode_of(socket);
        socket->process = this_process;
    }
    value result = perform(self, (struct attempt){.operation = operation}, patience);
    return is_symbol(result) ? result : self;
}

static value socket_connect(value self, int argc, const value *argv)
{
    return shake_hands(self, CONNECT, WAIT);
}

static value socket_connect_nonblock(value self, int argc, const value *argv)
{
    return shake_hands(self, CONNECT, impatience(&argc, argv, 0, 0));
}

static value socket_accept(value self, int argc, const value *argv)
{
    return shake_hands(self, ACCEPT, WAIT);
}

static value socket_accept_nonblock(value self, int argc, const value *argv)
{
    return shake_hands(self, ACCEPT, impatience(&argc, argv, 0, 0));
}

/* A read gives at most one record. It lands on the stack, so other threads may do what they like to the String. */
static value read_record(value self, int argc, const value *argv, enum patience patience)
{
    char record[SSL3_RT_MAX_PLAIN_LENGTH];
    long wanted = convert_to_long(argv[0]);
    if (wanted < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    value target = argc > 1 && !is_nil(argv[1]) ? convert_to_string(argv[1]) : VALUE_NIL;
    if (!is_nil(target))
        string_modify(target);
    struct attempt attempt = {READ, record, (int)(wanted < (long)sizeof record ? wanted : (long)sizeof record),
                              0,    0,      0};
    check_usable(socket_of(self));
    value count = wanted == 0 ? fixnum(0) : perform(self, attempt, patience);
    if (is_nil(count) && patience != RETURN_SYMBOL)
        io_raise_end();
    if (!is_fixnum(count))
        return count;
    if (is_nil(target))
        return string_new(record, fixnum_value(count), ENCODING_BINARY);
    string_modify(target);
    string_set_length(target, 0);
    string_append_bytes(target, record, fixnum_value(count));
    return target;
}

static value socket_read(value self, int argc, const value *argv)
{
    return read_record(self, argc, argv, WAIT);
}

static value socket_read_nonblock(value self, int argc, const value *argv)
{
    enum patience patience = impatience(&argc, argv, 1, 2);
    return read_record(self, argc, argv, patience);
}

static value write_record(value self, value data, enum patience patience)
{
    data = convert_to_string(data);
    check_usable(socket_of(self));
    io_writable(socket_of(self)->io);
    /* Others run during a wait, and OpenSSL must be given the same bytes afterwards. */
    data = patience == WAIT ? string_frozen(data) : data;
    int length = string_length(data) < INT_MAX ? (int)string_length(data) : INT_MAX;
    return length == 0 ? fixnum(0)
                       : perform(self, (struct attempt){WRITE, string_bytes(data), length, 0, 0, 0}, patience);
}

static value socket_write(value self, int argc, const value *argv)
{
    return write_record(self, argv[0], WAIT);
}

static value socket_write_nonblock(value self, int argc, const value *argv)
{
    return write_record(self, argv[0], impatience(&argc, argv, 1, 1));
}

/* Sends close_notify if that needs no wait. The peer's is not awaited, and failure is of no consequence. A child that
 * has not used the connection sends nothing, so its parent's session goes on. */
static value socket_stop(value self, int argc, const value *argv)
{
    struct tls_socket *socket = socket_of(self);
    if (socket->process != this_process || socket->is_busy || stream_of(socket)->descriptor < 0 ||
        (SSL_get_shutdown(socket->handle.pointer) & SSL_SENT_SHUTDOWN))
        return VALUE_NIL;
    make_attempt(socket, &(struct attempt){.operation = SHUT_DOWN});
    ERR_clear_error();
    return VALUE_NIL;
}

static const struct builtin methods[] = {
    {"__attach", socket_attach, 2, 2, BUILTIN_PRIVATE},
    {"connect", socket_connect, 0, 0, 0},
    {"connect_nonblock", socket_connect_nonblock, 0, 1, 0},
    {"accept", socket_accept, 0, 0, 0},
    {"accept_nonblock", socket_accept_nonblock, 0, 1, 0},
    {"sysread", socket_read, 1, 2, 0},
    {"sysread_nonblock", socket_read_nonblock, 1, 3, BUILTIN_PRIVATE},
    {"syswrite", socket_write, 1, 1, 0},
    {"syswrite_nonblock", socket_write_nonblock, 1, 2, BUILTIN_PRIVATE},
    {"stop", socket_stop, 0, 0, BUILTIN_PRIVATE},
    {0},
};

void openssl_socket_initialize(void)
{
    openssl_socket.type.trace = trace;
    value klass = openssl_kind_define(&openssl_socket, openssl_tls_module(), "SSLSocket", "SSLError");
    class_set_allocator(klass, allocate);
    define_methods(klass, methods);
    openssl_socket_define_state();
    pthread_atfork(NULL, NULL, note_fork);
}
