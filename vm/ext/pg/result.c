/* The life of a PG::Result, its status, and what it says of its columns. */
#include "vm/ext/pg/pg.h"

void pg_result_release(struct pg_result *result)
{
    if (result->handle && !result->is_borrowed)
        libpq.PQclear(result->handle);
    result->handle = NULL;
}

static void trace_result(void *native, struct gc_visitor *visitor)
{
    struct pg_result *result = native;
    gc_visit(visitor, &result->connection);
    gc_visit(visitor, &result->names);
    for (int i = 0; i < result->column_count; i++)
        gc_visit(visitor, &result->decoders[i].coder);
}

static void clean_up_result(void *native)
{
    pg_result_release(native);
}

static size_t measure_result(const void *native)
{
    const struct pg_result *result = native;
    return result->handle && !result->is_borrowed ? libpq.PQresultMemorySize(result->handle) : 0;
}

const struct native_type pg_result_type = {
    .name = "PG::Result", .trace = trace_result, .cleanup = clean_up_result, .external_size = measure_result};

/* Most results are cleared at once, and libpq's least is three blocks of about a kilobyte. Counting those would bring
 * on collections for memory that is already free. */
enum {
    UNCOUNTED_BYTES = 3072
};

static void adopt(struct pg_result *result, PGresult *handle)
{
    result->handle = handle;
    result->row_count = libpq.PQntuples(handle);
    size_t size = measure_result(result);
    gc_account_external(size > UNCOUNTED_BYTES ? size - UNCOUNTED_BYTES : 0);
}

struct pg_result *pg_result_new(value connection, PGresult *handle, bool is_borrowed)
{
    int count = libpq.PQnfields(handle);
    struct pg_result *result =
        native_new(pg_result_class, &pg_result_type, sizeof *result + count * sizeof(struct pg_decoder));
    result->is_borrowed = is_borrowed;
    result->connection = connection;
    result->symbol_names = pg_connection_of(connection)->symbol_names;
    result->column_count = count;
    for (int i = 0; i < count; i++)
        result->decoders[i] = pg_decoder_for(VALUE_NIL, libpq.PQfformat(handle, i) != 0);
    adopt(result, handle);
    result->encoding = pg_connection_encoding(connection);
    return result;
}

static bool has_failed(const PGresult *handle)
{
    ExecStatusType status = libpq.PQresultStatus(handle);
    return status == PGRES_FATAL_ERROR || status == PGRES_NONFATAL_ERROR || status == PGRES_BAD_RESPONSE ||
           status == PGRES_PIPELINE_ABORTED;
}

value pg_result_mapped(value connection, PGresult *handle)
{
    if (!handle)
        return VALUE_NIL;
    /* A map that does not fit must not hide the server's error. */
    bool failed = has_failed(handle);
    value result = (value)pg_result_new(connection, handle, false);
    value map = pg_connection_of(connection)->result_map;
    if (is_truthy(map) && !failed)
        CALL(result, "type_map=", map);
    return result;
}

value pg_result_check(value object)
{
    struct pg_result *result = pg_result_of(object);
    if (LIKELY(!has_failed(result->handle)))
        return object;
    value message = pg_text(libpq.PQresultErrorMessage(result->handle), result->encoding);
    value state = pg_text(libpq.PQresultErrorField(result->handle, PG_DIAG_SQLSTATE), ENCODING_US_ASCII);
    value error = error_new(CALL(pg_module, "__error_class", state), message);
    field_set(error, SYM("@connection"), result->connection);
    field_set(error, SYM("@result"), object);
    error_raise_exception(error);
}

static value yield_result(void *result)
{
    return yield_value((value)result);
}

static value release_unless_frozen(void *result)
{
    if (!is_frozen((value)result))
        pg_result_release(result);
    return VALUE_NIL;
}

value pg_result_yield(value result)
{
    if (!block_given() || is_nil(result))
        return result;
    return error_ensure(yield_result, release_unless_frozen, (void *)result);
}

