#include "server/worker/open_files.h"

#include "server/base/descriptors.h"
#include "server/log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATH_SIZE = 32,
    LINE_SIZE = 256,
};

static FILE *open_details(int descriptor)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", descriptor);
    FILE *details = fopen(path, "re");
    if (details == NULL) {
        log_fatal("cannot read %s: %s", path, strerror(errno));
    }
    return details;
}

static bool is_epoll(const char *path)
{
    char target[PATH_SIZE] = {0};
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, "anon_inode:[eventpoll]") == 0;
}

/* From a line such as "tfd: 5 events: 19 data: 7f00 pos:0 ino:61af sdev:7". proc(5) has the format. */
static void watch_again(int epoll, const char *line)
{
    const char *events = strstr(line, "events:");
    const char *data = strstr(line, "data:");
    if (strncmp(line, "tfd:", strlen("tfd:")) == 0 && events != NULL && data != NULL) {
        struct epoll_event event = {.events = (uint32_t)strtoul(events + strlen("events:"), NULL, 16),
                                    .data.u64 = strtoull(data + strlen("data:"), NULL, 16)};
        /* It fails for a descriptor that has been closed, and then there is nothing to watch. */
        epoll_ctl(epoll, EPOLL_CTL_ADD, (int)strtol(line + strlen("tfd:"), NULL, 10), &event);
    }
}

static void copy_epoll(int descriptor)
{
    char line[LINE_SIZE];
    FILE *details = open_details(descriptor);
    int copy = epoll_create1(EPOLL_CLOEXEC);
    while (copy >= 0 && fgets(line, sizeof line, details) != NULL) {
        watch_again(copy, line);
    }
    if (!descriptor_replace(descriptor, copy)) {
        log_fatal("cannot copy an epoll instance: %s", strerror(errno));
    }
    fclose(details);
}

static bool is_file_for_reading(int descriptor)
{
    struct stat status;
    return (fcntl(descriptor, F_GETFL) & (O_ACCMODE | O_PATH)) == O_RDONLY && fstat(descriptor, &status) == 0 &&
           S_ISREG(status.st_mode);
}

/* A lock belongs to the open file, so it would end with the parent. */
static bool holds_lock(int descriptor)
{
    char line[LINE_SIZE];
    bool holds = false;
    FILE *details = open_details(descriptor);
    while (!holds && fgets(line, sizeof line, details) != NULL) {
        holds = strncmp(line, "lock:", strlen("lock:")) == 0;
    }
    fclose(details);
    return holds;
}

/* The link in /proc also reaches a file that has been renamed or deleted, though not one that we may no longer read. */
static void reopen(int descriptor, const char *path)
{
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    if (descriptor_replace(descriptor, open(path, O_RDONLY | O_CLOEXEC))) {
        lseek(descriptor, position, SEEK_SET);
    } else {
        log_line("descriptor %d shares its position with other workers, as it cannot be reopened: %s", descriptor,
                 strerror(errno));
    }
}

static void unshare_one(int descriptor, void *unused)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (descriptor_is_meant_to_be_shared(descriptor)) {
        return;
    }
    if (is_epoll(path)) {
        copy_epoll(descriptor);
    } else if (is_file_for_reading(descriptor) && !holds_lock(descriptor)) {
        reopen(descriptor, path);
    }
}

void open_files_unshare(void)
{
    descriptors_each(unshare_one, NULL);
}
