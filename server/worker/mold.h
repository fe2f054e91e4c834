/*
 * The mold: loads the application, seals its heap, and forks workers when the supervisor asks. It serves nothing,
 * except with workers = 0, when it becomes the worker that it is asked for.
 */
#ifndef SERVER_WORKER_MOLD_H
#define SERVER_WORKER_MOLD_H

#include "server/figures/shared.h"
#include "server/process/listener.h"
#include "server/worker/release.h"

struct mold_context {
    const struct release *release;
    struct listeners *listeners;
    struct shared_board *board;
    const struct address *admin; /* NULL when it is off. */
    const char *token_file;      /* NULL unless the token was generated. */
    int channel;
};

_Noreturn void mold_run(const struct mold_context *context);

/* Only loads the application, and exits with the outcome. */
_Noreturn void mold_check(const struct release *release);

#endif
