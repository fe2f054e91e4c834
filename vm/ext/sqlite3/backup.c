/* SQLite3::Backup. */
#include "vm/ext/sqlite3/sqlite.h"

struct backup {
    struct native native;
    struct sqlite_handle handle;
    value databases[2]; /* For their busy handlers. */
    bool is_running;
};

static void backup_trace(void *native, struct gc_visitor *visitor)
{
    struct backup *backup = native;
    gc_visit_many(visitor, backup->databases, COUNT_OF(backup->databases));
}

static void backup_cleanup(void *native)
{
    sqlite_handle_abandon(&((struct backup *)native)->handle);
}

static const struct native_type backup_type = {
    .name = "SQLite3::Backup", .trace = backup_trace, .cleanup = backup_cleanup};

static value backup_allocate(value klass)
{
    return (value)native_new(klass, &backup_type, sizeof(struct backup));
}

static struct sqlite_connection *connection_of(value database, const char *direction)
{
    struct sqlite_connection *connection =
        ((struct sqlite_database *)native_get(database, &sqlite_database_type))->handle.connection;
    if (!connection || !connection->database)
        error_raise(error_argument, "cannot backup %s a closed database", direction);
    return connection;
}

/* (target, its schema, source, its schema) */
static value backup_initialize(value self, int argc, const value *argv)
{
    struct backup *backup = native_get(self, &backup_type);
    const char *target_schema = string_to_text(string_frozen(convert_to_string(argv[1])));
    const char *source_schema = string_to_text(string_frozen(convert_to_string(argv[3])));
    struct sqlite_handle *handle = &backup->handle;
    if (backup->databases[0])
        sqlite_raise_misuse("cannot start a backup twice");
    struct sqlite_connection *source = connection_of(argv[2], "from");
    *handle = (struct sqlite_handle){.connection = connection_of(argv[0], "to"), .source = source};
    handle->connection->references++;
    handle->source->references++;
    STORE(backup, backup->databases[0], argv[0]);
    STORE(backup, backup->databases[1], argv[2]);
    sqlite_await_turn(handle);
    struct sqlite_call call;
    sqlite_call_begin(&call, handle);
    handle->backup =
        libsqlite.sqlite3_backup_init(handle->connection->database, target_schema, source->database, source_schema);
    sqlite_call_end(&call);
    if (handle->backup)
        return self;
    value error = sqlite_error_of(handle, libsqlite.sqlite3_errcode(handle->connection->database));
    sqlite_handle_close(handle);
    error_raise_exception(error);
}

static struct backup *usable_backup(value self)
{
    struct backup *backup = native_get(self, &backup_type);
    const struct sqlite_handle *handle = &backup->handle;
    sqlite_await_turn(handle);
    if (!handle->backup || !handle->connection->database || !handle->source->database)
        sqlite_raise_misuse("cannot use a closed backup");
    if (backup->is_running)
        sqlite_raise_misuse("cannot use a backup from one of its callbacks");
    return backup;
}

static value backup_step(value self, int argc, const value *argv)
{
    int pages = convert_to_int(argv[0]);
    struct backup *backup = usable_backup(self);
    struct sqlite_call call;
    sqlite_call_begin(&call, &backup->handle);
    backup->is_running = true;
    int status = libsqlite.sqlite3_backup_step(backup->handle.backup, pages);
    backup->is_running = false;
    sqlite_call_end(&call);
    return fixnum(status);
}

static value backup_finish(value self, int argc, const value *argv)
{
    sqlite_handle_close(&usable_backup(self)->handle);
    return VALUE_NIL;
}

static value backup_remaining(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_backup_remaining(usable_backup(self)->handle.backup));
}

static value backup_page_count(value self, int argc, const value *argv)
{
    return fixnum(libsqlite.sqlite3_backup_pagecount(usable_backup(self)->handle.backup));
}

static const struct builtin backup_methods[] = {
    {"initialize", backup_initialize, 4, 4, BUILTIN_PRIVATE},
    {"step", backup_step, 1, 1, 0},
    {"finish", backup_finish, 0, 0, 0},
    {"remaining", backup_remaining, 0, 0, 0},
    {"pagecount", backup_page_count, 0, 0, 0},
    {0},
};

void sqlite_backup_define(void)
{
    value klass = class_define(sqlite_module, "Backup", class_object);
    class_set_allocator(klass, backup_allocate);
    define_methods(klass, backup_methods);
}
