/* Asks the workers one question at once, and answers with a row for each. A worker that fails has `error` in its row;
 * when all do, the answer is the first one's error. */
#include "server/admin/endpoint.h"
#include "server/admin/question.h"
#include "server/base/monotonic.h"
#include "server/fleet/fleet.h"
#include "server/http/port.h"
#include "server/process/loop.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Backtraces are asked for when a worker seems stuck, and the other workers' should not wait long for it. */
static const uint64_t BACKTRACES_PATIENCE_NS = 3 * SECOND_NS;

struct survey {
    struct http_connection *connection;
    json_t *rows;
    uint64_t patience_ns;
    size_t awaited;
    size_t successes;
    int failure_status;
    json_t *failure;
};

struct reply {
    struct survey *survey;
    json_t *row; /* The survey's. */
    struct question_pending pending;
    struct buffer text;
};

static void note_failure(struct survey *survey, json_t *row, int status, const char *reason)
{
    if (survey->failure == NULL) {
        survey->failure_status = status;
        survey->failure = json_pack("{s:s}", "error", reason);
    }
    json_object_set_new(row, "error", json_string(reason));
}

static void count_down(struct survey *survey)
{
    if (--survey->awaited > 0) {
        return;
    }
    if (survey->successes > 0) {
        answer_json(survey->connection, 200, json_pack("{s:O}", "workers", survey->rows));
    } else if (survey->failure != NULL) {
        answer_json(survey->connection, survey->failure_status, json_incref(survey->failure));
    } else {
        answer_no_such_worker(survey->connection);
    }
    json_decref(survey->failure);
    json_decref(survey->rows);
    free(survey);
}

static void close_reply(struct reply *reply)
{
    struct survey *survey = reply->survey;
    question_close(&reply->pending);
    buffer_free(&reply->text);
    free(reply);
    count_down(survey);
}

static void fail(struct reply *reply, int status, const char *reason)
{
    note_failure(reply->survey, reply->row, status, reason);
    close_reply(reply);
}

static void accept_reply(struct reply *reply, struct slice text)
{
    json_t *answer = reply->text.failed ? NULL : json_loadb(text.bytes, text.length, JSON_ALLOW_NUL, NULL);
    const char *error = json_string_value(json_object_get(answer, "error"));
    if (error != NULL) {
        fail(reply, 404, error);
    } else if (json_object_update(reply->row, answer) != 0) {
        fail(reply, 502, "the worker's answer is not JSON");
    } else {
        reply->survey->successes++;
        close_reply(reply);
    }
    json_decref(answer);
}

/* Backtraces come in two lines; see server/worker/stacks.h. */
static void accept_whole(struct reply *reply)
{
    struct slice text = buffer_contents(&reply->text);
    text.length -= text.length > 0 ? 1 : 0;
    if (reply->pending.question == QUESTION_BACKTRACES) {
        slice_split(&text, '\n');
    }
    accept_reply(reply, text);
}

static void give_up(struct reply *reply)
{
    struct slice text = buffer_contents(&reply->text);
    if (reply->pending.question == QUESTION_BACKTRACES && slice_find(text, '\n') < text.length) {
        json_object_set_new(reply->row, "error",
                            json_string("no backtraces: the GVL was held too long, as by a C call"));
        accept_reply(reply, slice_split(&text, '\n'));
    } else {
        fail(reply, 504, "the worker did not answer in time; /threads shows who holds its GVL");
    }
}

static void on_pipe(evutil_socket_t pipe, short what, void *data);

static void await_more(struct reply *reply)
{
    struct timeval patience = monotonic_timeval(reply->survey->patience_ns);
    if (event_base_once(fleet_record()->base, reply->pending.pipe, EV_READ, on_pipe, reply, &patience) != 0) {
        fail(reply, 503, "out of memory");
    }
}

static void on_pipe(evutil_socket_t pipe, short what, void *data)
{
    struct reply *reply = data;
    if ((what & EV_TIMEOUT) != 0) {
        give_up(reply);
        return;
    }
    char *scratch = reply->survey->connection->port->scratch;
    ssize_t length = read(pipe, scratch, HTTP_PORT_READ_SIZE);
    if (length <= 0) {
        fail(reply, 502, "the process that writes the answer ended early");
        return;
    }
    buffer_append(&reply->text, (struct slice){scratch, (size_t)length});
    if (scratch[length - 1] == '\0') {
        accept_whole(reply);
    } else {
        await_more(reply);
    }
}

static void ask(struct survey *survey, const struct worker *worker, enum question question, const char *text)
{
    json_t *row = json_pack("{s:i, s:i}", "index", worker->index, "pid", worker->pid);
    if (json_array_append_new(survey->rows, row) != 0) {
        return;
    }
    int status = 503;
    struct reply *reply = calloc(1, sizeof *reply);
    const char *refusal =
        reply != NULL ? question_ask(&reply->pending, worker, question, text, &status) : "out of memory";
    if (refusal != NULL) {
        free(reply);
        note_failure(survey, row, status, refusal);
        return;
    }
    reply->survey = survey;
    reply->row = row;
    survey->awaited++;
    await_more(reply);
}

/* What keeps a worker from draining is worth a backtrace, but its heap no longer matters. */
static bool is_asked(const struct worker *worker, enum question question)
{
    return question == QUESTION_BACKTRACES ? worker->state != WORKER_STARTING
                                           : worker == fleet_find_serving(worker->index);
}

static void start(const struct endpoint_call *call, enum question question)
{
    struct survey *survey = malloc(sizeof *survey);
    if (survey == NULL) {
        answer_error(call->connection, 503, "out of memory");
        return;
    }
    uint64_t silence = call->connection->port->settings->timeout.silence;
    *survey =
        (struct survey){.connection = call->connection,
                        .rows = json_array(),
                        .patience_ns = question == QUESTION_BACKTRACES ? MIN(silence, BACKTRACES_PATIENCE_NS) : silence,
                        .awaited = 1};
    const struct worker *worker;
    TAILQ_FOREACH(worker, &fleet_record()->workers, link)
    {
        if ((call->worker == ENDPOINT_ALL_WORKERS || call->worker == (int)worker->index) &&
            is_asked(worker, question)) {
            ask(survey, worker, question, call->class_name);
        }
    }
    count_down(survey);
}

void survey_counts(const struct endpoint_call *call)
{
    start(call, QUESTION_COUNTS);
}

void survey_retainers(const struct endpoint_call *call)
{
    start(call, QUESTION_RETAINERS);
}

void survey_trace_start(const struct endpoint_call *call)
{
    start(call, QUESTION_TRACE_START);
}

void survey_trace_stop(const struct endpoint_call *call)
{
    start(call, QUESTION_TRACE_STOP);
}

void survey_backtraces(const struct endpoint_call *call)
{
    start(call, QUESTION_BACKTRACES);
}

void survey_gc_start(const struct endpoint_call *call)
{
    start(call, QUESTION_GC_START);
}

void survey_gc_compact(const struct endpoint_call *call)
{
    start(call, QUESTION_GC_COMPACT);
}
