/* TLS for the commands that call the admin port. */
#ifndef SERVER_TLS_CLIENT_H
#define SERVER_TLS_CLIENT_H

#include "settings/settings.h"

/*
 * Takes a blocking socket that is connected to `settings->admin`, and returns one that carries the plaintext, or -1.
 * A server on another machine must show tls.certificate itself, or a certificate for its name that the system trusts.
 */
int tls_client_wrap(int socket, const struct settings *settings, struct problem *problem);

#endif
