/* Moving bytes to and from the server, and waiting for them. */
#include "vm/ext/pg/pg.h"

static int await_socket(value connection, int events, uint64_t deadline)
{
    int socket = libpq.PQsocket(pg_connection_handle(connection));
    if (socket < 0)
        pg_connection_raise(connection, pg_connection_bad, "PQsocket() can't get socket descriptor: ");
    return thread_wait_descriptor(socket, events, deadline);
}

static void consume_input(value connection, const char *prefix)
{
    if (libpq.PQconsumeInput(pg_connection_handle(connection)))
        return;
    pg_connection_forget_socket(connection);
    pg_connection_raise(connection, pg_connection_bad, prefix);
}

static bool try_flush(value connection)
{
    int status = libpq.PQflush(pg_connection_handle(connection));
    if (status < 0)
        pg_connection_raise(connection, pg_error, "");
    return status == 0;
}

/* The server may not read on until what it has written has been read. */
static bool flush_until(value connection, uint64_t deadline)
{
    while (!try_flush(connection)) {
        int events = await_socket(connection, POLLIN | POLLOUT, deadline);
        if (!events)
            return false;
        if (events & ~POLLOUT)
            consume_input(connection, "");
    }
    return true;
}

void pg_await_flush(value connection)
{
    flush_until(connection, NO_DEADLINE);
}

static bool is_busy(value connection)
{
    bool busy = libpq.PQisBusy(pg_connection_handle(connection));
    pg_notice_rethrow(connection);
    return busy;
}

/* Sends and receives what it can. The caller looks again for what it awaits, as even a flush may read. */
static bool await_progress(value connection, uint64_t deadline)
{
    if (!await_socket(connection, try_flush(connection) ? POLLIN : POLLIN | POLLOUT, deadline))
        return false;
    consume_input(connection, "PQconsumeInput() ");
    return true;
}

bool pg_await_result(value connection, uint64_t deadline)
{
    if (!is_busy(connection))
        return true;
    if (!flush_until(connection, deadline))
        return false;
    while (is_busy(connection)) {
        if (!await_progress(connection, deadline))
            return false;
    }
    return true;
}

PGresult *pg_await_next_result(value connection)
{
    pg_await_result(connection, NO_DEADLINE);
    return libpq.PQgetResult(pg_connection_handle(connection));
}

static PGresult *replace_latest(struct pg_connection *connection, PGresult *result)
{
    PGresult *latest = connection->latest;
    connection->latest = result;
    return latest;
}

value pg_await_last_result(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    libpq.PQclear(replace_latest(connection, NULL));
    for (PGresult *result; (result = pg_await_next_result(object));) {
        libpq.PQclear(replace_latest(connection, result));
        ExecStatusType status = libpq.PQresultStatus(result);
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH)
            break;
    }
    value result = pg_result_mapped(object, replace_latest(connection, NULL));
    pg_notice_rethrow(object);
    return is_nil(result) ? result : pg_result_check(result);
}

static uint64_t deadline_from_timeout(value timeout)
{
    if (!is_truthy(timeout))
        return NO_DEADLINE;
    double seconds = convert_to_double(timeout);
    return deadline_from_interval(float_new(seconds < 0 ? 0 : seconds));
}

static value connection_block(value self, int argc, const value *argv)
{
    return boolean(pg_await_result(self, argc > 0 ? deadline_from_timeout(argv[0]) : NO_DEADLINE));
}

static value connection_is_busy(value self, int argc, const value *argv)
{
    return boolean(is_busy(self));
}

static value connection_consume_input(value self, int argc, const value *argv)
{
    consume_input(self, "");
    return VALUE_NIL;
}

static value connection_flush(value self, int argc, const value *argv)
{
    pg_await_flush(self);
    return VALUE_TRUE;
}

static value connection_try_flush(value self, int argc, const value *argv)
{
    return boolean(try_flush(self));
}

static value connection_defer_flush(value self, int argc, const value *argv)
{
    pg_connection_of(self)->defers_flush = is_truthy(argv[0]);
    return argv[0];
}

static value connection_get_result(value self, int argc, const value *argv)
{
    value result = pg_result_mapped(self, pg_await_next_result(self));
    pg_notice_rethrow(self);
    return pg_result_yield(result);
}

static value connection_get_last_result(value self, int argc, const value *argv)
{
    return pg_await_last_result(self);
}

/* Drops the next result, and gives its status; nil after the last. */
static value connection_skip_result(value self, int argc, const value *argv)
{
    PGresult *result = pg_await_next_result(self);
    value status = result ? fixnum(libpq.PQresultStatus(result)) : VALUE_NIL;
    libpq.PQclear(result);
    pg_notice_rethrow(self);
    return status;
}

static value connection_notifies(value self, int argc, const value *argv)
{
    int encoding = pg_connection_encoding(self);
    PGnotify *notice = libpq.PQnotifies(pg_connection_handle(self));
    value found = VALUE_NIL;
    if (notice) {
        value pairs[] = {SYM("relname"), pg_text(notice->relname, encoding), SYM("be_pid"), fixnum(notice->be_pid),
                         SYM("extra"),   pg_text(notice->extra, encoding)};
        libpq.PQfreemem(notice);
        found = hash_from_pairs(COUNT_OF(pairs), pairs);
    }
    pg_notice_rethrow(self);
    return found;
}

static value connection_await_notification(value self, int argc, const value *argv)
{
    uint64_t deadline = deadline_from_timeout(argv[0]);
    if (!flush_until(self, deadline))
        return VALUE_NIL;
    value found;
    while (is_nil(found = connection_notifies(self, 0, NULL)) && await_progress(self, deadline))
        continue;
    return found;
}

static value connection_await_input(value self, int argc, const value *argv)
{
    return boolean(await_progress(self, NO_DEADLINE));
}

static const struct builtin methods[] = {
    {"__await_input", connection_await_input, 0, 0, BUILTIN_PRIVATE},
    {"__await_notification", connection_await_notification, 1, 1, BUILTIN_PRIVATE},
    {"__defer_flush", connection_defer_flush, 1, 1, BUILTIN_PRIVATE},
    {"__skip_result", connection_skip_result, 0, 0, BUILTIN_PRIVATE},
    {"__try_flush", connection_try_flush, 0, 0, BUILTIN_PRIVATE},
    {"async_flush", connection_flush, 0, 0, 0},
    {"async_get_last_result", connection_get_last_result, 0, 0, 0},
    {"block", connection_block, 0, 1, 0},
    {"consume_input", connection_consume_input, 0, 0, 0},
    {"is_busy", connection_is_busy, 0, 0, 0},
    {"notifies", connection_notifies, 0, 0, 0},
    {"sync_get_result", connection_get_result, 0, 0, 0},
    {0},
};

void pg_waiting_initialize(void)
{
    define_methods(pg_connection_class, methods);
}
