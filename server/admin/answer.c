/* Writes the admin port's answers. */
#include "server/admin/endpoint.h"
#include "server/base/monotonic.h"
#include "server/figures/text.h"

#include <stdarg.h>
#include <stdlib.h>

/* Formats hold our own words and numbers, and never a user's text. */
enum {
    LONGEST_FORMATTED = 512
};

void answer_begin(struct http_response *response, struct http_connection *connection, int status)
{
    http_response_begin(response, &connection->output, &connection->parser.request, status);
    http_response_header(response, slice_of("cache-control"), slice_of("no-store"));
    http_response_header(response, slice_of("x-content-type-options"), slice_of("nosniff"));
    if (status == 401) {
        http_response_header(response, slice_of("www-authenticate"), slice_of("Bearer"));
    }
}

static int collect(const char *bytes, size_t length, void *buffer)
{
    buffer_append(buffer, (struct slice){bytes, length});
    return 0;
}

void answer_append_json(struct buffer *text, const json_t *json, size_t flags)
{
    text->failed |= json_dump_callback(json, collect, text, flags) != 0;
}

void answer_append_format(struct buffer *text, const char *format, ...)
{
    char line[LONGEST_FORMATTED];
    va_list arguments;
    va_start(arguments, format);
    text->failed |= (size_t)vsnprintf(line, sizeof line, format, arguments) >= sizeof line;
    va_end(arguments);
    buffer_append_text(text, line);
}

static void send_body(struct http_response *response, struct http_connection *connection, const char *content_type,
                      struct buffer *body)
{
    http_response_complete(response, content_type, buffer_contents(body));
    enum http_ending ending = response->keep_alive ? HTTP_ENDING_KEEP_ALIVE : HTTP_ENDING_CLOSE;
    http_connection_finish(connection, body->failed ? HTTP_ENDING_DROP : ending, monotonic_now());
    buffer_free(body);
}

static void complete(struct http_response *response, struct http_connection *connection, json_t *answer)
{
    struct buffer text = {0};
    answer_append_json(&text, answer, JSON_INDENT(2));
    buffer_append_text(&text, "\n");
    send_body(response, connection, "application/json", &text);
    json_decref(answer);
}

void answer_buffer(struct http_connection *connection, const char *content_type, struct buffer *body)
{
    struct http_response response;
    answer_begin(&response, connection, 200);
    send_body(&response, connection, content_type, body);
}

void answer_json(struct http_connection *connection, int status, json_t *answer)
{
    struct http_response response;
    answer_begin(&response, connection, status);
    complete(&response, connection, answer);
}

void answer_error(struct http_connection *connection, int status, const char *format, ...)
{
    struct problem problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    answer_json(connection, status, json_pack("{s:o}", "error", text_to_json(slice_of(problem.text))));
}

void answer_no_such_worker(struct http_connection *connection)
{
    answer_error(connection, 404, "no such worker; /stats lists their indexes, which start at 0");
}

void answer_wrong_method(struct http_connection *connection, const char *allowed)
{
    struct http_response response;
    answer_begin(&response, connection, 405);
    http_response_header(&response, slice_of("allow"), slice_of(allowed));
    complete(&response, connection, json_pack("{s:s+}", "error", "this endpoint takes only ", allowed));
}
