/* Connections, and calls into libsqlite3.
 *
 * - The library runs under the GVL, so a quick query costs no thread switch. It gives the GVL up from the inside: to
 *   sleep, to sync a file, in a Ruby callback, and at the poll points of a long statement.
 * - Whatever can do any of that runs between sqlite_call_begin and sqlite_call_end, and has its connections to itself
 *   meanwhile. Any use of a handle starts with sqlite_await_turn, with no Ruby code run in between.
 * - Nothing unwinds through the library. What Ruby code throws is kept in the call, and thrown again as that ends.
 * - A connection is malloc'd and counted, because the collector cleans up a database and its statements in any order.
 */
#ifndef PRONG_VM_EXT_SQLITE3_CONNECTION_H
#define PRONG_VM_EXT_SQLITE3_CONNECTION_H

#include "vm/core/runtime.h"
#include "vm/ext/sqlite3/library.h"

struct sqlite_connection {
    struct list_node node;
    sqlite3 *database; /* NULL once it is discarded. */
    unsigned references;
    bool is_read_only;
    /* The calls in progress. These values are only compared. */
    unsigned depth;
    value fiber;
    value thread;
    bool is_paused; /* The innermost is where the library cannot be entered again. */
    /* A thread that has waited long, and goes next if it comes in time. */
    value claimant;
    uint64_t claim_deadline;
    int64_t statement_timeout_ns;
    uint64_t statement_deadline;
};

/* What a Database, a Statement or a Backup holds. It is all zeroes when closed. */
struct sqlite_handle {
    struct sqlite_connection *connection;
    struct sqlite_connection *source; /* Of a backup. */
    sqlite3_stmt *statement;
    sqlite3_backup *backup;
};

struct sqlite_call {
    struct sqlite_handle handle;
    bool is_muted; /* The objects that Ruby callbacks need may be dead. */
    value thrown;
};

/* NULL while Ruby code runs, inside the collector, and on the library's own threads. */
extern _Thread_local struct sqlite_call *sqlite_current_call;

void sqlite_connections_initialize(void);
/* As the program ends. */
void sqlite_connections_close(void);
/* With one reference, and for the caller to open. */
struct sqlite_connection *sqlite_connection_new(bool is_read_only);

/* May raise, and the handle may have been closed by the time it returns. */
void sqlite_await_turn(const struct sqlite_handle *handle);
void sqlite_call_begin(struct sqlite_call *call, const struct sqlite_handle *handle);
void sqlite_call_end(struct sqlite_call *call);
/* From inside the library. False if `body` threw, or could not be run. */
bool sqlite_call_ruby(protected_function body, void *data);
/* The same for waits and poll points, where signal handlers and finalizers may run but not use the connection. */
bool sqlite_call_pause(protected_function body, void *data);
/* The progress handler of every connection. */
void sqlite_watch_progress(struct sqlite_connection *connection);

void sqlite_handle_close(struct sqlite_handle *handle);
/* The same for the collector. */
void sqlite_handle_abandon(struct sqlite_handle *handle);

/* system.c: the library's files, sleeps and mutexes. */
void sqlite_system_initialize(void);
/* In a new child, before it uses the library. */
void sqlite_system_forked(void);

#endif
