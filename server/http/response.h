/*
 * Writes one response into a buffer, and does no I/O. Call begin, header for each header, end_head, body for each
 * part, then end. Whatever the caller passes, the output is framed truthfully: a header that could break the framing
 * is left out, and a body that disagrees with its declared length turns `keep_alive` off.
 */
#ifndef SERVER_HTTP_RESPONSE_H
#define SERVER_HTTP_RESPONSE_H

#include "server/http/request.h"

#define HTTP_LENGTH_UNKNOWN UINT64_MAX

enum http_framing {
    HTTP_FRAMING_NONE,
    HTTP_FRAMING_LENGTH,
    HTTP_FRAMING_CHUNKED,
    HTTP_FRAMING_VERBATIM, /* The caller encodes the body, or the end of the connection ends it. */
};

struct http_response {
    struct buffer *output;
    const struct http_request *request;
    int status;
    enum http_framing framing;
    uint64_t remaining; /* Of the declared length. */
    uint64_t body_bytes;
    bool keep_alive; /* The caller may turn it off before the head ends. */
    bool has_length;
    bool has_coding;
    bool has_date;
    bool is_upgrade;
    bool overflowed;
};

void http_response_begin(struct http_response *response, struct buffer *output, const struct http_request *request,
                         int status);

/* Returns false, and writes nothing, if the name or the value is not valid. */
bool http_response_header(struct http_response *response, struct slice name, struct slice value);

/* False for the statuses that never have any. */
bool http_response_has_content(const struct http_response *response);
/* The same, but false for a HEAD too, which gets only the length. */
bool http_response_has_body(const struct http_response *response);

/* `length` is that of the body, or HTTP_LENGTH_UNKNOWN. A content-length header takes its place. */
void http_response_end_head(struct http_response *response, uint64_t length);

/* Ends a head after which the caller speaks for itself: no framing is added, and the connection is not reused. */
void http_response_end_head_verbatim(struct http_response *response);

void http_response_body(struct http_response *response, struct slice part);

/* Returns false if the body did not have the declared length. */
bool http_response_end(struct http_response *response);

/* Ends the head and writes a body that is all at hand. */
void http_response_complete(struct http_response *response, const char *content_type, struct slice body);

/* A whole plain-text response that closes the connection. `reason` may be NULL, to give no detail. */
void http_response_error(struct buffer *output, const struct http_request *request, int status, const char *reason);

#endif
