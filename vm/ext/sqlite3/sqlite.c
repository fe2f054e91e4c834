/* The SQLite3 module, and its errors. */
#include "vm/ext/sqlite3/sqlite.h"

#include "vm/ext/extension.h"

struct sqlite_library libsqlite;
value sqlite_module;
value sqlite_blob_class;

/* The gem's Ruby half defines these. */
static const char *const error_names[] = {
    [SQLITE_ERROR] = "SQLException",
    [SQLITE_INTERNAL] = "InternalException",
    [SQLITE_PERM] = "PermissionException",
    [SQLITE_ABORT] = "AbortException",
    [SQLITE_BUSY] = "BusyException",
    [SQLITE_LOCKED] = "LockedException",
    [SQLITE_NOMEM] = "MemoryException",
    [SQLITE_READONLY] = "ReadOnlyException",
    [SQLITE_INTERRUPT] = "InterruptException",
    [SQLITE_IOERR] = "IOException",
    [SQLITE_CORRUPT] = "CorruptException",
    [SQLITE_NOTFOUND] = "NotFoundException",
    [SQLITE_FULL] = "FullException",
    [SQLITE_CANTOPEN] = "CantOpenException",
    [SQLITE_PROTOCOL] = "ProtocolException",
    [SQLITE_EMPTY] = "EmptyException",
    [SQLITE_SCHEMA] = "SchemaChangedException",
    [SQLITE_TOOBIG] = "TooBigException",
    [SQLITE_CONSTRAINT] = "ConstraintException",
    [SQLITE_MISMATCH] = "MismatchException",
    [SQLITE_MISUSE] = "MisuseException",
    [SQLITE_NOLFS] = "UnsupportedException",
    [SQLITE_AUTH] = "AuthorizationException",
    [SQLITE_FORMAT] = "FormatException",
    [SQLITE_RANGE] = "RangeException",
    [SQLITE_NOTADB] = "NotADatabaseException",
};

static value error_class(const char *name)
{
    return constant_get(sqlite_module, convert_to_symbol(string_from_text(name)), CONSTANT_OWN);
}

void sqlite_raise_misuse(const char *message)
{
    error_raise(error_class("Exception"), "%s", message);
}

value sqlite_error_new(int status, const char *message)
{
    value text = sqlite_message_copy(message);
    uint8_t primary = (uint8_t)status;
    bool is_named = primary < COUNT_OF(error_names) && error_names[primary];
    value error = error_new(error_class(is_named ? error_names[primary] : "Exception"), text);
    field_set(error, SYM("@code"), fixnum(status));
    return error;
}

value sqlite_error_of(const struct sqlite_handle *handle, int status)
{
    if (!handle->connection)
        return sqlite_error_new(status, libsqlite.sqlite3_errstr(status));
    return sqlite_error_new(status, libsqlite.sqlite3_errmsg(handle->connection->database));
}

void sqlite_check(const struct sqlite_handle *handle, int status)
{
    if (UNLIKELY(status != SQLITE_OK))
        error_raise_exception(sqlite_error_of(handle, status));
}

static value library_version(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_libversion_number());
}

static value thread_safety(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_threadsafe());
}

static value is_sqlcipher(value self, int argc, const value *argv)
{
    return VALUE_FALSE;
}

static value library_status(value self, int argc, const value *argv)
{
    sqlite3_int64 current = 0;
    sqlite3_int64 highest = 0;
    libsqlite.sqlite3_status64(convert_to_int(argv[0]), &current, &highest, argc > 1 && is_truthy(argv[1]));
    return hash_from_pairs(4, (value[]){SYM("current"), fixnum(current), SYM("highwater"), fixnum(highest)});
}

static const struct builtin module_methods[] = {
    {"libversion", library_version, 0, 0, 0},
    {"threadsafe", thread_safety, 0, 0, 0},
    {"sqlcipher?", is_sqlcipher, 0, 0, 0},
    {"status", library_status, 1, 2, 0},
    {0},
};

/* clang-format off */
#define OPEN_FLAGS(X) \
    X(READONLY) X(READWRITE) X(CREATE) X(DELETEONCLOSE) X(EXCLUSIVE) X(AUTOPROXY) X(URI) X(MEMORY) X(MAIN_DB) \
    X(TEMP_DB) X(TRANSIENT_DB) X(MAIN_JOURNAL) X(TEMP_JOURNAL) X(SUBJOURNAL) X(MASTER_JOURNAL) X(SUPER_JOURNAL) \
    X(NOMUTEX) X(FULLMUTEX) X(SHAREDCACHE) X(PRIVATECACHE) X(WAL)
/* clang-format on */

static void define_constants(void)
{
    value flags = module_define(module_define(sqlite_module, "Constants"), "Open");
#define DEFINE_FLAG(name) constant_define(flags, #name, fixnum(SQLITE_OPEN_##name));
    OPEN_FLAGS(DEFINE_FLAG)
    constant_define(sqlite_module, "SQLITE_VERSION", string_from_text(SQLITE_VERSION));
    constant_define(sqlite_module, "SQLITE_VERSION_NUMBER", fixnum(SQLITE_VERSION_NUMBER));
    constant_define(sqlite_module, "SQLITE_LOADED_VERSION", string_from_text(libsqlite.sqlite3_libversion()));
    constant_define(sqlite_module, "SQLITE_PACKAGED_LIBRARIES", VALUE_FALSE);
    constant_define(sqlite_module, "SQLITE_PRECOMPILED_LIBRARIES", VALUE_FALSE);
}

void sqlite_initialize(void)
{
    if (sqlite_module)
        return;
    shared_library_bind("libsqlite3.so.0", SQLITE_FUNCTIONS(SHARED_LIBRARY_NAME), &libsqlite);
    sqlite_module = module_define(class_object, "SQLite3");
    sqlite_connections_initialize();
    extension_set_exit_hook(sqlite_connections_close);
    sqlite_blob_class = class_define(sqlite_module, "Blob", class_string);
    define_singleton_methods(sqlite_module, module_methods);
    define_constants();
    sqlite_callbacks_define(sqlite_database_define());
    sqlite_statement_define();
    sqlite_backup_define();
}
