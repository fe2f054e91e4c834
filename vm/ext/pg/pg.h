/* The native half of the pg gem, over libpq. What is rarely called is Ruby, in vm/lib/std/pg_ext.
 *
 * - libpq never waits: a connection is non-blocking once it is made, and every wait is thread_wait_descriptor. Only
 *   connecting and pinging run inside libpq without the GVL.
 * - A `PGconn *` or `PGresult *` is stale after a wait or a call into Ruby, as the object may have been closed.
 * - In a forked child, the socket of each inherited connection is /dev/null, and the connection counts as broken. */
#ifndef PRONG_VM_EXT_PG_PG_H
#define PRONG_VM_EXT_PG_PG_H

#include <libpq-fe.h>

#include "vm/core/runtime.h"
#include "vm/ext/shared_library.h"

/* clang-format off */
#define LIBPQ_FUNCTIONS(X) \
    X(PQbackendPID) X(PQbinaryTuples) X(PQclear) X(PQclientEncoding) X(PQcmdStatus) X(PQconndefaults) \
    X(PQconnectPoll) X(PQconnectStart) X(PQconnectionNeedsPassword) X(PQconnectionUsedPassword) X(PQconninfo) \
    X(PQconninfoFree) X(PQconninfoParse) X(PQconsumeInput) X(PQdb) X(PQencryptPassword) X(PQencryptPasswordConn) \
    X(PQenterPipelineMode) X(PQerrorMessage) X(PQescapeBytea) X(PQescapeByteaConn) X(PQescapeIdentifier) \
    X(PQescapeLiteral) X(PQescapeString) X(PQescapeStringConn) X(PQexitPipelineMode) X(PQfformat) X(PQfinish) \
    X(PQflush) X(PQfmod) X(PQfname) X(PQfnumber) X(PQfreeCancel) X(PQfreemem) X(PQfsize) X(PQftable) X(PQftablecol) \
    X(PQftype) X(PQgetCancel) X(PQgetCopyData) X(PQgetResult) X(PQgetisnull) X(PQgetlength) X(PQgetvalue) X(PQhost) \
    X(PQhostaddr) X(PQinitOpenSSL) X(PQisBusy) X(PQisthreadsafe) X(PQlibVersion) X(PQmakeEmptyPGresult) X(PQnfields) \
    X(PQnotifies) X(PQnparams) X(PQntuples) X(PQoidValue) X(PQoptions) X(PQparameterStatus) X(PQparamtype) X(PQpass) \
    X(PQping) X(PQpipelineStatus) X(PQpipelineSync) X(PQport) X(PQprotocolVersion) X(PQputCopyData) X(PQputCopyEnd) \
    X(PQresStatus) X(PQresultErrorField) X(PQresultErrorMessage) X(PQresultMemorySize) X(PQresultStatus) \
    X(PQresultVerboseErrorMessage) X(PQsendDescribePortal) X(PQsendDescribePrepared) X(PQsendFlushRequest) \
    X(PQsendPrepare) X(PQsendQuery) X(PQsendQueryParams) X(PQsendQueryPrepared) X(PQserverVersion) \
    X(PQsetErrorContextVisibility) X(PQsetErrorVerbosity) X(PQsetNoticeReceiver) X(PQsetSingleRowMode) \
    X(PQsetnonblocking) X(PQsocket) X(PQsslAttribute) X(PQsslAttributeNames) X(PQsslInUse) X(PQstatus) X(PQtrace) \
    X(PQtransactionStatus) X(PQunescapeBytea) X(PQuntrace) X(PQuser) X(pg_encoding_to_char)
/* clang-format on */

struct libpq {
    LIBPQ_FUNCTIONS(SHARED_LIBRARY_MEMBER)
};

extern struct libpq libpq;

extern value pg_module;
extern value pg_connection_class;
extern value pg_result_class;
extern value pg_error;
extern value pg_connection_bad;
extern value pg_unable_to_send;

/* pg.c */

/* nil for NULL. */
value pg_text(const char *text, int encoding);
/* The same for text that libpq allocated, which is freed. */
value pg_take_text(char *text, int encoding);
Oid pg_convert_to_oid(value number);
/* The string in that encoding if it can be transcoded; otherwise as it is, for the server to judge. */
value pg_export(value string, int encoding);
/* The same as NUL-terminated bytes; see string_to_text. */
const char *pg_export_text(value string, int encoding);
/* The Ruby encoding for PostgreSQL's name of one. */
int pg_encoding_named(const char *name);

