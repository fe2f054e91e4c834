/* Cuts a stream into lines and body bytes, within the limits. request.c gives the lines their meaning. */
#include "server/http/parser.h"

#include "server/http/syntax.h"

#include <sys/param.h>

enum {
    /* What a request line holds besides its target: any registered method, the version and the separators. */
    START_LINE_ALLOWANCE = 64,
    /* Signed uploads put about a hundred bytes of extensions on a chunk. */
    LONGEST_CHUNK_LINE = 4096,
    CRLF_LENGTH = 2,
};

static const struct http_refusal NOT_HTTP = {400, "this is not an HTTP request; TLS is not spoken on this port"};
static const struct http_refusal BARE_NEWLINE = {400, "a line ends without CRLF"};
static const struct http_refusal BAD_CHUNK = {400, "a chunk is malformed"};
static const struct http_refusal LARGE_BODY = {413, "the body is larger than limit.body"};
static const struct http_refusal LONG_TARGET = {414, "the target is longer than limit.target"};
static const struct http_refusal LARGE_HEAD = {431, "the head is larger than limit.head"};
static const struct http_refusal MANY_HEADERS = {431, "there are more headers than limit.headers"};
static const struct http_refusal NO_MEMORY = {503, "the server is out of memory"};

void http_parser_init(struct http_parser *parser, const struct settings_limits *limits)
{
    *parser = (struct http_parser){.limits = limits};
}

void http_parser_reset(struct http_parser *parser)
{
    buffer_clear(&parser->request.text);
    buffer_clear(&parser->request.headers);
    *parser = (struct http_parser){
        .limits = parser->limits,
        .request = {.text = parser->request.text, .headers = parser->request.headers},
    };
}

void http_parser_free(struct http_parser *parser)
{
    buffer_free(&parser->request.text);
    buffer_free(&parser->request.headers);
}

/* The length to which the text may grow with the current line, and the refusal for going past it. */
static size_t text_limit(const struct http_parser *parser, const struct http_refusal **refusal)
{
    *refusal = &BAD_CHUNK;
    if (parser->state == HTTP_PARSER_CHUNK_SIZE) {
        return parser->line_start + LONGEST_CHUNK_LINE;
    }
    if (parser->state == HTTP_PARSER_CHUNK_END) {
        return parser->line_start + CRLF_LENGTH;
    }
    size_t start_limit = parser->line_start + parser->limits->target + START_LINE_ALLOWANCE;
    if (parser->state == HTTP_PARSER_START && start_limit < parser->limits->head) {
        *refusal = &LONG_TARGET;
        return start_limit;
    }
    *refusal = &LARGE_HEAD;
    /* The blank line that ends the trailers must fit, even after a head of exactly the limit. */
    return parser->limits->head + (parser->state == HTTP_PARSER_TRAILER ? CRLF_LENGTH : 0);
}

/* Moves input into the text, up to the end of a line. Returns whether that completed one. */
static bool take_line(struct http_parser *parser, struct slice *input, struct slice *line)
{
    struct buffer *text = &parser->request.text;
    /* Another protocol may never send a newline, and should not have to wait for a timeout. */
    if (text->end == 0 && input->bytes[0] != '\r' && !http_is_all((struct slice){input->bytes, 1}, HTTP_TOKEN)) {
        parser->refusal = &NOT_HTTP;
        return false;
    }
    size_t newline = slice_find(*input, '\n');
    bool complete = newline < input->length;
    struct slice part = slice_take(input, complete ? newline + 1 : newline);
    const struct http_refusal *excess;
    if (text->end + part.length > text_limit(parser, &excess)) {
        parser->refusal = excess;
        return false;
    }
    buffer_append(text, part);
    if (text->failed || parser->request.headers.failed) {
        parser->refusal = &NO_MEMORY;
        return false;
    }
    if (!complete) {
        return false;
    }
    size_t length = text->end - parser->line_start;
    if (length < CRLF_LENGTH || text->bytes[text->end - CRLF_LENGTH] != '\r') {
        parser->refusal = &BARE_NEWLINE;
        return false;
    }
    *line = (struct slice){text->bytes + parser->line_start, length - CRLF_LENGTH};
    return true;
}

