/* Quoting for SQL text, and hashing passwords. With a connection, these follow its encoding and settings. */
#include "vm/ext/pg/pg.h"

static value checked_string(value object)
{
    if (!is_string(object))
        error_raise(error_type, "wrong argument type %K (expected String)", object);
    return object;
}

static value exported_without_nul(value object, int encoding)
{
    value string = pg_export(convert_to_string(object), encoding);
    if (memchr(string_bytes(string), 0, string_length(string)))
        error_raise(error_argument, "string contains null byte");
    return string;
}

/* libpq may change a connection's error message here, so a connection that cannot talk cannot escape either. An
 * inherited one can: a child may quote before it has found out that it has to reconnect. */
static PGconn *escaping_handle(value connection)
{
    if (pg_connection_is_inherited(pg_connection_of(connection)))
        return pg_connection_settings(connection);
    return pg_connection_handle(connection);
}

static value escape_string(value self, int argc, const value *argv)
{
    bool connected = !is_module(self);
    value original = convert_to_string(argv[0]);
    int encoding = connected ? pg_connection_encoding(self) : string_encoding(original);
    value string = exported_without_nul(original, encoding);
    size_t length = (size_t)string_length(string);
    value escaped = string_new(NULL, (long)(2 * length + 1), encoding);
    int failed = 0;
    if (connected)
        length = libpq.PQescapeStringConn(escaping_handle(self), string_bytes(escaped), string_bytes(string), length,
                                          &failed);
    else
        length = libpq.PQescapeString(string_bytes(escaped), string_bytes(string), length);
    if (failed)
        pg_connection_raise(self, pg_error, "");
    string_set_length(escaped, (long)length);
    return escaped;
}

static value quote(value connection, value object, typeof(PQescapeLiteral) *function)
{
    int encoding = pg_connection_encoding(connection);
    const char *text = pg_export_text(object, encoding);
    char *quoted = function(escaping_handle(connection), text, strlen(text));
    if (!quoted)
        pg_connection_raise(connection, pg_error, "");
    return pg_take_text(quoted, encoding);
}

static value escape_literal(value self, int argc, const value *argv)
{
    return quote(self, argv[0], libpq.PQescapeLiteral);
}

static value escape_identifier(value self, int argc, const value *argv)
{
    return quote(self, argv[0], libpq.PQescapeIdentifier);
}

static value escape_bytea(value self, int argc, const value *argv)
{
    const unsigned char *bytes = (unsigned char *)string_bytes(checked_string(argv[0]));
    size_t length = (size_t)string_length(argv[0]);
    unsigned char *escaped = is_module(self) ? libpq.PQescapeBytea(bytes, length, &length)
                                             : libpq.PQescapeByteaConn(escaping_handle(self), bytes, length, &length);
    if (!escaped)
        error_raise(error_no_memory, "failed to allocate an escaped string");
    return pg_take_text((char *)escaped, ENCODING_BINARY);
}

value pg_unescape_bytea(const char *text)
{
    size_t length;
    unsigned char *bytes = libpq.PQunescapeBytea((const unsigned char *)text, &length);
    if (!bytes)
        error_raise(error_no_memory, "failed to allocate an unescaped string");
    value string = string_new((char *)bytes, (long)length, ENCODING_BINARY);
    libpq.PQfreemem(bytes);
    return string;
}

static value unescape_bytea(value self, int argc, const value *argv)
{
    return pg_unescape_bytea(string_to_text(checked_string(argv[0])));
}

/* With an algorithm given, libpq does not ask the server for one. */
static value encrypt_password(value self, int argc, const value *argv)
{
    const char *password = string_to_text(checked_string(argv[0]));
    const char *user = string_to_text(checked_string(argv[1]));
    if (is_module(self))
        return pg_take_text(libpq.PQencryptPassword(password, user), ENCODING_BINARY);
    const char *algorithm = string_to_text(argv[2]);
    char *encrypted = libpq.PQencryptPasswordConn(pg_connection_handle(self), password, user, algorithm);
    if (!encrypted)
        pg_connection_raise(self, pg_error, "");
    return pg_take_text(encrypted, ENCODING_BINARY);
}

static const struct builtin shared_methods[] = {
    {"escape", escape_string, 1, 1, 0},
    {"escape_bytea", escape_bytea, 1, 1, 0},
    {"escape_string", escape_string, 1, 1, 0},
    {"unescape_bytea", unescape_bytea, 1, 1, 0},
    {0},
};

static const struct builtin singleton_methods[] = {{"encrypt_password", encrypt_password, 2, 2, 0}, {0}};

static const struct builtin methods[] = {
    {"__encrypt_password", encrypt_password, 3, 3, BUILTIN_PRIVATE},
    {"escape_identifier", escape_identifier, 1, 1, 0},
    {"escape_literal", escape_literal, 1, 1, 0},
    {0},
};

void pg_escape_initialize(void)
{
    define_singleton_methods(pg_connection_class, shared_methods);
    define_singleton_methods(pg_connection_class, singleton_methods);
    define_methods(pg_connection_class, shared_methods);
    define_methods(pg_connection_class, methods);
}
