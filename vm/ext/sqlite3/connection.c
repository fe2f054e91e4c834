#include "vm/ext/sqlite3/connection.h"

#include <pthread.h>

#include "vm/ext/sqlite3/sqlite.h"

enum {
    /* The library's instructions between poll points: some tens of microseconds. */
    PROGRESS_INTERVAL = 1000,
    /* Threads seldom share a connection, so one that finds it taken just looks again. */
    TURN_POLL_NS = 500000,
    /* Strict turns would cost a thread switch for every row, so only a thread that has waited this long claims one. */
    TURN_PATIENCE_NS = 10000000,
    /* Stands for a connection's cache and descriptors, so that forgotten ones bring on a collection. */
    CONNECTION_WEIGHT = 256 * 1024,
};

/* A handle that was collected while some call was in progress. */
struct orphan {
    struct orphan *next;
    struct sqlite_handle handle;
};

_Thread_local struct sqlite_call *sqlite_current_call;
static struct list_node connections;
static struct orphan *orphans;
static unsigned calls_in_progress;

struct sqlite_connection *sqlite_connection_new(bool is_read_only)
{
    struct sqlite_connection *connection = memory_allocate_zeroed(1, sizeof *connection);
    connection->references = 1;
    connection->is_read_only = is_read_only;
    list_append(&connections, &connection->node);
    gc_account_external(CONNECTION_WEIGHT);
    return connection;
}

/* Calls */

static void occupy(struct sqlite_connection *connection)
{
    connection->references++;
    connection->depth++;
    connection->fiber = fiber_current();
    connection->thread = thread_current();
}

static void release(struct sqlite_connection *connection, bool may_wait)
{
    if (!connection || --connection->references > 0)
        return;
    list_remove(&connection->node);
    if (connection->database) {
        struct sqlite_call call = {.handle.connection = connection, .is_muted = true};
        sqlite_current_call = may_wait ? &call : NULL;
        calls_in_progress++;
        libsqlite.sqlite3_close_v2(connection->database);
        calls_in_progress--;
        sqlite_current_call = NULL;
    }
    free(connection);
}

void sqlite_call_begin(struct sqlite_call *call, const struct sqlite_handle *handle)
{
    *call = (struct sqlite_call){.handle = *handle};
    occupy(handle->connection);
    if (handle->source)
        occupy(handle->source);
    calls_in_progress++;
    sqlite_current_call = call;
}

void sqlite_call_end(struct sqlite_call *call)
{
    sqlite_current_call = NULL;
    calls_in_progress--;
    call->handle.connection->depth--;
    if (call->handle.source)
        call->handle.source->depth--;
    release(call->handle.connection, true);
    release(call->handle.source, true);
    if (UNLIKELY(call->thrown))
        error_rethrow(call->thrown);
}

bool sqlite_call_ruby(protected_function body, void *data)
{
    struct sqlite_call *call = sqlite_current_call;
    if (!call || call->is_muted || call->thrown)
        return false;
    sqlite_current_call = NULL;
    error_protect(body, data, &call->thrown);
    sqlite_current_call = call;
    return !call->thrown;
}

bool sqlite_call_pause(protected_function body, void *data)
{
    struct sqlite_handle *handle = &sqlite_current_call->handle;
    struct sqlite_connection *source = handle->source ? handle->source : handle->connection;
    handle->connection->is_paused = source->is_paused = true;
    bool completed = sqlite_call_ruby(body, data);
    handle->connection->is_paused = source->is_paused = false;
    return completed;
}

/* Long statements */

static value poll_vm(void *data)
{
    thread_poll();
    return VALUE_NIL;
}

/* Stopping a write rolls back the whole of its transaction, which the program would not know. */
static bool can_stop_alone(const struct sqlite_handle *handle)
{
    return libsqlite.sqlite3_get_autocommit(handle->connection->database) ||
           (handle->statement && libsqlite.sqlite3_stmt_readonly(handle->statement));
}

static bool has_timed_out(struct sqlite_connection *connection)
{
    if (connection->statement_timeout_ns <= 0)
        return false;
    if (!connection->statement_deadline)
        connection->statement_deadline = clock_now() + connection->statement_timeout_ns;
    return clock_now() > connection->statement_deadline;
}

static int should_stop(void *connection)
{
    struct sqlite_call *call = sqlite_current_call;
    if (!call || call->is_muted)
        return false;
    if (atomic_load_explicit(&thread_poll_word, memory_order_relaxed)) {
        bool were_deferred = thread_defer_interrupts(true);
        thread_defer_interrupts(were_deferred || !can_stop_alone(&call->handle));
        sqlite_call_pause(poll_vm, NULL);
        thread_defer_interrupts(were_deferred);
    }
    return (call->thrown && can_stop_alone(&call->handle)) || has_timed_out(connection);
}

