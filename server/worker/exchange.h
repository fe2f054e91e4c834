/*
 * One request and its response: what the files of the Rack adapter share. It lives on the request thread's stack,
 * which keeps its values alive. Ruby reaches it only through handles, which go dead when the request ends.
 * Everything here may raise.
 */
#ifndef SERVER_WORKER_EXCHANGE_H
#define SERVER_WORKER_EXCHANGE_H

#include "server/http/response.h"
#include "server/worker/rack.h"

enum handle_kind {
    HANDLE_HIJACK,
    HANDLE_EARLY_HINTS,
    HANDLE_WRITER,
    HANDLE_KINDS
};

struct handle {
    struct native native;
    struct exchange *exchange;
};

struct exchange {
    struct http_connection *connection;
    struct pool_thread *thread;
    struct http_response response;
    struct handle *handles[HANDLE_KINDS];
    /* These are 0 until they are known. */
    value environment;
    value spooled_input;
    value finished_callbacks;
    value status;
    value headers;
    value body;
    value hijacked_socket;
    size_t response_start; /* The unsent output that came before the response. */
    bool is_committed;     /* Part of the response may have been sent, so a 500 is no longer possible. */
    bool is_complete;
    bool is_lost; /* The client has gone, or has had a 503. */
};

static inline struct slice exchange_slice(value string)
{
    return (struct slice){string_bytes(string), (size_t)string_length(string)};
}

/* rack_environment.c */
value rack_build_environment(struct exchange *exchange);

/* rack_response.c */
void rack_write_response(struct exchange *exchange, value result);
void rack_write_early_hints(struct exchange *exchange, value headers);

/* rack_output.c. When the client has gone, these raise Errno::EPIPE, which stops whatever produces the body. */

/* Adds to the body, and waits for the client if too much is unsent. */
void rack_output_part(struct exchange *exchange, value string);
/* Sends what the socket takes now. */
void rack_output_flush(struct exchange *exchange);
/* Waits until no more than `allowed` bytes are unsent. */
void rack_output_drain(struct exchange *exchange, size_t allowed);
void rack_output_file(struct exchange *exchange, int file);
void rack_output_end(struct exchange *exchange);

/* rack_handles.c */
value rack_handle(struct exchange *exchange, enum handle_kind kind);
void rack_revoke_handles(struct exchange *exchange);
/* The connection's socket as an IO, which is the application's from then on. */
value rack_hijack(struct exchange *exchange);

#endif
