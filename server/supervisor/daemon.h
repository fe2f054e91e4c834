/* Running as a classic service: detached from the terminal, with a pid file. */
#ifndef SERVER_SUPERVISOR_DAEMON_H
#define SERVER_SUPERVISOR_DAEMON_H

#include "settings/problem.h"

/* Returns in a detached child. The caller's process exits once that is ready, or with a failure if it ends first. */
bool daemon_detach(struct problem *problem);
void daemon_announce_ready(void);

/* A held lock says whether a server is running. The number in the file never does. */
bool daemon_lock_pidfile(const char *path, struct problem *problem);
void daemon_remove_pidfile(void);

#endif
