/* SQLite3::Database: opening, closing, settings and batches. */
#include "vm/core/encoding/encoding.h"
#include "vm/ext/sqlite3/sqlite.h"

enum {
    NANOSECONDS_PER_MILLISECOND = 1000000,
    /* The library may read this far past a damaged image. */
    IMAGE_PADDING = 20,
};

static void database_trace(void *native, struct gc_visitor *visitor)
{
    struct sqlite_database *database = native;
    gc_visit(visitor, &database->busy_handler);
    gc_visit(visitor, &database->tracer);
    gc_visit(visitor, &database->authorizer);
    gc_visit(visitor, &database->callbacks);
}

static void database_cleanup(void *native)
{
    sqlite_handle_abandon(&((struct sqlite_database *)native)->handle);
}

const struct native_type sqlite_database_type = {
    .name = "SQLite3::Database", .trace = database_trace, .cleanup = database_cleanup};

static value database_allocate(value klass)
{
    return (value)native_new(klass, &sqlite_database_type, sizeof(struct sqlite_database));
}

static struct sqlite_handle *handle_of(value self)
{
    return &((struct sqlite_database *)native_get(self, &sqlite_database_type))->handle;
}

static void check_open(const struct sqlite_handle *handle)
{
    if (!handle->connection)
        sqlite_raise_misuse("cannot use a closed database");
    if (!handle->connection->database)
        sqlite_raise_misuse("cannot use a database that was opened before a fork");
}

struct sqlite_database *sqlite_database_get(value self)
{
    struct sqlite_handle *handle = handle_of(self);
    sqlite_await_turn(handle);
    check_open(handle);
    return (struct sqlite_database *)self;
}

static sqlite3 *library_database(value self)
{
    return sqlite_database_get(self)->handle.connection->database;
}

/* Opening and closing */

static void open_file(value self, const char *path, int flags, const char *system)
{
    struct sqlite_handle *handle = handle_of(self);
    sqlite_await_turn(handle);
    if (handle->connection)
        sqlite_raise_misuse("cannot open a database that is already open");
    handle->connection = sqlite_connection_new(flags & SQLITE_OPEN_READONLY);
    /* Threads take turns by sqlite_await_turn, where they can be interrupted, and not by the library's mutex. */
    flags = (flags & ~SQLITE_OPEN_FULLMUTEX) | SQLITE_OPEN_NOMUTEX;
    struct sqlite_call call;
    sqlite_call_begin(&call, handle);
    call.is_muted = true;
    int status = libsqlite.sqlite3_open_v2(path, &handle->connection->database, flags, system);
    sqlite_call_end(&call);
    if (status != SQLITE_OK) {
        value error = sqlite_error_of(handle, status);
        sqlite_handle_close(handle);
        error_raise_exception(error);
    }
    sqlite_watch_progress(handle->connection);
}

static value database_open(value self, int argc, const value *argv)
{
    open_file(self, string_to_text(argv[0]), convert_to_int(argv[1]), is_nil(argv[2]) ? NULL : string_to_text(argv[2]));
    return self;
}

static value database_execute_batch(value self, int argc, const value *argv);

