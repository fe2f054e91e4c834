/* The table of endpoints, and who may call each. */
#include "server/admin/admin.h"

#include "server/admin/endpoint.h"
#include "server/admin/token.h"
#include "server/fleet/fleet.h"
#include "server/http/port.h"
#include "server/log/log.h"

/* No endpoint takes a body, so none is worth storing. */
enum {
    LARGEST_BODY = 4096
};

enum access {
    ACCESS_ANYONE,
    ACCESS_LOCAL, /* Figures: open on loopback to a loopback Host, and otherwise with the token. */
    ACCESS_TOKEN,
};

struct endpoint {
    const char *method;
    const char *path;
    enum access access;
    unsigned parameters;
    void (*answer)(const struct endpoint_call *call);
    const char *summary;
};

static struct settings port_settings;
static struct listeners listeners;
static struct http_port port;
static struct admin_actions actions;
static struct http_connection *awaiting_reload;
static struct http_connection *awaiting_stop;
static bool is_asking;

static void list_endpoints(const struct endpoint_call *call);

static void request_generation(const struct endpoint_call *call, void (*action)(void))
{
    call->connection->next = awaiting_reload;
    awaiting_reload = call->connection;
    is_asking = true;
    action();
    is_asking = false;
}

static void request_reload(const struct endpoint_call *call)
{
    request_generation(call, actions.reload);
}

static void request_refork(const struct endpoint_call *call)
{
    request_generation(call, actions.refork);
}

static void request_stop(const struct endpoint_call *call)
{
    call->connection->next = awaiting_stop;
    awaiting_stop = call->connection;
    actions.stop();
}

static const struct endpoint ENDPOINTS[] = {
    {"GET", "/", ACCESS_LOCAL, 0, list_endpoints, "This list; to a browser, the dashboard"},
    {"GET", "/health", ACCESS_ANYONE, 0, figures_health, "200 unless the server has lost every worker"},
    {"GET", "/ready", ACCESS_ANYONE, 0, figures_ready, "200 while a worker accepts requests"},
    {"GET", "/stats", ACCESS_LOCAL, TAKES_WORKER | TAKES_DETAIL, figures_stats, "Requests, queues, latency and memory"},
    {"GET", "/gc/stat", ACCESS_LOCAL, TAKES_WORKER, figures_gc_stat, "GC.stat"},
    {"GET", "/gc/heap", ACCESS_LOCAL, TAKES_WORKER, figures_gc_heap, "Pages and occupancy by size class"},
    {"GET", "/gc/pauses", ACCESS_LOCAL, TAKES_WORKER, figures_gc_pauses, "The histogram of pauses, and the latest"},
    {"GET", "/gc/constants", ACCESS_LOCAL, TAKES_WORKER, figures_gc_constants, "GC::INTERNAL_CONSTANTS"},
    {"GET", "/vm/stat", ACCESS_LOCAL, TAKES_WORKER, figures_vm_stat, "RubyVM.stat"},
    {"GET", "/threads", ACCESS_LOCAL, TAKES_WORKER, figures_threads, "Each thread's time running, waiting and blocked"},
    {"GET", "/metrics", ACCESS_LOCAL, 0, metrics_answer, "The figures as Prometheus text"},
    {"GET", "/objectspace/dump", ACCESS_TOKEN, TAKES_WORKER | TAKES_VALUES, relay_dump, "The heap, as JSON lines"},
    {"GET", "/objectspace/counts", ACCESS_TOKEN, TAKES_WORKER, survey_counts, "Live objects by type and class"},
    {"GET", "/objectspace/retainers", ACCESS_TOKEN, TAKES_WORKER | TAKES_CLASS, survey_retainers,
     "What keeps a class's instances alive"},
    {"POST", "/objectspace/trace/start", ACCESS_TOKEN, TAKES_WORKER, survey_trace_start,
     "Records allocation sites for dumps"},
    {"POST", "/objectspace/trace/stop", ACCESS_TOKEN, TAKES_WORKER, survey_trace_stop, "Stops recording them"},
    {"GET", "/threads/backtraces", ACCESS_TOKEN, TAKES_WORKER, survey_backtraces, "Each thread's stack and request"},
    {"GET", "/threads/trace", ACCESS_TOKEN, TAKES_WORKER | TAKES_SECONDS, trace_start,
     "The GVL's timeline, as a Chrome trace"},
    {"GET", "/profile", ACCESS_TOKEN, TAKES_WORKER | TAKES_SECONDS, relay_profile, "Sampled stacks, folded"},
    {"POST", "/gc/start", ACCESS_TOKEN, TAKES_WORKER, survey_gc_start, "Runs a full collection"},
    {"POST", "/gc/compact", ACCESS_TOKEN, TAKES_WORKER, survey_gc_compact, "Compacts the heap"},
    {"POST", "/reload", ACCESS_TOKEN, 0, request_reload, "Reloads the application, and answers with the outcome"},
    {"POST", "/refork", ACCESS_TOKEN, 0, request_refork,
     "Forks new workers from a warm one, and answers with the outcome"},
    {"POST", "/stop", ACCESS_TOKEN, 0, request_stop, "Drains and stops, and answers when that is done"},
    {0},
};

