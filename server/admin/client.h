/* The commands that call a running server's admin port. */
#ifndef SERVER_ADMIN_CLIENT_H
#define SERVER_ADMIN_CLIENT_H

#include "conf/settings.h"

/* Prints the answer on standard output. An error from the server becomes the problem. */
bool client_call(const struct settings *settings, const char *method, const char *path, struct problem *problem);

#endif
