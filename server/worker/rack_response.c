/* Writes what the application returned: the status, the headers, and each kind of body. */
#include "server/log/log.h"
#include "server/worker/application.h"
#include "server/worker/exchange.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char RESERVED_PREFIX[] = "rack.";
static const char EVENT_STREAM[] = ": text/event-stream";

static value as_string(value object)
{
    return is_string(object) ? object : value_to_s(object);
}

/* Rack 2 joins the values of a repeated header with newlines. */
static void write_lines(struct http_response *response, value name, value content)
{
    struct slice lines = exchange_slice(as_string(content));
    do {
        if (!http_response_header(response, exchange_slice(name), slice_split(&lines, '\n'))) {
            log_sparingly("left out the response header \"%.*s\": its name or its value is not valid",
                          (int)string_length(name), string_bytes(name));
        }
    } while (lines.length > 0);
}

static void write_header(struct http_response *response, value name, value content)
{
    if (is_array(content)) {
        for (long i = 0; i < array_length(content); i++) {
            write_lines(response, name, array_at(content, i));
        }
    } else if (!is_nil(content)) {
        write_lines(response, name, content);
    }
}

/* Returns the callable of a partial hijack, or nil. */
static value write_headers(struct http_response *response, value headers)
{
    value hijacker = VALUE_NIL;
    value table = is_hash(headers) ? headers : CALL(application_module, "header_table", headers);
    value name;
    value content;
    for (long cursor = 0; hash_next(table, &cursor, &name, &content);) {
        name = as_string(name);
        struct slice spelling = exchange_slice(name);
        if (spelling.length < strlen(RESERVED_PREFIX) ||
            memcmp(spelling.bytes, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) != 0) {
            write_header(response, name, content);
        } else if (slice_equals(spelling, "rack.hijack")) {
            hijacker = content;
        } else if (slice_equals(spelling, "rack.protocol")) {
            write_header(response, string_from_text("upgrade"), content);
            response->is_upgrade = true;
        }
    }
    return hijacker;
}

struct hints {
    struct http_response response;
    value headers;
};

static value write_hints(void *data)
{
    struct hints *hints = data;
    return write_headers(&hints->response, hints->headers);
}

void rack_write_early_hints(struct exchange *exchange, value headers)
{
    struct http_connection *connection = exchange->connection;
    struct hints hints = {.headers = headers};
    value thrown;
    if (connection->parser.request.is_http_1_0 || exchange->status != 0 || exchange->hijacked_socket != 0 ||
        exchange->is_lost) {
        return;
    }
    http_response_begin(&hints.response, &connection->output, &connection->parser.request, 103);
    error_protect(write_hints, &hints, &thrown);
    http_response_end_head(&hints.response, 0);
    /* Hints are optional, so a client that has gone is noticed only with the response. */
    http_connection_flush(connection);
    exchange->response_start = buffer_length(&connection->output);
    if (thrown != 0) {
        error_rethrow(thrown);
    }
}

static int read_status(value status)
{
    value number = is_fixnum(status) ? status : CALL(status, "to_i");
    if (!is_fixnum(number) || fixnum_value(number) < 100 || fixnum_value(number) > 999) {
        error_raise(error_argument, "the response's status must be from 100 to 999, not %I", status);
    }
    return (int)fixnum_value(number);
}

static void write_parts(struct exchange *exchange, value parts)
{
    uint64_t length = 0;
    for (long i = 0; i < array_length(parts); i++) {
        value part = array_at(parts, i);
        if (is_string(part)) {
            length += (uint64_t)string_length(part);
        } else if (!is_nil(part)) {
            error_raise(error_type, "the response's body must hold only Strings, not %K", part);
        }
    }
    http_response_end_head(&exchange->response, length);
    rack_output_parts(exchange, parts, length);
}

struct file_body {
    struct exchange *exchange;
    int file;
};

