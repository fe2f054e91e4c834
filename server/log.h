/*
 * The error log, on standard error. A line is one write, so processes and threads never interleave, and control
 * characters are escaped, so no client can forge a line. Safe from any thread, with or without the GVL.
 */
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include "conf/problem.h"

/* Names this process in its lines. Call it before any thread starts. */
void log_set_role(const char *format, ...) __attribute__((format(printf, 1, 2)));

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For what a client or a shortage can cause at any rate: a few lines a second, and a count of the rest. */
void log_sparingly(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the process, for a failure that it cannot serve through. */
_Noreturn void log_fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether log_open would work. */
bool log_check(const char *path, struct problem *problem);

/* Points standard output and standard error at the end of a file. */
bool log_open(const char *path, struct problem *problem);

/* The same, for a file that is open already. It stays the caller's. */
void log_redirect(int file);

#endif
