/*
 * The error log, on standard error. A line is one write, so processes and threads never interleave, and control
 * characters are escaped, so no client can forge a line. Safe from any thread, with or without the GVL,
 * and never held up for long: lines that a slow or full disk cannot take are dropped and counted.
 */
#ifndef SERVER_LOG_LOG_H
#define SERVER_LOG_LOG_H

#include "server/base/monotonic.h"
#include "settings/problem.h"

/* How long an exit waits for a log that has stalled. */
#define LOG_EXIT_PATIENCE_NS SECOND_NS

/* Takes log.format, for both logs. Call it before any thread starts. */
void log_set_format(const char *format);

/* Names this process in its lines. Call it before any thread starts. */
void log_set_role(const char *format, ...) __attribute__((format(printf, 1, 2)));

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For what a client or a shortage can cause at any rate: a few lines a second, and a count of the rest. */
void log_sparingly(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a count that must not be lost: returns false, instead of dropping the line, if the log has no room. */
bool log_offer(const char *message);

/* Ends the process, for a failure that it cannot serve through. */
_Noreturn void log_fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a process that ends with _exit: waits briefly for its lines to be written. */
void log_flush(void);

/* Opens a file to append to, or returns -1. */
int log_open_file(const char *path);

/* Whether log_open would work. */
bool log_check(const char *path, struct problem *problem);

/* Points standard output and standard error at the end of a file. */
bool log_open(const char *path, struct problem *problem);

/* The same, for a file that is open already. It stays the caller's. */
void log_redirect(int file);

#endif
