#include "server/process/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    };
    socklen_t length;
};

static bool has_ipv6(void)
{
    int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return probe >= 0 && close(probe) == 0;
}

static bool resolve(struct endpoint *endpoint, const struct address *address, struct problem *problem)
{
    if (address->kind == ADDRESS_UNIX) {
        *endpoint = (struct endpoint){.local.sun_family = AF_UNIX, .length = sizeof endpoint->local};
        memcpy(endpoint->local.sun_path, address->name, strlen(address->name));
        return true;
    }
    const char *host = address->name;
    if (strcmp(host, "*") == 0) {
        host = has_ipv6() ? "::" : "0.0.0.0";
    } else if (strcasecmp(host, "localhost") == 0) {
        /* It may resolve to ::1 first, where a client that tries 127.0.0.1 would find nothing. */
        host = "127.0.0.1";
    }
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found;
    int error = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error != 0) {
        return problem_set(problem, "cannot resolve %s: %s", host, gai_strerror(error));
    }
    endpoint->length = found->ai_addrlen;
    memcpy(endpoint, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

static int fail(int descriptor, const char *action, const struct address *address, struct problem *problem)
{
    char text[ADDRESS_TEXT_SIZE];
    int error = errno;
    problem_set(problem, "cannot %s %s: %s", action, address_format(address, text), strerror(error));
    if (descriptor >= 0) {
        close(descriptor);
    }
    errno = error;
    return -1;
}

int listener_connect(const struct address *address, struct problem *problem)
{
    struct endpoint endpoint;
    if (!resolve(&endpoint, address, problem)) {
        return -1;
    }
    int client = socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client < 0 || connect(client, &endpoint.any, endpoint.length) != 0) {
        return fail(client, "connect to", address, problem);
    }
    return client;
}

/* A killed server leaves its socket's file behind. A live server's socket, or any other file, is left alone. */
static void remove_stale_socket(const struct address *address)
{
    struct stat status;
    if (lstat(address->name, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        return;
    }
    struct problem ignored;
    int client = listener_connect(address, &ignored);
    if (client >= 0) {
        close(client);
    } else if (errno == ECONNREFUSED) {
        unlink(address->name);
    }
}

static void set_option(int listener, int level, int name, int setting)
{
    setsockopt(listener, level, name, &setting, sizeof setting);
}

/* A socket's file gets its mode from the umask. A chmod afterwards would leave a moment with another. */
static int bind_with_mode(int listener, const struct endpoint *endpoint, const struct address *address)
{
    if (!address->has_mode) {
        return bind(listener, &endpoint->any, endpoint->length);
    }
    mode_t earlier = umask(ACCESSPERMS & ~(mode_t)address->mode);
    int outcome = bind(listener, &endpoint->any, endpoint->length);
    umask(earlier);
    return outcome;
}

static int open_socket(struct address *address, struct problem *problem)
{
    struct endpoint endpoint;
    if (!resolve(&endpoint, address, problem)) {
        return -1;
    }
    int listener = socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (address->kind == ADDRESS_UNIX) {
        remove_stale_socket(address);
    } else {
        set_option(listener, SOL_SOCKET, SO_REUSEADDR, true);
        /* Accepted sockets inherit this, which saves a call for each. */
        set_option(listener, IPPROTO_TCP, TCP_NODELAY, true);
    }
    if (endpoint.any.sa_family == AF_INET6 && strcmp(address->name, "*") == 0) {
        set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, false);
    }
    /* The kernel lowers the backlog to net.core.somaxconn. */
    if (listener < 0 || bind_with_mode(listener, &endpoint, address) != 0 ||
        listen(listener, address->backlog != 0 ? address->backlog : INT_MAX) != 0) {
        return fail(listener, "listen on", address, problem);
    }
    if (address->kind == ADDRESS_TCP && getsockname(listener, &endpoint.any, &endpoint.length) == 0) {
        address->port = ntohs(endpoint.any.sa_family == AF_INET ? endpoint.four.sin_port : endpoint.six.sin6_port);
    }
    return listener;
}

bool listeners_add(struct listeners *listeners, const struct address *address, struct problem *problem)
{
    listeners->addresses[listeners->count] = *address;
    int listener = open_socket(&listeners->addresses[listeners->count], problem);
    if (listener < 0) {
        return false;
    }
    listeners->sockets[listeners->count++] = listener;
    return true;
}

static bool describe(struct address *address, int socket)
{
    struct endpoint endpoint;
    memset(&endpoint, 0, sizeof endpoint);
    endpoint.length = sizeof endpoint.local;
    if (getsockname(socket, &endpoint.any, &endpoint.length) != 0) {
        return false;
    }
    if (endpoint.any.sa_family == AF_UNIX) {
        *address = (struct address){.kind = ADDRESS_UNIX};
        memcpy(address->name, endpoint.local.sun_path, sizeof endpoint.local.sun_path);
        return true;
    }
    *address = (struct address){
        .kind = ADDRESS_TCP,
        .port = ntohs(endpoint.any.sa_family == AF_INET ? endpoint.four.sin_port : endpoint.six.sin6_port)};
    return getnameinfo(&endpoint.any, endpoint.length, address->name, sizeof address->name, NULL, 0, NI_NUMERICHOST) ==
           0;
}

bool listeners_adopt(struct listeners *listeners, int socket, const struct address_list *bind, struct problem *problem)
{
    struct address *address = &listeners->addresses[listeners->count];
    if (!describe(address, socket) || fcntl(socket, F_SETFL, O_NONBLOCK) != 0) {
        return problem_set(problem, "socket %d is neither a TCP nor a Unix socket", socket);
    }
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, true);
    for (unsigned i = 0; i < bind->count; i++) {
        if (address->kind == ADDRESS_TCP && bind->items[i].port == address->port) {
            struct address named = bind->items[i];
            memcpy(named.name, address->name, sizeof named.name);
            *address = named;
        }
    }
    listeners->sockets[listeners->count++] = socket;
    listeners->are_adopted = true;
    return true;
}

void listeners_refuse(const struct listeners *listeners)
{
    listeners_unlink(listeners);
    /* Closing would reset the connections that wait. Tied to an interface that does not exist, a socket keeps them,
     * and the kernel finds no listener for any other. */
    for (size_t i = 0; i < listeners->count && !listeners->are_adopted; i++) {
        set_option(listeners->sockets[i], SOL_SOCKET, SO_BINDTOIFINDEX, INT_MAX);
    }
}

bool listeners_have_waiting(const struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count && !listeners->are_adopted; i++) {
        if (poll(&(struct pollfd){.fd = listeners->sockets[i], .events = POLLIN}, 1, 0) > 0) {
            return true;
        }
    }
    return false;
}

void listeners_release(struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count && !listeners->are_adopted; i++) {
        shutdown(listeners->sockets[i], SHUT_RDWR);
    }
    listeners_close(listeners);
}

void listeners_close(struct listeners *listeners)
{
    while (listeners->count > 0) {
        close(listeners->sockets[--listeners->count]);
    }
}

void listeners_unlink(const struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count && !listeners->are_adopted; i++) {
        if (listeners->addresses[i].kind == ADDRESS_UNIX) {
            unlink(listeners->addresses[i].name);
        }
    }
}
