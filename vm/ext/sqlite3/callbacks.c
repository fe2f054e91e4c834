/* Ruby code that the library calls: handlers, functions, aggregates and collations. */
#include "vm/ext/sqlite3/sqlite.h"

enum {
    MOST_ARGUMENTS = 127
};

/* The library keeps its address, which an ordinary object would change. */
struct callback {
    struct native native;
    value target;
    struct sqlite_database *database;
};

static void callback_trace(void *native, struct gc_visitor *visitor)
{
    gc_visit(visitor, &((struct callback *)native)->target);
}

static const struct native_type callback_type = {.name = "SQLite3 callback", .trace = callback_trace};

static struct callback *callback_new(value database, value target)
{
    struct callback *callback = native_new(VALUE_NIL, &callback_type, sizeof *callback);
    callback->target = target;
    callback->database = (struct sqlite_database *)database;
    return callback;
}

static value callbacks_of(struct sqlite_database *database)
{
    if (!database->callbacks)
        STORE(database, database->callbacks, hash_new(0));
    return database->callbacks;
}

/* Drops the one that it replaces in the library, which ignores the case of names. */
static void retain(struct callback *callback, const char *name, int arity, int encoding)
{
    value key = message_format("%d %d %s", arity, encoding, name);
    sqlite_downcase(string_bytes(key), string_length(key));
    hash_set(callbacks_of(callback->database), key, (value)callback);
}

static value handler_argument(int argc, const value *argv)
{
    if (argc > 0 && !is_nil(argv[0]))
        return argv[0];
    return block_given() ? block_to_proc(current_block()) : VALUE_NIL;
}

/* Handlers */

struct notice {
    struct sqlite_database *database;
    int number;
    const char *texts[4];
    int answer;
};

static value call_busy_handler(void *data)
{
    struct notice *notice = data;
    notice->answer = CALL(notice->database->busy_handler, "call", fixnum(notice->number)) != VALUE_FALSE;
    return VALUE_NIL;
}

static int should_retry(void *database, int attempts)
{
    struct notice notice = {.database = database, .number = attempts};
    return sqlite_call_ruby(call_busy_handler, &notice) && notice.answer;
}

static value database_busy_handler(value self, int argc, const value *argv)
{
    value handler = handler_argument(argc, argv);
    struct sqlite_database *database = sqlite_database_get(self);
    STORE(database, database->busy_handler, handler);
    libsqlite.sqlite3_busy_handler(database->handle.connection->database, is_nil(handler) ? NULL : should_retry,
                                   database);
    return self;
}

static value call_tracer(void *data)
{
    const struct notice *notice = data;
    return CALL(notice->database->tracer, "call", sqlite_string_or_nil(notice->texts[0], ENCODING_BINARY));
}

static void trace_statement(void *database, const char *sql)
{
    sqlite_call_ruby(call_tracer, &(struct notice){.database = database, .texts = {sql}});
}

static value database_trace(value self, int argc, const value *argv)
{
    value tracer = handler_argument(argc, argv);
    struct sqlite_database *database = sqlite_database_get(self);
    STORE(database, database->tracer, tracer);
    libsqlite.sqlite3_trace(database->handle.connection->database, is_nil(tracer) ? NULL : trace_statement, database);
    return self;
}

static value call_authorizer(void *data)
{
    struct notice *notice = data;
    value texts[COUNT_OF(notice->texts)];
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        texts[index] = sqlite_string_or_nil(notice->texts[index], ENCODING_BINARY);
    value answer =
        CALL(notice->database->authorizer, "call", fixnum(notice->number), texts[0], texts[1], texts[2], texts[3]);
    if (is_fixnum(answer))
        notice->answer = convert_to_int(answer);
    else if (answer == VALUE_TRUE || answer == VALUE_FALSE)
        notice->answer = answer == VALUE_TRUE ? SQLITE_OK : SQLITE_DENY;
    return VALUE_NIL;
}

