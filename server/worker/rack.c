/* The course of one request. Each step that runs the application's code is protected, so the later ones always run. */
#include "server/worker/application.h"
#include "server/worker/exchange.h"
#include "server/worker/forks.h"

/* Interrupts reach only the application's code, and one meant for an earlier step or request is dropped. */
static value run_step(protected_function step, void *data)
{
    value thrown;
    vm_discard_interrupts();
    vm_defer_interrupts(false);
    error_protect(step, data, &thrown);
    forks_end_if_copy(thrown);
    vm_defer_interrupts(true);
    return thrown;
}

static void report(const struct exchange *exchange, struct rack_outcome *outcome, value thrown)
{
    const struct http_request *request = &exchange->connection->parser.request;
    struct slice method = http_request_text(request, request->method);
    /* The query is left out, because it often holds secrets. */
    struct slice path = http_request_text(request, request->path);
    char context[256];
    snprintf(context, sizeof context, "%.*s %.*s", (int)method.length, method.bytes, (int)path.length, path.bytes);
    application_report(context, thrown);
    outcome->kill = error_is_exception(thrown) ? outcome->kill : thrown;
}

static value respond(void *data)
{
    struct exchange *exchange = data;
    exchange->environment = rack_build_environment(exchange);
    value response = CALL(application_object, "call", exchange->environment);
    forks_end_if_copy(0);
    rack_write_response(exchange, response);
    return VALUE_NIL;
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
    exchange->response = (struct http_response){.status = 500};
    http_response_error(&connection->output, &connection->parser.request, 500, NULL);
    return http_connection_flush(connection) ? HTTP_ENDING_CLOSE : HTTP_ENDING_DROP;
}

static value close_object(void *object)
{
    return call_if_responds(*(value *)object, SYM("close"), ARGUMENTS());
}

static value run_callbacks(void *arguments)
{
    return call_method(application_module, SYM("response_finished"),
                       (struct arguments){.count = 5, .values = arguments});
}

static value or_nil(value known)
{
    return known != 0 ? known : VALUE_NIL;
}

static void clean_up(struct exchange *exchange, struct rack_outcome *outcome, protected_function step, void *data)
{
    value thrown = run_step(step, data);
    if (thrown != 0) {
        report(exchange, outcome, thrown);
    }
}

struct rack_outcome rack_serve(struct http_connection *connection, struct pool_thread *thread)
{
    struct exchange exchange = {
        .connection = connection, .thread = thread, .response_start = buffer_length(&connection->output)};
    value thrown = run_step(respond, &exchange);
    rack_revoke_handles(&exchange);
    /* A client that leaves is no fault of the application's. */
    struct rack_outcome outcome = {.failed = thrown != 0 && !(exchange.is_lost && error_is_exception(thrown))};
    if (outcome.failed) {
        report(&exchange, &outcome, thrown);
    }
    outcome.ending = choose_ending(&exchange);
    outcome.result = (struct access_result){exchange.response.status, exchange.response.body_bytes};

    if (exchange.body != 0 && shape_of(exchange.body) != SHAPE_ARRAY) {
        clean_up(&exchange, &outcome, close_object, &exchange.body);
    }
    if (exchange.finished_callbacks != 0 && array_length(exchange.finished_callbacks) > 0) {
        value error = thrown != 0 && error_is_exception(thrown) ? thrown : VALUE_NIL;
        clean_up(&exchange, &outcome, run_callbacks,
                 (value[]){exchange.finished_callbacks, exchange.environment, or_nil(exchange.status),
                           or_nil(exchange.headers), error});
    }
    if (exchange.spooled_input != 0) {
        clean_up(&exchange, &outcome, close_object, &exchange.spooled_input);
    }
    return outcome;
}
