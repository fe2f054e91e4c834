#include "server/worker/request_queue.h"

#include "server/base/monotonic.h"
#include "server/http/access_log.h"
#include "server/http/response.h"
#include "server/log/log.h"

/* No client gives up sooner, and asking the kernel would cost a system call for each request of a quick burst. */
static const uint64_t NOTABLE_WAIT_NS = 10 * MILLISECOND_NS;

/* While the application loads, requests wait in the kernel. A worker has accepted those by the end of this time. */
static const uint64_t BACKLOG_NS = SECOND_NS;

enum {
    /* What nginx logs when a client leaves before its answer. */
    STATUS_CLIENT_LEFT = 499
};

bool request_queue_add(struct request_queue *queue, struct http_connection *connection)
{
    /* Requests for which a thread is free are not waiting for anything but the end of this turn. */
    uint64_t ahead = queue->figures->queued + queue->figures->busy_threads;
    if (ahead >= queue->settings->max_queue + queue->settings->threads) {
        queue->figures->shed_requests++;
        return false;
    }
    connection->has_queued = ahead >= queue->settings->threads;
    connection->next = NULL;
    *(queue->first == NULL ? &queue->first : &queue->last->next) = connection;
    queue->last = connection;
    queue->figures->queued++;
    return true;
}

void request_queue_refuse(struct http_connection *connection)
{
    log_sparingly("refused a request from %s with 503: more requests wait than max_queue", connection->peer);
    access_log_request(connection, (struct access_result){.status = 503}, NULL);
    http_response_error(&connection->output, &connection->parser.request, 503, NULL);
    http_connection_finish(connection, HTTP_ENDING_CLOSE, connection->since);
}

struct http_connection *request_queue_take(struct request_queue *queue)
{
    struct http_connection *connection = queue->first;
    queue->first = connection->next;
    queue->figures->queued--;
    return connection;
}

static bool has_waited(const struct request_queue *queue, const struct http_connection *connection, uint64_t now)
{
    return (connection->has_queued && now >= connection->since + NOTABLE_WAIT_NS) ||
           (connection->since < queue->opened + BACKLOG_NS && http_connection_silence(connection) >= BACKLOG_NS);
}

/* A client that has closed only its sending half looks like one that has left, so it is answered unless it waits. */
bool request_queue_drop_abandoned(struct request_queue *queue, uint64_t now)
{
    if (!has_waited(queue, queue->first, now) || !http_connection_has_hung_up(queue->first)) {
        return false;
    }
    struct http_connection *connection = request_queue_take(queue);
    queue->figures->abandoned_requests++;
    access_log_request(connection, (struct access_result){.status = STATUS_CLIENT_LEFT}, NULL);
    http_connection_finish(connection, HTTP_ENDING_DROP, now);
    return true;
}
