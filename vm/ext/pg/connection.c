/* The life of a PG::Connection: connecting, closing, and what a fork does to it. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "vm/ext/pg/pg.h"

/* Roughly libpq's two buffers and its own state. The descriptor is what is scarce. */
enum {
    CONNECTION_WEIGHT = 64 * 1024
};

static struct list_node open_connections;
static unsigned generation;

bool pg_connection_is_inherited(const struct pg_connection *connection)
{
    return connection->generation != generation;
}

/* Holding the socket would keep the parent's session, and its locks, alive after the parent has died. The number stays
 * taken, so that libpq's farewell and its close reach nothing else. */
static void disown_socket(struct pg_connection *connection, int null)
{
    /* A thread of the parent may have been between closing one socket and opening the next. */
    bool is_connecting = connection->in_libpq && !connection->default_receiver;
    int socket = is_connecting ? -1 : libpq.PQsocket(connection->handle);
    if (socket >= 0 && dup3(null, socket, O_CLOEXEC) < 0)
        connection->in_libpq = true;
}

static void disown_all(void)
{
    generation++;
    if (list_is_empty(&open_connections))
        return;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    LIST_EACH (&open_connections, node)
        disown_socket(LIST_OWNER(node, struct pg_connection, sibling), null);
    if (null >= 0)
        close(null);
}

static void close_handle(struct pg_connection *connection)
{
    if (!connection->handle)
        return;
    list_remove(&connection->sibling);
    /* A handle that a thread of the parent was changing, or that still has the parent's socket, is left as it is. */
    if (!connection->in_libpq) {
        libpq.PQclear(connection->latest);
        libpq.PQfinish(connection->handle);
        if (connection->trace)
            fclose(connection->trace);
    }
    connection->handle = NULL;
    connection->latest = NULL;
    connection->trace = NULL;
    connection->default_receiver = NULL;
    connection->in_libpq = false;
}

static void trace_connection(void *native, struct gc_visitor *visitor)
{
    struct pg_connection *connection = native;
    gc_visit(visitor, &connection->socket_io);
    gc_visit(visitor, &connection->query_map);
    gc_visit(visitor, &connection->result_map);
    gc_visit(visitor, &connection->notice_handler);
    gc_visit(visitor, &connection->notice_thrown);
}

static void clean_up_connection(void *native)
{
    close_handle(native);
}

static const struct native_type connection_type = {
    .name = "PG::Connection", .trace = trace_connection, .cleanup = clean_up_connection};

static value allocate_connection(value klass)
{
    struct pg_connection *connection = native_new(klass, &connection_type, sizeof *connection);
    connection->encoding_id = -1;
    field_set((value)connection, SYM("@calls_to_put_copy_data"), fixnum(0));
    return (value)connection;
}

struct pg_connection *pg_connection_of(value object)
{
    return native_get(object, &connection_type);
}

static _Noreturn void raise_message(value object, value klass, value message)
{
    value error = error_new(klass, message);
    field_set(error, SYM("@connection"), object);
    error_raise_exception(error);
}

void pg_connection_raise(value object, value klass, const char *prefix)
{
    value message = pg_text(prefix, ENCODING_BINARY);
    string_append_text(message, libpq.PQerrorMessage(pg_connection_settings(object)));
    raise_message(object, klass, message);
}

static void check_idle(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    object_check_frozen(object);
    if (UNLIKELY(connection->in_libpq) && !pg_connection_is_inherited(connection))
        raise_message(object, pg_error, string_from_text("connection is in use: it is connecting or giving a notice"));
}

PGconn *pg_connection_settings(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    if (UNLIKELY(!connection->handle))
        raise_message(object, pg_connection_bad, string_from_text("connection is closed"));
    /* A notice's handler holds the GVL, and may read the settings. A thread that connects does not. */
    if (UNLIKELY(connection->in_libpq) && !connection->default_receiver)
        raise_message(object, pg_error, string_from_text("connection is in use: it is connecting"));
    return connection->handle;
}

PGconn *pg_connection_own(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    if (UNLIKELY(pg_connection_is_inherited(connection)) && connection->handle) {
        raise_message(object, pg_connection_bad,
                      string_from_text("connection is closed in this process: it was opened before a fork, and "
                                       "belongs to the parent"));
    }
    return pg_connection_settings(object);
}

PGconn *pg_connection_handle(value object)
{
    check_idle(object);
    return pg_connection_own(object);
}

int pg_connection_encoding(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    int id = libpq.PQclientEncoding(pg_connection_settings(object));
    /* A broken connection has none, and keeps its last. */
    if (UNLIKELY(id != connection->encoding_id) && id >= 0) {
        connection->encoding = pg_encoding_named(libpq.pg_encoding_to_char(id));
        connection->encoding_id = id;
    }
    return connection->encoding;
}

