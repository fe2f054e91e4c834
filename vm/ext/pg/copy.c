/* The steps of COPY, none of which waits. Each gives false when it would have to. */
#include "vm/ext/pg/pg.h"

static value outcome(value connection, int status)
{
    pg_notice_rethrow(connection);
    if (status < 0)
        pg_connection_raise(connection, pg_error, "");
    return boolean(status > 0);
}

static value put_copy_data(value self, int argc, const value *argv)
{
    if (!is_string(argv[0]))
        error_raise(error_type, "wrong argument type %K (expected String)", argv[0]);
    if (string_length(argv[0]) > INT_MAX)
        error_raise(error_range, "COPY data is too long: %ld bytes", string_length(argv[0]));
    /* A notice's handler may run before libpq has copied the bytes. */
    value data = is_truthy(pg_connection_of(self)->notice_handler) ? string_frozen(argv[0]) : argv[0];
    return outcome(self, libpq.PQputCopyData(pg_connection_handle(self), string_bytes(data), (int)string_length(data)));
}

static value put_copy_end(value self, int argc, const value *argv)
{
    const char *failure = is_nil(argv[0]) ? NULL : pg_export_text(argv[0], pg_connection_encoding(self));
    return outcome(self, libpq.PQputCopyEnd(pg_connection_handle(self), failure));
}

/* A row, or nil after the last. */
static value get_copy_data(value self, int argc, const value *argv)
{
    char *bytes = NULL;
    int length = libpq.PQgetCopyData(pg_connection_handle(self), &bytes, 1);
    value row = length > 0 ? string_new(bytes, length, ENCODING_BINARY) : VALUE_NIL;
    libpq.PQfreemem(bytes);
    return is_truthy(outcome(self, length == -1 ? 1 : length)) ? row : VALUE_FALSE;
}

static const struct builtin methods[] = {
    {"__get_copy_data", get_copy_data, 0, 0, BUILTIN_PRIVATE},
    {"__put_copy_data", put_copy_data, 1, 1, BUILTIN_PRIVATE},
    {"__put_copy_end", put_copy_end, 1, 1, BUILTIN_PRIVATE},
    {0},
};

void pg_copy_initialize(void)
{
    define_methods(pg_connection_class, methods);
}