value pg_result_name(struct pg_result *result, int column)
{
    const char *name = libpq.PQfname(result->handle, column);
    value string = string_intern(name, (long)strlen(name), result->encoding);
    if (result->symbol_names && string_code_range(string) == CODE_RANGE_BROKEN)
        error_raise(error_encoding, "invalid symbol in encoding %s: %I", encoding_name(result->encoding), string);
    return result->symbol_names ? symbol_from_string(string) : string;
}

static struct pg_result *any_result(value object)
{
    return native_get(object, &pg_result_type);
}

static value result_clear(value self, int argc, const value *argv)
{
    object_check_frozen(self);
    pg_result_release(any_result(self));
    return VALUE_NIL;
}

static value result_is_cleared(value self, int argc, const value *argv)
{
    return boolean(!any_result(self)->handle);
}

static value result_is_borrowed(value self, int argc, const value *argv)
{
    return boolean(any_result(self)->is_borrowed);
}

static value result_check(value self, int argc, const value *argv)
{
    return pg_result_check(self);
}

/* In single-row mode: becomes the connection's next result, and keeps its decoders. */
static value result_advance(value self, int argc, const value *argv)
{
    struct pg_result *result = any_result(self);
    pg_result_release(result);
    PGresult *next = pg_await_next_result(result->connection);
    if (!next)
        return VALUE_NIL;
    int count = libpq.PQnfields(next);
    pg_result_release(result);
    if (has_failed(next))
        pg_result_check(pg_result_mapped(result->connection, next));
    result->is_borrowed = false;
    adopt(result, next);
    if (count != result->column_count && result->row_count > 0)
        pg_result_release(result);
    else if (count < result->column_count)
        result->column_count = count;
    pg_notice_rethrow(result->connection);
    return fixnum(count);
}

static value result_use_symbol_names(value self, int argc, const value *argv)
{
    struct pg_result *result = any_result(self);
    if (argc == 0)
        return boolean(result->symbol_names);
    object_check_frozen(self);
    if (is_truthy(result->names))
        error_raise(error_argument, "field names are already materialized");
    result->symbol_names = is_truthy(argv[0]);
    return VALUE_NIL;
}

static value result_encoding(value self, int argc, const value *argv)
{
    return encoding_object(any_result(self)->encoding);
}

static value result_status_name(value self, int argc, const value *argv)
{
    return string_from_text(libpq.PQresStatus(convert_to_int(argv[0])));
}

static value result_error_field(value self, int argc, const value *argv)
{
    int code = convert_to_int(argv[0]);
    struct pg_result *result = pg_result_of(self);
    return pg_text(libpq.PQresultErrorField(result->handle, code), result->encoding);
}

static value result_verbose_error_message(value self, int argc, const value *argv)
{
    PGVerbosity verbosity = convert_to_int(argv[0]);
    PGContextVisibility visibility = convert_to_int(argv[1]);
    struct pg_result *result = pg_result_of(self);
    return pg_take_text(libpq.PQresultVerboseErrorMessage(result->handle, verbosity, visibility), result->encoding);
}

static value result_column_number(value self, int argc, const value *argv)
{
    const char *name = pg_export_text(argv[0], any_result(self)->encoding);
    int column = libpq.PQfnumber(pg_result_of(self)->handle, name);
    return column < 0 ? VALUE_NIL : fixnum(column);
}

static value result_parameter_type(value self, int argc, const value *argv)
{
    int index = convert_to_int(argv[0]);
    PGresult *handle = pg_result_of(self)->handle;
    /* libpq would report it as a notice, through the callback of a connection that may be gone. */
    return fixnum(index < 0 || index >= libpq.PQnparams(handle) ? InvalidOid : libpq.PQparamtype(handle, index));
}

#define READING(name, expression) \
    static value name(value self, int argc, const value *argv) \
    { \
        struct pg_result *result = pg_result_of(self); \
        return expression; \
    }

