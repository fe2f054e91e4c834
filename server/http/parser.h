/*
 * The incremental HTTP/1.1 request parser, for both ports. It does no I/O.
 *
 * How the input is split never changes the outcome. Time is linear in the input, and memory is bounded by the
 * limits. It never reads past the end of a request, so what it leaves in the input belongs to the next one.
 */
#ifndef SERVER_HTTP_PARSER_H
#define SERVER_HTTP_PARSER_H

#include "server/http/request.h"
#include "settings/settings.h"

enum http_event {
    HTTP_EVENT_MORE,    /* The input is used up. */
    HTTP_EVENT_HEAD,    /* `request` is complete. */
    HTTP_EVENT_BODY,    /* `piece` is the next part of the decoded body, within the input. */
    HTTP_EVENT_END,     /* The request is over. Reset the parser before the next one. */
    HTTP_EVENT_REFUSED, /* `refusal` says why. The connection cannot go on. */
};

enum http_parser_state {
    HTTP_PARSER_START,
    HTTP_PARSER_HEADER,
    HTTP_PARSER_DATA,
    HTTP_PARSER_CHUNK_SIZE,
    HTTP_PARSER_CHUNK_END,
    HTTP_PARSER_TRAILER,
    HTTP_PARSER_END,
};

struct http_parser {
    const struct settings_limits *limits;
    struct http_request request;
    struct slice piece;
    const struct http_refusal *refusal;
    enum http_parser_state state;
    size_t line_start;  /* Where the unfinished line begins in the request's text. */
    uint64_t remaining; /* Of the body, or of its current chunk. */
    uint64_t announced; /* The sum of the chunks' sizes. */
};

void http_parser_init(struct http_parser *parser, const struct settings_limits *limits);
void http_parser_reset(struct http_parser *parser);
void http_parser_free(struct http_parser *parser);

/* Consumes input up to the next event. */
enum http_event http_parser_next(struct http_parser *parser, struct slice *input);

#endif
