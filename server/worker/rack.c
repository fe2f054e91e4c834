/* The course of one request. Each step that runs the application's code is protected, so the later ones always run. */
#include "server/worker/application.h"
#include "server/worker/exchange.h"
#include "server/worker/forks.h"

/* Interrupts reach only the application's code, and one meant for an earlier step or request is dropped. */
static value run_step(void (*step)(void *data), void *data)
{
    vm_discard_interrupts();
    vm_defer_interrupts(false);
    value thrown = vm_protect(step, data);
    forks_end_if_copy(thrown);
    vm_defer_interrupts(true);
    return thrown;
}

static void report(struct exchange *exchange, value thrown)
{
    const struct http_request *request = &exchange->connection->parser.request;
    struct slice method = http_request_text(request, request->method);
    /* The query is left out, because it often holds secrets. */
    struct slice path = http_request_text(request, request->path);
    char context[256];
    snprintf(context, sizeof context, "%.*s %.*s", (int)method.length, method.bytes, (int)path.length, path.bytes);
    application_report(context, thrown);
    exchange->outcome.kill = vm_is_exception(thrown) ? exchange->outcome.kill : thrown;
}

static void respond(void *data)
{
    struct exchange *exchange = data;
    exchange->environment = rack_build_environment(exchange);
    value response = VM_CALL(application_object(), "call", exchange->environment);
    forks_end_if_copy(0);
    rack_write_response(exchange, response);
}

static enum http_ending choose_ending(struct exchange *exchange)
{
    struct http_connection *connection = exchange->connection;
    if (exchange->is_lost || exchange->hijacked_socket != 0 || !pool_claim_response(exchange->thread)) {
        return HTTP_ENDING_DROP;
    }
    if (exchange->is_complete) {
        return exchange->response.keep_alive ? HTTP_ENDING_KEEP_ALIVE : HTTP_ENDING_CLOSE;
    }
    if (exchange->is_committed) {
        return exchange->response.framing == HTTP_FRAMING_VERBATIM ? HTTP_ENDING_RESET : HTTP_ENDING_CLOSE;
    }
    connection->output.end = connection->output.start + exchange->response_start;
    exchange->response = (struct http_response){.status = exchange->was_interrupted ? 503 : 500};
    http_response_error(&connection->output, &connection->parser.request, exchange->response.status, NULL);
    return http_connection_flush(connection) ? HTTP_ENDING_CLOSE : HTTP_ENDING_DROP;
}

static void close_object(void *object)
{
    vm_call_if_responds(*(value *)object, VM_NAME("close"));
}

static value or_nil(value known)
{
    return known != 0 ? known : vm_nil();
}

static void run_callbacks(void *arguments)
{
    vm_call(application_module(), VM_NAME("run_callbacks"), 4, arguments);
}

static void run_reported_step(struct exchange *exchange, void (*step)(void *data), void *data)
{
    value thrown = run_step(step, data);
    if (thrown != 0) {
        report(exchange, thrown);
    }
}

static bool may_need_closing(const struct exchange *exchange)
{
    return exchange->body != 0 && !vm_is_plain_array(exchange->body);
}

static bool has_callbacks(const struct exchange *exchange)
{
    return exchange->environment != 0 && rack_has_callbacks(exchange->environment);
}

bool rack_needs_clean_up(const struct exchange *exchange)
{
    return !exchange->is_cleaned_up && (may_need_closing(exchange) || has_callbacks(exchange));
}

/* `error` is 0 if there was none. */
static void clean_up(struct exchange *exchange, value error)
{
    if (exchange->is_cleaned_up) {
        return;
    }
    exchange->is_cleaned_up = true;
    if (may_need_closing(exchange)) {
        run_reported_step(exchange, close_object, &exchange->body);
    }
    if (has_callbacks(exchange)) {
        run_reported_step(
            exchange, run_callbacks,
            (value[]){exchange->environment, or_nil(exchange->status), or_nil(exchange->headers), or_nil(error)});
    }
}

void rack_step_aside(struct exchange *exchange)
{
    rack_forbid_interrupt(exchange);
    clean_up(exchange, 0);
    rack_allow_interrupt(exchange);
    vm_defer_interrupts(false);
    pool_begin_stream(exchange->thread);
}

/* A client that leaves is no fault of the application's, and nor is a stop after it has done its part. */
static bool is_failure(const struct exchange *exchange, value thrown)
{
    bool is_excused = exchange->is_lost || (exchange->was_interrupted && exchange->is_cleaned_up);
    return thrown != 0 && !(is_excused && vm_is_exception(thrown));
}

struct rack_outcome rack_serve(struct http_connection *connection, struct pool_thread *thread)
{
    /* It has had its 503 while it waited for the GVL. */
    if (pool_has_expired(thread)) {
        return (struct rack_outcome){.ending = HTTP_ENDING_DROP};
    }
    struct exchange exchange = {
        .connection = connection, .thread = thread, .response_start = buffer_length(&connection->output)};
    rack_allow_interrupt(&exchange);
    value thrown = run_step(respond, &exchange);
    rack_forbid_interrupt(&exchange);
    rack_revoke_handles(&exchange);
    exchange.outcome.failed = is_failure(&exchange, thrown);
    if (exchange.outcome.failed) {
        report(&exchange, thrown);
    }
    exchange.outcome.ending = choose_ending(&exchange);
    exchange.outcome.result = (struct access_result){exchange.response.status, exchange.response.body_bytes};

    clean_up(&exchange, thrown != 0 && vm_is_exception(thrown) ? thrown : 0);
    if (exchange.spooled_input != 0) {
        run_reported_step(&exchange, close_object, &exchange.spooled_input);
    }
    return exchange.outcome;
}
