/* What the endpoints share. An endpoint owns its call's connection, and must answer on it, now or later. */
#ifndef SERVER_ADMIN_ENDPOINT_H
#define SERVER_ADMIN_ENDPOINT_H

#include "server/http/connection.h"
#include "server/http/response.h"

#include <jansson.h>

enum {
    ENDPOINT_ALL_WORKERS = -1,
    ENDPOINT_CLASS_NAME_SIZE = 256,
};

enum parameters {
    TAKES_WORKER = 1 << 0,
    TAKES_VALUES = 1 << 1,
    TAKES_DETAIL = 1 << 2,
    TAKES_SECONDS = 1 << 3,
    TAKES_CLASS = 1 << 4,
};

struct endpoint_call {
    struct http_connection *connection;
    int worker;
    bool with_values;
    bool in_detail;
    uint64_t duration_ns;
    char class_name[ENDPOINT_CLASS_NAME_SIZE];
};

struct worker;

/* parameters.c. Fills in the call, or answers it with an error and returns false. */
bool parameters_read(struct endpoint_call *call, const char *path, unsigned accepted);
/* What an endpoint accepts, as an array of strings. */
json_t *parameters_describe(unsigned accepted);

/* answer.c. These take over the reference to `answer`, and give the connection back. */
void answer_json(struct http_connection *connection, int status, json_t *answer);
void answer_error(struct http_connection *connection, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void answer_wrong_method(struct http_connection *connection, const char *allowed);
void answer_no_such_worker(struct http_connection *connection);
/* Frees the body. */
void answer_buffer(struct http_connection *connection, const char *content_type, struct buffer *body);
void answer_begin(struct http_response *response, struct http_connection *connection, int status);
void answer_append_json(struct buffer *text, const json_t *json, size_t flags);
void answer_append_format(struct buffer *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* figures.c */
void figures_health(const struct endpoint_call *call);
void figures_ready(const struct endpoint_call *call);
void figures_stats(const struct endpoint_call *call);
void figures_gc_stat(const struct endpoint_call *call);
void figures_gc_heap(const struct endpoint_call *call);
void figures_gc_pauses(const struct endpoint_call *call);
void figures_gc_constants(const struct endpoint_call *call);
void figures_vm_stat(const struct endpoint_call *call);
void figures_threads(const struct endpoint_call *call);
/* How long ago a thread of the worker last took, left or asked for the GVL. No figure is older. */
uint64_t figures_age(const struct worker *worker);

/* metrics.c, dashboard.c, trace.c */
void metrics_answer(const struct endpoint_call *call);
void dashboard_answer(const struct endpoint_call *call);
void trace_start(const struct endpoint_call *call);

/* relay.c */
void relay_dump(const struct endpoint_call *call);
void relay_profile(const struct endpoint_call *call);

/* survey.c */
void survey_counts(const struct endpoint_call *call);
void survey_retainers(const struct endpoint_call *call);
void survey_trace_start(const struct endpoint_call *call);
void survey_trace_stop(const struct endpoint_call *call);
void survey_backtraces(const struct endpoint_call *call);
void survey_gc_start(const struct endpoint_call *call);
void survey_gc_compact(const struct endpoint_call *call);

#endif
