#include "server/supervisor/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int readiness = -1;
static char *pidfile;

bool daemon_detach(struct problem *problem)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        return problem_set(problem, "cannot detach: %s", strerror(errno));
    }
    if (child > 0) {
        char ready;
        close(ends[1]);
        _exit(read(ends[0], &ready, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[0]);
    readiness = ends[1];
    setsid();
    return freopen("/dev/null", "r", stdin) != NULL || problem_set(problem, "/dev/null: %s", strerror(errno));
}

void daemon_announce_ready(void)
{
    if (readiness >= 0) {
        dprintf(readiness, "\n");
        close(readiness);
        readiness = -1;
    }
}

bool daemon_lock_pidfile(const char *path, struct problem *problem)
{
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (file < 0) {
        return problem_set(problem, "pidfile: cannot open %s: %s", path, strerror(errno));
    }
    /* Children do not inherit this kind of lock, so it ends with the supervisor. */
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(file, F_SETLK, &lock) != 0) {
        fcntl(file, F_GETLK, &lock);
        close(file);
        return problem_set(problem, "pidfile: %s is locked by process %d, which is still running", path, lock.l_pid);
    }
    pidfile = realpath(path, NULL);
    if (ftruncate(file, 0) != 0 || dprintf(file, "%d\n", getpid()) < 0) {
        return problem_set(problem, "pidfile: cannot write %s: %s", path, strerror(errno));
    }
    return true;
}

void daemon_remove_pidfile(void)
{
    if (pidfile != NULL) {
        unlink(pidfile);
    }
}
