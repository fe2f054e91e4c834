/* What the lines of a request's head mean. Anything that two parsers could read differently is refused. */
#include "server/http/request.h"

#include "server/http/syntax.h"

static const struct http_refusal BAD_START = {400, "the request line is malformed"};
static const struct http_refusal BAD_TARGET = {400, "the request target is malformed"};
static const struct http_refusal BAD_VERSION = {505, "only HTTP/1.0 and HTTP/1.1 are supported"};
static const struct http_refusal BAD_NAME = {400, "a header's name is malformed, or its line is folded"};
static const struct http_refusal BAD_VALUE = {400, "a header's value holds a control character"};
static const struct http_refusal BAD_HOST = {400, "Host is missing, repeated or malformed"};
static const struct http_refusal BAD_LENGTH = {400, "Content-Length is malformed, or given twice and differs"};
static const struct http_refusal BAD_CODING = {400, "Transfer-Encoding must be chunked, once, on HTTP/1.1"};
static const struct http_refusal UNKNOWN_CODING = {501, "chunked is the only supported Transfer-Encoding"};
static const struct http_refusal TWO_FRAMINGS = {400, "both Content-Length and Transfer-Encoding are given"};
static const struct http_refusal BAD_EXPECTATION = {417, "100-continue is the only supported expectation"};

static struct http_span span(const struct http_request *request, struct slice slice)
{
    return (struct http_span){(uint32_t)(slice.bytes - request->text.bytes), (uint32_t)slice.length};
}

static bool read_authority(struct http_request *request, struct slice authority)
{
    struct slice host;
    struct slice port;
    if (!http_split_authority(authority, &host, &port)) {
        return false;
    }
    if (request->authority.length == 0) {
        request->authority = span(request, authority);
        request->host = span(request, host);
        request->port = span(request, port);
    }
    return true;
}

/* Removes http://host from the front of an absolute target. */
static bool read_origin(struct http_request *request, struct slice *path)
{
    struct slice scheme = slice_split(path, ':');
    if (!slice_equals_folded(scheme, "http") && !slice_equals_folded(scheme, "https")) {
        return false;
    }
    if (path->length < 2 || !slice_equals(slice_take(path, 2), "//")) {
        return false;
    }
    return read_authority(request, slice_take(path, slice_find(*path, '/'))) && request->host.length > 0;
}

static bool read_target(struct http_request *request, struct slice method, struct slice target)
{
    request->target = span(request, target);
    request->path = request->target;
    if (slice_equals(method, "CONNECT")) {
        return read_authority(request, target) && request->port.length > 0;
    }
    if (slice_equals(target, "*")) {
        return slice_equals(method, "OPTIONS");
    }
    struct slice query = slice_split(&target, '#');
    struct slice path = slice_split(&query, '?');
    if (path.length == 0 || (path.bytes[0] != '/' && !read_origin(request, &path))) {
        return false;
    }
    request->path = span(request, path);
    request->query = span(request, query);
    return true;
}

const struct http_refusal *http_request_read_start(struct http_request *request, struct slice line)
{
    struct slice method = slice_take(&line, http_span_of(line, HTTP_TOKEN));
    if (method.length == 0 || !slice_skip(&line, ' ')) {
        return &BAD_START;
    }
    struct slice target = slice_take(&line, http_span_of(line, HTTP_TARGET));
    if (line.length != strlen(" HTTP/1.1") || !slice_equals(slice_take(&line, strlen(" HTTP/")), " HTTP/") ||
        http_span_of(line, HTTP_DIGIT) != 1 || line.bytes[1] != '.' || line.bytes[2] < '0' || line.bytes[2] > '9') {
        return &BAD_START;
    }
    if (line.bytes[0] != '1') {
        return &BAD_VERSION;
    }
    request->is_http_1_0 = line.bytes[2] == '0';
    request->method = span(request, method);
    request->is_head = slice_equals(method, "HEAD");
    return read_target(request, method, target) ? NULL : &BAD_TARGET;
}

static const struct http_refusal *read_host(struct http_request *request, struct slice value)
{
    bool repeated = request->has_host;
    request->has_host = true;
    return repeated || !read_authority(request, value) ? &BAD_HOST : NULL;
}

static const struct http_refusal *read_length(struct http_request *request, struct slice value)
{
    uint64_t length;
    if (!http_parse_number(value, 10, &length) || (request->has_content_length && length != request->content_length)) {
        return &BAD_LENGTH;
    }
    request->has_content_length = true;
    request->content_length = length;
    return NULL;
}

static const struct http_refusal *read_coding(struct http_request *request, struct slice value)
{
    if (request->is_chunked || request->is_http_1_0) {
        return &BAD_CODING;
    }
    bool layered = false;
    struct slice coding = slice_trim(slice_split(&value, ','));
    while (value.length > 0 && !slice_equals_folded(coding, "chunked")) {
        coding = slice_trim(slice_split(&value, ','));
        layered = true;
    }
    if (value.length > 0 || !slice_equals_folded(coding, "chunked")) {
        return &BAD_CODING;
    }
    request->is_chunked = true;
    return layered ? &UNKNOWN_CODING : NULL;
}

static const struct http_refusal *interpret(struct http_request *request, struct slice name, struct slice value)
{
    if (slice_equals_folded(name, "host")) {
        return read_host(request, value);
    }
    if (slice_equals_folded(name, "content-length")) {
        return read_length(request, value);
    }
    if (slice_equals_folded(name, "transfer-encoding")) {
        return read_coding(request, value);
    }
    if (slice_equals_folded(name, "connection")) {
        request->asks_close |= http_list_has(value, "close");
        request->asks_keep_alive |= http_list_has(value, "keep-alive");
    } else if (slice_equals_folded(name, "expect") && !request->is_http_1_0) {
        request->expects_continue = true;
        return slice_equals_folded(value, "100-continue") ? NULL : &BAD_EXPECTATION;
    }
    return NULL;
}

static const struct http_refusal *split_field(struct slice line, struct slice *name, struct slice *value)
{
    *name = slice_take(&line, http_span_of(line, HTTP_TOKEN));
    if (name->length == 0 || !slice_skip(&line, ':')) {
        return &BAD_NAME;
    }
    *value = slice_trim(line);
    return http_is_all(*value, HTTP_VALUE) ? NULL : &BAD_VALUE;
}

const struct http_refusal *http_request_read_header(struct http_request *request, struct slice line)
{
    struct slice name;
    struct slice value;
    const struct http_refusal *refusal = split_field(line, &name, &value);
    if (refusal != NULL) {
        return refusal;
    }
    struct http_header header = {span(request, name), span(request, value)};
    buffer_append(&request->headers, (struct slice){(const char *)&header, sizeof header});
    return interpret(request, name, value);
}

const struct http_refusal *http_request_check_trailer(struct slice line)
{
    struct slice name;
    struct slice value;
    return split_field(line, &name, &value);
}

const struct http_refusal *http_request_check_head(const struct http_request *request)
{
    if (!request->has_host && !request->is_http_1_0) {
        return &BAD_HOST;
    }
    return request->is_chunked && request->has_content_length ? &TWO_FRAMINGS : NULL;
}

struct slice http_request_header(const struct http_request *request, const char *name)
{
    const struct http_header *headers = http_request_headers(request);
    for (size_t i = 0; i < http_request_header_count(request); i++) {
        if (slice_equals_folded(http_request_text(request, headers[i].name), name)) {
            return http_request_text(request, headers[i].value);
        }
    }
    return slice_of("");
}
