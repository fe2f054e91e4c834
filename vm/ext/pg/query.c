/* Sending queries with their bound values. Each `exec` is the matching `send`, and a wait for the last result. */
#include "vm/ext/pg/pg.h"

enum {
    /* The protocol counts them in 16 bits. */
    MOST_PARAMETERS = 65535,
    /* The server ends a session that sends a longer message. */
    MOST_BOUND_BYTES = 1 << 30,
};

struct bound_values {
    int count;
    int result_format;
    Oid *types;
    const char **values;
    int *lengths;
    int *formats;
    value encoded; /* An Array of Strings and nils. */
};

static value optional(int argc, const value *argv, int index)
{
    return index < argc ? argv[index] : VALUE_NIL;
}

static int count_parameters(value list)
{
    if (!is_array(list))
        error_raise(error_type, "wrong argument type %K (expected Array)", list);
    if (array_length(list) > MOST_PARAMETERS)
        error_raise(pg_unable_to_send, "number of parameters must be between 0 and %d", MOST_PARAMETERS);
    return (int)array_length(list);
}

static value encode_with_coder(struct bound_values *parameters, int index, value coder, value content, int encoding)
{
    parameters->types[index] = pg_convert_to_oid(CALL(coder, "oid"));
    parameters->formats[index] = convert_to_int(CALL(coder, "format"));
    return is_nil(content) ? content : convert_to_string(CALL(coder, "__encode", content, encoding_object(encoding)));
}

/* A Hash spells out the value, its type and its format. */
static value encode_plainly(struct bound_values *parameters, int index, value content, int encoding)
{
    value type = VALUE_NIL;
    value format = VALUE_NIL;
    if (is_hash(content)) {
        type = hash_get(content, SYM("type"));
        format = hash_get(content, SYM("format"));
        content = hash_get(content, SYM("value"));
    }
    parameters->types[index] = is_nil(type) ? InvalidOid : pg_convert_to_oid(type);
    parameters->formats[index] = is_nil(format) ? 0 : convert_to_int(format);
    if (is_nil(content))
        return content;
    value string = is_string(content) ? content : value_to_s(content);
    return parameters->formats[index] == 0 ? pg_export(string, encoding) : string;
}

/* Copies the values into one block, each with a NUL after it. No Ruby code runs, so none of them changes meanwhile. */
static void lay_out(struct bound_values *parameters)
{
    size_t size = 0;
    for (int i = 0; i < parameters->count; i++) {
        value string = array_at(parameters->encoded, i);
        size += is_nil(string) ? 0 : (size_t)string_length(string) + 1;
    }
    if (size > MOST_BOUND_BYTES)
        error_raise(pg_unable_to_send, "the parameters are %zu bytes long, and the server takes at most 1 GiB", size);
    /* `values` is in the same block, and keeps it alive. */
    parameters->values = scratch_bytes(parameters->count * sizeof(char *) + size);
    char *next = (char *)(parameters->values + parameters->count);
    for (int i = 0; i < parameters->count; i++) {
        value string = array_at(parameters->encoded, i);
        parameters->values[i] = is_nil(string) ? NULL : next;
        parameters->lengths[i] = 0;
        if (is_nil(string))
            continue;
        long length = string_length(string);
        if (parameters->formats[i] == 0 && memchr(string_bytes(string), 0, length))
            error_raise(error_argument, "string contains null byte");
        parameters->lengths[i] = (int)length;
        next = mempcpy(next, string_bytes(string), length);
        *next++ = 0;
    }
}

/* From the arguments (values, result_format = 0, type_map = nil). */
static struct bound_values bind(value connection, value list, value result_format, value map)
{
    int count = count_parameters(list);
    int encoding = pg_connection_encoding(connection);
    int *numbers = scratch_bytes(3 * sizeof(int) * count);
    struct bound_values parameters = {.count = count,
                                      .result_format = is_nil(result_format) ? 0 : convert_to_int(result_format),
                                      .types = (Oid *)numbers,
                                      .lengths = numbers + count,
                                      .formats = numbers + 2L * count,
                                      .encoded = array_new(count)};
    map = is_nil(map) ? pg_connection_of(connection)->query_map : CALL(pg_module, "__type_map", map);
    value coders = is_truthy(map) ? convert_to_array(CALL(map, "query_param_encoders", list)) : VALUE_NIL;
    for (int i = 0; i < count; i++) {
        value coder = is_nil(coders) ? VALUE_NIL : array_at(coders, i);
        value content = array_at(list, i);
        array_push(parameters.encoded, is_nil(coder) ? encode_plainly(&parameters, i, content, encoding)
                                                     : encode_with_coder(&parameters, i, coder, content, encoding));
    }
    lay_out(&parameters);
    return parameters;
}

static const char *export_text(value connection, value string)
{
    return pg_export_text(string, pg_connection_encoding(connection));
}

static value finish_sending(value connection, int succeeded, const char *failure)
{
    if (!succeeded)
        pg_connection_raise(connection, pg_unable_to_send, failure);
    if (!pg_connection_of(connection)->defers_flush)
        pg_await_flush(connection);
    return VALUE_NIL;
}

static value send_query_params(value self, int argc, const value *argv)
{
    const char *sql = export_text(self, argv[0]);
    struct bound_values bound = bind(self, argv[1], optional(argc, argv, 2), optional(argc, argv, 3));
    int sent = libpq.PQsendQueryParams(pg_connection_handle(self), sql, bound.count, bound.types, bound.values,
                                       bound.lengths, bound.formats, bound.result_format);
    return finish_sending(self, sent, "PQsendQueryParams ");
}

