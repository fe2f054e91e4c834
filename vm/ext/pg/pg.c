/* The PG module: its constants, and the conversions that the driver's files share. */
#include "vm/ext/pg/pg.h"
#include "vm/core/encoding/encoding.h"

#include <libpq/libpq-fs.h>
#include <pg_config.h>

struct libpq libpq;
value pg_module;
value pg_connection_class;
value pg_result_class;
value pg_error;
value pg_connection_bad;
value pg_unable_to_send;

/* clang-format off */
#define CONSTANTS(X) \
    X(CONNECTION_OK) X(CONNECTION_BAD) X(CONNECTION_STARTED) X(CONNECTION_MADE) X(CONNECTION_AWAITING_RESPONSE) \
    X(CONNECTION_AUTH_OK) X(CONNECTION_SETENV) X(CONNECTION_SSL_STARTUP) X(CONNECTION_NEEDED) \
    X(CONNECTION_CHECK_WRITABLE) X(CONNECTION_CONSUME) X(CONNECTION_GSS_STARTUP) X(CONNECTION_CHECK_TARGET) \
    X(CONNECTION_CHECK_STANDBY) X(PGRES_POLLING_READING) X(PGRES_POLLING_WRITING) X(PGRES_POLLING_FAILED) \
    X(PGRES_POLLING_OK) X(PQTRANS_IDLE) X(PQTRANS_ACTIVE) X(PQTRANS_INTRANS) X(PQTRANS_INERROR) X(PQTRANS_UNKNOWN) \
    X(PQERRORS_TERSE) X(PQERRORS_DEFAULT) X(PQERRORS_VERBOSE) X(PQERRORS_SQLSTATE) X(PQSHOW_CONTEXT_NEVER) \
    X(PQSHOW_CONTEXT_ERRORS) X(PQSHOW_CONTEXT_ALWAYS) X(PQPING_OK) X(PQPING_REJECT) X(PQPING_NO_RESPONSE) \
    X(PQPING_NO_ATTEMPT) X(INV_WRITE) X(INV_READ) X(SEEK_SET) X(SEEK_CUR) X(SEEK_END) X(PGRES_EMPTY_QUERY) \
    X(PGRES_COMMAND_OK) X(PGRES_TUPLES_OK) X(PGRES_COPY_OUT) X(PGRES_COPY_IN) X(PGRES_BAD_RESPONSE) \
    X(PGRES_NONFATAL_ERROR) X(PGRES_FATAL_ERROR) X(PGRES_COPY_BOTH) X(PGRES_SINGLE_TUPLE) X(PGRES_PIPELINE_SYNC) \
    X(PGRES_PIPELINE_ABORTED) X(PG_DIAG_SEVERITY) X(PG_DIAG_SEVERITY_NONLOCALIZED) X(PG_DIAG_SQLSTATE) \
    X(PG_DIAG_MESSAGE_PRIMARY) X(PG_DIAG_MESSAGE_DETAIL) X(PG_DIAG_MESSAGE_HINT) X(PG_DIAG_STATEMENT_POSITION) \
    X(PG_DIAG_INTERNAL_POSITION) X(PG_DIAG_INTERNAL_QUERY) X(PG_DIAG_CONTEXT) X(PG_DIAG_SOURCE_FILE) \
    X(PG_DIAG_SOURCE_LINE) X(PG_DIAG_SOURCE_FUNCTION) X(PG_DIAG_SCHEMA_NAME) X(PG_DIAG_TABLE_NAME) \
    X(PG_DIAG_COLUMN_NAME) X(PG_DIAG_DATATYPE_NAME) X(PG_DIAG_CONSTRAINT_NAME) X(PQ_PIPELINE_ON) X(PQ_PIPELINE_OFF) \
    X(PQ_PIPELINE_ABORTED) X(InvalidOid) X(DEF_PGPORT)
/* clang-format on */

#define CONSTANT_ROW(name) {#name, name},

static const struct {
    const char *name;
    int number;
} constants[] = {CONSTANTS(CONSTANT_ROW)};

