#include "server/worker/forks.h"

#include "server/base/descriptors.h"
#include "server/worker/open_files.h"
#include "server/worker/signals.h"
#include "server/worker/sockets.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static struct shared_board *shared_board;
static struct shared_figures *shared_figures;
static bool is_copy;
static bool has_left_server;

/* The application's threads may fork at the same moment as the server. */
static _Thread_local bool is_servers_fork;

static _Thread_local int hijacked_original = -1;

void forks_note_figures(struct shared_figures *figures)
{
    shared_figures = figures;
}

void forks_note_hijack(int socket)
{
    descriptor_set_mark(socket, DESCRIPTOR_HIJACKED);
    hijacked_original = socket;
}

void forks_end_hijack(void)
{
    hijacked_original = -1;
}

static void close_if_servers(int descriptor, void *unused)
{
    bool is_applications =
        descriptor_has_mark(descriptor, DESCRIPTOR_HIJACKED) || descriptor_has_mark(descriptor, DESCRIPTOR_SHARED);
    if (is_applications ? descriptor == hijacked_original
                        : descriptor_has_mark(descriptor, DESCRIPTOR_SERVERS) || sockets_is_on_our_port(descriptor)) {
        close(descriptor);
    }
}

/* After every fork, also one that a C library makes. A client, or the supervisor, sees the end of its socket only once
 * every process has closed it. */
static void in_any_child(void)
{
    if (!is_servers_fork && !is_copy) {
        is_copy = true;
        descriptors_each(close_if_servers, NULL);
    }
}

/* Only the next fork is the server's: an override of Process._fork may go on to make one of its own. */
static void in_any_parent(void)
{
    is_servers_fork = false;
}

/* The addresses stay taken, because the server's frames below the application's still point there. */
static void detach(void *memory, size_t size)
{
    if (memory != NULL &&
        mmap(memory, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        munmap(memory, size);
    }
}

static void in_ruby_child(void)
{
    if (is_servers_fork) {
        is_servers_fork = false;
        if (sockets_sever() > 0) {
            vm_drop_input(sockets_was_severed);
        }
        open_files_unshare();
    } else if (!has_left_server) {
        has_left_server = true;
        vm_set_before_blocking(NULL);
        signals_leave_server();
        detach(shared_board, sizeof *shared_board);
        detach(shared_figures, sizeof *shared_figures);
    }
}

void forks_start(const struct listeners *listeners, struct shared_board *board)
{
    if (listeners != NULL) {
        sockets_note_listeners(listeners->sockets, listeners->count);
    }
    shared_board = board;
    pthread_atfork(NULL, in_any_parent, in_any_child);
    vm_set_after_fork(in_ruby_child);
}

static void call_fork(void *pid)
{
    is_servers_fork = true;
    *(pid_t *)pid = vm_fork();
}

static void end_fork(void *unused)
{
    is_servers_fork = false;
}

pid_t forks_fork(void)
{
    sockets_log_peers();
    pid_t pid = -1;
    vm_ensure(call_fork, end_fork, &pid);
    return pid;
}

bool forks_is_copy(void)
{
    return is_copy;
}

void forks_end_if_copy(value thrown)
{
    if (is_copy) {
        _exit(vm_finish(thrown));
    }
}