/* A new database gets UTF-16 for its text. */
static value database_open_utf16(value self, int argc, const value *argv)
{
    value path = string_copy(convert_to_string(argv[0]));
    if (strncmp(encoding_name(string_encoding(path)), "UTF-16", strlen("UTF-16")) != 0)
        string_set_encoding(path, encoding_from_value(string_from_text(
                                      __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "UTF-16LE" : "UTF-16BE")));
    path = string_transcode(path, ENCODING_UTF_8);
    if (memchr(string_bytes(path), '\0', string_length(path)))
        error_raise(error_argument, "string contains null char");
    open_file(self, string_to_text(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    database_execute_batch(self, 2, (value[]){string_from_text("PRAGMA encoding = 'UTF-16'"), VALUE_FALSE});
    return fixnum(SQLITE_OK);
}

static value database_close(value self, int argc, const value *argv)
{
    sqlite_await_turn(handle_of(self));
    sqlite_handle_close(handle_of(self));
    return self;
}

/* Lets go of the connection as a child does, without touching the database. */
static value database_discard(value self, int argc, const value *argv)
{
    struct sqlite_handle *handle = &sqlite_database_get(self)->handle;
    if (handle->connection->depth > 0)
        sqlite_raise_misuse("cannot discard a database from one of its callbacks");
    handle->connection->database = NULL;
    sqlite_handle_close(handle);
    return self;
}

static value database_is_closed(value self, int argc, const value *argv)
{
    return boolean(!handle_of(self)->connection);
}

/* State and settings */

static value database_changes(value self, int argc, const value *argv)
{
    return integer_from_long(libsqlite.sqlite3_changes64(library_database(self)));
}

static value database_total_changes(value self, int argc, const value *argv)
{
    return integer_from_long(libsqlite.sqlite3_total_changes64(library_database(self)));
}

static value database_last_row_id(value self, int argc, const value *argv)
{
    return integer_from_long(libsqlite.sqlite3_last_insert_rowid(library_database(self)));
}

static value database_is_in_transaction(value self, int argc, const value *argv)
{
    return boolean(!libsqlite.sqlite3_get_autocommit(library_database(self)));
}

static value database_error_code(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_errcode(library_database(self)));
}

static value database_error_message(value self, int argc, const value *argv)
{
    return sqlite_message_copy(libsqlite.sqlite3_errmsg(library_database(self)));
}

static value database_filename(value self, int argc, const value *argv)
{
    const char *schema = string_to_text(argv[0]);
    return sqlite_string_or_nil(libsqlite.sqlite3_db_filename(library_database(self), schema), ENCODING_UTF_8);
}

static value database_is_complete(value self, int argc, const value *argv)
{
    return boolean(libsqlite.sqlite3_complete(string_to_text(argv[0])));
}

/* It is for when another thread has the turn. */
static value database_interrupt(value self, int argc, const value *argv)
{
    check_open(handle_of(self));
    libsqlite.sqlite3_interrupt(handle_of(self)->connection->database);
    return self;
}

static value database_set_busy_timeout(value self, int argc, const value *argv)
{
    int milliseconds = convert_to_int(argv[0]);
    libsqlite.sqlite3_busy_timeout(library_database(self), milliseconds);
    return self;
}

static value database_set_statement_timeout(value self, int argc, const value *argv)
{
    int64_t timeout = (int64_t)convert_to_int(argv[0]) * NANOSECONDS_PER_MILLISECOND;
    sqlite_database_get(self)->handle.connection->statement_timeout_ns = timeout;
    return self;
}

static value database_set_extended_codes(value self, int argc, const value *argv)
{
    libsqlite.sqlite3_extended_result_codes(library_database(self), is_truthy(argv[0]));
    return self;
}

static value database_disable_quirks(value self, int argc, const value *argv)
{
    if (!handle_of(self)->connection)
        return VALUE_FALSE;
    libsqlite.sqlite3_db_config(library_database(self), SQLITE_DBCONFIG_DQS_DDL, false, NULL);
    libsqlite.sqlite3_db_config(library_database(self), SQLITE_DBCONFIG_DQS_DML, false, NULL);
    return VALUE_TRUE;
}

/* Loadable extensions */

static value database_enable_extensions(value self, int argc, const value *argv)
{
    bool enabled = argv[0] == VALUE_TRUE || (argv[0] != VALUE_FALSE && convert_to_int(argv[0]) != 0);
    sqlite_check(handle_of(self), libsqlite.sqlite3_enable_load_extension(library_database(self), enabled));
    return self;
}

/* Ends a call that gave a message of its own. */
static void end_with_message(struct sqlite_call *call, int status, char *message)
{
    if (call->thrown)
        libsqlite.sqlite3_free(message);
    sqlite_call_end(call);
    if (status == SQLITE_OK)
        return;
    value error = sqlite_error_new(status, message ? message : libsqlite.sqlite3_errstr(status));
    libsqlite.sqlite3_free(message);
    error_raise_exception(error);
}

static value database_load_extension(value self, int argc, const value *argv)
{
    const char *path = string_to_text(string_frozen(convert_to_string(argv[0])));
    sqlite3 *database = library_database(self);
    char *message = NULL;
    struct sqlite_call call;
    sqlite_call_begin(&call, handle_of(self));
    int status = libsqlite.sqlite3_load_extension(database, path, NULL, &message);
    end_with_message(&call, status, message);
    return self;
}

/* Batches */

struct batch {
    value rows;
    bool as_hashes;
    int count;
    char **texts;
    char **names;
};

static value add_batch_row(void *data)
{
    const struct batch *batch = data;
    value row = batch->as_hashes ? hash_new(batch->count) : array_new(batch->count);
    for (int column = 0; column < batch->count; column++) {
        value text = sqlite_string_or_nil(batch->texts[column], ENCODING_BINARY);
        if (batch->as_hashes)
            hash_set(row, sqlite_string_or_nil(batch->names[column], ENCODING_BINARY), text);
        else
            array_push(row, text);
    }
    array_push(batch->rows, row);
    return VALUE_NIL;
}

static int receive_batch_row(void *data, int count, char **texts, char **names)
{
    struct batch *batch = data;
    batch->count = count;
    batch->texts = texts;
    batch->names = names;
    return texts && !sqlite_call_ruby(add_batch_row, batch);
}

static value database_execute_batch(value self, int argc, const value *argv)
{
    const char *sql = sqlite_sql_copy(argv[0]);
    struct batch batch = {.rows = array_new(0), .as_hashes = argv[1] == VALUE_TRUE};
    sqlite3 *database = library_database(self);
    char *message = NULL;
    struct sqlite_call call;
    handle_of(self)->connection->statement_deadline = 0;
    sqlite_call_begin(&call, handle_of(self));
    int status = libsqlite.sqlite3_exec(database, sql, receive_batch_row, &batch, &message);
    end_with_message(&call, status, message);
    return batch.rows;
}

/* Images */

static const char *schema_argument(int argc, const value *argv, int index)
{
    return argc > index && !is_nil(argv[index]) ? string_to_text(string_frozen(convert_to_string(argv[index])))
                                                : "main";
}

static value database_serialize(value self, int argc, const value *argv)
{
    const char *schema = schema_argument(argc, argv, 0);
    sqlite3 *database = library_database(self);
    sqlite3_int64 size = -1;
    struct sqlite_call call;
    sqlite_call_begin(&call, handle_of(self));
    unsigned char *bytes = libsqlite.sqlite3_serialize(database, schema, &size, 0);
    if (call.thrown)
        libsqlite.sqlite3_free(bytes);
    sqlite_call_end(&call);
    if (size < 0)
        sqlite_raise_misuse(string_to_text(message_format("unable to serialize database \"%s\"", schema)));
    if (!bytes && size > 0)
        error_raise(error_no_memory, "failed to allocate memory");
    value image = string_new((const char *)bytes, size, ENCODING_BINARY);
    libsqlite.sqlite3_free(bytes);
    return image;
}

static value database_deserialize(value self, int argc, const value *argv)
{
    value image = convert_to_string(argv[0]);
    const char *schema = schema_argument(argc, argv, 1);
    sqlite3 *database = library_database(self);
    /* Before 3.54 the library frees what these still use. */
    if (handle_of(self)->connection->references > 1 || !libsqlite.sqlite3_get_autocommit(database))
        error_raise_exception(sqlite_error_new(SQLITE_BUSY, "a statement, a backup or a transaction is still open"));
    long size = string_length(image);
    unsigned char *bytes = libsqlite.sqlite3_malloc64(size + IMAGE_PADDING);
    if (!bytes)
        error_raise(error_no_memory, "failed to allocate memory");
    memset(mempcpy(bytes, string_bytes(image), size), 0, IMAGE_PADDING);
    struct sqlite_call call;
    sqlite_call_begin(&call, handle_of(self));
    int status = libsqlite.sqlite3_deserialize(database, schema, bytes, size, size,
                                               SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    sqlite_call_end(&call);
    sqlite_check(handle_of(self), status);
    return self;
}

static const struct builtin database_methods[] = {
    {"open_v2", database_open, 3, 3, BUILTIN_PRIVATE},
    {"open16", database_open_utf16, 1, 1, BUILTIN_PRIVATE},
    {"close", database_close, 0, 0, 0},
    {"discard", database_discard, 0, 0, BUILTIN_PRIVATE},
    {"closed?", database_is_closed, 0, 0, 0},
    {"changes", database_changes, 0, 0, 0},
    {"total_changes", database_total_changes, 0, 0, 0},
    {"last_insert_row_id", database_last_row_id, 0, 0, 0},
    {"transaction_active?", database_is_in_transaction, 0, 0, 0},
    {"errcode", database_error_code, 0, 0, 0},
    {"errmsg", database_error_message, 0, 0, 0},
    {"db_filename", database_filename, 1, 1, BUILTIN_PRIVATE},
    {"complete?", database_is_complete, 1, 1, 0},
    {"interrupt", database_interrupt, 0, 0, 0},
    {"busy_timeout=", database_set_busy_timeout, 1, 1, 0},
    {"statement_timeout=", database_set_statement_timeout, 1, 1, 0},
    {"extended_result_codes=", database_set_extended_codes, 1, 1, 0},
    {"disable_quirk_mode", database_disable_quirks, 0, 0, BUILTIN_PRIVATE},
    {"enable_load_extension", database_enable_extensions, 1, 1, 0},
    {"load_extension_internal", database_load_extension, 1, 1, BUILTIN_PRIVATE},
    {"exec_batch", database_execute_batch, 2, 2, BUILTIN_PRIVATE},
    {"serialize", database_serialize, 0, 1, 0},
    {"deserialize", database_deserialize, 1, 2, 0},
    {0},
};

value sqlite_database_define(void)
{
    value klass = class_define(sqlite_module, "Database", class_object);
    class_set_allocator(klass, database_allocate);
    define_methods(klass, database_methods);
    return klass;
}
