#include "server/log/log.h"

#include "server/log/queue.h"
#include "server/log/record.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Waiting for a line keeps it in order with the application's output, and safe from a crash. A slow disk or a stalled
 * pipe may cost a process this much of each second. */
static const int64_t WAITING_PER_SECOND_NS = 20 * MILLISECOND_NS;

enum {
    SPARING_LINES_PER_SECOND = 10
};

static const char DROP_NOTICE[] = " lines of this log were dropped";

static atomic_ulong dropped;

static void forget_drops(void)
{
    dropped = 0;
}

__attribute__((constructor)) static void prepare(void)
{
    pthread_atfork(NULL, NULL, forget_drops);
    atexit(log_flush);
}

void log_set_role(const char *format, ...)
{
    char role[32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(role, sizeof role, format, arguments);
    va_end(arguments);
    record_set_role(role);
}

void log_set_format(const char *format)
{
    record_set_json(strcmp(format, "json") == 0);
}

static int standard_error(void)
{
    return STDERR_FILENO;
}

/* A notice that is itself lost stands for all the lines that it counted. */
static unsigned long weight_of(struct slice line)
{
    const char *digits = memmem(line.bytes, line.length, DROP_NOTICE, strlen(DROP_NOTICE));
    while (digits != NULL && digits > line.bytes && digits[-1] >= '0' && digits[-1] <= '9') {
        digits--;
    }
    return digits != NULL ? strtoul(digits, NULL, 10) : 1;
}

static void on_loss(struct slice lines, int error)
{
    while (lines.length > 0) {
        dropped += weight_of(slice_split(&lines, '\n'));
    }
}

static const struct queue_sink SINK = {0, standard_error, on_loss};

bool log_offer(const char *message)
{
    struct record record;
    record_begin(&record);
    record_message(&record, message);
    return queue_add(QUEUE_ERRORS, &SINK, record_end(&record));
}

static void report_drops(void)
{
    char message[sizeof DROP_NOTICE + 20];
    unsigned long missed = atomic_exchange(&dropped, 0);
    if (missed > 0) {
        snprintf(message, sizeof message, "%lu%s", missed, DROP_NOTICE);
        dropped += log_offer(message) ? 0 : missed;
    }
}

static void await_if_affordable(void)
{
    static _Atomic uint64_t second;
    static _Atomic int64_t allowance;
    uint64_t start = monotonic_now();
    if (atomic_exchange(&second, start / SECOND_NS) != start / SECOND_NS) {
        allowance = WAITING_PER_SECOND_NS;
    }
    int64_t patience = allowance;
    if (patience > 0) {
        queue_await(QUEUE_ERRORS, (uint64_t)patience);
        allowance -= (int64_t)(monotonic_now() - start);
    }
}

static void emit(const char *format, va_list arguments)
{
    char message[PIPE_BUF];
    vsnprintf(message, sizeof message, format, arguments);
    report_drops();
    dropped += log_offer(message) ? 0 : 1;
    await_if_affordable();
}

void log_flush(void)
{
    /* First, so that there is room for the count. */
    if (!queue_await(QUEUE_ERRORS, LOG_EXIT_PATIENCE_NS)) {
        return;
    }
    report_drops();
    queue_await(QUEUE_ERRORS, LOG_EXIT_PATIENCE_NS);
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
    log_flush();
    _exit(EXIT_FAILURE);
}

void log_redirect(int file)
{
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
}

int log_open_file(const char *path)
{
    /* Opening a named pipe that nobody reads would wait for ever. */
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640);
    if (file >= 0) {
        fcntl(file, F_SETFL, O_APPEND);
    }
    return file;
}

static int open_file(const char *path, struct problem *problem)
{
    int file = log_open_file(path);
    if (file < 0) {
        problem_set(problem, "cannot open the log %s: %s", path, strerror(errno));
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