/* connection.c */

struct pg_connection {
    struct native native;
    PGconn *handle;
    PGresult *latest; /* The last result so far of the query that is being awaited. */
    FILE *trace;
    PQnoticeReceiver default_receiver;
    struct list_node sibling; /* Among those with a handle. */
    unsigned generation;      /* Of the process that made the handle. */
    int encoding_id;          /* PostgreSQL's number for `encoding`. */
    int encoding;
    bool in_libpq;     /* A thread is inside libpq and has let others run. */
    bool defers_flush; /* The program flushes what it sends. */
    bool symbol_names;
    /* Each of these is falsy when unset. */
    value socket_io;
    value query_map;
    value result_map;
    value notice_handler;
    value notice_thrown; /* What unwound out of the handler, to go on once libpq has returned. */
};

struct pg_connection *pg_connection_of(value object);
bool pg_connection_is_inherited(const struct pg_connection *connection);
/* The handle, for reading its settings. Raises PG::ConnectionBad once it is closed. */
PGconn *pg_connection_settings(value object);
/* The same, but also raises if it is inherited. */
PGconn *pg_connection_own(value object);
/* The handle, for talking to the server. Also raises if it is frozen or in use. */
PGconn *pg_connection_handle(value object);
/* That of the client encoding now in force. */
int pg_connection_encoding(value object);
/* Raises `prefix` and libpq's message. */
_Noreturn void pg_connection_raise(value object, value klass, const char *prefix);
void pg_connection_forget_socket(value object);
void pg_connection_initialize(void);

/* waiting.c */

/* Each waits without the GVL, and may raise. */
void pg_await_flush(value connection);
/* False at the deadline. */
bool pg_await_result(value connection, uint64_t deadline);
/* The caller owns it. NULL after the last. */
PGresult *pg_await_next_result(value connection);
/* Checked, or nil if there is none. */
value pg_await_last_result(value connection);
void pg_waiting_initialize(void);

/* notice.c */

void pg_notice_listen(struct pg_connection *connection);
/* Call after a function of libpq that parses the server's messages. */
void pg_notice_rethrow(value connection);
void pg_notice_initialize(void);

/* decoders.c */

/* One field of a row. The bytes are followed by a NUL. */
struct pg_field {
    const char *bytes;
    long length;
    int encoding;
    int row;
    int column;
};

struct pg_decoder;
typedef value (*pg_decode_function)(const struct pg_decoder *decoder, const struct pg_field *field);

struct pg_decoder {
    pg_decode_function function; /* NULL when `coder` is a type map, which reads the result by itself. */
    value coder;
    int flags;
    bool is_binary;
};

/* `coder` is nil for strings. */
struct pg_decoder pg_decoder_for(value coder, bool is_binary);
void pg_decoders_initialize(void);

/* result.c */

struct pg_result {
    struct native native;
    PGresult *handle;
    value connection;
    value names; /* An Array, once they have been asked for. */
    int encoding;
    int row_count;
    int column_count;
    bool is_borrowed; /* libpq frees it. */
    bool symbol_names;
    struct pg_decoder decoders[];
};

extern const struct native_type pg_result_type;

/* Raises PG::Error once it is cleared. */
static inline struct pg_result *pg_result_of(value object)
{
    struct pg_result *result = native_get(object, &pg_result_type);
    if (UNLIKELY(!result->handle))
        error_raise(pg_error, "result has been cleared");
    return result;
}

/* Takes the handle over, unless it is borrowed. */
struct pg_result *pg_result_new(value connection, PGresult *handle, bool is_borrowed);
/* The same, with the connection's type map. nil for NULL. */
value pg_result_mapped(value connection, PGresult *handle);
void pg_result_release(struct pg_result *result);
value pg_result_check(value result);
/* Gives the result to the running method's block, if it has one, and then clears it. */
value pg_result_yield(value result);
value pg_result_name(struct pg_result *result, int column);
void pg_result_initialize(void);

/* escape.c */

value pg_unescape_bytea(const char *text);
void pg_escape_initialize(void);

void pg_copy_initialize(void);
void pg_ping_initialize(void);
void pg_query_initialize(void);
void pg_rows_initialize(void);
void pg_settings_initialize(void);

#endif