static int authorize(void *database, int action, const char *first, const char *second, const char *schema,
                     const char *trigger)
{
    struct notice notice = {database, action, {first, second, schema, trigger}, SQLITE_IGNORE};
    return sqlite_call_ruby(call_authorizer, &notice) ? notice.answer : SQLITE_DENY;
}

static value database_set_authorizer(value self, int argc, const value *argv)
{
    struct sqlite_database *database = sqlite_database_get(self);
    STORE(database, database->authorizer, argv[0]);
    libsqlite.sqlite3_set_authorizer(database->handle.connection->database, is_nil(argv[0]) ? NULL : authorize,
                                     database);
    return self;
}

/* Functions and aggregates */

struct invocation {
    sqlite3_context *context;
    int count;
    sqlite3_value **arguments;
};

static struct callback *callback_of(const struct invocation *invocation)
{
    return libsqlite.sqlite3_user_data(invocation->context);
}

static value call_with_arguments(value receiver, value name, const struct invocation *invocation)
{
    value arguments[invocation->count + 1];
    for (int index = 0; index < invocation->count; index++)
        arguments[index] = sqlite_value_to_ruby(invocation->arguments[index]);
    return call_method(receiver, name, (struct arguments){.count = invocation->count, .values = arguments});
}

static value set_result(sqlite3_context *context, value result)
{
    struct sqlite_datum datum = sqlite_datum_from(result, "return");
    switch (datum.type) {
    case SQLITE_INTEGER:
        libsqlite.sqlite3_result_int64(context, datum.integer);
        break;
    case SQLITE_FLOAT:
        libsqlite.sqlite3_result_double(context, datum.real);
        break;
    case SQLITE_TEXT:
        libsqlite.sqlite3_result_text64(context, datum.bytes, datum.length, SQLITE_TRANSIENT, SQLITE_UTF8);
        break;
    case SQLITE_BLOB:
        libsqlite.sqlite3_result_blob64(context, datum.bytes, datum.length, SQLITE_TRANSIENT);
        break;
    default:
        libsqlite.sqlite3_result_null(context);
    }
    return VALUE_NIL;
}

static void invoke(protected_function body, sqlite3_context *context, int count, sqlite3_value **arguments)
{
    if (!sqlite_call_ruby(body, &(struct invocation){context, count, arguments}))
        libsqlite.sqlite3_result_error(context, "Ruby Exception occurred", -1);
}

static value call_function(void *data)
{
    const struct invocation *invocation = data;
    return set_result(invocation->context, call_with_arguments(callback_of(invocation)->target, SYM("call"), data));
}

static void run_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    invoke(call_function, context, count, arguments);
}

/* The address of the library's memory for this group identifies its handler. Its content says that it has one. */
static value aggregate_handler(const struct invocation *invocation)
{
    bool *has_handler = libsqlite.sqlite3_aggregate_context(invocation->context, sizeof(bool));
    if (!has_handler)
        error_raise(error_no_memory, "failed to allocate memory");
    const struct callback *callback = callback_of(invocation);
    if (!*has_handler) {
        value handler = CALL(callback->target, "new");
        hash_set(callbacks_of(callback->database), fixnum((long)has_handler), handler);
        *has_handler = true;
    }
    return hash_find(callbacks_of(callback->database), fixnum((long)has_handler));
}

static value call_step(void *invocation)
{
    return call_with_arguments(aggregate_handler(invocation), SYM("step"), invocation);
}

static void step_aggregate(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    invoke(call_step, context, count, arguments);
}

static value call_finalize(void *data)
{
    const struct invocation *invocation = data;
    return set_result(invocation->context, CALL(aggregate_handler(invocation), "finalize"));
}

static void finish_aggregate(sqlite3_context *context)
{
    invoke(call_finalize, context, 0, NULL);
    if (!sqlite_current_call || sqlite_current_call->is_muted)
        return;
    const struct callback *callback = libsqlite.sqlite3_user_data(context);
    hash_delete(callback->database->callbacks, fixnum((long)libsqlite.sqlite3_aggregate_context(context, 0)));
}

