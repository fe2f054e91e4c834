#include "server/http/response.h"

#include "server/http/status.h"
#include "server/http/syntax.h"

#include <stdio.h>
#include <sys/param.h>
#include <time.h>

/* Spelled out, because strftime's names follow a locale that the application may change. */
static const char DAYS[][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
static const char MONTHS[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

static struct slice date_line(void)
{
    static _Thread_local time_t formatted;
    static _Thread_local char line[64];
    static _Thread_local size_t length;
    time_t now = time(NULL);
    if (now != formatted || length == 0) {
        struct tm date;
        gmtime_r(&now, &date);
        length = (size_t)snprintf(line, sizeof line, "date: %s, %02d %s %d %02d:%02d:%02d GMT\r\n", DAYS[date.tm_wday],
                                  date.tm_mday, MONTHS[date.tm_mon], date.tm_year + 1900, date.tm_hour, date.tm_min,
                                  date.tm_sec);
        formatted = now;
    }
    return (struct slice){line, length};
}

void http_response_begin(struct http_response *response, struct buffer *output, const struct http_request *request,
                         int status)
{
    *response = (struct http_response){
        .output = output,
        .request = request,
        .status = status,
        .keep_alive = http_request_keeps_alive(request),
    };
    buffer_append_text(output, "HTTP/1.1 ");
    buffer_append_number(output, (uint64_t)status, 10);
    buffer_append_text(output, " ");
    buffer_append_text(output, http_status_phrase(status));
    buffer_append_text(output, "\r\n");
}

static bool note_length(struct http_response *response, struct slice value)
{
    uint64_t length;
    if (!http_parse_number(slice_trim(value), 10, &length) || length == HTTP_LENGTH_UNKNOWN ||
        (response->has_length && length != response->remaining)) {
        return false;
    }
    response->has_length = true;
    response->remaining = length;
    return true;
}

bool http_response_header(struct http_response *response, struct slice name, struct slice value)
{
    if (name.length == 0 || !http_is_all(name, HTTP_TOKEN) || !http_is_all(value, HTTP_VALUE)) {
        return false;
    }
    /* The length and the connection's fate are written at the end of the head, once everything is known. */
    if (slice_equals_folded(name, "content-length")) {
        return note_length(response, value);
    }
    if (slice_equals_folded(name, "connection")) {
        response->keep_alive &= !http_list_has(value, "close");
        response->is_upgrade |= http_list_has(value, "upgrade");
        return true;
    }
    response->has_coding |= slice_equals_folded(name, "transfer-encoding");
    response->has_date |= slice_equals_folded(name, "date");
    buffer_append(response->output, name);
    buffer_append_text(response->output, ": ");
    buffer_append(response->output, value);
    buffer_append_text(response->output, "\r\n");
    return true;
}

static void write_length(struct http_response *response)
{
    if (response->has_length && !response->has_coding && response->status >= 200 && response->status != 204) {
        buffer_append_text(response->output, "content-length: ");
        buffer_append_number(response->output, response->remaining, 10);
        buffer_append_text(response->output, "\r\n");
    }
}

static void close_head(struct http_response *response)
{
    struct buffer *output = response->output;
    write_length(response);
    if (response->is_upgrade) {
        buffer_append_text(output, "connection: Upgrade\r\n");
    }
    if (response->status >= 200) {
        if (!response->has_date) {
            buffer_append(output, date_line());
        }
        if (!response->keep_alive) {
            buffer_append_text(output, "connection: close\r\n");
        } else if (response->request->is_http_1_0) {
            buffer_append_text(output, "connection: keep-alive\r\n");
        }
    }
    buffer_append_text(output, "\r\n");
}

void http_response_end_head_verbatim(struct http_response *response)
{
    response->framing = HTTP_FRAMING_VERBATIM;
    response->keep_alive = false;
    close_head(response);
}

bool http_response_has_content(const struct http_response *response)
{
    return response->status >= 200 && response->status != 204 && response->status != 304;
}

bool http_response_has_body(const struct http_response *response)
{
    return !response->request->is_head && http_response_has_content(response);
}

void http_response_end_head(struct http_response *response, uint64_t length)
{
    if (!http_response_has_body(response)) {
        response->framing = HTTP_FRAMING_NONE;
        if (!response->has_length && length != HTTP_LENGTH_UNKNOWN && http_response_has_content(response)) {
            response->has_length = true;
            response->remaining = length;
        }
    } else if (response->has_coding ||
               (!response->has_length && length == HTTP_LENGTH_UNKNOWN && response->request->is_http_1_0)) {
        response->framing = HTTP_FRAMING_VERBATIM;
        response->keep_alive = false;
    } else if (response->has_length) {
        response->framing = HTTP_FRAMING_LENGTH;
        response->keep_alive &= length == HTTP_LENGTH_UNKNOWN || length == response->remaining;
    } else if (length != HTTP_LENGTH_UNKNOWN) {
        response->framing = HTTP_FRAMING_LENGTH;
        response->has_length = true;
        response->remaining = length;
    } else {
        response->framing = HTTP_FRAMING_CHUNKED;
        buffer_append_text(response->output, "transfer-encoding: chunked\r\n");
    }
    close_head(response);
}

void http_response_body(struct http_response *response, struct slice part)
{
    /* An empty chunk would end the body. */
    if (part.length == 0 || response->framing == HTTP_FRAMING_NONE) {
        return;
    }
    response->body_bytes += part.length;
    if (response->framing == HTTP_FRAMING_CHUNKED) {
        buffer_append_number(response->output, part.length, 16);
        buffer_append_text(response->output, "\r\n");
        buffer_append(response->output, part);
        buffer_append_text(response->output, "\r\n");
        return;
    }
    if (response->framing == HTTP_FRAMING_LENGTH) {
        response->overflowed |= part.length > response->remaining;
        part.length = MIN(part.length, response->remaining);
        response->remaining -= part.length;
    }
    buffer_append(response->output, part);
}

bool http_response_end(struct http_response *response)
{
    if (response->framing == HTTP_FRAMING_CHUNKED) {
        buffer_append_text(response->output, "0\r\n\r\n");
    }
    bool truthful = response->framing != HTTP_FRAMING_LENGTH || (response->remaining == 0 && !response->overflowed);
    response->keep_alive &= truthful;
    return truthful;
}

void http_response_complete(struct http_response *response, const char *content_type, struct slice body)
{
    http_response_header(response, slice_of("content-type"), slice_of(content_type));
    response->has_length = true;
    response->remaining = body.length;
    http_response_end_head(response, body.length);
    http_response_body(response, body);
    http_response_end(response);
}

void http_response_error(struct buffer *output, const struct http_request *request, int status, const char *reason)
{
    char text[256];
    snprintf(text, sizeof text, "%s%s%s\n", http_status_phrase(status), reason != NULL ? ": " : "",
             reason != NULL ? reason : "");
    struct http_response response;
    http_response_begin(&response, output, request, status);
    response.keep_alive = false;
    http_response_complete(&response, "text/plain", slice_of(text));
}
