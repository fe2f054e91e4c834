#include "server/figures/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_SIZE = 4096,
    KIBIBYTE = 1024,
};

static const char *read_file(char text[FILE_SIZE], const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 ? read(file, text, FILE_SIZE - 1) : 0;
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static uint64_t field_bytes(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found != NULL ? strtoull(found + strlen(label), NULL, 10) * KIBIBYTE : 0;
}

struct procfs_memory procfs_read_memory(pid_t pid)
{
    char path[64];
    char text[FILE_SIZE];
    snprintf(path, sizeof path, "/proc/%d/smaps_rollup", pid);
    read_file(text, path);
    return (struct procfs_memory){
        .resident = field_bytes(text, "\nRss:"),
        .proportional = field_bytes(text, "\nPss:"),
        .shared = field_bytes(text, "\nShared_Clean:") + field_bytes(text, "\nShared_Dirty:"),
        .unshared = field_bytes(text, "\nPrivate_Clean:") + field_bytes(text, "\nPrivate_Dirty:"),
    };
}

uint64_t procfs_read_cpu_ns(pid_t pid, pid_t thread)
{
    char path[64];
    char text[FILE_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", pid, thread);
    return strtoull(read_file(text, path), NULL, 10);
}
