/* Sending and receiving, with addresses and control messages. A control message is [level, type, data]. */
#include "vm/ext/socket/socket.h"

/* The system's structures need more alignment than a String's bytes have. */
static void *zeroed_scratch(size_t size)
{
    return size > 0 ? memset(scratch_bytes(size), 0, size) : NULL;
}

static size_t checked_size(value argument)
{
    int size = convert_to_int(argument);
    if (size < 0)
        error_raise(error_argument, "negative string size (or size too big)");
    return size;
}

static value control_messages(struct msghdr *message)
{
    value controls = array_new(0);
    for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each; each = CMSG_NXTHDR(message, each)) {
        value data = socket_bytes(CMSG_DATA(each), each->cmsg_len - CMSG_LEN(0));
        array_push(controls, ARRAY(fixnum(each->cmsg_level), fixnum(each->cmsg_type), data));
    }
    return controls;
}

/* receive(socket, size, flags, control_size): [data, address, flags, control messages] */
static value socket_receive(value self, int argc, const value *argv)
{
    size_t size = checked_size(argv[1]);
    int flags = convert_to_int(argv[2]);
    size_t control_size = checked_size(argv[3]);
    struct io *io = io_opened(argv[0]);
    if (io->input.length > 0)
        error_raise(error_io, "recv for buffered IO");
    char chunk[IO_CHUNK_SIZE];
    struct iovec target = {size <= sizeof chunk ? chunk : scratch_bytes(size), size};
    struct sockaddr_storage address;
    struct msghdr message = {.msg_name = &address,
                             .msg_namelen = sizeof address,
                             .msg_iov = &target,
                             .msg_iovlen = 1,
                             .msg_control = zeroed_scratch(control_size),
                             .msg_controllen = control_size};
    long count = recvmsg(io->descriptor, &message, flags | MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return VALUE_NIL;
    if (count < 0)
        error_raise_errno(errno, control_size ? "recvmsg(2)" : "recvfrom(2)");
    return ARRAY(socket_bytes(target.iov_base, (size_t)count < size ? (size_t)count : size),
                 socket_bytes(&address, message.msg_namelen), fixnum(message.msg_flags & ~MSG_CMSG_CLOEXEC),
                 control_messages(&message));
}

static value packed_controls(value controls)
{
    value packed = socket_bytes("", 0);
    for (long i = 0; i < array_length(controls); i++) {
        value control = convert_to_array(array_at(controls, i));
        struct cmsghdr header = {.cmsg_level = convert_to_int(array_at(control, 0)),
                                 .cmsg_type = convert_to_int(array_at(control, 1))};
        value data = convert_to_string(array_at(control, 2));
        header.cmsg_len = CMSG_LEN(string_length(data));
        string_append_bytes(packed, (const char *)&header, sizeof header);
        string_append_bytes(packed, string_bytes(data), string_length(data));
        string_append_bytes(packed, (const char *)&(size_t){0}, CMSG_ALIGN(header.cmsg_len) - header.cmsg_len);
    }
    return packed;
}

/* send(socket, data, flags, address or nil, control messages or nil): the count, or minus errno. */
static value socket_send(value self, int argc, const value *argv)
{
    value data = convert_to_string(argv[1]);
    int flags = convert_to_int(argv[2]);
    value address = is_nil(argv[3]) ? argv[3] : convert_to_string(argv[3]);
    value controls = is_nil(argv[4]) ? argv[4] : packed_controls(convert_to_array(argv[4]));
    struct msghdr message = {.msg_iov = &(struct iovec){string_bytes(data), string_length(data)}, .msg_iovlen = 1};
    if (!is_nil(address)) {
        message.msg_name = string_bytes(address);
        message.msg_namelen = string_length(address);
    }
    if (!is_nil(controls)) {
        message.msg_control = string_bytes(controls);
        message.msg_controllen = string_length(controls);
    }
    long count = sendmsg(io_opened(argv[0])->descriptor, &message, flags | MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
        return fixnum(count);
    return errno == EAGAIN || errno == EINTR ? VALUE_NIL : fixnum(-errno);
}

static const struct builtin functions[] = {
    {"receive", socket_receive, 4, 4, 0},
    {"send_message", socket_send, 5, 5, 0},
    {0},
};

void socket_define_messages(value native)
{
    define_singleton_methods(native, functions);
}
