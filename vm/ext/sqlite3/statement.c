/* SQLite3::Statement. */
#include "vm/ext/sqlite3/sqlite.h"

struct statement {
    struct native native;
    struct sqlite_handle handle;
    value database; /* For its callbacks. */
    bool is_done;
    bool is_running;
};

static void statement_trace(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct statement *)native)->database);
}

static void statement_cleanup(void *native)
{
    sqlite_handle_abandon(&((struct statement *)native)->handle);
}

static const struct native_type statement_type = {
    .name = "SQLite3::Statement", .trace = statement_trace, .cleanup = statement_cleanup};

static value statement_allocate(value klass)
{
    return (value)native_new(klass, &statement_type, sizeof(struct statement));
}

static struct statement *unclosed_statement(value self)
{
    struct statement *statement = native_get(self, &statement_type);
    sqlite_await_turn(&statement->handle);
    if (UNLIKELY(!statement->handle.statement))
        sqlite_raise_misuse("cannot use a closed statement");
    return statement;
}

static struct statement *usable_statement(value self)
{
    struct statement *statement = unclosed_statement(self);
    if (UNLIKELY(!statement->handle.connection->database))
        sqlite_raise_misuse("cannot use a statement associated with a discarded database");
    return statement;
}

static struct statement *check_idle(struct statement *statement)
{
    if (UNLIKELY(statement->is_running && statement->handle.connection->database))
        sqlite_raise_misuse("cannot change a statement from one of its callbacks");
    return statement;
}

static sqlite3_stmt *library_statement(value self)
{
    return usable_statement(self)->handle.statement;
}

/* Preparing and closing */

static _Noreturn void raise_with_sql(const struct sqlite_handle *handle, int status, const char *sql)
{
    int offset = handle->connection ? libsqlite.sqlite3_error_offset(handle->connection->database) : -1;
    value error = sqlite_error_of(handle, status);
    field_set(error, SYM("@sql"), sqlite_string_or_nil(sql, ENCODING_BINARY));
    field_set(error, SYM("@sql_offset"), fixnum(offset));
    error_raise_exception(error);
}

/* Returns the text after the first statement. With only space or comments before that, this one stays closed. */
static value statement_prepare(value self, int argc, const value *argv)
{
    struct statement *statement = native_get(self, &statement_type);
    const char *sql = sqlite_sql_copy(argv[1]);
    struct sqlite_handle *database = &sqlite_database_get(argv[0])->handle;
    if (statement->database)
        sqlite_raise_misuse("cannot prepare a statement twice");
    STORE(statement, statement->database, argv[0]);
    struct sqlite_connection *connection = database->connection;
    connection->statement_deadline = 0;
    sqlite3_stmt *prepared = NULL;
    const char *rest = NULL;
    struct sqlite_call call;
    sqlite_call_begin(&call, database);
    int status = libsqlite.sqlite3_prepare_v2(connection->database, sql, -1, &prepared, &rest);
    if (prepared) {
        statement->handle = (struct sqlite_handle){.connection = connection, .statement = prepared};
        connection->references++;
    }
    sqlite_call_end(&call);
    if (status != SQLITE_OK)
        raise_with_sql(database, status, sql);
    return string_from_text(rest);
}

static value statement_close(value self, int argc, const value *argv)
{
    sqlite_handle_close(&check_idle(unclosed_statement(self))->handle);
    return self;
}

static value statement_is_closed(value self, int argc, const value *argv)
{
    return boolean(!((struct statement *)native_get(self, &statement_type))->handle.statement);
}

/* Running */

static value read_row(sqlite3_stmt *statement)
{
    int count = libsqlite.sqlite3_column_count(statement);
    value columns[count + 1];
    for (int column = 0; column < count; column++)
        columns[column] = sqlite_value_to_ruby(libsqlite.sqlite3_column_value(statement, column));
    int internal = encoding_default_internal();
    if (UNLIKELY(internal >= 0 && internal != ENCODING_UTF_8)) {
        for (int column = 0; column < count; column++)
            columns[column] = sqlite_to_internal(columns[column]);
    }
    value row = array_from_values(count, columns);
    header_of(row)->flags |= FLAG_FROZEN;
    return row;
}

