/* The thread that watches the pool: it takes the loop over from a slow request, answers the requests that pass
 * timeout.request, and notices when the worker has gone quiet. It never takes the GVL. */
#include "server/base/monotonic.h"
#include "server/http/response.h"
#include "server/log/log.h"
#include "server/process/loop.h"
#include "server/worker/pool_state.h"

/* How long a computing request may keep the loop unattended: one to two ticks. Each tick costs a wake-up. */
static const uint64_t TICK_NS = 2 * MILLISECOND_NS;

/* While only long requests run, the ticker has nothing to watch but their deadlines. */
static const uint64_t SLOW_TICK_NS = 100 * MILLISECOND_NS;

/* After this long with no request, the collector frees what it can and returns its empty pages. */
static const uint64_t QUIET_NS = SECOND_NS;

/* Waking a resting ticker costs a request one system call, so it rests only after this many empty ticks. */
enum {
    TICKS_BEFORE_REST = 10
};

static struct pool *pool;
static struct event *timer;

/* The request's thread keeps the connection, so the answer goes straight to the socket. */
static void expire(const struct http_connection *connection)
{
    const struct http_request *request = &connection->parser.request;
    struct slice method = http_request_text(request, request->method);
    struct slice path = http_request_text(request, request->path);
    log_line("answered 503 to %.*s %.*s, which ran past timeout.request; asking to be replaced", (int)method.length,
             method.bytes, (int)path.length, path.bytes);
    access_log_request(connection, (struct access_result){.status = 503}, NULL);
    struct buffer answer = {0};
    http_response_error(&answer, request, 503, NULL);
    http_connection_interrupt(connection, &answer);
    buffer_free(&answer);
    pool->context.on_expiry();
}

static void check_deadlines(uint64_t now)
{
    uint64_t limit = pool->settings->timeout.request;
    struct pool_thread *thread;
    LIST_FOREACH(thread, &pool->threads, link)
    {
        enum claim expected = CLAIM_OPEN;
        if (limit != 0 && thread->connection != NULL && now > thread->started + limit &&
            atomic_compare_exchange_strong(&thread->claim, &expected, CLAIM_EXPIRED)) {
            expire(thread->connection);
        }
    }
}

static void on_ticker_timer(evutil_socket_t unused, short what, void *data)
{
}

/* The timer only bounds the turn, so that the ticker gets back to the deadlines. */
static void turn_briefly(struct http_port *port)
{
    loop_arm(timer, SLOW_TICK_NS);
    http_port_turn(port);
    event_del(timer);
}

static void wait_for_tick(bool may_rest)
{
    pool->ticker_rests = may_rest && pool->is_led && !pool_can_start_request();
    if (pool->ticker_rests && pool->figures->busy_threads == 0) {
        uint64_t starts = pool->starts;
        if (!pool_wait_for(&pool->ticker_wake, QUIET_NS) && pool->starts == starts) {
            pool->is_quiet = true;
            http_port_wake(pool->context.port);
            pthread_cond_wait(&pool->ticker_wake, &pool->lock);
        }
    } else {
        pool_wait_for(&pool->ticker_wake, pool->ticker_rests ? SLOW_TICK_NS : TICK_NS);
    }
}

static void *run_ticker(void *unused)
{
    uint64_t seen_starts = 0;
    uint64_t empty_ticks = 0;
    uint64_t checked = 0;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_stopping) {
        uint64_t now = monotonic_now();
        if (now - checked >= SLOW_TICK_NS) {
            check_deadlines(now);
            checked = now;
        }
        empty_ticks = pool->starts == seen_starts ? empty_ticks + 1 : 0;
        seen_starts = pool->starts;
        pool->sprinter = empty_ticks > 0 ? NULL : pool->sprinter;
        if (empty_ticks > 0 && !pool_recruit() && !pool->is_led) {
            pool_lead(turn_briefly);
        } else {
            wait_for_tick(empty_ticks > TICKS_BEFORE_REST);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void ticker_prepare(struct pool *watched)
{
    pool = watched;
    timer = loop_timer(pool->context.port->base, on_ticker_timer, NULL);
}

void ticker_start(void)
{
    pthread_t ticker;
    int error = pthread_create(&ticker, NULL, run_ticker, NULL);
    if (error != 0) {
        log_fatal("cannot start the ticker: %s", strerror(error));
    }
    pthread_setname_np(ticker, "prong ticker");
}
