/*
 * The head of a request, as parsed. Its parts are spans of `text`, which holds the bytes as they arrived and may move
 * while it grows. Once the parser has reported the head, every part is valid by RFC 9112 and nothing changes.
 */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "server/base/buffer.h"

struct http_span {
    uint32_t offset;
    uint32_t length;
};

struct http_header {
    struct http_span name;
    struct http_span value; /* Without the blanks around it. */
};

struct http_request {
    struct buffer text;
    struct buffer headers; /* An array of struct http_header, in order of arrival. */
    struct http_span method;
    struct http_span target;
    struct http_span path; /* Empty for a target such as http://host. */
    struct http_span query;
    struct http_span authority; /* From an absolute target, or else from Host. */
    struct http_span host;
    struct http_span port;
    uint64_t content_length;
    bool is_http_1_0;
    bool is_head;
    bool has_host;
    bool has_content_length;
    bool is_chunked;
    bool expects_continue;
    bool asks_close;
    bool asks_keep_alive;
};

/* Why a request cannot be served. The reason is a constant, and names the setting if there is one. */
struct http_refusal {
    int status;
    const char *reason;
};

static inline struct slice http_request_text(const struct http_request *request, struct http_span span)
{
    return (struct slice){request->text.bytes + span.offset, span.length};
}

static inline size_t http_request_header_count(const struct http_request *request)
{
    return request->headers.end / sizeof(struct http_header);
}

static inline const struct http_header *http_request_headers(const struct http_request *request)
{
    return (const struct http_header *)(const void *)request->headers.bytes;
}

static inline bool http_request_keeps_alive(const struct http_request *request)
{
    return !request->asks_close && (!request->is_http_1_0 || request->asks_keep_alive);
}

/* The value of the first header of that name, or an empty slice. */
struct slice http_request_header(const struct http_request *request, const char *name);

/* The parser's steps. A line lies within `text`, without its CRLF. Each returns NULL for a line that is right. */
const struct http_refusal *http_request_read_start(struct http_request *request, struct slice line);
const struct http_refusal *http_request_read_header(struct http_request *request, struct slice line);
const struct http_refusal *http_request_check_trailer(struct slice line);
const struct http_refusal *http_request_check_head(const struct http_request *request);

#endif