static const struct http_refusal *read_start(struct http_parser *parser, struct slice line)
{
    /* Old clients send a spare CRLF after a body. */
    if (line.length == 0) {
        return NULL;
    }
    parser->state = HTTP_PARSER_HEADER;
    const struct http_refusal *refusal = http_request_read_start(&parser->request, line);
    return refusal == NULL && parser->request.target.length > parser->limits->target ? &LONG_TARGET : refusal;
}

static const struct http_refusal *end_head(struct http_parser *parser)
{
    const struct http_request *request = &parser->request;
    parser->remaining = request->content_length;
    if (request->is_chunked) {
        parser->state = HTTP_PARSER_CHUNK_SIZE;
    } else {
        parser->state = parser->remaining > 0 ? HTTP_PARSER_DATA : HTTP_PARSER_END;
    }
    const struct http_refusal *refusal = http_request_check_head(request);
    return refusal == NULL && request->content_length > parser->limits->body ? &LARGE_BODY : refusal;
}

static const struct http_refusal *read_header(struct http_parser *parser, struct slice line)
{
    if (line.length == 0) {
        return end_head(parser);
    }
    if (http_request_header_count(&parser->request) == parser->limits->headers) {
        return &MANY_HEADERS;
    }
    return http_request_read_header(&parser->request, line);
}

static const struct http_refusal *read_chunk_size(struct http_parser *parser, struct slice line)
{
    if (!http_parse_number(slice_take(&line, http_span_of(line, HTTP_HEX)), 16, &parser->remaining)) {
        return &BAD_CHUNK;
    }
    struct slice extensions = slice_trim(line);
    if (line.length > 0 && (!slice_skip(&extensions, ';') || !http_is_all(extensions, HTTP_VALUE))) {
        return &BAD_CHUNK;
    }
    if (parser->remaining > parser->limits->body - parser->announced) {
        return &LARGE_BODY;
    }
    parser->announced += parser->remaining;
    parser->state = parser->remaining > 0 ? HTTP_PARSER_DATA : HTTP_PARSER_TRAILER;
    return NULL;
}

static const struct http_refusal *read_line(struct http_parser *parser, struct slice line)
{
    struct buffer *text = &parser->request.text;
    /* Framing lines are dropped once read. The others stay, and so count against limit.head. */
    if (parser->state == HTTP_PARSER_CHUNK_SIZE || parser->state == HTTP_PARSER_CHUNK_END) {
        text->end = parser->line_start;
    }
    parser->line_start = text->end;
    switch (parser->state) {
    case HTTP_PARSER_START:
        return read_start(parser, line);
    case HTTP_PARSER_HEADER:
        return read_header(parser, line);
    case HTTP_PARSER_CHUNK_SIZE:
        return read_chunk_size(parser, line);
    case HTTP_PARSER_CHUNK_END:
        parser->state = HTTP_PARSER_CHUNK_SIZE;
        return NULL;
    default:
        parser->state = line.length == 0 ? HTTP_PARSER_END : HTTP_PARSER_TRAILER;
        return line.length == 0 ? NULL : http_request_check_trailer(line);
    }
}

static enum http_event take_data(struct http_parser *parser, struct slice *input)
{
    parser->piece = slice_take(input, MIN(input->length, parser->remaining));
    parser->remaining -= parser->piece.length;
    if (parser->remaining == 0) {
        parser->state = parser->request.is_chunked ? HTTP_PARSER_CHUNK_END : HTTP_PARSER_END;
    }
    return HTTP_EVENT_BODY;
}

enum http_event http_parser_next(struct http_parser *parser, struct slice *input)
{
    while (parser->refusal == NULL) {
        struct slice line;
        if (parser->state == HTTP_PARSER_END) {
            return HTTP_EVENT_END;
        }
        if (input->length == 0) {
            return HTTP_EVENT_MORE;
        }
        if (parser->state == HTTP_PARSER_DATA) {
            return take_data(parser, input);
        }
        if (take_line(parser, input, &line)) {
            bool ends_head = parser->state == HTTP_PARSER_HEADER && line.length == 0;
            parser->refusal = read_line(parser, line);
            if (ends_head && parser->refusal == NULL) {
                return HTTP_EVENT_HEAD;
            }
        }
    }
    return HTTP_EVENT_REFUSED;
}
