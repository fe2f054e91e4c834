/* A connection's settings and state, as libpq knows them without asking the server. */
#include <sys/socket.h>

#include "vm/ext/pg/pg.h"

static value binary_text(const char *text)
{
    return pg_text(text, ENCODING_BINARY);
}

#define READING(name, function, convert) \
    static value name(value self, int argc, const value *argv) \
    { \
        return convert(libpq.function(pg_connection_settings(self))); \
    }

READING(read_database, PQdb, binary_text)
READING(read_user, PQuser, binary_text)
READING(read_password, PQpass, binary_text)
READING(read_host, PQhost, binary_text)
READING(read_address, PQhostaddr, binary_text)
READING(read_port, PQport, binary_text)
READING(read_options, PQoptions, binary_text)
READING(read_error_message, PQerrorMessage, binary_text)
READING(read_backend_pid, PQbackendPID, fixnum)
READING(read_protocol_version, PQprotocolVersion, fixnum)
READING(read_server_version, PQserverVersion, fixnum)
READING(read_pipeline_status, PQpipelineStatus, fixnum)
READING(read_needs_password, PQconnectionNeedsPassword, boolean)
READING(read_used_password, PQconnectionUsedPassword, boolean)
READING(read_ssl_in_use, PQsslInUse, boolean)

static value read_status(value self, int argc, const value *argv)
{
    PGconn *handle = pg_connection_settings(self);
    return fixnum(pg_connection_is_inherited(pg_connection_of(self)) ? CONNECTION_BAD : libpq.PQstatus(handle));
}

static value read_transaction_status(value self, int argc, const value *argv)
{
    PGconn *handle = pg_connection_settings(self);
    bool inherited = pg_connection_is_inherited(pg_connection_of(self));
    return fixnum(inherited ? PQTRANS_UNKNOWN : libpq.PQtransactionStatus(handle));
}

static value read_parameter_status(value self, int argc, const value *argv)
{
    const char *name = string_to_text(argv[0]);
    return binary_text(libpq.PQparameterStatus(pg_connection_settings(self), name));
}

static value read_client_encoding(value self, int argc, const value *argv)
{
    return binary_text(libpq.pg_encoding_to_char(libpq.PQclientEncoding(pg_connection_settings(self))));
}

static value read_internal_encoding(value self, int argc, const value *argv)
{
    return encoding_object(pg_connection_encoding(self));
}

static value read_ssl_attribute(value self, int argc, const value *argv)
{
    const char *name = string_to_text(argv[0]);
    return binary_text(libpq.PQsslAttribute(pg_connection_settings(self), name));
}

static value read_ssl_attribute_names(value self, int argc, const value *argv)
{
    value names = array_new(0);
    for (const char *const *name = libpq.PQsslAttributeNames(pg_connection_settings(self)); *name; name++)
        array_push(names, binary_text(*name));
    return names;
}

/* The gem's Ruby half writes the request to cancel by itself, so as not to block, and needs the secret for it. libpq
 * has no function for that; this is how its PGcancel starts. */
struct cancel_prefix {
    struct {
        struct sockaddr_storage address;
        socklen_t length;
    } server;
    int pid;
    int key;
};

static value read_backend_key(value self, int argc, const value *argv)
{
    PGconn *handle = pg_connection_own(self);
    PGcancel *cancel = libpq.PQgetCancel(handle);
    if (!cancel)
        pg_connection_raise(self, pg_error, "Invalid connection! ");
    struct cancel_prefix prefix;
    memcpy(&prefix, cancel, sizeof prefix);
    libpq.PQfreeCancel(cancel);
    if (prefix.pid != libpq.PQbackendPID(handle) || libpq.PQlibVersion() >= 180000)
        error_raise(pg_error, "cannot read the key for cancelling a query from libpq %d", libpq.PQlibVersion());
    return fixnum(prefix.key);
}