static value statement_step(value self, int argc, const value *argv)
{
    struct statement *statement = check_idle(usable_statement(self));
    struct sqlite_handle *handle = &statement->handle;
    if (statement->is_done)
        return VALUE_NIL;
    if (handle->connection->statement_deadline && !libsqlite.sqlite3_stmt_busy(handle->statement))
        handle->connection->statement_deadline = 0;
    struct sqlite_call call;
    sqlite_call_begin(&call, handle);
    statement->is_running = true;
    int status = libsqlite.sqlite3_step(handle->statement);
    statement->is_done = status == SQLITE_DONE;
    if (UNLIKELY(status != SQLITE_ROW && status != SQLITE_DONE))
        libsqlite.sqlite3_reset(handle->statement);
    statement->is_running = false;
    sqlite_call_end(&call);
    if (LIKELY(status == SQLITE_ROW))
        return read_row(handle->statement);
    sqlite_check(handle, statement->is_done ? SQLITE_OK : status);
    return VALUE_NIL;
}

static value statement_reset(value self, int argc, const value *argv)
{
    struct statement *statement = check_idle(usable_statement(self));
    struct sqlite_call call;
    sqlite_call_begin(&call, &statement->handle);
    statement->is_running = true;
    libsqlite.sqlite3_reset(statement->handle.statement);
    statement->is_running = false;
    statement->is_done = false;
    sqlite_call_end(&call);
    return self;
}

static value statement_is_done(value self, int argc, const value *argv)
{
    return boolean(((struct statement *)native_get(self, &statement_type))->is_done);
}

/* Parameters */

static int parameter_index(value self, value key)
{
    if (!is_string(key) && !is_symbol(key))
        return convert_to_int(key);
    const char *name = string_to_text(value_to_s(key));
    if (name[0] != ':')
        name = string_to_text(message_format(":%s", name));
    return libsqlite.sqlite3_bind_parameter_index(library_statement(self), name);
}

static int bind_datum(sqlite3_stmt *statement, int index, const struct sqlite_datum *datum)
{
    switch (datum->type) {
    case SQLITE_INTEGER:
        return libsqlite.sqlite3_bind_int64(statement, index, datum->integer);
    case SQLITE_FLOAT:
        return libsqlite.sqlite3_bind_double(statement, index, datum->real);
    case SQLITE_TEXT:
        return libsqlite.sqlite3_bind_text64(statement, index, datum->bytes, datum->length, SQLITE_TRANSIENT,
                                             SQLITE_UTF8);
    case SQLITE_BLOB:
        return libsqlite.sqlite3_bind_blob64(statement, index, datum->bytes, datum->length, SQLITE_TRANSIENT);
    default:
        return libsqlite.sqlite3_bind_null(statement, index);
    }
}

static value statement_bind(value self, int argc, const value *argv)
{
    int index = parameter_index(self, argv[0]);
    struct sqlite_datum datum = sqlite_datum_from(argv[1], "prepare");
    const struct sqlite_handle *handle = &usable_statement(self)->handle;
    if (index == 0)
        sqlite_raise_misuse("no such bind parameter");
    sqlite_check(handle, bind_datum(handle->statement, index, &datum));
    return self;
}

static value statement_clear_bindings(value self, int argc, const value *argv)
{
    struct statement *statement = check_idle(usable_statement(self));
    libsqlite.sqlite3_clear_bindings(statement->handle.statement);
    statement->is_done = false;
    return self;
}

static value statement_parameter_count(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_bind_parameter_count(library_statement(self)));
}

static value interned_or_nil(const char *text)
{
    return text ? string_intern(text, (long)strlen(text), ENCODING_UTF_8) : VALUE_NIL;
}

static value statement_parameter_names(value self, int argc, const value *argv)
{
    sqlite3_stmt *statement = library_statement(self);
    value names = array_new(0);
    for (int index = 1; index <= libsqlite.sqlite3_bind_parameter_count(statement); index++) {
        const char *name = libsqlite.sqlite3_bind_parameter_name(statement, index);
        if (name && name[0] != '?')
            array_push(names, interned_or_nil(name + 1));
    }
    return object_freeze(names);
}

/* Descriptions */

static value statement_column_count(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_column_count(library_statement(self)));
}

static const char *describe_column(value self, value index, const char *(*describe)(sqlite3_stmt *, int))
{
    int column = convert_to_int(index);
    return describe(library_statement(self), column);
}

static value statement_column_name(value self, int argc, const value *argv)
{
    return interned_or_nil(describe_column(self, argv[0], libsqlite.sqlite3_column_name));
}

static value statement_column_type(value self, int argc, const value *argv)
{
    return sqlite_string_or_nil(describe_column(self, argv[0], libsqlite.sqlite3_column_decltype), ENCODING_UTF_8);
}

