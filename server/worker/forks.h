/*
 * What the child of a fork keeps, in a mold or a worker.
 *
 * When the server forks, the child is a worker or the next mold, and gives up the application's connections. When the
 * application forks, the child is a copy: it keeps all that is the application's, and has nothing of the server's.
 */
#ifndef SERVER_WORKER_FORKS_H
#define SERVER_WORKER_FORKS_H

#include "server/figures/shared.h"
#include "server/process/listener.h"
#include "vm/vm.h"

/* Before the application loads. Both are NULL if nothing is served. */
void forks_start(const struct listeners *listeners, struct shared_board *board);

/* The figures that this process writes, or NULL once it has unmapped them. */
void forks_note_figures(struct shared_figures *figures);

/* The application has got a duplicate of this socket, which copies keep. The note ends with the thread's request. */
void forks_note_hijack(int socket);
void forks_end_hijack(void);

/* The server's own fork, through Process._fork, which libraries override. Returns what vm_fork does, and may raise. */
pid_t forks_fork(void);

bool forks_is_copy(void);

/* Call it wherever the application's code returns, with what it threw or 0. A copy that was forked without a block
 * ends there, as a program does at its last line. */
void forks_end_if_copy(value thrown);

#endif
