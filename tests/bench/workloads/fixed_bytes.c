/* The least that a server on libevent can do: it answers each read with the bytes of hello.ru's response, unparsed.
 * usage: fixed_bytes PORT    (on 127.0.0.1) */
#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char RESPONSE[] = "HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: 13\r\n"
                               "date: Thu, 01 Jan 1970 00:00:00 GMT\r\n\r\nHello, world!";

static void on_readable(evutil_socket_t socket, short what, void *event)
{
    char request[4096];
    ssize_t length = recv(socket, request, sizeof request, 0);
    if (length > 0) {
        send(socket, RESPONSE, sizeof RESPONSE - 1, MSG_NOSIGNAL);
    } else if (length == 0 || errno != EAGAIN) {
        event_free(event);
        close(socket);
    }
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t socket, struct sockaddr *peer, int length,
                          void *base)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    event_add(event_new(base, socket, EV_READ | EV_PERSIST, on_readable, event_self_cbarg()), NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: fixed_bytes PORT\n");
        return EXIT_FAILURE;
    }
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct event_base *base = event_base_new();
    if (!evconnlistener_new_bind(base, on_connection, base, LEV_OPT_REUSEABLE, SOMAXCONN, (struct sockaddr *)&address,
                                 sizeof address)) {
        perror("cannot listen");
        return EXIT_FAILURE;
    }
    return event_base_dispatch(base);
}
