/*
 * One request and its response: what the files of the Rack adapter share. It lives on the request thread's stack,
 * which keeps its values alive. Ruby reaches it only through handles, which go dead when the request ends.
 * Everything here may raise.
 */
#ifndef SERVER_WORKER_EXCHANGE_H
#define SERVER_WORKER_EXCHANGE_H

#include "server/http/response.h"
#include "server/worker/application.h"
#include "server/worker/rack.h"

enum handle_kind {
    HANDLE_HIJACK,
    HANDLE_EARLY_HINTS,
    HANDLE_WRITER,
    HANDLE_KINDS
};

struct exchange {
    struct http_connection *connection;
    struct pool_thread *thread;
    struct http_response response;
    value handles[HANDLE_KINDS]; /* 0 until they are needed. */
    struct rack_outcome outcome;
    LIST_ENTRY(exchange) link; /* Among those that may be interrupted. */
    /* These are 0 until they are known. */
    value ruby_thread;
    value environment;
    value spooled_input;
    value status;
    value headers;
    value body;
    value hijacked_socket;
    uint64_t clean_up_due; /* When the clean-up stops waiting for a slow client. */
    size_t response_start; /* The unsent output that came before the response. */
    bool is_committed;     /* Part of the response may have been sent, so a 500 is no longer possible. */
    bool is_complete;
    bool is_lost;        /* The client has gone, or has had a 503. */
    bool is_at_hand;     /* Sending the rest needs none of the application's code. */
    bool may_buffer;     /* The body's producer is not expected to pause, so a part need not be sent before the next. */
    bool may_be_closing; /* It is in the body's to_ary. */
    bool is_cleaned_up;
    bool was_interrupted;
};

/* rack.c */

/* Whether the body may need closing, or there are callbacks to run. */
bool rack_needs_clean_up(const struct exchange *exchange);
/* Cleans up before the response has ended, and stops counting it against `threads`. None of the application's code may
 * run in the request afterwards. */
void rack_step_aside(struct exchange *exchange);

/* rack_interrupt.c */
void rack_define_errors(void);
void rack_allow_interrupt(struct exchange *exchange);
void rack_forbid_interrupt(struct exchange *exchange);

/* rack_environment.c */
value rack_build_environment(struct exchange *exchange);
/* Whether rack.after_reply or rack.response_finished holds anything. */
bool rack_has_callbacks(value environment);

/* rack_response.c */
void rack_write_response(struct exchange *exchange, value result);
void rack_write_early_hints(struct exchange *exchange, value headers);

/* rack_output.c. When the client has gone, these raise Errno::EPIPE, which stops whatever produces the body. */

/* Adds a whole body of `length` bytes: an Array of Strings and nils. It waits if too much is unsent. */
void rack_output_parts(struct exchange *exchange, value parts, uint64_t length);
/* Adds a part of a body that streams, and sends it. */
void rack_output_stream(struct exchange *exchange, value string);
/* Sends what the socket takes now. */
void rack_output_flush(struct exchange *exchange);
/* Waits until no more than `allowed` bytes are unsent. */
void rack_output_drain(struct exchange *exchange, size_t allowed);
void rack_output_file(struct exchange *exchange, int file);
void rack_output_end(struct exchange *exchange);
/* Gives the client a moment to take what is unsent, which would otherwise wait for the clean-up. */
void rack_output_settle(struct exchange *exchange);

/* rack_handles.c */
value rack_handle(struct exchange *exchange, enum handle_kind kind);
void rack_revoke_handles(struct exchange *exchange);
/* The connection's socket as an IO, which is the application's from then on. */
value rack_hijack(struct exchange *exchange);

#endif
