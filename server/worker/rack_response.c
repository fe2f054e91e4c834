/* Writes what the application returned: the status, the headers, and each kind of body. */
#include "server/log/log.h"
#include "server/worker/application.h"
#include "server/worker/exchange.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char RESERVED_PREFIX[] = "rack.";
static const char EVENT_STREAM[] = ": text/event-stream";

/* Rack 2 joins the values of a repeated header with newlines. */
static void write_lines(struct http_response *response, struct slice name, struct slice lines)
{
    do {
        if (!http_response_header(response, name, slice_split(&lines, '\n'))) {
            log_sparingly("left out the response header \"%.*s\": its name or its value is not valid", (int)name.length,
                          name.bytes);
        }
    } while (lines.length > 0);
}

/* The name is read last, because to_s may change it. */
static void write_converted(struct http_response *response, value name, value content)
{
    struct slice lines = application_slice(vm_to_s(content));
    write_lines(response, application_slice(name), lines);
}

static void write_header(struct http_response *response, value name, value content)
{
    if (vm_array_length(content) >= 0) {
        for (long i = 0; i < vm_array_length(content); i++) {
            write_converted(response, name, vm_array_at(content, i));
        }
    } else if (!vm_is_nil(content)) {
        write_converted(response, name, content);
    }
}

struct head {
    struct http_response *response;
    bool has_hijacker;
    value hijacker; /* The callable of a partial hijack. */
};

static void write_pair(const struct vm_pair *pair, void *data)
{
    struct head *head = data;
    struct slice name = application_bytes(pair->key_bytes);
    bool is_reserved =
        name.length >= strlen(RESERVED_PREFIX) && memcmp(name.bytes, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) == 0;
    if (!is_reserved && pair->content_bytes.bytes != NULL) {
        write_lines(head->response, name, application_bytes(pair->content_bytes));
    } else if (!is_reserved) {
        write_header(head->response, pair->key, pair->content);
    } else if (slice_equals(name, "rack.hijack")) {
        head->has_hijacker = !vm_is_nil(pair->content);
        head->hijacker = pair->content;
    } else if (slice_equals(name, "rack.protocol")) {
        write_header(head->response, vm_text("upgrade"), pair->content);
        head->response->is_upgrade = true;
    }
}

static struct head write_headers(struct http_response *response, value headers)
{
    struct head head = {.response = response};
    vm_hash_each(vm_is_hash(headers) ? headers : APPLICATION_CALL("header_table", headers), write_pair, &head);
    return head;
}

struct hints {
    struct http_response response;
    value headers;
};

static void write_hints(void *data)
{
    struct hints *hints = data;
    write_headers(&hints->response, hints->headers);
}

void rack_write_early_hints(struct exchange *exchange, value headers)
{
    struct http_connection *connection = exchange->connection;
    struct hints hints = {.headers = headers};
    if (connection->parser.request.is_http_1_0 || exchange->status != 0 || exchange->hijacked_socket != 0 ||
        exchange->is_lost) {
        return;
    }
    http_response_begin(&hints.response, &connection->output, &connection->parser.request, 103);
    value thrown = vm_protect(write_hints, &hints);
    http_response_end_head(&hints.response, 0);
    /* Hints are optional, so a client that has gone is noticed only with the response. */
    http_connection_flush(connection);
    exchange->response_start = buffer_length(&connection->output);
    if (thrown != 0) {
        vm_rethrow(thrown);
    }
}

static int read_status(value status)
{
    long number;
    bool is_number = vm_read_integer(status, &number) || vm_read_integer(VM_CALL(status, "to_i"), &number);
    if (!is_number || number < 100 || number > 999) {
        vm_raise(VM_ARGUMENT_ERROR, "the response's status must be from 100 to 999, not %I", status);
    }
    return (int)number;
}

static void write_parts(struct exchange *exchange, value parts)
{
    uint64_t length;
    long stray = vm_array_measure_strings(parts, &length);
    if (stray >= 0) {
        vm_raise(VM_TYPE_ERROR, "the response's body must hold only Strings, not %K", vm_array_at(parts, stray));
    }
    http_response_end_head(&exchange->response, length);
    rack_output_parts(exchange, parts, length);
}

struct file_body {
    struct exchange *exchange;
    int file;
    bool is_sent;
};