void pg_connection_forget_socket(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    value io = connection->socket_io;
    connection->socket_io = VALUE_NIL;
    if (is_truthy(io))
        CALL(io, "close");
}

static void close_connection(value object)
{
    struct pg_connection *connection = pg_connection_of(object);
    check_idle(object);
    pg_connection_forget_socket(object);
    check_idle(object);
    if (connection->handle && !connection->in_libpq && libpq.PQsocket(connection->handle) >= 0)
        thread_descriptor_closing(libpq.PQsocket(connection->handle));
    close_handle(connection);
}

static value connection_finish(value self, int argc, const value *argv)
{
    if (!pg_connection_of(self)->handle)
        pg_connection_settings(self);
    close_connection(self);
    return VALUE_NIL;
}

static value connection_is_finished(value self, int argc, const value *argv)
{
    return boolean(!pg_connection_of(self)->handle);
}

/* These two may resolve a name, read files, hash a password or shake hands, so they run without the GVL. */
struct attempt {
    const char *settings;
    PGconn *handle;
    int status;
};

static void start_attempt(void *data)
{
    struct attempt *attempt = data;
    attempt->handle = libpq.PQconnectStart(attempt->settings);
}

static void poll_attempt(void *data)
{
    struct attempt *attempt = data;
    attempt->status = libpq.PQconnectPoll(attempt->handle);
}

static void run_attempt(struct pg_connection *connection, void (*step)(void *data), struct attempt *attempt)
{
    connection->in_libpq = true;
    thread_without_gvl_uninterrupted(step, attempt);
    connection->in_libpq = false;
}

/* Closes the handle that it has, and starts another. */
static value connection_start(value self, int argc, const value *argv)
{
    struct pg_connection *connection = pg_connection_of(self);
    struct attempt attempt = {.settings = string_to_text(argv[0])};
    close_connection(self);
    connection->generation = generation;
    run_attempt(connection, start_attempt, &attempt);
    if (!attempt.handle)
        error_raise(error_no_memory, "failed to allocate a connection");
    connection->handle = attempt.handle;
    list_append(&open_connections, &connection->sibling);
    gc_account_external(CONNECTION_WEIGHT);
    if (libpq.PQstatus(attempt.handle) == CONNECTION_BAD)
        pg_connection_raise(self, pg_connection_bad, "");
    return VALUE_NIL;
}

static value connection_poll(value self, int argc, const value *argv)
{
    struct pg_connection *connection = pg_connection_of(self);
    /* libpq may move on to another address, with another socket. */
    pg_connection_forget_socket(self);
    struct attempt attempt = {.handle = pg_connection_handle(self)};
    if (connection->default_receiver)
        return fixnum(libpq.PQconnectPoll(attempt.handle));
    run_attempt(connection, poll_attempt, &attempt);
    if (attempt.status == PGRES_POLLING_OK) {
        libpq.PQsetnonblocking(attempt.handle, 1);
        pg_notice_listen(connection);
    }
    return fixnum(attempt.status);
}

static value connection_socket_io(value self, int argc, const value *argv)
{
    struct pg_connection *connection = pg_connection_of(self);
    int socket = libpq.PQsocket(pg_connection_own(self));
    if (is_truthy(connection->socket_io))
        return connection->socket_io;
    if (socket < 0)
        raise_message(self, pg_connection_bad, string_from_text("PQsocket() can't get socket descriptor"));
    STORE(connection, connection->socket_io, CALL(self, "__borrow_socket", fixnum(socket)));
    return connection->socket_io;
}

/* The two type maps, each nil where every value is a string; and whether names are symbols. */
static value connection_configure(value self, int argc, const value *argv)
{
    struct pg_connection *connection = pg_connection_of(self);
    STORE(connection, connection->query_map, argv[0]);
    STORE(connection, connection->result_map, argv[1]);
    connection->symbol_names = is_truthy(argv[2]);
    return VALUE_NIL;
}

static const struct builtin methods[] = {
    {"__configure", connection_configure, 3, 3, BUILTIN_PRIVATE},
    {"connect_poll", connection_poll, 0, 0, 0},
    {"finish", connection_finish, 0, 0, 0},
    {"finished?", connection_is_finished, 0, 0, 0},
    {"reset_start2", connection_start, 1, 1, BUILTIN_PRIVATE},
    {"socket_io", connection_socket_io, 0, 0, 0},
    {0},
};

void pg_connection_initialize(void)
{
    list_initialize(&open_connections);
    pthread_atfork(NULL, NULL, disown_all);
    class_set_allocator(pg_connection_class, allocate_connection);
    define_methods(pg_connection_class, methods);
}
