/* The `user` and `group` settings. */
#ifndef SERVER_SUPERVISOR_ACCOUNT_H
#define SERVER_SUPERVISOR_ACCOUNT_H

#include "server/process/listener.h"
#include "settings/settings.h"

/* Becomes them for good, and gives them the files of the Unix sockets. With neither set it does nothing. */
bool account_assume(const struct settings *settings, const struct listeners *listeners, struct problem *problem);

#endif
