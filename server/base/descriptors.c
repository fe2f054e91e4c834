#include "server/base/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* An event loop of libevent's has three. */
    MOST_CLAIMED = 8,
    LISTING_SIZE = 4096,
};

bool descriptor_set_mark(int descriptor, enum descriptor_mark mark)
{
    return fcntl(descriptor, F_SETSIG, (int)mark) == 0;
}

bool descriptor_has_mark(int descriptor, enum descriptor_mark mark)
{
    return fcntl(descriptor, F_GETSIG) == (int)mark;
}

bool descriptor_is_meant_to_be_shared(int descriptor)
{
    struct stat own;
    struct stat standard;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fstat(descriptor, &own) == 0 && fstat(stream, &standard) == 0 && own.st_dev == standard.st_dev &&
            own.st_ino == standard.st_ino) {
            return true;
        }
    }
    return descriptor_has_mark(descriptor, DESCRIPTOR_SHARED);
}

bool descriptor_replace(int descriptor, int replacement)
{
    if (replacement < 0) {
        return false;
    }
    bool is_replaced = fcntl(replacement, F_SETFL, fcntl(descriptor, F_GETFL) & O_NONBLOCK) == 0 &&
                       dup3(replacement, descriptor, fcntl(descriptor, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) >= 0;
    close(replacement);
    return is_replaced;
}

static bool is_open(int descriptor)
{
    return fcntl(descriptor, F_GETFD) >= 0;
}

void descriptors_claim(void (*open)(void *data), void *data)
{
    /* A new descriptor gets the lowest number that is free. */
    int free_numbers[MOST_CLAIMED];
    for (int number = 0, count = 0; count < MOST_CLAIMED; number++) {
        if (!is_open(number)) {
            free_numbers[count++] = number;
        }
    }
    open(data);
    for (int i = 0; i < MOST_CLAIMED; i++) {
        /* Threads that do not hold the GVL may have opened files and sockets meanwhile. */
        struct stat status;
        if (fstat(free_numbers[i], &status) == 0 && (S_ISFIFO(status.st_mode) || (status.st_mode & S_IFMT) == 0)) {
            descriptor_set_mark(free_numbers[i], DESCRIPTOR_SERVERS);
        }
    }
}

void descriptors_each(void (*visit)(int descriptor, void *data), void *data)
{
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        /* Every number is taken, so it costs no more to try them all. */
        for (int descriptor = STDERR_FILENO + 1, limit = getdtablesize(); descriptor < limit; descriptor++) {
            if (is_open(descriptor)) {
                visit(descriptor, data);
            }
        }
        return;
    }
    alignas(struct dirent64) char listing[LISTING_SIZE];
    for (ssize_t length; (length = getdents64(folder, listing, sizeof listing)) > 0;) {
        for (ssize_t offset = 0; offset < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(listing + offset);
            int descriptor = (int)strtol(entry->d_name, NULL, 10);
            if (descriptor > STDERR_FILENO && descriptor != folder) {
                visit(descriptor, data);
            }
            offset += entry->d_reclen;
        }
    }
    close(folder);
}
