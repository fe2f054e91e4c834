#include "server/fleet/latecomers.h"

#include "server/fleet/internal.h"
#include "server/http/port.h"
#include "server/http/response.h"
#include "server/log/log.h"

/* Their requests have mostly arrived already, and a slow client must not hold up the stop. */
static const uint64_t PATIENCE_NS = SECOND_NS;

static struct http_port port;
static _Atomic uint64_t spool_bytes;
static uint64_t deadline;

static void on_request(struct http_connection *connection)
{
    log_sparingly("refused a request from %s with 503: the server is stopping, and has no worker", connection->peer);
    http_response_error(&connection->output, &connection->parser.request, 503, NULL);
    http_connection_finish(connection, HTTP_ENDING_CLOSE, monotonic_now());
}

static void on_count(size_t connections)
{
    if (connections == 0) {
        fleet_reconcile_soon();
    }
}

void latecomers_accept(void)
{
    deadline = monotonic_now() + PATIENCE_NS;
    port.base = fleet.base;
    port.settings = &fleet.settings;
    port.addresses = fleet.listeners->addresses;
    port.spool = http_spool_new(fleet.settings.limit.spool, &fleet.board->spool_bytes, &spool_bytes);
    port.on_request = on_request;
    port.on_count = on_count;
    http_port_start(&port, fleet.listeners->sockets, fleet.listeners->count);
    http_port_drain(&port);
}

bool latecomers_remain(void)
{
    return port.connection_count > 0 && monotonic_now() < deadline;
}