static void send_file(void *data)
{
    struct file_body *body = data;
    struct http_response *response = &body->exchange->response;
    struct stat status;
    /* Middleware may have changed the body and kept its to_path, which a length that differs gives away. */
    if (fstat(body->file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 || response->has_coding ||
        (response->has_length && response->remaining != (uint64_t)status.st_size)) {
        return;
    }
    http_response_end_head(response, (uint64_t)status.st_size);
    if (http_response_has_body(response)) {
        rack_output_file(body->exchange, body->file);
    }
    body->is_sent = true;
}

static void close_file(void *data)
{
    close(((const struct file_body *)data)->file);
}

static bool write_file(struct exchange *exchange)
{
    if (!vm_responds_to(exchange->body, VM_NAME("to_path"))) {
        return false;
    }
    value path = APPLICATION_CALL("path_of", exchange->body);
    if (vm_string_bytes(path).bytes == NULL) {
        return false;
    }
    struct file_body body = {exchange, open(vm_to_text(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK), false};
    if (body.file >= 0) {
        vm_ensure(send_file, close_file, &body);
    }
    return body.is_sent;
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

static void write_stream(struct exchange *exchange, bool is_callable)
{
    http_response_end_head(&exchange->response, HTTP_LENGTH_UNKNOWN);
    if (!http_response_has_body(&exchange->response)) {
        return;
    }
    /* Otherwise the head waits for the first part, so that a body that fails before it can still be a 500. */
    if (is_callable || is_event_stream(exchange)) {
        rack_output_flush(exchange);
    }
    begin_streaming(exchange);
    value arguments[] = {exchange->body, rack_handle(exchange, HANDLE_WRITER), exchange->environment};
    vm_call(application_module(), is_callable ? VM_NAME("stream_by_call") : VM_NAME("stream_by_each"), 3, arguments);
}

static void hand_over(struct exchange *exchange, value hijacker)
{
    http_response_end_head_verbatim(&exchange->response);
    value socket = rack_hijack(exchange);
    begin_streaming(exchange);
    APPLICATION_CALL("run_hijacker", hijacker, socket);
}

/* Rack 3's to_ary closes the body even if it then returns no Array, so it is called only to learn the length. */
static bool write_list(struct exchange *exchange)
{
    if (!vm_responds_to(exchange->body, VM_NAME("to_ary"))) {
        return false;
    }
    if (exchange->response.has_length || exchange->response.has_coding) {
        exchange->may_buffer = exchange->response.has_length;
        return false;
    }
    exchange->may_be_closing = true;
    value parts = VM_CALL(exchange->body, "to_ary");
    exchange->may_be_closing = false;
    bool is_list = vm_array_length(parts) >= 0;
    if (is_list) {
        write_parts(exchange, parts);
    }
    return is_list;
}

static void write_body(struct exchange *exchange)
{
    value body = exchange->body;
    if (vm_is_plain_array(body)) {
        write_parts(exchange, body);
    } else if (!http_response_has_content(&exchange->response)) {
        http_response_end_head(&exchange->response, HTTP_LENGTH_UNKNOWN);
    } else if (!vm_responds_to(body, VM_NAME("each"))) {
        if (http_response_has_body(&exchange->response) && !vm_responds_to(body, VM_NAME("call"))) {
            vm_raise(VM_TYPE_ERROR, "the response's body must respond to each or call, and %K does not", body);
        }
        write_stream(exchange, true);
    } else if (!write_list(exchange) && !write_file(exchange)) {
        write_stream(exchange, false);
    }
}

void rack_write_response(struct exchange *exchange, value result)
{
    struct http_connection *connection = exchange->connection;
    exchange->is_lost |= !pool_claim_response(exchange->thread);
    value triple[3];
    long count = vm_array_unpack(result, triple, 3);
    bool is_triple = count == 3;
    exchange->body = is_triple ? triple[2] : 0;
    if (exchange->is_lost || exchange->hijacked_socket != 0) {
        return;
    }
    if (!is_triple) {
        vm_raise(VM_TYPE_ERROR, "the application must return [status, headers, body], not %K%s", result,
                 count < 0 ? "" : " of fewer elements");
    }
    int status = read_status(triple[0]);
    exchange->status = vm_integer(status);
    exchange->headers = triple[1];
    http_response_begin(&exchange->response, &connection->output, &connection->parser.request, status);
    struct head head = write_headers(&exchange->response, exchange->headers);
    /* After an interim status the client would wait for a final one. */
    exchange->response.keep_alive &= !connection->port->draining && status >= 200;
    if (head.has_hijacker) {
        hand_over(exchange, head.hijacker);
    } else if (status == 101 && !vm_responds_to(exchange->body, VM_NAME("each")) && !vm_is_nil(exchange->body)) {
        hand_over(exchange, exchange->body);
    } else {
        write_body(exchange);
        rack_output_end(exchange);
        rack_output_settle(exchange);
    }
}
