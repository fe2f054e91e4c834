/* Making, connecting and configuring sockets. */
#include "vm/ext/socket/socket.h"

enum {
    CREATION_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK,
    /* The largest option is TCP_INFO, of some 250 bytes and growing. */
    LARGEST_OPTION = 1024,
};

static value socket_open(value self, int argc, const value *argv)
{
    int family = convert_to_int(argv[0]);
    int type = convert_to_int(argv[1]) | CREATION_FLAGS;
    int protocol = convert_to_int(argv[2]);
    int descriptor;
    for (int attempts = 0; (descriptor = socket(family, type, protocol)) < 0;) {
        if (!io_reclaim_descriptors(&attempts))
            error_raise_errno(errno, "socket(2)");
    }
    return fixnum(descriptor);
}

static value socket_pair(value self, int argc, const value *argv)
{
    int family = convert_to_int(argv[0]);
    int type = convert_to_int(argv[1]) | CREATION_FLAGS;
    int protocol = convert_to_int(argv[2]);
    int ends[2];
    for (int attempts = 0; socketpair(family, type, protocol, ends) < 0;) {
        if (!io_reclaim_descriptors(&attempts))
            error_raise_errno(errno, "socketpair(2)");
    }
    return ARRAY(fixnum(ends[0]), fixnum(ends[1]));
}

/* adopt(stream, descriptor) */
static value socket_adopt(value self, int argc, const value *argv)
{
    int descriptor = convert_to_int(argv[1]);
    if (fcntl(descriptor, F_GETFD) < 0)
        error_raise_errno(errno, "not a socket file descriptor");
    struct io_mode mode = {.flags = IO_READABLE | IO_WRITABLE | IO_SYNC | IO_DUPLEX | IO_BINARY,
                           .encodings = {ENCODING_BINARY, NO_ENCODING, VALUE_NIL}};
    io_attach(native_get(argv[0], &io_type), descriptor, &mode);
    return argv[0];
}

/* bind(socket, address) and connect(socket, address) return errno, so that the caller can name the address. */
static value socket_bind(value self, int argc, const value *argv)
{
    value address = convert_to_string(argv[1]);
    int result = bind(io_opened(argv[0])->descriptor, (void *)string_bytes(address), string_length(address));
    return fixnum(result < 0 ? errno : 0);
}

static value socket_connect(value self, int argc, const value *argv)
{
    value address = convert_to_string(argv[1]);
    struct io *io = io_opened(argv[0]);
    io_set_nonblocking(io);
    return fixnum(connect(io->descriptor, (void *)string_bytes(address), string_length(address)) < 0 ? errno : 0);
}

static value checked(int result, const char *call)
{
    if (result < 0)
        error_raise_errno(errno, "%s", call);
    return fixnum(result);
}

static value socket_listen(value self, int argc, const value *argv)
{
    int backlog = convert_to_int(argv[1]);
    return checked(listen(io_opened(argv[0])->descriptor, backlog), "listen(2)");
}

static value socket_shutdown(value self, int argc, const value *argv)
{
    int how = convert_to_int(argv[1]);
    return checked(shutdown(io_opened(argv[0])->descriptor, how), "shutdown(2)");
}

/* accept(socket): [descriptor, address] */
static value socket_accept(value self, int argc, const value *argv)
{
    struct io *io = io_opened(argv[0]);
    io_set_nonblocking(io);
    for (int attempts = 0;;) {
        struct sockaddr_storage address;
        socklen_t length = sizeof address;
        int descriptor = accept4(io->descriptor, (void *)&address, &length, CREATION_FLAGS);
        if (descriptor >= 0)
            return ARRAY(fixnum(descriptor), socket_bytes(&address, length));
        if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)
            return VALUE_NIL;
        if (!io_reclaim_descriptors(&attempts))
            error_raise_errno(errno, "accept(2)");
    }
}

static value socket_local_address(value self, int argc, const value *argv)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    checked(getsockname(io_opened(argv[0])->descriptor, (void *)&address, &length), "getsockname(2)");
    return socket_bytes(&address, length);
}

static value socket_remote_address(value self, int argc, const value *argv)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    checked(getpeername(io_opened(argv[0])->descriptor, (void *)&address, &length), "getpeername(2)");
    return socket_bytes(&address, length);
}

static value socket_option(value self, int argc, const value *argv)
{
    int level = convert_to_int(argv[1]);
    int name = convert_to_int(argv[2]);
    char data[LARGEST_OPTION];
    socklen_t length = sizeof data;
    checked(getsockopt(io_opened(argv[0])->descriptor, level, name, data, &length), "getsockopt(2)");
    return socket_bytes(data, length);
}

static value socket_set_option(value self, int argc, const value *argv)
{
    int level = convert_to_int(argv[1]);
    int name = convert_to_int(argv[2]);
    value data = convert_to_string(argv[3]);
    int descriptor = io_opened(argv[0])->descriptor;
    return checked(setsockopt(descriptor, level, name, string_bytes(data), string_length(data)), "setsockopt(2)");
}

/* await(socket, events): as a read or a write waits, so it raises at IO#timeout. */
static value socket_await(value self, int argc, const value *argv)
{
    io_await(io_opened(argv[0]), convert_to_int(argv[1]));
    return VALUE_NIL;
}

/* close_half(socket, is_reading): closes the socket once both are closed. */
static value socket_close_half(value self, int argc, const value *argv)
{
    struct io *io = io_opened(argv[0]);
    io_flush(io);
    shutdown(io->descriptor, is_truthy(argv[1]) ? SHUT_RD : SHUT_WR);
    io->flags &= is_truthy(argv[1]) ? ~IO_READABLE : ~IO_WRITABLE;
    if (!(io->flags & (IO_READABLE | IO_WRITABLE)))
        io_close(io);
    return VALUE_NIL;
}

static value socket_string(value self, int argc, const value *argv)
{
    return convert_to_string(argv[0]);
}

static value socket_integer(value self, int argc, const value *argv)
{
    return fixnum(convert_to_int(argv[0]));
}

static const struct builtin functions[] = {
    {"open", socket_open, 3, 3, 0},
    {"pair", socket_pair, 3, 3, 0},
    {"adopt", socket_adopt, 2, 2, 0},
    {"bind", socket_bind, 2, 2, 0},
    {"connect", socket_connect, 2, 2, 0},
    {"listen", socket_listen, 2, 2, 0},
    {"shutdown", socket_shutdown, 2, 2, 0},
    {"accept", socket_accept, 1, 1, 0},
    {"local_address", socket_local_address, 1, 1, 0},
    {"remote_address", socket_remote_address, 1, 1, 0},
    {"option", socket_option, 3, 3, 0},
    {"set_option", socket_set_option, 4, 4, 0},
    {"await", socket_await, 2, 2, 0},
    {"close_half", socket_close_half, 2, 2, 0},
    {"string", socket_string, 1, 1, 0},
    {"integer", socket_integer, 1, 1, 0},
    {0},
};

void socket_initialize(void)
{
    value class_socket = class_define(class_object, "Socket", class_define(class_object, "BasicSocket", class_io));
    socket_define_constants(module_define(class_socket, "Constants"));
    socket_define_constants(class_socket);
    value native = module_define(class_socket, "Native");
    define_singleton_methods(native, functions);
    socket_define_messages(native);
    socket_define_names(native);
}
