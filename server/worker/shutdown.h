/*
 * The end of a worker, on its main thread and with the GVL. Each step has a deadline, so that whatever hangs, the later
 * ones run before the process is killed, PROCESS_EXIT_GRACE_NS after the drain's deadline. Nothing here raises.
 */
#ifndef SERVER_WORKER_SHUTDOWN_H
#define SERVER_WORKER_SHUTDOWN_H

#include <stdint.h>

struct shutdown_drain {
    uint64_t started;
    uint64_t deadline;
};

/* Runs the on_drain hooks. */
void shutdown_begin(struct shutdown_drain drain);

/* After pool_stop: waits briefly for hijacked sockets, ends the requests that remain, runs the hooks, and exits. */
_Noreturn void shutdown_finish(struct shutdown_drain drain);

#endif
