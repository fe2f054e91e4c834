#include "server/process/process.h"

#include "server/log/log.h"
#include "vm/vm.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void process_take_role(const char *subject, const char *format, ...)
{
    static const char *latest_subject = "";
    char role[32];
    char title[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(role, sizeof role, format, arguments);
    va_end(arguments);
    log_set_role("%s", role);
    latest_subject = subject != NULL ? subject : latest_subject;
    snprintf(title, sizeof title, "prong: %s (%s)", role, latest_subject);
    vm_set_title(title);
}

static bool is_among(int descriptor, const int *kept, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (kept[i] == descriptor) {
            return true;
        }
    }
    return false;
}

void process_close_inherited(const int *kept, size_t count)
{
    DIR *folder = opendir("/proc/self/fd");
    if (folder == NULL) {
        log_fatal("cannot list /proc/self/fd: %s", strerror(errno));
    }
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(folder) && !is_among(descriptor, kept, count) &&
            fcntl(descriptor, F_GETFD) == FD_CLOEXEC) {
            close(descriptor);
        }
    }
    closedir(folder);
}

const char *process_describe_status(int status, char text[PROCESS_STATUS_SIZE])
{
    if (WIFSIGNALED(status)) {
        const char *name = sigabbrev_np(WTERMSIG(status));
        snprintf(text, PROCESS_STATUS_SIZE, "was killed by SIG%s", name != NULL ? name : "RT");
    } else {
        snprintf(text, PROCESS_STATUS_SIZE, "exited with status %d", WEXITSTATUS(status));
    }
    return text;
}

void process_report_worker(int pid, int status)
{
    char text[PROCESS_STATUS_SIZE];
    if (status != 0) {
        log_line("worker process %d %s", pid, process_describe_status(status, text));
    }
}

uint64_t process_jitter(uint64_t limit)
{
    return limit - (uint64_t)((double)limit / 10 * arc4random() / UINT32_MAX);
}

void process_limit_life(uint64_t nanoseconds)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value = monotonic_timespec(nanoseconds)}, NULL);
    }
}
