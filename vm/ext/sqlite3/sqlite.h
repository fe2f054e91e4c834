/* The native half of the sqlite3 gem. connection.h has the rules for calling the library. */
#ifndef PRONG_VM_EXT_SQLITE3_SQLITE_H
#define PRONG_VM_EXT_SQLITE3_SQLITE_H

#include "vm/ext/sqlite3/connection.h"

struct sqlite_database {
    struct native native;
    struct sqlite_handle handle;
    value busy_handler;
    value tracer;
    value authorizer;
    value callbacks; /* A Hash that keeps alive the functions, collations and running aggregates. */
};

extern const struct native_type sqlite_database_type;
extern value sqlite_module;
extern value sqlite_blob_class;

/* sqlite.c */
void sqlite_initialize(void);
/* An SQLite3::Exception. */
_Noreturn void sqlite_raise_misuse(const char *message);
/* The exception for a result code, with `message`, or else the latest of the handle's connection. */
value sqlite_error_new(int status, const char *message);
value sqlite_error_of(const struct sqlite_handle *handle, int status);
void sqlite_check(const struct sqlite_handle *handle, int status);

/* values.c */

/* A Ruby object as one of the library's five types. */
struct sqlite_datum {
    int type;
    sqlite3_int64 integer;
    double real;
    const char *bytes;
    size_t length;
};

/* Raises "can't VERB Class" for an object of another kind. */
struct sqlite_datum sqlite_datum_from(value object, const char *verb);
/* Strings come out frozen, and text as UTF-8. It runs no Ruby code. */
value sqlite_value_to_ruby(sqlite3_value *datum);
/* Text in Encoding.default_internal where it can be; anything else as it is. */
value sqlite_to_internal(value object);
/* nil for NULL. */
value sqlite_string_or_nil(const char *text, int encoding);
/* For a connection's message, which an allocation may replace by finalizing a dead statement. */
value sqlite_message_copy(const char *message);
/* Scratch memory, which no other thread can change. The library reads SQL up to the first NUL. Raises
 * unless there is stack enough to compile it. */
const char *sqlite_sql_copy(value sql);
/* As the library compares names: in ASCII only. */
void sqlite_downcase(char *bytes, long length);

/* database.c */
/* Awaits its turn, and raises unless it is open. */
struct sqlite_database *sqlite_database_get(value self);
value sqlite_database_define(void);

void sqlite_callbacks_define(value database_class);
void sqlite_statement_define(void);
void sqlite_backup_define(void);

#endif
