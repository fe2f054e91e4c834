#include "server/worker/pool.h"

#include "server/base/monotonic.h"
#include "server/log/log.h"
#include "server/worker/pool_state.h"

#include <errno.h>
#include <pthread.h>

/* Threads that were started for streams stay this long, so that a run of short streams starts none. */
static const uint64_t SPARE_THREAD_LIFE_NS = 10 * SECOND_NS;

/* How often a stopping worker looks whether its requests have ended. */
static const uint64_t RECHECK_NS = 2 * MILLISECOND_NS;

static struct pool pool;
static _Thread_local struct pool_thread *serving_thread;

static void lock(void)
{
    pthread_mutex_lock(&pool.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&pool.lock);
}

bool pool_wait_for(pthread_cond_t *condition, uint64_t duration)
{
    struct timespec deadline = monotonic_timespec(monotonic_now() + duration);
    return pthread_cond_clockwait(condition, &pool.lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

static void publish_load(void)
{
    if (!pool.context.port->draining) {
        atomic_store_explicit(&pool.context.load->requests, pool.figures->busy_threads + pool.figures->queued,
                              memory_order_relaxed);
    }
}

bool pool_can_start_request(void)
{
    return pool.queue.first != NULL && pool.sprinter == NULL && pool.figures->busy_threads < pool.settings->threads;
}

static bool can_lead(void)
{
    return !pool.is_led && pool.sprinter == NULL;
}

static void end_sprint(const struct pool_thread *thread)
{
    if (pool.sprinter == thread) {
        pool.sprinter = NULL;
    }
}

static bool has_spare_threads(void)
{
    return pool.thread_count > pool.settings->threads + pool.figures->streams;
}

static void rouse(struct pool_thread *thread)
{
    LIST_REMOVE(thread, sleeper_link);
    thread->is_asleep = false;
    pthread_cond_signal(&thread->wake);
}

bool pool_recruit(void)
{
    if (LIST_EMPTY(&pool.sleepers) || (!can_lead() && !pool_can_start_request())) {
        return false;
    }
    rouse(LIST_FIRST(&pool.sleepers));
    return true;
}

static void before_blocking(void)
{
    if (serving_thread != NULL) {
        lock();
        end_sprint(serving_thread);
        pool_recruit();
        unlock();
    }
}

void pool_enqueue(struct http_connection *connection)
{
    lock();
    bool is_queued = request_queue_add(&pool.queue, connection);
    publish_load();
    unlock();
    if (!is_queued) {
        request_queue_refuse(connection);
    }
}

static bool has_request_to_start(uint64_t now)
{
    while (pool_can_start_request() && request_queue_drop_abandoned(&pool.queue, now)) {
        publish_load();
    }
    return pool_can_start_request();
}

static void start_request(struct pool_thread *thread, uint64_t now)
{
    thread->connection = request_queue_take(&pool.queue);
    thread->started = now;
    thread->is_stream = false;
    atomic_store_explicit(&thread->claim, CLAIM_OPEN, memory_order_relaxed);
    pool.figures->busy_threads++;
    pool.starts++;
    atomic_store_explicit(&pool.is_quiet, false, memory_order_relaxed);
    pool.sprinter = thread;
    timings_open(&thread->timings, thread->row, thread->connection->since, now);
    if (pool.ticker_rests) {
        pool.ticker_rests = false;
        pthread_cond_signal(&pool.ticker_wake);
    }
}

/* Takes the lock, and keeps it. */
static void end_request(struct pool_thread *thread, uint64_t now)
{
    struct http_connection *connection = thread->connection;
    timings_close(&thread->timings, thread->row, now);
    if (thread->claim != CLAIM_EXPIRED) {
        access_log_request(connection, thread->outcome.result, &thread->timings);
    }
    lock();
    thread->connection = NULL;
    end_sprint(thread);
    pool.figures->busy_threads -= thread->is_stream ? 0 : 1;
    pool.figures->streams -= thread->is_stream ? 1 : 0;
    pool.figures->failed_requests += thread->outcome.failed;
    for (enum timing kind = 0; kind < TIMING_KINDS; kind++) {
        histogram_record(&pool.figures->times[kind], thread->timings.ns[kind]);
    }
    publish_load();
    if (++pool.figures->requests == pool.context.quota) {
        pool.context.on_quota();
    }
    if (thread->is_detached) {
        thread->is_detached = false;
        pool.context.on_detach(-1);
    } else {
        pool.last_request_time = now;
    }
    http_connection_finish(connection, thread->outcome.ending, now);
}

void pool_lead(void (*turn)(struct http_port *port))
{
    pool.is_led = true;
    unlock();
    turn(pool.context.port);
    lock();
    pool.is_led = false;
}

/* Returns false if the thread has slept long enough to retire. */
static bool follow(struct pool_thread *thread)
{
    bool is_needed = true;
    thread->is_asleep = true;
    LIST_INSERT_HEAD(&pool.sleepers, thread, sleeper_link);
    while (thread->is_asleep) {
        if (!has_spare_threads()) {
            pthread_cond_wait(&thread->wake, &pool.lock);
        } else if (!pool_wait_for(&thread->wake, SPARE_THREAD_LIFE_NS) && thread->is_asleep && has_spare_threads()) {
            rouse(thread);
            is_needed = false;
        }
    }
    return is_needed;
}

static void leave(struct pool_thread *thread)
{
    LIST_REMOVE(thread, link);
    pool.thread_count--;
    pool_recruit();
}

static bool is_idle_with_work_to_collect(void)
{
    return (pool.collector_has_work || pool.is_quiet) && pool.figures->busy_threads == 0 && pool.figures->streams == 0;
}

static void use_idle_time(void)
{
    bool is_quiet = pool.is_quiet;
    if (!vm_use_idle_time(is_quiet) && is_quiet) {
        pool.is_quiet = false;
    }
}

/* Without the GVL: ends the thread's request, and finds it the next one, or none if it is to end. */
static void change_request(void *data)
{
    struct pool_thread *thread = data;
    uint64_t now = monotonic_now();
    if (thread->connection != NULL) {
        end_request(thread, now);
    } else {
        lock();
    }
    if (!thread->is_listed) {
        LIST_INSERT_HEAD(&pool.threads, thread, link);
        thread->is_listed = true;
    }
    thread->is_collecting = false;
    bool is_needed = thread->outcome.kill == 0;
    while (is_needed && !pool.is_stopping && !has_request_to_start(now)) {
        if (can_lead() && is_idle_with_work_to_collect()) {
            pool_lead(http_port_glance);
            thread->is_collecting = pool.queue.first == NULL && !pool.is_stopping;
            if (thread->is_collecting) {
                unlock();
                return;
            }
        } else if (can_lead()) {
            pool_lead(http_port_turn);
        } else {
            is_needed = follow(thread);
        }
        now = monotonic_now();
    }
    if (is_needed && !pool.is_stopping) {
        start_request(thread, now);
    } else {
        leave(thread);
    }
    unlock();
}

static bool add_thread(void);

static void run_thread(void *unused)
{
    struct pool_thread thread = {.row = vm_own_timings(), .wake = PTHREAD_COND_INITIALIZER};
    vm_defer_interrupts(true);
    vm_await_job(change_request, &thread);
    while (thread.connection != NULL || thread.is_collecting) {
        if (thread.is_collecting) {
            use_idle_time();
        } else {
            serving_thread = &thread;
            thread.outcome = rack_serve(thread.connection, &thread);
            serving_thread = NULL;
        }
        atomic_store_explicit(&pool.collector_has_work, vm_has_idle_work(), memory_order_relaxed);
        vm_await_job(change_request, &thread);
    }
    if (thread.outcome.kill != 0) {
        if (!pool.is_stopping && !add_thread()) {
            log_fatal("cannot replace a request thread");
        }
        vm_rethrow(thread.outcome.kill);
    }
}

static void spawn(void *unused)
{
    vm_start_thread("prong request", run_thread, NULL);
}

static bool add_thread(void)
{
    value thrown = vm_protect(spawn, NULL);
    lock();
    pool.thread_count += thrown == 0;
    unlock();
    return thrown == 0;
}

bool pool_claim_response(struct pool_thread *thread)
{
    enum claim expected = CLAIM_OPEN;
    return atomic_compare_exchange_strong(&thread->claim, &expected, CLAIM_ANSWERED) || expected == CLAIM_ANSWERED;
}

bool pool_has_expired(const struct pool_thread *thread)
{
    return thread->claim == CLAIM_EXPIRED;
}

void pool_detach(struct pool_thread *thread)
{
    lock();
    thread->is_detached = true;
    pool.context.on_detach(1);
    unlock();
}

void pool_begin_stream(struct pool_thread *thread)
{
    lock();
    bool is_allowed = !thread->is_stream && pool.figures->streams < pool.settings->max_streams;
    if (is_allowed) {
        thread->is_stream = true;
        pool.figures->busy_threads--;
        pool.figures->streams++;
        publish_load();
    }
    bool is_short = pool.thread_count < pool.settings->threads + pool.figures->streams;
    unlock();
    if (is_allowed && is_short && !add_thread()) {
        log_sparingly("cannot start a thread to stand in for a streaming response");
    }
}

void pool_visit_request(const struct thread_statistics *row,
                        void (*visit)(const struct http_request *request, uint64_t started, void *data), void *data)
{
    lock();
    struct pool_thread *thread;
    LIST_FOREACH(thread, &pool.threads, link)
    {
        if (thread->row == row && thread->connection != NULL) {
            visit(&thread->connection->parser.request, thread->started, data);
        }
    }
    unlock();
}

void pool_start(const struct pool_context *context)
{
    /* After a refork, this holds what the promoted worker left. */
    pool =
        (struct pool){.context = *context, .lock = PTHREAD_MUTEX_INITIALIZER, .ticker_wake = PTHREAD_COND_INITIALIZER};
    pool.settings = context->port->settings;
    pool.figures = context->figures;
    pool.queue = (struct request_queue){.settings = pool.settings, .figures = pool.figures, .opened = monotonic_now()};
    rack_forget_requests();
    ticker_prepare(&pool);
    publish_load();
    vm_set_before_blocking(before_blocking);
    for (uint64_t i = 0; i < pool.settings->threads; i++) {
        if (!add_thread()) {
            log_fatal("cannot start the request threads");
        }
    }
    ticker_start();
}

bool pool_has_left_loop(void)
{
    lock();
    bool is_led = pool.is_led;
    unlock();
    return !is_led;
}

uint64_t pool_last_request_time(void)
{
    lock();
    uint64_t time = pool.last_request_time;
    unlock();
    return time;
}

static bool has_requests(void)
{
    lock();
    bool any = pool.figures->busy_threads + pool.figures->streams > 0;
    unlock();
    return any;
}

static void await_requests(void *deadline)
{
    struct timespec pause = monotonic_timespec(RECHECK_NS);
    while (has_requests() && monotonic_now() < *(uint64_t *)deadline) {
        nanosleep(&pause, NULL);
    }
}

bool pool_await_requests(uint64_t deadline)
{
    vm_without_gvl(await_requests, &deadline);
    return !has_requests();
}

void pool_stop(void)
{
    lock();
    pool.is_stopping = true;
    while (!LIST_EMPTY(&pool.sleepers)) {
        rouse(LIST_FIRST(&pool.sleepers));
    }
    unlock();
    http_port_wake(pool.context.port);
}