static value send_query(value self, int argc, const value *argv)
{
    if (!is_nil(optional(argc, argv, 1)))
        return send_query_params(self, argc, argv);
    const char *sql = export_text(self, argv[0]);
    return finish_sending(self, libpq.PQsendQuery(pg_connection_handle(self), sql), "PQsendQuery ");
}

static value send_query_prepared(value self, int argc, const value *argv)
{
    const char *name = export_text(self, argv[0]);
    value list = is_nil(optional(argc, argv, 1)) ? array_new(0) : argv[1];
    struct bound_values bound = bind(self, list, optional(argc, argv, 2), optional(argc, argv, 3));
    int sent = libpq.PQsendQueryPrepared(pg_connection_handle(self), name, bound.count, bound.values, bound.lengths,
                                         bound.formats, bound.result_format);
    return finish_sending(self, sent, "PQsendQueryPrepared ");
}

static value send_prepare(value self, int argc, const value *argv)
{
    const char *name = export_text(self, argv[0]);
    const char *sql = export_text(self, argv[1]);
    int count = is_nil(optional(argc, argv, 2)) ? 0 : count_parameters(argv[2]);
    Oid *types = scratch_bytes(sizeof(Oid) * count);
    for (int i = 0; i < count; i++) {
        value type = array_at(argv[2], i);
        types[i] = is_nil(type) ? InvalidOid : pg_convert_to_oid(type);
    }
    int sent = libpq.PQsendPrepare(pg_connection_handle(self), name, sql, count, types);
    return finish_sending(self, sent, "PQsendPrepare ");
}

static value send_describe_prepared(value self, int argc, const value *argv)
{
    const char *name = is_nil(argv[0]) ? NULL : export_text(self, argv[0]);
    int sent = libpq.PQsendDescribePrepared(pg_connection_handle(self), name);
    return finish_sending(self, sent, "PQsendDescribePrepared ");
}

static value send_describe_portal(value self, int argc, const value *argv)
{
    const char *name = is_nil(argv[0]) ? NULL : export_text(self, argv[0]);
    int sent = libpq.PQsendDescribePortal(pg_connection_handle(self), name);
    return finish_sending(self, sent, "PQsendDescribePortal ");
}

static value execute(native_function send, value connection, int argc, const value *argv)
{
    PGTransactionStatusType status = libpq.PQtransactionStatus(pg_connection_handle(connection));
    /* An earlier query was interrupted or never awaited, or the connection is broken. */
    if (UNLIKELY(status == PQTRANS_ACTIVE || status == PQTRANS_UNKNOWN))
        CALL(connection, "discard_results");
    send(connection, argc, argv);
    return pg_result_yield(pg_await_last_result(connection));
}

#define EXECUTING(name, send) \
    static value name(value self, int argc, const value *argv) \
    { \
        return execute(send, self, argc, argv); \
    }

EXECUTING(exec_query, send_query)
EXECUTING(exec_prepared, send_query_prepared)
EXECUTING(prepare, send_prepare)
EXECUTING(describe_prepared, send_describe_prepared)
EXECUTING(describe_portal, send_describe_portal)

static value make_empty_result(value self, int argc, const value *argv)
{
    ExecStatusType status = convert_to_int(argv[0]);
    PGresult *result = libpq.PQmakeEmptyPGresult(pg_connection_settings(self), status);
    if (!result)
        error_raise(error_no_memory, "failed to allocate a result");
    return pg_result_check(pg_result_mapped(self, result));
}

#define SWITCHING(name, function, prefix, answer) \
    static value name(value self, int argc, const value *argv) \
    { \
        if (libpq.function(pg_connection_handle(self)) != 1) \
            pg_connection_raise(self, pg_error, prefix); \
        return answer; \
    }

SWITCHING(set_single_row_mode, PQsetSingleRowMode, "PQsetSingleRowMode ", self)
SWITCHING(enter_pipeline_mode, PQenterPipelineMode, "", VALUE_NIL)
SWITCHING(exit_pipeline_mode, PQexitPipelineMode, "", VALUE_NIL)
SWITCHING(pipeline_sync, PQpipelineSync, "", VALUE_NIL)
SWITCHING(send_flush_request, PQsendFlushRequest, "", VALUE_NIL)

static const struct builtin methods[] = {
    {"async_describe_portal", describe_portal, 1, 1, 0},
    {"async_describe_prepared", describe_prepared, 1, 1, 0},
    {"async_exec", exec_query, 1, 4, 0},
    {"async_exec_params", exec_query, 1, 4, 0},
    {"async_exec_prepared", exec_prepared, 1, 4, 0},
    {"async_prepare", prepare, 2, 3, 0},
    {"enter_pipeline_mode", enter_pipeline_mode, 0, 0, 0},
    {"exit_pipeline_mode", exit_pipeline_mode, 0, 0, 0},
    {"make_empty_pgresult", make_empty_result, 1, 1, 0},
    {"send_describe_portal", send_describe_portal, 1, 1, 0},
    {"send_describe_prepared", send_describe_prepared, 1, 1, 0},
    {"send_flush_request", send_flush_request, 0, 0, 0},
    {"send_prepare", send_prepare, 2, 3, 0},
    {"send_query", send_query, 1, 4, 0},
    {"send_query_params", send_query_params, 2, 4, 0},
    {"send_query_prepared", send_query_prepared, 1, 4, 0},
    {"set_single_row_mode", set_single_row_mode, 0, 0, 0},
    {"sync_pipeline_sync", pipeline_sync, 0, 0, 0},
    {0},
};

void pg_query_initialize(void)
{
    define_methods(pg_connection_class, methods);
}