static value set_error_verbosity(value self, int argc, const value *argv)
{
    PGVerbosity verbosity = convert_to_int(argv[0]);
    return fixnum(libpq.PQsetErrorVerbosity(pg_connection_settings(self), verbosity));
}

static value set_error_context_visibility(value self, int argc, const value *argv)
{
    PGContextVisibility visibility = convert_to_int(argv[0]);
    return fixnum(libpq.PQsetErrorContextVisibility(pg_connection_settings(self), visibility));
}

static void set_if_present(value hash, value key, const char *text)
{
    if (text)
        hash_set(hash, key, binary_text(text));
}

/* Frees the options. */
static value describe_options(PQconninfoOption *options)
{
    if (!options)
        return VALUE_NIL;
    value list = array_new(0);
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        value hash = hash_new(0);
        set_if_present(hash, SYM("keyword"), option->keyword);
        set_if_present(hash, SYM("envvar"), option->envvar);
        set_if_present(hash, SYM("compiled"), option->compiled);
        set_if_present(hash, SYM("val"), option->val);
        set_if_present(hash, SYM("label"), option->label);
        set_if_present(hash, SYM("dispchar"), option->dispchar);
        hash_set(hash, SYM("dispsize"), fixnum(option->dispsize));
        array_push(list, hash);
    }
    libpq.PQconninfoFree(options);
    return list;
}

READING(read_conninfo, PQconninfo, describe_options)

static value read_defaults(value self, int argc, const value *argv)
{
    return describe_options(libpq.PQconndefaults());
}

static value parse_conninfo(value self, int argc, const value *argv)
{
    char *failure = NULL;
    PQconninfoOption *options = libpq.PQconninfoParse(string_to_text(argv[0]), &failure);
    if (failure)
        error_raise_exception(error_new(pg_error, pg_take_text(failure, ENCODING_BINARY)));
    return describe_options(options);
}

static const struct builtin singleton_methods[] = {
    {"conndefaults", read_defaults, 0, 0, 0},
    {"conninfo_parse", parse_conninfo, 1, 1, 0},
    {0},
};

static const struct builtin methods[] = {
    {"__port", read_port, 0, 0, BUILTIN_PRIVATE},
    {"__protocol_version", read_protocol_version, 0, 0, BUILTIN_PRIVATE},
    {"__server_version", read_server_version, 0, 0, BUILTIN_PRIVATE},
    {"backend_key", read_backend_key, 0, 0, 0},
    {"backend_pid", read_backend_pid, 0, 0, 0},
    {"connection_needs_password", read_needs_password, 0, 0, 0},
    {"connection_used_password", read_used_password, 0, 0, 0},
    {"conninfo", read_conninfo, 0, 0, 0},
    {"db", read_database, 0, 0, 0},
    {"error_message", read_error_message, 0, 0, 0},
    {"get_client_encoding", read_client_encoding, 0, 0, 0},
    {"host", read_host, 0, 0, 0},
    {"hostaddr", read_address, 0, 0, 0},
    {"internal_encoding", read_internal_encoding, 0, 0, 0},
    {"options", read_options, 0, 0, 0},
    {"parameter_status", read_parameter_status, 1, 1, 0},
    {"pass", read_password, 0, 0, 0},
    {"pipeline_status", read_pipeline_status, 0, 0, 0},
    {"set_error_context_visibility", set_error_context_visibility, 1, 1, 0},
    {"set_error_verbosity", set_error_verbosity, 1, 1, 0},
    {"ssl_attribute", read_ssl_attribute, 1, 1, 0},
    {"ssl_attribute_names", read_ssl_attribute_names, 0, 0, 0},
    {"ssl_in_use?", read_ssl_in_use, 0, 0, 0},
    {"status", read_status, 0, 0, 0},
    {"transaction_status", read_transaction_status, 0, 0, 0},
    {"user", read_user, 0, 0, 0},
    {0},
};

void pg_settings_initialize(void)
{
    define_singleton_methods(pg_connection_class, singleton_methods);
    define_methods(pg_connection_class, methods);
}