READING(result_status, fixnum(libpq.PQresultStatus(result->handle)))
READING(result_error_message, pg_text(libpq.PQresultErrorMessage(result->handle), result->encoding))
READING(result_row_count, fixnum(result->row_count))
READING(result_column_count, fixnum(result->column_count))
READING(result_is_binary, fixnum(libpq.PQbinaryTuples(result->handle)))
READING(result_parameter_count, fixnum(libpq.PQnparams(result->handle)))
READING(result_command_status, pg_text(libpq.PQcmdStatus(result->handle), result->encoding))
READING(result_inserted_oid, fixnum(libpq.PQoidValue(result->handle)))

/* The last word of the command's tag, if that is a number. PQcmdTuples could give a notice, as above. */
static value result_affected_rows(value self, int argc, const value *argv)
{
    const char *last_word = strrchr(libpq.PQcmdStatus(pg_result_of(self)->handle), ' ');
    return integer_from_long(last_word ? strtol(last_word, NULL, 10) : 0);
}

#define READING_COLUMN(name, complaint, expression) \
    static value name(value self, int argc, const value *argv) \
    { \
        int column = convert_to_int(argv[0]); \
        struct pg_result *result = pg_result_of(self); \
        if (column < 0 || column >= result->column_count) \
            error_raise(error_argument, complaint " %d", column); \
        return expression; \
    }

READING_COLUMN(column_name, "invalid field number", pg_result_name(result, column))
READING_COLUMN(column_type, "invalid field number", fixnum(libpq.PQftype(result->handle, column)))
READING_COLUMN(column_size, "invalid field number", fixnum(libpq.PQfsize(result->handle, column)))
READING_COLUMN(column_table, "Invalid column index:", fixnum(libpq.PQftable(result->handle, column)))
READING_COLUMN(column_in_table, "Invalid column index:", fixnum(libpq.PQftablecol(result->handle, column)))
READING_COLUMN(column_format, "Column number is out of range:", fixnum(libpq.PQfformat(result->handle, column)))
READING_COLUMN(column_modifier, "Column number is out of range:", fixnum(libpq.PQfmod(result->handle, column)))

static const struct builtin singleton_methods[] = {{"res_status", result_status_name, 1, 1, 0}, {0}};

static const struct builtin methods[] = {
    {"__advance", result_advance, 0, 0, BUILTIN_PRIVATE},
    {"__column_number", result_column_number, 1, 1, BUILTIN_PRIVATE},
    {"__encoding", result_encoding, 0, 0, BUILTIN_PRIVATE},
    {"__inserted_oid", result_inserted_oid, 0, 0, BUILTIN_PRIVATE},
    {"__symbol_names", result_use_symbol_names, 0, 1, BUILTIN_PRIVATE},
    {"autoclear?", result_is_borrowed, 0, 0, 0},
    {"binary_tuples", result_is_binary, 0, 0, 0},
    {"check", result_check, 0, 0, 0},
    {"clear", result_clear, 0, 0, 0},
    {"cleared?", result_is_cleared, 0, 0, 0},
    {"cmd_status", result_command_status, 0, 0, 0},
    {"cmd_tuples", result_affected_rows, 0, 0, 0},
    {"error_field", result_error_field, 1, 1, 0},
    {"error_message", result_error_message, 0, 0, 0},
    {"fformat", column_format, 1, 1, 0},
    {"fmod", column_modifier, 1, 1, 0},
    {"fname", column_name, 1, 1, 0},
    {"fsize", column_size, 1, 1, 0},
    {"ftable", column_table, 1, 1, 0},
    {"ftablecol", column_in_table, 1, 1, 0},
    {"ftype", column_type, 1, 1, 0},
    {"nfields", result_column_count, 0, 0, 0},
    {"nparams", result_parameter_count, 0, 0, 0},
    {"ntuples", result_row_count, 0, 0, 0},
    {"paramtype", result_parameter_type, 1, 1, 0},
    {"result_status", result_status, 0, 0, 0},
    {"verbose_error_message", result_verbose_error_message, 2, 2, 0},
    {0},
};

void pg_result_initialize(void)
{
    class_set_allocator(pg_result_class, NULL);
    define_singleton_methods(pg_result_class, singleton_methods);
    define_methods(pg_result_class, methods);
}