static value define_function(value self, value name, struct callback *callback, int arity, int flags, bool aggregates)
{
    const char *text = string_to_text(string_frozen(convert_to_string(name)));
    struct sqlite_handle *handle = &sqlite_database_get(self)->handle;
    sqlite_check(handle,
                 libsqlite.sqlite3_create_function(handle->connection->database, text, arity, flags, callback,
                                                   aggregates ? NULL : run_function, aggregates ? step_aggregate : NULL,
                                                   aggregates ? finish_aggregate : NULL));
    retain(callback, text, arity, flags);
    return self;
}

static value database_define_function(value self, int argc, const value *argv)
{
    if (!block_given())
        error_raise(error_argument, "tried to create Proc object without a block");
    value function = block_to_proc(current_block());
    int arity = convert_to_int(CALL(function, "arity"));
    int flags = argc > 1 ? convert_to_int(argv[1]) : SQLITE_UTF8;
    return define_function(self, argv[0], callback_new(self, function), arity, flags, false);
}

static value database_define_aggregate(value self, int argc, const value *argv)
{
    int arity = responds_to(argv[0], SYM("arity"), false) ? convert_to_int(CALL(argv[0], "arity")) : -1;
    if (arity < -1 || arity > MOST_ARGUMENTS)
        error_raise(error_argument, "%V arity=%d out of range -1..%d", self, arity, MOST_ARGUMENTS);
    return define_function(self, argv[1], callback_new(self, argv[0]), arity, SQLITE_UTF8, true);
}

/* Collations */

struct comparison {
    const struct callback *callback;
    const char *bytes[2];
    int lengths[2];
    int order;
};

static value call_comparator(void *data)
{
    struct comparison *comparison = data;
    value left = sqlite_to_internal(string_new(comparison->bytes[0], comparison->lengths[0], ENCODING_UTF_8));
    value right = sqlite_to_internal(string_new(comparison->bytes[1], comparison->lengths[1], ENCODING_UTF_8));
    comparison->order = convert_to_int(CALL(comparison->callback->target, "compare", left, right));
    return VALUE_NIL;
}

static int compare(void *callback, int left_length, const void *left, int right_length, const void *right)
{
    struct comparison comparison = {callback, {left, right}, {left_length, right_length}, 0};
    sqlite_call_ruby(call_comparator, &comparison);
    return comparison.order;
}

static value database_collation(value self, int argc, const value *argv)
{
    /* No function has this many arguments, so the names of the two kinds stay apart. */
    const int arity = INT_MIN;
    const char *name = string_to_text(string_frozen(convert_to_string(argv[0])));
    struct callback *callback = callback_new(self, argv[1]);
    struct sqlite_handle *handle = &sqlite_database_get(self)->handle;
    sqlite_check(handle, libsqlite.sqlite3_create_collation(handle->connection->database, name, SQLITE_UTF8, callback,
                                                            is_nil(argv[1]) ? NULL : compare));
    retain(callback, name, arity, SQLITE_UTF8);
    CALL(field_get(self, SYM("@collations")), "[]=", argv[0], argv[1]);
    return self;
}

static const struct builtin callback_methods[] = {
    {"busy_handler", database_busy_handler, 0, 1, 0},
    {"trace", database_trace, 0, 1, 0},
    {"authorizer=", database_set_authorizer, 1, 1, 0},
    {"define_function", database_define_function, 1, 1, 0},
    {"define_function_with_flags", database_define_function, 2, 2, 0},
    {"define_aggregator2", database_define_aggregate, 2, 2, BUILTIN_PRIVATE},
    {"collation", database_collation, 2, 2, 0},
    {0},
};

void sqlite_callbacks_define(value database_class)
{
    define_methods(database_class, callback_methods);
}
