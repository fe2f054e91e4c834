#include "server/worker/sockets.h"

#include "server/base/descriptors.h"
#include "server/log/log.h"
#include "settings/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

struct endpoint {
    socklen_t length;
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    };
};

enum {
    PEER_TEXT_SIZE = 160
};

static struct endpoint ports[ADDRESS_LIST_SIZE];
static size_t port_count;
static void *logged_peers; /* A tree of strings, for tsearch. */
static int *severed;       /* In ascending order, as descriptors_each gives them. */
static size_t severed_count;

static bool read_own_end(int socket, struct endpoint *end)
{
    *end = (struct endpoint){.length = sizeof end->room};
    return getsockname(socket, &end->any, &end->length) == 0;
}

static bool read_peer(int socket, const struct endpoint *own, struct endpoint *peer)
{
    *peer = (struct endpoint){.length = sizeof peer->room};
    if (own->any.sa_family == AF_UNIX) {
        return getpeername(socket, &peer->any, &peer->length) == 0;
    }
    /* Unlike getpeername, this answers while the socket is still connecting. It insists on the address's exact size. */
    peer->length = own->length;
    return getsockopt(socket, SOL_SOCKET, SO_PEERNAME, &peer->any, &peer->length) == 0;
}

void sockets_note_listeners(const int *listeners, size_t count)
{
    port_count = 0;
    for (size_t i = 0; i < count; i++) {
        port_count += read_own_end(listeners[i], &ports[port_count]);
    }
}

static bool is_at_port(const struct endpoint *end, const struct endpoint *port)
{
    if (end->any.sa_family != port->any.sa_family) {
        return false;
    }
    if (port->any.sa_family == AF_INET) {
        return end->ipv4.sin_port == port->ipv4.sin_port &&
               (port->ipv4.sin_addr.s_addr == INADDR_ANY || end->ipv4.sin_addr.s_addr == port->ipv4.sin_addr.s_addr);
    }
    if (port->any.sa_family == AF_INET6) {
        return end->ipv6.sin6_port == port->ipv6.sin6_port &&
               (IN6_IS_ADDR_UNSPECIFIED(&port->ipv6.sin6_addr) ||
                IN6_ARE_ADDR_EQUAL(&end->ipv6.sin6_addr, &port->ipv6.sin6_addr));
    }
    return end->length == port->length && memcmp(&end->any, &port->any, port->length) == 0;
}

/* A datagram socket may have the same port number as a listener. */
static bool is_stream(int descriptor)
{
    int type = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM || type == SOCK_SEQPACKET;
}

bool sockets_is_on_our_port(int descriptor)
{
    struct endpoint own;
    if (!is_stream(descriptor) || !read_own_end(descriptor, &own)) {
        return false;
    }
    for (size_t i = 0; i < port_count; i++) {
        if (is_at_port(&own, &ports[i])) {
            return true;
        }
    }
    return false;
}

static bool is_unnamed(const struct endpoint *end)
{
    return end->any.sa_family == AF_UNIX && end->length <= offsetof(struct sockaddr_un, sun_path);
}

/* The client of a Unix socket has no name, so a connection that was accepted from one goes by the listener's. */
static bool find_connection(int descriptor, struct endpoint *peer)
{
    struct endpoint own;
    if (!is_stream(descriptor) || !read_own_end(descriptor, &own) || !read_peer(descriptor, &own, peer)) {
        return false;
    }
    *peer = is_unnamed(peer) ? own : *peer;
    return !is_unnamed(peer) && !descriptor_is_meant_to_be_shared(descriptor);
}

static void describe(const struct endpoint *peer, char text[PEER_TEXT_SIZE])
{
    char host[PEER_TEXT_SIZE / 2];
    char port[NI_MAXSERV];
    if (peer->any.sa_family == AF_UNIX) {
        bool is_abstract = peer->local.sun_path[0] == '\0';
        snprintf(text, PEER_TEXT_SIZE, "%s%.*s", is_abstract ? "@" : "", (int)sizeof peer->local.sun_path - is_abstract,
                 peer->local.sun_path + is_abstract);
    } else if (getnameinfo(&peer->any, peer->length, host, sizeof host, port, sizeof port,
                           NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
        bool needs_brackets = peer->any.sa_family == AF_INET6;
        snprintf(text, PEER_TEXT_SIZE, "%s%s%s:%s", needs_brackets ? "[" : "", host, needs_brackets ? "]" : "", port);
    } else {
        snprintf(text, PEER_TEXT_SIZE, "a peer of address family %d", peer->any.sa_family);
    }
}

static int compare_text(const void *one, const void *other)
{
    return strcmp(one, other);
}

static void log_peer(int descriptor, void *unused)
{
    struct endpoint peer;
    if (!find_connection(descriptor, &peer) || sockets_is_on_our_port(descriptor)) {
        return;
    }
    char text[PEER_TEXT_SIZE];
    describe(&peer, text);
    if (tfind(text, &logged_peers, compare_text) != NULL) {
        return;
    }
    log_line("the connection to %s stays with this process, and workers will find it closed; "
             "if its client does not reconnect, open it in Prong.after_fork",
             text);
    char *copy = strdup(text);
    if (copy != NULL && tsearch(copy, &logged_peers, compare_text) == NULL) {
        free(copy);
    }
}

void sockets_log_peers(void)
{
    descriptors_each(log_peer, NULL);
}

static int open_ended_socket(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    close(ends[1]);
    return ends[0];
}

static void sever(int descriptor, void *unused)
{
    struct endpoint peer;
    if (!find_connection(descriptor, &peer)) {
        return;
    }
    int *grown = reallocarray(severed, severed_count + 1, sizeof *severed);
    /* The number stays taken, so that whoever holds it never reaches a file that is opened later. */
    if (grown == NULL || !descriptor_replace(descriptor, open_ended_socket())) {
        log_fatal("cannot let go of the inherited connections: %s", strerror(errno));
    }
    severed = grown;
    severed[severed_count++] = descriptor;
}

size_t sockets_sever(void)
{
    severed_count = 0;
    descriptors_each(sever, NULL);
    return severed_count;
}

static int compare_numbers(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

bool sockets_was_severed(int descriptor)
{
    return severed_count > 0 && bsearch(&descriptor, severed, severed_count, sizeof *severed, compare_numbers) != NULL;
}
