#include "server/log.h"

#include "server/monotonic.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SPARING_LINES_PER_SECOND = 10,
    /* Room at the end of a line for one escape and the newline. */
    LINE_MARGIN = 8,
};

static char role[32] = "prong";
static atomic_ulong dropped;

void log_set_role(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(role, sizeof role, format, arguments);
    va_end(arguments);
}

static bool write_line(const char *message)
{
    char line[PIPE_BUF];
    time_t now = time(NULL);
    struct tm calendar;
    size_t length = strftime(line, sizeof line, "%FT%TZ ", gmtime_r(&now, &calendar));
    length += (size_t)snprintf(line + length, sizeof line - length, "%s[%d]: ", role, getpid());
    for (; *message != '\0' && length < sizeof line - LINE_MARGIN; message++) {
        unsigned char byte = (unsigned char)*message;
        if (byte < ' ' || byte == 0x7F) {
            length += (size_t)snprintf(line + length, LINE_MARGIN, "\\x%02X", byte);
        } else {
            line[length++] = *message;
        }
    }
    line[length++] = '\n';
    return write(STDERR_FILENO, line, length) == (ssize_t)length;
}

static void emit(const char *format, va_list arguments)
{
    char message[PIPE_BUF];
    unsigned long missed = atomic_exchange(&dropped, 0);
    if (missed > 0) {
        snprintf(message, sizeof message, "%lu lines of this log were dropped", missed);
        dropped += write_line(message) ? 0 : missed;
    }
    vsnprintf(message, sizeof message, format, arguments);
    dropped += write_line(message) ? 0 : 1;
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(format, arguments);
    va_end(arguments);
}

void log_sparingly(const char *format, ...)
{
    static _Atomic uint64_t second;
    static atomic_uint lines;
    uint64_t now = monotonic_now() / SECOND_NS;
    if (atomic_exchange(&second, now) != now) {
        lines = 0;
    }
    if (++lines > SPARING_LINES_PER_SECOND) {
        dropped++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    emit(format, arguments);
    va_end(arguments);
}

void log_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void log_redirect(int file)
{
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
}

static int open_file(const char *path, struct problem *problem)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0640);
    if (file < 0) {
        problem_set(problem, "log: cannot open %s: %s", path, strerror(errno));
    }
    return file;
}

bool log_check(const char *path, struct problem *problem)
{
    int file = open_file(path, problem);
    return file >= 0 && close(file) == 0;
}

bool log_open(const char *path, struct problem *problem)
{
    int file = open_file(path, problem);
    if (file < 0) {
        return false;
    }
    log_redirect(file);
    close(file);
    return true;
}
