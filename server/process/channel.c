#include "server/process/channel.h"

#include "server/base/descriptors.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int) * CHANNEL_MOST_DESCRIPTORS)];
};

bool channel_open(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    descriptor_set_mark(ends[0], DESCRIPTOR_SERVERS);
    descriptor_set_mark(ends[1], DESCRIPTOR_SERVERS);
    return true;
}

bool channel_send(int channel, const struct channel_message *message)
{
    struct iovec part = {(void *)message, offsetof(struct channel_message, text) + strlen(message->text)};
    struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
    union control control = {.space = {0}};
    if (message->descriptor_count > 0) {
        size_t size = sizeof(int) * message->descriptor_count;
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.space + CMSG_LEN(0), message->descriptors, size);
        envelope.msg_control = &control;
        envelope.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(channel, &envelope, MSG_NOSIGNAL) >= 0;
}

bool channel_tell(int channel, enum channel_type type, int64_t number)
{
    return channel_send(channel, &(struct channel_message){.type = type, .number = number});
}

static bool is_passing(int error)
{
    return error == EAGAIN || error == EINTR || error == ENOMEM || error == ENOBUFS;
}

enum channel_outcome channel_receive(int channel, struct channel_message *message)
{
    union control control = {.space = {0}};
    struct iovec part = {memset(message, 0, sizeof *message), sizeof *message};
    struct msghdr envelope = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    ssize_t length = recvmsg(channel, &envelope, MSG_CMSG_CLOEXEC);
    if (length <= 0) {
        return length < 0 && is_passing(errno) ? CHANNEL_EMPTY : CHANNEL_CLOSED;
    }
    size_t size = envelope.msg_controllen > 0 ? control.header.cmsg_len - CMSG_LEN(0) : 0;
    memset(message->descriptors, -1, sizeof message->descriptors);
    memcpy(message->descriptors, control.space + CMSG_LEN(0), size);
    message->descriptor_count = size / sizeof(int);
    return CHANNEL_RECEIVED;
}

void channel_close_descriptors(struct channel_message *message)
{
    while (message->descriptor_count > 0) {
        close(message->descriptors[--message->descriptor_count]);
    }
}