value pg_text(const char *text, int encoding)
{
    return text ? string_new(text, (long)strlen(text), encoding) : VALUE_NIL;
}

value pg_take_text(char *text, int encoding)
{
    value string = pg_text(text, encoding);
    libpq.PQfreemem(text);
    return string;
}

Oid pg_convert_to_oid(value number)
{
    long oid = convert_to_long(number);
    if (oid < INT_MIN || oid > UINT_MAX)
        error_raise(error_range, "integer %ld is out of range for an OID", oid);
    return (Oid)oid;
}

struct transcoding {
    value string;
    int encoding;
};

static value transcode(void *data)
{
    const struct transcoding *transcoding = data;
    return string_transcode(transcoding->string, transcoding->encoding);
}

static bool bytes_suit(value string, int encoding)
{
    if (string_encoding(string) == encoding || encoding == ENCODING_BINARY)
        return true;
    return string_code_range(string) == CODE_RANGE_ASCII && encoding_is_ascii_compatible(encoding);
}

value pg_export(value string, int encoding)
{
    if (bytes_suit(string, encoding) || string_encoding(string) == ENCODING_BINARY)
        return string;
    value failure;
    value exported = error_rescue(transcode, &(struct transcoding){string, encoding}, error_encoding, &failure);
    return is_nil(failure) ? exported : string;
}

const char *pg_export_text(value string, int encoding)
{
    return string_to_text(pg_export(is_string(string) ? string : convert_to_string(string), encoding));
}

int pg_encoding_named(const char *name)
{
    return encoding_from_value(CALL(pg_module, "__encoding_named", string_from_text(name)));
}

static value module_export(value self, int argc, const value *argv)
{
    int encoding = encoding_from_value(argv[1]);
    value string = pg_export(convert_to_string(argv[0]), encoding);
    if (string_encoding(string) == encoding || !bytes_suit(string, encoding))
        return string;
    string = string_copy(string);
    string_set_encoding(string, encoding);
    return string;
}

static value module_library_version(value self, int argc, const value *argv)
{
    return fixnum(libpq.PQlibVersion());
}

static value module_is_thread_safe(value self, int argc, const value *argv)
{
    return boolean(libpq.PQisthreadsafe());
}

static int convert_to_switch(value setting)
{
    return setting == VALUE_TRUE || (setting != VALUE_FALSE && convert_to_int(setting) != 0);
}

static value module_init_openssl(value self, int argc, const value *argv)
{
    libpq.PQinitOpenSSL(convert_to_switch(argv[0]), convert_to_switch(argv[1]));
    return VALUE_NIL;
}

static const struct builtin module_methods[] = {
    {"__export", module_export, 2, 2, 0},
    {"init_openssl", module_init_openssl, 2, 2, 0},
    {"isthreadsafe", module_is_thread_safe, 0, 0, 0},
    {"library_version", module_library_version, 0, 0, 0},
    {0},
};

void pg_initialize(void)
{
    shared_library_bind("libpq.so.5", LIBPQ_FUNCTIONS(SHARED_LIBRARY_NAME), &libpq);
    pg_module = module_define(class_object, "PG");
    define_singleton_methods(pg_module, module_methods);
    pg_error = class_define(pg_module, "Error", error_standard);
    pg_connection_bad = class_define(pg_module, "ConnectionBad", pg_error);
    pg_unable_to_send = class_define(pg_module, "UnableToSend", pg_error);
    pg_connection_class = class_define(pg_module, "Connection", class_object);
    pg_result_class = class_define(pg_module, "Result", class_object);

    value holder = module_define(pg_module, "Constants");
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        constant_define(holder, constants[i].name, fixnum(constants[i].number));

    pg_connection_initialize();
    pg_copy_initialize();
    pg_decoders_initialize();
    pg_escape_initialize();
    pg_notice_initialize();
    pg_ping_initialize();
    pg_query_initialize();
    pg_result_initialize();
    pg_rows_initialize();
    pg_settings_initialize();
    pg_waiting_initialize();
}