static void list_endpoints(const struct endpoint_call *call)
{
    struct slice accepted = http_request_header(&call->connection->parser.request, "accept");
    if (accepted.length > 0 && memmem(accepted.bytes, accepted.length, "text/html", strlen("text/html")) != NULL) {
        dashboard_answer(call);
        return;
    }
    json_t *list = json_array();
    for (const struct endpoint *endpoint = ENDPOINTS; endpoint->path != NULL; endpoint++) {
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:o, s:b, s:s}", "method", endpoint->method, "path", endpoint->path,
                                        "parameters", parameters_describe(endpoint->parameters), "needs_token",
                                        endpoint->access == ACCESS_TOKEN, "summary", endpoint->summary));
    }
    answer_json(call->connection, 200, json_pack("{s:o}", "endpoints", list));
}

static const struct endpoint *find_endpoint(struct slice path)
{
    for (const struct endpoint *endpoint = ENDPOINTS; endpoint->path != NULL; endpoint++) {
        if (slice_equals(path, endpoint->path)) {
            return endpoint;
        }
    }
    return NULL;
}

/* A browser names the page that makes a request for another site. */
static bool is_from_other_site(const struct http_request *request)
{
    struct slice origin = http_request_header(request, "origin");
    if (origin.length == 0) {
        return false;
    }
    struct slice authority = http_request_text(request, request->authority);
    slice_split(&origin, '/');
    return !slice_skip(&origin, '/') || origin.length != authority.length ||
           strncasecmp(origin.bytes, authority.bytes, origin.length) != 0;
}

/* A web page can point its own name at 127.0.0.1, but its requests then carry that name as their Host. */
static bool is_local(const struct http_request *request)
{
    const struct address *address = &listeners.addresses[0];
    if (address->kind == ADDRESS_TCP && !address_host_is_loopback(address->name)) {
        return false;
    }
    struct slice host = http_request_text(request, request->host);
    if (slice_skip(&host, '[')) {
        host.length--;
    }
    char name[ADDRESS_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)host.length, host.bytes);
    return address_host_is_loopback(name) && !is_from_other_site(request);
}

static bool has_token(const struct http_request *request)
{
    struct slice credentials = http_request_header(request, "authorization");
    return slice_equals_folded(slice_split(&credentials, ' '), "bearer") && token_matches(slice_trim(credentials));
}

static bool is_permitted(enum access access, const struct http_request *request)
{
    return access == ACCESS_ANYONE || (access == ACCESS_LOCAL && is_local(request)) || has_token(request);
}

static void call_endpoint(const struct endpoint *endpoint, struct http_connection *connection)
{
    const struct http_request *request = &connection->parser.request;
    struct endpoint_call call = {.connection = connection};
    bool is_get = strcmp(endpoint->method, "GET") == 0;
    if (!slice_equals(http_request_text(request, request->method), endpoint->method) && !(is_get && request->is_head)) {
        answer_wrong_method(connection, is_get ? "GET, HEAD" : endpoint->method);
    } else if (parameters_read(&call, endpoint->path, endpoint->parameters)) {
        endpoint->answer(&call);
    }
}

static void on_request(struct http_connection *connection)
{
    const struct http_request *request = &connection->parser.request;
    const struct endpoint *endpoint = find_endpoint(http_request_text(request, request->path));
    if (!is_permitted(endpoint != NULL ? endpoint->access : ACCESS_LOCAL, request)) {
        answer_error(connection, 401, "this needs the admin token, in the header Authorization: Bearer TOKEN");
    } else if (endpoint == NULL) {
        answer_error(connection, 404, "no such endpoint; GET / lists them");
    } else {
        call_endpoint(endpoint, connection);
    }
}

bool admin_start(const struct settings *settings, const struct admin_actions *given, struct problem *problem)
{
    if (settings->admin.kind == ADDRESS_OFF) {
        return true;
    }
    if (!listeners_add(&listeners, &settings->admin, problem) ||
        !token_establish(settings, &listeners.addresses[0], problem)) {
        return false;
    }
    actions = *given;
    port_settings = *settings;
    port_settings.limit.body = LARGEST_BODY;
    port.base = fleet_record()->base;
    port.settings = &port_settings;
    port.addresses = listeners.addresses;
    port.on_request = on_request;
    http_port_start(&port, listeners.sockets, listeners.count);
    return true;
}

void admin_announce(void)
{
    if (listeners.count == 0) {
        return;
    }
    char text[ADDRESS_TEXT_SIZE];
    const char *path = token_generated_path();
    log_line("admin port on %s%s%s", address_format(&listeners.addresses[0], text),
             path != NULL ? " with its token in " : "", path != NULL ? path : "");
}

const struct address *admin_address(void)
{
    return listeners.count > 0 ? &listeners.addresses[0] : NULL;
}

static struct http_connection *take_waiter(struct http_connection **waiters)
{
    struct http_connection *connection = *waiters;
    *waiters = connection->next;
    return connection;
}

void admin_report_reload(const char *failure)
{
    while (awaiting_reload != NULL) {
        struct http_connection *connection = take_waiter(&awaiting_reload);
        if (failure != NULL) {
            answer_error(connection, 409, "%s", failure);
        } else {
            answer_json(connection, 200, json_pack("{s:i}", "generation", fleet_record()->current->number));
        }
    }
}

void admin_refuse(const char *reason)
{
    if (is_asking) {
        answer_error(take_waiter(&awaiting_reload), 409, "%s", reason);
    }
}

void admin_finish(void)
{
    /* Whoever waits may start another server at once, so the port and its files go first. */
    token_remove_generated();
    listeners_unlink(&listeners);
    listeners_close(&listeners);
    while (awaiting_stop != NULL) {
        answer_json(take_waiter(&awaiting_stop), 200, json_pack("{s:b}", "stopped", true));
    }
}
