#include "server/admin/client.h"

#include "server/admin/token.h"
#include "server/base/buffer.h"
#include "server/process/listener.h"
#include "server/tls/client.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static const char FOREIGN[] = "the answer is not that of an admin port";
static const char CUT[] = "the answer was cut short; the server's log says why";

enum {
    LINE_SIZE = 1024,
    PART_SIZE = 64 * 1024,
};

struct head {
    bool is_success;
    bool is_chunked;
    uint64_t length;
};

static bool starts_with(const char *line, const char *prefix)
{
    return strncasecmp(line, prefix, strlen(prefix)) == 0;
}

static bool read_head(FILE *server, struct head *head, struct problem *problem)
{
    char line[LINE_SIZE];
    if (fgets(line, sizeof line, server) == NULL) {
        return problem_set(problem, "no answer: %s", ferror(server) ? strerror(errno) : "the connection was closed");
    }
    if (!starts_with(line, "HTTP/1.1 ")) {
        return problem_set(problem, FOREIGN);
    }
    head->is_success = starts_with(line, "HTTP/1.1 200 ");
    while (fgets(line, sizeof line, server) != NULL) {
        if (strcmp(line, "\r\n") == 0) {
            return true;
        }
        head->is_chunked |= starts_with(line, "transfer-encoding:");
        if (starts_with(line, "content-length:")) {
            head->length = strtoull(line + strlen("content-length:"), NULL, 10);
        }
    }
    return problem_set(problem, CUT);
}

static bool pass_on(FILE *server, uint64_t length, const struct client_request *request, struct problem *problem)
{
    static char part[PART_SIZE];
    while (length > 0) {
        size_t count = fread(part, 1, MIN(length, sizeof part), server);
        if (count == 0) {
            return problem_set(problem, CUT);
        }
        if (!request->consume((struct slice){part, count}, request->data, problem)) {
            return false;
        }
        length -= count;
    }
    return true;
}

static bool read_body(FILE *server, const struct head *head, const struct client_request *request,
                      struct problem *problem)
{
    if (!head->is_chunked) {
        return pass_on(server, head->length, request, problem);
    }
    char line[LINE_SIZE];
    while (fgets(line, sizeof line, server) != NULL) {
        if (strcmp(line, "0\r\n") == 0) {
            return true;
        }
        /* The line that ends a chunk reads as a length of zero. */
        if (!pass_on(server, strtoull(line, NULL, 16), request, problem)) {
            return false;
        }
    }
    return problem_set(problem, CUT);
}

static bool collect(struct slice part, void *buffer, struct problem *problem)
{
    buffer_append(buffer, part);
    return !((struct buffer *)buffer)->failed || problem_set(problem, "out of memory");
}

static json_t *parse_and_free(struct buffer *text)
{
    json_t *parsed = json_loadb(buffer_contents(text).bytes, buffer_length(text), JSON_ALLOW_NUL, NULL);
    buffer_free(text);
    return parsed;
}

static bool read_error(FILE *server, const struct head *head, struct problem *problem)
{
    struct buffer text = {0};
    read_body(server, head, &(struct client_request){.consume = collect, .data = &text}, problem);
    json_t *answer = parse_and_free(&text);
    const char *error = json_string_value(json_object_get(answer, "error"));
    problem_set(problem, "%s", error != NULL ? error : FOREIGN);
    json_decref(answer);
    return false;
}

static FILE *connect_to_port(const struct settings *settings, struct problem *problem)
{
    if (settings->admin.kind == ADDRESS_OFF) {
        problem_set(problem, "the admin port is off; name one with --admin or -c");
        return NULL;
    }
    int socket = listener_connect(&settings->admin, problem);
    socket = socket >= 0 && settings->admin.is_tls ? tls_client_wrap(socket, settings, problem) : socket;
    FILE *server = socket >= 0 ? fdopen(socket, "r+") : NULL;
    if (socket >= 0 && server == NULL) {
        problem_set(problem, "out of memory");
        close(socket);
    }
    return server;
}

static bool send_request(FILE *server, const struct settings *settings, const struct client_request *request,
                         struct problem *problem)
{
    /* Figures are open on loopback, so a GET is worth trying without the token. */
    char token[TOKEN_SIZE];
    bool has_token = token_find(settings, token, problem);
    if (!has_token && strcmp(request->method, "GET") != 0) {
        return false;
    }
    void (*earlier)(int) = signal(SIGPIPE, SIG_IGN);
    fprintf(server, "%s %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer %s\r\n%s\r\n",
            request->method, request->target, has_token ? token : "",
            request->wants_gzip ? "Accept-Encoding: gzip\r\n" : "");
    bool is_sent = fflush(server) == 0 || problem_set(problem, "cannot send the request: %s", strerror(errno));
    signal(SIGPIPE, earlier);
    return is_sent;
}

bool client_stream(const struct settings *settings, const struct client_request *request, struct problem *problem)
{
    FILE *server = connect_to_port(settings, problem);
    if (server == NULL) {
        return false;
    }
    struct head head = {0};
    bool succeeded =
        send_request(server, settings, request, problem) && read_head(server, &head, problem) &&
        (head.is_success ? read_body(server, &head, request, problem) : read_error(server, &head, problem));
    fclose(server);
    return succeeded;
}

json_t *client_fetch(const struct settings *settings, const char *method, const char *target, struct problem *problem)
{
    struct buffer text = {0};
    struct client_request request = {.method = method, .target = target, .consume = collect, .data = &text};
    if (!client_stream(settings, &request, problem)) {
        buffer_free(&text);
        return NULL;
    }
    json_t *answer = parse_and_free(&text);
    if (answer == NULL) {
        problem_set(problem, FOREIGN);
    }
    return answer;
}

bool client_call(const struct settings *settings, const char *method, const char *target, struct problem *problem)
{
    json_t *answer = client_fetch(settings, method, target, problem);
    if (answer == NULL) {
        return false;
    }
    json_dumpf(answer, stdout, JSON_INDENT(2));
    json_decref(answer);
    return (putchar('\n') != EOF && fflush(stdout) == 0) || problem_set(problem, "cannot print: %s", strerror(errno));
}
