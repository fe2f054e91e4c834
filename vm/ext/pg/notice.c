/* The server's notices, and the trace of the protocol. A notice lives only during libpq's callback, so its handler runs
 * there, with the connection refusing other use; what it raises goes on after libpq has returned. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "vm/ext/pg/pg.h"

struct delivery {
    struct pg_connection *connection;
    const PGresult *notice;
    struct pg_result *result;
};

static value deliver(void *data)
{
    struct delivery *delivery = data;
    delivery->result = pg_result_new((value)delivery->connection, (PGresult *)delivery->notice, true);
    return CALL(delivery->connection->notice_handler, "call", (value)delivery->result);
}

static void receive_notice(void *data, const PGresult *notice)
{
    struct pg_connection *connection = data;
    if (!is_truthy(connection->notice_handler)) {
        connection->default_receiver(NULL, notice);
        return;
    }
    if (connection->notice_thrown)
        return;
    struct delivery delivery = {connection, notice, NULL};
    value thrown;
    connection->in_libpq = true;
    error_protect(deliver, &delivery, &thrown);
    connection->in_libpq = false;
    if (delivery.result)
        pg_result_release(delivery.result);
    STORE(connection, connection->notice_thrown, thrown);
}

void pg_notice_listen(struct pg_connection *connection)
{
    connection->default_receiver = libpq.PQsetNoticeReceiver(connection->handle, receive_notice, connection);
}

void pg_notice_rethrow(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    value thrown = connection->notice_thrown;
    if (LIKELY(!thrown))
        return;
    connection->notice_thrown = 0;
    error_rethrow(thrown);
}

static value connection_handle_notices(value self, int argc, const value *argv)
{
    struct pg_connection *connection = pg_connection_of(self);
    pg_connection_settings(self);
    STORE(connection, connection->notice_handler, argv[0]);
    return VALUE_NIL;
}

static value connection_untrace(value self, int argc, const value *argv)
{
    struct pg_connection *connection = pg_connection_of(self);
    libpq.PQuntrace(pg_connection_handle(self));
    if (connection->trace)
        fclose(connection->trace);
    connection->trace = NULL;
    return VALUE_NIL;
}

static value connection_trace(value self, int argc, const value *argv)
{
    int original = convert_to_int(argv[0]);
    connection_untrace(self, 0, NULL);
    int descriptor = fcntl(original, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        error_raise_errno(errno, "dup");
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        close(descriptor);
        error_raise(error_argument, "stream is not writable");
    }
    /* Nothing is left in the buffer for a forked child to write again. */
    setvbuf(stream, NULL, _IOLBF, 0);
    pg_connection_of(self)->trace = stream;
    libpq.PQtrace(pg_connection_handle(self), stream);
    return VALUE_NIL;
}

static const struct builtin methods[] = {
    {"__handle_notices", connection_handle_notices, 1, 1, BUILTIN_PRIVATE},
    {"__trace", connection_trace, 1, 1, BUILTIN_PRIVATE},
    {"untrace", connection_untrace, 0, 0, 0},
    {0},
};

void pg_notice_initialize(void)
{
    define_methods(pg_connection_class, methods);
}
