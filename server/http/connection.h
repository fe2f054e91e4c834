/*
 * One client's connection, on either port.
 *
 * It belongs to the loop until a request is whole. The port's handler then owns it, on any thread, until it calls
 * http_connection_finish; meanwhile the loop touches only `owner`, `event` and `link`, and the socket once
 * `is_hijacked` is set. Only the loop frees it.
 */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include "server/http/body.h"
#include "server/http/parser.h"

#include <netinet/in.h>
#include <sys/queue.h>

struct http_port;
struct tls_session;

enum http_owner {
    HTTP_OWNER_LOOP,
    HTTP_OWNER_HANDLER,
    HTTP_OWNER_HANDLER_MUTED, /* More input arrived, so the loop has stopped watching until it gets it back. */
};

enum http_phase {
    HTTP_PHASE_NEW,
    HTTP_PHASE_IDLE,
    HTTP_PHASE_HEAD,
    HTTP_PHASE_BODY,
    HTTP_PHASE_WRITING,
    HTTP_PHASE_LINGERING,
};

/* What happens once the output is sent. */
enum http_ending {
    HTTP_ENDING_KEEP_ALIVE,
    HTTP_ENDING_CLOSE,
    HTTP_ENDING_RESET, /* For a cut response that has no framing to show it. */
    HTTP_ENDING_DROP,  /* At once, and silently: the client has gone, or the socket was hijacked. */
};

struct http_connection {
    struct http_port *port;
    int socket;
    struct tls_session *tls; /* NULL on a plain connection. */
    _Atomic enum http_owner owner;
    enum http_phase phase;
    enum http_ending ending;
    uint64_t since; /* When the phase began or last moved. For a handler, when the request became whole. */
    struct event *event;
    short watching;
    bool has_queued;         /* For the handler: the request found no thread free. */
    atomic_bool is_hijacked; /* The handler has given a copy of the socket away, and needs this one no more. */
    struct http_parser parser;
    struct http_body body;
    struct buffer input; /* What arrived behind the current request. */
    struct buffer output;
    char peer[INET6_ADDRSTRLEN];
    LIST_ENTRY(http_connection) link;
    struct http_connection *next; /* In the handler's queue, or on the way back to the loop. */
};

/* For the handler. */

/* Sends what the socket takes without waiting. Returns false if the client has gone. */
bool http_connection_flush(struct http_connection *connection);

/* Whether the client has closed the connection, or its sending half. */
bool http_connection_has_hung_up(const struct http_connection *connection);

/* The nanoseconds since the kernel last received data. Always 0 on a Unix socket. */
uint64_t http_connection_silence(const struct http_connection *connection);

/* From another thread than the handler's: sends what the socket takes of a last answer, and ends the output. */
void http_connection_interrupt(const struct http_connection *connection, struct buffer *answer);

/* Gives the connection back. The loop sends whatever output is left. */
void http_connection_finish(struct http_connection *connection, enum http_ending ending, uint64_t now);

/* For the port, on the loop. */

void http_connection_open(struct http_port *port, int socket, const struct sockaddr *peer, bool is_tls);
void http_connection_resume(struct http_connection *connection);
void http_connection_check_deadline(struct http_connection *connection, uint64_t now);

#endif