void sqlite_watch_progress(struct sqlite_connection *connection)
{
    libsqlite.sqlite3_progress_handler(connection->database, PROGRESS_INTERVAL, should_stop, connection);
}

/* Closing */

static void finish(const struct sqlite_handle *handle)
{
    if (!handle->connection->database || (handle->source && !handle->source->database))
        return;
    if (handle->statement)
        libsqlite.sqlite3_finalize(handle->statement);
    if (handle->backup)
        libsqlite.sqlite3_backup_finish(handle->backup);
}

static void close_in_call(struct sqlite_handle *handle, bool is_muted)
{
    struct sqlite_call call;
    sqlite_call_begin(&call, handle);
    call.is_muted = is_muted;
    *handle = (struct sqlite_handle){0};
    finish(&call.handle);
    call.handle.connection->references--;
    if (call.handle.source)
        call.handle.source->references--;
    sqlite_call_end(&call);
}

void sqlite_handle_close(struct sqlite_handle *handle)
{
    if (handle->connection)
        close_in_call(handle, false);
}

static void add_orphan(struct orphan *orphan)
{
    orphan->next = orphans;
    orphans = orphan;
}

/* The collector cannot wait, and a call on any connection may hold the mutex of a shared cache. */
void sqlite_handle_abandon(struct sqlite_handle *handle)
{
    if (!handle->connection)
        return;
    if (calls_in_progress == 0) {
        finish(handle);
        release(handle->connection, false);
        release(handle->source, false);
        return;
    }
    struct orphan *orphan = memory_allocate(sizeof *orphan);
    orphan->handle = *handle;
    add_orphan(orphan);
}

static void close_orphans(void)
{
    struct orphan *next = orphans;
    orphans = NULL;
    while (next) {
        struct orphan *orphan = next;
        next = orphan->next;
        if (orphan->handle.connection->depth > 0 || (orphan->handle.source && orphan->handle.source->depth > 0)) {
            add_orphan(orphan);
        } else {
            close_in_call(&orphan->handle, true);
            free(orphan);
        }
    }
}

/* Turns */

static bool is_available(struct sqlite_connection *connection, uint64_t waiting_since)
{
    if (!connection)
        return true;
    if (connection->depth > 0 && connection->thread == thread_current()) {
        if (connection->is_paused || connection->fiber != fiber_current())
            sqlite_raise_misuse("cannot use a database while one of its statements is suspended in this thread");
        return true;
    }
    uint64_t now = clock_now();
    if (connection->claimant && connection->claimant != thread_current() && now < connection->claim_deadline)
        return false;
    bool claims = connection->depth > 0 && now - waiting_since > TURN_PATIENCE_NS;
    connection->claimant = claims ? thread_current() : VALUE_FALSE;
    connection->claim_deadline = now + TURN_PATIENCE_NS;
    return connection->depth == 0;
}

void sqlite_await_turn(const struct sqlite_handle *handle)
{
    if (UNLIKELY(orphans))
        close_orphans();
    const struct sqlite_connection *connection = handle->connection;
    if (LIKELY(!connection || (connection->depth == 0 && !connection->claimant && !handle->source)))
        return;
    uint64_t start = clock_now();
    while (!is_available(handle->connection, start) || !is_available(handle->source, start))
        thread_sleep(clock_now() + TURN_POLL_NS);
}

/* The process */

#define EACH_CONNECTION(connection) \
    for (struct sqlite_connection *connection = LIST_OWNER(connections.next, struct sqlite_connection, node); \
         &connection->node != &connections; \
         connection = LIST_OWNER(connection->node.next, struct sqlite_connection, node))

/* Closing a connection here would roll back or checkpoint under the parent's feet, so its memory is simply left. */
static void discard_inherited(void)
{
    calls_in_progress = 0;
    EACH_CONNECTION(connection)
    {
        if (!connection->is_read_only || connection->depth > 0)
            connection->database = NULL;
        if (connection->thread == thread_current())
            calls_in_progress += connection->depth;
        else
            connection->depth = 0;
    }
    sqlite_system_forked();
}

static void close_with_statements(sqlite3 *database)
{
    /* Even an attempt that fails has virtual tables finalize the statements that are theirs. */
    if (libsqlite.sqlite3_close(database) == SQLITE_OK)
        return;
    for (sqlite3_stmt *statement; (statement = libsqlite.sqlite3_next_stmt(database, NULL));)
        libsqlite.sqlite3_finalize(statement);
    libsqlite.sqlite3_close(database);
}

/* The last close folds the write-ahead log into the database's file, which is all that people copy. */
void sqlite_connections_close(void)
{
    EACH_CONNECTION(connection)
    {
        if (connection->database && calls_in_progress == 0)
            close_with_statements(connection->database);
        connection->database = NULL;
    }
}

void sqlite_connections_initialize(void)
{
    list_initialize(&connections);
    sqlite_system_initialize();
    pthread_atfork(NULL, NULL, discard_inherited);
}
