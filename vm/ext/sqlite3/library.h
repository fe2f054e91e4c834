/* The functions of libsqlite3, which are bound when the driver is required. */
#ifndef PRONG_VM_EXT_SQLITE3_LIBRARY_H
#define PRONG_VM_EXT_SQLITE3_LIBRARY_H

#include <sqlite3.h>

#include "vm/ext/shared_library.h"

/* clang-format off */
#define SQLITE_FUNCTIONS(X) \
    X(sqlite3_aggregate_context) X(sqlite3_backup_finish) X(sqlite3_backup_init) X(sqlite3_backup_pagecount) \
    X(sqlite3_backup_remaining) X(sqlite3_backup_step) X(sqlite3_bind_blob64) X(sqlite3_bind_double) \
    X(sqlite3_bind_int64) X(sqlite3_bind_null) X(sqlite3_bind_parameter_count) X(sqlite3_bind_parameter_index) \
    X(sqlite3_bind_parameter_name) X(sqlite3_bind_text64) X(sqlite3_busy_handler) X(sqlite3_busy_timeout) \
    X(sqlite3_changes64) X(sqlite3_clear_bindings) X(sqlite3_close) X(sqlite3_close_v2) X(sqlite3_column_count) \
    X(sqlite3_column_database_name) X(sqlite3_column_decltype) X(sqlite3_column_name) X(sqlite3_column_value) \
    X(sqlite3_complete) X(sqlite3_config) X(sqlite3_create_collation) X(sqlite3_create_function) \
    X(sqlite3_db_config) X(sqlite3_db_filename) X(sqlite3_deserialize) X(sqlite3_enable_load_extension) \
    X(sqlite3_errcode) X(sqlite3_errmsg) X(sqlite3_error_offset) X(sqlite3_errstr) X(sqlite3_exec) \
    X(sqlite3_expanded_sql) X(sqlite3_extended_result_codes) X(sqlite3_filename_database) X(sqlite3_finalize) \
    X(sqlite3_free) X(sqlite3_get_autocommit) X(sqlite3_initialize) X(sqlite3_interrupt) \
    X(sqlite3_last_insert_rowid) X(sqlite3_libversion) X(sqlite3_libversion_number) X(sqlite3_load_extension) \
    X(sqlite3_malloc64) X(sqlite3_next_stmt) X(sqlite3_open_v2) X(sqlite3_prepare_v2) X(sqlite3_progress_handler) \
    X(sqlite3_reset) X(sqlite3_result_blob64) X(sqlite3_result_double) X(sqlite3_result_error) \
    X(sqlite3_result_int64) X(sqlite3_result_null) X(sqlite3_result_text64) X(sqlite3_serialize) \
    X(sqlite3_set_authorizer) X(sqlite3_shutdown) X(sqlite3_sql) X(sqlite3_status64) X(sqlite3_step) \
    X(sqlite3_stmt_busy) X(sqlite3_stmt_readonly) X(sqlite3_stmt_status) X(sqlite3_threadsafe) \
    X(sqlite3_total_changes64) X(sqlite3_trace) X(sqlite3_user_data) X(sqlite3_value_blob) X(sqlite3_value_bytes) \
    X(sqlite3_value_double) X(sqlite3_value_int64) X(sqlite3_value_text) X(sqlite3_value_type) X(sqlite3_vfs_find) \
    X(sqlite3_vfs_register)
/* clang-format on */

struct sqlite_library {
    SQLITE_FUNCTIONS(SHARED_LIBRARY_MEMBER)
};

extern struct sqlite_library libsqlite;

#endif