static value statement_column_type_downcased(value self, int argc, const value *argv)
{
    value type = statement_column_type(self, argc, argv);
    if (is_nil(type))
        return type;
    sqlite_downcase(string_bytes(type), string_length(type));
    return string_intern(string_bytes(type), string_length(type), ENCODING_UTF_8);
}

static value statement_column_schema(value self, int argc, const value *argv)
{
    const char *name = describe_column(self, argv[0], libsqlite.sqlite3_column_database_name);
    return sqlite_string_or_nil(name, ENCODING_UTF_8);
}

static value statement_sql(value self, int argc, const value *argv)
{
    return object_freeze(string_from_text(libsqlite.sqlite3_sql(library_statement(self))));
}

static value statement_expanded_sql(value self, int argc, const value *argv)
{
    char *text = libsqlite.sqlite3_expanded_sql(library_statement(self));
    value sql = sqlite_string_or_nil(text, ENCODING_UTF_8);
    libsqlite.sqlite3_free(text);
    return object_freeze(sql);
}

static const struct {
    const char *name;
    int code;
} counters[] = {
    {"fullscan_steps", SQLITE_STMTSTATUS_FULLSCAN_STEP}, {"sorts", SQLITE_STMTSTATUS_SORT},
    {"autoindexes", SQLITE_STMTSTATUS_AUTOINDEX},        {"vm_steps", SQLITE_STMTSTATUS_VM_STEP},
    {"reprepares", SQLITE_STMTSTATUS_REPREPARE},         {"runs", SQLITE_STMTSTATUS_RUN},
    {"filter_misses", SQLITE_STMTSTATUS_FILTER_MISS},    {"filter_hits", SQLITE_STMTSTATUS_FILTER_HIT},
};

static value read_counter(value self, int code)
{
    return fixnum(libsqlite.sqlite3_stmt_status(library_statement(self), code, false));
}

static value statement_counters(value self, int argc, const value *argv)
{
    value result = hash_new(COUNT_OF(counters));
    for (size_t index = 0; index < COUNT_OF(counters); index++)
        hash_set(result, convert_to_symbol(string_from_text(counters[index].name)),
                 read_counter(self, counters[index].code));
    return result;
}

static value statement_counter(value self, int argc, const value *argv)
{
    value count = hash_find(statement_counters(self, 0, NULL), argv[0]);
    if (!is_symbol(argv[0]))
        error_raise(error_type, "non-symbol given");
    if (is_undefined(count))
        error_raise(error_argument, "unknown key: %V", argv[0]);
    return count;
}

static value statement_memory_used(value self, int argc, const value *argv)
{
    return read_counter(self, SQLITE_STMTSTATUS_MEMUSED);
}

static const struct builtin statement_methods[] = {
    {"prepare", statement_prepare, 2, 2, BUILTIN_PRIVATE},
    {"close", statement_close, 0, 0, 0},
    {"closed?", statement_is_closed, 0, 0, 0},
    {"step", statement_step, 0, 0, 0},
    {"reset!", statement_reset, 0, 0, 0},
    {"done?", statement_is_done, 0, 0, 0},
    {"bind_param", statement_bind, 2, 2, 0},
    {"clear_bindings!", statement_clear_bindings, 0, 0, 0},
    {"bind_parameter_count", statement_parameter_count, 0, 0, 0},
    {"named_params", statement_parameter_names, 0, 0, 0},
    {"column_count", statement_column_count, 0, 0, 0},
    {"column_name", statement_column_name, 1, 1, 0},
    {"column_decltype", statement_column_type, 1, 1, 0},
    {"column_decltype_downcased", statement_column_type_downcased, 1, 1, BUILTIN_PRIVATE},
    {"database_name", statement_column_schema, 1, 1, 0},
    {"sql", statement_sql, 0, 0, 0},
    {"expanded_sql", statement_expanded_sql, 0, 0, 0},
    {"stats_as_hash", statement_counters, 0, 0, BUILTIN_PRIVATE},
    {"stat_for", statement_counter, 1, 1, BUILTIN_PRIVATE},
    {"memused", statement_memory_used, 0, 0, 0},
    {0},
};

void sqlite_statement_define(void)
{
    value klass = class_define(sqlite_module, "Statement", class_object);
    class_set_allocator(klass, statement_allocate);
    define_methods(klass, statement_methods);
}
