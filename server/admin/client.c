#include "server/admin/client.h"

#include "server/admin/token.h"
#include "server/http/buffer.h"
#include "server/supervisor/listener.h"
#include "server/tls/client.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <unistd.h>

/* Reads to the end of the connection, which HTTP/1.0 makes the end of the answer. The result ends in NUL. */
static bool read_answer(int server, struct buffer *answer)
{
    char bytes[BUFSIZ];
    ssize_t length;
    while ((length = read(server, bytes, sizeof bytes)) > 0) {
        buffer_append(answer, (struct slice){bytes, (size_t)length});
    }
    buffer_append(answer, (struct slice){"", 1});
    return length == 0 && !answer->failed;
}

static bool print_answer(const char *answer, struct problem *problem)
{
    const char *blank_line = strstr(answer, "\r\n\r\n");
    const char *body = blank_line != NULL ? blank_line + strlen("\r\n\r\n") : "";
    json_t *parsed = json_loads(body, 0, NULL);
    const char *error = json_string_value(json_object_get(parsed, "error"));
    bool succeeded = parsed != NULL && strncmp(answer, "HTTP/1.1 200 ", strlen("HTTP/1.1 200 ")) == 0;
    if (succeeded) {
        fputs(body, stdout);
    } else {
        problem_set(problem, "%s", error != NULL ? error : "the answer is not that of an admin port");
    }
    json_decref(parsed);
    return succeeded;
}

bool client_call(const struct settings *settings, const char *method, const char *path, struct problem *problem)
{
    if (settings->admin.kind == ADDRESS_OFF) {
        return problem_set(problem, "the admin port is off; name one with --admin or -c");
    }
    int server = listener_connect(&settings->admin, problem);
    server = server >= 0 && settings->admin.is_tls ? tls_client_wrap(server, settings, problem) : server;
    if (server < 0) {
        return false;
    }
    /* Figures are open on loopback, so a GET is worth trying without the token. */
    char token[TOKEN_SIZE];
    bool has_token = token_find(settings, token, problem);
    bool succeeded = has_token || strcmp(method, "GET") == 0;
    struct buffer answer = {0};
    if (succeeded) {
        signal(SIGPIPE, SIG_IGN);
        dprintf(server, "%s %s HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", method, path,
                has_token ? token : "");
        succeeded = read_answer(server, &answer) ? print_answer(answer.bytes, problem)
                                                 : problem_set(problem, "no answer: %s", strerror(errno));
    }
    buffer_free(&answer);
    close(server);
    return succeeded;
}
