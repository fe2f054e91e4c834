/* Writes the admin port's answers. */
#include "server/admin/endpoint.h"
#include "server/monotonic.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    LONGEST_UTF_8_CHARACTER = 4
};

/* Asks jansson, so that what we take for UTF-8 is exactly what it will accept. */
static size_t character_length(struct slice text)
{
    for (size_t length = 1; length <= MIN(text.length, LONGEST_UTF_8_CHARACTER); length++) {
        json_t *character = json_stringn(text.bytes, length);
        if (character != NULL) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *answer_text(struct slice text)
{
    json_t *string = json_stringn(text.bytes, text.length);
    if (string != NULL) {
        return string;
    }
    struct buffer repaired = {0};
    while (text.length > 0) {
        size_t length = character_length(text);
        struct slice character = slice_take(&text, MAX(length, 1));
        buffer_append(&repaired, length > 0 ? character : slice_of("\uFFFD"));
    }
    string = json_stringn(buffer_contents(&repaired).bytes, buffer_length(&repaired));
    buffer_free(&repaired);
    return string;
}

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

static void complete(struct http_response *response, struct http_connection *connection, json_t *answer)
{
    struct buffer text = {0};
    bool encoded = json_dump_callback(answer, collect, &text, JSON_INDENT(2)) == 0;
    buffer_append_text(&text, "\n");
    http_response_complete(response, "application/json", buffer_contents(&text));
    enum http_ending ending = response->keep_alive ? HTTP_ENDING_KEEP_ALIVE : HTTP_ENDING_CLOSE;
    http_connection_finish(connection, encoded && !text.failed ? ending : HTTP_ENDING_DROP, monotonic_now());
    buffer_free(&text);
    json_decref(answer);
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
    answer_json(connection, status, json_pack("{s:o}", "error", answer_text(slice_of(problem.text))));
}

void answer_wrong_method(struct http_connection *connection, const char *allowed)
{
    struct http_response response;
    answer_begin(&response, connection, 405);
    http_response_header(&response, slice_of("allow"), slice_of(allowed));
    complete(&response, connection, json_pack("{s:s+}", "error", "this endpoint takes only ", allowed));
}