static value send_file(void *data)
{
    const struct file_body *body = data;
    struct http_response *response = &body->exchange->response;
    struct stat status;
    /* Middleware may have changed the body and kept its to_path, which a length that differs gives away. */
    if (fstat(body->file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 || response->has_coding ||
        (response->has_length && response->remaining != (uint64_t)status.st_size)) {
        return VALUE_FALSE;
    }
    http_response_end_head(response, (uint64_t)status.st_size);
    if (http_response_has_body(response)) {
        rack_output_file(body->exchange, body->file);
    }
    return VALUE_TRUE;
}

static value close_file(void *data)
{
    close(((const struct file_body *)data)->file);
    return VALUE_NIL;
}

static bool write_file(struct exchange *exchange)
{
    if (!responds_to(exchange->body, SYM("to_path"), false)) {
        return false;
    }
    value path = CALL(application_module, "path_of", exchange->body);
    if (!is_string(path)) {
        return false;
    }
    struct file_body body = {exchange, open(string_to_text(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    return body.file >= 0 && is_truthy(error_ensure(send_file, close_file, &body));
}

/* A body that produces as it goes is the application running, so by default it counts like any request. */
static void begin_streaming(struct exchange *exchange)
{
    if (exchange->connection->port->settings->concurrent_streams) {
        pool_begin_stream(exchange->thread);
    }
}

/* Its client waits for the head, and the first event may be long in coming. */
static bool is_event_stream(const struct exchange *exchange)
{
    struct slice head = buffer_contents(&exchange->connection->output);
    return memmem(head.bytes, head.length, EVENT_STREAM, strlen(EVENT_STREAM)) != NULL;
}

static void write_stream(struct exchange *exchange, value method)
{
    http_response_end_head(&exchange->response, HTTP_LENGTH_UNKNOWN);
    if (!http_response_has_body(&exchange->response)) {
        return;
    }
    /* Otherwise the head waits for the first part, so that a body that fails before it can still be a 500. */
    if (method == SYM("stream_by_call") || is_event_stream(exchange)) {
        rack_output_flush(exchange);
    }
    begin_streaming(exchange);
    call_method(application_module, method,
                ARGUMENTS(exchange->body, rack_handle(exchange, HANDLE_WRITER), exchange->environment));
}

static void hand_over(struct exchange *exchange, value hijacker)
{
    http_response_end_head_verbatim(&exchange->response);
    value socket = rack_hijack(exchange);
    begin_streaming(exchange);
    CALL(application_module, "run_hijacker", hijacker, socket);
}

/* Rack 3's to_ary closes the body even if it then returns no Array, so it is called only to learn the length. */
static bool write_list(struct exchange *exchange)
{
    if (!responds_to(exchange->body, SYM("to_ary"), false)) {
        return false;
    }
    if (exchange->response.has_length || exchange->response.has_coding) {
        exchange->may_buffer = exchange->response.has_length;
        return false;
    }
    exchange->may_be_closing = true;
    value parts = CALL(exchange->body, "to_ary");
    exchange->may_be_closing = false;
    if (is_array(parts)) {
        write_parts(exchange, parts);
    }
    return is_array(parts);
}

static void write_body(struct exchange *exchange)
{
    value body = exchange->body;
    if (shape_of(body) == SHAPE_ARRAY) {
        write_parts(exchange, body);
    } else if (!http_response_has_content(&exchange->response)) {
        http_response_end_head(&exchange->response, HTTP_LENGTH_UNKNOWN);
    } else if (!responds_to(body, SYM("each"), false)) {
        if (http_response_has_body(&exchange->response) && !responds_to(body, SYM("call"), false)) {
            error_raise(error_type, "the response's body must respond to each or call, and %K does not", body);
        }
        write_stream(exchange, SYM("stream_by_call"));
    } else if (!write_list(exchange) && !write_file(exchange)) {
        write_stream(exchange, SYM("stream_by_each"));
    }
}

void rack_write_response(struct exchange *exchange, value result)
{
    struct http_connection *connection = exchange->connection;
    exchange->is_lost |= !pool_claim_response(exchange->thread);
    value triple = is_array(result) ? result : try_convert_to_array(result);
    bool is_triple = !is_nil(triple) && array_length(triple) >= 3;
    exchange->body = is_triple ? array_at(triple, 2) : 0;
    if (exchange->is_lost || exchange->hijacked_socket != 0) {
        return;
    }
    if (!is_triple) {
        error_raise(error_type, "the application must return [status, headers, body], not %K%s", result,
                    is_nil(triple) ? "" : " of fewer elements");
    }
    int status = read_status(array_at(triple, 0));
    exchange->status = fixnum(status);
    exchange->headers = array_at(triple, 1);
    http_response_begin(&exchange->response, &connection->output, &connection->parser.request, status);
    value hijacker = write_headers(&exchange->response, exchange->headers);
    /* After an interim status the client would wait for a final one. */
    exchange->response.keep_alive &= !connection->port->draining && status >= 200;
    if (is_nil(hijacker) && status == 101 && !responds_to(exchange->body, SYM("each"), false)) {
        hijacker = exchange->body;
    }
    if (!is_nil(hijacker)) {
        hand_over(exchange, hijacker);
    } else {
        write_body(exchange);
        rack_output_end(exchange);
        rack_output_settle(exchange);
    }
}
