/*
 * A set of listening sockets and their connections, on one libevent loop. One thread at a time runs the loop, and
 * everything here is called from it, except http_port_return and http_port_wake.
 */
#ifndef SERVER_HTTP_PORT_H
#define SERVER_HTTP_PORT_H

#include "server/http/connection.h"

enum {
    /* One read takes any ordinary request, and an upload moves quickly without holding up the loop. */
    HTTP_PORT_READ_SIZE = 64 * 1024,
};

struct http_port {
    /* The owner fills these in before http_port_start. */
    struct event_base *base;
    const struct settings *settings;
    const struct address *addresses; /* Of the sockets, in their order. */
    struct http_spool spool;
    void (*on_request)(struct http_connection *connection);
    void (*on_count)(size_t connections); /* Optional. */
    bool (*should_defer)(void);           /* Optional: whether another process should get the next connection. */

    struct event *listeners[ADDRESS_LIST_SIZE];
    size_t listener_count;
    struct event *pause_timer;
    struct event *sweep_timer;
    struct event *wake_event;
    int wake_descriptor;
    LIST_HEAD(, http_connection) connections;
    size_t connection_count;
    _Atomic(struct http_connection *) returned;
    atomic_bool unattended; /* Between two calls of http_port_turn, when the loop needs no waking. */
    atomic_bool draining;
    char scratch[HTTP_PORT_READ_SIZE];
};

/* The sockets stay the caller's. */
void http_port_start(struct http_port *port, const int *sockets, size_t count);

/* Runs the loop once, waiting for an event if there is none. For an owner that leaves the loop to handle requests. */
void http_port_turn(struct http_port *port);
/* The same, without waiting. */
void http_port_glance(struct http_port *port);

/* Stops accepting. Idle connections close soon, and handlers are to close the others. */
void http_port_drain(struct http_port *port);

/* Ends the current turn, or the next. */
void http_port_wake(struct http_port *port);

/* For connection.c. */
void http_port_add(struct http_port *port, struct http_connection *connection);
void http_port_remove(struct http_port *port, struct http_connection *connection);
void http_port_return(struct http_port *port, struct http_connection *connection);

#endif
