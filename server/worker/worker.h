/*
 * A worker process. Its main thread serves no requests: it runs the hooks, and whatever the supervisor asks that
 * needs the VM. The channel itself is read on the loop, so a worker can be drained while the GVL is stuck.
 */
#ifndef SERVER_WORKER_WORKER_H
#define SERVER_WORKER_WORKER_H

#include "server/figures/shared.h"
#include "server/process/listener.h"

struct worker_context {
    const struct settings *settings;
    struct listeners *listeners;
    struct shared_board *board;
    struct shared_figures *figures;
    unsigned index;
    int channel;
};

/* Called in the child of the mold's fork, with the GVL. The worker exits from here. If it is promoted, its child
 * returns, rid of all that was the worker's, with the channel on which it is to be a mold. */
int worker_run(const struct worker_context *context);

#endif
