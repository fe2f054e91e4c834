/* PQping blocks and cannot be interrupted, so it runs on a thread that the VM does not know and never waits for. The
 * answer comes as one byte on a socket. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "vm/ext/pg/pg.h"

struct ping {
    int socket;
    char settings[];
};

static void *run_ping(void *data)
{
    struct ping *ping = data;
    char status = (char)libpq.PQping(ping->settings);
    send(ping->socket, &status, 1, MSG_NOSIGNAL);
    close(ping->socket);
    free(ping);
    return NULL;
}

/* The thread starts with every signal blocked, so that it takes none of the VM's. */
static int start_thread(struct ping *ping)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_ping, ping);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error ? error : pthread_detach(thread);
}

/* (settings, descriptor) */
static value start_ping(value self, int argc, const value *argv)
{
    int original = convert_to_int(argv[1]);
    const char *settings = string_to_text(argv[0]);
    size_t size = strlen(settings) + 1;
    struct ping *ping = memory_allocate(sizeof *ping + size);
    memcpy(ping->settings, settings, size);
    int socket = ping->socket = fcntl(original, F_DUPFD_CLOEXEC, 0);
    int error = socket < 0 ? errno : start_thread(ping);
    if (!error)
        return VALUE_NIL;
    if (socket >= 0)
        close(socket);
    free(ping);
    error_raise_errno(error, "ping");
}

static const struct builtin singleton_methods[] = {{"__start_ping", start_ping, 2, 2, BUILTIN_PRIVATE}, {0}};

void pg_ping_initialize(void)
{
    define_singleton_methods(pg_connection_class, singleton_methods);
}
